"""Text tables whose cells are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from lecture_models.core.errors import DataError
from lecture_models.tables.body import Body, collect_body
from lecture_models.tables.frame import build_frame
from lecture_models.tables.layout import Layout, Record
from lecture_models.tables.options import SEPARATOR_NAMES, WHITESPACE, TableOptions

ONE_COLUMN = "\x1f"  # a separator that no file has
SEPARATORS = ("\t", ";", "|", ",", WHITESPACE, ONE_COLUMN)

_LINE = re.compile(r"[^\n]*\n")
_TRAILING_COMMENT = re.compile(r"\s+#\s.*")
_EXCEL_HINT = re.compile(r'\A"?sep=.?"?(?=\n)', re.IGNORECASE)


def read_delimited(text: str, options: TableOptions) -> pd.DataFrame:
    """Read a table from text in which every line ends with a line feed."""
    text = _EXCEL_HINT.sub("", text[:10]) + text[10:]
    separator, layout = _choose_separator(text, options)
    layout = _with_row_names(layout, text)
    body = _regular_body(text, separator, layout) or collect_body(
        _records(text, separator), layout, separator
    )
    words = {mark: f"{name}s" for name, mark in SEPARATOR_NAMES.items()}
    form = f"text with {words.get(separator, repr(separator))} between cells"
    form = "one column of text" if separator == ONE_COLUMN else form
    return build_frame(layout, body, options, form, "unknown" if separator == ";" else ".")


def _records(text: str, separator: str) -> Iterator[Record]:
    def lines() -> Iterator[str]:
        for number, match in enumerate(_LINE.finditer(text), 1):
            yield _prepared(match[0], separator, is_within_quotes=number > line)

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Record(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"Line {line} cannot be split into cells ({error}): a quote on it is not closed at the "
            "end of its cell. If the separator is another, give --sep."
        ) from None


def _with_row_names(layout: Layout, text: str) -> Layout:
    """R's write.table quotes the names, and gives none to the first column."""
    header = layout.header
    if header is None or len(header.cells) != layout.width - 1:
        return layout
    lines = text.split("\n", layout.rows[0].line)
    if not all(lines[record.line - 1].startswith('"') for record in (header, layout.rows[0])):
        return layout
    return replace(layout, header=Record(header.line, ["", *header.cells]))


def _prepared(line: str, separator: str, *, is_within_quotes: bool) -> str:
    """A line that the csv module splits rightly: it knows nothing of comments or alignment."""
    if "#" in line and not is_within_quotes and line.lstrip().startswith("#"):
        line = line.lstrip()
        if '"' in re.sub(
            rf'(?<={re.escape(separator)})"[^"]*"(?=[{re.escape(separator)}\n])', "", line
        ):
            line = line.replace('"', "")
        line = re.sub(r"^#+[ \t]+", "#", line) if separator == WHITESPACE else line
    elif separator == WHITESPACE and '"' not in line and not is_within_quotes:
        line = _TRAILING_COMMENT.sub("", line)
    if separator == WHITESPACE:
        return line.replace("\t", " ").strip() + "\n"
    return re.sub(rf'" +(?=[{re.escape(separator)}\n])', '"', line) if '" ' in line else line


def _choose_separator(text: str, options: TableOptions) -> tuple[str, Layout]:
    """The separator under which the header matches the rows, and the most cells are numbers."""
    if stated := options.separator:
        return stated, Layout.of(_records(text, stated), options.header)
    layouts, errors = {}, []
    for separator in SEPARATORS:
        try:
            layouts[separator] = Layout.of(_records(text, separator), options.header)
        except DataError as error:
            errors.append((separator, error))
    split = {key: layout for key, layout in layouts.items() if layout.width > 1}
    whole = layouts.get(ONE_COLUMN)
    if named := [pair for pair in split.items() if pair[1].width == len(options.column_names)]:
        return max(named, key=lambda pair: pair[1].share_of_numbers)
    consistent = {key: layout for key, layout in split.items() if layout.is_consistent}
    if whole and whole.share_of_numbers > 0.5:
        if whole.header is None and "," in split and not (options.decimal or options.names):
            raise DataError(
                "The table has no header, so its commas may separate cells or decimals. Give "
                "--names, or else --sep , or --decimal ,"
            )
        split = consistent or {ONE_COLUMN: whole}
    if "\t" in consistent and consistent["\t"].width >= max(s.width for s in consistent.values()):
        consistent.pop(WHITESPACE, None)  # it would lose the empty cells
    if split:
        return max((consistent or split).items(), key=lambda pair: pair[1].share_of_numbers)
    if errors or whole is None:
        raise max(errors, key=lambda pair: text.count(pair[0]))[1]
    return ONE_COLUMN, whole


def _regular_body(text: str, separator: str, layout: Layout) -> Body | None:
    """The body as it stands, if every line of it is plainly one whole row of data.

    This spares a large, clean file the record-by-record pass, and gives the same result.
    """
    if (header := layout.header) is None or not layout.rows or not separator.isascii():
        return None
    *_, heading, rest = text.split("\n", header.line)
    data = rest.rstrip("\n").encode() + b"\n"
    if (
        separator == WHITESPACE
        or layout.doubtful_titles
        or heading.count('"') % 2
        or layout.rows[0].line != header.line + 1
        or any(mark in data for mark in (b'"', b"#", heading.encode() + b"\n"))
    ):
        return None
    codes = np.frombuffer(data, dtype=np.uint8)
    ends = np.flatnonzero(codes == ord("\n"))
    separators = np.searchsorted(np.flatnonzero(codes == ord(separator)), ends)
    if (np.diff(separators, prepend=0) != len(header.cells) - 1).any():
        return None
    starts = np.concatenate([[0], ends[:-1] + 1])
    if not np.logical_or.reduceat(codes - np.uint8(ord("0")) < 10, starts).all():
        return None  # a line without a digit may be empty, or a remark
    last = next(_records(data[starts[-1] :].decode(), separator))
    if not last.count("number"):
        return None
    return Body(data, separator, np.arange(len(ends)) + header.line + 1)
