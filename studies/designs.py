"""Simulated tables for each part of the line, and each pair of parts that must combine.

Each design takes a Generator, a number of rows and a `World`, and gives the arguments of
`IntrinsicScatter`. They use nothing of the package but its forms of error.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import lecture_models as lm
from studies.common import POPULATIONS, simulated_line


class World(NamedTuple):
    """What the designs share. `scatter` and `errors` multiply each design's own."""

    slope: float
    population: str
    scatter: float
    errors: float
    group_size: int
    limits: float
    outliers: float
    selected: float
    """The last three are shares of the rows."""

    def skewed(self, rng: np.random.Generator, rows: int) -> np.ndarray:
        return POPULATIONS[self.population](rng, rows)


TUNING = World(1.0, "skewed", 1.0, 1.0, 5, limits=0.3, outliers=0.1, selected=0.5)
"""The package's constants were chosen on this one, and the tests use it."""
REPORTED = World(1.3, "log-normal", 1.25, 1.15, 4, limits=0.25, outliers=0.15, selected=0.6)
"""The evidence reports this one. Nothing may be tuned on it."""

type Design = Callable[..., dict[str, Any]]
type ErrorOf = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def _line(
    rng: np.random.Generator,
    rows: int,
    world: World,
    scatter: float,
    y_err: float,
    x_err: float = 0.0,
    correlation: float = 0.0,
) -> dict[str, Any]:
    return simulated_line(
        rng,
        rows,
        slope=world.slope,
        scatter=world.scatter * scatter,
        y_err=world.errors * y_err,
        x_err=world.errors * x_err,
        correlation=correlation,
        population=world.population,
    )


def _limited(columns: dict[str, Any], limit: Any) -> dict[str, Any]:
    return columns | {"y": np.maximum(columns["y"], limit), "upper_limit": columns["y"] < limit}


def _sizes(
    rng: np.random.Generator, rows: int, world: World, *, log: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Positive true x, with a long tail, and true y: on a power law, or on a straight line."""
    if log:
        along = 0.4 * world.skewed(rng, rows)
        log_y = world.slope * along + rng.normal(0, 0.12 * world.scatter, rows)
        return 10 ** (1 + along), 10 ** (1 + log_y)
    x = 1 + rng.gamma(2, 2, rows) if world is TUNING else 6 + 3 * world.skewed(rng, rows)
    return x, 3 + world.slope * x + rng.normal(0, 0.6 * world.scatter, rows)


def tied(
    axis: str,
    error_of: ErrorOf,
    rng: np.random.Generator,
    rows: int,
    world: World = TUNING,
    *,
    log: bool,
    honest: bool = False,
) -> dict[str, Any]:
    """The error follows the true value. The table has it of the measured one, unless `honest`."""
    columns: dict[str, Any] = dict(zip("xy", _sizes(rng, rows, world, log=log), strict=True))
    true, seed = columns[axis], rng.integers(2**32)
    error = error_of(true, np.random.default_rng(seed))
    columns[axis] = rng.normal(true, error)
    stated = error if honest else error_of(np.abs(columns[axis]), np.random.default_rng(seed))
    return {"y_err": 0, "log_x": log, "log_y": log} | columns | {f"{axis}_err": stated}


def typed_percent(
    axis: str, rng: np.random.Generator, rows: int, world: World = TUNING
) -> dict[str, Any]:
    return tied(axis, lambda v, _: 0.3 * v, rng, rows, world, log=False) | {f"{axis}_err": "30%"}


def faint(
    rng: np.random.Generator, rows: int, world: World = TUNING, *, limits: bool = False
) -> dict[str, Any]:
    """One error for all fluxes, a third of the median flux, so that some come out below zero."""
    error = 2.5 * world.errors
    columns = tied("y", lambda v, _: np.full(len(v), error), rng, rows, world, log=True)
    return _limited(columns, 2 * error) if limits else columns


def in_dex(rng: np.random.Generator, rows: int, world: World = TUNING) -> dict[str, Any]:
    (x, y), error = _sizes(rng, rows, world, log=False), 0.1 * world.errors
    return {"x": x, "y": y * 10 ** rng.normal(0, error, rows), "y_err": lm.dex(error)}


def unequal_bars(rng: np.random.Generator, rows: int, world: World = TUNING) -> dict[str, Any]:
    """Masses that are known to a factor, with the bounds given as bars."""
    x, y = _sizes(rng, rows, world, log=True)
    factor = rng.uniform(1.1, 1.6, rows) ** world.errors
    y = y * factor ** rng.normal(size=rows)
    errors = lm.bars(y - y / factor, y * factor - y)
    return {"x": x, "y": y, "y_err": errors, "log_x": True, "log_y": True}


def grouped(
    rng: np.random.Generator,
    rows: int,
    world: World = TUNING,
    *,
    role: str = "group",
    x_err: float = 0.0,
    limits: bool = False,
) -> dict[str, Any]:
    """The groups differ in size. A factor's offsets rise with its levels' mean x."""
    count = rows // world.group_size
    member = rng.permutation(
        np.r_[np.tile(np.arange(count), 2), rng.integers(count, size=rows - 2 * count)]
    )
    means, offsets = 0.8 * world.skewed(rng, count), rng.normal(0, 0.5, count)
    offsets += means if role == "factor" else 0
    x = means[member] + 0.8 * world.skewed(rng, rows)
    sx, sy = world.errors * np.array([[x_err], [0.3]]) * rng.uniform(0.5, 1.5, (2, rows))
    y = rng.normal(2 + world.slope * x + offsets[member], np.hypot(0.3 * world.scatter, sy))
    columns = {"x": rng.normal(x, sx), "y": y, "y_err": sy, role: member}
    columns |= {"x_err": sx} if x_err else {}
    return _limited(columns, np.quantile(y, world.limits)) if limits else columns


def with_outliers(
    rng: np.random.Generator, rows: int, world: World = TUNING, **options: float
) -> dict[str, Any]:
    """Some rows lie anywhere in a range that is wider than the line's, and above it."""
    columns = _line(rng, rows, world, scatter=0.25, y_err=0.2, **options)
    strays = rng.random(rows) < world.outliers
    y = np.where(strays, 2 + world.slope * rng.uniform(-2, 5, rows), columns["y"])
    return columns | {"y": y, "outliers": True}


def correlated(rng: np.random.Generator, rows: int, world: World = TUNING) -> dict[str, Any]:
    """Two predictors. The first one's error is tied to the second's and to y's."""
    x = np.c_[world.skewed(rng, rows), rng.normal(size=rows)] @ [[1, 0.4], [0, 0.9]]
    matrix, size = [[1, 0.4, -0.7], [0.4, 1, 0], [-0.7, 0, 1]], 0.3 * world.errors
    errors = size * rng.multivariate_normal(np.zeros(3), matrix, rows)
    y = rng.normal(2 + x @ [world.slope, -0.5], 0.3 * world.scatter) + errors[:, 2]
    columns = {"x": x + errors[:, :2], "y": y, "x_err": [size, size], "y_err": size}
    return columns | {"err_corr": [("x1", "x2", 0.4), ("x1", "y", -0.7)]}


def selected(
    rng: np.random.Generator, rows: int, world: World = TUNING, **options: float
) -> dict[str, Any]:
    """The brighter part of a parent population, by a threshold that varies a little."""
    parent = _line(rng, 6 * rows, world, scatter=0.4, y_err=0.3, **options)
    large = _line(np.random.default_rng(0), 5000, world, scatter=0.4, y_err=0.3)
    usual = np.quantile(large["y"], 1 - world.selected)
    parent["selected_above"] = usual + rng.uniform(-0.2, 0.2, 6 * rows)
    kept = np.flatnonzero(parent["y"] > parent["selected_above"])[:rows]
    return {name: column[kept] for name, column in parent.items()}


PARTS: dict[str, Design] = {
    "30% errors in y": partial(typed_percent, "y"),
    "30% errors in x": partial(typed_percent, "x"),
    "Logs, 25% errors in y": partial(tied, "y", lambda v, _: 0.25 * v, log=True),
    "Logs, faint fluxes": faint,
    "Logs, one error for all x": partial(tied, "x", lambda v, _: np.full(len(v), 1.2), log=True),
    "Logs with limits": partial(faint, limits=True),
    "Errors in dex": in_dex,
    "Unequal bars": unequal_bars,
    "A factor": partial(grouped, role="factor"),
    "A factor with x errors": partial(grouped, role="factor", x_err=0.3),
    "Groups": grouped,
    "Groups with x errors and limits": partial(grouped, x_err=0.3, limits=True),
    "Outliers": with_outliers,
    "Outliers with x errors": partial(with_outliers, x_err=0.3),
    "Outliers with correlated errors": partial(with_outliers, x_err=0.3, correlation=0.7),
    "Correlated errors, two predictors": correlated,
    "Selection": selected,
    "Selection with x errors": partial(selected, x_err=0.3),
}

TIES: dict[str, ErrorOf] = {
    "A percentage that varies": lambda v, rng: v * rng.uniform(0.1, 0.25, len(v)),
    "A percentage plus a floor": lambda v, _: np.hypot(0.15 * v, 0.7),
    "√counts": lambda v, _: 0.5 * np.sqrt(v),
    "Larger for faint objects": lambda v, _: 2 / np.sqrt(1 + v),
}
"""Errors that are only partly a share of the value."""
