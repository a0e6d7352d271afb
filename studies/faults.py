"""Realistic mistakes, and whether the verdict, or R-hat and ESS alone, would catch them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pymc as pm
from scipy import special, stats

import lecture_models as lm
from studies.common import print_table, repeated

SEEDS = 20
SHAPE = 4, 4000
BASE = {"x": np.arange(1.0, 7), "y": [1.1, 2.6, 2.7, 4.5, 4.6, 6.4], "y_err": 0.2}
"""A small simulated table."""

type Fault = Callable[[int], lm.Result]
FAULTS: dict[str, Fault] = {}
"""Each gives a result for a seed. Its first run is the faulty one."""


def fault(name: str) -> Callable[[Fault], Fault]:
    return partial(FAULTS.setdefault, name)


def _metropolis(
    log_f: Any, propose: Any, start: float, seed: int, warm_up: int = 500
) -> np.ndarray:
    """Plain Metropolis on four chains at once, with no Hastings term."""
    rng, x = np.random.default_rng(seed), np.full(SHAPE[0], start)
    chains = np.empty((SHAPE[0], warm_up + SHAPE[1]))
    for s in range(chains.shape[1]):
        candidate = propose(x, rng)
        x = chains[:, s] = np.where(
            np.log(rng.random(len(x))) < log_f(candidate) - log_f(x), candidate, x
        )
    return chains[:, warm_up:]


def _walk(step: float) -> Any:
    return lambda x, rng: rng.normal(x, step)


def _normal(x: np.ndarray) -> np.ndarray:
    return -(x**2) / 2


def _judge(draws: Any, distribution: Any) -> lm.Result:
    return lm.check_draws({"faulty": draws}, exact={"x": distribution})


def _against(right: Any, wrong: Any, seed: int) -> lm.Result:
    """The default check of `right`, but with the PyMC model of `wrong`."""

    class Mismatched:
        variables, references, exact = right.variables, right.references, right.exact
        build = wrong.build

    return lm.check(Mismatched(), rng=seed)


@fault("No Hastings term for a multiplicative step")
def _(seed: int) -> lm.Result:
    draws = _metropolis(
        lambda x: 4 * np.log(x) - x, lambda x, rng: x * rng.lognormal(size=4), 5, seed
    )
    return _judge(draws, stats.gamma(5))


@fault("No Jacobian for the logit, on 7 of 23")
def _(seed: int) -> lm.Result:
    draws = _metropolis(lambda u: 7 * u - 23 * np.logaddexp(0, u), _walk(1.1), 0, seed)
    return _judge(special.expit(draws), stats.beta(8, 17))


@fault("Rejected moves left out of the chain")
def _(seed: int) -> lm.Result:
    chains = [
        chain[1:][np.diff(chain) != 0]
        for chain in _metropolis(lambda x: -abs(x), _walk(3), 0, seed)
    ]
    return _judge([chain[: min(map(len, chains))] for chain in chains], stats.laplace())


@fault("Warm-up kept, from a far start")
def _(seed: int) -> lm.Result:
    return _judge(_metropolis(_normal, _walk(2.4), 150, seed, warm_up=0), stats.norm())


@fault("A rejection envelope that is too low")
def _(seed: int) -> lm.Result:
    rng = np.random.default_rng(seed)
    x = rng.normal(0, 2, 40_000)
    kept = x[rng.random(len(x)) < stats.norm.pdf(x) / stats.norm.pdf(x, 0, 2)]  # k = 1 for 2
    return _judge(kept[: np.prod(SHAPE)].reshape(SHAPE), stats.norm())


@fault("A variance for an sd: N(2, 2)")
def _(seed: int) -> lm.Result:
    return _judge(np.random.default_rng(seed).normal(2, 2, SHAPE), stats.norm(2, np.sqrt(2)))


def _correlated(draws: np.ndarray, correlation: float, seed: int) -> lm.Result:
    covariance = [[1, correlation], [correlation, 1]]
    right = np.random.default_rng([seed, 1]).multivariate_normal([0, 0], covariance, SHAPE)
    return lm.check_draws(
        {"faulty": draws, "reference": right}, exact=dict.fromkeys("ab", stats.norm())
    )


@fault("Gibbs from the last sweep's values (right marginals)")
def _(seed: int) -> lm.Result:
    draws = np.random.default_rng(seed).normal(0, np.sqrt(0.75), (*SHAPE, 2))
    for s in range(1, SHAPE[1]):
        draws[:, s] += 0.5 * draws[:, s - 1, ::-1]
    return _correlated(draws, 0.5, seed)


def _pm_sample(model: pm.Model, step: Any, seed: int) -> Any:
    options = {"chains": 4, "cores": 1, "quiet": True, "compute_convergence_checks": False}
    return pm.sample(SHAPE[1], step=step, model=model, random_seed=seed, **options)["posterior"]


def full_covariance(correlation: float, seed: int) -> lm.Result:
    covariance = np.array([[1, correlation], [correlation, 1]])
    with pm.Model() as model:
        pm.MvNormal("x", 0, covariance, shape=2)
        step = pm.Metropolis(S=covariance)
    return _correlated(_pm_sample(model, step, seed)["x"].to_numpy(), correlation, seed)


fault("`Metropolis(S=full covariance)`, correlation 0.9")(partial(full_covariance, 0.9))
fault("`Metropolis(S=full covariance)`, correlation 0.5")(partial(full_covariance, 0.5))


@fault("PyMC's impossible start for the detection limit")
def _(seed: int) -> lm.Result:
    with pm.Model() as model:
        pm.Uniform("y", 0, pm.Gamma("theta", 2, 1), observed=[2.0, 5, 7])
        step = pm.Metropolis()
    exact = lm.DetectionLimit(y=[2, 5, 7], a=2, b=1).exact()
    return lm.check_draws({"faulty": _pm_sample(model, step, seed).to_dataset()}, exact=exact)


@fault("In the factory: a rate for a scale")
def _(seed: int) -> lm.Result:
    right = lm.DetectionLimit(y=[2, 5, 7], a=2, b=0.5)
    return _against(right, replace(right, b=2), seed)


@fault("In the factory: the prior Beta(1, 1) for Beta(1, 4)")
def _(seed: int) -> lm.Result:
    right = lm.BetaBernoulli(successes=7, trials=23, b=4)
    return _against(right, replace(right, b=1), seed)


@fault("In the factory: the likelihood counted twice")
def _(seed: int) -> lm.Result:
    return _against(
        lm.BetaBernoulli(successes=7, trials=23), lm.BetaBernoulli(successes=14, trials=46), seed
    )


@fault("In the factory: the lecture's printed Inv-Gamma power, on six rows")
def _(seed: int) -> lm.Result:
    right = lm.IntrinsicScatter(**BASE, prior="lecture", a0=3, b0=0.1)
    return _against(right, replace(right, a0=1), seed)  # −(3 − 1) is −(1 + 1)


@fault("In the factory: errors read as variances")
def _(seed: int) -> lm.Result:
    right = lm.IntrinsicScatter(lm.load_example("tully_fisher"), x="logv", y="M_K", y_err="M_K_err")
    return _against(right, replace(right, y_err=None, y_var="M_K_err"), seed)


@cache
def _two_modes() -> lm.IntrinsicScatter:
    return lm.IntrinsicScatter(**BASE | {"x": BASE["x"] + 2000}, prior="lecture", a0=1, b0=0.1)


@fault("A missed mode")
def _(seed: int) -> lm.Result:
    return lm.check(_two_modes(), methods="pymc-slice", budget=3, rng=seed)


@fault("A die whose faces are loaded by ±25%, in 4,000 throws")
def _(seed: int) -> lm.Result:
    loaded = np.array([1, 1.25, 0.75, 0.75, 1.25, 1]) / 6
    return _judge(np.random.default_rng(seed).choice(6, 4000, p=loaded) + 1, stats.randint(1, 7))


@fault("Only even counts, from steps of two")
def _(seed: int) -> lm.Result:
    counts = np.random.default_rng(seed).poisson(100, 12_000)
    return _judge(counts[counts % 2 == 0][:4000], stats.poisson(100))


@fault("Two humps with the right moments and tails")
def _(seed: int) -> lm.Result:
    rng = np.random.default_rng(seed)
    z = rng.normal(size=4000)
    return _judge(np.where(abs(z) < 0.8, rng.normal(0.4 * np.sign(z), 0.15), z), stats.norm())


@fault("Twenty draws of −50 among 4,000 of a Gamma")
def _(seed: int) -> lm.Result:
    draws = np.random.default_rng(seed).gamma(3, size=4000)
    draws[::200] = -50
    return _judge(draws, stats.gamma(3))


@fault("A curved dependence lost (right marginals and correlation)")
def _(seed: int) -> lm.Result:
    a, b, noise = np.random.default_rng(seed).normal(size=(3, 4000))
    curved = {("a", "b"): lambda a, b: -(a**2 + (b - a**2) ** 2) / 2}
    return lm.check_draws({"faulty": {"a": a, "b": b**2 + noise}}, exact=curved)


@fault("A variable left out")
def _(seed: int) -> lm.Result:
    mine, mu, tau = np.random.default_rng(seed).normal(size=(3, 4000))
    return lm.check_draws({"faulty": {"mu": mine}, "reference": {"mu": mu, "tau": tau}})


@cache
def square_root(scale: float) -> pm.Model:
    """The modes are at ±5, and the lower holds 43% of the mass."""
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("m", 3, 10) ** 2, scale, observed=25.0)
    return model


@fault("A second mode far from PyMC's start, with one chain")
def _(seed: int) -> lm.Result:
    methods = ["compiled-metropolis", "compiled-slice"]
    return lm.check(square_root(0.1), methods=methods, chains=1, rng=seed)


def _outcome(make: Fault, seed: int) -> tuple[str, bool]:
    result = make(seed)
    faulty = next(iter(result.runs.values()))
    return result.verdict, not all(chains.mixed for chains in faulty.chains.values())


def _row(name: str, make: Fault) -> list[Any]:
    verdicts, flagged = zip(*repeated(partial(_outcome, make), SEEDS), strict=True)
    counts = Counter(verdicts)
    return [name, counts["agree"], counts["disagree"], counts["inconclusive"], sum(flagged)]


if __name__ == "__main__":
    header = ["Fault", "agree", "disagree", "inconclusive", "Caught by R-hat or ESS alone"]
    print_table(header, (_row(*item) for item in FAULTS.items()))
