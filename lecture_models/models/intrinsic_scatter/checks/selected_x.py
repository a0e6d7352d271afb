"""How far selection together with errors in x may move a fit.

The true x of the selected rows are taken to come from one population, a few normals. Selection
gives the real one an edge, and moves that edge with each row's threshold. Neither matters if x is
exact, and both bias the fit as its errors grow. The bias is estimated by a rule whose constants
are from simulations. `studies/selected_x.py` tries it on others.
"""

import numpy as np

from lecture_models.core.problem import Approximation, Point
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.outputs.prediction import (
    line_at,
    scatter_of_a_new_object,
)
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

_OF_AN_EDGE, _OF_AN_EDGE_IN_ONE_NORMAL, _OF_MOVING = 0.05, 0.15, 1.4
_MOST_BLUR = 3.0  # in the simulations, the bias grew no more beyond it


def of(posterior: Posterior) -> Approximation | None:
    """Each row near its threshold adds to the bias, while the posterior narrows as 1 / √rows."""
    spec, data = posterior.spec, posterior.spec.data
    if data.threshold is None or spec.population is None:
        return None
    peak = posterior.variables(posterior.modes[0].ellipsoid.centre[np.newaxis])
    of_x = _variance_from_x(spec, peak)
    of_y = data.y_var + scatter_of_a_new_object(spec, peak, data.x)[0] ** 2
    of_y, threshold = np.maximum(of_y, of_x / _MOST_BLUR), data.threshold.on_fitted_scale
    is_near = (data.y - threshold) ** 2 < of_y
    blur = of_x[is_near] / of_y[is_near]

    edge = _OF_AN_EDGE if spec.population.is_mixture else _OF_AN_EDGE_IN_ONE_NORMAL
    line = line_at(spec, peak, data.x)[0]
    moving = _OF_MOVING * _share_explained(line, threshold.clip(data.y.min(), data.y.max()))
    return Approximation(
        "the population of true x under selection",
        float(np.sum(edge * blur**2 + moving * blur) / np.sqrt(len(data))),
        "If the thresholds differ, the scatter is likely too large: split the table by threshold, "
        "and fit each part. Otherwise fit only the rows with the smaller errors in x.",
    )


def _variance_from_x(spec: Spec, peak: Point) -> np.ndarray:
    """What each row's errors in x add to the variance of its y, by the line's own slope there."""
    x, errors = spec.data.x, np.sqrt(spec.data.x_var)
    steps = (errors * along for along in np.eye(x.shape[1]))
    rises = [
        line_at(spec, peak, x + step / 2) - line_at(spec, peak, x - step / 2) for step in steps
    ]
    return np.sum(np.square(rises), axis=0)[0]


def _share_explained(values: np.ndarray, by: np.ndarray) -> float:
    return np.corrcoef(values, by)[0, 1] ** 2 if np.ptp(values) and np.ptp(by) else 0.0
