"""Finding a column in any kind of table, or taking it from any kind of array."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lecture_models.core.errors import DataError
from lecture_models.tables.limits import require_few_rows
from lecture_models.tables.notation import Decimal
from lecture_models.tables.rows import RowNames

type ColumnLike = str | ArrayLike
"""A column's name, or its values: a list, an array, a Series or an Astropy column."""

NAMES_LISTED = 20


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as it was given, before its cells are interpreted."""

    name: str
    series: pd.Series
    rows: RowNames
    decimal: Decimal
    unit: Any
    as_is: bool


def find_cells(table: Any, spec: ColumnLike, role: str) -> Cells:
    """The cells that `spec` names in `table`, or that it holds itself."""
    if isinstance(spec, str):
        keys, place = _keys(table, spec, role), column_place(table, spec, role)
        name = str(keys[place])
        data = table.iloc[:, place] if isinstance(table, pd.DataFrame) else table[keys[place]]
    else:
        own_name = getattr(spec, "name", None) or getattr(getattr(spec, "info", None), "name", None)
        name, data = own_name if isinstance(own_name, str) else role, spec
    noted: dict[Any, Any] = (
        data.attrs
        if isinstance(data, pd.Series)
        else {"units": {name: getattr(data, "unit", None)}}
    )
    decimal, unit = noted.get("decimal", "."), noted.get("units", {}).get(name)
    return Cells(
        name, as_series(data, name), RowNames.of(data), decimal, unit, noted.get("as_is", False)
    )


def column_place(table: Any, spec: str, role: str) -> int:
    """By its name, or else by its number from 1, as in col3."""
    names = [str(key) for key in _keys(table, spec, role)]
    if _fold(spec) not in map(_fold, names):
        numbered = re.fullmatch(r"(?:#|col|column) ?(\d+)", spec.strip(), re.IGNORECASE)
        if numbered and 1 <= int(numbered[1]) <= len(names):
            return int(numbered[1]) - 1
        _refuse_for_the_header(table, spec)
    return match_name(spec, names, "column", f" for {role}")


def match_name(wanted: str, names: Sequence[str], kind: str, purpose: str = "") -> int:
    """The position of the one name that matches exactly, or else but for case and padding."""
    folded = [_fold(name) for name in names]
    matches = [i for i, name in enumerate(names) if name == wanted]
    matches = matches or [i for i, name in enumerate(folded) if name == _fold(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        by_number = f", or its number, as col{matches[0] + 1}" if kind == "column" else ""
        raise DataError(
            f"{wanted!r} matches {len(matches)} {kind}s: {_listed([names[i] for i in matches])}. "
            f"Give the exact name of one{by_number}."
        )
    nearest = difflib.get_close_matches(_fold(wanted), folded, n=1, cutoff=0.5)
    hint = f"Did you mean {names[folded.index(nearest[0])]!r}? " if nearest else ""
    raise DataError(f"There is no {kind} {wanted!r}{purpose}. {hint}Choose from {_listed(names)}.")


def as_series(data: Any, name: str) -> pd.Series:
    """Any array-like as a Series in native byte order, with masked cells missing."""
    mask = getattr(data, "mask", None)
    try:
        array = np.asarray(getattr(data, "unmasked", data))
    except ValueError:  # lists of different lengths
        array = np.empty((0, 0))
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or array.dtype.names:
        found = f"has shape {array.shape}" if array.ndim else f"is {data!r}"
        raise DataError(f"Column {name!r} {found}. Give a column's name, or one value per row.")
    require_few_rows(len(array))
    if array.dtype.kind == "S":
        array = np.strings.decode(array, errors="replace")
    series = pd.Series(array.astype(array.dtype.newbyteorder("="), copy=False), copy=False)
    if not (isinstance(mask, np.ndarray) and mask.any()):
        return series.infer_objects()
    if array.dtype.kind in "iu" and array.max() > 2**53:  # identifiers that a float would round
        series = series.astype(object)
    return series.mask(mask.ravel())


def _keys(table: Any, spec: str, role: str) -> list[Any]:
    if table is None:
        raise DataError(
            f"{role} is the name {spec!r}, but there is no table. Give a table, or the values."
        )
    if isinstance(table, Mapping):
        return list(table)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return list(table.dtype.names)
    if hasattr(table, "collect_schema") and not hasattr(table, "shape"):
        raise DataError("The table is lazy. Give table.collect().")
    if hasattr(table, "columns"):
        return list(table.columns)
    raise DataError(
        f"The table is a {type(table).__name__}, which has no named columns. "
        "Give a data frame or a dict of columns; read_table(path) reads a file."
    )


def _refuse_for_the_header(table: Any, name: str) -> None:
    """Explain a missing column, if no header was found or its name is in the first row."""
    if not getattr(table, "attrs", {}).get("has_header", True):
        raise DataError(
            f"There is no column {name!r}, since the table has no header: {RowNames.of(table)(0)} "
            "looks like data. Give --names, a column's number such as col1, or the --header line."
        )
    first = table.iloc[0] if isinstance(table, pd.DataFrame) and len(table) > 1 else ()
    if any(_fold(str(cell)) == _fold(name) for cell in first):
        raise DataError(
            f"There is no column {name!r} among {_listed(list(map(str, table)))}, but "
            f"{RowNames.of(table)(0)} holds that name. If it is the header, give --header."
        )


def _fold(name: str) -> str:
    return " ".join(name.lstrip("# ").split()).casefold()


def _listed(names: Sequence[str]) -> str:
    rest = f" and {len(names) - NAMES_LISTED} more" if len(names) > NAMES_LISTED else ""
    return ", ".join(map(repr, names[:NAMES_LISTED])) + rest
