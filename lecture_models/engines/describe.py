"""What can be said of a model from its PyMC graph alone."""

import logging
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from pymc.printing import str_for_dist

from lecture_models.account import Account, fingerprint
from lecture_models.draws import make_tree, spread_points
from lecture_models.engines.graph import LARGEST_DETERMINISTIC
from lecture_models.problem import BareModel, Problem


def observed(model: pm.Model) -> dict[str, np.ndarray]:
    values = {rv.name: model.rvs_to_values[rv] for rv in model.observed_RVs}
    return {name: np.asarray(v.eval(mode="FAST_COMPILE")) for name, v in values.items()}


def describe(problem: Problem) -> Account:
    model = problem.build()
    data = list(observed(model).values())
    large = [
        v.name
        for v in model.deterministics
        if np.prod(v.shape.eval(mode="FAST_COMPILE")) > LARGEST_DETERMINISTIC
    ]
    return Account(
        title=(model.name or "Your PyMC model")
        if isinstance(problem, BareModel)
        else type(problem).__name__,
        rows=len(np.atleast_1d(data[0])) if data else None,
        data_hash=fingerprint(*data) if data else None,
        priors={rv.name: str_for_dist(rv).partition(" ~ ")[2] for rv in model.basic_RVs},
        notes=[
            f"Deterministics of more than {LARGEST_DETERMINISTIC} numbers were not recorded: "
            f"{', '.join(large)}."
        ]
        * bool(large),
    )


def replicate(
    problem: Any, draws: xr.DataTree, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray] | None:
    """The first observed variable, and 40 replicates of it; None where PyMC cannot draw them."""
    model = problem.build()
    data = observed(model)
    points = spread_points(draws, 40)
    if not data or model.potentials or any(rv.name not in points for rv in model.free_RVs):
        return None
    name = next(iter(data))
    free = {rv.name: points[rv.name][np.newaxis] for rv in model.free_RVs}
    few = make_tree(free, dims=model.named_vars_to_dims, coords=model.coords)
    log = logging.getLogger("pymc")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        tree = pm.sample_posterior_predictive(
            few, model, var_names=[name], random_seed=rng, progressbar=False
        )
    except NotImplementedError:  # a density with no random method
        return None
    finally:
        log.setLevel(level)
    replicates = tree["posterior_predictive"][name].to_numpy()[0]
    return data[name].ravel(), replicates.reshape(len(replicates), -1)
