"""The line with intrinsic scatter in PyMC.

The rows go in through `pm.Data`, so `pm.set_data` changes them, and the code that is compiled for
one table serves every other. Each named variable is read by the next, so `pm.do` on any of them
reaches y.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from lecture_models.core.problem import Point
from lecture_models.models.fields import STEPS_RUN_ROWS
from lecture_models.models.intrinsic_scatter.factory.data import Data, weights
from lecture_models.models.intrinsic_scatter.factory.departures import bent, trending
from lecture_models.models.intrinsic_scatter.factory.groups import by_group
from lecture_models.models.intrinsic_scatter.factory.observation import (
    by_row,
    log_density,
    observe,
    selected,
)
from lecture_models.models.intrinsic_scatter.factory.priors import Variables
from lecture_models.models.intrinsic_scatter.factory.true_x import Straight, given_x
from lecture_models.models.intrinsic_scatter.spec.line import Line
from lecture_models.models.intrinsic_scatter.spec.part import Parameter
from lecture_models.models.intrinsic_scatter.spec.priors import InvGammaOnSquare
from lecture_models.models.intrinsic_scatter.spec.scatter import Scatter
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

_FEW = 10  # degrees of freedom: with more, the scatter is known well enough to fix the spread


def build(spec: Spec, outline: Point, *, for_steps: bool = False) -> pm.Model:
    """With `for_steps`, the model is only for sampling, and is made to be quick."""
    data = spec.data
    has_funnel = for_steps and len(data) - len(spec.line.priors) < _FEW
    are_tied = for_steps and not (spec.is_plain or has_funnel)  # as x errors or selection tie them
    variables = Variables(outline, shared=for_steps, earlier={} if are_tied else None)
    with pm.Model(coords=spec.coords) as model:
        variance = _variance(spec.scatter, variables)
        following = _following(variance, spec, variables) if has_funnel else variables
        coefficients = _coefficients(spec.line, following)
        if for_steps and spec.is_plain and len(data) > STEPS_RUN_ROWS:
            _observe_nodes(spec, variables, coefficients, variance)
            return model

        rows = Data(spec.terms.data)
        line = _line(spec.line, variables, coefficients)
        if spec.bend:
            line = bent(line, spec.bend, variables, rows)
        if spec.scatter_trend:
            variance = trending(variance, spec.scatter_trend, variables, rows)
        y_given_x = given_x(spec, variables, rows, line, variance)
        if spec.groups:
            pm.Potential("y", by_group(spec.groups, spec.population, variables, rows, y_given_x))
            return model
        components = y_given_x.components
        if spec.selection:
            components = selected(components, rows, variance, is_noisy=data.noisy)
        if for_steps or spec.selection or not spec.errors.are_normal:
            terms = log_density(rows, components)
            pm.Potential("y", weights(data.weight) * by_row(terms, spec.terms))
        else:
            observe(rows, components, is_normal=spec.is_plain)
    return model


def _line(line: Line, variables: Variables, coefficients: Any) -> Straight:
    slopes = [coefficients[j + 1] for j in range(len(line.names))]
    return Straight(coefficients[0], slopes, variables.numbers(*line.origin) if slopes else [])


def _following(variance: Any, spec: Spec, variables: Variables) -> Variables:
    """With few rows, the line is as uncertain as the scatter is large."""
    errors = spec.scaled.row_error_variance
    errors, usual = variables.numbers(errors, errors + np.median(variables.outline["variance"]))
    return replace(variables, inflation=(errors + variance) / usual)


def _coefficients(line: Line, variables: Variables) -> Any:
    """The line's height at its origin, and then its slopes."""
    intercept = Parameter("intercept", (line.height,))
    if not line.names:
        return pm.Deterministic(
            "coefficients", variables.declare(intercept)[None], dims="coefficient"
        )
    slope = _slope(line, variables)
    [run] = variables.numbers(line.origin - line.pivot)
    rise = (slope * run).sum()
    # The prior is that of the height, which is the intercept plus this rise.
    shift = None if line.height_is_intercept else -rise
    height = variables.declare(intercept, shift, given={"slope": slope}) + rise
    return pm.Deterministic("coefficients", pt.concatenate([[height], slope]), dims="coefficient")


def _slope(line: Line, variables: Variables) -> Any:
    if not line.blocks:
        return variables.declare(Parameter("slope", line.slopes, ("predictor",)))
    blocks: dict[str, Any] = {}
    for name, places in line.blocks.items():
        block = Parameter(name, tuple(line.slopes[j] for j in places), (f"{name}_dim_0",))
        blocks[name] = variables.declare(block, given=dict(blocks))
    order = np.argsort(np.concatenate(list(line.blocks.values())))
    return pm.Deterministic("slope", pt.concatenate(list(blocks.values()))[order], dims="predictor")


def _variance(part: Scatter, variables: Variables) -> Any:
    [scatter] = part.parameters
    if isinstance(part.prior, InvGammaOnSquare):
        variance = variables.declare(scatter._replace(name="variance"))
        return pm.Deterministic("scatter", pt.sqrt(variance)) ** 2
    return pm.Deterministic("variance", variables.declare(scatter) ** 2)


def _observe_nodes(spec: Spec, variables: Variables, coefficients: Any, variance: Any) -> None:
    scaled, nodes = spec.scaled, spec.scaled.nodes
    to_standard = np.diag(np.r_[1.0, scaled.spread])
    to_standard[0, 1:] = scaled.centre - spec.line.origin
    to_standard, baseline = variables.numbers(to_standard, nodes.baseline)
    contrast = pt.concatenate([baseline - (to_standard * coefficients).sum(axis=1), [1.0]])
    moments = pm.Data("node_moments", nodes.moments, shape=(None, *nodes.moments.shape[1:]))
    squares = (moments * contrast * contrast[:, None]).sum(axis=(1, 2))
    total = pm.Data("node_variance", nodes.variance) + variance
    pm.Potential("y", -(pm.Data("node_rows", nodes.rows) * pt.log(total) + squares / total) / 2)
