"""CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from lecture_models.system.files import PathLike, replacing

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(frame: pd.DataFrame, path: PathLike) -> None:
    """With a byte-order mark, without which Excel does not take the file for UTF-8."""
    texts = frame.select_dtypes(exclude=["number", "bool"])
    safe = frame.assign(**{str(name): cells.map(_as_text) for name, cells in texts.items()})
    with replacing(path) as draft:
        safe.rename(index=_as_text).to_csv(draft, encoding="utf-8-sig")


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running the text after it as a formula."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
