"""Columns of names: factors, whose offsets are free, and groups, whose offsets are pooled."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lecture_models import tables
from lecture_models.core.errors import DataError
from lecture_models.tables import Column
from lecture_models.tables.lookup import find_cells
from lecture_models.tables.notation import MISSING

MAX_LEVELS = 200
_LIKE_A_NUMBER = r"[<>≤≥~≈=$€£(\s]*[-+−]?[.,]?\d"


class Categories(NamedTuple):
    """A column of names: each row's `code` is the place of its name among the `levels`."""

    name: str
    levels: tuple[str, ...]
    codes: np.ndarray

    def take(self, rows: Any) -> Categories:
        return self._replace(codes=self.codes[rows])

    def title(self, level: str) -> str:
        return f"{self.name}={level}"


class Names(NamedTuple):
    """A column of names, whose values are places among the `levels`, or NaN for an empty cell."""

    column: Column
    levels: list[str]

    @classmethod
    def read(cls, table: Any, spec: Any, role: str) -> Names:
        """A categorical keeps its order, and any other column is sorted as a person would."""
        cells, labels = find_cells(table, spec, role), tables.labels(table, spec, role)
        levels = sorted(set(labels) - {""}, key=_natural)
        if isinstance(dtype := _dtype(table, spec, cells.name), pd.CategoricalDtype):
            stated = tables.labels(None, dtype.categories.to_numpy(), role)
            levels = list(dict.fromkeys([*stated, *levels]))
        codes = pd.Index(levels).get_indexer(labels).astype(float)
        codes[codes < 0] = np.nan
        return cls(Column(cells.name, codes, cells.rows, as_is=cells.as_is), levels)

    def of_rows(self, kept: np.ndarray) -> Categories:
        used, codes = np.unique(self.column.values[kept].astype(int), return_inverse=True)
        name, levels = self.column.name, tuple(self.levels[i] for i in used)
        if len(levels) < 2:
            raise DataError(f"Column '{name}' is '{levels[0]}' in every row. Leave it out.")
        spellings: dict[str, str] = {}
        for level in () if self.column.as_is else levels:
            if (twin := spellings.setdefault(" ".join(level.casefold().split()), level)) != level:
                raise DataError(
                    f"Column '{name}' has both '{twin}' and '{level}', which differ only in case "
                    "or spacing. Give --as-is if they are two levels. If they are one, give the "
                    f"model table[{name!r}].str.lower().str.split().str.join(' ') in Python."
                )
        return Categories(name, levels, codes)


def is_factor(table: Any, spec: Any, role: str) -> bool:
    """A categorical is, and so is text in which no cell is anything like a number."""
    cells = find_cells(table, spec, role)
    if str(_dtype(table, spec, cells.name)).lower().startswith(("categor", "enum")):
        return True
    if cells.series.dtype.kind in "biufMm":
        return False
    text = cells.series.dropna().astype(str).str.strip()
    text = text[~text.str.casefold().isin(MISSING)]
    is_truth = cells.series.dropna().map(type).isin([bool, np.bool_]).all()
    return len(text) > 0 and not is_truth and not text.str.match(_LIKE_A_NUMBER).any()


def indicators(factor: Categories) -> dict[str, np.ndarray]:
    """A column of 0 and 1 for each level after the first, by its title."""
    levels = list(enumerate(factor.levels))[1:]
    return {factor.title(level): 1.0 * (factor.codes == code) for code, level in levels}


def _dtype(table: Any, spec: Any, name: str) -> Any:
    if isinstance(spec, str):
        spec = table[name] if hasattr(table, "columns") and name in table.columns else None
    return getattr(spec, "dtype", None)


def _natural(level: str) -> list[Any]:
    parts = re.split(r"(\d+)", level.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def combinations(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """A code from 0 for each row, the same where all the columns are."""
    codes = np.zeros(rows, int)
    for column in columns:
        own = np.unique(column, return_inverse=True)[1]
        codes = np.unique(codes * rows + own, return_inverse=True)[1]
    return codes
