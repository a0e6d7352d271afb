"""Gibbs sampling."""

from collections.abc import Callable
from typing import Any

import numpy as np


def gibbs_chain(
    updates: tuple[Callable[..., None], ...],
    args: tuple[Any, ...],
    x: np.ndarray,
    out: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Fill the rows of `out` with sweeps from `x`.

    Each ``update(x, rng, *args)`` redraws its own part of `x`, in place, given all the rest.
    """
    for s in range(len(out)):
        for update in updates:
            update(x, rng, *args)
        for i in range(len(x)):
            out[s, i] = x[i]
