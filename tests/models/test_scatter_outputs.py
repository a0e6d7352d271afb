"""Predictions, rows, and the text for a paper."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lecture_models as lm
from studies.common import simulated_line


def fit(*table, **arguments):
    return lm.check(lm.IntrinsicScatter(*table, **arguments), methods="reference-metropolis", rng=1)


def test_the_prediction_at_the_pivot_is_the_intercept():
    columns = simulated_line(np.random.default_rng(1), 200)
    result = fit(**columns | {"x": 10 ** columns["x"]}, log_x=True, pivot=30)
    at, intercept = result.predict(x=[30, 1]).iloc[0], result.estimates["intercept"]
    error = 4 * 2.7 / np.sqrt(4000)  # of a 2.5% point, in sd, at this tail ESS
    assert (at["line_q2_5"], at["line"]) == pytest.approx(
        (intercept.q2_5, intercept.median), abs=error * intercept.sd
    )
    new_sd = np.hypot(intercept.sd, result.estimates["scatter"].median)
    assert at["new_q97_5"] == pytest.approx(intercept.median + 1.96 * new_sd, abs=error * new_sd)


def test_several_predictors_are_given_by_name_or_in_order():
    result = fit(lm.load_example("bcg"), x=["ablat", "year"], y="yi", y_var="vi")
    pd.testing.assert_frame_equal(
        result.predict({"year": 1960, "ablat": 30}), result.predict([30, 1960])
    )
    with pytest.raises(lm.DataError, match="ablat, year"):
        result.predict(30)


@pytest.mark.parametrize(
    "options", [{}, {"x_err": 0.5, "correlation": -0.7, "censored": 0.3}], ids=str
)
def test_shrunken_estimates_are_calibrated(options):
    rng, rows = np.random.default_rng(2), 2000
    true_x, u, v, w = rng.normal(size=(4, rows))
    true_y, rho = true_x + 0.4 * w, options.get("correlation", 0)
    y = true_y + 0.5 * (rho * u + np.sqrt(1 - rho**2) * v)
    extra = (
        {"x_err": 0.5, "xy_corr": rho, "upper_limit": y < -0.6, "components": 1} if options else {}
    )
    x = true_x + options.get("x_err", 0) * u
    problem = lm.IntrinsicScatter(x=x, y=np.maximum(y, -0.6) if options else y, y_err=0.5, **extra)
    table = problem.rows(lm.sample(problem, "reference-metropolis", draws=100, rng=1))
    z = (table["shrunken"] - true_y) / table["shrunken_sd"]
    # The fit's own errors are common to all rows, and are about as large as the sampling error.
    assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=4 * np.sqrt(2 / rows))
    assert ((y - true_y) / table["shrunken_sd"]).std() > 1.3


@pytest.mark.parametrize("rows", [40, 3000])
def test_outlying_and_swaying_rows_are_named(rows):
    columns = simulated_line(np.random.default_rng(3), rows)
    names = [f"galaxy {i}" for i in range(rows)]
    assert not any("galaxy" in note for note in fit(**columns, label=names).account.notes)
    columns["x"][5], columns["y"][5] = 0.0, 6.0
    columns["x"][9], columns["y"][9] = 1.5 * rows**0.5, 3.5 + 1.5 * rows**0.5
    problem = lm.IntrinsicScatter(**columns, label=names)
    notes = lm.check(problem, methods="reference-gibbs", model_checks=False, rng=1).account.notes
    assert "Outlying: galaxy 5." in notes
    assert "Sways the fit: galaxy 9." in notes


def test_meta_analysis_matches_the_published_fit():
    """metafor's REML fit of these trials: mean −0.7145 ± 0.18, τ² 0.313, I² 92.2%.

    REML's τ² is near the median under a prior that is flat in log τ, as this Inv-Gamma nearly is.
    """
    result = fit(lm.load_example("bcg"), y="yi", y_var="vi", a0=0.1)
    facts = {fact.key: fact.value for fact in result.account.facts}
    assert result.estimates["intercept"].median == pytest.approx(-0.7145, abs=0.1 * 0.18)
    assert facts["tau2"] == pytest.approx(0.313, abs=0.1 * 0.166)
    assert facts["i2_percent"] == pytest.approx(92.2, abs=0.5)
    low, high = facts["prediction_interval"]
    mu, tau = (result.draws["posterior"][name] for name in ("intercept", "scatter"))
    assert stats.norm.cdf([[[low]], [[high]]], mu, tau).mean(axis=(1, 2)) == pytest.approx(
        [0.025, 0.975], abs=0.005
    )


def test_a_users_names_stay_text_in_latex():
    columns = simulated_line(np.random.default_rng(1), 30)
    table = {"50% $x_1^2$": columns["x"], r"\input{y}#": columns["y"]}
    latex = fit(table, x="50% $x_1^2$", y=r"\input{y}#", y_err=0.3).account.latex
    assert r"\textrm{50\% \$x\_1\textasciicircum{}2\$}" in latex
    assert r"\textrm{\textbackslash{}input\{y\}\#}" in latex


def test_the_methods_paragraph_owns_up_to_a_failed_check():
    problem = lm.IntrinsicScatter(**simulated_line(np.random.default_rng(1), 30))
    short, enough = (
        lm.check(problem, methods="reference-gibbs", draws=n, rng=1) for n in (12, 1000)
    )
    assert "NOT PASSED" in short.account.methods_text
    assert "NOT PASSED" not in enough.account.methods_text
