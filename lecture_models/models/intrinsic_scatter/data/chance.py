"""Under selection, the chance that a row passes its threshold, given its true y."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from lecture_models.models.intrinsic_scatter.data.curves import Curves
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements, nearest_normal

LEAST_CHANCE = 1e-12
"""Without it, a line could fit by lying ever farther from all the rows."""
_STEPS = 4  # with one, the slope of 10,000 fluxes cut at three errors was 3 sd low


class Chance(NamedTuple):
    """least + Σ weight · Φ(side · (true y − threshold) / √variance), on the fitted scale.

    The sum is over the first axis of its three arrays, and the last axis is the row. One step is
    exact for a normal error. Without selection, the arrays are empty and the side is 0.
    """

    weight: np.ndarray
    threshold: np.ndarray
    variance: np.ndarray
    least: np.ndarray
    side: int

    @classmethod
    def of(cls, data: Measurements) -> Self:
        if (cut := data.threshold) is None:
            none = np.empty((0, 0))
            return cls(none, none, none, np.empty(0), 0)
        least = np.full(len(data), LEAST_CHANCE)
        if cut.is_log and not cut.needs_normals:
            least += ndtr(-cut.noise(np.array(-np.inf)))  # noise alone may carry a zero flux past
        if cut.has_steps:
            log_weight, threshold, variance, _ = Curves(cut, steps=True).rises(_STEPS)
            return cls(np.exp(log_weight), threshold, variance, least, int(cut.side))
        threshold, variance = np.array(nearest_threshold(data))[:, np.newaxis]
        return cls(np.ones_like(threshold), threshold, variance, least, int(cut.side))


def nearest_threshold(data: Measurements) -> tuple[np.ndarray, np.ndarray]:
    """The place and the variance of the one step that comes nearest.

    The chance must fall no faster than the row's likelihood, so its variance is at least the row's.
    """
    cut = data.threshold
    assert cut is not None
    value, variance, _ = nearest_normal(cut, steps=True)
    if cut.is_skewed:  # it moves as the row's own centre does
        value = (cut.on_fitted_scale if cut.is_log else value) + data.y - data.as_measured().y
    return np.array(value), np.maximum(variance, data.y_var)
