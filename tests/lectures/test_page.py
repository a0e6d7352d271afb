import html
import inspect
import re

import numpy as np
import pytest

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
    write_lectures(path, REPORTS)
    return path


def element(path, name, end):
    return re.search(rf'id="{name}".*?</{end}>', path.read_text(encoding="utf-8"), re.S)[0]


def code_in(markup):
    return html.unescape(re.search(r'tabindex="0"><code>(.*?)</code>', markup, re.S)[1])


@every_example
def test_pasting_the_code_gives_the_numbers_on_the_page_and_they_are_right(example, path):
    section, names = element(path, example.name, "section"), {}
    exec(code_in(element(path, "preamble", "pre")) + "\n" + code_in(section), names)
    returned = inspect.getsource(example.code).rpartition("return ")[2]
    numbers = example.describe(*eval(returned, vars(lm.samplers) | names)).numbers

    assert numbers
    for number in numbers:
        assert number.shown.replace("-", "−") in section
        misses = abs(number.value - number.exact) > Z * number.error + 1e-8
        assert misses == number.wrong, number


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


def test_the_slider_replays_the_draws_that_python_made(browse, path):
    _, runs = mcmc.two_dimensions(np.random.default_rng(SEED))

    def assert_shows(page, rho, step):
        walk, _, sweeps = runs[rho]
        panels = page.locator("#replay .panel:visible").all()
        for panel, run in zip(panels, (walk, sweeps), strict=True):
            assert panel.locator(".move:visible").count() == step
            dot = [float(panel.locator(".now circle").get_attribute(axis)) for axis in ("cx", "cy")]
            assert dot == pytest.approx(run.pooled[step - 1], abs=1e-3)

    with browse(path) as page:
        slider = page.get_by_role("slider")
        assert_shows(page, 0.9, mcmc.REPLAYED // 2)
        slider.fill("7")
        assert_shows(page, 0.9, 7)
        slider.press("ArrowRight")
        assert_shows(page, 0.9, 8)
        page.get_by_role("combobox").select_option("0.99")
        slider.press("End")
        assert_shows(page, 0.99, mcmc.REPLAYED)

        repeats = (np.diff(runs[0.99][0].pooled[: mcmc.REPLAYED, 0], prepend=-2.5) == 0).sum()
        assert page.locator(".refused:visible").count() == repeats > 0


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
