"""A stand-in for a model, in coordinates where its posterior is nearly N(0, 1)."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor
import xarray as xr
from pytensor.graph.replace import graph_replace

from lecture_models.pymc_bridge.flat_model import FlatModel

_CHEAP_TO_TURN = 100  # parameters


class Framed(FlatModel):
    """A `pm.Model` of one vector z, with the density of `inner` at centre + factor @ z.

    The centre and the factor are shared variables, so new data need no new compilation.
    """

    def __init__(self, inner: FlatModel) -> None:
        self.inner, size = inner, len(inner.start)
        self._centre = pytensor.shared(np.zeros(size), shape=(size,))
        is_turned = size <= _CHEAP_TO_TURN or inner.shape is not None
        self._factor = pytensor.shared(np.eye(size), shape=(size, size)) if is_turned else None
        log_density, vector = inner.log_density_graph()
        with pm.Model(model=None) as model:
            z = pm.Flat("z", shape=size)
            x = self._centre + (z if self._factor is None else self._factor @ z)
            pm.Potential("log_density", graph_replace(log_density, {vector: x}))
        super().__init__(model)
        self.follow()

    def follow(self) -> None:
        """Take the inner model's present geometry."""
        shape = self.inner.shape
        self._centre.set_value(shape.centre if shape else self.inner.start)
        if self._factor is not None:
            self._factor.set_value(shape.factor if shape else np.eye(len(self.start)))

    def starts(
        self, chains: int, is_valid: Any, rng: np.random.Generator, scales: np.ndarray | float = 1.0
    ) -> np.ndarray:
        def to_z(x: np.ndarray) -> np.ndarray:
            offset = x - self._centre.get_value()
            return (
                offset
                if self._factor is None
                else np.linalg.solve(self._factor.get_value(), offset)
            )

        starts = self.inner.starts(chains, lambda x: is_valid(to_z(x)), rng)
        return np.array([to_z(x) for x in starts])

    def to_tree(self, vectors: np.ndarray, acceptance_rate: float | None = None) -> xr.DataTree:
        return self.inner.to_tree(self._to_inner(vectors), acceptance_rate)

    def log_density_at(self, vector: np.ndarray) -> float:
        return self.inner.log_density_at(self._to_inner(vector))

    def _to_inner(self, z: np.ndarray) -> np.ndarray:
        offsets = z if self._factor is None else z @ self._factor.get_value(borrow=True).T
        return self._centre.get_value(borrow=True) + offsets
