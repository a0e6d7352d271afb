"""From a file to the reader that its contents call for."""

import hashlib
import os
from typing import Any

import pandas as pd

from lecture_models.tables import astro, fits, latex, sheets
from lecture_models.tables.delimited import read_delimited
from lecture_models.tables.limits import require_few_rows
from lecture_models.tables.options import TableOptions
from lecture_models.tables.rows import add_note
from lecture_models.tables.selection import selected
from lecture_models.tables.source import Source, as_text, load, unpacked

_SYNONYMS = dict.fromkeys(["csv", "tsv", "txt"], "text") | dict.fromkeys(
    ["xlsx", "xls", "ods"], "excel"
)
_SYNONYMS |= {"mrt": "cds", "tex": "latex"}


def read_table(source: Source, **options: Any) -> pd.DataFrame:
    """Read a table from text, a workbook or an astronomical format, which may be compressed.

    The contents decide the format, not the file's name.

    Parameters
    ----------
    source : path, "-" or open file
        "-" is standard input. A URL is never fetched.
    sheet, format, sep, decimal, header, names, encoding, missing, where, as_is
        As on the command line: see `tables.TableOptions`. `names` and `missing` may be lists.

    Returns
    -------
    pandas.DataFrame
        Clean columns are numeric. Others stay as text, and are refused only when they are used.
        Messages name a row by its place in the file even after the frame is filtered or sorted.
        In ``attrs`` are the file's name as "source", any "sheet", how it was read as "form", and
        for a path or "-" the "sha256" of its bytes.

    Raises
    ------
    DataError
        If the file is unreadable, too large or ragged.
    """
    stated, (name, content) = TableOptions(**options), load(source)
    is_path = isinstance(source, str | os.PathLike)
    frame = _read(unpacked(content), stated, name if is_path else None)
    frame.attrs.update(source=name, options=stated.given, as_is=stated.as_is)
    # An open file may have been decoded, unpacked or partly read, so its bytes are not the file's.
    if is_path and isinstance(content, bytes):
        frame.attrs["sha256"] = hashlib.sha256(content).hexdigest()
    if stated.sheet is not None:
        frame.attrs["sheet"] = stated.sheet
    return selected(frame, stated)


def _read(content: bytes | str, options: TableOptions, path: str | None) -> pd.DataFrame:
    form = options.format and options.format.lower().removeprefix("ascii.")
    form = form and _SYNONYMS.get(form, form)
    if isinstance(content, bytes):
        if form == "excel" or (not form and content.startswith(sheets.SIGNATURES)):
            options.refuse("a workbook", "sep", "encoding")
            return sheets.read_workbook(content, options)
        if form == "fits" or (not form and content.startswith(fits.SIGNATURE)):
            options.refuse("FITS", "sep", "decimal", "header", "encoding")
            return astro.renamed(fits.read_fits(content, options.sheet), options)
    text, guess = as_text(content, options.encoding)
    frame = _from_text(text, form, options, path)
    if guess and not text.isascii():
        add_note(
            frame, f"The file was read as {guess}. If its labels are garbled, give --encoding."
        )
    return frame


def _from_text(
    text: str, form: str | None, options: TableOptions, path: str | None
) -> pd.DataFrame:
    readme = astro.readme_beside(path)
    found = form or astro.format_of(text, readme)
    if found != "votable":
        require_few_rows(text.count("\n") - 1)
    if found in ("latex", "aastex") and options.sep is None:
        return latex.read_latex(text, options)
    is_laid_out = options.sep is not None or options.header is not None
    form = form or ("text" if is_laid_out else found)
    if form != "text":
        options.refuse(f"in the format {form}", "sep", "header")
    if form == "votable":
        return astro.renamed(astro.read_votable(text, options.sheet), options)
    options.refuse("text", "sheet")
    if form == "text":
        return read_delimited(text, options)
    return astro.renamed(astro.read_ascii(text, form, readme), options)
