"""A table with x errors or limits, as a coreset: a weighted subset of its rows.

Across the posterior, the rows' log likelihoods are smooth functions that span few dimensions. So
some dozens of rows can be weighted to give the whole table's sum at a cloud of parameter values,
and then give it between them too. A fresh cloud tests that. The weights are positive, so that far
from the clouds the subset is still a likelihood, and cannot rise without bound.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from lecture_models.samplers.compiled import Ellipsoid

type TermsOf = Callable[[np.ndarray | None], Callable[[np.ndarray], np.ndarray]]
"""Given some rows or groups, or None for all: their log likelihoods as a function of theta."""

_ERROR = 0.001  # in the log likelihood: the most at any point of a fresh cloud, by its importance
_FIT = 5e-5  # as an rms over the cloud that is first fitted. Each further round asks for a third
_REACH = 1.0, 2.5  # the least and the most width of a cloud, in posterior sd
_CANDIDATES = 4  # for each point of the cloud
_ROUNDS = 4
_MOST_POINTS = 4000


class _Cloud(NamedTuple):
    points: np.ndarray
    totals: np.ndarray
    """The whole table's log likelihood, less its value at the main mode."""

    @property
    def importance(self) -> np.ndarray:
        """An error matters less where the posterior has little mass."""
        return np.exp(np.minimum(self.totals, 0) / (6 + self.points.shape[1])) + 1e-5


def choose_units(
    terms_of: TermsOf, modes: list[Ellipsoid], most: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Rows, or groups, and their weights. None if it would take more than `most` of them."""
    rng, d, terms = np.random.default_rng(0), len(modes[0].centre), terms_of(None)
    at_centre = terms(modes[0].centre)
    sway = np.zeros(len(at_centre))

    def drawn(count: int) -> _Cloud:
        z = np.geomspace(*_REACH, count)[:, np.newaxis] * rng.normal(size=(len(modes), count, d))
        points = np.vstack([m.centre + one @ m.factor.T for m, one in zip(modes, z, strict=True)])
        totals = np.empty(len(points))
        for j, theta in enumerate(points):
            change = terms(theta) - at_centre
            totals[j] = change.sum()
            sway[:] += np.nan_to_num(np.abs(change) / np.abs(change).sum())
        return _Cloud(points[np.isfinite(totals)], totals[np.isfinite(totals)])

    def changes(units: np.ndarray, cloud: _Cloud) -> np.ndarray:
        some = terms_of(units)
        return np.array([some(theta) for theta in cloud.points]) - at_centre[units]

    cloud = drawn(120 + 3 * d * d)
    for attempt in range(_ROUNDS):
        if len(cloud.points) > _MOST_POINTS:
            break
        # A row that sways the fit is the likelier to be a candidate.
        chance = _CANDIDATES * len(cloud.points) * (sway / sway.sum() + 1 / len(sway)) / 2
        units, scale = np.flatnonzero(rng.random(len(sway)) < chance), cloud.importance
        columns, goal = scale[:, np.newaxis] * changes(units, cloud), scale * cloud.totals
        weight = _few_weights(columns, goal, _FIT / 3**attempt, most)
        if weight is None:
            break
        units, weight = units[weight > 0], weight[weight > 0]
        fresh = drawn(len(cloud.points) // len(modes))
        if np.all(
            np.abs(changes(units, fresh) @ weight - fresh.totals) * fresh.importance < _ERROR
        ):
            return units, weight
        cloud = _Cloud(*map(np.concatenate, zip(cloud, fresh, strict=True)))
    return None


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
