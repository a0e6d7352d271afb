"""The axis of an effect: logarithmic for a ratio, with a line at no effect."""

from typing import Any

import numpy as np

from lecture_models.display.style import MUTED
from lecture_models.models.meta_analysis.measures import Scale

_MOST_TICKS = 7
_STEPS = [1, 1.1, 1.2, 1.3, 1.4, 1.5, 2, 3, 4, 5, 6, 7, 8, 9], [1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1]


def set_effect_axis(axes: Any, scale: Scale, view: tuple[float, float]) -> None:
    if scale.is_ratio:
        axes.set_xscale("log")
        ticks = _ratio_ticks(*view)
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
    else:
        axes.locator_params(axis="x", nbins=5)
    axes.set_xlim(view)
    if scale.null is not None:
        axes.axvline(scale.null, color=MUTED, linewidth=0.8, zorder=0)


def _ratio_ticks(low: float, high: float) -> np.ndarray:
    """Round numbers, as finely spaced as leaves them room."""
    powers = np.arange(np.floor(np.log10(low)), np.log10(high))
    for steps in _STEPS:
        ticks = np.outer(10**powers, steps).ravel()
        ticks = ticks[(low <= ticks) & (ticks <= high)]
        if len(ticks) < 2:
            return np.array([float(f"{tick:.3g}") for tick in np.geomspace(low, high, 5)[1:-1]])
        if np.diff(np.log(ticks)).min() > np.log(high / low) / (_MOST_TICKS + 2):
            return ticks
    return ticks[np.round(np.log10(ticks)) % (len(ticks) // _MOST_TICKS + 1) == 0]
