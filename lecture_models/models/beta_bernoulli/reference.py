"""Hand-written samplers for mu, whose density is mu^(a + s − 1) (1 − mu)^(b + f − 1).

The arms' rates are independent, so each is sampled by itself.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr
from scipy.special import betaincinv, expit

from lecture_models.core.draws import make_tree
from lecture_models.core.problem import Sampler
from lecture_models.core.settings import Settings
from lecture_models.models.beta_bernoulli.data import Outcomes, variables
from lecture_models.samplers import inverse_cdf
from lecture_models.samplers.compiled import Ellipsoid, adaptive_metropolis
from lecture_models.samplers.compiled.jit import jit

_DIMS = {"mu": ["arm"], "difference": ["other_arm"], "ratio": ["other_arm"]}


@jit
def log_density(x: np.ndarray, yes: float, no: float) -> float:
    """Of x = logit mu. The Jacobian, mu (1 − mu), raises each power by one."""
    return -yes * np.logaddexp(0.0, -x[0]) - no * np.logaddexp(0.0, x[0])


def samplers(data: Outcomes, a: float, b: float) -> dict[str, Sampler]:
    successes, failures = data.arm_totals
    shapes = list(zip((a + successes).tolist(), (b + failures).tolist(), strict=True))
    return {
        "reference-inverse-cdf": partial(_by_inverse_cdf, shapes, data.arms),
        "reference-metropolis": partial(_by_metropolis, shapes, data.arms),
    }


def _by_inverse_cdf(
    shapes: list[tuple[float, float]],
    arms: tuple[str, ...],
    settings: Settings,
    rng: np.random.Generator,
) -> xr.DataTree:
    size = settings.chains * settings.draws
    draws = [inverse_cdf(partial(betaincinv, yes, no), size, rng=rng) for yes, no in shapes]
    return _tree([each.values.reshape(settings.chains, -1) for each in draws], arms)


def _by_metropolis(
    shapes: list[tuple[float, float]],
    arms: tuple[str, ...],
    settings: Settings,
    rng: np.random.Generator,
) -> xr.DataTree:
    rates, accepted = [], []
    for done, (yes, no) in enumerate(shapes):
        guess = Ellipsoid(np.log([yes / no]), np.sqrt([[1 / yes + 1 / no]]))
        starts = guess.starts(settings.chains, rng)
        part = replace(settings, progress=partial(_progress, settings, done, len(shapes)))
        x, share = adaptive_metropolis(log_density, (yes, no), starts, part, rng, guess)
        rates.append(expit(x[..., 0]))
        accepted.append(share)
    return _tree(rates, arms, float(np.mean(accepted)))


def _progress(settings: Settings, done: int, count: int, share: float) -> None:
    settings.progress((done + share) / count)


def _tree(
    rates: list[np.ndarray], arms: tuple[str, ...], accepted: float | None = None
) -> xr.DataTree:
    return make_tree(
        variables(np.stack(rates, axis=-1)),
        dims=_DIMS if arms else None,
        coords={"arm": arms, "other_arm": arms[1:]},
        acceptance_rate=accepted,
    )
