"""What the models' dataclasses have in common."""

import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, field, fields
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from lecture_models import tables

_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+|0,\d+)(e[-+]?\d+)?", re.IGNORECASE)

STEPS_RUN_ROWS = 2000
"""PyMC's steps run the row-by-row model up to this many rows, and its shortcut beyond."""


def column(default: Any = None, *, required: bool = False, many: bool = False) -> Any:
    """A field that takes a column's name or an array. On the command line it is a name."""
    metadata = {"cli_type": list[str] if many else str}
    return field(default=MISSING if required else default, repr=False, metadata=metadata)


def text(*, many: bool = False) -> Any:
    """An optional field that takes several kinds of value. On the command line it is text."""
    return field(default=None, metadata={"cli_type": list[str] if many else str})


def derived() -> Any:
    """A field that is worked out from the others."""
    return field(init=False, repr=False)


def assign(problem: object, **values: Any) -> None:
    """Set derived fields of a frozen dataclass."""
    for name, value in values.items():
        object.__setattr__(problem, name, value)


def altered(problem: Any, **values: Any) -> Any:
    """A copy with some fields set, nothing validated or derived again, and nothing cached."""
    other = object.__new__(type(problem))
    assign(other, **{f.name: getattr(problem, f.name) for f in fields(problem)} | values)
    return other


def kept_names(column: tables.Column, kept: np.ndarray) -> Callable[[int], str]:
    """Names a row by its place among those `kept`."""
    return partial(_kept_name, column.rows, np.flatnonzero(kept))


def _kept_name(name_at: Callable[[int], str], positions: np.ndarray, i: int) -> str:
    return name_at(int(positions[i]))


def column_names(table: Any) -> set[str]:
    names = table if isinstance(table, Mapping) else getattr(table, "columns", ())
    return {str(name).strip() for name in names}


def numbers_or_constant(table: Any, spec: Any, role: str, rows: int) -> tables.Column:
    """A column, or one number for all `rows`. Text is a column's name first, and else a number."""
    if isinstance(spec, str) and _NUMBER.fullmatch(spec):
        spec = spec if spec in column_names(table) else float(spec.replace(",", "."))
    return tables.numbers(table, np.full(rows, spec) if isinstance(spec, Real) else spec, role)
