"""Names for rows that stay right when a frame is sliced, filtered or sorted.

A frame from a file has the usual index 0, 1, 2, ... under the name `INDEX_NAME`. An operation
that renumbers the rows drops that name, and the rows are then named by position.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

INDEX_NAME = "record"


@dataclass(frozen=True, eq=False)
class RowNames:
    """Turns a position in a column into the words that let a user find the row."""

    records: pd.Index | None = None
    """Each row's place among the file's data rows, from 0."""
    lines: str = "[]"
    """JSON pairs of record and line, one at the start of each run of consecutive lines."""
    notes: tuple[str, ...] = ()
    """What the user should know about lines of the file that were, or were not, read as rows."""

    @classmethod
    def of(cls, data: Any) -> RowNames:
        """The names that a table or a Series carries, else names by position."""
        if (
            isinstance(data, pd.DataFrame | pd.Series)
            and data.index.name == INDEX_NAME
            and data.index.dtype.kind == "i"
            and "lines" in data.attrs
        ):
            return cls(data.index, data.attrs["lines"], tuple(data.attrs.get("notes", ())))
        return cls()

    def __call__(self, position: int) -> str:
        record = position if self.records is None else self.records[position]
        run = np.searchsorted(self._runs[:, 0], record, side="right") - 1
        if run < 0:
            return f"row {record + 1}"
        start, line = self._runs[run]
        return f"row {record + 1} (line {line + record - start})"

    @cached_property
    def _runs(self) -> np.ndarray:
        return np.array(json.loads(self.lines), dtype=int).reshape(-1, 2)


def number_rows(frame: pd.DataFrame, lines: np.ndarray | None) -> pd.DataFrame:
    """Mark a frame with the line of its file, if it has lines, on which each row starts."""
    runs = []
    if lines is not None:
        starts = np.flatnonzero(np.diff(lines, prepend=-1) != 1)
        runs = np.column_stack([starts, lines[starts]]).tolist()
    frame.index = pd.RangeIndex(len(frame), name=INDEX_NAME)
    frame.attrs["lines"] = json.dumps(runs)  # pandas deep-copies attrs often; a str costs nothing
    return frame


def add_note(frame: pd.DataFrame, note: str) -> None:
    """Every fit of the frame's columns will repeat it."""
    frame.attrs["notes"] = (*frame.attrs.get("notes", ()), note)
