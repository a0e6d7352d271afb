"""A table with x errors or limits, as a coreset: a weighted subset of its rows.

Across the posterior, the rows' log likelihoods are smooth functions that span few dimensions. So
some dozens of rows can be weighted to give the whole table's sum at a cloud of parameter values,
and then give it between them too. Fresh points test that, and so do the outermost draws of a short
run. The weights are positive, so that far from all these the subset is still a likelihood.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from lecture_models.samplers.compiled import Ellipsoid

type UnitTerms = Callable[[np.ndarray], np.ndarray]
"""Given theta: the log likelihood of each row or group."""
type TermsOf = Callable[[np.ndarray], UnitTerms]
"""Given some rows or groups: the terms of those alone."""
type DrawsOf = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]
"""Given some rows or groups and their weights: draws of theta from that posterior."""

_ERROR = 0.001  # in the log likelihood: the most at any point tested, by its importance
_FIT = 5e-5  # as an rms over the cloud that is first fitted. Each further round asks for half
_REACH = 1.0, 2.5  # the least and the most width of a cloud, in posterior sd
_CANDIDATES = 4  # for each point of the cloud
_TESTED = 32  # points of each kind
_ROUNDS = 5
_MOST_POINTS = 3000  # of the first cloud


class _Cloud(NamedTuple):
    points: np.ndarray
    totals: np.ndarray
    """The whole table's log likelihood, less its value at the main mode."""

    @property
    def importance(self) -> np.ndarray:
        """An error matters less where the posterior has little mass."""
        return np.exp(np.minimum(self.totals, 0) / (6 + self.points.shape[1])) + 1e-5


def choose_units(
    terms: UnitTerms, terms_of: TermsOf, draws_of: DrawsOf, modes: list[Ellipsoid], most: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Rows, or groups, and their weights. None if it would take more than `most` of them."""
    rng, d = np.random.default_rng(0), len(modes[0].centre)
    at_centre = terms(modes[0].centre)

    def cloud_at(points: np.ndarray) -> _Cloud:
        totals = np.array([np.sum(terms(theta) - at_centre) for theta in points])
        return _Cloud(points[np.isfinite(totals)], totals[np.isfinite(totals)])

    def changes(units: np.ndarray, cloud: _Cloud) -> np.ndarray:
        some = terms_of(units)
        return np.array([some(theta) for theta in cloud.points]) - at_centre[units]

    if (count := 120 + 3 * d * d) > _MOST_POINTS:
        return None
    # A row that sways the fit is the likelier to be a candidate.
    moves = (np.abs(terms(theta) - at_centre) for mode in modes for theta in mode.outline())
    sway = np.array(sum(np.nan_to_num(move / move.sum()) for move in moves))
    share = (sway / sway.sum() + 1 / len(sway)) / 2

    cloud = cloud_at(_around(modes, count, rng))
    for attempt in range(_ROUNDS):
        is_candidate = rng.random(len(share)) < _CANDIDATES * len(cloud.points) * share
        units, scale = np.flatnonzero(is_candidate), cloud.importance
        columns, goal = scale[:, np.newaxis] * changes(units, cloud), scale * cloud.totals
        if (weight := _few_weights(columns, goal, _FIT / 2**attempt, most)) is None:
            break
        units, weight = units[weight > 0], weight[weight > 0]
        draws = draws_of(units, weight, rng)
        test = cloud_at(np.vstack([_outermost(draws, modes[0]), _around(modes, _TESTED, rng)]))
        if np.all(np.abs(changes(units, test) @ weight - test.totals) * test.importance < _ERROR):
            return units, weight
        more = cloud_at(np.vstack([rng.choice(draws, count // 2), _around(modes, count // 2, rng)]))
        cloud = _Cloud(*map(np.concatenate, zip(cloud, test, more, strict=True)))
    return None


def _around(modes: list[Ellipsoid], count: int, rng: np.random.Generator) -> np.ndarray:
    z = rng.normal(size=(len(modes), count, len(modes[0].centre)))
    z *= np.geomspace(*_REACH, count)[:, np.newaxis]
    return np.vstack([m.centre + one @ m.factor.T for m, one in zip(modes, z, strict=True)])


def _outermost(draws: np.ndarray, mode: Ellipsoid) -> np.ndarray:
    """A long tail takes the chains where no cloud about a mode would go."""
    draws = np.unique(draws, axis=0)
    distances = np.linalg.norm(mode.whitened(draws), axis=1)
    return draws[np.argsort(distances)[-_TESTED:]]


def _few_weights(columns: np.ndarray, goal: np.ndarray, rms: float, most: int) -> np.ndarray | None:
    """Non-negative least squares, on ever more of the columns that best match what is left."""
    sizes = np.linalg.norm(columns, axis=0) + 1e-300
    columns, weight, left = columns / sizes, np.zeros(len(sizes)), goal
    while np.sqrt(np.mean(left**2)) > rms:
        used = np.flatnonzero(weight)
        basis = np.linalg.qr(columns[:, used])[0]
        novelty = np.sqrt(np.maximum(1 - np.sum((basis.T @ columns) ** 2, axis=0), 1e-14))
        used = np.union1d(used, np.argsort(-(left @ columns) / novelty)[: 8 + len(used) // 2])
        weight[used], misfit = nnls(columns[:, used], goal, maxiter=30 * len(used))
        if np.count_nonzero(weight) > most:
            return None
        if misfit > 0.999 * np.linalg.norm(left):
            break
        left = goal - columns @ weight
    return weight / sizes
