"""Meta-analysis, from raw columns."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats
from scipy.special import expit, logsumexp

import lecture_models as lm
from lecture_models.cli import run
from lecture_models.testing import assert_agrees

TABLES = Path(__file__).parents[1] / "simulated"
BCG = {"measure": "RR", "ai": "tpos", "bi": "tneg", "ci": "cpos", "di": "cneg"}
COUNTS = {"ai": [4, 0, 0], "n1i": [123, 20, 15], "ci": [11, 3, 0], "n2i": [139, 22, 30]}
MEANS = {"m1i": [55, 27, 3], "sd1i": [47, 7, 1], "n1i": [155, 31, 2]}
MEANS |= {"m2i": [75, 29, 1], "sd2i": [64, 4, 2], "n2i": [156, 32, 3]}
ESCALC = {
    "RR": (COUNTS, [-0.88931133, -1.85493837, 0.66139848], [0.32558477, 2.19461698, 3.90524194]),
    "OR": (COUNTS, [-0.93869414, -1.99592057, 0.67688666], [0.35712495, 2.38577682, 4.09730301]),
    "RD": (COUNTS, [-0.04661637, -0.12836439, 0.01512097], [0.00078007, 0.00671623, 0.00240399]),
    "MD": (MEANS, [-20, -2, 2], [40.50802316, 2.08064516, 1.83333333]),
    "SMD": (MEANS, [-0.35516964, -0.34794002, 0.83554276], [0.01306468, 0.06446888, 0.9031465]),
    "ZCOR": (
        {"ri": [0.3, -0.85, 0], "ni": [50, 12, 5]},
        [0.3095196, -1.25615281, 0],
        [1 / 47, 1 / 9, 0.5],
    ),
    "PLO": (
        {"xi": [44, 0, 9], "ni": [72, 16, 9]},
        [0.45198512, -3.49650756, 2.94443898],
        [0.05844156, 2.06060606, 2.10526316],
    ),
}


def fit(*table, **arguments):
    problem = lm.MetaAnalysis(*table, **arguments)
    return lm.check(problem, methods="reference-metropolis", draws=2000, rng=1)


def derived(result):
    return {fact.key: fact.value for fact in result.account.lead}


def drawn(result, **options):
    axes = lm.plot(result, Figure().subplots(), **options)
    return axes, [text.get_text() for text in axes.texts]


@pytest.fixture(scope="module")
def bcg():
    problem = lm.MetaAnalysis(lm.load_example("bcg"), **BCG, label="author", threshold=0.6)
    return lm.check(problem, rng=1)


@pytest.mark.parametrize("measure", ESCALC)
def test_effect_sizes_are_escalcs(measure):
    columns, effects, variances = ESCALC[measure]
    data = lm.MetaAnalysis(measure=measure.lower(), **columns).data
    assert data.y == pytest.approx(effects, abs=1e-8)
    assert data.y_var == pytest.approx(variances, abs=1e-8)


@given(
    st.lists(st.tuples(*[st.integers(0, 40)] * 4), min_size=3, max_size=6),
    st.sampled_from(["RR", "OR", "RD"]),
)
@settings(max_examples=20, deadline=None)
def test_swapping_the_arms_changes_only_the_sign(rows, measure):
    a, b, c, d = np.transpose(rows) + np.array([[0], [1], [0], [1]])
    a[0] += 1  # a table with no event at all is refused
    one = lm.MetaAnalysis(measure=measure, ai=a, bi=b, ci=c, di=d).data
    other = lm.MetaAnalysis(measure=measure, ai=c, n1i=c + d, ci=a, n2i=a + b).data
    assert (other.y, other.y_var) == (pytest.approx(-one.y), pytest.approx(one.y_var))


def test_bcg_from_its_counts(bcg):
    mean, found = assert_agrees(bcg).estimates["intercept"], derived(bcg)
    assert (mean.median, bcg.suits) == (pytest.approx(-0.7145, abs=0.01), True)
    assert found["pooled_interval"] == pytest.approx(np.exp([mean.q2_5, mean.q97_5]))
    assert found["p_below_threshold"] == pytest.approx(bcg.exact["intercept"].cdf(np.log(0.6)))
    assert found["i2_percent_interval"][0] < 92.2 < found["i2_percent_interval"][1]  # metafor's
    assert repr(bcg).splitlines()[1] == "Pooled risk ratio: 0.49 (95%: 0.32 to 0.73)"
    assert r"was $0.49$ (95\% credible interval $0.32$ to $0.73$)" in bcg.account.latex


def test_the_forest_has_every_study_with_metafors_numbers(bcg):
    axes, texts = drawn(bcg)
    first = texts.index("Aronson")
    assert texts[first : first + 5] == ["Aronson", "4/123", "11/139", "5.3%", "0.41 [0.13, 1.26]"]
    squares = [line.get_xdata()[0] for line in axes.lines if line.get_marker() == "s"]
    assert squares == pytest.approx(np.exp(lm.load_example("bcg")["yi"]), rel=1e-5)
    assert (axes.get_xscale(), texts[-1][:23]) == ("log", "Heterogeneity: τ = 0.60")
    [dots] = [line for line in drawn(bcg, figure="funnel")[0].lines if line.get_marker() == "o"]
    assert dots.get_ydata() == pytest.approx(lm.load_example("bcg")["sei"], rel=1e-5)


@pytest.mark.parametrize("row", [3, 7])
def test_leaving_a_study_out_is_the_fit_without_it(bcg, row):
    squares = [one for one in drawn(bcg, figure="left-out")[0].lines if one.get_marker() == "s"]
    rest = lm.MetaAnalysis(
        lm.load_example("bcg").drop(index=lm.load_example("bcg").index[row]), **BCG
    )
    expected = rest.exact()["intercept"].ppf(0.5)
    assert np.log(squares[row].get_xdata()[0]) == pytest.approx(expected, abs=0.015)
    assert bcg.estimates["intercept"].median != pytest.approx(expected, abs=0.05)


def test_hazard_ratios_with_limits_in_one_command(tmp_path):
    given = f"meta {TABLES / 'hr_ci.csv'} --y HR --method reference-gibbs --seed 1".split()
    given += ["--y-err", "interval(lower, upper)", "--out", str(tmp_path / "a.html")]
    assert run([*given, "--measure", "HR", "--json", str(tmp_path / "a.json")]) == 0
    stored = json.loads((tmp_path / "a.json").read_text())
    assert stored["derived"]["pooled"] == pytest.approx(0.78, abs=0.03)
    html = (tmp_path / "a.html").read_text()
    assert html.index("Pooled hazard ratio") < html.index(">intercept<")
    assert run(given) == 2  # ratios are not pooled as they stand


def test_the_line_without_errors_does_not_advise_zero():
    with pytest.raises(lm.DataError, match="meta") as refusal:
        lm.IntrinsicScatter(lm.read_table(TABLES / "hr_ci.csv"), y="HR")
    assert "0" not in str(refusal.value)


def test_subgroups_each_have_a_mean():
    table = lm.read_table(TABLES / "cat.csv")
    result = fit(table, y="yi", y_err="sei", x="status")
    found, texts = derived(result), drawn(result)[1]
    gap = found["pooled[status=unpublished]"] - found["pooled[status=published]"]
    assert gap == pytest.approx(-0.40, abs=0.02)
    assert (texts.count("Subgroup effect"), "status: unpublished" in texts) == (2, True)


def test_several_effects_a_study():
    result = fit(lm.read_table(TABLES / "clustered.csv"), y="yi", y_err="sei", group="study")
    assert derived(result)["pooled_interval"] == pytest.approx((-0.168, 0.768), abs=0.08)
    assert derived(result)["tau"] > result.estimates["group_scatter"].median
    assert {"A", "B", "C", "D"} < set(drawn(result, figure="left-out")[1])


def test_corrected_studies_are_named():
    result = fit(measure="OR", **COUNTS, label=list("abc"))
    assert result.account.notes[0].endswith("has a zero: b; c.")
    assert "zero count (2)" in result.account.methods_text


@pytest.mark.parametrize(("bias", "suits"), [(0, True), (2, False)])
def test_small_study_effects(bias, suits):
    rng = np.random.default_rng(1)
    error = rng.uniform(0.05, 0.5, 40)
    result = fit(y=rng.normal(0.2 + bias * error, np.hypot(0.05, error)), y_err=error)
    assert result.suits is suits
    assert suits or result.misfits[0].name == "small_studies"


def test_sparse_counts_get_the_answer_of_their_binomial_likelihood():
    rng = np.random.default_rng(1)
    events = rng.binomial(40, expit(rng.normal(-3.5, 0.6, 50)))
    result = fit(
        measure="PLO", xi=events, ni=40, scatter_prior="half-normal(1)", intercept_prior="flat"
    )
    first = result.misfits[0]

    mean, tau = np.linspace(-5, -2.5, 126), np.linspace(0.01, 2, 60)
    scores = stats.norm.ppf((np.arange(100) + 0.5) / 100)
    risks = expit(mean[:, None, None] + tau[:, None] * scores)
    terms = (
        n * np.log(stats.binom.pmf(k, 40, risks).mean(axis=-1))
        for k, n in enumerate(np.bincount(events))
    )
    log_mass = logsumexp(sum(terms) - tau**2 / 2, axis=1)
    exact = np.exp(log_mass - logsumexp(log_mass)) @ mean
    assert (first.name, first.estimates["intercept"].median) == (
        "sparse_counts",
        pytest.approx(exact, abs=0.05),
    )
    assert result.estimates["intercept"].median != pytest.approx(exact, abs=0.15)


@pytest.mark.parametrize(
    ("measure", "truth"), [("RR", np.log(0.25)), ("OR", np.log(0.25)), ("RD", -0.015)]
)
def test_sparse_two_by_two_tables_recover_the_truth(measure, truth):
    treated, control = np.random.default_rng(1).binomial(100, [[0.005], [0.02]], (2, 150))
    result = fit(measure=measure, ai=treated, n1i=100, ci=control, n2i=100, scatter_prior=0)
    [check] = [check for check in result.model_checks if check.name == "sparse_counts"]
    mean = check.estimates["intercept"]
    assert abs(mean.median - truth) < 3 * mean.sd
    assert measure == "RD" or not check.passed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (COUNTS | {"measure": "RR", "ai": [4, 21, 0]}, "row 2: 21 is more than its total"),
        (COUNTS | {"measure": "RR", "ci": [1, 2.5, 0]}, "row 2: 2.5 is not a count"),
        (COUNTS | {"measure": "RR", "n1i": [5, 5, 0]}, "row 3: 0 is not a count of 1"),
        ({"measure": "OR", "ai": [1, 0], "bi": [2, 0], "ci": 1, "di": 2}, "row 2.*nobody"),
        (COUNTS, "give the measure RR or OR or RD"),
        (COUNTS | {"measure": "SMD"}, "takes m1i, sd1i"),
        (COUNTS | {"measure": "RRR"}, "Give one of RR"),
        (COUNTS | {"measure": "RR", "threshold": -1}, "Give a risk ratio"),
        (MEANS | {"measure": "MD", "sd2i": [1, -1, 1]}, "row 2: -1 is negative"),
        ({"measure": "ZCOR", "ri": [0.2, 1], "ni": 9}, "row 2: 1 is not between"),
        ({"measure": "HR", "y": [0.5, 0.8], "y_err": 0.1}, "or its logarithm"),
        ({"measure": "HR", "y": [0.5, 0.8], "y_err": lm.interval([0.3, 0.9], 1)}, "row 2.*between"),
        ({"measure": "HR", "y": [0.5, 0.95], "y_err": lm.interval(0.25, 1)}, "row 2.*middle"),
        ({"y": [0.5, 0.1, 0.4], "y_var": 0}, "row 1 is 0"),
    ],
)
def test_impossible_studies_are_refused(arguments, message):
    with pytest.raises(lm.DataError, match=message):
        lm.MetaAnalysis(**arguments)


def test_calibration():
    problem = lm.MetaAnalysis(lm.load_example("bcg"), **BCG)
    assert lm.calibrate(problem, "reference-gibbs", replicates=60, rng=1).verdict == "agree"


def test_small_trials_that_one_large_trial_contradicts():
    size = np.r_[np.round(np.geomspace(20, 200, 12)), 1200, 29000]
    ratio = np.exp(0.05 - 9 / np.sqrt(size))
    control = np.round(0.1 * size)
    result = fit(measure="OR", ai=np.round(ratio * control), n1i=size, ci=control, n2i=size)
    [check] = [check for check in result.misfits if check.name == "small_studies"]
    assert np.exp(check.estimates["intercept"].median) == pytest.approx(1, abs=0.1)
    assert "the pooled odds ratio is" in check.message


def test_an_outlier_has_no_weight_and_is_marked():
    y = np.r_[np.random.default_rng(1).normal(0, 0.12, 14), 3]
    texts = drawn(fit(y=y, y_err=0.1, outliers=True))[1]
    assert texts[texts.index("row 15 *") + 1] == "0.0%"


def test_an_empty_count_is_named_by_its_own_column():
    result = fit(measure="RD", **COUNTS | {"ci": [11, np.nan, 2]})
    assert any(note.endswith("row 2 in 'ci'.") for note in result.account.notes)
