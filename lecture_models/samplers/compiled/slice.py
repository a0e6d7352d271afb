"""Slice sampling along axes that warm-up fits to the posterior.

The steps are those of `samplers.slice`. The constants bear on speed alone.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lecture_models.core.settings import Settings
from lecture_models.samplers.chains import run_chains
from lecture_models.samplers.compiled.ellipsoid import Ellipsoid
from lecture_models.samplers.compiled.jit import with_density
from lecture_models.samplers.slice import shrink, slice_step

_SLICE_WIDTH = 6.5  # in sd: so wide that few sweeps need to step out
_FIRST_WINDOW = 6  # sweeps: short, since the first axes may be wrong by orders of magnitude
_SETTLING_SWEEPS = 30  # in a window no longer than this, chains may still be on their way

# The kinds of sweep, as the most widths that an interval may span.
_STEP_OUT = 100  # reaches far tails, and mends a width that is much too short
_ONE_WIDTH = 1  # placed at random about x, so it moves an x that is outside the fixed interval
_FIXED = 0  # the middle of the ellipsoid: the cheapest, and so the most used
_ALWAYS_STEP_OUT = np.array([_STEP_OUT])
_SELDOM_STEP_OUT = np.array(
    [
        [_STEP_OUT, _FIXED, _FIXED, _FIXED, _FIXED],
        [_ONE_WIDTH, _FIXED, _FIXED, _FIXED, _FIXED],
        [_ONE_WIDTH, _FIXED, _FIXED, _FIXED, _FIXED],
    ]
).ravel()


def adaptive_slice(
    log_density: Any,
    args: tuple[Any, ...],
    starts: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
    guess: Ellipsoid | None = None,
) -> np.ndarray:
    """Draws of shape (chain, draw, dimension), by slices along axes that whiten the posterior."""
    x = starts.copy()
    ellipsoid = survey(log_density, args, x, settings.tune, rng, guess)
    chain = with_density(_scheduled_chain, log_density, args)
    sweep = _sweeper(chain, ellipsoid, _SELDOM_STEP_OUT)
    return run_chains(sweep, x, settings.draws, rng, progress=settings.progress)[0]


def _sweeper(chain: Callable[..., None], ellipsoid: Ellipsoid, schedule: np.ndarray) -> Any:
    directions = np.ascontiguousarray(_SLICE_WIDTH * ellipsoid.factor.T)
    inverse = np.linalg.inv(_SLICE_WIDTH * ellipsoid.factor)
    return lambda *state: chain(ellipsoid.centre, directions, inverse, schedule, *state)


def _scheduled_chain(
    log_density: Callable[..., float],
    args: tuple[Any, ...],
    centre: np.ndarray,
    directions: np.ndarray,
    inverse: np.ndarray,
    schedule: np.ndarray,
    x: np.ndarray,
    out: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Slice sweeps, whose limits on stepping out cycle through `schedule`.

    A fixed sweep takes for the interval the middle of the ellipsoid, which is the same from every x
    within it, and so is reversible. It costs half as much, and holds the whole slice as a rule.
    An x outside it waits for the other sweeps.
    """
    log_f = log_density(x, *args)
    for s in range(len(out)):
        steps = schedule[s % len(schedule)]
        for j in range(len(x)):
            if steps != _FIXED:
                log_f = slice_step(log_density, args, x, log_f, directions[j], steps, rng)
                continue
            z = 0.0
            for i in range(j + 1):
                z += inverse[j, i] * (x[i] - centre[i])
            if abs(z) < 0.5:
                level = log_f - rng.standard_exponential()
                log_f = shrink(
                    log_density, args, x, out[s], level, directions[j], -0.5 - z, 0.5 - z, rng
                )
        for i in range(len(x)):
            out[s, i] = x[i]


def survey(
    log_density: Any,
    args: tuple[Any, ...],
    x: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
    guess: Ellipsoid | None = None,
) -> Ellipsoid:
    """Move the chains `x` into the posterior by slice sweeps, and fit an ellipsoid to it."""
    ellipsoid = guess or _unit_widths(x)
    for fitted, _ in surveying(log_density, args, x, sweeps, rng, ellipsoid):
        ellipsoid = fitted
    return ellipsoid


def surveying(
    log_density: Any,
    args: tuple[Any, ...],
    x: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
    guess: Ellipsoid | None,
) -> Iterator[tuple[Ellipsoid, np.ndarray]]:
    """The ellipsoid after each window of a survey, and the draws that it was fitted to."""
    ellipsoid = guess or _unit_widths(x)
    chain = with_density(_scheduled_chain, log_density, args)
    for length in _windows(sweeps):
        settled = length > _SETTLING_SWEEPS
        schedule = _SELDOM_STEP_OUT if settled else _ALWAYS_STEP_OUT
        window, _ = run_chains(_sweeper(chain, ellipsoid, schedule), x, length, rng)
        recent = window[:, length // 3 :]  # the first third still remembers the last window
        ellipsoid = ellipsoid.refitted(recent, turn=settled)
        yield ellipsoid, recent


def _unit_widths(x: np.ndarray) -> Ellipsoid:
    return Ellipsoid(x.mean(axis=0), np.eye(x.shape[1]) / _SLICE_WIDTH)


def _windows(total: int) -> Iterator[int]:
    """Lengths that double, the last taking what is left, so early errors are soon forgotten."""
    length = _FIRST_WINDOW
    while total >= length:
        length = length if total >= 3 * length else total
        yield length
        total -= length
        length *= 2
