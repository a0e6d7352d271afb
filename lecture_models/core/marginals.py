"""One-dimensional posteriors that have no closed form, and their summaries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import ndtr, ndtri

from lecture_models.core.problem import Marginal

_EDGE = 1e-7  # probability beyond the ends of a table
_NEGLIGIBLE = 22.0  # log density below the peak

UNDERFLOW = float(np.finfo(float).smallest_normal)
"""For any number nearer 0 than this, a library may give 0, a subnormal float, or this itself."""


def flushed(values: np.ndarray) -> np.ndarray:
    """With 0 for every value that has underflowed."""
    return np.where(np.abs(values) <= UNDERFLOW, 0.0, values)


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A distribution known at nodes `x`, interpolated in its normal scores `z` = Φ⁻¹(F(x))."""

    x: np.ndarray
    z: np.ndarray
    moments: tuple[float, float]

    def cdf(self, x: Any) -> Any:
        return ndtr(np.interp(x, self.x, self.z, left=-np.inf, right=np.inf))

    def ppf(self, q: Any) -> Any:
        return np.interp(ndtri(q), self.z, self.x)

    def mean(self) -> float:
        return self.moments[0]

    def std(self) -> float:
        return self.moments[1]

    @classmethod
    def from_masses(cls, x: np.ndarray, mass: np.ndarray) -> Self:
        """From many sorted points, each standing for the probability around it."""
        mass = mass / mass.sum()
        mean = mass @ x
        moments = float(mean), float(np.sqrt(mass @ (x - mean) ** 2))
        z = _scores(np.cumsum(mass) - mass / 2)
        nodes = np.unique(np.searchsorted(z, np.linspace(z[0], z[-1], 1000)))
        nodes = np.union1d(nodes, np.maximum(nodes - 1, 0))  # both sides of a gap between modes
        return cls(x[nodes], z[nodes], moments)

    @classmethod
    def from_cdf(
        cls, cdf: Callable[[np.ndarray], np.ndarray], x: np.ndarray, moments: tuple[float, float]
    ) -> Self:
        """Bisect between the nodes `x` until interpolation is good, at whatever scale it takes."""
        z = _scores(cdf(x))
        rough = np.arange(len(x) - 1)
        while len(rough):
            middle = (x[rough] + x[rough + 1]) / 2
            z_middle = _scores(cdf(middle))
            error = np.abs(z_middle - (z[rough] + z[rough + 1]) / 2)
            again = (error > 0.004) | (z[rough + 1] - z[rough] > 0.5)
            again &= ndtr(z[rough + 1]) - ndtr(z[rough]) > 1e-4
            again &= (x[rough] < middle) & (middle < x[rough + 1])
            x, z = np.insert(x, rough + 1, middle), np.insert(z, rough + 1, z_middle)
            left = (rough + np.arange(len(rough)))[again]
            rough = np.sort(np.concatenate([left, left + 1]))
        return cls(x, z, moments)


@dataclass(frozen=True, eq=False)
class WholeNumbers:
    """A distribution on whole numbers, with the methods of a frozen SciPy one.

    `mass[i]` is shared evenly among the numbers above `edges[i]`, up to `edges[i + 1]`. A tail
    that goes on past the table may leave fewer than two `finite_moments`.
    """

    edges: np.ndarray
    mass: np.ndarray
    finite_moments: int = 2

    @property
    def middles(self) -> np.ndarray:
        return self.edges[:-1] + (np.diff(self.edges) + 1) / 2

    @cached_property
    def _cumulative(self) -> np.ndarray:
        sums = np.r_[0.0, np.cumsum(self.mass)]
        return sums / sums[-1]

    def pmf(self, x: Any) -> Any:
        each = np.r_[0.0, self.mass / np.diff(self.edges), 0.0]
        return each[np.searchsorted(self.edges, x)] * (np.floor(x) == x)

    def cdf(self, x: Any) -> Any:
        return np.interp(np.floor(x), self.edges, self._cumulative)

    def sf(self, x: Any) -> Any:
        return np.interp(np.floor(x), self.edges, np.r_[np.cumsum(self.mass[::-1])[::-1], 0.0])

    def ppf(self, q: Any) -> Any:
        q = np.maximum(q, UNDERFLOW)
        i = np.minimum(np.searchsorted(self._cumulative, q), len(self.mass)) - 1
        share = (q - self._cumulative[i]) / (self._cumulative[i + 1] - self._cumulative[i])
        return self.edges[i] + np.ceil(share * (self.edges[i + 1] - self.edges[i]))

    def interval(self, confidence: float) -> tuple[Any, Any]:
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)

    def rvs(self, size: Any = None, random_state: Any = None) -> Any:
        return self.ppf(np.random.default_rng(random_state).random(size))

    def mean(self) -> float:
        return float(self.mass @ self.middles) if self.finite_moments >= 1 else np.inf

    def std(self) -> float:
        if self.finite_moments < 2:
            return np.inf
        within = (np.diff(self.edges) ** 2 - 1) / 12
        return float(np.sqrt(self.mass @ ((self.middles - self.mean()) ** 2 + within)))


def is_discrete(marginal: object) -> bool:
    """SciPy's discrete distributions have a `pmf`, and its continuous ones do not."""
    return hasattr(marginal, "pmf")


def are_whole(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all() and (values % 1 == 0).all())


def whole_bins(low: float, high: float, most: int) -> np.ndarray:
    """Edges of bins that each hold equally many whole numbers: one, if `most` bins allow it."""
    count = high - low + 1
    width = np.ceil(count / most)
    return low - 0.5 + width * np.arange(np.ceil(count / width) + 1)


def _scores(probability: np.ndarray) -> np.ndarray:
    return ndtri(np.clip(probability, _EDGE, 1 - _EDGE))


def resolve(
    log_density: Callable[[np.ndarray], np.ndarray], low: float, high: float
) -> tuple[np.ndarray, np.ndarray]:
    """An even grid, and the log density on it, fine enough for the trapezoid rule.

    The variable is a logarithm. The grid keeps every peak, and as much of the upper tail as the
    mean of its exponential needs.
    """
    grid = np.arange(low, high + 1.0)
    for _ in range(40):
        values = log_density(grid)
        tilted = values + grid
        # A narrow peak between two nodes is higher than either, by up to an eighth of the bend.
        bend = np.pad(-np.diff(np.maximum(values, values.max() - 1e9), 2), 1)
        is_peak = np.pad((values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:]), 1)
        highest = values + np.where(is_peak, bend / 8, 0)
        kept = np.flatnonzero(
            (highest > values.max() - _NEGLIGIBLE) | (tilted > tilted.max() - _NEGLIGIBLE / 2)
        )
        span = slice(max(kept[0] - 1, 0), kept[-1] + 2)
        grid, values = grid[span], values[span]
        curvature = np.abs(np.diff(values, 2))[values[1:-1] > values.max() - 5].max(initial=0)
        if curvature < 0.5 and len(grid) > 3:
            break
        splits = int(np.clip(np.ceil(np.sqrt(curvature / 0.4)), 2, 16))
        grid = np.linspace(grid[0], grid[-1], splits * (len(grid) - 1) + 1)
    return grid, values


PROBABILITIES = {
    "q2_5": 0.025,
    "q5": 0.05,
    "q16": 0.16,
    "median": 0.5,
    "q84": 0.84,
    "q95": 0.95,
    "q97_5": 0.975,
}


@dataclass(frozen=True)
class Estimate:
    """The moments of one number, and the ends of its central 68%, 90% and 95% intervals.

    The quantiles of a whole number are of type `int`.
    """

    mean: float
    sd: float
    q2_5: float
    q5: float
    q16: float
    median: float
    q84: float
    q95: float
    q97_5: float

    @property
    def is_whole(self) -> bool:
        return isinstance(self.median, int)

    @property
    def spread(self) -> float:
        """Half the 68% interval: the sd of a normal, and finite for any distribution.

        Each whole number counts as an interval of length 1.
        """
        return (self.q84 - self.q16 + (1 if self.is_whole else 0)) / 2

    @classmethod
    def of(cls, source: Marginal | np.ndarray, *, discrete: bool = False) -> Self:
        """Summarise a distribution, or an array of draws, which may be of a `discrete` variable."""
        levels = np.array(list(PROBABILITIES.values()))
        with np.errstate(all="ignore"):
            if isinstance(source, np.ndarray):
                ends = np.quantile(source, levels, method="inverted_cdf" if discrete else "linear")
            else:
                ends, discrete = source.ppf(levels), is_discrete(source)
            number = int if discrete and are_whole(ends) else float
            return cls(float(source.mean()), float(source.std()), *map(number, flushed(ends)))
