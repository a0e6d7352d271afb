"""Find the modes of a smooth posterior of many dimensions, with Laplace's approximation at each."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from lecture_models.pymc_bridge.regions import Region, weighty
from lecture_models.samplers.compiled.ellipsoid import Ellipsoid, triangular

type WithGradient = Callable[[np.ndarray], tuple[float, np.ndarray]]

_FIRST_STEPS, _NEWTON_STEPS = 200, 25
_FIRST_AXES = 1e-3
_DIFFERENCE = 0.3  # in sd: wide, so that a kink has a curvature too
_LEAST_CURVATURE = 1e-8  # so that an axis grows by at most 10,000 times a step
_LEAST_GAIN = 0.01
_MOST_WASTED = 1000  # failed climbs × parameters
_TRIAL_DRAWS, _MOST_MISFIT = 100, 2.0


def by_climbing(log_density: WithGradient, starts: np.ndarray) -> list[Region]:
    def cost(x: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = log_density(x)
        is_finite = np.isfinite(value) and np.isfinite(gradient).all()
        return (-float(value), -gradient) if is_finite else (np.inf, np.zeros(len(x)))

    found: list[Region] = []
    failures = 0
    for start in starts:
        near = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": _FIRST_STEPS})
        if any(region.holds(near.x, -near.fun - len(start) / 2) for region in found):
            continue
        if region := _peak(cost, near.x):
            found.append(region)
        elif (failures := failures + 1) * len(start) > _MOST_WASTED:
            break
    return weighty(found)


def _peak(cost: WithGradient, x: np.ndarray) -> Region | None:
    """Newton's method, which units cannot mislead. None if there is no peak, as in a funnel."""
    axes = _FIRST_AXES * np.eye(len(x))
    for _ in range(_NEWTON_STEPS):
        value, gradient = cost(x)
        changes = [cost(x + step)[1] - cost(x - step)[1] for step in _DIFFERENCE * axes.T]
        hessian = np.array(changes) @ axes / (2 * _DIFFERENCE)
        if not np.isfinite(value + hessian.sum()):
            return None
        curvatures, turn = np.linalg.eigh((hessian + hessian.T) / 2)
        axes = axes @ turn / np.sqrt(np.maximum(np.abs(curvatures), _LEAST_CURVATURE))
        trials = (x - axes @ (gradient @ axes) / 4**k for k in range(10))
        better = next((trial for trial in trials if cost(trial)[0] < value - _LEAST_GAIN), None)
        if better is not None:
            x = better
        elif (np.abs(curvatures - 1) < 0.5).all():
            return Region(Ellipsoid(x, triangular(axes)), -value - len(x) / 2)
    return None


def is_nearly_normal(log_density: WithGradient, region: Region, rng: np.random.Generator) -> bool:
    """A hierarchical model's mode lies far from its draws, and its shape there would mislead."""
    z = rng.normal(size=(_TRIAL_DRAWS, len(region.shape.centre)))
    points = region.shape.centre + z @ region.shape.factor.T
    log_weights = np.array([log_density(x)[0] for x in points]) + np.sum(z**2, axis=1) / 2
    return bool(np.std(log_weights) < _MOST_MISFIT)
