"""The mean of each level of a factor, for a fit that has no numeric predictor."""

from typing import Any

import numpy as np

from lecture_models.core.draws import spread_points
from lecture_models.display.style import ANSWER, shortened
from lecture_models.models.categories import Categories
from lecture_models.models.intrinsic_scatter.outputs.figures.marks import (
    draw_rows,
    fit_view,
    name_colours,
)
from lecture_models.models.intrinsic_scatter.outputs.figures.shown import Shown
from lecture_models.models.intrinsic_scatter.outputs.prediction import predict

_MOST_NAMES = 40  # that fit along the axis
_MOST_LEVEL_NAMES = 5  # that fit without being turned upright


def draw_levels(shown: Shown, k: int, axes: Any) -> None:
    """For factor k. Each row is moved along the fit to the first level of any other factor."""
    data = shown.data
    factor = shown.posterior.spec.factors[k]
    means = predict(shown.posterior, shown.draws, {factor.name: factor.levels})
    places = np.arange(len(factor.levels))
    for label, low, high, alpha in (
        ("mean, 68%", means["line_q16"], means["line_q84"], 0.3),
        ("mean, 95%", means["line_q2_5"], means["line_q97_5"], 0.15),
    ):
        axes.bar(places, high - low, 0.8, low, color=ANSWER, alpha=alpha, label=label)
    axes.hlines(means["line"], places - 0.4, places + 0.4, color=ANSWER, zorder=3)
    axes.use_sticky_edges = False

    x = factor.codes + np.random.default_rng(0).uniform(-0.3, 0.3, len(data))
    marks = shown.marks(x, data.y - _other_factors(shown, k), y_err=np.sqrt(data.y_var))
    fit_view(axes, marks)
    draw_rows(axes, marks)
    if shown.colours and shown.colours.name != factor.name:
        name_colours(axes, shown.colours)
    _name_levels(axes, factor)


def _other_factors(shown: Shown, k: int) -> np.ndarray:
    """What they add to each row."""
    data = shown.data
    added = shown.level_offsets if k < len(data.factors) else np.zeros(len(data))
    if not data.factors:
        return added
    slopes = np.median(spread_points(shown.draws, 4000)["slope"], axis=0)
    owner = np.repeat(range(len(data.factors)), [len(f.levels) - 1 for f in data.factors])
    return added + data.x @ np.where(owner == k, 0.0, slopes)


def _name_levels(axes: Any, factor: Categories) -> None:
    places = range(0, len(factor.levels), len(factor.levels) // _MOST_NAMES + 1)
    names = [shortened(factor.levels[place], 16) for place in places]
    rotation = 90 if len(names) > _MOST_LEVEL_NAMES else 0
    axes.set_xticks(places, names, rotation=rotation, parse_math=False, usetex=False)
