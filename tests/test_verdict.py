import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import lecture_models as lm
from lecture_models.testing import assert_agrees
from studies.false_alarms import RIGHT, altered_verdict, autoregressive
from studies.faults import FAULTS

NORMAL = {"x": stats.norm()}


@pytest.fixture
def z():
    return np.random.default_rng(1).normal(size=(4, 2000))


@pytest.mark.parametrize("name", FAULTS)
def test_no_fault_agrees(name):
    assert FAULTS[name](0).verdict != "agree"


# The least and most of five runs that agree, from the rates in docs/evidence.md. Elsewhere all do.
AGREEING = {
    "Slow, ESS 600": (2, 5),
    "Very slow, ESS 120": (0, 0),
    "Random walk on a t with 3 degrees": (4, 5),
    "Random walk on a Cauchy": (0, 5),
    "Two samplers and no exact answer": (3, 5),
}


@pytest.mark.parametrize("name", [name for name in RIGHT if "default methods" not in name])
def test_right_samplers_agree_if_they_mix_and_are_never_accused(name):
    run, _ = RIGHT[name]
    verdicts = [run(np.random.default_rng(seed)).verdict for seed in range(5)]
    least, most = AGREEING.get(name, (5, 5))
    assert "disagree" not in verdicts
    assert least <= verdicts.count("agree") <= most


@pytest.mark.parametrize(
    ("shift", "width", "verdict"),
    [(0, 1, "agree"), (0.15, 1, "disagree"), (0, 1.12, "disagree"), (0, 0.88, "disagree")],
)
def test_small_faults_are_seen_at_an_ess_of_4000(shift, width, verdict):
    assert {altered_verdict(shift, width, seed) for seed in range(5)} == {verdict}


@pytest.mark.parametrize("seed", [76, 107, 117])
def test_a_walk_that_has_not_yet_reached_a_heavy_tail_is_not_accused(seed):
    name = "Random walk on a Cauchy"
    result = RIGHT[name][0](np.random.default_rng([seed, *name.encode()]))
    [width] = (c for c in result.judgement.comparisons if c.statistic == "width")
    assert width.observed < 0.85
    assert result.verdict != "disagree"


def test_the_stated_resolution_is_seen(z):
    resolution = lm.check_draws({"mine": z}, exact=NORMAL).judgement.resolution
    assert lm.check_draws({"mine": z + resolution}, exact=NORMAL).verdict == "disagree"
    assert lm.check_draws({"mine": z + resolution / 5}, exact=NORMAL).verdict == "agree"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda z: z + 0.3, "shifted"),
        (lambda z: z - 8, "shifted"),
        (lambda z: z * 0.7, "too narrow"),
        (lambda z: z * 1.4, "too wide"),
        (lambda z: stats.norm.ppf(0.9 * stats.norm.cdf(z)), "missing a tail or mode"),
        (lambda z: z * [[1], [1], [1], [0]], "stuck"),
        (lambda z: np.where(z > 3, np.nan, z), "NaN"),
        (lambda z: z[:, :3], "too few draws"),
        (lambda z: z[:, :40], "has not mixed"),
        (lambda z: z + np.arange(4)[:, None] * 3, "different places"),
    ],
)
def test_the_reason_says_how_the_draws_differ(z, spoil, words):
    result = lm.check_draws({"mine": spoil(z)}, exact=NORMAL)
    assert result.verdict != "agree"
    assert result.reasons[0].startswith("mine: x")
    assert words in result.reasons[0]


@given(st.floats(-18, 18), st.sampled_from([0.0, 0.2]))
@settings(max_examples=15)
def test_the_verdict_does_not_depend_on_units(log_unit, shift):
    chains = (autoregressive(np.random.default_rng(1), 0.5, 2000) + shift) * 10**log_unit
    result = lm.check_draws({"mine": chains}, exact={"x": stats.norm(0, 10**log_unit)})
    assert result.verdict == ("disagree" if shift else "agree")


def test_a_mean_need_not_exist(z):
    assert_agrees(z / np.roll(z, 1, axis=0)[:, ::-1], {"x": stats.cauchy()})


def test_a_run_alone_is_inconclusive(z):
    result = lm.check_draws({"mine": z})
    assert result.verdict == "inconclusive"
    assert "nothing to be compared with" in result.reasons[0]


def test_the_reference_is_believed_over_a_longer_wrong_run(z):
    result = lm.check_draws({"mine": z + 1, "reference": z[:, :500]})
    assert result.reasons[0].startswith("mine: x is shifted against reference")
    assert result.estimates["x"].median == pytest.approx(0, abs=0.15)


@pytest.mark.parametrize(
    "form",
    [
        lambda z: z.ravel(),
        lambda z: z.tolist(),
        lambda z: z[..., None],
        lambda z: {"x": z},
        lambda z: xr.Dataset({"x": (("draw", "chain"), z.T)}),
        lambda z: xr.DataTree.from_dict({"posterior": xr.Dataset({"x": (("chain", "draw"), z)})}),
    ],
)
def test_draws_come_in_any_form(z, form):
    assert assert_agrees(form(z), NORMAL).runs["draws"].estimates["x"].mean == pytest.approx(
        z.mean()
    )


def test_names_that_do_not_match_are_refused(z):
    with pytest.raises(lm.DataError, match="same names"):
        lm.check_draws({"mine": {"y": z}}, exact=NORMAL)
    with pytest.raises(lm.DataError, match="same names"):
        lm.check_draws({"one": {"a": z}, "other": {"b": z}})


def test_a_failed_assertion_reads_well(z):
    with pytest.raises(
        AssertionError, match=r"(?s)verdict is disagree.*too wide.*1\.\d+ times the width"
    ):
        assert_agrees(z * 1.3, NORMAL)


def test_a_variable_that_the_reference_lacks_is_still_compared(z):
    runs = {"a": {"x": z, "y": z[::-1]}, "b": {"x": z, "y": z[::-1] + 50}, "reference": {"x": z}}
    assert lm.check_draws(runs).verdict == "disagree"


def test_a_variable_with_no_match_is_named(z):
    both = {"x": z, "sigma": z[::-1]}
    assert "compare sigma with" in assert_agrees(both, NORMAL).evidence
    misnamed = lm.check_draws({"mine": both, "reference": {"x": z, "sd": z[::-1]}})
    assert misnamed.verdict == "inconclusive"
    assert "sigma" in misnamed.reasons[0]


def test_three_right_runs_outvote_a_longer_wrong_one(z):
    runs = {name: z[:, i * 500 : (i + 1) * 500] for i, name in enumerate("abc")}
    result = lm.check_draws(runs | {"long": z + 1})
    assert [reason.partition(":")[0] for reason in result.reasons] == ["long"]
    assert result.estimates["x"].median == pytest.approx(0, abs=0.15)


@pytest.mark.parametrize(
    "exact", [stats.norm(), {"x": stats.norm}, {"x": stats.norm(0, -1)}, {"x": 0}]
)
def test_an_unusable_exact_answer_is_refused(z, exact):
    with pytest.raises(lm.DataError, match="exact answer"):
        lm.check_draws({"mine": z}, exact=exact)


def test_many_walkers_agree_if_kept_apart_and_are_never_accused():
    rng = np.random.default_rng(1)
    walkers = np.vstack([autoregressive(rng, 0.95, 2500) for _ in range(8)])
    assert_agrees(walkers, NORMAL)
    for muddled in walkers.T, walkers.T.ravel():
        result = lm.check_draws({"mine": muddled}, exact=NORMAL)
        assert result.verdict == "inconclusive"
        assert "(chain, draw)" in result.reasons[0]


def test_samplers_that_agree_with_each_other_point_at_the_exact_answer(z):
    result = lm.check_draws({"a": z[:2], "b": z[2:]}, exact={"x": stats.norm(1)})
    assert result.verdict == "disagree"
    assert "agree with each other" in result.reasons[0]


@pytest.mark.parametrize("underflow", [0.0, 5e-324, 1e-310, np.finfo(float).smallest_normal])
def test_draws_may_underflow_to_anything(underflow):
    exact = stats.beta(0.001, 10)
    right, other, wrong = (
        np.where(x < 2.3e-308, underflow, x)
        for x in stats.beta([[[0.001]], [[0.001]], [[0.0013]]], 10).ppf(
            np.random.default_rng(1).random((3, 4, 2000))
        )
    )
    other[other == underflow] = 0
    for mine, verdict in (right, "agree"), (wrong, "disagree"):
        assert lm.check_draws({"mine": mine}, exact={"x": exact}).verdict == verdict
        assert lm.check_draws({"mine": mine, "reference": other}).verdict == verdict


def test_draws_that_all_underflow_do_not_agree(z):
    runs = {"narrow": z * 1e-315, "wide": z * 1e-312}
    assert lm.check_draws(runs).verdict == "inconclusive"


def test_ties_are_not_spread_by_the_numbers_that_made_the_draws():
    exact = stats.beta(10, 0.01)
    assert_agrees(exact.ppf(np.random.default_rng(0).random((4, 2000))), {"x": exact})


def test_a_rare_event_is_not_taken_for_rounding():
    exact = stats.bernoulli(0.02)
    assert_agrees(exact.rvs((4, 2000), random_state=1), {"x": exact})
