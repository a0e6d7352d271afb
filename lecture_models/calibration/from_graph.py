"""Simulate a problem that has no `simulate` of its own, from its PyMC graph."""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.pytensorf import compile as compile_graph
from pymc.pytensorf import find_rng_nodes, reseed_rngs

from lecture_models.problem import BareModel, DataError, Point, Problem


def simulator(problem: Any) -> Callable[[np.random.Generator], tuple[Point, Problem]]:
    model = problem.build()
    observed = [rv.name for rv in model.observed_RVs]
    if model.potentials or not observed:
        raise DataError(
            "Calibration simulates data from the model, so it needs an observed variable and no "
            "Potential. Otherwise, give a class with a simulate(rng) method."
        )
    fields = (
        {f.name for f in dataclasses.fields(problem)}
        if dataclasses.is_dataclass(problem)
        else set()
    )
    if not isinstance(problem, BareModel) and not fields >= set(observed):
        raise DataError(
            f"To take simulated data, {type(problem).__name__} must be a dataclass with a field "
            f"for each observed variable ({', '.join(observed)}), or have a simulate(rng) method."
        )
    variables = [*model.unobserved_RVs, *model.observed_RVs]
    draw = compile_graph([], variables)
    if isinstance(problem, BareModel):
        problem = BareModel(_without_starts(model))

    def simulate(rng: np.random.Generator) -> tuple[Point, Problem]:
        reseed_rngs(find_rng_nodes(variables), int(rng.integers(2**53)))
        values = {v.name: np.array(value) for v, value in zip(variables, draw(), strict=True)}
        data = {name: values.pop(name) for name in observed}
        if not isinstance(problem, BareModel):
            return values, dataclasses.replace(problem, **data)
        shared = {name: pytensor.shared(value, shape=value.shape) for name, value in data.items()}
        with warnings.catch_warnings(action="ignore"):  # that they were observed already
            return values, BareModel(pm.observe(problem.model, shared))

    return simulate


def _without_starts(model: pm.Model) -> pm.Model:
    """A copy. PyMC cannot copy initvals, and those chosen for the real data suit no other."""
    starts, model.rvs_to_initial_values = model.rvs_to_initial_values, {}
    try:
        return model.copy()
    finally:
        model.rvs_to_initial_values = starts
