"""From a path or a stream to the reader that its contents call for."""

from __future__ import annotations

import hashlib
import os
import sys
from pathlib import Path
from typing import IO, Any

import pandas as pd

from lecture_models.core.errors import DataError
from lecture_models.tables import astro, sheets
from lecture_models.tables.delimited import read_delimited
from lecture_models.tables.limits import MAX_BYTES, require_few_bytes, require_few_rows

DECODING: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "utf_32", "cp1252"],
    # Columns of digits and symbols score as garbled prose, so validity alone must decide.
    "threshold": 100,
    "steps": 1,
    "chunk_size": 1,
}

type Source = str | os.PathLike[str] | IO[Any]


def read_table(source: Source, *, sheet: str | int | None = None) -> pd.DataFrame:
    """Read a table from text, a workbook or an astronomical format.

    The contents decide the format, not the file's name.

    Parameters
    ----------
    source : path, "-" or open file
        "-" is standard input. A URL is never fetched.
    sheet : str or int, optional
        The name, or the number from 1, of a workbook's sheet or of a table in a FITS or VOTable
        file. It is needed when there are several.

    Returns
    -------
    pandas.DataFrame
        Clean columns are numeric. Others stay as text, and are refused only when they are used.
        Messages name a row by its place in the file even after the frame is filtered or sorted.
        ``attrs["source"]`` is the file's name, and ``attrs["sheet"]`` the sheet if one was given.
        For a path or "-", ``attrs["sha256"]`` is the hash of the bytes that were read.

    Raises
    ------
    DataError
        If the file is unreadable, too large or ragged, or has no header.
    """
    name, content = _load(source)
    frame = _read(content, sheet)
    frame.attrs["source"] = name
    # An open file may have been decoded, unpacked or partly read, so its bytes are not the file's.
    if isinstance(source, str | os.PathLike) and isinstance(content, bytes):
        frame.attrs["sha256"] = hashlib.sha256(content).hexdigest()
    if sheet is not None:
        frame.attrs["sheet"] = sheet
    return frame


def _load(source: Source) -> tuple[str, bytes | str]:
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        if name == "-":
            return name, _drain(getattr(sys.stdin, "buffer", sys.stdin))
        return name, _load_path(name)
    if not hasattr(source, "read"):
        raise DataError(f"Cannot read a {type(source).__name__}. Give a path or an open file.")
    return str(getattr(source, "name", "<stream>")), _drain(source)


def _load_path(name: str) -> bytes | str:
    if "://" in name:
        raise DataError(f"{name!r} is a URL. Download the file, and give its path.")
    path = Path(name).expanduser()
    try:
        require_few_bytes(path.stat().st_size)
        with path.open("rb") as file:
            return _drain(file)
    except OSError as error:
        raise DataError(f"Cannot read {name!r}: {error.strerror}. Check the path.") from None


def _drain(file: IO[Any]) -> bytes | str:
    try:
        content = file.read(MAX_BYTES + 1)
    except UnicodeError:
        raise DataError("The file was opened with the wrong encoding. Open it with 'rb'.") from None
    require_few_bytes(len(content))
    return content


def _read(content: bytes | str, sheet: sheets.Sheet) -> pd.DataFrame:
    if isinstance(content, bytes):
        if content.startswith(sheets.SIGNATURES):
            return sheets.read_workbook(content, sheet)
        if content.startswith(astro.FITS_SIGNATURE):
            return astro.read_fits(content, sheet)
    text = _as_text(content)
    if astro.is_votable(text):
        return astro.read_votable(text, sheet)
    if sheet is not None:
        raise DataError(f"The file is text, so it has no sheet {sheet!r}. Leave the sheet out.")
    require_few_rows(text.count("\n") - 1)
    if form := astro.ascii_format(text):
        return astro.read_ascii(text, form)
    return read_delimited(text)


def _as_text(content: bytes | str) -> str:
    """Text in which every line ends with a line feed."""
    from charset_normalizer import from_bytes

    decoded = content if isinstance(content, str) else from_bytes(content, **DECODING).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise DataError(
            "The file holds bytes that are not text, and is not a workbook or FITS. "
            "Unpack it if it is compressed, or save it again as CSV in UTF-8."
        )
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n"
