"""Slice sampling, by stepping out and shrinking (Neal 2003)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import register_jitable


@register_jitable
def _move(out: np.ndarray, x: np.ndarray, t: float, direction: np.ndarray) -> np.ndarray:
    for i in range(len(x)):
        out[i] = x[i] + t * direction[i]
    return out


@register_jitable(inline="always")
def slice_step(
    log_density: Callable[..., float],
    args: tuple[Any, ...],
    x: np.ndarray,
    log_f: float,
    direction: np.ndarray,
    max_steps: int,
    rng: np.random.Generator,
) -> float:
    """Move `x`, whose log density is `log_f`, along `direction`; return its new log density.

    The first interval is one `direction` long, and is stepped out to at most `max_steps`.
    """
    trial = np.empty_like(x)
    level = log_f - rng.standard_exponential()

    left = -rng.random()
    right = left + 1.0
    steps_left = int(max_steps * rng.random())  # a random split keeps the move reversible
    steps_right = max_steps - 1 - steps_left
    while steps_left > 0 and log_density(_move(trial, x, left, direction), *args) > level:
        left -= 1.0
        steps_left -= 1
    while steps_right > 0 and log_density(_move(trial, x, right, direction), *args) > level:
        right += 1.0
        steps_right -= 1
    return shrink(log_density, args, x, trial, level, direction, left, right, rng)


@register_jitable(inline="always")
def shrink(
    log_density: Callable[..., float],
    args: tuple[Any, ...],
    x: np.ndarray,
    trial: np.ndarray,
    level: float,
    direction: np.ndarray,
    left: float,
    right: float,
    rng: np.random.Generator,
) -> float:
    """Try points of an interval around `x`, cutting it at each miss, until one is above `level`."""
    while True:
        t = left + (right - left) * rng.random()
        log_f = log_density(_move(trial, x, t, direction), *args)
        if log_f >= level or right - left < 1e-300:
            break
        if t < 0:
            left = t
        else:
            right = t
    _move(x, x, t, direction)
    return log_f


def slice_chain(
    log_density: Callable[..., float],
    args: tuple[Any, ...],
    directions: np.ndarray,
    max_steps: int,
    x: np.ndarray,
    out: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Fill the rows of `out` with sweeps over `directions`."""
    log_f = log_density(x, *args)
    for s in range(len(out)):
        for j in range(len(directions)):
            log_f = slice_step(log_density, args, x, log_f, directions[j], max_steps, rng)
        for i in range(len(x)):
            out[s, i] = x[i]
