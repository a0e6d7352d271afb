"""From rows of text to a data frame whose clean columns are numeric."""

import io
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from lecture_models.core.errors import DataError
from lecture_models.tables import notation
from lecture_models.tables.body import Body
from lecture_models.tables.layout import Layout, Record
from lecture_models.tables.options import TableOptions
from lecture_models.tables.rows import number_rows

EVIDENCE_ROWS = 1000


def build_frame(
    layout: Layout, body: Body, options: TableOptions, form: str, usual_mark: notation.Decimal = "."
) -> pd.DataFrame:
    """Parse a body. `usual_mark` is the decimal mark to assume if the cells do not show one."""
    header = layout.header or Record(0, [""] * layout.width)
    if not len(body.lines):
        raise DataError(f"The table has no rows below line {header.line}.")
    notes = body.notes
    if options.header is None and header.count("number"):
        doubt = f"Line {header.line} has numbers, and so could be a row of data or the header."
        if options.names:
            raise DataError(f"{doubt} Give --header 0 if it is data, or --header {header.line}.")
        notes += (f"{doubt} It was taken as the header; --header 0 takes it as data.",)
    decimal = "." if options.decimal else _decimal_mark(body, usual_mark)
    if options.decimal:
        frame = _parse(body, dtype="str").apply(notation.with_points, mark=options.decimal)
    elif decimal == "." or b"." not in body.data:
        frame = _parse(body, decimal="," if decimal == "," else ".")
    else:  # pandas would take 1.234 for a decimal without asking
        frame = _parse(body, dtype="str")
    for i in frame.select_dtypes("str"):
        frame[i] = settled(frame[i], decimal)

    used = [i for i in frame if header.cells[i] or frame[i].notna().any()]
    names = stated_names(options, len(used)) or [header.cells[i] or f"column {i + 1}" for i in used]
    units = _units(layout.units) if layout.units else []
    frame = frame[used].set_axis(names, axis=1)
    marks = "decimal commas, " if "," in (decimal, options.decimal) else ""
    place = f"the header on line {header.line}" if header.line else "no header"
    frame.attrs.update(
        decimal=decimal,
        notes=notes,
        units={name: units[i] for i, name in zip(used, names, strict=True) if i < len(units)},
        has_header=bool(header.line or options.names),
        form=f"{form}, {marks}{place}",
    )
    return number_rows(frame, body.lines)


def stated_names(options: TableOptions, count: int) -> list[str]:
    if (names := options.column_names) and len(names) != count:
        raise DataError(
            f"There are {len(names)} names for the table's {count} columns. Give one each."
        )
    return names


def _units(record: Record) -> list[str | None]:
    """Journals number their columns (1), (2). Among bare units, CDS's [Msun] is a logarithm."""
    units = [cell[1:-1] if record.is_units or cell[:1] == "(" else cell for cell in record.cells]
    return [unit if unit.strip("- 0123456789") else None for unit in units]


def _parse(body: Body, **options: Any) -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(body.data),
        sep=body.separator,
        header=None,
        skip_blank_lines=False,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=["", "NA", "NaN", "nan"],
        low_memory=False,
        **options,
    )


def _decimal_mark(body: Body, usual: notation.Decimal) -> notation.Decimal:
    if body.separator == "," and usual == "." and b'"' not in body.data:
        return "."
    top = _parse(body, dtype="str", nrows=EVIDENCE_ROWS)
    return notation.decimal_mark((notation.tidy(top[i]) for i in top), usual)


def settled(cells: pd.Series, decimal: notation.Decimal) -> Any:
    """A column's numbers if they are clear. If not, its text, to be refused when it is used."""
    if cells.isin(["0", "1", "#N/A", np.nan]).all() and (cells == "#N/A").any():
        return cells  # as marks of limits, these failed lookups must not pass for blanks
    with suppress(notation.Unreadable):
        if all(notation.kind_of(cell) != "text" for cell in cells.head().dropna().str.strip()):
            return notation.parse(notation.tidy(cells), decimal)
    return cells.str.strip()
