"""The rows below a header. Every line becomes a row, is plainly not data, or is reported."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from lecture_models.core.errors import DataError
from lecture_models.tables.layout import Layout, Record
from lecture_models.tables.options import WHITESPACE

LINES_NAMED = 20


@dataclass(frozen=True)
class Body:
    """Rows of data as delimited UTF-8, one cell to each name in the header."""

    data: bytes
    separator: str
    lines: np.ndarray
    """The line of the file on which each row starts."""
    notes: tuple[str, ...] = ()


def collect_body(records: Iterable[Record], layout: Layout, separator: str | None = None) -> Body:
    """Go through a table record by record, and gather its rows of data."""
    if not layout.sample:
        raise DataError("The file is empty. Give a table with a header and rows of data.")
    sieve = _Sieve(
        layout.header or Record(0, [""] * layout.width), layout, separator, layout.doubtful_titles
    )
    text, lines = io.StringIO(), []
    writer = csv.writer(text, lineterminator="\n")
    for line, cells in sieve.rows(records):
        writer.writerow(cells)
        lines.append(line)
    return Body(text.getvalue().encode(), ",", np.array(lines, dtype=int), sieve.notes())


@dataclass
class _Sieve:
    header: Record
    layout: Layout
    separator: str | None
    skipped: list[int]
    """Lines that were not read, though they might have been meant as data."""
    hashed: list[int] = field(default_factory=list)
    """Lines that were read, though they might have been meant as comments."""

    def rows(self, records: Iterable[Record]) -> Iterator[Record]:
        for count, record in enumerate(self._without_footer(self._below_header(records)), 1):
            is_whole = len(record.cells) == len(self.header.cells)
            yield record if is_whole else self._fitted(record, count)

    def notes(self) -> tuple[str, ...]:
        found = {
            "Read as a title, comment or units, and not as data": sorted(self.skipped),
            "Read as data despite a leading # (--where can leave a row out)": self.hashed,
        }
        return tuple(f"{what}: {_listed(lines)}." for what, lines in found.items() if lines)

    def _below_header(self, records: Iterable[Record]) -> Iterator[Record]:
        """Drop the title, comments, rules, repeats of the header and empty rows."""
        header, started = self.header, False
        for record in records:
            if record.line <= header.line:
                continue
            if not any(record.cells):
                if len(header.cells) == 1:  # with one column, an empty line is an empty cell
                    yield record
            elif record.hashed:
                is_comment = self.separator == WHITESPACE or record.cells[0].startswith("# ")
                if not is_comment and self._may_be_row(record.without_hash()):
                    self.hashed.append(record.line)
                    yield record
                elif header.line or started:
                    self.skipped.append(record.line)
            elif not started and (record.is_units or record.is_rule or record == self.layout.units):
                self.skipped.append(record.line)
            elif record.cells == header.cells and self.layout.share_of_numbers:
                continue
            else:
                started = True
                yield record

    def _without_footer(self, records: Iterable[Record]) -> Iterator[Record]:
        """Hold back each record that could be a footnote, until a row of data follows it."""
        held: list[Record] = []
        has_numbers = self.layout.share_of_numbers > 0
        is_wide = len(self.header.filled or self.header.cells) > 1
        for record in records:
            if not record.cells or (has_numbers and is_wide and self._is_remark(record)):
                held.append(record)
            else:
                yield from held
                held.clear()
                yield record
        self.skipped += [record.line for record in held if record.cells]

    def _is_remark(self, record: Record) -> bool:
        if len(record.cells) == self.layout.width and (
            any(record.cells[1:]) or " " not in record.cells[0]
        ):
            return False
        words = record.count("text")
        return words > 2 * (len(record.filled) - words) or Record(0, record.cells[:1]).is_rule

    def _may_be_row(self, record: Record) -> bool:
        """Whether it has a row's width, and at least half of a row's values."""
        values = min(row.count("number", "flag") for row in self.layout.rows[-3:])
        enough = 2 * record.count("number", "flag") >= max(values, 1)
        return len(record.cells) == self.layout.width and enough

    def _fitted(self, record: Record, row: int) -> Record:
        """A record cut or padded to the header's width, if they differ by unused cells alone."""
        header, found = self.header, len(record.cells)
        width = len(header.cells)
        # Among commas, a surplus cell may be half of a number with a decimal comma.
        is_harmless = found == self.layout.width or self.separator != ","
        surplus_is_empty = is_harmless and record.extent <= width
        if (
            found == 0
            or (header.extent or width) <= found < width
            or (found > width and surplus_is_empty)
        ):
            return Record(record.line, (record.cells + [""] * width)[:width])
        usual = f"the header on line {header.line} has" if header.line else "most rows have"
        cause = "A cell may hold the separator" if found > width else "A cell may be blank"
        raise DataError(
            f"Row {row} (line {record.line}) has {found} cell{'s' * (found != 1)} "
            f"({_shown(record)}), but {usual} {width}. {cause}, and it is not clear which. If the "
            "file was misread, give --sep, --header, or a --format such as ipac or cds."
        )


def _shown(record: Record) -> str:
    cells = ", ".join(repr(cell[:20]) for cell in record.cells[:6])
    return cells + ", …" * (len(record.cells) > 6)


def _listed(lines: list[int]) -> str:
    rest = f" and {len(lines) - LINES_NAMED:,} more" if len(lines) > LINES_NAMED else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:LINES_NAMED]))}{rest}"
