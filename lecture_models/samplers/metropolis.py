"""Metropolis-Hastings."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import register_jitable


@register_jitable(inline="always")
def metropolis_chain(
    log_density: Callable[..., float],
    args: tuple[Any, ...],
    propose: Callable[..., float],
    tuning: Any,
    x: np.ndarray,
    out: np.ndarray,
    thin: int,
    rng: np.random.Generator,
) -> float:
    """Fill the rows of `out` with a chain from `x`, and return the acceptance rate.

    ``propose(x, candidate, tuning, rng)`` writes the candidate and returns the Hastings term,
    log q(x | candidate) − log q(candidate | x). `x` is left at the chain's last state.
    """
    log_f = log_density(x, *args)
    accepted = 0
    for s in range(len(out)):
        candidate = out[s]  # scratch space, until this draw is recorded
        for _ in range(thin):
            log_hastings = propose(x, candidate, tuning, rng)
            log_f_candidate = log_density(candidate, *args)
            log_u = -rng.standard_exponential()
            if log_f_candidate - log_f + log_hastings > log_u:
                for i in range(len(x)):
                    x[i] = candidate[i]
                log_f = log_f_candidate
                accepted += 1
        for i in range(len(x)):
            out[s, i] = x[i]  # after a rejection, the current value is recorded again
    return accepted / max(len(out) * thin, 1)
