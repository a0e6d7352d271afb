import hashlib
import io
import re
import warnings
from dataclasses import replace
from html import unescape

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy import stats

import lecture_models as lm
from lecture_models.calibration import Calibration
from lecture_models.core.account import Picture
from lecture_models.display.digits import rounded
from lecture_models.report import fonts, priors, tables
from lecture_models.report.calibration import calibration_page
from lecture_models.report.diagnostics import diagnostics
from lecture_models.report.overlay import overlay
from lecture_models.report.page import DPI, drawn, embed, styled
from studies.common import simulated_line

HOSTILE = '<img src=x onerror="alert(1)">$\\frac{$ {{7*7}} </title>' + "w" * 80


def written(result, folder):
    lm.write_report(result, folder / "report.html")
    return folder / "report.html"


@pytest.fixture(scope="module")
def hostile_result():
    columns = simulated_line(np.random.default_rng(1), 40)
    columns["y"][3] += 5
    table = {HOSTILE: columns["x"], "y": columns["y"], "name": [HOSTILE] * 40}
    return lm.check(lm.IntrinsicScatter(table, x=HOSTILE, y="y", y_err=0.3, label="name"), rng=1)


def test_a_report_in_the_browser(hostile_result, tmp_path, browse):
    path = written(hostile_result, tmp_path)
    assert path.stat().st_size < 1.5e6
    assert plt.get_fignums() == []
    with browse(path, width=400) as page:
        assert page.inner_text("h1") == page.title() == f"y against {HOSTILE}"
        assert page.locator("#verdict").inner_text().startswith("Verdict: agree.")
        images = page.evaluate("[...document.images].map(i => [i.naturalWidth, i.alt.length])")
        assert len(images) == 8
        assert np.min(images) > 40
        assert page.locator("math").count() == len(hostile_result.account.equations) > 0


def test_the_browser_check_notices_a_wide_page(tmp_path, browse):
    (path := tmp_path / "wide.html").write_text('<div style="width: 900px">wide</div>')
    with pytest.raises(AssertionError), browse(path, width=400):
        pass


def test_a_notebook_shows_a_table_of_text(hostile_result):
    html = hostile_result._repr_html_()
    assert "<table" in html
    assert "<img" not in html


def test_figures_as_pdf(hostile_result, tmp_path):
    lm.write_figures(hostile_result, tmp_path / "figures.pdf")
    pdf = (tmp_path / "figures.pdf").read_bytes()
    assert b"/Count 8" in pdf
    assert b"/Type3" not in pdf  # journals refuse such fonts
    with pytest.raises(lm.DataError, match=r"End its name in \.pdf"):
        lm.write_figures(hostile_result, tmp_path / "figure.png")


def test_the_printed_code_repeats_the_run_and_names_no_folder(tmp_path, monkeypatch):
    lm.load_example("bcg").to_csv(tmp_path / "trials.csv", index=False)
    problem = lm.IntrinsicScatter(lm.read_table(tmp_path / "trials.csv"), y="yi", y_var="vi", a0=2)
    result = lm.check(problem, methods=["reference-gibbs"], draws=300)
    html = written(result, tmp_path).read_text()
    assert str(tmp_path) not in html
    monkeypatch.chdir(tmp_path)
    code = re.findall(r'<pre class="paste">(import.*?)</pre>', html, re.DOTALL)[-1]
    exec(code.replace("&#39;", "'"), names := {})
    assert names["result"].draws["posterior"].equals(result.draws["posterior"])


def test_a_dominant_prior_is_said_before_the_comparison(tmp_path):
    result = lm.check(
        lm.BetaBernoulli(y=[1, 1, 1], a=50, b=50), methods="reference-inverse-cdf", rng=1
    )
    html = written(result, tmp_path).read_text()
    assert 0 < html.find("The prior dominates mu") < html.find("The answers, compared")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda z: z * 0 + 2,
        lambda z: z * np.nan,
        lambda z: z[:, :2],
        lambda z: z[:1, :12],
        lambda z: z + 9,
    ],
    ids=["stuck", "nan", "two draws", "one short chain", "shifted"],
)
def test_bad_draws_still_get_a_report(spoil, tmp_path):
    draws = spoil(np.random.default_rng(1).normal(size=(4, 300)))
    result = lm.check_draws(
        {"mine": {"a": draws, "b": draws[:, ::-1]}}, exact={"a": stats.norm(), "b": stats.norm()}
    )
    assert f'class="notice {result.verdict}"' in written(result, tmp_path).read_text()
    assert result.verdict != "agree"


def test_the_pair_plot_puts_each_pair_under_its_labels():
    a, b, noise = np.random.default_rng(1).normal(size=(3, 4, 1000))
    draws = {"a": a, "b": 1 + 4e-16 * b, "c": 50 - a + noise / 10}
    result = lm.check_draws({"mine": draws}, exact={"b": stats.norm(1, 4e-16)})
    [pair] = [picture for picture in diagnostics(result, list("abc")) if picture.name == "pair"]
    pair.draw(figure := Figure())
    grid = np.reshape(figure.axes, (3, 3))
    assert [[axes.get_visible() for axes in row] for row in grid] == np.tri(3, dtype=bool).tolist()
    assert (grid[2, 0].get_xlabel(), grid[2, 0].get_ylabel()) == ("a", "c")
    tied, free = (grid[row, 0].collections[0].get_offsets().T for row in (2, 1))
    assert tied.mean(axis=1).tolist() == pytest.approx([0, 50], abs=0.15)
    assert np.corrcoef(tied)[0, 1] < -0.9
    assert abs(np.corrcoef(free)[0, 1]) < 0.15
    assert plt.get_fignums() == []


@pytest.mark.parametrize(("shift", "apart"), [(0, False), (3, True)])
def test_tied_draws_do_not_pull_the_rank_plot_apart(shift, apart):
    draws = np.random.default_rng(1).normal(size=(4, 1000))
    draws[0] += shift
    result = lm.check_draws({"mine": np.maximum(draws, 1)})
    [rank] = [picture for picture in diagnostics(result, ["x"]) if picture.name == "rank"]
    rank.draw(figure := Figure())
    departure = max(np.abs(line.get_ydata()).max() for line in figure.axes[0].lines)
    assert (departure > 0.2) == apart  # the sd of an ECDF of 100 draws is at most 0.05


def test_hundreds_of_parameters_give_a_short_report_with_the_worst_first(tmp_path):
    mine, other = np.random.default_rng(1).normal(size=(2, 4, 300, 200))
    mine[..., 137] += 1
    html = written(
        lm.check_draws({"mine": {"x": mine}, "reference": {"x": other}}), tmp_path
    ).read_text()
    rows = re.findall(r'<th scope="row">(x\[\d+\])', html.partition("The answers, compared")[0])
    assert (rows[0], len(rows)) == ("x[137]", 24)


def test_a_users_model_gets_its_priors_and_predictive_plot(tmp_path):
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("level", 0, 7), 1, observed=np.arange(6.0) / 2)
    html = written(
        lm.check(model, methods=["pymc-metropolis", "pymc-slice"], rng=1), tmp_path
    ).read_text()
    for text in "Normal(0, 7)", "Posterior predictive", "The density was not checked":
        assert text in html


@given(st.floats(-1e4, 1e4), st.integers(-60, 60), st.floats(1, 9.9))
def test_numbers_keep_just_the_supported_digits(ratio, power, mantissa):
    spread = mantissa * 10.0**power
    text = rounded(ratio * spread, spread)
    assert abs(float(text) - ratio * spread) <= 0.051 * spread
    assert len(re.sub(r"\D", "", text.partition("e")[0]).strip("0")) <= 7
    assert not re.fullmatch(r"-0(\.0+)?", text)


@pytest.fixture(scope="module")
def line_result():
    table = lm.load_example("tully_fisher")
    problem = lm.IntrinsicScatter(
        table, x="logv", y="M_K", y_err="M_K_err", prior="lecture", a0=1, b0=0.1
    )
    return lm.check(problem, methods=["reference-gibbs", "reference-metropolis"], rng=1)


@pytest.fixture(scope="module")
def line_report(line_result, tmp_path_factory):
    path = tmp_path_factory.mktemp("line") / "report.html"
    lm.write_report(line_result, path, index="all reports.html")
    return path


def test_the_sections_come_as_a_scientist_reads(line_report):
    html = line_report.read_text()
    assert re.findall(r"<h[23].*?>(.*?)</h", html) == [
        *("Does the model suit the table?", "Posterior predictive"),
        *("The model and its priors", "For a paper", "The answers, compared", "Diagnostics"),
        *("Trace", "Ranks", "Autocorrelation", "Effective sample size", "Pairs"),
        "Repeat this run",
    ]
    assert html.index('id="verdict"') < html.index("<img") < html.index("<h2")


def test_only_a_report_with_an_index_links_back(line_report, tmp_path):
    assert re.findall('<a href="(.*?)"', line_report.read_text()) == ["all%20reports.html"]
    assert "<a " not in written(lm.check_draws({"mine": np.ones((4, 50))}), tmp_path).read_text()


def slow_draws(rng, memory, shape=(4, 2000)):
    draws = rng.normal(size=shape)
    for step in range(1, shape[1]):
        draws[:, step] = memory * draws[:, step - 1] + np.sqrt(1 - memory**2) * draws[:, step]
    return draws


def plots(result, labels):
    return {picture.name: picture for picture in diagnostics(result, labels)}


@pytest.mark.parametrize("labels", [["a"], ["a", "b"]])
def test_captions_account_for_the_worst_in_the_table_of_runs(labels):
    rng = np.random.default_rng(1)
    runs = {
        name: {"a": slow_draws(rng, 0.3), "b": slow_draws(rng, memory)}
        for name, memory in [("quick", 0), ("fair", 0.5), ("slow", 0.97)]
    }
    result = lm.check_draws(runs)
    worst, found = tables.runs(result).loc["slow"], plots(result, labels)
    for name, column in ("trace", "R-hat"), ("ess", "least ESS"):
        assert re.search(f"{worst[column]}(,| is) for [a-z ]*b in slow", found[name].caption)
        assert ("not drawn" in found[name].caption) == ("b" not in labels)


@pytest.mark.parametrize("chains", [1, 4, 12])
def test_the_ess_plot_ends_where_its_caption_and_the_table_say(chains):
    result = lm.check_draws({"mine": slow_draws(np.random.default_rng(1), 0, (chains, 1001))})
    picture = plots(result, ["x"])["ess"]
    ends = [line.get_ydata()[-1] for line in drawn(picture).axes[0].lines[:2]]
    assert sorted(ends) == pytest.approx(sorted(result.runs["mine"].chains["x"].diagnostics[:2]))
    least = tables.runs(result).loc["mine", "least ESS"]
    assert f"{min(ends):,.0f}" == least
    assert f"ends lowest at {least}," in picture.caption


@pytest.mark.parametrize("shifts", [(0, 0), (1, 0), (0, 1)])
def test_the_rank_caption_names_the_widest_panel_and_explains_p(shifts):
    draws = np.random.default_rng(1).normal(size=(2, 4, 2000))
    draws[:, 0] += np.c_[list(shifts)]
    result = lm.check_draws({"mine": dict(zip("ab", draws, strict=True))})
    picture = plots(result, ["a", "b"])["rank"]
    panels, caption = drawn(picture).axes, embed(picture).caption
    reach = [max(np.abs(line.get_ydata()).max() for line in axes.lines) for axes in panels]
    assert f"furthest, by {max(reach):.2f}, for {'ab'[np.argmax(reach)]} in mine" in caption
    assert panels[0].get_ylim() == panels[1].get_ylim()
    assert f"The least p is {min(axes.texts[0].get_text()[2:6] for axes in panels)}," in caption
    assert "α = 0.01" in caption


def test_the_autocorrelation_caption_gives_the_lag_of_the_slowest_panel():
    rng = np.random.default_rng(1)
    draws = {name: slow_draws(rng, r, (4, 10_000)) for name, r in [("a", 0.2), ("b", 0.6)]}
    caption = embed(plots(lm.check_draws({"mine": draws}), ["a", "b"])["autocorrelation"]).caption
    assert "slowest is b in mine" in caption
    assert "below 0.1 at lag 5" in caption  # 0.6⁴ = 0.13 and 0.6⁵ = 0.08


def test_matching_histograms_are_not_said_to_differ():
    a, b, c, noise = np.random.default_rng(1).normal(size=(4, 4, 2000))
    runs = {"mine": {"a": a, "b": 0.8 * a + 0.6 * noise}, "reference": {"a": b, "b": c}}
    tied = lm.check_draws(runs)
    assert tied.verdict == "disagree"
    assert "move together" in overlay(tied, ["a", "b"]).caption
    shifted = lm.check_draws(runs | {"mine": {"a": a, "b": noise + 1}})
    assert "For b, mine differs" in overlay(shifted, ["a", "b"]).caption


@pytest.mark.parametrize(("top", "finding"), [(100, "stays inside"), (60, "leaves it for b")])
def test_the_calibration_caption_says_which_line_leaves_the_band(top, finding):
    ranks = pd.DataFrame({"a": np.arange(100), "b": np.arange(100) % top})
    assert finding in calibration_page(Calibration("model", "mine", 1, ranks, {}), None, None)


def under_priors(**others):
    draws = np.random.default_rng(1).normal(size=(4, 100))
    result = lm.check_draws({"mine": draws}, exact={"x": stats.norm(10, 2)})
    others = {name: {"x": other} if other else {} for name, other in others.items()}
    return replace(result, account=replace(result.account, other_priors=others))


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (stats.norm(10.1, 2), "None of these priors moves an estimate by as much as 0.1 sd."),
        (stats.norm(9, 2), "The largest move is 0.5 sd, in the median of x, with other."),
        (stats.norm(10, 3), "1.5 times wider with other"),
        (stats.norm(10, 0.5), "4.0 times narrower with other"),
        (stats.norm(16, 2), "The prior dominates x"),
        (None, "A dash is"),
    ],
)
def test_the_table_of_priors_is_put_in_words(other, words):
    result = under_priors(same=stats.norm(10, 2), other=other)
    sentence = priors.sensitivity(result).sentence
    assert words in sentence
    assert ("dominates no estimate" in sentence) == (not result.warnings)


def test_the_table_of_priors_shows_a_real_change_but_not_a_quadratures_error():
    table = priors.sensitivity(
        under_priors(noisy=stats.norm(10.06, 2), moved=stats.norm(11, 2))
    ).table
    assert table.loc["noisy", "x"] == table.loc["the priors used", "x"] != table.loc["moved", "x"]


def test_the_report_gives_the_hash_of_the_file_itself(tmp_path):
    content = b"\xef\xbb\xbfy\r\n1\r\n0\r\n1\r\n"
    (path := tmp_path / "flips.csv").write_bytes(content)
    problem = lm.BetaBernoulli(lm.read_table(path), y="y")
    result = lm.check(problem, methods="reference-inverse-cdf", rng=1)
    html = written(result, tmp_path).read_text()
    hashes = dict(re.findall(r"<dt>SHA-256 of ([^,<]*).*?<dd>(\w+)", html))
    assert hashes == {
        "flips.csv": hashlib.sha256(content).hexdigest(),
        "the fitted numbers": result.account.data_hash,
    }
    assert "Run this in the folder that holds flips.csv." in html
    assert "sha256" not in lm.read_table(io.BytesIO(content)).attrs


UNKNOWN = "\U0003fff0\U0003fff1"  # not yet assigned, so that no machine has a font for them
SCRIPT_A = "\U0001d49c"  # in Matplotlib's STIX, and not in its DejaVu Sans


def labelled_figure(text):
    def draw(figure):
        axes = figure.subplots()
        axes.plot([0, 1], label=text)
        axes.set_yticks([0, 1], ["plain", f"row {text}"])
        axes.secondary_yaxis("right").set_yticks([0], [text])
        axes.set_xlabel(f"{text} (kg)")
        figure.legend()

    return Picture("labelled", "A line.", draw)


@pytest.mark.parametrize(("text", "shown"), [(UNKNOWN, "‹1›"), (SCRIPT_A, SCRIPT_A)])
def test_no_label_is_drawn_as_boxes(text, shown):
    with styled():
        with pytest.warns(UserWarning, match="Glyph"):
            FigureCanvasAgg(drawn(labelled_figure(text))).draw()
        figure = drawn(labelled_figure(text))
        assert fonts.make_legible(figure) == ({} if shown == text else {shown: text})
        with warnings.catch_warnings(action="error"):
            FigureCanvasAgg(figure).draw()
    assert figure.axes[0].get_xlabel() == f"{shown} (kg)"
    assert figure.axes[0].get_yticklabels()[1].get_text() == f"row {shown}"


def test_the_page_and_the_pdf_explain_a_stand_in(tmp_path):
    result = lm.check_draws({"mine": {UNKNOWN: np.ones((4, 50))}})
    assert f"‹1› is {UNKNOWN}" in unescape(written(result, tmp_path).read_text())
    lm.write_figures(result, tmp_path / "figures.pdf")
    pdf = (tmp_path / "figures.pdf").read_bytes()
    assert f"‹1› is {UNKNOWN}".encode("utf-16-be") in pdf
    assert b"LastResort" not in pdf


def test_on_a_phone_labels_are_legible_and_row_names_stay(line_report, browse):
    with styled():
        points = min(plt.rcParams[key] for key in ("xtick.labelsize", "legend.fontsize"))
    with browse(line_report, width=390) as page:
        scales = page.evaluate("[...document.images].map(i => i.width / i.naturalWidth)")
        assert min(scales) * points / 72 * DPI >= 10
        name = page.locator(".priors tbody th").first
        before = name.bounding_box()["x"]
        assert page.locator(".priors .scroll").evaluate("e => (e.scrollLeft = 999, e.scrollLeft)")
        assert name.bounding_box()["x"] == pytest.approx(before, abs=1)


BROKEN_WORDS = """() => [...document.querySelectorAll("th")].flatMap(cell => {
    const text = cell.firstChild, range = document.createRange();
    return [...text.data.matchAll(/[^ -]+/g)].filter(word => {
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(word => word[0]);
})"""


def test_in_print_no_heading_of_a_table_breaks_mid_word(line_report, browse):
    with browse(line_report, width=560) as page:
        page.emulate_media(media="print")
        assert page.evaluate(BROKEN_WORDS) == []
        page.add_style_tag(content="table { width: 0 } th { overflow-wrap: anywhere !important }")
        assert "intercept" in page.evaluate(BROKEN_WORDS)


@pytest.mark.parametrize(("name", "scrolls"), [("Aronson", False), ("Aronson " * 7, True)])
def test_long_names_of_rows_widen_a_figure_and_do_not_crush_its_plot(name, scrolls):
    figures = []

    def draw(figure):
        figures.append(figure)
        figure.subplots().set_yticks([0], [name])

    assert (embed(Picture("forest", "Rows.", draw)).overflow > 1) == scrolls
    assert figures[0].axes[0].bbox.width / DPI > 2
