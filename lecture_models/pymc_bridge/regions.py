"""The parts of a posterior that a search has found, each summed up as a normal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import chdtri, softmax

from lecture_models.samplers.compiled import Ellipsoid

LEAST_SHARE = 0.003
"""A region with less of the mass is forgotten."""


class Region(NamedTuple):
    shape: Ellipsoid
    level: float
    """The mean log density of its draws."""

    @property
    def log_mass(self) -> float:
        """Up to a constant that depends on the dimension alone."""
        return self.level + self._log_volume

    @property
    def _log_volume(self) -> float:
        return float(np.log(self.shape.factor.diagonal()).sum())

    def _distances(self, points: np.ndarray) -> np.ndarray:
        """Squared, in sd."""
        offsets = (points - self.shape.centre).T
        z = solve_triangular(self.shape.factor, offsets, lower=True, check_finite=False)
        return np.sum(z**2, axis=0)

    def holds(self, point: np.ndarray, log_density: float) -> bool:
        """The height tells a narrow mode from a broad one that lies around it."""
        reach = chdtri(len(point), 0.01)
        return bool(self._distances(point) < reach and abs(log_density - self.level) < reach / 2)


def shares(regions: Sequence[Region]) -> np.ndarray:
    return softmax([region.log_mass for region in regions])


def weighty(regions: Sequence[Region]) -> list[Region]:
    """Each once, the heaviest first, and without those of little mass."""
    distinct: list[Region] = []
    for region in sorted(regions, key=lambda one: -one.log_mass):
        if not any(other.holds(region.shape.centre, region.level) for other in distinct):
            distinct.append(region)
    return distinct and distinct[: np.sum(shares(distinct) >= LEAST_SHARE)]


def visits(regions: Sequence[Region], points: np.ndarray) -> np.ndarray:
    """The share of the points that each region explains best."""
    fits = [-region._distances(points) / 2 - region._log_volume for region in regions]
    return np.bincount(np.argmax(fits, axis=0), minlength=len(regions)) / len(points)
