"""The second verdict: whether the model suits the table."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import logsumexp

import lecture_models as lm
from lecture_models.cli import run
from lecture_models.models.beta_bernoulli import checks
from studies.common import simulated_line
from studies.designs import grouped, selected

TABLES = Path(__file__).parent / "simulated"
XY = {"x": "x", "y": "y", "y_err": "ye"}


def fit(problem):
    return lm.check(problem, methods="reference-metropolis", draws=1000, rng=1)


def line(*table, **arguments):
    return fit(lm.IntrinsicScatter(*table, **arguments))


def table(name):
    return lm.read_table(TABLES / f"{name}.csv")


def simulated(rows, **options):
    return simulated_line(np.random.default_rng(1), rows, **options)


def test_hoggs_table_does_not_suit_until_it_has_outliers():
    columns = {"x": "x", "y": "y", "y_err": "y_err"}
    result = line(lm.load_example("hogg2010"), **columns)
    first = result.model_checks[0]
    assert (result.verdict, result.suits, first.name) == ("agree", False, "outliers")
    assert [row.split()[1] for row in first.rows] == ["2", "3", "4"]
    slope = first.estimates["slope[x]"]
    assert (slope.median, slope.spread) == pytest.approx((2.25, 0.16), abs=0.02)
    assert not any("Sways" in note for note in result.account.notes)
    assert "DOES NOT SUIT" in result.account.methods_text
    assert line(lm.load_example("hogg2010"), **columns, **first.options).suits


@pytest.mark.parametrize("rows", [5, 6])
def test_a_typo_among_a_handful_is_named(rows):
    result = line(table("typo_n6")[:rows], **XY)
    assert (result.suits, result.misfits[0].name) == (False, "outliers")
    assert [row.split()[1] for row in result.misfits[0].rows] == ["4"]
    assert result.rows()["outlying"].tolist() == [i == 3 for i in range(rows)]


def test_outliers_that_mask_each_other_are_both_named():
    first = line(table("two_x_outliers"), **XY).misfits[0]
    assert [row.split()[1] for row in first.rows] == ["4", "5"]
    assert first.estimates["slope[x]"].median == pytest.approx(2, abs=0.2)


def test_a_stray_x_is_an_outlier_and_not_a_bend():
    columns = simulated(30)
    columns["x"][7] += 12
    first = line(**columns).misfits[0]
    assert (first.name, first.rows) == ("outliers", ["row 8"])


def test_an_outlier_is_named_where_there_can_be_no_mixture():
    columns = grouped(np.random.default_rng(1), 40)
    assert line(**columns).suits
    columns["y"][11] += 30
    first = line(**columns).misfits[0]
    assert (first.name, first.rows, first.options) == ("outliers", ["row 12"], {})


def test_repeated_labels_are_checked_for_clusters():
    columns = {"y": "yi", "y_err": "sei", "label": "study"}
    [check] = line(table("clustered"), **columns).misfits
    mean = check.estimates["intercept"]
    assert (check.name, check.options) == ("clusters", {"group": "study"})
    assert (mean.q2_5, mean.q97_5) == pytest.approx((-0.168, 0.768), abs=0.06)  # metafor's
    mixed = table("clustered").assign(study=list("ABC") * 4)
    assert line(mixed, **columns).suits


@pytest.mark.parametrize("options", [{}, {"x_err": 0.2}, {"censored": 0.2}], ids=str)
def test_a_bend_is_found_along_the_right_predictor(options):
    columns, other = simulated(150, **options), np.random.default_rng(2).normal(size=150)
    detected = ~columns.get("upper_limit", np.zeros(150, bool))
    assert line(**columns).suits
    columns["y"] = columns["y"] + detected * 0.3 * other**2
    columns["x"] = np.c_[columns["x"], other]
    columns["x_err"] = [columns["x_err"], 0] if "x_err" in columns else None
    assert line(**columns).misfits[0].options == {"bend": ["x2"]}


def test_scatter_that_grows_is_found_and_mended():
    rng = np.random.default_rng(1)
    x = rng.normal(size=150)
    columns = {"x": x, "y": rng.normal(x, 0.5 * np.exp(0.6 * x)), "y_err": 0.05}
    first = line(**columns).misfits[0]
    assert first.message.startswith("The scatter grows with x.")
    mended = line(**columns, **first.options)
    assert mended.suits
    ours, theirs = (side["scatter_trend[x]"] for side in (first.estimates, mended.estimates))
    assert ours.median == pytest.approx(theirs.median, abs=0.2 * theirs.sd)


def test_a_large_table_does_not_fail_on_a_trifle():
    columns = simulated(20_000)
    result = line(**columns | {"y": columns["y"] + 0.02 * columns["x"] ** 2})
    [bend] = [check for check in result.model_checks if check.name == "bend"]
    assert result.suits
    assert bend.message == "The data show a bend, but no estimate changes by much."
    assert not line(**columns | {"y": columns["y"] + 0.1 * columns["x"] ** 2}).suits
    tails = 0.5 * np.random.default_rng(2).standard_t(12, 20_000)
    assert line(x=columns["x"], y=columns["x"] + tails, y_err=0.1).suits


def test_an_exact_parabola_is_a_bend():
    x = np.arange(12.0)
    assert line(x=x, y=x**2, y_err=0).misfits[0].name == "bend"


@pytest.mark.parametrize(
    "other", [{"slope_prior": "flat"}, {"group": np.arange(20) % 5}, {"selected_above": 0}], ids=str
)
def test_masked_outliers_are_named_in_a_fit_that_cannot_have_a_mixture(other):
    first = line(lm.load_example("hogg2010"), x="x", y="y", y_err="y_err", **other).misfits[0]
    assert (first.name, first.options) == ("outliers", {})
    assert {"2", "3", "4"} <= {row.split()[1] for row in first.rows}


def test_a_fixed_scatter_is_checked_against_a_free_one():
    first = line(lm.load_example("bcg"), y="yi", y_var="vi", scatter_prior=0).misfits[0]
    assert (first.name, first.options) == ("scatter", {"scatter_prior": None})
    assert first.estimates["intercept"].median == pytest.approx(-0.71, abs=0.03)
    assert line(**simulated(30, scatter=0), scatter_prior=0).suits


def test_clusters_are_checked_in_a_fit_with_outliers():
    result = line(table("clustered"), y="yi", y_err="sei", label="study", outliers=True)
    assert result.misfits[0].options == {"group": "study", "outliers": False}


def test_a_bend_that_rests_on_one_row_names_it():
    result = line(x=[1, 2, 3, 4, 50], y=[2.1, 3.9, 6.2, 7.9, 10], y_err=0.2)
    assert result.misfits[0].rows == ["row 5"]


@pytest.mark.parametrize("y", [[3, 4, 5, 4, 4] * 8, [3, 3, 3, 3, 4]], ids=["ratings", "one apart"])
def test_rounded_values_with_no_errors_are_no_outliers(y):
    assert line(y=y, y_err=0).suits is not False


def test_a_check_that_cannot_be_made_is_said():
    columns = selected(np.random.default_rng(1), 30)
    result = line(**columns, label=np.arange(30) // 2)
    assert "cannot be checked for clusters" in result.suitability[1]


def test_a_pass_names_the_row_and_the_prior_that_matter_most():
    result = line(**simulated(25))
    assert result.rows()["influence"].idxmax() + "," in result.suitability[1]
    assert max(result.prior_changes, key=lambda c: c.shift).prior in result.suitability[1]


@given(st.integers(-6, 6), st.floats(-1e3, 1e3))
@settings(max_examples=4, deadline=None)
def test_the_evidence_does_not_depend_on_units(power, origin):
    def evidence(unit, origin):
        c = simulated(15)
        problem = lm.IntrinsicScatter(
            x=(c["x"] + origin) / unit, y=c["y"] * unit, y_err=c["y_err"] * unit
        )
        draws = lm.sample(problem, "reference-gibbs", draws=200, rng=1)
        return [fit.log_bayes_factor for fit in problem.scrutinise(draws).fits]

    assert evidence(10.0**power, origin) == pytest.approx(evidence(1.0, 0.0), abs=0.15)


def test_the_bayes_factor_is_the_ratio_of_prior_averages():
    y, label = np.array([0.1, 0.4, 1.3, 1.0, -0.2, 0.2]), np.arange(6) // 2
    priors = {"intercept_prior": "normal(0, 1)", "scatter_prior": 0.2}
    problem = lm.IntrinsicScatter(y=y, y_err=0.2, label=label, **priors)
    prior = lm.IntrinsicScatter(y=y, y_err=0.2, group=label, **priors).spec.groups.prior

    def likelihood(sd):
        same = label == label[:, None]
        return stats.multivariate_normal.pdf(y, cov=1 + 0.08 * np.eye(6) + sd**2 * same)

    averaged = integrate.quad(
        lambda sd: likelihood(sd) * stats.halfcauchy.pdf(sd, 0, prior.scale), 0, 200
    )[0]
    ours = fit(problem).scrutiny.fits[-1].log_bayes_factor
    assert ours == pytest.approx(np.log(averaged / likelihood(0)), abs=0.05)


def test_rates_that_differ():
    result = fit(lm.BetaBernoulli(table("two_rates"), successes="events", trials="n"))
    [check] = result.misfits
    rates = [e.median for label, e in check.estimates.items() if label != "mu"]
    assert rates == pytest.approx([0.05, 0.5], abs=0.01)

    mu, spread = np.random.default_rng(1).random((2, 400_000))
    shapes = mu * (spread**-2 - 1), (1 - mu) * (spread**-2 - 1)
    own = sum(stats.betabinom.logpmf(k, 200, *shapes) for k in (10, 100))
    shared = sum(stats.binom.logpmf(k, 200, mu) for k in (10, 100))
    expected = logsumexp(own) - logsumexp(shared)
    assert result.scrutiny.fits[0].log_bayes_factor == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("successes", "trials", "suits"),
    [([50, 56], 200, True), ([0, 0, 0], 9, True), ([5e11, 5e11 + 1e5], 1e12, True), ([7], 9, None)],
)
def test_rates_that_do_not(successes, trials, suits):
    assert fit(lm.BetaBernoulli(successes=successes, trials=trials)).suits is suits


def test_readings_with_a_typo_or_a_shape():
    y = np.random.default_rng(1).uniform(0, 40, 60)
    assert fit(lm.DetectionLimit(y=y)).suits
    first = fit(lm.DetectionLimit(y=np.r_[np.nan, 250, y, 310])).misfits[0]
    assert (first.name, first.rows) == ("outliers", ["row 63", "row 2"])
    assert first.estimates["theta"].q2_5 < 40 < first.estimates["theta"].q97_5
    assert fit(lm.DetectionLimit(y=y, a=2, b=5)).suits  # a prior far below them is not their fault
    tapering = np.random.default_rng(1).beta(1, 3, 60)
    assert fit(lm.DetectionLimit(y=tapering)).misfits[0].name == "shape"


def test_no_checks_is_none():
    assert fit(lm.BetaBernoulli(y=[1, 0, 1])).suits is None
    problem = lm.IntrinsicScatter(table("typo_n6"), **XY)
    assert lm.check(problem, methods="reference-gibbs", model_checks=False).suits is None


def test_the_command_leads_with_the_misfit_and_gives_one_that_suits(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table("clustered").to_csv("t.csv", index=False)
    given = "scatter t.csv --y yi --y-err sei --label study --method reference-metropolis --seed 1"
    assert run([*given.split(), "--json", "a.json", "--out", "a.html"]) == 0
    lines, stored = capsys.readouterr().out.splitlines(), json.loads(Path("a.json").read_text())
    assert lines[2] == "The model does not suit the table."
    assert (stored["suits"], stored["model_checks"][0]["passed"]) == (False, False)
    assert "group_scatter" in stored["model_checks"][0]["estimates"]

    [better] = [text.strip() for text in lines if text.strip().startswith("lecture-models")]
    html = Path("a.html").read_text()
    assert html.index("does not suit") < html.index(better) < html.index('id="verdict"')
    assert 'class="notice agree"' not in html
    assert run([*shlex.split(better)[1:], "--json", "b.json", "--out", "b.html"]) == 0
    assert json.loads(Path("b.json").read_text())["suits"] is True
    assert 'class="notice agree"' in Path("b.html").read_text()


def test_many_counts_are_summed_through_a_few():
    counts = np.random.default_rng(1).integers(0, 10**6, 5000).astype(float)
    few, weights = checks._tally(counts)
    assert len(few) < 150
    for shape in np.array([[0.01], [30], [1e9]]):
        whole = checks._log_rising(shape, counts).sum()
        assert checks._log_rising(shape, few) @ weights == pytest.approx(whole, abs=1e-3)
