"""From a path or a stream to its bytes, unpacked; and from those to text."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from lecture_models.core.errors import DataError
from lecture_models.tables.limits import MAX_BYTES, require_few_bytes

DECODING: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "utf_32", "cp1252"],
    # Columns of digits and symbols score as garbled prose, so validity alone must decide.
    "threshold": 100,
    "steps": 1,
    "chunk_size": 1,
}

type Source = str | os.PathLike[str] | IO[Any]


def load(source: Source) -> tuple[str, bytes | str]:
    """The source's name, and all that it holds."""
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        if name == "-" and sys.stdin is None:
            raise DataError("Standard input is closed. Send the table to it, or give its path.")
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


def _drain(file: IO[Any]) -> Any:
    try:
        content = file.read(MAX_BYTES + 1)
    except UnicodeError:
        raise DataError("The file was opened with the wrong encoding. Open it with 'rb'.") from None
    require_few_bytes(len(content))
    return content


def _only_member(file: IO[bytes]) -> IO[bytes] | None:
    """A workbook is a zip archive too, of many files."""
    archive = zipfile.ZipFile(file)
    names = [
        name for name in archive.namelist() if not name.startswith("__MACOSX/") and name[-1] != "/"
    ]
    return archive.open(names[0]) if len(names) == 1 else None


_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"PK\x03\x04": _only_member,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}


def unpacked(content: bytes | str) -> bytes | str:
    if isinstance(content, str):
        return content
    opener = next((f for signature, f in _OPENERS.items() if content.startswith(signature)), None)
    try:
        file = opener and opener(io.BytesIO(content))
        return _drain(file) if file else content
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise DataError(f"The file is compressed, but cannot be unpacked ({error}).") from None


def as_text(content: bytes | str, encoding: str | None) -> tuple[str, str | None]:
    """Text in which every line ends with a line feed; and its encoding, if that was a guess."""
    from charset_normalizer import from_bytes

    guess = None
    if isinstance(content, bytes):
        decoding: dict[str, Any] = DECODING | ({"cp_isolation": [encoding]} if encoding else {})
        match = from_bytes(content, **decoding).best()
        guess = None if encoding or not match or "utf" in match.encoding else match.encoding
        content = str(match) if match else "\0"
    if "\0" in content:
        raise DataError(
            f"The file is not text in {encoding or 'Unicode or Windows-1252'}, nor a workbook or "
            "FITS. If it is text, give its --encoding, such as cp1250."
        )
    text = content.removeprefix("\ufeff").removesuffix("\x1a")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n", guess
