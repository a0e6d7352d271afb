"""Errors that were computed from the measured values, and so are tied to their noise.

Taken as known, such errors give more weight to the rows that happened to fall low, which bends the
line. The tie is found, and the error is then made to follow the true value in the same way.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial, legendre

from lecture_models.models.categories import combinations
from lecture_models.models.intrinsic_scatter.data.measurements import within_levels
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION, Readings
from lecture_models.models.intrinsic_scatter.data.stated_errors import MOST_PERCENT, StatedErrors

_LEAST_ROWS = 12  # to tell a curve from chance
_MOST_ROWS = 20_000  # that are looked at
_TIGHT = 0.3  # of the spread about the curve that errors computed from the true values would have
_LIKELY, _CERTAIN = 2.0, 3.5  # in standard errors
_POWERS = 0.25, 1.5  # a loose tie is believed only if it is like a percentage, or like √counts
_SPAN = 3.0  # and if the values are sizes: positive, and spanning this factor
_FEW = 0.05  # of the rows: so few limits, or values below zero, do not hide a tie
_SMALL = 0.05  # the quantile of the errors that stands for the noise near zero
_SINGLE = 1e-6  # the relative rounding of single precision, or of a chain of conversions


def with_ties(
    readings: Sequence[Readings],
    errors: Sequence[StatedErrors],
    codes: Sequence[np.ndarray],
    *,
    is_selected: bool,
) -> tuple[list[Readings], list[str]]:
    """Each column with any tie in its error law, and notes on those.

    `errors` are of the last columns, and `codes` are the rows' levels in each factor or group.
    """
    found, notes = list(readings), []
    for place, stated in enumerate(errors, len(readings) - len(errors)):
        if stated.form.kind in ("sd", "variance"):
            column = readings[place]
            others = _Others([other.value for other in readings if other is not column], codes)
            is_cut = is_selected or np.mean(column.side != DETECTION) > _FEW
            found[place], said = _tied(stated.of.name, column, others, is_cut=bool(is_cut))
            notes += said
    return found, notes


class _Others(NamedTuple):
    """The columns that may explain one column's values."""

    numbers: Sequence[np.ndarray]
    codes: Sequence[np.ndarray]

    def unexplained(self, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, int]:
        """The residuals of (row, column) values, and their degrees of freedom."""
        terms = []
        for other in self.numbers:
            along = np.log(other[rows]) if other.min() > 0 else other[rows]
            along = (along - along.mean()) / (np.abs(along - along.mean()).max() or 1.0)
            terms += list(legendre.legvander(along, _degree(rows)).T[1:])
        cell = combinations((codes[rows] for codes in self.codes), len(rows))
        within = [within_levels(values, cell) for values in (*columns.T, *terms)]
        columns, basis = np.split(np.transpose(within), [columns.shape[1]], axis=1)
        fit, _, rank, _ = np.linalg.lstsq(basis, columns)
        return columns - basis @ fit, int(len(rows) - rank - cell.max() - 1)


def _degree(rows: np.ndarray) -> int:
    return 3 if len(rows) < 50 else 5


def _tied(
    name: str, readings: Readings, others: _Others, *, is_cut: bool
) -> tuple[Readings, list[str]]:
    """Where values are cut by limits or selection, large errors go with large values anyway."""
    seen = np.broadcast_to(readings.side == DETECTION, readings.value.shape)
    value, sd = readings.value, readings.sd
    if readings.is_log:  # a flux below zero is nowhere near its true value
        seen = seen & (value > 0)
    rows = np.flatnonzero(seen)[:: np.count_nonzero(seen) // _MOST_ROWS + 1]
    if not len(rows) or np.ptp(sd[rows]) == 0:
        return readings, []
    if (share := _constant_share(value[rows], sd[rows])) is not None:
        note = (
            f"The errors of '{name}' are {100 * share:.3g}% of its values, to within rounding, and "
            "are taken as that share of the true values."
        )
        return replace(readings, floor=np.where(seen, 0.0, sd), share=share * seen), [note]
    rows = rows[sd[rows] > 0]
    if not others.numbers or len(rows) < _LEAST_ROWS or np.ptp(sd[rows]) == 0:
        return readings, []
    if curve := _along_a_curve(value, sd, rows):
        (growth, bow), how = curve, "are a function of its measured values"
    elif not is_cut and (power := _by_a_power(value, sd, rows, others)) is not None:
        growth, bow = power, np.zeros(len(value))
        how = "rise and fall with its measured values, beyond what the other columns explain"
    else:
        return readings, []
    most = MOST_PERCENT / 100
    share = np.clip(growth * sd, -most, most) * seen
    bow = np.clip(bow, -(share**2), most**2 - share**2) * seen  # so the variance is convex
    note = f"The errors of '{name}' {how}, and are taken to follow the true values in the same way."
    return replace(readings, floor=sd - share * value, share=share, bow=bow, anchor=value), [note]


def _constant_share(value: np.ndarray, sd: np.ndarray) -> float | None:
    size = np.abs(value)
    share = np.sum(sd) / (np.sum(size) or 1.0)
    if not size.all() or np.median(np.abs(sd / size / share - 1)) > 0.2:  # the usual case
        return None
    of_sd, of_value = _half_units(sd), _half_units(value)
    least, most = np.max((sd - of_sd) / (size + of_value)), np.min((sd + of_sd) / (size - of_value))
    is_resolved = len(np.unique(sd)) > 2 and np.ptp(sd) > 3.9 * np.median(of_sd)
    if not (least <= most and is_resolved and share <= MOST_PERCENT / 100):
        return None
    return float(np.clip(share, least, most))


def _half_units(values: np.ndarray) -> np.ndarray:
    """The most that rounding can have moved each: to the column's decimals, or to its digits."""
    size = np.abs(values)
    first = 10.0 ** np.floor(np.log10(np.maximum(size, _SINGLE * size.max())))
    found = _SINGLE * size
    for unit in first, first.max():
        for digits in range(8):
            multiples = size / unit * 10**digits
            if np.abs(multiples - np.round(multiples)).max() < 1e-6:
                found = np.maximum(found, unit / 10**digits / 2 * (1 + 1e-9))
                break
    return found


def _along_a_curve(
    value: np.ndarray, sd: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """sd′ / sd and sd · sd″, if the errors lie on a smooth curve through the measured values."""
    if len(np.unique(value[rows])) < _LEAST_ROWS:
        return None
    is_size, log_sd = value.min() > 0, np.log(sd[rows])
    along = np.log(value) if is_size else value
    curve, _ = Polynomial.fit(along[rows], log_sd, _degree(rows), full=True)  # so no rank warning
    first, second = (curve.deriv(order)(along.clip(*curve.domain)) for order in (1, 2))
    unit = value if is_size else 1.0
    growth, bow = first / unit, (second + first**2 - is_size * first) * (sd / unit) ** 2
    left = np.std(log_sd - curve(along[rows]), ddof=len(curve))

    # A percentage and a floor in quadrature make a V through zero, but their variance is smooth.
    variance, _ = Polynomial.fit(value[rows], sd[rows] ** 2, 2, w=sd[rows] ** -2, full=True)
    if (misfit := np.std(variance(value[rows]) / sd[rows] ** 2, ddof=3) / 2) < left:
        growth, left = variance.deriv()(value) / (2 * sd.clip(sd[rows].min()) ** 2), misfit
        bow = variance.deriv(2)(value) / 2 - (growth * sd) ** 2
    return (growth, bow) if left < _TIGHT * np.median(np.abs(growth * sd)[rows]) else None


def _by_a_power(
    value: np.ndarray, sd: np.ndarray, rows: np.ndarray, others: _Others
) -> np.ndarray | None:
    """The same, if the errors go as a power of the part of the value that `others` leave."""
    if np.mean(value[rows] <= 0) > _FEW:
        return None
    size = np.hypot(value, np.quantile(sd[rows], _SMALL))  # which noise cannot bring near zero
    if size[rows].max() < _SPAN * size[rows].min():
        return None
    logs = np.log([size[rows], sd[rows]]).T
    left, freedom = others.unexplained(logs, rows)
    of_value, of_sd = left.T
    if freedom < 6 or (information := of_value @ of_value) < 1e-12:
        return None
    power = of_value @ of_sd / information
    error = np.sqrt(np.sum((of_sd - power * of_value) ** 2) / (freedom - 1) / information)

    if not max(_POWERS[0], _CERTAIN * error) < power <= _POWERS[1]:
        return None

    # A floor in the errors, or errors from the true values, make the power vary along the line.
    expected = logs[:, 0] - of_value
    middle = expected @ of_value**2 / information
    bend = of_value * (expected - middle)
    trend = bend @ of_sd / (bend @ bend or 1.0)
    if abs(trend) * np.linalg.norm(bend) > _LIKELY * error * np.sqrt(information):
        along = np.log(size)
        along[rows] = expected
        power = np.clip(power + trend * (along - middle), 0, _POWERS[1])
    return power * value / size**2
