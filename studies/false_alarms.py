"""How often right samplers are accused, and how often small faults are caught."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import signal, special, stats

import lecture_models as lm
from lecture_models.samplers.compiled.jit import jit
from studies.common import print_table, repeated, simulated_line
from studies.designs import PARTS

_check = partial(lm.check, model_checks=False)  # which have no bearing on the verdict
STUDY = 2
"""Part of every seed. No threshold was chosen on these runs: change it if one ever is."""


def autoregressive(rng: np.random.Generator, correlation: float, draws: int) -> np.ndarray:
    """Four chains of N(0, 1). A draw is worth (1 − correlation) / (1 + correlation) of one."""
    shocks = rng.normal(0, np.sqrt(1 - correlation**2), (4, draws))
    shocks[:, 0] = rng.normal(size=4)
    return signal.lfilter([1], [1, -correlation], shocks)


@jit
def _random_walk(
    x: np.ndarray, degrees: float, shocks: np.ndarray, log_u: np.ndarray
) -> np.ndarray:
    """Metropolis on a Student-t, whose tails it visits seldom and leaves slowly."""
    out = np.empty_like(shocks)
    for c, s in np.ndindex(shocks.shape):
        fall = np.log((degrees + (x[c] + shocks[c, s]) ** 2) / (degrees + x[c] ** 2))
        x[c] += shocks[c, s] * (log_u[c, s] < -(degrees + 1) / 2 * fall)
        out[c, s] = x[c]
    return out


def _heavy(degrees: float, draws: int, rng: np.random.Generator) -> lm.Result:
    noise = rng.normal(0, 3, (4, draws)), np.log(rng.random((4, draws)))
    chains = _random_walk(rng.standard_t(degrees, 4), degrees, *noise)
    return lm.check_draws({"run": chains}, exact={"x": stats.t(degrees)})


def _slow(distribution: Any, correlation: float, draws: int, rng: np.random.Generator) -> lm.Result:
    chains = distribution.ppf(special.ndtr(autoregressive(rng, correlation, draws)))
    return lm.check_draws({"run": chains}, exact={"x": distribution})


def _each_other(rng: np.random.Generator) -> lm.Result:
    def run(correlation: float) -> dict[str, np.ndarray]:
        a, b = (autoregressive(rng, correlation, 4000) for _ in range(2))
        return {"a": np.exp(a), "b": a + b}

    return lm.check_draws({"slow": run(0.9), "fast": run(0.5)})


def _slow_parity(rng: np.random.Generator) -> lm.Result:
    """The usual ESS cannot see that these draws are slow in any way."""
    parity = (rng.integers(2, size=(4, 1)) + np.cumsum(rng.random((4, 2000)) < 0.02, axis=1)) % 2
    draws = 2 * rng.integers(30, size=parity.shape) + parity
    return lm.check_draws({"run": draws}, exact={"x": stats.randint(0, 60)})


def _model(make: Callable[..., Any], stock: bool, rng: np.random.Generator) -> lm.Result:
    problem = make(rng, int(rng.choice([8, 20, 100])))
    return _check(problem, methods=None if stock else list(problem.references()), rng=rng)


_MODELS = {
    "Beta-Bernoulli": lambda rng, n: lm.BetaBernoulli(y=rng.random(n) < rng.random()),
    "Detection limit": lambda rng, n: lm.DetectionLimit(y=rng.random(n)),
    "Scatter": lambda rng, n: lm.IntrinsicScatter(
        **simulated_line(rng, n, scatter=rng.uniform(0, 1))
    ),
}


def _a_part(stock: bool, rng: np.random.Generator) -> lm.Result:
    """The reference is run twice, so that it has a rival where there is no exact answer."""
    problem = lm.IntrinsicScatter(**PARTS[rng.choice(list(PARTS))](rng, 30))
    again = problem.references()["reference-metropolis"]
    methods = None if stock else "reference-metropolis"
    return _check(problem, methods=methods, reference=None if stock else again, rng=rng)


def _noisy(rows: int, rng: np.random.Generator) -> lm.Result:
    problem = lm.IntrinsicScatter(
        **simulated_line(rng, rows, x_err=0.3, censored=0.3), components=1
    )
    return _check(problem, methods="reference-metropolis", rng=rng)


RIGHT: dict[str, tuple[Callable[..., lm.Result], int]] = {
    **{f"{k}, the references": (partial(_model, make, False), 600) for k, make in _MODELS.items()},
    **{
        f"{k}, all default methods": (partial(_model, make, True), 40)
        for k, make in _MODELS.items()
    },
    "Scatter with x errors and limits, the reference": (partial(_noisy, 50), 60),
    "The same on 5,000 rows, through a subset": (partial(_noisy, 5000), 20),
    "The line's parts at random, the reference": (partial(_a_part, False), 100),
    "The line's parts at random, all default methods": (partial(_a_part, True), 10),
    "Independent normal draws": (partial(_slow, stats.norm(), 0.0, 1000), 1000),
    "Skewed (log-normal), ESS 2,000": (partial(_slow, stats.lognorm(2), 0.6, 2000), 1000),
    "Slow, ESS 600": (partial(_slow, stats.expon(), 0.95, 6000), 600),
    "Very slow, ESS 120": (partial(_slow, stats.norm(), 0.99, 6000), 600),
    "Random walk on a t with 3 degrees": (partial(_heavy, 3.0, 4000), 600),
    "Random walk on a Cauchy": (partial(_heavy, 1.0, 10_000), 600),
    "Two samplers and no exact answer": (_each_other, 600),
    "A die, ESS 2,000": (partial(_slow, stats.randint(1, 7), 0.6, 2000), 600),
    "Counts whose parity seldom changes": (_slow_parity, 600),
}


def _right_row(name: str, run: Callable[..., lm.Result], count: int) -> list[Any]:
    found = Counter(
        repeated(
            lambda seed: run(np.random.default_rng([seed, STUDY, *name.encode()])).verdict, count
        )
    )
    return [name, count, found["agree"], found["inconclusive"], found["disagree"]]


def altered_verdict(shift: float, width: float, seed: int) -> str:
    """At an ESS of 4,000."""
    chains = shift + width * autoregressive(np.random.default_rng(seed), 0.6, 4000)
    return lm.check_draws({"run": chains}, exact={"x": stats.norm()}).verdict


if __name__ == "__main__":
    header = ["Right samplers", "Runs", "agree", "inconclusive", "disagree"]
    print_table(header, (_right_row(name, *case) for name, case in RIGHT.items()))
    faults = {
        "Shifted by 0.15 sd": (0.15, 1),
        "12% too wide": (0, 1.12),
        "12% too narrow": (0, 0.88),
    }
    caught = {
        k: repeated(partial(altered_verdict, *v), 500).count("disagree") for k, v in faults.items()
    }
    print_table(["At ESS 4,000", "disagree, of 500"], caught.items())
