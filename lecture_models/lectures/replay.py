"""Paths of two-dimensional chains, laid out step by step for the page's slider to reveal."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np


class Move(NamedTuple):
    """One iteration: a line through `points`, which ends at the state unless it was refused."""

    points: Sequence[Sequence[float]]
    accepted: bool

    @property
    def state(self) -> Sequence[float]:
        return self.points[-1 if self.accepted else 0]


class Replay(NamedTuple):
    """The first moves of each sampler, by name, on a standard normal with correlation `rho`."""

    rho: float
    paths: dict[str, list[Move]]


def metropolis_moves(states: np.ndarray, candidates: np.ndarray) -> list[Move]:
    """`states` begins with the start, so it is one longer than `candidates`."""
    return [
        Move([here, candidate], accepted=there == candidate)
        for (here, there), candidate in zip(
            pairwise(states.tolist()), candidates.tolist(), strict=True
        )
    ]


def gibbs_moves(states: np.ndarray) -> list[Move]:
    """A sweep changes the first coordinate and then the second, so it turns a corner."""
    return [
        Move([here, [there[0], here[1]], there], accepted=True)
        for here, there in pairwise(states.tolist())
    ]
