"""How far selection together with errors in x may move a fit.

The true x of the selected rows are taken to come from one population, a few normals. Selection
gives the real one an edge, and moves that edge with each row's threshold. Neither matters if x is
exact, and both inflate the scatter as its errors grow. The bias is estimated by a rule whose
constants are from simulations. `studies/selected_x.py` tries it on others.
"""

import numpy as np

from lecture_models.core.problem import Approximation
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior

_OF_AN_EDGE, _OF_MOVING = 0.05, 1.4
_MOST_BLUR = 3.0  # beyond it, the population's shape is fitted from y, and the bias grows no more


def of(posterior: Posterior) -> Approximation | None:
    spec, data = posterior.spec, posterior.spec.data
    if data.threshold is None or not data.noisy:
        return None
    values = posterior.values(posterior.modes[0].ellipsoid.centre[np.newaxis])
    slopes = posterior.lines(values)[0, 1:] / spec.scaled.spread
    variance = data.y_var + values[0, posterior.layout.at.scatter] ** 2
    blur = min(np.median(data.x_var @ slopes**2 / variance), _MOST_BLUR)

    threshold = data.threshold.on_fitted_scale
    near = np.count_nonzero((data.y - threshold) ** 2 < variance)
    moving = _share_explained(data.x @ slopes, threshold.clip(data.y.min(), data.y.max()))
    return Approximation(
        "the population of true x under selection",
        float(near / np.sqrt(len(data)) * blur * (_OF_AN_EDGE * blur + _OF_MOVING * moving)),
        "The scatter is then too large, as a rule. If the thresholds differ, fit rows with like "
        "thresholds apart.",
    )


def _share_explained(values: np.ndarray, by: np.ndarray) -> float:
    return np.corrcoef(values, by)[0, 1] ** 2 if np.ptp(values) and np.ptp(by) else 0.0
