"""Values of the predictors that a user gives for a pivot or a prediction."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lecture_models import tables
from lecture_models.core.errors import DataError
from lecture_models.models.categories import Categories
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.refusals import LARGEST


def read_pivot(pivot: Any, data: Measurements) -> np.ndarray:
    """On the fitted scale. A factor's is its first level."""
    found = np.zeros(len(data.x_names))
    if pivot is not None:
        points = read_x(pivot, data, "pivot")
        if len(points) != 1:
            raise DataError(
                f"Give one pivot for each predictor, not {points.size} for {points.shape[1]}."
            )
        found[: data.numeric] = points[0]
    return found


def read_x(x: Any, data: Measurements, role: str) -> np.ndarray:
    """Numeric predictors, in the table's units, as (point, predictor) on the fitted scale."""
    names = data.x_names[: data.numeric]
    if not names:
        raise DataError(f"The fit has no numeric predictor, so it takes no {role}.")
    if has_names(x):
        x = list(zip(*(tables.numbers(_columns(x), n, role).values for n in names), strict=True))
    try:
        points = np.array(x, dtype=float)
        is_column = len(names) == 1 and points.ndim < 2
        points = points.reshape(-1, 1) if is_column else np.atleast_2d(points)
    except TypeError, ValueError:
        points = np.empty(0)
    if points.shape[1:] != (len(names),) or not (np.abs(points) < LARGEST).all():
        raise DataError(f"The {role} needs a finite number for each of: {', '.join(names)}.")
    logged = np.flatnonzero(data.logged[: len(names)])
    if (points[:, logged] <= 0).any():
        raise DataError(f"Give the {role} in the table's units, above zero: its log is taken too.")
    points[:, logged] = np.log10(points[:, logged])
    return points


def read_levels(x: Any, factor: Categories) -> np.ndarray:
    """The codes of a factor's levels. Unless they are given by name, it is at its first."""
    if not has_names(x) or factor.name not in list(getattr(x, "columns", x)):
        return np.zeros(1, int)
    levels = tables.labels(_columns(x), factor.name, "x")
    if unknown := [level for level in levels if level not in factor.levels]:
        raise DataError(f"'{factor.name}' has no level '{unknown[0]}' in the table.")
    return np.array([factor.levels.index(level) for level in levels])


def has_names(x: Any) -> bool:
    return isinstance(x, Mapping) or hasattr(x, "columns")


def _columns(x: Any) -> Any:
    if not isinstance(x, Mapping):
        return x
    try:
        return dict(zip(x, np.broadcast_arrays(*map(np.atleast_1d, x.values())), strict=True))
    except ValueError:
        raise DataError("Give each predictor the same number of values, or just one.") from None
