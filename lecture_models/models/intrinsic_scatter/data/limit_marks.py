"""Which cells are upper or lower limits, however the table marks them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lecture_models import tables
from lecture_models.core.errors import DataError
from lecture_models.models.fields import column_names
from lecture_models.models.intrinsic_scatter.data.readings import (
    DETECTION,
    LOWER_LIMIT,
    UPPER_LIMIT,
    Readings,
)
from lecture_models.tables import Column
from lecture_models.tables.lookup import find_cells

if TYPE_CHECKING:
    from lecture_models.models.intrinsic_scatter import IntrinsicScatter


def sides(given: IntrinsicScatter, y: Column, typed: np.ndarray) -> np.ndarray:
    claims = [typed, _journal_limits(given.table, y)]
    for role, sign, side in ("upper_limit", "<", UPPER_LIMIT), ("lower_limit", ">", LOWER_LIMIT):
        if (spec := getattr(given, role)) is not None:
            flags = _flags(given.table, spec, role, sign)
            tables.complete_rows([y], [flags])
            claims.append(side * flags.values)
    upper, lower = np.min(claims, axis=0) < 0, np.max(claims, axis=0) > 0
    y.require(~(upper & lower), "is marked as both an upper and a lower limit", "Keep one mark.")
    return lower.astype(np.int8) - upper


def _flags(table: Any, spec: Any, role: str, sign: Any) -> Column:
    """1 for a limit of this kind, and −1 for the opposite kind. ``COL=VALUE`` names the mark."""
    if isinstance(spec, str) and "=" in spec and spec not in column_names(table):
        name, _, mark = spec.rpartition("=")
        marks = tables.labels(table, name, role) == mark.strip()
        if not marks.any():
            raise DataError(f"No cell of '{name}' is {mark.strip()!r}, which {role} looks for.")
        return Column(name, 1.0 * marks)
    cells = find_cells(table, spec, role)
    if cells.series.dtype.kind not in "if" or not (cells.series == -1).any():
        return tables.limit_flags(table, spec, role, sign)
    flags = tables.numbers(table, spec, role)
    # With no 1 beside it, −1 could mean either kind.
    is_known = np.isin(flags.values, [0, 1, -1] if (flags.values == 1).any() else [0])
    remedy = f"Say which value marks which limit, as in {role}='{flags.name}=-1'."
    flags.require(is_known, "is no plain mark of a limit", remedy)
    return replace(flags, values=np.nan_to_num(flags.values))


def _journal_limits(table: Any, column: Column) -> np.ndarray:
    """The sides that a journal's table gives, as < or >, in a column named l_ and the name."""
    try:
        marks = tables.labels(table, f"l_{column.name}", "limits")
    except DataError:
        marks = np.empty(0)
    if len(marks) != len(column.values):
        return np.zeros(len(column.values), np.int8)
    return np.isin(marks, [">", ">="]).astype(np.int8) - np.isin(marks, ["<", "<="])


def without_limits(table: Any, x: list[Column]) -> tuple[list[Column], tuple[str, ...]]:
    """A limit on x is no value of x, so its cell counts as empty."""
    limits = [_journal_limits(table, column) != 0 for column in x]
    pairs = list(zip(x, limits, strict=True))
    notes = (
        f"Column 'l_{c.name}' marks {where.sum():,} values of '{c.name}' as limits. Limits on x "
        "cannot be fitted, so those cells count as empty."
        for c, where in pairs
        if where.any()
    )
    return [filled(c, where, np.nan) for c, where in pairs], tuple(notes)


def filled(column: Column, where: np.ndarray, value: float) -> Column:
    if len(column.values) != len(where) or not where.any():
        return column
    return replace(column, values=np.where(where, value, column.values))


def with_blank_errors_filled(y: Readings) -> tuple[Readings, tuple[str, ...]]:
    """A limit whose error is blank takes the detections' median. The note counts the limits."""
    if not np.any(y.side):
        return y, ()
    kinds = DETECTION, UPPER_LIMIT, LOWER_LIMIT
    detections, upper, lower = (np.sum(y.side == side) for side in kinds)
    note = f"Detections: {detections:,}. Upper limits: {upper:,}. Lower limits: {lower:,}."
    if (blank := np.isnan(y.sd)).any():
        note += f" Limits with a blank error ({blank.sum():,}) take the detections' median error."
        unit = np.maximum(y.value, np.nan_to_num(y.sd)) if y.is_log else 1.0
        floor = np.where(blank, unit * np.median((y.sd / unit)[y.side == DETECTION]), y.floor)
        law = {name: np.nan_to_num(getattr(y, name)) for name in ("share", "bow", "skew")}
        y = replace(y, floor=floor, **law)
    return y, (note,)
