"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree
from zipfile import ZipFile

import pandas as pd

from lecture_models.core.errors import DataError
from lecture_models.tables.body import collect_body
from lecture_models.tables.frame import build_frame
from lecture_models.tables.layout import Layout, Record
from lecture_models.tables.limits import require_few_rows
from lecture_models.tables.lookup import match_name
from lecture_models.tables.notation import UNCALCULATED
from lecture_models.tables.options import TableOptions

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_RELATIONS = "xl/_rels/workbook.xml.rels"
_NO_VALUE = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f(?:[^>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)

type Sheet = str | int | None


def read_workbook(data: bytes, options: TableOptions) -> pd.DataFrame:
    """Read the given sheet, or the only one that holds data."""
    from python_calamine import CalamineError, CalamineWorkbook

    sheet = options.sheet
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        load = partial(book.get_sheet_by_name, load_merged_cells=False)
        names = book.sheet_names
        if sheet is None and len(names) > 1:
            used = [name for name in names if load(name).height] or names[:1]
            names = [name for name in used if _holds_data(load(name))] or used
        page = load(names[choose_sheet(names, sheet)])
    except CalamineError as error:
        raise DataError(
            f"The file is not a workbook that can be read ({error}). It may have a password, or "
            "be an archive of several files."
        ) from None
    require_few_rows(page.height - 1)
    records = list(_records(page, options.decimal or "."))
    top, left = page.start or (0, 0)
    for row, column in _never_calculated(data, page.name):
        if 0 <= row - top < len(records) and 0 <= column - left < page.width:
            records[row - top].cells[column - left] = UNCALCULATED
    layout, form = Layout.of(records, options.header), f"the sheet {page.name!r} of a workbook"
    return build_frame(layout, collect_body(records, layout), options, form)


def _never_calculated(data: bytes, sheet: str) -> Iterator[tuple[int, int]]:
    """The places of an .xlsx sheet's formulas that have no value. Calamine gives them as blanks."""
    if (
        not data.startswith(SIGNATURES[0])
        or _RELATIONS not in (book := ZipFile(io.BytesIO(data))).namelist()
    ):
        return
    listed = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    keys = {
        value
        for one in listed
        if one.get("name") == sheet
        for key, value in one.items()
        if key.endswith("}id")
    }
    for relation in ElementTree.fromstring(book.read(_RELATIONS)):
        if relation.get("Id") in keys:
            cells = book.read("xl/" + relation.attrib["Target"].removeprefix("/xl/"))
            for letters, number in _NO_VALUE.findall(cells):
                column = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))
                yield int(number) - 1, column - 1


def choose_sheet(names: Sequence[str], sheet: Sheet) -> int:
    """The position of a sheet given by its name, or by its number counting from 1."""
    if sheet is None:
        if len(names) > 1:
            raise DataError(
                f"The file has {len(names)} sheets of data: {', '.join(map(repr, names))}. "
                "Choose one with --sheet, or sheet= in Python."
            )
        return 0
    wanted = str(sheet)
    if wanted not in names and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    return match_name(wanted, names, "sheet")


def _records(page: CalamineSheet, mark: str = ".") -> Iterator[Record]:
    top = page.start[0] if page.start else 0
    rows: Any = page.to_python(preserve_errors=True)
    for line, cells in enumerate(rows, start=top + 1):
        yield Record(line, [_as_text(cell, mark) for cell in cells])


def _holds_data(page: CalamineSheet) -> bool:
    """Whether a sheet has values in several rows, as a cover or a page of notes does not."""
    rows = Layout.of(_records(page)).rows
    return sum(row.count("number", "flag", "letter") > 0 for row in rows) > 1


def _as_text(cell: object, mark: str) -> str:
    """An error of the spreadsheet is its text, such as #REF!. A number gets the decimal mark."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    return str(getattr(cell, "value", cell)).strip()
