"""Hand-written samplers for the line: Metropolis-Hastings always, and Gibbs where it exists."""

from functools import partial

import numpy as np
import xarray as xr

from lecture_models.core.problem import Sampler
from lecture_models.core.settings import Settings
from lecture_models.models.intrinsic_scatter.by_hand.gibbs import Plan, sweep
from lecture_models.models.intrinsic_scatter.by_hand.modes import marginal
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.samplers.chains import run_chains
from lecture_models.samplers.compiled import adaptive_metropolis
from lecture_models.samplers.compiled.jit import with_updates
from lecture_models.samplers.gibbs import gibbs_chain

_SLICE_WIDTH = 5.0  # in sd: so wide that it seldom needs to step out


def samplers(posterior: Posterior) -> dict[str, Sampler]:
    found: dict[str, Sampler] = {"reference-metropolis": partial(_by_metropolis, posterior)}
    if posterior.spec.is_plain and posterior.weighted_fit.is_scale_mixture:
        found["reference-gibbs"] = partial(_by_gibbs, posterior)
    return found


def _by_metropolis(
    posterior: Posterior, settings: Settings, rng: np.random.Generator
) -> xr.DataTree:
    starts, guess = posterior.starts(settings.chains, rng), posterior.modes[0].ellipsoid
    return posterior.tree(*adaptive_metropolis(*posterior.target, starts, settings, rng, guess))


def _by_gibbs(posterior: Posterior, settings: Settings, rng: np.random.Generator) -> xr.DataTree:
    fit, guess = posterior.weighted_fit, posterior.modes[0].ellipsoid
    axes = np.ascontiguousarray(marginal(guess, fit.coefficients).factor.T)
    width = _SLICE_WIDTH * np.linalg.norm(guess.factor[fit.scatter], axis=1)
    scratch = np.empty_like(fit.nodes.moments[0]), np.empty_like(fit.nodes.rows)
    plan = Plan(fit.coefficients, fit.scatter, axes, axes @ fit.to_line.T, width, *scratch)
    chain = with_updates(gibbs_chain, (sweep,), (posterior.layout, fit.nodes, plan))

    x = np.hstack([posterior.starts(settings.chains, rng), np.ones((settings.chains, len(axes)))])
    run_chains(chain, x, settings.tune, rng)
    draws, _ = run_chains(chain, x, settings.draws, rng, settings.progress)
    return posterior.tree(draws[..., : len(posterior.parameters)])
