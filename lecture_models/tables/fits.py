"""FITS tables. Astropy reads them, but it looks for nulls after scaling, where they are not."""

import io
from typing import Any

import numpy as np
import pandas as pd

from lecture_models.tables.astro import as_frame, chosen, through_astropy
from lecture_models.tables.sheets import Sheet

SIGNATURE = b"SIMPLE  ="


def read_fits(data: bytes, sheet: Sheet) -> pd.DataFrame:
    """Read the given table extension, or the only one."""
    with through_astropy("FITS"):
        from astropy.io import fits
        from astropy.table import MaskedColumn, Table
        from astropy.units import Unit

        with fits.open(io.BytesIO(data)) as file:
            hdu = chosen(
                [h for h in file if isinstance(h, fits.BinTableHDU | fits.TableHDU)], sheet
            )
            is_text, stored = isinstance(hdu, fits.TableHDU), hdu.data.view(np.ndarray).copy()
            table = Table() if is_text else Table.read(hdu)
            for column in hdu.columns:
                field = stored[column.name]
                if found := _from_text(column, field) if is_text else _masked(hdu, column, field):
                    unit = column.unit and Unit(column.unit, parse_strict="silent")
                    table[column.name] = MaskedColumn(found[0], mask=found[1], unit=unit or None)
            return as_frame(table, "FITS")


def _masked(hdu: Any, column: Any, stored: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The values of a binary column that can have nulls, and where those are."""
    if column.format.endswith("L") and stored.ndim == 1:
        return stored.view(np.uint8) == ord("T"), stored.view(np.uint8) == 0
    if column.null is None or stored.dtype.kind not in "iu":
        return None
    values, is_null = np.asarray(hdu.data[column.name]), stored == column.null
    # Astropy itself writes the null of an unsigned column as the value, and not as it is stored.
    return (
        values,
        values == column.null if values.dtype.kind == "u" and not is_null.any() else is_null,
    )


def _from_text(column: Any, stored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same, for a column of an ASCII table."""
    text = np.strings.strip(np.strings.decode(stored, errors="replace"))
    is_null = np.isin(text, ["", str(column.null or "").strip()])
    if column.format.startswith("A"):
        return text, is_null
    numbers = np.strings.replace(np.strings.upper(np.where(is_null, "0", text)), "D", "E")
    values = numbers.astype(int if column.format.startswith("I") else float)
    return values * (column.bscale or 1) + (column.bzero or 0), is_null
