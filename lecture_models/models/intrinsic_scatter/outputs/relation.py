"""The figures of a scaling relation that follow from its line and its scatter."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from lecture_models.core.account import Fact, Fit
from lecture_models.core.draws import label, scalar_draws, spread_points
from lecture_models.core.marginals import Estimate
from lecture_models.display import digits
from lecture_models.models.intrinsic_scatter.outputs.prediction import scatter_of_a_new_object
from lecture_models.models.intrinsic_scatter.spec.spec import Spec


def signs(spec: Spec, fit: Fit, *, is_pooled: bool) -> Iterator[Fact]:
    """The probability that each slope, or the pooled mean, is above zero, unless it is fixed."""
    subjects = {label("slope", x): label("p_slope_above_zero", x) for x in spec.data.x_names}
    if is_pooled:
        subjects = {"intercept": "p_mean_above_zero"}
    sampled = scalar_draws(fit.draws, ["intercept", "slope"])
    for name, key in subjects.items():
        if name in spec.constants:
            continue
        if fit.exact and name in fit.exact:
            chance = 1 - float(fit.exact[name].cdf(0.0))
        else:
            chance = float(np.mean(sampled[name] > 0))
        heading = f"P({'the overall mean' if is_pooled else name} > 0)"
        yield Fact(key, chance, heading, digits.probability(chance))


def relation(spec: Spec, draws: xr.DataTree, *, is_limit: bool) -> Iterator[Fact]:
    """They need one slope and one scatter for the whole relation."""
    if spec.scatter.is_absent or not spec.data.numeric or spec.bend or spec.scatter_trend:
        return
    points = spread_points(draws, 20_000)
    slopes = points["slope"][:, : spec.data.numeric]
    across = Estimate.of(points["scatter"] / np.sqrt(1 + np.sum(slopes**2, axis=1)))
    text = digits.in_brief(across, is_limit=is_limit)
    yield Fact("perpendicular_scatter", across.median, "Scatter perpendicular to the line", text)
    if len(spec.data.x_names) == 1 and not spec.factors and not spec.selection:
        x_sd = points["x_sd"][:, 0] if spec.population else spec.scaled.spread[0]
        x_sd = np.hypot(x_sd, points["x_group_sd"][:, 0]) if "x_group_sd" in points else x_sd
        along = slopes[:, 0] * x_sd
        correlation = Estimate.of(along / np.hypot(along, scatter_of_a_new_object(spec, points)))
        text = digits.with_interval(correlation)
        yield Fact("correlation", correlation.median, "Correlation of the true values", text)
