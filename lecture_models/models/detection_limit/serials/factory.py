"""Serial numbers in PyMC. Theta is a discrete variable, which `pm.Metropolis` moves."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from lecture_models.models.detection_limit.serials.density import LOG_GAMMA_LIMIT, Posterior
from lecture_models.models.fields import STEPS_RUN_ROWS
from lecture_models.pymc_bridge.whitening import as_tensors


def build(y: np.ndarray, a: float, b: float) -> pm.Model:
    numbers = as_tensors(a, b, _excess(y, a, b), shared=False)
    with pm.Model() as model:
        _by_row(y, *numbers)
    return model


def build_for_steps(y: np.ndarray, a: float, b: float) -> pm.Model:
    """The same, compiled once for any table. A large one enters through its count and largest."""
    numbers = a, b, _excess(y, a, b), y.max(), len(y)
    shape, rate, excess, largest, n = as_tensors(*numbers, shared=True)
    with pm.Model() as model:
        if len(y) > STEPS_RUN_ROWS:
            theta = _theta(shape, rate, largest + excess)
            pm.Potential("y", pt.switch(theta >= largest, -_sum_of_logs(theta, n), -np.inf))
        else:
            _by_row(y, shape, rate, excess)
    return model


def _excess(y: np.ndarray, a: float, b: float) -> float:
    """How far above the largest serial the chains start."""
    centre, _ = Posterior(a, b, len(y), y.max()).log_excess()
    return float(np.floor(np.exp(centre)))


def _theta(shape: Any, rate: Any, start: Any) -> Any:
    def logp(theta: Any, shape: Any, rate: Any, _: Any) -> Any:
        return pt.switch(theta >= 1, (shape - 1) * pt.log(theta) - rate * theta, -np.inf)

    def support_point(rv: Any, size: Any, shape: Any, rate: Any, start: Any) -> Any:
        return start.astype("int64")

    return pm.CustomDist(
        "theta", shape, rate, start, logp=logp, support_point=support_point, dtype="int64"
    )


def _by_row(y: np.ndarray, shape: Any, rate: Any, excess: Any) -> None:
    """Each serial is one of those that the earlier rows have left."""

    def logp(serial: Any, theta: Any, earlier: Any) -> Any:
        return pt.switch((serial <= theta) & (earlier < theta), -pt.log(theta - earlier), -np.inf)

    readings = pm.Data("readings", y, dims="row")
    theta = _theta(shape, rate, readings.max() + excess)
    earlier = pt.arange(readings.shape[0])
    pm.CustomDist("y", theta, earlier, logp=logp, observed=readings, dims="row")


def _sum_of_logs(theta: Any, n: Any) -> Any:
    """Of theta, theta − 1, and so on for n terms. For large ones it is the integral of the log."""
    low, high = theta - n + 0.5, theta + 0.5
    integral = n * pt.log(high) + low * pt.log1p(n / low) - n
    return pt.switch(
        low < LOG_GAMMA_LIMIT, pt.gammaln(high + 0.5) - pt.gammaln(low + 0.5), integral
    )
