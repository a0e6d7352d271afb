"""Reading a column as numbers, flags, limits or labels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from lecture_models.core.errors import DataError
from lecture_models.tables import notation
from lecture_models.tables.column import Column, refusal
from lecture_models.tables.lookup import Cells, ColumnLike, find_cells
from lecture_models.tables.notation import TRUTHS
from lecture_models.tables.quantities import read_quantities

CHARACTERS_SHOWN = 40
SIGNS = {"<=": -1, "<": -1, "≤": -1, ">=": 1, ">": 1, "≥": 1}


def numbers(table: Any, spec: ColumnLike | Column, role: str) -> Column:
    """Read a column of finite numbers.

    Parameters
    ----------
    table : data frame, Astropy table, structured array, mapping or None
        Where to look for a name.
    spec : str or array-like
        The column's values, or its name: exact, or else but for case and padding.
    role : str
        The argument that the column was given for, such as ``"y_err"``.

    Returns
    -------
    Column

    Raises
    ------
    DataError
        If there is no such column, or a cell is text, ambiguous or infinite.
    """
    return spec if isinstance(spec, Column) else _numbers(find_cells(table, spec, role))


def bounded_numbers(table: Any, spec: ColumnLike | Column, role: str) -> tuple[Column, np.ndarray]:
    """Read a column as `numbers` does, but allow limits typed as ``<3.2`` or ``>3.2``.

    Returns
    -------
    column : Column
        The numbers without their signs.
    sides : numpy.ndarray of int8
        -1 for an upper limit, +1 for a lower limit and 0 for a measurement.
    """
    if isinstance(spec, Column):
        return spec, np.zeros(len(spec.values), dtype=np.int8)
    cells = find_cells(table, spec, role)
    sides = np.zeros(len(cells.series), dtype=np.int8)
    if _is_numeric(cells):
        return _numbers(cells), sides
    text = notation.tidy(cells.series)
    for sign, side in SIGNS.items():
        sides[text.str.startswith(sign).to_numpy()] = side
    bare = text.str.replace(rf"^(?:{'|'.join(SIGNS)})\s*([-+.,0-9])", r"\1", regex=True)
    return _from_text(cells, bare), sides


def flags(table: Any, spec: ColumnLike, role: str) -> Column:
    """Read a column of 0/1, true/false, yes/no, y/n or t/f as 1.0, 0.0 and NaN.

    The parameters are those of `numbers`.
    """
    return _coded(
        find_cells(table, spec, role),
        TRUTHS,
        f"Outcomes are 0/1, true/false or yes/no. {notation.LEAVE_OUT}",
    )


def limit_flags(table: Any, spec: ColumnLike, role: str, sign: Literal["<", ">"]) -> Column:
    """Read a column that says which rows are limits of the kind `sign`.

    Returns
    -------
    Column
        1.0 where a cell is true or holds `sign`, -1.0 where it holds the opposite sign, and 0.0
        where it is false, empty or "=".
    """
    codes = TRUTHS | {"=": 0.0} | {mark: float(side * SIGNS[sign]) for mark, side in SIGNS.items()}
    cells = find_cells(table, spec, role)
    if (is_error := cells.series.astype("str").str.fullmatch(notation.SPREADSHEET_ERROR)).any():
        fault = "is a spreadsheet's error or a formula with no value, and so marks nothing"
        raise _refusal(cells, is_error.to_numpy(bool), fault, "--where leaves such rows out.")
    remedy = f"A limit is 1, true, yes or {sign}. For another mark, give {role}='COL=MARK'."
    column = _coded(cells, codes, remedy)
    return replace(column, values=np.nan_to_num(column.values))


def labels(table: Any, spec: ColumnLike, role: str) -> np.ndarray:
    """Read a column as one str per row: "" if it is empty, and whole numbers without ".0".

    The parameters are those of `numbers`.
    """
    series = find_cells(table, spec, role).series
    text = series.astype("str").fillna("").str.strip()
    if not isinstance(series.dtype, pd.StringDtype):
        text = text.str.replace(r"^(-?[0-9]+)\.0$", r"\1", regex=True)
    return text.to_numpy(dtype=object, copy=True)


def _is_numeric(cells: Cells) -> bool:
    return cells.series.dtype.kind in "biuf"


def _numbers(cells: Cells) -> Column:
    if _is_numeric(cells):
        return _finite(cells, cells.series.to_numpy(dtype=float, copy=True))
    return _from_text(cells, notation.tidy(cells.series))


def _from_text(cells: Cells, text: pd.Series) -> Column:
    try:
        values, bars, unit, note = read_quantities(text, cells.decimal)
    except notation.Unreadable as error:
        raise _refusal(cells, error.cells, error.fault, error.remedy) from None
    notes = [f"Column {cells.name!r} {note}"] if note else []
    rows = replace(cells.rows, notes=(*cells.rows.notes, *notes))
    return replace(_finite(cells, values), rows=rows, unit=unit or cells.unit, bars=bars)


def _finite(cells: Cells, values: np.ndarray) -> Column:
    column = Column(cells.name, values, cells.rows, cells.unit, as_is=cells.as_is)
    column.require(np.isfinite(values), "is not finite", notation.LEAVE_OUT)
    return column


def _coded(cells: Cells, codes: Mapping[str, float], remedy: str) -> Column:
    if _is_numeric(cells):
        values = cells.series.to_numpy(dtype=float, copy=True)
        unknown = ~(np.isnan(values) | (values == 0) | (values == 1))
    else:
        text = notation.tidy(cells.series).str.replace(r"^([01])[.,]0+$", r"\1", regex=True)
        values = text.map(codes).to_numpy(dtype=float, copy=True)
        unknown = np.isnan(values) & (text != "").to_numpy()
    if unknown.any():
        raise _refusal(cells, unknown, "is neither true nor false", remedy)
    return Column(cells.name, values, cells.rows)


def _refusal(cells: Cells, bad: np.ndarray, fault: str, remedy: str) -> DataError:
    cell = str(cells.series.iloc[bad.argmax()]).strip()
    if len(cell) > CHARACTERS_SHOWN:
        cell = cell[:CHARACTERS_SHOWN] + "…"
    shown = cell.removesuffix(".0") if _is_numeric(cells) else repr(cell)
    return refusal(cells.name, cells.rows, bad, f"{shown} {fault}", remedy)
