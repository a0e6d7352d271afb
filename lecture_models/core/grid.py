"""An unnormalised log density of one or two numbers, integrated on cells that adapt to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from lecture_models.core.errors import DataError

_ROUGHNESS = {1: 2e-5, 2: 1e-3}
"""By dimension, the most probability by which a slice of cells may differ from the next."""
_FIRST_CELLS = {1: 20_001, 2: 401}
"""Along an axis. A mode far from the draws can hide only if it is much narrower than a cell."""
_MOST_CELLS = 4_000_000
_MOST_PASSES, _PASSES_FOR_PEAKS, _MOST_PEAKS = 60, 12, 3
_MOST_AT_THE_EDGE = 1e-4
_DECADES = np.geomspace(1e-4, 1e6, 21)


@dataclass(frozen=True, eq=False)
class Grid:
    """The edges of the cells along each axis, and the log density at their middles."""

    edges: list[np.ndarray]
    values: np.ndarray

    @classmethod
    def of(cls, log_density: Callable[..., np.ndarray], near: Sequence[np.ndarray]) -> Grid:
        """The search covers millions of times the spread of the values `near`, and the origin."""
        edges = [_first_edges(values, _FIRST_CELLS[len(near)]) for values in near]
        grid = cls(edges, _at(log_density, [_middles(e) for e in edges]))
        if not np.isfinite(grid.values.max()):
            raise DataError("The exact log density is not finite anywhere near the draws.")
        for count in range(_MOST_PASSES):
            before = grid
            for axis in range(len(edges)):
                is_rough = grid._rough(axis) | (grid._peaks(axis) & (count < _PASSES_FOR_PEAKS))
                grid = grid._split(log_density, axis, is_rough) if is_rough.any() else grid
            if grid is before or grid.values.size > _MOST_CELLS:
                break
        if any(grid._at_the_edge(axis) > _MOST_AT_THE_EDGE for axis in range(len(edges))):
            raise DataError(
                "The exact log density does not fall away, so it has no finite integral. Make it "
                "return -inf outside its support."
            )
        if any(grid._rough(axis).any() for axis in range(len(edges))):
            raise DataError(
                "The exact log density is too sharp or too closely correlated to integrate on a "
                "grid. Give its marginal distributions, or draws as the reference."
            )
        return grid

    def marginal(self, axis: int) -> Any:
        """As a SciPy distribution, with no probability only where the density plainly has none."""
        from scipy import stats

        is_possible = np.convolve(np.isfinite(self._profile(axis)), [1, 1, 1], "same") > 0
        edges, mass = self.edges[axis], np.maximum(self._along(axis), 1e-200 * is_possible)
        centre = edges[mass.argmax()]  # or the variance would be lost to rounding
        return stats.rv_histogram((mass, edges - centre), density=False)(loc=centre)

    def draws(self, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        chosen = rng.choice(self.values.size, count, p=self._mass.ravel())
        places = zip(self.edges, np.unravel_index(chosen, self.values.shape), strict=True)
        return [rng.uniform(edges[i], edges[i + 1]) for edges, i in places]

    @cached_property
    def _mass(self) -> np.ndarray:
        mass = np.exp(self.values - self.values.max()) * _volumes(self.edges)
        return mass / mass.sum()

    def _along(self, axis: int) -> np.ndarray:
        return _slices(self._mass, axis).sum(axis=1)

    def _at_the_edge(self, axis: int) -> float:
        """The probability in the outer half of the range."""
        edges = self.edges[axis]
        return self._along(axis)[np.abs(_middles(edges)) > edges[-1] / 2].sum()

    def _profile(self, axis: int) -> np.ndarray:
        return _slices(self.values, axis).max(axis=1)

    def _rough(self, axis: int) -> np.ndarray:
        widths = np.diff(self.edges[axis])
        per_length = _slices(self._mass, axis) / widths[:, np.newaxis]
        steps = np.pad(np.abs(np.diff(per_length, axis=0)).sum(axis=1), 1)
        return widths * np.maximum(steps[:-1], steps[1:]) > _ROUGHNESS[len(self.edges)]

    def _peaks(self, axis: int) -> np.ndarray:
        """The cells about a steep local maximum, between which a narrow mode may hide."""
        profile = self._profile(axis)
        with np.errstate(invalid="ignore"):
            falls = profile[1:-1] - np.array([profile[:-2], profile[2:]])
        is_peak = (falls >= 0).all(axis=0) & ((falls > 1) & np.isfinite(falls)).any(axis=0)
        highest = sorted(np.flatnonzero(is_peak) + 1, key=lambda i: -profile[i])[:_MOST_PEAKS]
        return np.isin(np.arange(len(profile)), np.add.outer(highest, [-1, 0, 1]))

    def _split(self, log_density: Callable[..., Any], axis: int, which: np.ndarray) -> Grid:
        """Into three, so that each middle stays one, and no value is computed twice."""
        old, edges = self.edges[axis], list(self.edges)
        cuts = old[:-1][which, np.newaxis] + np.outer(np.diff(old)[which], [1 / 3, 2 / 3])
        edges[axis] = np.sort(np.r_[old, cuts.ravel()])
        counts = 1 + 2 * which
        middle = (np.cumsum(counts) - 2)[which]
        new = np.r_[middle - 1, middle + 1]
        points = [_middles(e)[new] if i == axis else _middles(e) for i, e in enumerate(edges)]
        values = np.repeat(self.values, counts, axis=axis)
        np.moveaxis(values, axis, 0)[new] = np.moveaxis(_at(log_density, points), axis, 0)
        return Grid(edges, values)


def _first_edges(values: np.ndarray, cells: int) -> np.ndarray:
    low, centre, high = np.quantile(np.nan_to_num(values), [0.16, 0.5, 0.84])
    spread = (high - low) / 2 or 1.0
    around = centre + spread * np.sinh(np.linspace(-16, 16, cells + 1))
    reach = max(np.abs(around).max(), _DECADES[-1]) * np.array([1, 2, 4])
    return np.unique(np.r_[around, -reach, -_DECADES, 0, _DECADES, reach])


def _middles(edges: np.ndarray) -> np.ndarray:
    return (edges[1:] + edges[:-1]) / 2


def _volumes(edges: Sequence[np.ndarray]) -> np.ndarray:
    return reduce(np.multiply.outer, map(np.diff, edges))


def _slices(array: np.ndarray, axis: int) -> np.ndarray:
    return np.moveaxis(array, axis, 0).reshape(array.shape[axis], -1)


def _at(log_density: Callable[..., np.ndarray], points: Sequence[np.ndarray]) -> np.ndarray:
    """A value that is not a number, as the logarithm of a negative one, is outside the support."""
    mesh = np.meshgrid(*points, indexing="ij")
    with np.errstate(all="ignore"):
        values = log_density(*(axis.ravel() for axis in mesh)).reshape(mesh[0].shape)
    return np.where(np.isfinite(values), values, -np.inf)
