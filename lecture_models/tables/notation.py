"""How people write numbers: decimal marks, digit groups, minus signs and words for "missing"."""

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

_SIZE = rf"[0-9]*[.,]?[0-9]+{_EXPONENT}"
PLUS_OR_MINUS = r"\\pm|±|\+/?-"


def _bar(name: str, sign: str) -> str:
    return rf"\s*[_^/]?\s*\{{?\s*{sign}\s*(?P<{name}>{_SIZE})\s*\}}?"


_PLUS_FIRST = _bar("plus", "[+]") + _bar("minus", "-")
_MINUS_FIRST = _bar("minus2", "-") + _bar("plus2", "[+]")
WITH_ERROR = (
    rf"\$?\{{?(?P<value>[+-]?{_SIZE})\}}?"
    rf"(?:\s*\$?(?:{PLUS_OR_MINUS})\$?\s*(?P<both>{_SIZE})|\$?{_PLUS_FIRST}|\$?{_MINUS_FIRST})\$?"
)
"""A tidied cell such as 9.21 ± 0.08, or 9.21^{+0.08}_{-0.15}."""

_NUMBER_AS_TYPED = re.compile(
    rf"(?:[<>≤≥]=? *)?(?:{NUMBER}|{_grouped(_GROUPERS, '.,')}|[+-]?inf|{WITH_ERROR})(?<!,)(?: ?%)?"
)

SPREADSHEET_ERROR = r"#N/A|#[A-Z/0]+[!?]"
UNCALCULATED = "#UNCALCULATED!"
LEAVE_OUT = "--missing takes a cell like it as empty, and --where leaves rows out."
_NOT_NUMBERS = {
    UNCALCULATED.lower(): "is a formula that was never calculated, so the file has no value for it",
    r"#[a-z/0]+[!?]": "is not a number, but a spreadsheet's error",
    r"[<>≤≥]=? *[-+.,\d].*": "is a limit, which only the y of a line can have",
    rf".*(?:{PLUS_OR_MINUS}).*%": "has an error in per cent, which a cell cannot give",
    r".*%": "is a percentage, and other cells are not",
    r".*[x×*].*10.*": "has a power of ten, which is read only in the form 1.2e5",
    r".*\d\s*[(\[].*": "has a part in brackets, which could be an error, an interval or a note",
    rf"[+-]?{_SIZE}\s*(?:-|to)\s*-?{_SIZE}": "is a range, and not one value",
    r"[+-]?\d+[: hd°]\d+[: m']\S+": "is a time or an angle in sexagesimal parts",
    r"[~≈].*|.*\d[:?]+": "is marked as uncertain",
    rf"[$€£¥].*|[+-]?{_SIZE}\s*[^\d\s.,<>].*": "is a number with a unit or a mark beside it",
    r"(?s).*": "is not a number",
}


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
    if (bad := ~(empty | text.str.fullmatch(f"{NUMBER}|[+-]?inf(?:inity)?"))).any():
        _refuse(bad, why_no_number(text[bad].iloc[0]), LEAVE_OUT)
    if decimal != "." or text.str.contains(",", regex=False).any():
        mark = _column_mark(text, decimal)
        text = text.str.replace(_OTHER[mark], "", regex=False).str.replace(",", ".", regex=False)
    return text.mask(empty, "nan").astype(float).to_numpy(copy=True)


def why_no_number(cell: str) -> str:
    return next(why for pattern, why in _NOT_NUMBERS.items() if re.fullmatch(pattern, cell))


def loosely(text: pd.Series) -> np.ndarray:
    """The value in each tidied cell, with any error set aside; and NaN for all else."""
    value = text.str.extract(f"^{WITH_ERROR}$")["value"].fillna(text)
    return pd.to_numeric(value.str.replace(",", "."), errors="coerce").to_numpy(float)


def with_points(cells: pd.Series, mark: str) -> pd.Series:
    """Cells whose decimal mark is known, written with a point and with no groups of thousands."""
    cells, bare = cells.str.strip(), tidy(cells).str.lstrip("<>≤≥= ").str.rstrip("% ")
    is_grouped = bare.str.fullmatch(_grouped(_OTHER[mark], mark))
    if _proves(bare, _OTHER[mark]).any():  # beside 2.5, the point of 1.250 parts no thousands
        is_grouped &= ~bare.str.fullmatch(_TWO_READINGS)
    elif (has_error := bare.str.fullmatch(WITH_ERROR)).any():
        group = rf"(?<![\d.,])([1-9]\d{{0,2}})[{_OTHER[mark]}](\d{{3}})(?!\d)"
        cells = cells.mask(has_error, cells.str.replace(group, r"\1\2", regex=True))
    cells = cells.mask(is_grouped, cells.str.replace(_OTHER[mark], "", regex=False))
    is_number = is_grouped | bare.str.fullmatch(f"{_plain(mark)}|{WITH_ERROR}")
    return cells.mask(is_number, cells.str.replace(mark, ".", regex=False))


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
            "Give --decimal , to read both as decimal marks.",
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
        "Give the decimal mark, as --decimal . or --decimal ,",
    )
    return "," if mark == "," else "."


def _refuse(cells: pd.Series, fault: str, remedy: str) -> None:
    if cells.any():
        raise Unreadable(cells.to_numpy(dtype=bool), fault, remedy)
