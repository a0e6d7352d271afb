"""The truncated Gamma by quadrature: SciPy's incomplete gamma takes no shape below zero."""

from typing import Any

import numpy as np

from lecture_models.core.marginals import Tabulated, resolve
from lecture_models.core.problem import Exact
from lecture_models.models.detection_limit.density import TruncatedGamma


def marginals(posterior: TruncatedGamma) -> Exact:
    excess, mass = _nodes(posterior)
    return {"theta": Tabulated.from_masses(posterior.lower + posterior.lower * excess, mass)}


def next_reading(posterior: TruncatedGamma) -> Any:
    """A mixture of uniforms, one for each node, is a histogram with its edges at the nodes."""
    from scipy import stats

    excess, mass = _nodes(posterior)
    theta, node = np.unique(np.r_[1.0, 1 + excess], return_inverse=True)  # some round together
    density = np.cumsum((np.bincount(node[1:], mass) / theta)[::-1])[::-1]
    histogram = stats.rv_histogram((density, np.r_[0.0, theta]), density=True)
    return histogram(scale=posterior.lower)


def _nodes(posterior: TruncatedGamma) -> tuple[np.ndarray, np.ndarray]:
    """Values of theta / lower − 1, and the probability around each, up to a factor."""
    shape, rate, lower = posterior

    def log_density(u: np.ndarray) -> np.ndarray:
        """Of u = log(theta / lower − 1)."""
        return (shape - 1) * np.logaddexp(0, u) - rate * lower * np.exp(u) + u

    end = np.log((2 * max(shape, 0) + 100) / (rate * lower))
    start = min(end, -np.log(abs(shape) + 1)) - 30
    grid, _ = resolve(log_density, start, end)
    u = np.linspace(grid[0], min(grid[-1] + np.ptp(grid), end), 20_000)  # the sd needs more tail
    values = log_density(u)
    return np.exp(u), np.exp(values - values.max())
