import json

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lecture_models as lm
from lecture_models.report.presentation import presented
from lecture_models.storage import as_json
from lecture_models.testing import assert_agrees
from tests.test_paper import NAMES, compiles, ends  # noqa: F401

LEVELS = np.array([0.025, 0.05, 0.16, 0.5, 0.84, 0.95, 0.975])
problems = st.builds(
    lambda n, a, log_b, log_y: lm.DetectionLimit(
        y=np.linspace(1, 0.1, n) * 10**log_y, a=a, b=10 ** (log_b - log_y)
    ),
    st.integers(1, 300),
    st.floats(0.01, 500),
    st.floats(-6, 4),
    st.floats(-9, 12),
)


@pytest.mark.parametrize(
    ("y", "a", "b", "mean", "sd"),
    [([2, 5, 7], 2, 1, 7.80962, 0.8229), ([50], 2, 1, 51, 1), ([1000], 4, 0.01, 1119.67, 117.79)],
)
def test_known_answers(y, a, b, mean, sd):
    result = assert_agrees(lm.check(lm.DetectionLimit(y=y, a=a, b=b), rng=1))
    assert result.estimates["theta"].mean == pytest.approx(mean, abs=1e-4 * sd)
    assert result.estimates["theta"].sd == pytest.approx(sd, rel=1e-4)


@given(problems)
@settings(max_examples=25)
def test_exact_quantiles_match_the_incomplete_gamma(problem):
    shape, rate, lower = problem.posterior
    quantiles = problem.exact()["theta"].ppf(LEVELS)
    with mpmath.workdps(400):
        whole = mpmath.gammainc(shape, rate * lower)
        below = [float(1 - mpmath.gammainc(shape, rate * q) / whole) for q in quantiles]
    assert below == pytest.approx(LEVELS, abs=2e-4)  # 0.01 sd is at least 6e-4 at these levels


@given(problems)
@settings(max_examples=25)
def test_rejection_is_right_and_efficient_everywhere(problem):
    draws = lm.sample(problem, "reference-rejection", draws=1000, rng=1)
    assert draws.attrs["acceptance_rate"] > 0.4
    assert lm.check_draws({"rejection": draws}, exact=problem.exact()).verdict != "disagree"


def test_the_lectures_envelope_is_used_only_where_it_works():
    name, easy = "reference-rejection-lecture", lm.DetectionLimit(y=[1.0], a=3, b=1)
    draws = lm.sample(easy, name, rng=1)
    assert_agrees(draws, easy.exact())
    assert draws.attrs["acceptance_rate"] == pytest.approx(2 / np.e, abs=4 * 0.003)
    assert name not in lm.DetectionLimit(y=[50], a=2, b=1).references()
    assert name not in lm.DetectionLimit(y=[1, 1, 1], a=2, b=1).references()


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_the_default_fit_does_not_depend_on_units(unit):
    y = np.array([2.0, 5, 7])
    result = assert_agrees(lm.check(lm.DetectionLimit(y=y * unit), rng=1))
    expected = lm.DetectionLimit(y=y).exact()["theta"].ppf(LEVELS) * unit
    assert result.exact["theta"].ppf(LEVELS) == pytest.approx(expected, rel=1e-6, abs=0)


def test_many_rows_run_on_the_verified_summary():
    result = assert_agrees(lm.check(lm.DetectionLimit(y=np.linspace(0, 3, 100_000)), rng=1))
    assert result.shortcut.error < 1e-6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [1, -2]}, "row 2.*negative"),
        ({"y": [0, 0]}, "no usable scale"),
        ({"y": [1, np.inf]}, "row 2"),
        ({"y": [1], "b": -1}, "above zero"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(lm.DataError, match=message):
        lm.DetectionLimit(**arguments)


@pytest.mark.parametrize(
    ("y", "a", "b"),
    [([2, 5, 7], 2.5, 1), ([1e9], 0.1, 1e-11), ([1e-9], 400.5, 1e9), (range(300), 0.5, 30)],
)
def test_the_next_reading_matches_the_incomplete_gamma(y, a, b):
    problem = lm.DetectionLimit(y=list(y), a=a, b=b)
    shape, rate, lower = problem.posterior

    def cdf(y):
        """P(theta ≤ y), and y times the mean of 1 / theta over the rest."""
        end = rate * max(y, lower)
        rest = mpmath.gammainc(shape, end) - rate * y * mpmath.gammainc(shape - 1, end)
        return float(1 - rest / mpmath.gammainc(shape, rate * lower))

    following = problem.posterior_predictive()
    with mpmath.workdps(100):
        assert [cdf(y) for y in following.ppf(LEVELS)] == pytest.approx(LEVELS, abs=2e-4)
        assert following.sf(lower) == pytest.approx(1 - cdf(lower), rel=1e-3)


def test_the_next_reading_passes_the_largest_once_in_n_plus_one():
    problem = lm.DetectionLimit(y=[2, 5, 7], a=1e-9, b=1e-9)  # the prior 1 / theta
    derived = json.loads(as_json(lm.check(problem, methods="reference-rejection", rng=1)))[
        "derived"
    ]
    assert derived["p_next_above_largest"] == pytest.approx(1 / 4, rel=1e-4)
    assert derived["next_interval_95"] == pytest.approx([7 / 30, 7 * 10 ** (1 / 3)], rel=1e-4)


def test_the_predictive_covers_the_next_simulated_reading():
    rng, problem, tables = np.random.default_rng(1), lm.DetectionLimit(y=[1, 1], a=3, b=0.1), 300
    below, plugged_in = [], []
    for _ in range(tables):
        truth, simulated = problem.simulate(rng)
        following = rng.uniform(0, truth["theta"])
        below.append(following < simulated.posterior_predictive().ppf(0.9))
        plugged_in.append(following < 0.9 * simulated.data.y.max())
    expected = pytest.approx(0.9, abs=4 * np.sqrt(0.09 / tables))
    assert np.mean(below) == expected
    assert np.mean(plugged_in) != expected


@pytest.mark.parametrize("arguments", [{}, {"serials": True}, {"serials": True, "b": 1e-7}])
def test_the_text_for_a_paper_matches_the_table_and_compiles(arguments, compiles):  # noqa: F811
    problem = lm.DetectionLimit({NAMES[0]: [20, 50, 70, 31]}, y=NAMES[0], **arguments)
    result = lm.check(problem, methods="reference-metropolis", rng=1)
    account, theta = presented(result, level=0.95).account, result.estimates["theta"]
    assert list(map(float, ends(account.latex))) == pytest.approx([theta.q2_5, theta.q97_5], abs=1)
    assert r"central 68\%" in result.account.latex
    assert compiles(account.latex, account.methods_text)
    assert not compiles(NAMES[0])
