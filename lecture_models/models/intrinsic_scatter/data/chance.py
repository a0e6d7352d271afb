"""Under selection, the chance that a row passes its threshold, given its true y."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from lecture_models.models.intrinsic_scatter.data.curves import Curves
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements, nearest_normal
from lecture_models.models.intrinsic_scatter.data.readings import LOWER_LIMIT

LEAST_CHANCE = 1e-12
"""Without it, a line could fit by lying ever farther from all the rows."""
_MOST_SHARE = 0.15  # as an error under a cut. At 20%, the slope of 200 simulated rows was 1 sd high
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
        if cut.is_log and not is_cut_as_normal(data):
            least += ndtr(-cut.noise(np.array(-np.inf)))  # noise alone may carry a zero flux past
        if _has_steps(data):
            log_weight, threshold, variance, _ = Curves(cut, steps=True).rises(_STEPS)
            return cls(np.exp(log_weight), threshold, variance, least, int(cut.side))
        threshold, variance = np.array(nearest_threshold(data))[:, np.newaxis]
        return cls(np.ones_like(threshold), threshold, variance, least, int(cut.side))


def _has_steps(data: Measurements) -> bool:
    """Under a lower cut on a logarithm, several steps can follow the chance.

    Not if the errors grow fast with y: a bright row's likelihood would outlast them, and a line
    far below the cut would gain. Any other chance is the one step that comes nearest.
    """
    cut = data.threshold
    assert cut is not None
    return cut.is_log and not is_cut_as_normal(data) and np.median(cut.far_share) <= _MOST_SHARE


def is_cut_as_normal(data: Measurements) -> bool:
    """Whether, under selection, y's errors must be taken as their nearest normals.

    Under a lower cut, symmetric errors keep their own law. With any others, a line could gain by
    leaving all the rows behind.
    """
    if (cut := data.threshold) is None:
        return False
    is_rough = not cut.is_log and np.median(np.abs(cut.share)) > _MOST_SHARE
    return bool(cut.side != LOWER_LIMIT or np.any(cut.skew) or is_rough)


def nearest_threshold(data: Measurements) -> tuple[np.ndarray, np.ndarray]:
    """The place and the variance of the one step that comes nearest.

    The chance must fall no faster than the row's likelihood, so its variance is at least the row's.
    """
    cut = data.threshold
    assert cut is not None
    value, variance, _ = nearest_normal(cut, steps=True)
    if np.any(cut.skew):  # it moves as the row's own centre does
        value = (cut.on_fitted_scale if cut.is_log else value) + data.y - data.as_measured().y
    return np.array(value), np.maximum(variance, data.y_var)
