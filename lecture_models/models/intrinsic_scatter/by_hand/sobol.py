"""The posterior by quasi-Monte Carlo quadrature, where the coefficients do not integrate out.

Sobol' points are mapped to a Student-t around each mode, and weighted by the density. Independent
scramblings of the points measure the rule's error, and it is refined until that is small.
"""

import numpy as np
from scipy.stats import qmc

from lecture_models.core.marginals import PROBABILITIES, Estimate, Tabulated
from lecture_models.models.intrinsic_scatter.by_hand.importance import (
    Proposal,
    labelled,
    student,
    tabulate,
)
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior

_SCRAMBLES = 8
_ERROR = 0.005  # in sd: the standard error of the worst quantile, which is one in a tail
_LEAST_ESS = 100  # of a rough answer's weights
_MOST_POINTS = 2**20
_MOST_TERMS = 6e8  # points × rows × components: a few seconds
_LEVELS = np.array(list(PROBABILITIES.values()))


def by_sobol(posterior: Posterior, *, rough: bool = False) -> dict[str, Tabulated] | None:
    proposal, rng = Proposal(posterior, posterior.working.log_density), np.random.default_rng(0)
    d, cost = len(posterior.parameters), posterior.working.cost

    def weighted_points(engine: qmc.Sobol, count: int) -> tuple[np.ndarray, np.ndarray]:
        return proposal.weighted(student(engine.random(count)))

    for _ in range(1 if rough else 2):
        proposal.adapt(student(qmc.Sobol(d, rng=rng).random(2048)))
    engines = [qmc.Sobol(d, rng=rng) for _ in range(1 if rough else _SCRAMBLES)]
    parts = [[weighted_points(engine, 4096)] for engine in engines]
    while True:
        points, log_weight = (
            np.array([np.concatenate([p[i] for p in part]) for part in parts]) for i in (0, 1)
        )
        values = labelled(posterior, points)
        weight = np.exp(log_weight - log_weight.max())
        found = {name: tabulate(v.ravel(), weight.ravel()) for name, v in values.items()}
        if rough:
            return found if weight.sum() ** 2 > _LEAST_ESS * np.sum(weight**2) else None
        error = max(_error(found[name], v, weight) for name, v in values.items())
        if error <= _ERROR:
            return found
        # The error falls no faster than 1 / points, so a hopeless case is given up early.
        needed = weight.size * max(2, error / _ERROR)
        if not needed <= min(_MOST_POINTS, _MOST_TERMS / cost):
            return None
        for part, engine in zip(parts, engines, strict=True):
            part.append(weighted_points(engine, engine.num_generated))


def _error(marginal: Tabulated, values: np.ndarray, weight: np.ndarray) -> float:
    """The standard error of the least certain quantile, in sd, from (scramble, point) arrays."""
    shares = [
        np.sum(weight * (values <= q), axis=1) / weight.sum(axis=1) for q in marginal.ppf(_LEVELS)
    ]
    errors = np.std(shares, axis=1, ddof=1) / np.sqrt(len(values))
    slopes = (marginal.ppf(_LEVELS + 0.01) - marginal.ppf(_LEVELS - 0.01)) / 0.02
    return float(np.max(errors * slopes) / max(marginal.std(), Estimate.of(marginal).spread))
