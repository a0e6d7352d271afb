"""The German tank problem, and the verdict on a discrete posterior."""

import json
from collections import Counter

import mpmath
import numpy as np
import pymc as pm
import pytest
from scipy import stats

import lecture_models as lm
from lecture_models.storage import as_json
from lecture_models.testing import assert_agrees

TANKS = [1, 2, 3, 5, 6, 7, 9, 10]
LEVELS = np.array([0.025, 0.16, 0.5, 0.84, 0.975])
TABLES = {
    "tanks": TANKS,
    "nearly certain": np.arange(1, 301),
    "certain": np.arange(1, 200_001),
    "two": [40, 60],
}


def serials(y, **arguments):
    return lm.DetectionLimit(y=y, serials=True, **arguments)


def drawn(theta, rows, seed=1):
    return 1 + np.random.default_rng(seed).choice(int(theta), rows, replace=False)


def by_hand(problem):
    return lm.check(problem, methods="reference-metropolis", rng=1)


def brute_force(y, a=0, b=0, *, with_replacement=False):
    theta = np.arange(max(y), 300_000.0)
    ways = sum(np.log(theta - (0 if with_replacement else i)) for i in range(len(y)))
    log_mass = (a - 1) * np.log(theta) - b * theta - ways
    mass = np.exp(log_mass - log_mass.max())
    return theta, mass / mass.sum()


def test_the_known_answer_with_the_default_methods(tmp_path):
    result = assert_agrees(lm.check(serials(TANKS), rng=1))
    record = json.loads(as_json(result))
    assert list(result.runs) == ["pymc-metropolis", "reference-rejection", "reference-metropolis"]
    assert round(record["derived"]["p_theta_is_largest"], 2) == 0.73
    for source in record, *record["methods"].values():
        ends = [source["estimates"]["theta"][end] for end in ("q2_5", "median", "q97_5")]
        assert repr(ends) == "[10, 10, 13]"
    assert result.suits
    assert [bar.get_center()[0] for bar in lm.plot(result).patches][:3] == [10, 11, 12]
    lm.write_report(result, tmp_path / "tanks.html")


@pytest.mark.parametrize(
    ("y", "prior"),
    [
        (TANKS, {}),
        (drawn(3000, 6), {}),
        ([7], {"a": 2, "b": 0.01}),
        (TANKS, {"a": 1e4, "b": 0.1}),
        (TANKS, {"a": 12, "b": 0.1}),
    ],
)
def test_the_posterior_and_the_predictive_match_brute_force(y, prior):
    problem, (theta, mass) = serials(y, **prior), brute_force(y, **prior)
    exact, following = problem.exact()["theta"], problem.posterior_predictive()
    assert exact.cdf(theta) == pytest.approx(np.cumsum(mass), abs=1e-5)
    assert exact.mean() == pytest.approx(mass @ theta, rel=1e-5)
    assert exact.std() == pytest.approx(np.sqrt(mass @ (theta - mass @ theta) ** 2), rel=1e-3)
    assert np.abs(exact.ppf(LEVELS) - theta[np.searchsorted(np.cumsum(mass), LEVELS)]).max() <= 1

    each = np.cumsum((mass / (theta - len(y)))[::-1])[::-1]
    pmf = np.r_[np.full(max(y) - 1, each[0]), each]
    pmf[np.subtract(y, 1)] = 0
    assert np.abs(following.cdf(1 + np.arange(len(pmf))) - np.cumsum(pmf)).max() < 1e-5
    assert not following.pmf(y).any()


def test_replacement_gives_another_answer():
    assert brute_force(TANKS, with_replacement=True)[1][0] < 0.6


@pytest.mark.parametrize(("theta", "rows"), [(1e9, 5), (1e12, 50), (1e12, 10**6), (2e6, 10**6)])
def test_large_serials_match_the_closed_form(theta, rows):
    """Here 1 / theta is as good as 1 / (theta + 1), under which the sum telescopes."""
    y = drawn(theta, rows)
    exact = serials(y).exact()["theta"]

    def log_tail(x):
        return mpmath.loggamma(int(x) - rows + 1) - mpmath.loggamma(int(x) + 1)

    with mpmath.workdps(40):
        for x in exact.ppf(LEVELS):
            beyond = float(mpmath.exp(log_tail(x + 1) - log_tail(y.max())))
            assert exact.sf(x) == pytest.approx(beyond, abs=1e-5)


@pytest.mark.parametrize(("theta", "rows"), [(1e12, 30), (1e12, 100_000), (3000, 3000)])
def test_every_method_agrees_at_any_scale(theta, rows, tmp_path):
    result = assert_agrees(lm.check(serials(drawn(theta, rows)), rng=1))
    assert result.shortcut.error < 1e-6
    lm.write_report(result, tmp_path / "report.html")


def test_the_plain_pymc_model_has_the_right_density():
    model, (theta, mass) = serials(TANKS, a=3, b=0.2).build(), brute_force(TANKS, 3, 0.2)
    log_p = model.compile_logp()
    found = np.array([log_p({"theta": np.int64(value)}) for value in theta[:20]])
    assert found - found[0] == pytest.approx(np.log(mass[:20] / mass[0]))
    assert log_p({"theta": np.int64(9)}) == log_p({"theta": np.int64(3)}) == -np.inf


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("method", ["reference-rejection", "reference-metropolis"])
def test_right_samplers_are_not_accused(table, method):
    problem = serials(TABLES[table])
    runs = (lm.sample(problem, method, rng=seed) for seed in range(10))
    verdicts = Counter(lm.check_draws({"x": run}, exact=problem.exact()).verdict for run in runs)
    assert verdicts["agree"] >= 9
    assert not verdicts["disagree"]


@pytest.mark.parametrize("table", ["tanks", "nearly certain", "certain"])
@pytest.mark.parametrize("fault", ["one too many", "one too few", "with replacement"])
def test_wrong_samplers_are_caught(table, fault):
    y = TABLES[table]
    problem = serials(y)
    draws = lm.sample(problem, "reference-rejection", rng=1)["posterior"]["theta"].to_numpy()
    if fault == "with replacement":
        theta = max(y) + np.arange(1000.0)
        mass = (theta / max(y)) ** -(len(y) + 1)
        draws = np.random.default_rng(1).choice(theta, draws.shape, p=mass / mass.sum())
    else:
        draws = draws + (1 if fault == "one too many" else -1)
    assert lm.check_draws({"x": draws}, exact=problem.exact()).verdict == "disagree"


@pytest.mark.parametrize(
    ("table", "verdict"),
    [("tanks", "inconclusive"), ("nearly certain", "inconclusive"), ("certain", "agree")],
)
def test_a_chain_may_rest_only_on_a_value_that_is_certain(table, verdict):
    resting = np.full((4, 4000), max(TABLES[table]))
    assert lm.check_draws({"x": resting}, exact=serials(TABLES[table]).exact()).verdict == verdict


def test_a_slow_chain_is_not_flattered_by_its_ties():
    exact = {"x": stats.bernoulli(0.1)}
    draws = exact["x"].rvs((4, 4000), random_state=1)
    assert lm.check_draws({"quick": draws}, exact=exact).verdict == "agree"
    slow = np.repeat(draws[:, :40], 100, axis=1)
    assert lm.check_draws({"slow": slow}, exact=exact).verdict == "inconclusive"


class Mixed:
    def build(self):
        with pm.Model() as model:
            pm.Poisson("count", 1e6)
            pm.Gamma("size", 3, 1)
        return model

    def references(self):
        return {}

    def exact(self):
        return {"count": stats.poisson(1e6), "size": stats.gamma(3)}


def test_metropolis_moves_discrete_and_continuous_variables_together():
    result = assert_agrees(lm.check(Mixed(), rng=1))
    assert list(result.runs["pymc-metropolis"].chains) == ["count", "size"]


@pytest.mark.parametrize("method", ["pymc-slice", "pymc-nuts", "compiled-metropolis"])
def test_a_method_that_cannot_move_theta_is_refused(method):
    for run in lm.sample, lm.calibrate:
        with pytest.raises(lm.DataError, match=r"cannot move.*Use pymc-metropolis"):
            run(serials(TANKS, a=2), method)


def test_calibration():
    def one_too_many(problem, settings, rng):
        tree = problem.references()["reference-metropolis"](settings, rng)
        return {"theta": tree["posterior"]["theta"].to_numpy() + 1}

    problem = serials(TANKS, a=2, b=0.2)
    assert lm.calibrate(problem, replicates=100, rng=1).verdict == "agree"
    assert lm.calibrate(problem, one_too_many, replicates=100, rng=1).verdict == "disagree"
    with pytest.raises(lm.DataError, match="Give a Gamma prior"):
        lm.calibrate(serials(TANKS))


def test_a_typo_is_named():
    y = drawn(500, 20)
    assert by_hand(serials(y)).suits
    failed = by_hand(serials([*y, 4210])).model_checks[0]
    assert (failed.name, failed.passed, failed.rows) == ("outliers", False, ["row 21"])
    assert failed.estimates["theta"].q2_5 <= 500 <= failed.estimates["theta"].q97_5


def test_serials_that_do_not_start_at_one_are_noticed():
    failed = by_hand(serials(1000 + drawn(500, 20))).model_checks[0]
    assert (failed.name, failed.passed) == ("start", False)
    assert failed.estimates["theta"].q2_5 <= 500 <= failed.estimates["theta"].q97_5


def test_a_prior_that_dominates_is_named():
    assert not by_hand(serials(TANKS)).warnings
    assert "prior dominates theta" in by_hand(serials(TANKS, a=100, b=1)).warnings[0]
    [note] = by_hand(serials(TANKS, a=1, b=10)).account.notes
    assert "is 10 is above 0.999" in note
    assert "least: 0.7" in note


def test_when_every_serial_is_seen_the_next_is_above_them():
    following = serials([1, 2, 3]).posterior_predictive()
    assert (following.cdf(3), following.ppf(0.01)) == (0, 4)


def test_a_moment_that_does_not_exist_is_infinite():
    theta = serials([40, 60]).exact()["theta"]
    assert theta.mean() == pytest.approx(119, abs=1)
    assert theta.std() == np.inf


@pytest.mark.parametrize(
    ("y", "prior", "message"),
    [
        ([4, 9, np.nan, np.nan, 4], {}, "row 5: 4 is also in row 1"),
        ([4, 2.5], {}, "row 2: 2.5 is not a whole number"),
        ([4, 0], {}, "row 2: 0 is below 1"),
        ([4, 1e17], {}, "row 2.*is above"),
        ([60], {}, "One serial is too few"),
        ([4, 9], {"b": 1e-30}, "too large to count"),
    ],
)
def test_refusals(y, prior, message):
    with pytest.raises(lm.DataError, match=message):
        serials(y, **prior)
