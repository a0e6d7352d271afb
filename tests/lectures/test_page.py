import html
import inspect
import re

import numpy as np
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import title_is
from selenium.webdriver.support.ui import WebDriverWait

import lecture_models as lm
from lecture_models.lectures import mcmc, slips, write_lectures
from lecture_models.lectures.example import SEED, Number
from lecture_models.lectures.page import EXAMPLES, typeset
from tests.samplers.checks import Z

REPORTS = {"Detection limit": "detection.html", "<b>A & B</b>": "a b.html"}

every_example = pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("lectures") / "lectures.html"
    write_lectures(path, REPORTS, index="index.html")
    return path


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "coin.html"
    problem = lm.BetaBernoulli(y=[1, 1, 0])
    lm.write_report(lm.check(problem, methods=["reference-inverse-cdf"], rng=1), path)
    return path


@pytest.fixture(scope="module")
def runs():
    return mcmc.two_dimensions(np.random.default_rng(SEED))[1]


def element(path, name, end):
    return re.search(rf'id="{name}".*?</{end}>', path.read_text(encoding="utf-8"), re.S)[0]


def code_in(markup):
    return html.unescape(re.search(r'tabindex="0"><code>(.*?)</code>', markup, re.S)[1])


def after_the_preamble(path):
    names = {}
    exec(code_in(element(path, "preamble", "pre")), names)
    return names


def paste(example, path, names):
    """Run a section's code among `names`, and assert that its numbers are the printed ones."""
    section = element(path, example.name, "section")
    exec(code_in(section), names)
    returned = inspect.getsource(example.code).rpartition("return ")[2]
    numbers = example.describe(*eval(returned, vars(lm.samplers) | names)).numbers

    table = re.search(r'<table class="numbers">.*?</table>', section, re.S)[0]
    printed = re.findall(r'<th scope="row">.*?</th><td>(.*?)(?: ✗)?</td>', table)
    assert printed
    assert [number.shown.replace("-", "−") for number in numbers] == printed, example.name
    return numbers


@every_example
def test_pasting_one_section_gives_the_numbers_on_the_page_and_they_are_right(example, path):
    for number in paste(example, path, after_the_preamble(path)):
        misses = abs(number.value - number.exact) > Z * number.error + 1e-8
        assert misses == number.wrong, number


@pytest.mark.parametrize("order", [EXAMPLES, EXAMPLES[::-1]], ids=["forwards", "backwards"])
def test_pasting_every_section_in_turn_gives_the_numbers_on_the_page(order, path):
    names = after_the_preamble(path)
    for example in order:
        paste(example, path, names)


def test_the_page_links_to_an_index_only_if_given_one(path, tmp_path, monkeypatch):
    assert element(path, "index", "a").startswith('id="index" href="index.html">')
    monkeypatch.setattr("lecture_models.lectures.page.CHAPTERS", {})  # no figures to draw
    monkeypatch.setattr("lecture_models.lectures.page.EXAMPLES", slips.EXAMPLES)
    write_lectures(tmp_path / "alone.html", {})
    assert not re.search(r'<a [^>]*href="(?!#)', (tmp_path / "alone.html").read_text("utf-8"))


def test_the_page_is_small_and_escapes_its_links(path):
    assert path.stat().st_size < 3_000_000
    links = re.findall(r'<a href="(.*?)">(.*?)</a>', element(path, "reports", "ul"))
    assert links == [(link, html.escape(title)) for title, link in REPORTS.items()]


@pytest.mark.parametrize("width", [400, 1200])
def test_every_section_is_complete_in_the_browser(browse, path, width):
    with browse(path, width=width) as page:
        sections = page.evaluate(
            """[...document.querySelectorAll("section")].map(s => [
                s.id, [...s.querySelectorAll("img")].filter(i => i.naturalWidth && i.alt).length
            ])"""
        )
        assert sections == [[e.name, int(e not in slips.EXAMPLES)] for e in EXAMPLES]
        assert page.locator("section:has(img):not(:has(math))").count() == 0
        assert not re.search(r"[$\\`]", page.inner_text("main"))
        targets = page.evaluate("[...document.querySelectorAll('nav a')].map(a => a.hash)")
        assert [page.locator(target).count() for target in targets] == [1] * len(targets)


def assert_fractions_are_stacked(browser):
    """A browser that does not typeset MathML sets a numerator beside its denominator."""
    fractions = browser.execute_script(
        """return [...document.querySelectorAll("mfrac")].map(
            fraction => [...fraction.children].map(part => part.getBoundingClientRect().toJSON())
        )"""
    )
    assert fractions
    for above, below in fractions:
        assert above["top"] < above["bottom"] <= below["top"] < below["bottom"]
        assert max(above["left"], below["left"]) < min(above["right"], below["right"])


def test_mathematics_is_typeset_in_the_lectures_and_in_a_report(each_browser, path, report):
    for page in path, report:
        each_browser.get(page.as_uri())
        assert_fractions_are_stacked(each_browser)

    # The control: outside <math>, the same tags are not typeset.
    each_browser.execute_script("document.body.innerHTML = '<mfrac><mi>a</mi><mi>b</mi></mfrac>'")
    with pytest.raises(AssertionError):
        assert_fractions_are_stacked(each_browser)


def control(browser, name):
    return browser.find_element(By.CSS_SELECTOR, f"#replay [name={name}]")


def visible(browser, selector):
    return browser.execute_script(
        """return [...document.querySelectorAll(arguments[0])].filter(
            element => element.getBoundingClientRect().width > 0
        )""",
        selector,
    )


def assert_replay_shows(browser, runs, rho, step):
    """The controls, and the paths of both samplers, are at this correlation and step."""
    said = [control(browser, name).get_property("value") for name in ("rho", "step", "shown")]
    assert said == [str(rho), str(step), str(step)]
    walk, _, sweeps = runs[rho]
    assert len(visible(browser, "#replay .move circle")) == 2 * step
    for dot, run in zip(visible(browser, "#replay .now circle"), (walk, sweeps), strict=True):
        position = [float(dot.get_dom_attribute(axis)) for axis in ("cx", "cy")]
        assert position == pytest.approx(run.pooled[step - 1], abs=1e-3)


def test_the_slider_replays_the_draws_that_python_made(each_browser, path, runs):
    each_browser.get(path.as_uri())
    slider = control(each_browser, "step")
    assert_replay_shows(each_browser, runs, 0.9, mcmc.REPLAYED // 2)
    slider.send_keys(Keys.HOME)
    assert_replay_shows(each_browser, runs, 0.9, 1)
    slider.send_keys(Keys.RIGHT * 7)
    assert_replay_shows(each_browser, runs, 0.9, 8)
    control(each_browser, "rho").send_keys(Keys.DOWN)
    assert_replay_shows(each_browser, runs, 0.99, 8)
    slider.send_keys(Keys.END)
    assert_replay_shows(each_browser, runs, 0.99, mcmc.REPLAYED)

    repeats = (np.diff(runs[0.99][0].pooled[: mcmc.REPLAYED, 0], prepend=-2.5) == 0).sum()
    assert len(visible(each_browser, "#replay .refused circle")) == repeats > 0


def test_the_replay_follows_the_controls_that_the_browser_restores(each_browser, path, runs):
    (path.parent / "detection.html").write_text("<title>A report</title>")
    each_browser.get(path.as_uri())
    control(each_browser, "rho").send_keys(Keys.DOWN)
    control(each_browser, "step").send_keys(Keys.END)

    def follow_a_link_and_come_back():
        each_browser.find_element(By.LINK_TEXT, "Detection limit").click()
        WebDriverWait(each_browser, 60).until(title_is("A report"))
        each_browser.back()

    follow_a_link_and_come_back()
    assert_replay_shows(each_browser, runs, 0.99, mcmc.REPLAYED)

    # A page that listens for unload is not kept whole, but loaded again with its controls refilled.
    each_browser.execute_script("window.kept = true; addEventListener('unload', () => {})")
    follow_a_link_and_come_back()
    assert each_browser.execute_script("return window.kept") is None
    assert_replay_shows(each_browser, runs, 0.99, mcmc.REPLAYED)


def test_a_path_that_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(lm.DataError, match="Cannot write"):
        write_lectures(tmp_path / "missing" / "lectures.html", {})


def test_prose_is_escaped_around_its_mathematics():
    markup = typeset("a < b, `x<y`\nand $x^2$")
    assert markup.startswith("a &lt; b, <code>x&lt;y</code> and <math")
    assert "<msup>" in markup


def test_a_number_has_the_digits_of_its_error():
    assert Number("", 0.0003001, 3.04e-5, 0).shown == "0.000300 ± 0.000030"
    assert Number("", -9e-5, 0.032, 0).shown == "0.000 ± 0.032"
