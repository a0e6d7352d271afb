"""Hand-written samplers for the number of serials."""

import math
from functools import partial

import numpy as np
import xarray as xr

from lecture_models.core.draws import make_tree
from lecture_models.core.problem import Sampler
from lecture_models.core.settings import Settings
from lecture_models.models.detection_limit.serials.density import LOG_GAMMA_LIMIT, Posterior
from lecture_models.samplers.compiled import Ellipsoid, adaptive_metropolis
from lecture_models.samplers.compiled.jit import jit


def samplers(posterior: Posterior) -> dict[str, Sampler]:
    found: dict[str, Sampler] = {}
    if posterior.b == 0:
        found["reference-rejection"] = partial(_by_rejection, posterior)
    return found | {"reference-metropolis": partial(_by_metropolis, posterior)}


def _by_rejection(
    posterior: Posterior, settings: Settings, rng: np.random.Generator
) -> xr.DataTree:
    """For the prior 1 / theta. It proposes from the posterior under 1 / (theta + 1).

    There theta − largest is geometric, with a chance of success that is Beta(n, largest − n + 1).
    The ratio of the two priors is highest at the largest serial, and never falls below half that.
    """
    _, _, n, largest = posterior
    size = settings.chains * settings.draws
    kept, proposed = np.empty(0), 0
    while len(kept) < size:
        success = rng.beta(n, largest - n + 1, size)
        theta = largest + np.floor(rng.standard_exponential(size) / -np.log1p(-success))
        accepted = rng.random(size) < (1 + 1 / theta) / (1 + 1 / largest)
        kept, proposed = np.r_[kept, theta[accepted]], proposed + size
    theta = kept[:size].reshape(settings.chains, -1)
    return make_tree({"theta": theta}, acceptance_rate=len(kept) / proposed)


@jit
def log_density(x: np.ndarray, a: float, b: float, n: float, largest: float) -> float:
    """Of x, with its Jacobian, where theta is the largest serial plus the whole part of exp(x)."""
    excess = np.floor(np.exp(x[0]))
    theta = largest + excess
    left = theta - n + 1
    if left < LOG_GAMMA_LIMIT:
        ways = math.lgamma(theta + 1) - math.lgamma(left)
    else:
        ways = (left - 0.5) * np.log1p(n / left) + n * (np.log(theta + 1) - 1)
    return (a - 1) * np.log1p(excess / largest) - b * excess - ways + x[0]


def _by_metropolis(
    posterior: Posterior, settings: Settings, rng: np.random.Generator
) -> xr.DataTree:
    centre, sd = posterior.log_excess()
    shape = Ellipsoid(np.array([max(centre, -1.0)]), np.array([[sd]]))  # all x < 0 is one theta
    starts, args = shape.starts(settings.chains, rng), tuple(map(float, posterior))
    x, rate = adaptive_metropolis(log_density, args, starts, settings, rng, shape)
    theta = posterior.largest + np.floor(np.exp(x[..., 0]))
    return make_tree({"theta": theta}, acceptance_rate=rate)
