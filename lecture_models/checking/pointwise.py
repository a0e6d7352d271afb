"""The groups that ArviZ needs beside a posterior: each row's log density, and its replicates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr

from lecture_models.checking.result import Result
from lecture_models.checking.users_problem import UsersClass, UsersModel
from lecture_models.core.draws import spread_points
from lecture_models.core.problem import Point, Problem

MOST_VALUES = 10_000_000
"""Draws × rows in one group: 80 MB."""
LEAST_DRAWS = 400
"""With fewer, leave-one-out has too short a tail to smooth."""
_BLOCK = 200_000  # draws × rows at once


class Pointwise(NamedTuple):
    groups: dict[str, xr.Dataset]
    left_out: list[str]
    """What the groups lack, and why."""


def pointwise(result: Result) -> Pointwise:
    """At every draw of the best run, or for a large table at evenly spaced ones."""
    problem, posterior = result.problem, result.draws["posterior"].to_dataset()
    if problem is None:
        return Pointwise({}, [])
    if not all(np.isfinite(values).all() for values in posterior.values()):
        return Pointwise({}, ["No row is predicted, since some draws are not finite."])
    is_users = isinstance(problem, UsersModel | UsersClass)
    if is_users or not result.account.rows:
        return _from_the_graph(problem, posterior)
    return _from_the_problem(problem, posterior, result.account.rows)


def _from_the_problem(problem: Problem, posterior: xr.Dataset, rows: int) -> Pointwise:
    kept, left_out = _affordable(posterior, rows)
    groups, rng = {}, np.random.default_rng(0)
    points = spread_points(xr.DataTree.from_dict({"posterior": kept}), _draws(kept))
    first = {name: values[:1] for name, values in points.items()}

    def by_row(function: Callable[[Point], np.ndarray], width: int) -> xr.Dataset:
        size = max(_BLOCK // width, 1)
        blocks = [
            function({name: values[i : i + size] for name, values in points.items()})
            for i in range(0, _draws(kept), size)
        ]
        values = np.concatenate(blocks).reshape(kept.sizes["chain"], kept.sizes["draw"], width)
        coords = {"chain": kept["chain"], "draw": kept["draw"]}
        return xr.Dataset({"y": (("chain", "draw", "row"), values)}, coords)

    if (found := problem.replicate(first, rng)) is None:
        return _from_the_graph(problem, posterior)
    observed = found[0]
    groups["observed_data"] = xr.Dataset({"y": ("row", observed)})
    groups["posterior_predictive"] = by_row(lambda p: _replicates(problem, p, rng), len(observed))
    if len(observed) < rows:
        left_out.append(
            f"observed_data and posterior_predictive hold {len(observed):,} of the {rows:,} rows."
        )
    if _is_too_large(rows):
        left_out.append(_too_large("log_likelihood", rows))
    elif density := problem.row_log_density():
        groups["log_likelihood"] = by_row(density, rows)
    else:
        from lecture_models.pymc_bridge.pointwise import log_likelihood

        groups["log_likelihood"] = log_likelihood(problem.build(), kept)
    return Pointwise(groups, left_out)


def _replicates(problem: Problem, points: Point, rng: np.random.Generator) -> np.ndarray:
    found = problem.replicate(points, rng)
    assert found is not None
    return found[1]


def _from_the_graph(problem: Problem, posterior: xr.Dataset) -> Pointwise:
    """Every observed variable, under its own name and dimensions."""
    from lecture_models.pymc_bridge import pointwise as graph

    model = problem.build()
    observed = graph.observed_data(model)
    rows = sum(values.size for values in observed.values())
    if not rows:
        return Pointwise({}, ["No row is predicted, since the model has no observed variable."])
    if _is_too_large(rows):
        return Pointwise({}, [_too_large("log_likelihood or posterior_predictive", rows)])
    if not graph.has_every_variable(model, posterior):
        return Pointwise({}, ["No row is predicted, since the draws lack some free variables."])
    kept, left_out = _affordable(posterior, rows)
    groups = {"observed_data": observed, "log_likelihood": graph.log_likelihood(model, kept)}
    if (replicates := graph.posterior_predictive(model, kept)) is None:
        left_out.append("There is no posterior_predictive: PyMC cannot draw from this likelihood.")
    else:
        groups["posterior_predictive"] = replicates
    return Pointwise(groups, left_out)


def _affordable(posterior: xr.Dataset, rows: int) -> tuple[xr.Dataset, list[str]]:
    step = -(-_draws(posterior) // max(MOST_VALUES // rows, LEAST_DRAWS))
    if step == 1:
        return posterior, []
    note = f"Rows are predicted at one draw in {step}, so give az.loo reff=1."
    return posterior.isel(draw=slice(None, None, step)), [note]


def _draws(posterior: xr.Dataset) -> int:
    return posterior.sizes["chain"] * posterior.sizes["draw"]


def _is_too_large(rows: int) -> bool:
    return rows * LEAST_DRAWS > MOST_VALUES


def _too_large(groups: str, rows: int) -> str:
    return (
        f"There is no {groups}: {rows:,} rows are past the limit of {MOST_VALUES // LEAST_DRAWS:,}."
    )
