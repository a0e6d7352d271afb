"""Each row as the other rows predict it.

The draws are reweighted by Pareto-smoothed importance sampling (PSIS; Vehtari, Gelman and Gabry
2017). Where its shape k says that the weights cannot be trusted, the model is fitted again.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats
from scipy.special import logsumexp, ndtri

from lecture_models.core.errors import DataError
from lecture_models.core.marginals import UNDERFLOW
from lecture_models.core.problem import Point
from lecture_models.core.scrutiny import GOOD_K
from lecture_models.models.intrinsic_scatter.by_hand.importance import Refit, refit, tabulate
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.outputs.given_x import GivenX, blocks, given_x
from lecture_models.models.intrinsic_scatter.outputs.offsets import (
    affordable_count,
    affordable_points,
)
from lecture_models.models.intrinsic_scatter.spec.assembly import without
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

_EVEN = 0.3  # log weights of a smaller sd need no smoothing
_GOOD_FOR_TAILS = 0.5  # a k that is low enough for the ends of an interval
_ROUGH_SWAY = 1.0  # in sd: beyond it, an influence from derivatives is only a guess
_LEAST_DRAWS = 25  # to fit a tail to
_REFIT_WORK, _REFIT_POINTS = 3e6, 2048
_MOST_REFITS, _REFITTED_ROWS = 12, 300_000  # a large table has fewer refits, but at least one


def surprise(given: GivenX, log_weight: np.ndarray) -> np.ndarray:
    """How far out each row lies, as a normal's z. `log_weight` has the shape (draw, row)."""
    weights = np.exp(given.log_share + log_weight[:, np.newaxis])
    below, above = (np.sum(weights * tail, axis=(0, 1)).clip(1e-300, 0.5) for tail in given.tails())
    z = np.where(below < above, ndtri(below), -ndtri(above))
    return np.where(given.rows.side * z < 0, 0.0, z)  # a slack limit surprises no one


def smoothed(log_likelihood: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The draws' log weights without each column; and its k, or 0 if they are nearly even."""
    log_weight, k = -log_likelihood, np.zeros(log_likelihood.shape[1])
    uneven = np.flatnonzero(log_weight.std(axis=0) > _EVEN)
    k[uneven] = np.inf
    for i in uneven if len(log_weight) >= _LEAST_DRAWS else ():
        try:
            with warnings.catch_warnings(action="ignore"):
                log_weight[:, i], k[i] = array_stats.psislw(log_likelihood[:, i])
        except ValueError:  # a chain that has stuck leaves a tail of equal weights
            continue
    return log_weight - logsumexp(log_weight, axis=0), k


def without_each(
    posterior: Posterior,
    draws: xr.DataTree,
    quantity: Callable[[Point], np.ndarray],
    levels: Sequence[float],
) -> np.ndarray:
    """Quantiles of a `quantity`, with each row or each whole group left out in turn."""
    data, points = posterior.spec.data, affordable_points(posterior, draws, 8000)
    terms = np.array([posterior.unit_terms(theta) for theta in posterior.theta(points)])
    log_weight, k = smoothed(terms)
    values, found = quantity(points), np.empty((len(k), len(levels)))
    for unit in range(len(k)):
        positions = data.position[data.groups.codes == unit if data.groups else [unit]]
        marginal = tabulate(values, np.exp(log_weight[:, unit]))
        if not k[unit] <= _GOOD_FOR_TAILS and (fit := fit_without(posterior, *positions.tolist())):
            marginal = tabulate(quantity(fit.posterior.variables(fit.theta)), fit.weight)
        found[unit] = marginal.ppf(levels)
    return found


def to_refit(posterior: Posterior, k: np.ndarray, z: np.ndarray, sway: np.ndarray) -> np.ndarray:
    """The places of the rows whose weights are bad or that sway the fit: the worst, if many."""
    bad = np.flatnonzero(~(k <= GOOD_K) | (sway > _ROUGH_SWAY))
    most = int(np.clip(_REFITTED_ROWS / len(posterior.spec.data), 1, _MOST_REFITS))
    return bad[np.argsort(-(np.abs(z) + sway)[bad])[:most]]


_REFITS: WeakKeyDictionary[Posterior, dict[tuple[int, ...], Refit | None]] = WeakKeyDictionary()


def fit_without(posterior: Posterior, *positions: int) -> Refit | None:
    """None if the other rows do not determine a line. The checks, notes and figures all ask."""
    known = _REFITS.setdefault(posterior, {})
    if positions not in known:
        known[positions] = _fit_without(posterior.spec, positions)
    return known[positions]


def _fit_without(spec: Spec, positions: tuple[int, ...]) -> Refit | None:
    """An outlier's density comes from far in the tail of that fit: from where the whole fit is."""
    try:
        rest = without(spec, positions)
    except DataError:
        return None
    return refit(Posterior(rest), _REFIT_WORK, also=Posterior(replace(rest, scaled=spec.scaled)))


def by_refit(posterior: Posterior, *positions: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Their `surprise`, and the medians of the line's height and slopes on standardised x."""
    data, other = posterior.spec.data, fit_without(posterior, *positions)
    if other is None:
        return None
    other = other.thinned(affordable_count(posterior, _REFIT_POINTS))
    values = other.posterior.values(other.theta)
    rows = data.take(np.isin(data.position, positions))
    log_weight = np.log(other.weight + UNDERFLOW)[:, np.newaxis]
    z = [
        surprise(given_x(posterior, rows.take(block), values), log_weight)
        for block in blocks(posterior, len(rows), len(values))
    ]
    lines = posterior.lines(values).T
    medians = np.array([tabulate(line, other.weight).ppf(0.5) for line in lines])
    return np.concatenate(z), medians
