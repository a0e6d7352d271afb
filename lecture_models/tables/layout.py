"""Which line of a table is its header, judged from the first few hundred."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_low, mode
from typing import NamedTuple

from lecture_models.core.errors import DataError
from lecture_models.tables.notation import SPREADSHEET_ERROR, Kind, kind_of

SAMPLE_ROWS = 200
_PROSE = re.compile(r"\S+ \S+ \S+|: ")
_SPREADSHEET_ERROR = re.compile(SPREADSHEET_ERROR, re.IGNORECASE)
_RULE = re.compile(r"[-=+:| ]*(?:---|===)[-=+:| ]*")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]|-*")


class Record(NamedTuple):
    """The cells, without padding, that start on one line of a file or one row of a sheet."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is filled."""
        return max((i + 1 for i, cell in enumerate(self.cells) if cell), default=0)

    @property
    def hashed(self) -> bool:
        """Whether it starts with #, as a comment does and a spreadsheet's #DIV/0! does not."""
        first = self.cells[0] if self.cells else ""
        return first.startswith("#") and not _SPREADSHEET_ERROR.fullmatch(first)

    @property
    def is_units(self) -> bool:
        return all(map(_BRACKETED.fullmatch, self.cells)) and self.count("text") > 0

    @property
    def is_rule(self) -> bool:
        return bool(_RULE.fullmatch("".join(self.cells)))

    def count(self, *kinds: Kind) -> int:
        return sum(kind_of(cell) in kinds for cell in self.cells)

    def without_hash(self) -> Record:
        first, *rest = self.cells
        return Record(self.line, [first.lstrip("# ") or first, *rest])


@dataclass(frozen=True)
class Layout:
    """What the top of a table shows."""

    sample: list[Record]
    """The first records that are not empty."""
    rows: list[Record]
    """Those of them that are taken to be typical of the data."""
    width: int
    """The usual number of cells in a row."""
    header: Record | None

    @classmethod
    def of(cls, records: Iterable[Record], header: int | None = None) -> Layout:
        """`header` is its line if the user has given it, and 0 if there is none."""
        sample = _sample(record for record in records if record.line >= (header or 0))
        stated = sample[0] if header and sample and sample[0].line == header else None
        if header and not stated:
            raise DataError(f"header is {header}, but that line is empty or past the end.")
        below = sample[1:] if stated else sample
        plain = [record for record in below if not record.hashed] or below
        rows = [record for record in plain if record.count("number", "flag")] or plain
        width = mode(len(record.cells) for record in reversed(rows)) if rows else 0
        layout = cls(sample, [row for row in rows if len(row.cells) == width], width, None)
        if header is None and rows:
            return replace(layout, header=_header(sample, layout.rows, layout.spans))
        return replace(layout, header=stated and stated.without_hash())

    def spans(self, record: Record) -> bool:
        """Whether it has as many cells as the rows have, but for unused ones at the end."""
        return record.extent <= self.width and len(record.cells) >= self._extent

    @cached_property
    def _extent(self) -> int:
        return median_low(row.extent for row in self.rows) if self.rows else 0

    @cached_property
    def _below_header(self) -> list[Record]:
        return [
            r for r in self.sample if self.header and r.line > self.header.line and not r.hashed
        ]

    @property
    def is_consistent(self) -> bool:
        """Whether there is a header, and it and the line below it are as wide as the rows."""
        below = (r for r in self._below_header[:1] if not (r.is_units or r.is_rule))
        return self.header is not None and all(map(self.spans, [self.header, *below]))

    @cached_property
    def units(self) -> Record | None:
        """A line below the header: in brackets, ruled off as VizieR's is, or numbering columns."""
        first, second, *_ = *self._below_header[:2], None, None
        if not (first and second):
            return first if first and first.is_units else None
        is_ruled = second.is_rule and not first.is_rule and not first.count("number")
        is_counting = first.cells == [str(i + 1) for i in range(max(self.width, 3))]
        is_counting &= kind_of(second.cells[0]) in ("text", "letter")
        return first if first.is_units or is_ruled or is_counting else None

    @property
    def doubtful_titles(self) -> list[int]:
        """The lines above the header that have a value, or as many cells as a row."""
        return [
            record.line
            for record in self.sample
            if self.header and record.line < self.header.line and not record.hashed
            if record.count("number", "flag") or len(record.filled) == self.width
        ]

    @cached_property
    def share_of_numbers(self) -> float:
        cells = sum(len(row.filled) for row in self.rows)
        return sum(row.count("number") for row in self.rows) / max(cells, 1)


def _sample(records: Iterable[Record]) -> list[Record]:
    """The first records that are not empty. Comments, however many, do not use up the sample."""
    sample, rows = [], 0
    for record in records:
        if any(record.cells):
            sample.append(record)
            rows += not record.hashed or record.count("number") > 1
        if rows == SAMPLE_ROWS:
            break
    return sample


def _header(
    sample: Sequence[Record], rows: Sequence[Record], spans: Callable[[Record], bool]
) -> Record | None:
    """The best list of names above the first row of data; a # line if no other will do."""
    usual = median_low(len(row.filled) for row in rows)
    kinds = _column_kinds(rows)
    start = next((i for i, r in enumerate(sample) if _is_data(r, kinds, usual)), None)
    above = [record for record in sample[:start] if not (record.is_units or record.is_rule)]
    named = [record for record in above if _has_names(record, usual)]
    spanning = [record for record in named if spans(record)]
    plain = [record for record in spanning if not record.hashed]
    if start is None and spanning:  # all text, so nothing but its place marks the header
        return (plain or spanning)[0]
    if plain:
        occupied = {record.line for record in sample}
        best = max(plain, key=lambda record: _merit(record, occupied))
        rivals = [r for r in spanning if r.hashed and r.line < best.line]
        could_be_data = any(kind_of(cell) in ("number", "missing") for cell in best.filled)
        if not (rivals and could_be_data):
            return best
    comments = [record.without_hash() for record in spanning if record.hashed]
    if comments := [r for r in comments if not r.count("number")]:
        return max(reversed(comments), key=lambda r: (len(set(r.filled)), not _is_prose(r)))
    return next((record for record in reversed(named) if not record.hashed), None)


def _column_kinds(rows: Sequence[Record]) -> dict[int, Kind]:
    """The usual kind of cell in each column that is not one of text."""
    telling = {"number", "flag", "letter"} if len(rows[0].cells) == 1 else {"number", "flag"}
    kinds: dict[int, Kind] = {}
    for i, cells in enumerate(zip(*(row.cells for row in rows), strict=True)):
        counts = Counter(kind for kind in map(kind_of, reversed(cells)) if kind != "missing")
        if counts and (kind := counts.most_common(1)[0][0]) in telling:
            kinds[i] = kind
    return kinds


def _is_data(record: Record, kinds: dict[int, Kind], usual: int) -> bool:
    if record.hashed or len(record.filled) < usual:
        return False
    found = [(kind_of(cell), kinds[i]) for i, cell in enumerate(record.cells) if i in kinds]
    matches = [kind == expected for kind, expected in found if kind != "missing"]
    return bool(matches) and all(matches)


def _has_names(record: Record, usual: int) -> bool:
    """Whether it has words, and more cells than a title. An index column may have no name."""
    enough = len(record.filled) + (record.cells[0] == "") >= min(usual, 2)
    return enough and record.count("text", "letter", "flag") > 0


def _merit(record: Record, occupied: set[int]) -> tuple[int, bool, bool]:
    """A header has more names than a title, shorter ones, and no empty line below it."""
    names = len(record.filled) - record.count("number") + (record.cells[0] == "")
    return names, record.line + 1 in occupied, not _is_prose(record)


def _is_prose(record: Record) -> bool:
    return any(map(_PROSE.search, record.cells))
