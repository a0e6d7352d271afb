"""A checked column, and the rows that several columns have in common."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np

from lecture_models.core.errors import DataError
from lecture_models.tables.rows import RowNames

ROWS_NAMED = 20
_NINES = re.compile(r"-?99+(\.9+)?|-9(\.9+)?")
_NINES_GAP, _REPEAT_GAP = 2.0, 5.0  # from the other values, in their range


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers that know which column and rows they came from.

    Attributes
    ----------
    name : str
        The table's own spelling of the name; for an unnamed array, the argument's name.
    values : numpy.ndarray
        One native float64 per row, in a copy of its own. NaN is an empty cell.
    unit : astropy unit or None
        If the column came with one. That of a text file is text.
    bars : numpy.ndarray or None
        The errors below and above each value, if the cells gave them, as in 9.21 ± 0.08.
    as_is : bool
        Whether the user has said that no value is a code.
    """

    name: str
    values: np.ndarray
    rows: RowNames = field(default=RowNames(), repr=False)
    unit: Any = None
    bars: np.ndarray | None = field(default=None, repr=False)
    as_is: bool = False

    def where(self, i: int) -> str:
        """Name the row at position `i`, as "row 4 (line 5)" or "row 4"."""
        return self.rows(i)

    def require(self, ok: np.ndarray, fault: str, remedy: str) -> None:
        """Refuse the column unless `ok` holds at every cell that is not empty.

        Parameters
        ----------
        ok : numpy.ndarray
            One boolean per row.
        fault : str
            The words that follow the value, such as "is negative".
        remedy : str
            A sentence that says what to do.
        """
        bad = ~(np.asarray(ok, dtype=bool) | np.isnan(self.values))
        if bad.any():
            finding = f"{self.values[bad.argmax()]:.12g} {fault}"
            raise refusal(self.name, self.rows, bad, finding, remedy)

    def require_no_code(self, may_repeat: np.ndarray | bool = False) -> None:
        """Catalogues write −99, −1234 or 9999 for "missing". As a measurement, one ruins a fit.

        Where `may_repeat` holds, as for limits, a repeated value is not doubted.
        """
        values = self.values[~np.isnan(self.values)]
        distinct = np.unique(values)
        gaps: dict[float, float] = {}
        for inwards in (distinct, distinct[::-1]) if len(values) > 5 else ():
            nines = list(takewhile(lambda end: _NINES.fullmatch(_typed(end)), inwards))
            gaps |= dict.fromkeys(nines, _NINES_GAP)
            for end in inwards[len(nines) :][:1]:
                if np.sum((self.values == end) & ~np.asarray(may_repeat)) > 1:
                    gaps[end] = _REPEAT_GAP
        rest = distinct[~np.isin(distinct, list(gaps))]
        for end, gap in gaps.items() if len(rest) > 4 else ():
            if np.abs(rest - end).min() > gap * np.ptp(rest):
                self.doubt(self.values == end, "is far from every other value")

    def doubt(self, is_doubtful: np.ndarray, why: str) -> None:
        """Refuse values that may stand for missing ones, unless the user has vouched for them."""
        if is_doubtful.any() and not self.as_is:
            code = f"{self.name}={_typed(self.values[is_doubtful.argmax()])}"
            self.require(
                ~is_doubtful,
                f"{why}, and looks like a code for a missing one",
                f"Give --missing {shlex.quote(code)} if it is, or --as-is if it is real. In "
                "Python, read_table takes both.",
            )


def _typed(value: float) -> str:
    """As it stood in the file, even in one of single precision."""
    short = f"{value:.7g}"
    is_single = abs(value) < 1e7 and value % 1 and float(np.float32(short)) == value
    return short if is_single else repr(float(value)).removesuffix(".0")


def refusal(name: str, rows: RowNames, bad: np.ndarray, finding: str, remedy: str) -> DataError:
    """The error that gives a finding about the first `bad` row and counts the others."""
    first, rest = int(bad.argmax()), int(bad.sum()) - 1
    more = f" (and {_count(rest, 'more row')})" if rest else ""
    return DataError(f"Column {name!r}, {rows(first)}: {finding}{more}. {remedy}")


def complete_rows(
    required: Sequence[Column], others: Sequence[Column] = ()
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Find the rows that can be used.

    Parameters
    ----------
    required : sequence of Column
        A row with an empty cell in any of these is left out.
    others : sequence of Column
        Columns that may have empty cells, but must have the same length.

    Returns
    -------
    keep : numpy.ndarray
        True for each complete row.
    notes : tuple of str
        What to tell the user about the rows left out, and about doubtful lines of the file.

    Raises
    ------
    DataError
        If the lengths differ, or no row is left.
    """
    first, *rest = *required, *others
    total = len(first.values)
    for column in rest:
        if len(column.values) != total:
            raise DataError(
                f"Column {first.name!r} has {_count(total, 'row')} and column {column.name!r} has "
                f"{len(column.values):,}. Give columns of the same length."
            )
    if not total:
        raise DataError(f"Column {first.name!r} has no rows. Give at least one row of data.")
    keep = np.ones(total, dtype=bool)
    for column in required:
        keep &= ~np.isnan(column.values)
    if not keep.any():
        blank = [column for column in required if np.isnan(column.values).all()]
        gappy = blank or [column for column in required if np.isnan(column.values).any()]
        raise DataError(
            f"No row is left: every row has an empty cell in {_names(gappy, ' or ')}. "
            "Choose other columns."
        )
    notes = [] if keep.all() else [_note(required, np.flatnonzero(~keep), total)]
    notes += [note for column in (first, *rest) for note in column.rows.notes]
    return keep, tuple(dict.fromkeys(notes))


def _note(required: Sequence[Column], left_out: np.ndarray, total: int) -> str:
    rows: dict[str, list[str]] = {}
    for i in left_out[:ROWS_NAMED]:
        empty = [column for column in required if np.isnan(column.values[i])]
        rows.setdefault(_names(empty, ", "), []).append(empty[0].where(i))
    named = [f"{', '.join(places)} in {columns}" for columns, places in rows.items()]
    if len(left_out) > ROWS_NAMED:
        named.append(f"and {len(left_out) - ROWS_NAMED:,} more")
    return f"Left out {len(left_out):,} of {total:,} rows for an empty cell: {'; '.join(named)}."


def _names(columns: Sequence[Column], joint: str) -> str:
    return joint.join(dict.fromkeys(repr(column.name) for column in columns))


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
