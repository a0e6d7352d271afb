"""The compiled Metropolis and slice kernels, fitted to the posterior's shape during warm-up.

The chains share what warm-up learns. It is frozen before the first draw is kept, so each chain
is then an ordinary Markov chain.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from lecture_models.problem import Settings, unheard
from lecture_models.samplers.jit import with_density
from lecture_models.samplers.metropolis import metropolis_chain
from lecture_models.samplers.slice import slice_chain

_DEGREES = 6.0  # of the Student-t proposal: heavy enough to cover a skewed posterior
_SLICE_WIDTH = 6.0  # in sd: so wide that few sweeps need to step out
_ALWAYS_STEP_OUT = np.array([100])
_SELDOM_STEP_OUT = np.array([100] + [1] * 15)
_BLOCK = 200_000  # iterations in one dimension between returns to Python, where Ctrl-C is heard


class Ellipsoid(NamedTuple):
    """A location and a shape: x = centre + factor @ z, with z of unit covariance."""

    centre: np.ndarray
    factor: np.ndarray

    def refitted(self, window: np.ndarray, *, turn: bool = True) -> "Ellipsoid":
        """Fit to (chain, draw, dimension) draws, trusting correlations as far as they are seen.

        Chains that are still on their way show false correlations: `turn=False` keeps the axes.
        """
        centre = window.mean(axis=(0, 1))
        z = np.linalg.solve(self.factor, (window - centre).reshape(-1, len(centre)).T)
        covariance = z @ z.T / z.shape[1]
        variances = np.maximum(covariance.diagonal(), 1e-6)
        worth = z.shape[1] * min(1.0, np.mean(np.diff(z) ** 2 / variances[:, None]) / 4)
        trust = worth / (worth + 2 * len(centre)) if turn else 0.0
        covariance = trust * covariance + (1 - trust) * np.diag(variances)
        return Ellipsoid(centre, self.factor @ np.linalg.cholesky(covariance))

    def scatter(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Starting points, spread a little more widely than the ellipsoid itself."""
        return self.centre + rng.uniform(-2, 2, (count, len(self.centre))) @ self.factor.T


class Mixture(NamedTuple):
    """A proposal: a fresh Student-t draw with probability `leap`, else a random-walk `step`."""

    centre: np.ndarray
    factor: np.ndarray
    inverse: np.ndarray
    step: float
    leap: float


@register_jitable(inline="always")
def _propose(x: np.ndarray, candidate: np.ndarray, q: Mixture, rng: np.random.Generator) -> float:
    d = len(x)
    leaping = rng.random() < q.leap
    scale = np.sqrt(_DEGREES / rng.chisquare(_DEGREES)) if leaping else q.step
    for i in range(d):
        candidate[i] = q.centre[i] if leaping else x[i]
    radius2_candidate = 0.0
    for j in range(d):
        z = scale * rng.standard_normal()
        radius2_candidate += z * z
        for i in range(d):
            candidate[i] += q.factor[i, j] * z
    if not leaping:
        return 0.0
    radius2 = 0.0
    for i in range(d):
        z = 0.0
        for j in range(d):
            z += q.inverse[i, j] * (x[j] - q.centre[j])
        radius2 += z * z
    return (_DEGREES + d) / 2 * np.log((_DEGREES + radius2_candidate) / (_DEGREES + radius2))


def _mixture_chain(
    log_density: Callable[..., float],
    args: tuple[Any, ...],
    proposal: Mixture,
    thin: int,
    x: np.ndarray,
    out: np.ndarray,
    rng: np.random.Generator,
) -> float:
    return metropolis_chain(log_density, args, _propose, proposal, x, out, thin, rng)


def adaptive_metropolis(
    log_density: Any,
    args: tuple[Any, ...],
    starts: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
    guess: Ellipsoid | None = None,
) -> tuple[np.ndarray, float]:
    """Draws of shape (chain, draw, dimension) from a compiled density, and the acceptance rate.

    Warm-up fits the proposal, and learns how often to leap: nearly always where the posterior is
    close to an ellipsoid, seldom where it is not. A chain that moves slowly is thinned. Without a
    `guess` at the shape, a few slice sweeps find one, since they need no step size.
    """
    x, d = starts.copy(), starts.shape[1]
    shape = guess or _survey(log_density, args, x, settings.tune // 4, rng)
    chain = with_density(_mixture_chain, log_density, args)

    def run(leap: float, draws: int, **options: Any) -> tuple[np.ndarray, float]:
        proposal = Mixture(*shape, np.linalg.inv(shape.factor), step, leap)
        return run_chains(lambda *state: chain(proposal, thin, *state), x, draws, rng, **options)

    step, leap, thin = 2.38 / d**0.5, 0.5, 1
    for length in (settings.tune // 6, settings.tune // 3) if settings.tune >= 30 else ():
        walks, walk_rate = run(0.0, length)
        leaps, leap_rate = run(1.0, length)
        shape = shape.refitted(np.concatenate([walks, leaps]) if leap_rate > 0.1 else walks)
        step *= float(np.clip((walk_rate / (0.234 + 0.2 / d)) ** 0.7, 0.2, 2.0))
        leap = float(np.clip(1.5 * leap_rate, 0.05, 0.9))
        headway = leap * leap_rate + (1 - leap) * walk_rate * step**2 / 2
        thin = int(np.clip(0.1 / max(headway, 1e-9), 1, 2 * d))
    return run(leap, settings.draws, progress=settings.progress)


def adaptive_slice(
    log_density: Any,
    args: tuple[Any, ...],
    starts: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draws of shape (chain, draw, dimension), by slices along axes that whiten the posterior."""
    x = starts.copy()
    shape = _survey(log_density, args, x, settings.tune, rng)
    sweep = _sweeper(with_density(slice_chain, log_density, args), shape, _SELDOM_STEP_OUT)
    return run_chains(sweep, x, settings.draws, rng, progress=settings.progress)[0]


def run_chains(
    chain: Callable[..., float | None],
    x: np.ndarray,
    draws: int,
    rng: np.random.Generator,
    progress: Callable[[float], None] = unheard,
) -> tuple[np.ndarray, float]:
    """Advance each row of `x` by ``chain(x, out, rng)``; return the draws and its mean result."""
    out = np.empty((len(x), draws, x.shape[1]))
    total, size = 0.0, max(_BLOCK // x.shape[1] ** 2, 100)
    for c in range(len(x)):
        for first in range(0, draws, size):
            block = out[c, first : first + size]
            total += len(block) * (chain(x[c], block, rng) or 0.0)
            progress((c + (first + len(block)) / draws) / len(x))
    return out, total / max(len(x) * draws, 1)


def _sweeper(chain: Callable[..., None], shape: Ellipsoid, max_steps: np.ndarray) -> Any:
    directions = np.ascontiguousarray(_SLICE_WIDTH * shape.factor.T)
    return lambda *state: chain(directions, max_steps, *state)


def _survey(
    log_density: Any,
    args: tuple[Any, ...],
    x: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
) -> Ellipsoid:
    """Move the chains `x` into the posterior by slice sweeps, and return its shape."""
    shape = Ellipsoid(x.mean(axis=0), np.eye(x.shape[1]) / _SLICE_WIDTH)
    chain = with_density(slice_chain, log_density, args)
    for length in _windows(sweeps):
        settled = length > 30
        max_steps = _SELDOM_STEP_OUT if settled else _ALWAYS_STEP_OUT
        window, _ = run_chains(_sweeper(chain, shape, max_steps), x, length, rng)
        shape = shape.refitted(window[:, length // 3 :], turn=settled)
    return shape


def _windows(total: int) -> Iterator[int]:
    """Lengths that double, the last taking what is left, so early errors are soon forgotten."""
    length = 6
    while total >= length:
        length = length if total >= 3 * length else total
        yield length
        total -= length
        length *= 2
