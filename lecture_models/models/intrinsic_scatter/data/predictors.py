"""The predictors: which are factors, which are logged, and how the levels enter the fit."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lecture_models import tables
from lecture_models.core.errors import DataError
from lecture_models.models.categories import MAX_LEVELS, Categories, Names, is_factor
from lecture_models.models.intrinsic_scatter.data.error_forms import ErrorForm
from lecture_models.models.intrinsic_scatter.data.readings import Readings
from lecture_models.models.intrinsic_scatter.data.refusals import MAX_NOISY_PREDICTORS
from lecture_models.tables import Column
from lecture_models.tables.lookup import match_name

if TYPE_CHECKING:
    from lecture_models.models.intrinsic_scatter import IntrinsicScatter

MAX_PREDICTORS = 20


class Predictors(NamedTuple):
    numeric: list[Column]
    factors: list[Names]
    is_numeric: list[bool]
    """For each x as it was given."""


def several(spec: Any, *, named: bool, constants: Collection[int] = ()) -> list[Any]:
    """Tell one column from several. A list of a length in `constants` has a number for each."""
    if spec is None:
        return []
    if isinstance(spec, list | tuple):
        columns = ErrorForm | str if named or len(spec) in constants else ErrorForm
        of_columns = any(isinstance(item, columns) or np.ndim(item) for item in spec[:30])
        return list(spec) if of_columns or len(spec) in (0, *constants) else [spec]
    if isinstance(spec, ErrorForm):
        return [spec]
    if hasattr(spec, "columns"):
        return [spec[name] for name in spec.columns]
    return list(np.asanyarray(spec).T) if np.ndim(spec) == 2 else [spec]


def read_predictors(table: Any, x: Any, factor: Any) -> Predictors:
    specs, stated = (several(spec, named=table is not None) for spec in (x, factor))
    if len(specs) > MAX_PREDICTORS:
        raise DataError(f"{len(specs)} predictors are past the limit of {MAX_PREDICTORS}.")
    factors = [
        Names.read(table, *pair) for pair in zip(stated, _roles("factor", stated), strict=True)
    ]
    numeric, is_numeric = [], []
    for item, role in zip(specs, _roles("x", specs), strict=True):
        is_stated = isinstance(item, str) and item in [s for s in stated if isinstance(s, str)]
        is_numeric.append(not is_stated and not is_factor(table, item, role))
        if is_numeric[-1]:
            numeric.append(tables.numbers(table, item, role))
        elif not is_stated:
            factors.append(Names.read(table, item, role))
    names = [c.name for c in (*numeric, *(factor.column for factor in factors))]
    if twice := [name for name in names if names.count(name) > 1]:
        raise DataError(f"The predictor '{twice[0]}' is given twice. Give it once.")
    return Predictors(numeric, factors, is_numeric)


def _roles(role: str, specs: list[Any]) -> list[str]:
    return [role] if len(specs) == 1 else [f"{role}{i + 1}" for i in range(len(specs))]


def which_are_logged(given: IntrinsicScatter, columns: list[Column]) -> list[bool]:
    """For each numeric predictor, and then y."""
    logged = [*(bool(given.log_x) for _ in columns[:-1]), bool(given.log_y)]
    for name in [given.log] if isinstance(given.log, str) else given.log or ():
        logged[match_name(name, [c.name for c in columns], "fitted column", " for log")] = True
    return logged


def arrange_levels(
    given: IntrinsicScatter,
    factors: list[Names],
    group: list[Names],
    kept: np.ndarray,
    x: Sequence[Readings],
) -> tuple[tuple[Categories, ...], Categories | None]:
    """The factors that become columns of 0 and 1, and the one set of levels that is integrated out.

    That is the group if there is one. Else it is the largest factor, if it has too many levels to
    sample, or if x has errors and each level needs a mean x of its own.
    """
    found = [factor.of_rows(kept) for factor in factors]
    for factor in found:
        if len(factor.levels) > MAX_LEVELS:
            raise DataError(
                f"Column '{factor.name}' has {len(factor.levels):,} levels, past the limit of "
                f"{MAX_LEVELS} for a factor. Give it as a group."
            )
    groups = group[0].of_rows(kept) if group else None
    is_noisy = any(column.sd.any() for column in x)
    most = MAX_NOISY_PREDICTORS if is_noisy else MAX_PREDICTORS

    def columns() -> int:
        return len(x) + sum(len(factor.levels) - 1 for factor in found)

    has_selection = given.selected_above is not None or given.selected_below is not None
    needs_means = is_noisy and len(x) == len(found) == 1 and not (given.outliers or has_selection)
    if found and not groups and (needs_means or columns() > most):
        groups = found.pop(int(np.argmax([len(factor.levels) for factor in found])))
    if found and columns() > most:
        raise DataError(
            f"The predictors and the factors' levels come to {columns()}, past the limit of "
            f"{most}. One factor of up to {MAX_LEVELS} levels is not counted, if there is no group."
        )
    return tuple(found), groups
