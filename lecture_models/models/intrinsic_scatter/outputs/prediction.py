"""The line, and a new object, at given x."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtri

from lecture_models.core.errors import DataError
from lecture_models.core.marginals import PROBABILITIES
from lecture_models.core.problem import Point
from lecture_models.models.categories import indicators
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.data.points import has_names, read_levels, read_x
from lecture_models.models.intrinsic_scatter.outputs.offsets import affordable_points, group_offsets
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

MAX_POINTS = 10_000
_NEW_OBJECTS, _MOST_REPEATS = 200_000, 16  # at a few points, each draw has several new objects


def predict(posterior: Posterior, draws: xr.DataTree, x: Any) -> pd.DataFrame:
    """With no `x` and only a factor, at each of its levels."""
    spec, data = posterior.spec, posterior.spec.data
    factors = spec.factors
    if x is None and factors and not data.numeric:
        x = {factors[0].name: factors[0].levels}
    has_numbers = data.numeric or (x is not None and not (factors and has_names(x)))
    numbers = read_x(x, data, "x") if has_numbers else np.empty((1, 0))
    _, *codes = np.broadcast_arrays(np.empty(len(numbers)), *(read_levels(x, f) for f in factors))
    count = len(codes[0]) if codes else len(numbers)
    if not 0 < count <= MAX_POINTS:
        raise DataError(f"Give from 1 to {MAX_POINTS:,} points to predict at, not {count:,}.")
    numbers = np.broadcast_to(numbers, (count, data.numeric))
    chosen = [factor._replace(codes=c) for factor, c in zip(factors, codes, strict=True)]
    levels = [v for factor in chosen[: len(data.factors)] for v in indicators(factor).values()]

    points = affordable_points(posterior, draws, 20_000)
    offsets = None
    if len(chosen) > len(data.factors):
        offsets = group_offsets(posterior, points)[:, chosen[-1].codes]
    line, new = bands(spec, points, np.column_stack([numbers, *levels]), offsets)
    columns = {}
    for name, quantiles in ("line", line), ("new", new):
        columns[name] = quantiles.pop("median")
        columns |= {f"{name}_{key}": values for key, values in quantiles.items()}
    table = pd.DataFrame(columns)
    given = zip(data.x_names, numbers.T, data.logged, strict=False)
    index = [pd.Index(10**v if is_log else v, name=name) for name, v, is_log in given]
    index += [pd.Index(np.array(f.levels)[f.codes], name=f.name) for f in chosen]
    table = table.set_index(index) if index else table
    table.columns.name = data.y_title
    return table


def line_at(spec: Spec, draws: Point, x: np.ndarray) -> np.ndarray:
    """Of shape (draw, ...), at true x of shape (predictor,) or (point, predictor)."""
    slopes = draws.get("slope", np.empty((len(draws["intercept"]), 0)))
    rise = slopes @ (x - spec.line.pivot).T + (spec.bend.rise(draws["bend"], x) if spec.bend else 0)
    return (draws["intercept"] + rise.T).T


def scatter_of_a_new_object(spec: Spec, draws: Point, x: np.ndarray | None = None) -> np.ndarray:
    """At one x, or else at the mean. It comes from a new group, if there are groups."""
    scatter = draws["scatter"]
    if spec.scatter_trend and x is not None:
        scatter = scatter * spec.scatter_trend.factor(draws["scatter_trend"], x)
    if spec.groups and not spec.groups.is_factor:
        return np.hypot(scatter, draws["group_scatter"])
    return scatter


def bands(
    spec: Spec, draws: Point, points: np.ndarray, offsets: np.ndarray | None = None
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Quantiles of the line, and of a new object's true y, at (point, predictor) fitted-scale x.

    `offsets` has the shape (draw, point).
    """
    count = len(draws["scatter"])
    repeats = int(np.clip(_NEW_OBJECTS / count / len(points), 1, _MOST_REPEATS))
    scores = ndtri((np.arange(repeats * count) + 0.5) / (repeats * count))
    scores = np.random.default_rng(0).permutation(scores).reshape(repeats, count)
    quantiles, levels = [], list(PROBABILITIES.values())
    for i, point in enumerate(points):
        line = line_at(spec, draws, point) + (0.0 if offsets is None else offsets[:, i])
        noise = scores * scatter_of_a_new_object(spec, draws, point)
        quantiles.append(np.c_[np.quantile(line, levels), np.quantile(line + noise, levels)])
    of_line, of_new = (dict(zip(PROBABILITIES, q, strict=True)) for q in np.transpose(quantiles))
    return of_line, of_new
