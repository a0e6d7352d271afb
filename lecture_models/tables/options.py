"""What a user can say about a file, in place of any guess."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from lecture_models.core.errors import DataError

WHITESPACE = " "
SEPARATOR_NAMES = {"tab": "\t", "space": WHITESPACE, "comma": ",", "semicolon": ";", "bar": "|"}


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read the table.

    Parameters
    ----------
    sheet
        A workbook's sheet, or a table of a FITS, VOTable or LaTeX file, by name or by number.
    format
        text, excel, fits, votable, or one of Astropy's for text, such as ipac, latex or
        fixed_width_two_line. The default is what the contents show.
    sep
        What stands between the cells of text: one character, tab or space.
    decimal
        The decimal mark: a point or a comma. The other is then taken to separate thousands.
    header
        The line that names the columns, counted from 1; or 0 if there is none.
    names
        Names for the columns, with commas between them.
    encoding
        That of text, such as cp1250. The default is Unicode, or else Windows-1252.
    missing
        A value that stands for an empty cell, such as -99; or COL=VALUE for one column. Repeatable.
    where
        Keep only the rows for which this holds, as in "z < 0.1 and type == 'E'".
    as_is
        Take as data the values and rows that look like codes or totals.
    """

    sheet: str | None = None
    format: str | None = None
    sep: str | None = None
    decimal: str | None = None
    header: int | None = None
    names: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()
    where: str | None = None
    as_is: bool = False

    def __post_init__(self) -> None:
        for name in "names", "missing":
            if hasattr(array := getattr(self, name), "tolist"):
                object.__setattr__(self, name, array.tolist())
        if self.sep is not None and (len(self.separator or "") != 1 or self.sep in '"\n\r'):
            raise DataError(f"sep is {self.sep!r}. Give one character, tab or space.")
        if self.decimal not in (None, ".", ","):
            raise DataError(f"decimal is {self.decimal!r}. Give '.' or ','.")
        if self.header is not None and not (isinstance(self.header, Integral) and self.header >= 0):
            raise DataError(
                f"header is {self.header!r}. Give a line's number from 1, or 0 for none."
            )
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise DataError(
                f"There is no encoding {self.encoding!r}. Give one such as cp1250."
            ) from None

    @property
    def given(self) -> dict[str, Any]:
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default}

    @property
    def separator(self) -> str | None:
        return self.sep and (SEPARATOR_NAMES | {r"\t": "\t"}).get(self.sep.lower(), self.sep)

    @property
    def column_names(self) -> list[str]:
        names: Sequence[Any] = (
            self.names.split(",") if isinstance(self.names, str) else self.names or ()
        )
        return [str(name).strip() for name in names]

    @property
    def codes(self) -> list[str]:
        is_one = isinstance(self.missing, str | Real)
        return [str(code) for code in ([self.missing] if is_one else self.missing or ())]

    def refuse(self, form: str, *names: str) -> None:
        """The options of these `names`, which mean nothing for a file of this form."""
        if stated := [name for name in names if name in self.given]:
            raise DataError(
                f"The file is {form}, so it has no {stated[0]} {self.given[stated[0]]!r}. Leave "
                f"out --{stated[0]}, or give another --format."
            )
