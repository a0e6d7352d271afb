"""Cases with known answers, for exact x."""

import numpy as np
import pytest
from astropy import units
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import lecture_models as lm
from lecture_models.models.intrinsic_scatter.by_hand.sobol import by_sobol
from lecture_models.testing import assert_agrees

X = np.arange(1.0, 7)
Y = np.array([1.1, 2.6, 2.7, 4.5, 4.6, 6.4])
LECTURE = {"prior": "lecture", "a0": 1, "b0": 0.1}
TULLY_FISHER = {"x": "logv", "y": "M_K", "y_err": "M_K_err"}
LEVELS = np.array([0.05, 0.16, 0.5, 0.84, 0.95])


def base(shift=0.0, unit=1.0, **options):
    return lm.IntrinsicScatter(x=X + shift, y=Y * unit, y_err=0.2 * unit, **options)


def assert_moments(marginal, mean, sd):
    assert (marginal.mean(), marginal.std()) == pytest.approx((mean, sd), abs=0.01 * sd)


def test_tully_fisher_under_the_lectures_priors():
    problem = lm.IntrinsicScatter(lm.load_example("tully_fisher"), **TULLY_FISHER, **LECTURE)
    result = assert_agrees(lm.check(problem, rng=1))
    assert_moments(result.exact["slope[logv]"], -9.4913, 0.3370)
    assert_moments(result.exact["intercept"], -2.137, 0.741)
    assert_moments(result.exact["scatter"], 0.3080, 0.0381)


def test_tully_fisher_by_default_is_near_the_flat_prior_fit():
    exact = lm.IntrinsicScatter(lm.load_example("tully_fisher"), **TULLY_FISHER).exact()
    assert exact["slope[logv]"].mean() == pytest.approx(-9.342, abs=0.1 * 0.322)
    assert exact["scatter"].mean() == pytest.approx(0.310, abs=0.25 * 0.039)


def test_exact_quantiles_match_brute_force():
    exact = base(**LECTURE).exact()
    assert_moments(exact["slope[x]"], 0.9797, 0.1053)
    grids = np.linspace(-4, 4.5, 281), np.linspace(-0.3, 2.3, 261), np.geomspace(0.06, 6, 121)
    a, b, s = np.ix_(*grids)
    log_p = (
        stats.invgamma.logpdf(s**2, 1, scale=0.1) + 2 * np.log(s) - np.log((1 + a**2) * (1 + b**2))
    )
    squares = sum((y - a - b * x) ** 2 for x, y in zip(X, Y, strict=True))
    p = np.exp(log_p - squares / (0.04 + s**2) / 2 - 3 * np.log(0.04 + s**2))
    for axis, (name, grid) in enumerate(
        zip(["intercept", "slope[x]", "scatter"], grids, strict=True)
    ):
        mass = p.sum(axis=tuple({0, 1, 2} - {axis})) / p.sum()
        expected = np.interp(
            stats.norm.ppf(LEVELS), stats.norm.ppf(np.cumsum(mass) - mass / 2), grid
        )
        assert exact[name].ppf(LEVELS) == pytest.approx(expected, abs=0.01 * exact[name].std())


@pytest.mark.parametrize("predictors", [[], ["ablat"], ["ablat", "year"]])
def test_the_two_quadratures_match(predictors):
    problem = lm.IntrinsicScatter(lm.load_example("bcg"), x=predictors, y="yi", y_var="vi")
    sobol = by_sobol(problem.posterior)
    for name, grid in problem.exact().items():
        assert sobol[name].ppf(LEVELS) == pytest.approx(grid.ppf(LEVELS), abs=0.01 * grid.std())


def test_both_modes_are_seen_and_a_chain_in_one_does_not_agree():
    result = lm.check(base(shift=2000, **LECTURE), methods="pymc-slice", draws=500, rng=1)
    slope = result.estimates["slope[x]"]
    assert (slope.mean, slope.q95) == pytest.approx((0.335, 1.058), abs=0.01 * slope.sd)
    assert slope.median == pytest.approx(0.0026, abs=1e-4)
    assert result.verdict != "agree"
    assert "more than one peak" in result.account.notes[0]


def test_a_posterior_that_is_its_prior_is_called_so():
    problem = base(unit=1e10, prior="lecture", a0=1, b0=1e19)
    result = assert_agrees(lm.check(problem, methods="reference-gibbs", rng=1))
    slope = result.estimates["slope[x]"]
    assert (slope.q5, slope.q95) == pytest.approx((-6.35, 6.35), rel=0.01)
    assert any("prior dominates slope[x]" in warning for warning in result.warnings)
    assert lm.check(base(), methods="reference-gibbs", rng=1).warnings == []


@given(st.floats(-1e6, 1e6), st.floats(-12, 12))
@settings(max_examples=20)
def test_the_default_fit_does_not_depend_on_origin_or_units(shift, log_unit):
    plain, moved = base(pivot=0).exact(), base(shift, 10**log_unit, pivot=shift).exact()
    for name, expected in plain.items():
        found = moved[name].ppf(LEVELS) / 10**log_unit
        assert found == pytest.approx(expected.ppf(LEVELS), abs=0.01 * expected.std())


def test_tiny_units_are_sampled_and_printed_in_full():
    result = assert_agrees(lm.check(base(unit=1e-12), rng=1))
    assert result.summary().loc["slope[x]", "median"] == "9.8e-13"


def test_no_scatter_gives_an_upper_limit_and_clear_scatter_does_not():
    result = assert_agrees(lm.check(lm.IntrinsicScatter(x=X, y=X, y_err=1), rng=1))
    assert result.summary().loc["scatter", "95% interval"].startswith("below")
    assert r"\sigma_\mathrm{int} <" in result.account.latex
    assert lm.check(base(), methods="reference-gibbs", rng=1).account.upper_limits == []


def test_hogg_bovy_and_lang():
    table = lm.load_example("hogg2010")[4:]
    exact = lm.IntrinsicScatter(table, x="x", y="y", y_err="y_err", a0=100, b0=0.01).exact()
    slope, intercept = exact["slope[x]"], exact["intercept"]
    assert np.round([slope.mean(), slope.std()], 2).tolist() == [2.24, 0.11]
    assert np.round([intercept.mean(), intercept.std()]).tolist() == [34, 18]


def test_variances_and_errors_give_the_same_fit():
    by_variance, by_error = (
        lm.IntrinsicScatter(lm.load_example("bcg"), x="ablat", y="yi", **errors).exact()[
            "slope[ablat]"
        ]
        for errors in ({"y_var": "vi"}, {"y_err": "sei"})
    )
    assert by_variance.ppf(LEVELS) == pytest.approx(by_error.ppf(LEVELS), rel=1e-4)
    assert by_variance.mean() == pytest.approx(-0.0287, abs=0.1 * 0.0093)


def test_one_useless_row_changes_nothing():
    plain = base().exact()
    more = lm.IntrinsicScatter(x=[*X, 3.5], y=[*Y, 1e6], y_err=[0.2] * 6 + [1e7]).exact()
    for name in "slope[x]", "scatter":
        assert more[name].ppf(0.5) == pytest.approx(
            plain[name].ppf(0.5), abs=0.1 * plain[name].std()
        )


def test_a_slack_limit_with_a_blank_error_changes_nothing():
    problem = lm.IntrinsicScatter(x=[*X, 3.5], y=[*Y, "<20"], y_err=[0.2] * 6 + [None])
    assert "Upper limits: 1" in problem.data.notes[0]
    found = problem.exact()
    for name, expected in base().exact().items():
        assert found[name].ppf(LEVELS) == pytest.approx(
            expected.ppf(LEVELS), abs=0.02 * expected.std()
        )


def test_logs_and_pivot_match_columns_made_by_hand():
    x, y = 10**X, 10**Y
    logged = lm.IntrinsicScatter(x=x, y=y, y_err=lm.dex(0.2), log_x=True, log_y=True, pivot=1000)
    for name, expected in base(pivot=3).exact().items():
        assert logged.exact()[name].ppf(LEVELS) == pytest.approx(expected.ppf(LEVELS), rel=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [X, 2 * X]}, "'x1' and 'x2'"),
        ({"x": np.ones(6)}, "constant"),
        ({"x": X[:5]}, "5"),
        ({"x": X[:2], "y": Y[:2]}, "at least 3"),
        ({"y_err": [0.2, -0.2, 0.2, 0.2, 0.2, 0.2]}, "row 2.*negative"),
        ({"y_err": None}, "y_err or y_var"),
        ({"y_var": 0.04}, "not both"),
        ({"y": X, "y_err": 0}, "no scatter"),
        ({"y": Y - 2, "y_err": 0, "log_y": True}, "row 1.*logarithm"),
        ({"xy_corr": 0.5}, "x_err"),
        ({"x_err": 0.1, "xy_corr": 1.5}, "correlation"),
        ({"x": [X, X**2], "x_err": 0.1}, "one for each"),
        ({"upper_limit": [1] * 6}, "this is a limit"),
        ({"upper_limit": [1, 0, 0, 0, 0, 0], "lower_limit": [1, 0, 0, 0, 0, 0]}, "row 1.*both"),
        ({"pivot": [1, 2]}, "one pivot"),
        ({"pivot": np.nan}, "finite"),
        ({"prior": "flat"}, "'scaled' or 'lecture'"),
        ({"b0": 0}, "above zero"),
        ({"components": 2}, "x errors"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(lm.DataError, match=message):
        lm.IntrinsicScatter(**{"x": X, "y": Y, "y_err": 0.2} | arguments)


def test_a_second_peak_in_the_scatter_is_found_without_the_grid():
    """Precise rows that agree, among rough ones that do not. The slack limit rules out the grid."""
    y = np.concatenate(
        [sd * stats.norm.ppf((np.arange(n) + 0.5) / n) for sd, n in [(0.02, 40), (2.1, 100)]]
    )
    errors = np.repeat([0.02, 1.0], [40, 100])
    grid = lm.IntrinsicScatter(y=y, y_err=errors).exact()["scatter"]
    problem = lm.IntrinsicScatter(y=[*y, "<1000"], y_err=[*errors, 1])
    result = assert_agrees(lm.check(problem, methods="reference-metropolis", rng=1))
    assert result.estimates["scatter"].median == pytest.approx(
        grid.ppf(0.5), abs=0.02 * (grid.ppf(0.84) - grid.ppf(0.16))
    )


def test_a_journals_limit_columns_are_used_unasked():
    table = {
        "a": [*X, 7, 8],
        "b": [*Y, 20, 3],
        "l_a": [""] * 7 + [">"],
        "l_b": [""] * 6 + ["<", ""],
    }
    data = lm.IntrinsicScatter(table, x="a", y="b", y_err=0.2).data
    assert data.side.tolist() == [0] * 6 + [-1]
    assert "row 8" in data.notes[0]
    assert "Limits on x" in data.notes[1]


def test_errors_in_other_units_are_refused():
    with pytest.raises(lm.DataError, match=r"in km.*in m\b"):
        lm.IntrinsicScatter(x=X, y=Y * units.km, y_err=np.full(6, 200) * units.m)
    assert len(lm.IntrinsicScatter(x=X, y=Y * units.km, y_err=np.full(6, 0.2) * units.km).data) == 6


@pytest.mark.parametrize("codes", [[-99], [99.99], [-1234, -1234]])
def test_a_code_for_a_missing_value_is_refused(codes):
    with pytest.raises(lm.DataError, match=r"row 7.*code for a missing"):
        lm.IntrinsicScatter(x=[*X, *codes], y=[*Y, *Y[: len(codes)]], y_err=0.2)
    assert (
        len(lm.IntrinsicScatter(x=[*(60 * X), *codes], y=[*Y, *Y[: len(codes)]], y_err=0.2).data)
        > 6
    )


@pytest.mark.parametrize("name", ["Total (95% CI)", "Overall", "RE Model"])
def test_a_pooled_row_is_not_taken_for_a_study(name, tmp_path):
    (path := tmp_path / "t.csv").write_text(f"study,y,se\nA,1,1\nB,2,1\nC,0,1\n{name},1,0.6\n")
    with pytest.raises(lm.DataError, match="5"):
        lm.read_table(path)
