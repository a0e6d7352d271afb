"""A bend, and a trend in the scatter."""

import numpy as np
import pytest

import lecture_models as lm
from lecture_models.testing import assert_agrees
from studies.designs import PARTS
from tests.models.test_densities import scatter_differences


@pytest.mark.parametrize(
    "name",
    [
        "Errors in dex",
        "Groups with x errors and limits",
        "Outliers with correlated errors",
        "Correlated errors, two predictors",
        "Selection with x errors",
    ],
)
def test_the_density_is_pymcs_beside_other_parts(name):
    columns = PARTS[name](np.random.default_rng(1), 30)
    bent, trending = (["x1", "x2"], "x2") if "two" in name else ("x", "x")
    problem = lm.IntrinsicScatter(**columns, bend=bent, scatter_trend=trending, pivot=None)
    assert np.ptp(scatter_differences(problem, problem.build())) < 1e-4


@pytest.mark.parametrize("x_err", [0, 0.6])
def test_the_truth_is_recovered(x_err):
    rng = np.random.default_rng(1)
    true = 10 + rng.gamma(4, 1, 400)
    y = rng.normal(true + 0.2 * (true - 14) ** 2, np.hypot(0.1, np.exp(0.15 * (true - 14))))
    x = rng.normal(true, x_err)
    problem = lm.IntrinsicScatter(x=x, y=y, x_err=x_err, y_err=0.1, bend="x", scatter_trend="x")
    result = lm.check(problem, methods="reference-metropolis" if x_err else None, rng=1)
    assert x_err or assert_agrees(result)
    truth = {"slope[x]": 1 + 0.4 * (x.mean() - 14), "bend[x]": 0.2, "scatter_trend[x]": 0.15}
    for label, value in truth.items():
        assert abs(result.estimates[label].median - value) < 3 * result.estimates[label].sd
    at = result.predict([11, 20])
    assert np.all((at["line_q2_5"] - 0.2 < [12.8, 27.2]) & (at["line_q97_5"] + 0.2 > [12.8, 27.2]))
    assert np.diff(np.log(at["new_q84"] - at["new_q16"]))[0] == pytest.approx(9 * 0.15, abs=0.6)
    assert abs(result.rows()["residual"].mean()) < 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bend": "z"}, "z"),
        ({"bend": True}, "name of a predictor"),
        ({"bend": "x", "x": [0, 1] * 3}, "only two values"),
        ({"bend": "x", "x": None}, "no numeric predictor"),
        ({"scatter_trend": "x", "scatter_prior": 0}, "fixed at 0"),
    ],
)
def test_refusals(options, message):
    columns = {"x": np.arange(6.0), "y": [1, 3, 2, 5, 4, 7], "y_err": 0.5}
    with pytest.raises(lm.DataError, match=message):
        lm.IntrinsicScatter(**columns | options)
