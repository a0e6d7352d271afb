"""Cells that hold more than a number: a value with its error, a percentage, or a date."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lecture_models.tables import notation
from lecture_models.tables.notation import PLUS_OR_MINUS, WITH_ERROR, Decimal, Unreadable

_DATES = (
    "ISO8601",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
)
LIKE_A_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?(?:[ t].*)?|\d\d?[-./ ](?:\d\d?|[a-z]{3,9})[-./ ]\d{4}"
_YEAR = pd.Timedelta(days=365.2425)


class Quantities(NamedTuple):
    values: np.ndarray
    bars: np.ndarray | None = None
    """Of shape (2, row): the errors below and above."""
    unit: str | None = None
    note: str | None = None
    """What to tell the user, after the column's name."""


def read_quantities(text: pd.Series, decimal: Decimal) -> Quantities:
    """From a tidied column. Plain numbers cost only the first attempt."""
    try:
        return Quantities(notation.parse(text, decimal))
    except Unreadable:
        filled = text != ""
        if text[filled].str.fullmatch(LIKE_A_DATE).all():
            return _dates(text)
        is_percent, parts = text.str.endswith("%"), text.str.extract(f"^{WITH_ERROR}$")
        if is_percent[filled].all() and not text.str.contains(f"^[^%]*(?:{PLUS_OR_MINUS})").any():
            found = read_quantities(text.str.replace(r"\s*%", "", regex=True), decimal)
            return found._replace(unit="%", note="is in per cent.")
        if parts["value"].isna().all():
            raise
    numbers = [parts["value"].fillna(text)]
    numbers += [
        parts[["both", side, f"{side}2"]].bfill(axis=1)["both"] for side in ("minus", "plus")
    ]
    values, *bars = (notation.parse(cells.fillna("").astype("str"), decimal) for cells in numbers)
    mantissas = notation.loosely(parts["both"].fillna("").str.extract("^(.*)e")[0].fillna(""))
    if (shared := (mantissas < np.abs(values)) & ~numbers[0].str.contains("e").to_numpy()).any():
        fault = "has a power of ten that could be the error's alone, or the value's too"
        raise Unreadable(shared, fault, notation.LEAVE_OUT)
    return Quantities(values, np.array(bars))


def _dates(text: pd.Series) -> Quantities:
    """In years, of the Gregorian calendar's mean length."""
    tries = [pd.to_datetime(text.str.upper(), format=f, errors="coerce", utc=True) for f in _DATES]
    failures = [dates.isna() & (text != "") for dates in tries]
    whole = [dates for dates, failed in zip(tries, failures, strict=True) if not failed.any()]
    if not whole:
        raise Unreadable(
            min(failures, key=pd.Series.sum).to_numpy(),
            "is not a date like the rest",
            notation.LEAVE_OUT,
        )
    if (differ := (whole[0] != whole[-1]) & (text != "")).any():
        remedy = "In Python, convert the column with pandas.to_datetime and its dayfirst."
        raise Unreadable(differ.to_numpy(), "could have the day or the month first", remedy)
    if (is_code := whole[0].dt.year == 9999).any():
        raise Unreadable(is_code.to_numpy(), "is a code for no date", notation.LEAVE_OUT)
    years = 2000 + (whole[0] - pd.Timestamp("2000-01-01", tz="UTC")) / _YEAR
    return Quantities(
        years.to_numpy(float), unit="year", note="holds dates, which are counted in years."
    )
