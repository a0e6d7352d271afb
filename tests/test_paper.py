"""The text for a paper: its numbers, what it owns up to, and that it compiles."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import lecture_models as lm
from lecture_models.core.account import Fit
from lecture_models.core.marginals import Estimate
from lecture_models.display import digits
from lecture_models.report.presentation import presented

NAMES = [
    r"$x_1^2$ & {a} #1 ~ <b> | \input{y} 50%",
    "σ★ (µm²) Å żółć ą ß ½ H₂O M☉ − “q” ΩΑ",
    "质量 масса 🙂 \x07\u202e x\u0301\u0302",
]


def fit(*table, **arguments):
    return lm.check(lm.IntrinsicScatter(*table, **arguments), methods="reference-metropolis", rng=1)


def line(rows=40, slope=2.0):
    rng = np.random.default_rng(1)
    x = rng.normal(size=rows)
    return {"x": x, "y": 10 + slope * x + rng.normal(0, 0.5, rows), "y_err": 0.3}


def with_misfits(result, *misfits):
    given = Fit(result.draws, result.estimates, result.exact, list(result.runs), result.verdict)
    return result.problem.account(replace(given, misfits=misfits))


def ends(latex):
    """Of the first value with error bars."""
    number = r"(-?[\d.]+)"
    pattern = rf"{number} \\pm {number}|\{{{number}\}}\^\{{\+{number}\}}_\{{-{number}\}}"
    found = re.search(rf"(?:{pattern})(?:\) \\times 10\^\{{(-?\d+)\}})?", latex)
    middle, *bars = (Decimal(text) for text in found.groups()[:5] if text)
    return [end.scaleb(int(found[6] or 0)) for end in (middle - bars[-1], middle + bars[0])]


@pytest.fixture(scope="module")
def plain():
    return fit(**line())


@pytest.fixture
def compiles(tmp_path):
    """Whether pdflatex sets these paragraphs with no package, and with no character missing."""
    if shutil.which("pdflatex") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pdflatex is not installed")

    def attempt(*paragraphs):
        parts = [r"\documentclass{article}\begin{document}", *paragraphs, r"\end{document}"]
        (tmp_path / "paper.tex").write_text("\n\n".join(parts), encoding="utf-8")
        command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-draftmode", "paper.tex"]
        done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
        log = (tmp_path / "paper.log").read_text(errors="replace")
        print(log[-1500:])
        return done.returncode == 0 and "Missing character" not in log

    return attempt


@given(st.floats(-1e4, 1e4), st.integers(-30, 30), st.floats(1, 9.9), st.floats(0.01, 2))
def test_the_bars_add_up_to_the_printed_interval(ratio, power, mantissa, skew):
    scale = mantissa * 10.0**power
    estimate = Estimate.of(stats.lognorm(skew, ratio * scale, scale))
    printed = digits.interval(estimate.q16, estimate.q84, digits.precision(estimate))
    assert ends(digits.with_errors(estimate)) == [Decimal(end) for end in printed.split(" to ")]


def test_a_number_that_rounds_to_zero_keeps_its_decimals():
    assert digits.interval(-0.94, -0.004, 0.2) == "-0.94 to 0.00"
    assert (digits.rounded(0.0, 0.2), digits.rounded(0.3, 200)) == ("0.00", "0")


@pytest.mark.parametrize(("level", "column"), [(None, "68% interval"), (0.95, "95% interval")])
def test_the_latex_states_its_level_and_matches_the_table(plain, level, column):
    account = presented(plain, level=level).account
    printed = plain.summary().loc["intercept", column]
    assert ends(account.latex) == [Decimal(end) for end in printed.split(" to ")]
    assert rf"central {column[:2]}\% intervals" in account.latex
    assert f"central {column[:2]} per cent" in account.methods_text


@pytest.mark.parametrize("has_exact", [True, False])
def test_any_level_holds_its_share_of_the_draws(plain, has_exact):
    result = plain if has_exact else fit(**line(), outliers=True)
    low, high = map(float, ends(presented(result, level=0.8).account.latex))
    draws = result.draws["posterior"]["intercept"]
    assert float(((draws > low) & (draws < high)).mean()) == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("level", [0, 1, 95, -0.5, np.nan, "0.9", True])
def test_a_bad_level_is_refused(plain, level):
    with pytest.raises(lm.DataError, match="Give a probability"):
        presented(plain, level=level)


@pytest.mark.parametrize(
    ("pivot", "text"), [(1e11, "/ 10^{11})"), (3e10, r"/ (3 \times 10^{10}))"), (200, "/ 200)")]
)
def test_a_pivot_is_one_divisor(pivot, text):
    columns = line()
    result = fit(**columns | {"x": pivot * 10 ** columns["x"]}, log_x=True, pivot=pivot)
    assert text in result.account.latex


def test_a_value_and_its_bars_share_one_power_of_ten():
    columns = line()
    latex = fit(**columns | {"x": 2_459_000 + columns["x"]}).account.latex
    assert re.search(r"= \(\{?-\d\.\d\d[^()]*0\.\d\d\}?\) \\times 10\^\{6\} \+", latex)


def test_the_equation_has_the_bend_and_the_scatters_trend():
    columns = line()
    x = columns["x"] + 5
    latex = fit(**columns | {"x": x}, bend="x", scatter_trend="x").account.latex
    centred = rf"(\textrm{{x}} - {x.mean():.4f})"
    assert rf"\,[{centred}^2 - {x.var():.4g}]$" in latex
    assert re.search(rf"times \$\\exp\[\(.*\)\\,{re.escape(centred)}\]\$", latex)


def test_the_methods_text_owns_up_to_a_model_that_does_not_suit(plain):
    text = with_misfits(plain, "Row 4 is 5% off: use --outliers.").methods_text
    assert r"THE MODEL DOES NOT SUIT THE DATA. Row 4 is 5\% off: use -{}-outliers." in text
    assert "NOT SUIT" not in with_misfits(plain).methods_text


def test_the_probability_that_a_slope_is_above_zero(plain):
    def fact(result):
        return {fact.key: fact for fact in result.account.facts}.get("p_slope_above_zero[x]")

    weak = line(slope=0.1)
    exact, sampled = fit(**weak), fit(**weak, outliers=True)
    assert fact(exact).value == 1 - exact.exact["slope[x]"].cdf(0)
    for result in exact, sampled:
        share = float((result.draws["posterior"]["slope"] > 0).mean())
        assert 0.05 < fact(result).value == pytest.approx(share, abs=0.03)
    assert fact(plain).text == "above 0.999"
    assert fact(fit(**line(slope=-2))).text == "below 0.001"
    assert fact(fit(**weak, slope_prior=0.1)) is None


_X, _Y, _ = line().values()
PARTS = {
    "plain": {},
    "pooled": {"x": None},
    "common effect": {"x": None, "scatter_prior": 0},
    "x errors": {"x_err": 0.1, "xy_corr": 0.3},
    "limits": {"upper_limit": _Y < 8},
    "groups": {"group": ["a", "b", "c", "d"] * 10},
    "factor": {"factor": ["a_1", "b%"] * 20},
    "outliers": {"outliers": True},
    "departures": {"bend": "x", "scatter_trend": "x"},
    "selection": {"selected_above": 3.0},
    "logs": {"x": 1e11 * 10**_X, "log_x": True, "log_y": True, "pivot": 3e10},
    "percentages": {"y_err": "3%"},
    "unequal bars": {"y_err": lm.bars(0.2, 0.3)},
    "Julian dates": {"x": 2_459_000 + _X},
    "fixed": {"slope_prior": 2, "pivot": -1.5},
    "lecture's priors": {"prior": "lecture"},
}


@pytest.mark.parametrize("part", PARTS)
def test_each_part_compiles(part, compiles):
    account = fit(**line() | PARTS[part]).account
    assert compiles(account.latex, account.methods_text)


@pytest.mark.parametrize("name", NAMES, ids=["specials", "Greek and accents", "other scripts"])
def test_any_name_compiles(name, compiles):
    x, y, group, factor = (f"{name} {role}" for role in ("x", "y", "group", "factor"))
    table = {x: _X, y: _Y, group: ["a", "b", "c", "d"] * 10, factor: ["a"] * 20 + [name] * 20}
    result = fit(table, x=x, factor=factor, y=y, y_err=0.3, group=group)
    account = with_misfits(result, f"{name} is outlying.")
    assert (account.latex + account.methods_text).isascii()
    assert compiles(account.latex, account.methods_text)
    assert not compiles(name)


def test_greek_and_accents_keep_their_meaning():
    latex = fit({"σ² é 质": _X, "y": _Y}, x="σ² é 质", y="y", y_err=0.3).account.latex
    assert r"\textrm{\ensuremath{\sigma}\textsuperscript{2} \'{e} [U+8D28]}" in latex
