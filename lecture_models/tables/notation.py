"""How people write numbers: decimal marks, digit groups, minus signs and words for "missing"."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

type Decimal = Literal[".", ",", "unknown"]
"""The decimal mark of a table as a whole."""

type Kind = Literal["missing", "number", "flag", "letter", "text"]

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "none", "nil", "missing"}
    | {"-", "--", "---", "—", "?", ".", "..", "...", "…", r"\n", r"\nodata"}
)
TRUTHS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y"], 1.0),
    **dict.fromkeys(["0", "false", "f", "no", "n"], 0.0),
}

_EXPONENT = r"(?:e[+-]?[0-9]+)?"
_LEADING_GROUP = r"[+-]?[1-9][0-9]{0,2}"
_GROUPERS = " \u00a0\u2009\u202f'’"
_OTHER = {".": ",", ",": "."}


def _plain(mark: str) -> str:
    return rf"[+-]?(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+){_EXPONENT}"


def _grouped(separators: str, mark: str) -> str:
    return rf"{_LEADING_GROUP}(?:[{separators}][0-9]{{3}})+(?:[{mark}][0-9]*)?"


_TWO_READINGS = rf"{_LEADING_GROUP}[.,][0-9]{{3}}"
NUMBER = "|".join([_plain(".,"), _grouped(".", ","), _grouped(",", ".")])
"""A tidied cell that is a number under either decimal mark."""

_NUMBER_AS_TYPED = re.compile(
    rf"(?:[<>≤≥]=? *)?(?:{NUMBER}|{_grouped(_GROUPERS, '.,')}|[+-]?inf)(?<!,)"
)


@dataclass
class Unreadable(Exception):
    """Some cells of a column are not clearly numbers."""

    cells: np.ndarray
    """True at each such cell."""
    fault: str
    remedy: str


def kind_of(cell: str) -> Kind:
    """What one cell looks like. A "letter" could be a flag, or a name such as y."""
    cell = cell.lower().replace("−", "-").replace("–", "-")
    if cell in MISSING:
        return "missing"
    if _NUMBER_AS_TYPED.fullmatch(cell):
        return "number"
    if cell in TRUTHS:
        return "flag" if len(cell) > 1 else "letter"
    return "text"


def tidy(cells: pd.Series) -> pd.Series:
    """Cells as lower-case text without padding, with "" for each way of writing "missing"."""
    text = (
        cells.astype("str").fillna("").str.strip().str.lower().str.replace("[−–]", "-", regex=True)
    )
    text = text.mask(text.isin(MISSING), "")
    spaced = text.str.fullmatch(f"[<>≤≥= ]*{_grouped(_GROUPERS, '.,')}")
    if spaced.any():
        text = text.mask(spaced, text.str.replace(f"[{_GROUPERS}]", "", regex=True))
    return text


def decimal_mark(columns: Iterable[pd.Series], default: Decimal) -> Decimal:
    """The decimal mark that the clear cells of some tidied columns agree on."""
    marks = set()
    for text in columns:
        numeric = text.str.fullmatch(NUMBER)
        if numeric.sum() * 2 >= (text != "").sum():
            marks |= {mark for mark in _OTHER if _proves(text[numeric], mark).any()}
    return "," if marks == {","} else "." if marks == {"."} else default


def parse(text: pd.Series, decimal: Decimal) -> np.ndarray:
    """The numbers in a tidied column, with NaN for empty cells.

    Raises
    ------
    Unreadable
        If a cell holds text, or the column and `decimal` do not settle what its marks mean.
    """
    empty = text == ""
    _refuse(
        ~(empty | text.str.fullmatch(f"{NUMBER}|[+-]?inf(?:inity)?")),
        "is not a number",
        "Type a plain number, or leave the cell empty.",
    )
    if decimal != "." or text.str.contains(",", regex=False).any():
        mark = _column_mark(text, decimal)
        text = text.str.replace(_OTHER[mark], "", regex=False).str.replace(",", ".", regex=False)
    return text.mask(empty, "nan").astype(float).to_numpy(copy=True)


def _proves(text: pd.Series, mark: str) -> pd.Series:
    """Which cells, such as 0,5 or 1.234.567 for the comma, make sense only with this mark."""
    fits = text.str.fullmatch(f"{_plain(mark)}|{_grouped(_OTHER[mark], mark)}")
    return fits & text.str.contains("[.,]") & ~text.str.fullmatch(_TWO_READINGS)


def _column_mark(text: pd.Series, decimal: Decimal) -> str:
    point, comma = _proves(text, "."), _proves(text, ",")
    if point.any() and comma.any():
        _refuse(
            min(comma, point, key=pd.Series.sum),
            "has a different decimal mark from other cells",
            "Use one decimal mark in the whole column.",
        )
    mark = "." if point.any() else "," if comma.any() else decimal
    doubtful = text.str.fullmatch(_TWO_READINGS)
    if mark != "unknown":
        has_separator = text.str.contains(_OTHER[mark], regex=False)
        uses_groups = (has_separator & ~doubtful).any()
        doubtful &= has_separator & (not uses_groups)
    _refuse(
        doubtful,
        "is ambiguous: its mark could separate thousands or decimals",
        "Save the table with decimal points, commas between columns and no thousands separators.",
    )
    return "," if mark == "," else "."


def _refuse(cells: pd.Series, fault: str, remedy: str) -> None:
    if cells.any():
        raise Unreadable(cells.to_numpy(dtype=bool), fault, remedy)
