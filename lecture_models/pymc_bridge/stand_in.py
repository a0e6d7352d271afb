"""A model of one vector, whose log density is a call to a function that is compiled already.

Given the model itself, every step method would compile its graph again, and Metropolis two copies
of it. Both steps also ask again for the density at their present point, which is remembered here.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.compile.mode import Mode
from pytensor.graph.op import Op

_REMEMBERED = 4


class StandIn(Op):
    itypes, otypes = [pt.dvector], [pt.dscalar]

    def __init__(self, log_density: Callable[[np.ndarray], float], size: int) -> None:
        @functools.lru_cache(_REMEMBERED)
        def at(point: bytes) -> float:
            return log_density(np.frombuffer(point).copy())

        self._at, self._size = at, size

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        outputs[0][0] = np.array(self._at(inputs[0].tobytes()))

    def forget(self) -> None:
        """For when the data may have changed."""
        self._at.cache_clear()

    def step(self, kind: Any) -> Any:
        """One of PyMC's step methods, which moves the variable "x"."""
        with pm.Model(model=None):
            pm.Potential("log_density", self(pm.Flat("x", shape=self._size)))
            options = {"compile_kwargs": {"mode": Mode("py", "fast_run")}, "blocked": True}
            return kind(initial_point={"x": np.zeros(self._size)}, **options)
