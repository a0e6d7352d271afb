"""Metropolis-Hastings with a mixture of moves that warm-up fits to the posterior.

The constants bear on speed alone: the chain has the right distribution for any values of them.

References
----------
Roberts, Gelman and Gilks (1997), Weak convergence and optimal scaling of random walk Metropolis
algorithms, Annals of Applied Probability 7, 110.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from lecture_models.core.settings import Settings
from lecture_models.samplers.chains import run_chains
from lecture_models.samplers.compiled.ellipsoid import Ellipsoid
from lecture_models.samplers.compiled.jit import with_density
from lecture_models.samplers.compiled.moves import Mixture, propose
from lecture_models.samplers.compiled.slice import survey
from lecture_models.samplers.metropolis import metropolis_chain

_LEAST_TUNE = 30  # fewer iterations say too little about an acceptance rate to act on

_BEST_STEP, _BEST_RATE = 2.38, 0.234  # for a normal of many dimensions (Roberts et al.)
_LOW_DIMENSION_RATE = 0.2  # added over d, since the best rate in one dimension is about 0.44
_STEP_DAMPING = 0.7  # below 1, since a short window's rate is noisy
_STEP_CHANGE = 0.2, 2.0  # so that a window with no move accepted does not make the step 0

_INFORMATIVE_RATE = 0.1  # below it, an independence chain is a few points repeated
_T_SHARE_PER_RATE = 1.5  # an accepted t move is a fresh draw, so it earns more than its share
_T_SHARE = 0.05, 0.95  # each kind of move is kept, for places where the other sticks
_UNTUNED_T_SHARE = 0.5

_NEAR_NORMAL_RATE = 0.58  # independence moves accepted this often show a nearly normal posterior
_CRANK_NICOLSON_PER_RATE = 6.0  # steep, so that the share is full by a rate of about 0.7
_MOST_CRANK_NICOLSON = 0.8  # the rest stay independence moves, which renew the radius

_LEAST_HEADWAY = 0.1  # independent draws that a kept draw should be worth, to be worth storing
_MOST_THIN_PER_DIMENSION = 2  # a tuned random walk's time to forget grows in step with d
_SHORT_RUN, _SHORT_THIN = 3000, 3  # fewer moves than this cost less than the set-up of a run


def adaptive_metropolis(
    log_density: Any,
    args: tuple[Any, ...],
    starts: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
    guess: Ellipsoid | None = None,
) -> tuple[np.ndarray, float]:
    """Draws of shape (chain, draw, dimension) from a compiled density, and the acceptance rate.

    Warm-up tries random walks and independence moves in turn. It fits the ellipsoid, and learns
    how often to use the Student-t moves: nearly always where the posterior is close to normal,
    seldom where it is not. A chain that moves slowly is thinned, and so is a short one, whose draws
    are then nearly independent in the tails too. Without a `guess` at the ellipsoid, a few slice
    sweeps find one, since they need no step size.
    """
    x, d = starts.copy(), starts.shape[1]
    ellipsoid = guess or survey(log_density, args, x, settings.tune // 4, rng)
    chain = with_density(_mixture_chain, log_density, args)
    step, thin = _BEST_STEP / d**0.5, 1

    def run(draws: int, *shares: float, **options: Any) -> tuple[np.ndarray, float]:
        mixture = Mixture(*ellipsoid, np.linalg.inv(ellipsoid.factor), step, *shares)
        return run_chains(lambda *state: chain(mixture, thin, *state), x, draws, rng, **options)

    t_share, crank_nicolson_share = _UNTUNED_T_SHARE, 0.0
    for length in _windows(settings.tune):
        walked, walk_rate = run(length, 0.0, 0.0)
        drawn, t_rate = run(length, 1.0, 0.0)
        window = np.concatenate([walked, drawn]) if t_rate > _INFORMATIVE_RATE else walked
        ellipsoid = ellipsoid.refitted(window)
        step *= _step_change(walk_rate, d)
        t_share, crank_nicolson_share = _shares(t_rate)
        # A walk's mean squared jump is rate × step², where an independent draw's is 2.
        thin = _thinning(t_share * t_rate + (1 - t_share) * walk_rate * step**2 / 2, d)
    thin = max(thin, min(_SHORT_RUN // settings.draws, _SHORT_THIN))
    return run(settings.draws, t_share, crank_nicolson_share, progress=settings.progress)


def _mixture_chain(
    log_density: Callable[..., float],
    args: tuple[Any, ...],
    mixture: Mixture,
    thin: int,
    x: np.ndarray,
    out: np.ndarray,
    rng: np.random.Generator,
) -> float:
    return metropolis_chain(log_density, args, propose, mixture, x, out, thin, rng)


def _windows(tune: int) -> list[int]:
    """A short window and one twice as long. Each is run with two moves, which makes up `tune`."""
    return [tune // 6, tune // 3] if tune >= _LEAST_TUNE else []


def _step_change(walk_rate: float, d: int) -> float:
    goal = _BEST_RATE + _LOW_DIMENSION_RATE / d
    return float(np.clip((walk_rate / goal) ** _STEP_DAMPING, *_STEP_CHANGE))


def _shares(t_rate: float) -> tuple[float, float]:
    """`Mixture`'s two shares, from how often independence moves were accepted."""
    t_share = np.clip(_T_SHARE_PER_RATE * t_rate, *_T_SHARE)
    crank_nicolson_share = _CRANK_NICOLSON_PER_RATE * (t_rate - _NEAR_NORMAL_RATE)
    return float(t_share), float(np.clip(crank_nicolson_share, 0, _MOST_CRANK_NICOLSON))


def _thinning(headway: float, d: int) -> int:
    """Moves for each draw kept, if one move is worth `headway` independent draws."""
    most = _MOST_THIN_PER_DIMENSION * d
    return int(np.clip(_LEAST_HEADWAY / headway, 1, most)) if headway else most
