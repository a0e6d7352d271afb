"""Markov chains on finitely many states, where everything can be computed exactly."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from lecture_models.core.errors import DataError, require_count
from lecture_models.core.settings import Seed
from lecture_models.samplers.inputs import as_numbers, generator, require_size, show
from lecture_models.samplers.result import ChainDraws

MAX_STATES = 2000
_ROUNDING = 1e-9


class MarkovChain:
    """A chain that goes from state i to state j with probability ``matrix[i][j]``.

    Wherever a `start` is asked for, give one state, or a probability for each state.

    Parameters
    ----------
    matrix : array of shape (n, n)
        Each row sums to 1.
    states : sequence, optional
        What the states are called: 0, 1, ... by default.

    Examples
    --------
    >>> weather = MarkovChain([[0.9, 0.1], [0.3, 0.7]], states=["dry", "wet"])
    >>> weather.marginals("wet", 2)[-1], weather.stationary()
    (array([0.48, 0.52]), array([0.75, 0.25]))
    """

    def __init__(self, matrix: Any, *, states: Sequence[Any] | None = None) -> None:
        matrix = as_numbers(matrix, "matrix", (2,))
        n = len(matrix)
        if matrix.shape != (n, n) or n > MAX_STATES:
            raise DataError(
                f"The matrix has shape {matrix.shape}. Give a square one, "
                f"for at most {MAX_STATES:,} states."
            )
        self.states = np.arange(n) if states is None else np.array(states)
        if self.states.shape != (n,) or len(set(self.states)) != n:
            raise DataError(f"The states are {show(self.states)}. Give {n}, all different.")
        self.matrix = np.array(
            [_law(row, f"Row {i} (from state {self.states[i]})") for i, row in enumerate(matrix)]
        )
        self.matrix.flags.writeable = False

    def __repr__(self) -> str:
        return f"MarkovChain(states={show(self.states)})"

    def simulate(self, start: Any, draws: int, *, chains: int = 1, rng: Seed = None) -> ChainDraws:
        """The states after steps 1 to `draws`, with shape (chain, draw)."""
        require_size(draws=draws, chains=chains)
        require_size(**{"chains × draws": chains * draws})
        rng = generator(rng)
        origins = rng.choice(len(self.states), chains, p=self._first_law(start))
        cdfs = self.matrix.cumsum(axis=1)
        cdfs = (cdfs / cdfs[:, -1:]).tolist()
        paths = np.empty((chains, draws), dtype=int)
        for path, state in zip(paths, origins, strict=True):
            for s, u in enumerate(rng.random(draws).tolist()):
                path[s] = state = bisect_right(cdfs[state], u)  # the inverse CDF of its row
        return ChainDraws(self.states[paths])

    def marginals(self, start: Any, steps: int) -> np.ndarray:
        """The exact distribution of the state at steps 0 to `steps`, one row for each."""
        require_size(0, steps=steps)
        require_size(0, **{"steps × states": steps * len(self.states)})
        laws = np.empty((steps + 1, len(self.states)))
        laws[0] = self._first_law(start)
        for s in range(steps):
            laws[s + 1] = laws[s] @ self.matrix
        return laws

    def stationary(self) -> np.ndarray:
        """The distribution that a step leaves unchanged. It is an error if there are several."""
        closed, *others = self._closed_classes
        if others:
            raise DataError(
                "There is no unique stationary law: the chain never leaves the states "
                f"{show(self.states[closed])}, nor {show(self.states[others[0]])}. "
                "Add transitions between them."
            )
        law = np.zeros(len(self.states))
        law[closed] = _balance(self.matrix[np.ix_(closed, closed)])
        return law

    def distance(self, start: Any, steps: int) -> np.ndarray:
        """The total variation distance from the stationary law, at steps 0 to `steps`."""
        return np.abs(self.marginals(start, steps) - self.stationary()).sum(axis=1) / 2

    def lazy(self, stay: float = 0.5) -> MarkovChain:
        """The chain that stays put with probability `stay`: the same stationary law, period 1."""
        if not (isinstance(stay, Real) and 0 < stay < 1):
            raise DataError(f"stay is {stay!r}. Give a probability between 0 and 1.")
        matrix = stay * np.eye(len(self.states)) + (1 - stay) * self.matrix
        return MarkovChain(matrix, states=self.states.tolist())

    @property
    def irreducible(self) -> bool:
        """Whether every state can be reached from every other."""
        return len(self._closed_classes[0]) == len(self.states)

    @cached_property
    def period(self) -> int:
        """The length of the cycle that the marginals settle into. Only at 1 must they converge."""
        return math.lcm(*(_period(self.matrix[np.ix_(c, c)] > 0) for c in self._closed_classes))

    @cached_property
    def _closed_classes(self) -> list[np.ndarray]:
        """The sets of states that reach one another and are never left."""
        from scipy.sparse.csgraph import connected_components

        count, labels = connected_components(self.matrix > 0, connection="strong")
        sources, targets = (labels[ends] for ends in np.nonzero(self.matrix))
        closed = np.setdiff1d(np.arange(count), sources[sources != targets])
        return [np.flatnonzero(labels == label) for label in closed]

    def _first_law(self, start: Any) -> np.ndarray:
        if np.shape(start) == self.states.shape:
            return _law(as_numbers(start, "start", (1,)), "The start")
        if np.ndim(start) == 0 and start in self.states.tolist():
            return np.eye(1, len(self.states), self.states.tolist().index(start))[0]
        raise DataError(
            f"The start is {start!r}. Give one of the states {show(self.states)}, "
            "or a probability for each."
        )


def coin_die(sides: int = 6) -> MarkovChain:
    """A die rolled with a coin: heads adds one and tails takes one away, wrapping round.

    Examples
    --------
    >>> coin_die().marginals(1, 3)[-1] * 8
    array([0., 3., 0., 2., 0., 3.])
    >>> coin_die().period, coin_die().lazy().period
    (2, 1)
    """
    require_count(2, sides=sides)
    if sides > MAX_STATES:
        raise DataError(f"sides is {sides:,}. Give at most {MAX_STATES:,}.")
    heads = np.roll(np.eye(sides), 1, axis=1)
    return MarkovChain((heads + heads.T) / 2, states=range(1, sides + 1))


def _law(probabilities: np.ndarray, what: str) -> np.ndarray:
    total = probabilities.sum()
    if probabilities.min() < 0:
        raise DataError(f"{what} holds {probabilities.min():g}. Give no negative probability.")
    if abs(total - 1) > _ROUNDING:
        raise DataError(f"{what} sums to {total:.10g}. Give probabilities that sum to 1.")
    return probabilities / total


def _balance(matrix: np.ndarray) -> np.ndarray:
    """Solve π P = π by folding the states away one by one (Grassmann, Taksar and Heyman).

    Nothing is subtracted, so a chain that is nearly in two parts loses no digits.
    """
    p = matrix.copy()
    for k in range(len(p) - 1, 0, -1):
        p[:k, k] /= p[k, :k].sum()
        p[:k, :k] += np.outer(p[:k, k], p[k, :k])
    law = np.ones(len(p))
    for k in range(1, len(p)):
        law[k] = law[:k] @ p[:k, k]
        law[: k + 1] /= law[: k + 1].sum()
    return law


def _period(edges: np.ndarray) -> int:
    """The greatest common divisor of the lengths of all cycles, in a strongly connected graph."""
    from scipy.sparse.csgraph import shortest_path

    depth = shortest_path(edges, unweighted=True, indices=0).astype(int)
    sources, targets = np.nonzero(edges)
    return int(np.gcd.reduce(depth[sources] + 1 - depth[targets]))
