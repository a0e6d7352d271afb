"""`check` on models that are known to fool samplers."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
from scipy import special, stats

import lecture_models as lm
from lecture_models.core.marginals import PROBABILITIES
from studies.common import print_table, repeated

SEEDS = 6
EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def eight_schools(*, centred: bool) -> pm.Model:
    """Rubin's (1981) data. posteriordb's posterior means are 4.41 for mu and 3.60 for tau."""
    with pm.Model(coords={"school": list("ABCDEFGH")}) as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        if centred:
            theta = pm.Normal("theta", mu, tau, dims="school")
        else:
            theta = pm.Deterministic(
                "theta", mu + tau * pm.Normal("z", dims="school"), dims="school"
            )
        sd = pm.Data("errors", ERRORS, dims="school")
        pm.Normal("y", theta, sd, observed=EFFECTS, dims="school")
    return model


def funnel() -> pm.Model:
    """Neal's (2003): v is N(0, 3²)."""
    with pm.Model() as model:
        v = pm.Normal("v", 0, 3)
        pm.Normal("x", 0, pm.math.exp(v / 2), shape=9)
    return model


def tau_cdf() -> Callable[[float], float]:
    """With theta and mu integrated out, the effects are jointly normal given tau."""
    grid = np.geomspace(1e-4, 1e3, 2000)
    laws = (stats.multivariate_normal(cov=np.diag(ERRORS**2 + t**2) + 25) for t in grid)
    mass = np.array([law.pdf(EFFECTS) for law in laws]) * stats.halfcauchy.pdf(grid, 0, 5) * grid
    return partial(np.interp, xp=grid, fp=(np.cumsum(mass) - mass / 2) / mass.sum())


def _outcome(
    model: pm.Model, label: str, cdf: Callable[[float], float], seed: int
) -> tuple[str, float]:
    """The verdict, and the worst error of a reported quantile, as a shift of a normal in sd."""
    result = lm.check(model, rng=seed)
    estimate = result.estimates[label]
    pairs = [(cdf(getattr(estimate, name)), level) for name, level in PROBABILITIES.items()]
    return result.verdict, float(np.abs(np.diff(special.ndtri(pairs))).max())


def _row(name: str, *case: Any) -> list[Any]:
    outcomes = repeated(partial(_outcome, *case), SEEDS)
    counts = Counter(verdict for verdict, _ in outcomes)
    errors = [error for verdict, error in outcomes if verdict == "agree"]
    worst = f"{max(errors):.2f}" if errors else "–"
    return [name, counts["agree"], counts["disagree"], counts["inconclusive"], worst]


if __name__ == "__main__":
    cases = {
        "Eight schools, centred": (eight_schools(centred=True), "tau", tau_cdf()),
        "Eight schools, non-centred": (eight_schools(centred=False), "tau", tau_cdf()),
        "Neal's funnel": (funnel(), "v", stats.norm(0, 3).cdf),
    }
    header = ["Model", "agree", "disagree", "inconclusive", "Worst quantile under agree, in sd"]
    print_table(header, (_row(name, *case) for name, case in cases.items()))
