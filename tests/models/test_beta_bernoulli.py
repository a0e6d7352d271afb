import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import lecture_models as lm
from lecture_models.testing import assert_agrees

shapes = st.floats(0.05, 200)


@pytest.mark.parametrize(("outcome", "chance"), [(1, 10 / 11), (0, 1 / 11)])
def test_rule_of_succession(outcome, chance):
    assert lm.BetaBernoulli(y=[outcome] * 9).posterior_predictive() == pytest.approx(chance)


def test_o_rings_name_the_unknown_flight():
    problem = lm.BetaBernoulli(lm.load_example("shuttle_o_rings"), y="o_ring_damage")
    assert problem.data.totals == (7, 16)
    assert problem.posterior_predictive() == pytest.approx(8 / 25)
    assert "row 4 (line 5)" in problem.data.notes[0]


def test_integer_priors_give_the_same_draws_as_floats():
    whole, real = (
        lm.sample(lm.BetaBernoulli(y=[1, 0, 1], a=a, b=a), "pymc-slice", draws=50, rng=1)
        for a in (100, 100.0)
    )
    assert whole["posterior"].equals(real["posterior"])


@given(st.lists(st.booleans(), min_size=1, max_size=30), shapes, shapes)
def test_marginal_likelihood_is_the_product_of_the_predictions(y, a, b):
    expected, yes, no = 0.0, a, b
    for outcome in y:
        expected += np.log((yes if outcome else no) / (yes + no))
        yes, no = yes + outcome, no + (not outcome)
    problem = lm.BetaBernoulli(y=y, a=a, b=b)
    assert problem.log_marginal_likelihood() == pytest.approx(expected)
    assert problem.prior_predictive() == pytest.approx(a / (a + b))


def test_marginal_likelihood_of_counts_matches_integration():
    problem = lm.BetaBernoulli(successes=[3, 0], trials=[10, 4], a=2, b=3)
    expected, _ = integrate.quad(
        lambda mu: stats.binom.pmf([3, 0], [10, 4], mu).prod() * stats.beta.pdf(mu, 2, 3), 0, 1
    )
    assert problem.marginal_likelihood() == pytest.approx(expected)


@pytest.mark.parametrize(
    "arguments",
    [
        {"successes": [3, 4], "trials": 12},
        {"y": [1] * 20, "a": 0.01, "b": 0.01},  # most draws round to exactly 1
        {"y": np.arange(50_000) % 7 == 0},
    ],
    ids=["counts", "rounded", "large"],
)
def test_all_answers_agree(arguments):
    assert_agrees(lm.check(lm.BetaBernoulli(**arguments), rng=1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0, 2]}, "row 2"),
        ({"y": [1], "a": 0}, "above zero"),
        ({"y": [1], "b": float("nan")}, "above zero"),
        ({"successes": [5], "trials": [3]}, "more than the trials"),
        ({"successes": [1.5], "trials": [3]}, "not a count"),
        ({"y": [1], "trials": [3]}, "either y"),
        ({}, "either y"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(lm.DataError, match=message):
        lm.BetaBernoulli(**arguments)
