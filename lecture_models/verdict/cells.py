"""Pearson's chi-square, for draws that are not independent.

A chain's counts vary as those of fewer independent draws do. If the ESS is that of its slowest
function, the statistic is at most a chi-square, so the test errs towards agreeing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lecture_models.verdict.chains import ess_of_mean
from lecture_models.verdict.thresholds import CELL_TOLERANCE

_WORTH_A_SECOND_LOOK = 2.0


class Sample(NamedTuple):
    cells: np.ndarray
    """The number of the cell that each (chain, draw) draw is in."""
    ess: float


def cell_of(u: np.ndarray, count: int) -> np.ndarray:
    return np.clip(u * count, 0, count - 1).astype(int)


def misfit(samples: Sequence[Sample], count: int) -> float:
    """How far one sample is from equal shares, or two from each other, as a normal score."""
    shares = [np.bincount(s.cells.ravel(), minlength=count) / s.cells.size for s in samples]
    ours, theirs = (*shares, np.full(count, 1 / count))[:2]
    # Over the larger share, so that a chain's long stay in one cell cannot decide.
    departure = (ours - theirs) / np.maximum(np.maximum(ours, theirs), 1e-300)
    distance = max(np.sqrt(departure @ (ours - theirs)) - CELL_TOLERANCE, 0)
    sizes = np.array([min(s.ess, s.cells.size) for s in samples])
    if _score(distance**2 / np.sum(1 / sizes), count - 1) > _WORTH_A_SECOND_LOOK:
        # The departure may be in the very direction in which a chain is slowest.
        sizes = np.fmin(sizes, [ess_of_mean(departure[s.cells]) for s in samples])
    return _score(distance**2 / np.sum(1 / sizes), count - 1)


def _score(chi_square: float, degrees: int) -> float:
    """Wilson and Hilferty's. A fit that is too good counts as 0."""
    variance = 2 / (9 * degrees)
    return max(float((np.cbrt(chi_square / degrees) - 1 + variance) / np.sqrt(variance)), 0.0)
