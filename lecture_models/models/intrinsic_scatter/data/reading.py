"""From a user's columns to `Measurements`, refusing what cannot be fitted."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from lecture_models import tables
from lecture_models.core.errors import DataError
from lecture_models.models.categories import Names, indicators
from lecture_models.models.fields import column_names
from lecture_models.models.intrinsic_scatter.data import limit_marks
from lecture_models.models.intrinsic_scatter.data.correlations import (
    read_correlations,
    require_possible,
)
from lecture_models.models.intrinsic_scatter.data.error_forms import ErrorForm, read_form
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.predictors import (
    arrange_levels,
    read_predictors,
    several,
    which_are_logged,
)
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION, Readings
from lecture_models.models.intrinsic_scatter.data.refusals import (
    LARGEST,
    require_within_size,
    too_few,
)
from lecture_models.models.intrinsic_scatter.data.stated_errors import StatedErrors
from lecture_models.models.intrinsic_scatter.data.thresholds import Threshold
from lecture_models.models.intrinsic_scatter.data.ties import with_ties
from lecture_models.tables import Column

if TYPE_CHECKING:
    from lecture_models.models.intrinsic_scatter import IntrinsicScatter


_NO_ERRORS = (
    "Give the errors of y, as y_err or y_var. Give confidence limits as interval(LOW, HIGH). "
    "The model meta computes errors from counts, means or ratios."
)
_EXACT = " Only if every y is measured exactly is y_err 0."


def read_measurements(given: IntrinsicScatter) -> Measurements:
    table = given.table
    y, typed_side = tables.bounded_numbers(table, given.y, "y")
    predictors = read_predictors(table, given.x, given.factor)
    x, x_notes = limit_marks.without_limits(table, predictors.numeric)
    group = [] if given.group is None else [Names.read(table, given.group, "group")]
    of_names = [names.column for names in (*predictors.factors, *group)]
    tables.complete_rows([y], [*x, *of_names])

    y_errors = _errors(table, "y", given.y_err, given.y_var, [y], [True])
    if not y_errors:
        raise DataError(_NO_ERRORS + (_EXACT if x else ""))
    x_errors = _errors(table, "x", given.x_err, given.x_var, x, predictors.is_numeric)
    correlations = read_correlations(table, given.xy_corr, given.err_corr, x_errors + y_errors)
    side, threshold = limit_marks.sides(given, y, typed_side), Threshold.read(given, y)

    # A limit needs no error of its own, and so no correlation.
    optional = [*y_errors[0].columns, *correlations.values()]
    needed = [limit_marks.filled(c, side != DETECTION, 0.0) for c in optional]
    needed += [c for stated in x_errors for c in stated.columns]
    needed += [threshold.column] if threshold else []
    kept, notes = tables.complete_rows([y, *x, *needed, *of_names])
    if reason := too_few(side[kept], len(x)):
        raise DataError(reason)

    logged = which_are_logged(given, [*x, y])
    readings = _readings([*x, y], x_errors + y_errors, kept, side[kept], logged)
    codes = [column.values[kept] for column in of_names]
    readings, ties = with_ties(readings, x_errors + y_errors, codes, is_selected=bool(threshold))
    readings[-1], limit_notes = limit_marks.with_blank_errors_filled(readings[-1])
    factors, groups = arrange_levels(given, predictors.factors, group, kept, readings[:-1])
    levels = {title: v for factor in factors for title, v in indicators(factor).items()}

    def place(column: int) -> int:
        return column if column < len(x_errors) else len(x) + len(levels)

    data = Measurements.of(
        [*readings[:-1], *map(Readings, levels.values()), readings[-1]],
        weight=np.ones(len(readings[-1].value)),
        position=np.flatnonzero(kept),
        name_at=partial(_row_name, y, _labels(table, given.label, len(kept))),
        x_names=(*(c.name for c in x), *levels),
        y_name=y.name,
        logged=(*logged[:-1], *(False for _ in levels), logged[-1]),
        factors=factors,
        groups=groups,
        threshold=threshold and threshold.as_limit(kept, readings[-1], is_log=logged[-1]),
        notes=(*notes, *x_notes, *limit_notes, *ties),
        units={c.name: c.unit for c in (*predictors.numeric, y) if c.unit is not None},
    )
    if data.noisy and correlations:
        pairs = correlations.items()
        values = {(place(a), place(b)): np.nan_to_num(c.values[kept]) for (a, b), c in pairs}
        data = replace(data, correlations={pair: v for pair, v in values.items() if v.any()})
    require_possible(data)
    require_within_size(data)
    return data


def _errors(
    table: Any, axis: str, errors: Any, variances: Any, of: list[Column], is_numeric: list[bool]
) -> list[StatedErrors]:
    """One for each of the columns `of`. A factor among the predictors may have a 0 of its own."""
    if errors is not None and variances is not None:
        raise DataError(f"Give {axis}_err or {axis}_var, not both.")
    role, spec = (f"{axis}_err", errors) if variances is None else (f"{axis}_var", variances)
    if spec is None and any(column.bars is not None for column in of):
        return [StatedErrors.read(table, _in_the_cells(column), column, role) for column in of]
    specs = several(spec, named=table is not None, constants={len(of), len(is_numeric)})
    if len(specs) == len(is_numeric):
        specs = [item for item, counts in zip(specs, is_numeric, strict=True) if counts]
    if specs and len(specs) != len(of):
        raise DataError(
            f"There are {len(specs)} of {role} for {len(of)} of {axis}. Give one for each, in the "
            "same order, with 0 for one that is exact."
        )
    names = {name.casefold() for name in column_names(table)}
    forms = [read_form(item, names, role) for item in specs]
    if variances is not None:
        if any(form.kind != "sd" for form in forms):
            raise DataError(f"{role} takes plain variances. Give other forms as {axis}_err.")
        forms = [ErrorForm("variance", form.columns) for form in forms]
    return [StatedErrors.read(table, *pair, role) for pair in zip(forms, of, strict=False)]


def _in_the_cells(column: Column) -> ErrorForm:
    if column.bars is None:
        return ErrorForm("sd", (0,))
    minus, plus = (replace(column, name=f"{column.name}'s error", values=v) for v in column.bars)
    is_even = np.array_equal(minus.values, plus.values, equal_nan=True)
    return ErrorForm("sd", (plus,)) if is_even else ErrorForm("bars", (minus, plus))


def _readings(
    columns: list[Column],
    errors: list[StatedErrors],
    kept: np.ndarray,
    side: np.ndarray,
    logged: list[bool],
) -> list[Readings]:
    """For each predictor and then y. `errors` has only y's if x is exact."""
    found = []
    stated_errors = [*(None for _ in columns[len(errors) :]), *errors]
    for column, stated, is_log in zip(columns, stated_errors, logged, strict=True):
        is_limit = kept.copy()
        is_limit[kept] = (side != DETECTION) & (column is columns[-1])
        column.require_no_code(may_repeat=is_limit)
        if stated:
            stated.require_no_blank_zero(kept & ~is_limit, is_pooled=len(columns) == 1)
        if not is_log:
            column.require(
                np.abs(column.values) < LARGEST, "is too large", "Use larger units, or logs."
            )
        if stated is None or not any(c.values.any() for c in stated.columns):
            found.append(_exact(column, kept, side if column is columns[-1] else DETECTION, is_log))
            continue
        sides = side if column is columns[-1] else np.zeros_like(side)
        found.append(stated.readings(kept, sides, is_log=is_log))
    return found


def _exact(column: Column, kept: np.ndarray, side: Any, is_log: bool) -> Readings:
    if is_log:
        remedy = "Give its error, fit without logs, or take it as empty with --missing."
        column.require(~kept | (column.values > 0), "has no logarithm", remedy)
    return Readings(np.log10(column.values[kept]) if is_log else column.values[kept], side=side)


def _labels(table: Any, spec: Any, rows: int) -> np.ndarray | None:
    labels = None if spec is None else tables.labels(table, spec, "label")
    if labels is not None and len(labels) != rows:
        raise DataError(f"There are {len(labels)} labels for {rows} rows. Give one a row.")
    return labels


def _row_name(y: Column, labels: np.ndarray | None, position: int) -> str:
    return (labels is not None and str(labels[position])) or y.where(position)
