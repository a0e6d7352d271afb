"""Selection together with errors in x, where the population of true x is only approximate."""

import json
from dataclasses import replace

import numpy as np
import pytest

import lecture_models as lm
from lecture_models.checking.shared import too_rough
from lecture_models.core.problem import Approximation
from studies.selected_x import TRUTH, table


def fitted(rows, x_err, cut, sign=1):
    """The problem, and its furthest estimate from the truth in sd. A `sign` of -1 mirrors y."""
    columns = table(np.random.default_rng(0), rows, x_err, cut)
    columns["selected_above" if sign > 0 else "selected_below"] = sign * columns.pop(
        "selected_above"
    )
    problem = lm.IntrinsicScatter(**columns | {"y": sign * columns["y"]})
    found = problem.posterior.variables(problem.posterior.modes[0].ellipsoid.outline())
    truth = {name: value * (1 if name == "scatter" else sign) for name, value in TRUTH.items()}
    return problem, max(abs(found[k].mean() - v) / found[k].std() for k, v in truth.items())


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("cut", ["Two surveys", "A flux limit"])
def test_thresholds_that_differ_with_large_errors_in_x_are_too_rough(cut, sign):
    problem, furthest = fitted(2500, 0.5, cut, sign)
    assert furthest > 3.3
    assert "population of true x" in too_rough(problem.approximations())[0]


@pytest.mark.parametrize(("x_err", "cut"), [(0.3, "One for all"), (0.1, "A flux limit")])
def test_one_threshold_or_small_errors_in_x_give_the_truth_and_pass(x_err, cut):
    problem, furthest = fitted(1000, x_err, cut)
    assert furthest < 3.3
    assert not too_rough(problem.approximations())


def test_a_threshold_that_removes_nothing_moves_nothing():
    columns = table(np.random.default_rng(0), 300, 0.5, "One for all") | {"selected_above": -50}
    [approximation] = lm.IntrinsicScatter(**columns).approximations()
    assert approximation.shift == 0


def with_most_x_exact(columns):
    return {"x_err": np.where(np.arange(len(columns["y"])) % 5 < 3, 0, columns["x_err"])}


@pytest.mark.parametrize(
    "changes",
    [
        with_most_x_exact,
        lambda _: {"y_err": 0, "scatter_prior": 0},
        lambda _: {"bend": "x", "scatter_trend": "x"},
    ],
    ids=["most x exact", "no scatter or error in y", "a bend and a trend"],
)
def test_no_kind_of_table_hides_large_errors_in_x(changes):
    columns = table(np.random.default_rng(0), 500, 0.6, "A flux limit")
    assert too_rough(lm.IntrinsicScatter(**columns | changes(columns)).approximations())


def test_a_tolerated_shift_reaches_the_json_and_the_methods_text(tmp_path):
    problem = lm.IntrinsicScatter(**table(np.random.default_rng(0), 100, 0.2, "A flux limit"))
    result = lm.check(problem, methods="reference-metropolis", model_checks=False, rng=1)
    lm.write_json(result, tmp_path / "fit.json")
    [shift] = json.loads((tmp_path / "fit.json").read_text())["approximations_sd"].values()
    assert 0.2 < shift < 1
    assert f"about {shift:.1f} sd" in result.account.methods_text


@pytest.fixture(scope="module")
def agreed():
    return lm.check(lm.BetaBernoulli(y=[1, 0, 1]), methods="reference-inverse-cdf", rng=1)


def moved_by(result, *shifts):
    return replace(result, approximations=[Approximation("the rows", s, "Refit.") for s in shifts])


@pytest.mark.parametrize(("shift", "is_told"), [(0.1, False), (0.6, True)])
def test_a_small_shift_leaves_the_verdict_and_is_told_if_it_matters(agreed, shift, is_told):
    result = moved_by(agreed, shift)
    assert (result.verdict, result.reasons) == ("agree", [])
    assert ("the rows, which may move the estimates by about 0." in result.evidence) == is_told


@pytest.mark.parametrize(
    ("shifts", "words"),
    [([1.5], "about 1.5 sd"), ([0.6, 0.7], "about 0.6 sd"), ([np.nan], "an unknown amount")],
)
def test_a_large_shift_is_neither_agreed_nor_ranked(agreed, shifts, words):
    result = moved_by(agreed, *shifts)
    assert result.verdict == "inconclusive"
    assert words in result.reasons[0]
    with pytest.raises(lm.DataError, match="'rough' is too rough to compare"):
        lm.compare({"rough": result, "right": agreed})
