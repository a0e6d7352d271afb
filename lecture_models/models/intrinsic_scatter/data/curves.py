"""A column's likelihood, as a curve over each row's fitted quantity, and as normal cells."""

from typing import NamedTuple

import numpy as np

from lecture_models.models.categories import combinations
from lecture_models.models.intrinsic_scatter.data.cell_fit import (
    NEAR,
    Fit,
    Shape,
    fit_cells,
    fit_rise,
    nearest_cell,
)
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION, UPPER_LIMIT, Readings

MOST_CELLS = 6
ACCURACY = 0.015
"""The rms error of a row's log likelihood, once the scatter has blurred it, that is let pass."""


class Cells(NamedTuple):
    """On the fitted scale. A cell whose `side` is not 0 has the likelihood of such a limit."""

    log_weight: np.ndarray
    centre: np.ndarray
    variance: np.ndarray
    side: np.ndarray


class Curves:
    """The curves of one column. `steps` suit only y, since a limit on x cannot be integrated."""

    def __init__(self, readings: Readings, *, steps: bool) -> None:
        value, sd, self._steps = readings.value, readings.sd, steps
        self._location, self._scale, log_step, origin = value, sd, 0.0, 1.0
        if readings.is_log:
            reference = np.where(readings.side == UPPER_LIMIT, value, np.maximum(value, sd))
            log_step, origin = sd / reference, value / reference
            self._location, self._scale = np.log10(reference), log_step / np.log(10)
        share, bow = readings.about_the_value()
        skew = np.where(readings.side == DETECTION, readings.skew, 0.0)
        _, *numbers = np.broadcast_arrays(value, log_step, origin, share, bow, skew, readings.side)
        self._has_shares = bool(np.any(share)) and not readings.is_log
        table = np.transpose([*map(_rounded, numbers), _reach(readings, skew)])
        self._which = combinations(table.T, len(table))
        shapes = table[np.unique(self._which, return_index=True)[1]]
        self._shapes = [Shape(*shape) for shape in shapes.tolist()]

    def nearest(self) -> Cells:
        """Each row as one cell."""
        cells = np.hstack([nearest_cell(shape, self._steps).cells for shape in self._shapes])
        return self._on_fitted_scale(cells[:, self._which], 1)

    def rises(self, count: int) -> Cells:
        """Each row's `fit_rise`, in arrays of shape (step, row)."""
        cells = np.stack([fit_rise(shape, count).cells for shape in self._shapes], axis=-1)
        return self._on_fitted_scale(cells.take(self._which, axis=-1), 1)

    def error_of_nearest(self, blur: float) -> float:
        """The rms over the rows, once a normal of variance `blur` has smoothed the curves."""
        errors = np.array([nearest_cell(shape, self._steps).error for shape in self._shapes])
        return float(np.sqrt(np.mean((errors[self._which] * self._unblurred(blur) ** 1.5) ** 2)))

    def cells(self, blur: float) -> tuple[np.ndarray, Cells]:
        """As few cells as each row needs: how many that is, and all of them in the rows' order."""
        share, tried = self._unblurred(blur), np.zeros(len(self._which), int)
        pending = np.arange(len(tried))
        for count in range(1, MOST_CELLS + 1):
            tried[pending] = count
            shapes, which = np.unique(self._which[pending], return_inverse=True)
            errors = np.array([self._fit(shape, count).error for shape in shapes.tolist()])
            pending = pending[~(errors[which] * share[pending] ** (1 + count / 2) <= ACCURACY)]
        kinds, kind = np.unique(self._which * MOST_CELLS + tried - 1, return_inverse=True)
        fits = [self._fit(k // MOST_CELLS, k % MOST_CELLS + 1).cells for k in kinds.tolist()]
        sizes = np.array([cells.shape[1] for cells in fits])
        counts, cells = sizes[kind], np.hstack(fits)[:, runs(sizes, kind)]
        return counts, self._on_fitted_scale(cells, counts)

    def _fit(self, shape: int, count: int) -> Fit:
        return fit_cells(self._shapes[shape], count, self._steps)

    def _unblurred(self, blur: float) -> np.ndarray:
        """The curve's share of the blurred variance. Skewness shrinks as its 1.5th power."""
        variance = np.maximum(self.nearest().variance, 1e-300)
        if self._has_shares:  # a value that fell near zero has a small error only in the table
            variance = np.maximum(variance, np.median(variance))
        return np.maximum(variance / (variance + blur), 1e-12)

    def _on_fitted_scale(self, cells: np.ndarray, counts: np.ndarray | int) -> Cells:
        log_weight, centre, variance, side = cells
        location, scale = np.repeat(self._location, counts), np.repeat(self._scale, counts)
        # A bump's weight is an area, and a step's a height. An exact reading has just one bump.
        log_area = np.log(scale, out=np.zeros(side.shape), where=(side == 0) & (scale > 0))
        centre, variance = location + scale * centre, scale**2 * variance
        return Cells(log_weight + log_area, centre, variance, side.astype(np.int8))


def runs(sizes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """For runs of these `sizes` that lie end to end: the places of the `chosen` ones, in turn."""
    lengths = sizes[chosen]
    shifts = np.cumsum(sizes)[chosen] - np.cumsum(lengths)
    return np.arange(lengths.sum()) + np.repeat(shifts, lengths)


def _reach(readings: Readings, skew: np.ndarray) -> np.ndarray:
    """A long tail matters as far as the column's own values go, or until it is five sd down."""
    if readings.is_log:
        return np.full(len(readings.value), NEAR)
    with np.errstate(divide="ignore", invalid="ignore"):
        to_the_rest = np.abs(readings.value - np.median(readings.value)) + readings.value.std()
        to_five_sd = 5 * np.exp(3 * np.abs(skew)) / np.maximum(1 - 5 * readings.far_share, 0)
        wanted = np.fmin(to_the_rest / readings.sd, to_five_sd / 2)
    return NEAR * 2.0 ** np.ceil(np.log2(np.clip(wanted / NEAR, 1, 2**10)))


def _rounded(numbers: np.ndarray) -> np.ndarray:
    """To a part in about a hundred, so that a large table has few shapes, unless all are alike."""
    if np.ptp(numbers) <= 1e-12:
        return np.full(len(numbers), np.round(numbers[0], 10), float)
    mantissa, exponent = np.frexp(np.where(np.abs(numbers) < 1e-3, 0.0, numbers))
    return np.ldexp(np.round(64 * mantissa) / 64, exponent)
