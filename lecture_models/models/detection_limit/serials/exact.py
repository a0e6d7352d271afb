"""The posterior summed over whole numbers: one by one near the largest serial, and then in bins."""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from lecture_models.core.marginals import WholeNumbers
from lecture_models.models.detection_limit.serials.density import Posterior

_BINS = 40_000  # none is then wider than about a thousandth of its distance from the lowest value
_REACH = 1e12  # in largest serials: under 1 / theta, what lies further changes no finite moment
_NEGLIGIBLE = 40.0  # in log mass below the peak
_PASSES = 3  # each narrows the range to the bins that matter, which resolves a narrow peak


def marginal(posterior: Posterior) -> WholeNumbers:
    table, _ = summed(posterior.log_mass, posterior.largest, reach(posterior))
    if posterior.b:
        return table
    return WholeNumbers(table.edges, table.mass, finite_moments=posterior.n - 1)


def reach(posterior: Posterior) -> float:
    """A value of theta beyond which the posterior is negligible."""
    a, b, _, largest = posterior
    return largest + np.ceil((2 * a + 100) / b) if b else _REACH * largest


def summed(
    log_mass: Callable[[np.ndarray], np.ndarray], low: float, high: float, bins: int = _BINS
) -> tuple[WholeNumbers, float]:
    """The distribution on `low` to `high`, and the log of the sum that normalises it."""
    for _ in range(_PASSES):
        above = np.unique(np.round(np.geomspace(1, high - low + 1, bins)))
        edges = np.unique(low - 1 + np.r_[0.0, above])
        widths = np.diff(edges)
        middles = edges[:-1] + (widths + 1) / 2
        terms = log_mass(middles) + np.log(widths)
        of_variance = terms + 2 * np.log(middles)
        kept = np.flatnonzero(
            (terms > terms.max() - _NEGLIGIBLE) | (of_variance > of_variance.max() - _NEGLIGIBLE)
        )
        low, high = edges[max(kept[0] - 1, 0)] + 1, edges[min(kept[-1] + 2, len(widths))]
    mass = np.exp(terms - terms.max())
    return WholeNumbers(edges, mass / mass.sum()), float(logsumexp(terms))


def next_serial(posterior: Posterior, seen: np.ndarray) -> WholeNumbers:
    """Given that one is left, it is any of the theta − n that have not been seen."""
    theta = marginal(posterior._replace(largest=max(posterior.largest, posterior.n + 1)))
    widths = np.diff(theta.edges)
    each = theta.mass / (theta.middles - posterior.n)  # what a bin gives to every serial below it
    from_here = np.cumsum(each[::-1])[::-1]
    within = widths * from_here - each * (widths - 1) / 2

    below = np.unique(np.r_[0.0, seen - 1, seen, theta.edges[0]])
    below = below[below <= theta.edges[0]]
    edges = np.r_[below, theta.edges[1:]]
    mass = np.r_[np.diff(below) * from_here[0], within]
    mass[np.searchsorted(edges, seen) - 1] = 0  # each has a bin of its own
    return WholeNumbers(edges, mass / mass.sum(), theta.finite_moments)
