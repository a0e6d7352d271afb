"""The rows of a fit, checked and on the fitted scale."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from lecture_models.models.categories import Categories
from lecture_models.models.intrinsic_scatter.data.curves import Curves
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION, Readings
from lecture_models.models.intrinsic_scatter.data.thresholds import Cut


def within_levels(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each value less the mean of those with the same code."""
    return values - np.bincount(codes, values)[codes] / np.bincount(codes)[codes]


@dataclass(frozen=True, eq=False)
class Measurements:
    """Arrays with one entry a row; `x` and `x_var` have one column a predictor.

    `readings` are the columns as they were given: each predictor, and then y. The first five arrays
    are the normal errors that come nearest to those, on the fitted scale.
    """

    x: np.ndarray
    y: np.ndarray
    x_var: np.ndarray
    """It has no columns when x is exact."""
    y_var: np.ndarray
    side: np.ndarray
    """Where the measurement lies against `y`."""
    readings: tuple[Readings, ...]
    weight: np.ndarray
    """1, but in a subset that stands for a larger table."""
    position: np.ndarray
    name_at: Callable[[int], str]
    x_names: tuple[str, ...]
    y_name: str
    logged: tuple[bool, ...]
    """For each of the `readings`, whether its logarithm is fitted."""
    correlations: Mapping[tuple[int, int], np.ndarray] = field(default_factory=dict)
    """Of the errors of two `readings`, by their places in rising order."""
    factors: tuple[Categories, ...] = ()
    """Those whose levels after the first are the last predictors, as columns of 0 and 1."""
    groups: Categories | None = None
    """The levels whose offsets are integrated out."""
    threshold: Cut | None = None
    """Under selection, the limit that each row's y had to pass."""
    notes: tuple[str, ...] = ()
    units: Mapping[str, Any] = field(default_factory=dict)
    """Of the columns that came with one, by name."""

    @classmethod
    def of(cls, readings: Sequence[Readings], **rest: Any) -> Self:
        return cls(**_nearest_normals(readings), readings=tuple(readings), **rest)

    def reread(self, readings: Sequence[Readings]) -> Self:
        return replace(self, **_nearest_normals(readings), readings=tuple(readings))

    def __len__(self) -> int:
        return len(self.y)

    @property
    def noisy(self) -> bool:
        """Whether x has errors."""
        return self.x_var.shape[1] > 0

    @property
    def censored(self) -> bool:
        return bool(self.side.any())

    @property
    def detections(self) -> Self:
        return self.take(self.side == DETECTION) if self.censored else self

    @property
    def numeric(self) -> int:
        """How many of the predictors, from the first, are no factor's."""
        return len(self.x_names) - sum(len(factor.levels) - 1 for factor in self.factors)

    def covariance(self, a: int, b: int) -> np.ndarray:
        """Of the errors of two different readings."""
        correlation = self.correlations.get((min(a, b), max(a, b)))
        if correlation is None:
            return np.zeros(len(self))
        variances = [*self.x_var.T, self.y_var]
        return correlation * np.sqrt(variances[a]) * np.sqrt(variances[b])

    @property
    def x_titles(self) -> list[str]:
        pairs = zip(self.x_names, self.logged, strict=False)
        return [f"log10 {name}" if is_log else name for name, is_log in pairs]

    @property
    def y_title(self) -> str:
        return f"log10 {self.y_name}" if self.logged[-1] else self.y_name

    def names(self) -> list[str]:
        """Each row's label, or else its place in the table."""
        return [self.name_at(int(position)) for position in self.position]

    def take(self, rows: Any) -> Self:
        arrays = "x", "y", "x_var", "y_var", "side", "weight", "position"
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in arrays},
            readings=tuple(column.take(rows) for column in self.readings),
            correlations={pair: values[rows] for pair, values in self.correlations.items()},
            factors=tuple(factor.take(rows) for factor in self.factors),
            groups=self.groups and self.groups.take(rows),
            threshold=self.threshold and self.threshold.take(rows),
        )

    def thinned(self, most: int) -> Self:
        """Up to `most` rows, drawn at random but always the same."""
        if len(self) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self), most, replace=False)))

    def as_measured(self) -> Self:
        """With each value where the table has it, and not at its nearest normal's centre."""
        centres, sides = [*self.x.T, self.y], [DETECTION] * len(self.x_names) + [self.side]
        *x, y = map(_measured, self.readings, centres, sides, strict=True)
        return replace(self, x=np.reshape(x, self.x.T.shape).T, y=y)


def _measured(readings: Readings, centre: np.ndarray, side: Any) -> np.ndarray:
    """A reading that is too faint for its logarithm to mean much stays at its nearest cell."""
    if not readings.is_log:
        return readings.value
    return np.log10(
        readings.value, out=centre.copy(), where=(readings.value > 0) & (side == readings.side)
    )


def nearest_normal(readings: Readings, *, steps: bool) -> tuple[np.ndarray, ...]:
    """Each row's centre, variance and side on the fitted scale."""
    if readings.is_normal:
        value, sd, side = np.broadcast_arrays(readings.value, readings.floor, readings.side)
        return value, sd**2, side.astype(np.int8)
    return Curves(readings, steps=steps).nearest()[1:]


def _nearest_normals(readings: Sequence[Readings]) -> dict[str, Any]:
    y, y_var, side = nearest_normal(readings[-1], steps=True)
    x, x_var = np.empty((2, len(readings) - 1, len(y)))
    for j, column in enumerate(readings[:-1]):
        x[j], x_var[j], _ = nearest_normal(column, steps=False)
    x_var = x_var if x_var.any() else x_var[:0]
    return {"x": x.T, "y": y, "x_var": x_var.T, "y_var": y_var, "side": side}
