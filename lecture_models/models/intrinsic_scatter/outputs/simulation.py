"""Simulate a table from the priors, with the real table's design."""

from dataclasses import replace
from typing import Any

import numpy as np

from lecture_models.core.errors import DataError
from lecture_models.core.problem import Point
from lecture_models.models.intrinsic_scatter.data.readings import LOWER_LIMIT, UPPER_LIMIT
from lecture_models.models.intrinsic_scatter.spec.errors import Errors
from lecture_models.models.intrinsic_scatter.spec.priors import Flat, InvGammaOnSquare
from lecture_models.models.intrinsic_scatter.spec.spec import Spec


def require_proper_priors(spec: Spec) -> None:
    if any(Flat() in parameter.priors for parameter in spec.parameters):
        raise DataError(
            "Calibration draws from the priors, and a flat prior cannot be drawn from. Give a "
            "normal or a Cauchy in its place, or leave the default."
        )


def simulate(spec: Spec, rng: np.random.Generator) -> tuple[Point, Spec]:
    """The errors stay, and so does x if it is exact. Each limit becomes its row's threshold."""
    truth = {parameter.name: parameter.draw(rng) for parameter in spec.parameters}
    rows = replace(spec.data, notes=())
    for part in spec.parts.values():
        rows = part.simulate(truth, rows, rng)
    spec = spec.on(rows)
    if spec.population:  # within groups, these true x are normal
        known = replace(spec.population, shape_in_groups=None, is_known=True)
        spec = replace(spec, population=known)
    return truth, replace(spec, errors=Errors.of(spec.scaled, 0.0 if spec.outliers else None))


def as_arguments(spec: Spec) -> dict[str, Any]:
    """The model's public fields for these rows, which is where a user's sampler looks for them.

    They are on the fitted scale, with each error as its nearest normal.
    """
    data, prior, q = spec.data, spec.scatter.prior, len(spec.data.x_names)
    names = [*(["x"] if q == 1 else [f"x{j + 1}" for j in range(q)]), "y"]
    correlations = [(names[a], names[b], rho) for (a, b), rho in data.correlations.items()]
    unused = "table", "x_var", "y_var", "label", "factor", "log", "xy_corr", "err_corr"
    found = dict.fromkeys(unused) | {
        "x": (data.x[:, 0] if q == 1 else data.x) if q else None,
        "y": data.y,
        "x_err": np.sqrt(data.x_var[:, 0] if q == 1 else data.x_var) if data.noisy else None,
        "y_err": np.sqrt(data.y_var),
        "upper_limit": data.side == UPPER_LIMIT,
        "lower_limit": data.side == LOWER_LIMIT,
        "bend": spec.bend and [names[j] for j in spec.bend.places],
        "scatter_trend": spec.scatter_trend and [names[j] for j in spec.scatter_trend.places],
        "log_x": False,
        "log_y": False,
        "pivot": spec.line.pivot if spec.line.pivot.any() else None,
        **(vars(prior) if isinstance(prior, InvGammaOnSquare) else {"scatter_prior": prior}),
    }
    if correlations:
        found |= {"xy_corr": correlations[0][2]} if q == 1 else {"err_corr": correlations}
    if spec.groups and data.groups:
        found["factor" if spec.groups.is_factor else "group"] = data.groups.codes
    if data.threshold:
        role = "selected_above" if data.threshold.side == LOWER_LIMIT else "selected_below"
        found[role] = data.threshold.on_fitted_scale
    return found
