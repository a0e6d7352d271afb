"""A PyMC model as a function of one unconstrained vector."""

import math
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from pymc.blocking import DictToArrayBijection, RaveledVars
from pymc.pytensorf import compile as compile_graph
from pymc.pytensorf import find_rng_nodes, join_nonshared_inputs
from pytensor.compile.mode import Mode
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import equal_computations
from pytensor.graph.replace import vectorize_graph
from pytensor.graph.rewriting.basic import in2out
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.rewriting.basic import local_view_op

from lecture_models.core.draws import make_tree
from lecture_models.core.errors import DataError
from lecture_models.pymc_bridge.graph_size import graph_size
from lecture_models.pymc_bridge.precision import require_double_precision
from lecture_models.samplers.compiled import Ellipsoid

LARGEST_DETERMINISTIC = 100
"""Larger ones are not recorded: they follow from the free variables, and can fill the memory."""
_AS_WRITTEN = Mode("py", "minimum_compile")  # for graphs that take longer to rewrite than to run


class FlatModel:
    """A `pm.Model`, its variables as one vector on PyMC's unconstrained scale."""

    shape: Ellipsoid | None = None
    """Where the posterior lies on that scale, if a search has found out."""

    def __init__(self, model: pm.Model) -> None:
        require_double_precision()
        if not model.free_RVs:
            raise DataError("The model has no free variable, so there is nothing to sample.")
        self.model = model
        self._start_at(model)
        discrete = {value.name for value in model.discrete_value_vars}
        self.discrete = [model.values_to_rvs[value].name for value in model.discrete_value_vars]
        self.is_discrete = self.to_vector(
            {name: np.full(value.shape, name in discrete) for name, value in self.point.items()}
        )

    def _start_at(self, model: pm.Model) -> None:
        point = model.initial_point(random_seed=0)
        self.point = {value.name: point[value.name] for value in model.value_vars}
        self.start, self._layout = DictToArrayBijection.map(self.point)

    def to_point(self, vector: np.ndarray) -> dict[str, np.ndarray]:
        return DictToArrayBijection.rmap(RaveledVars(vector, self._layout))

    @staticmethod
    def to_vector(point: dict[str, np.ndarray]) -> np.ndarray:
        return np.concatenate([np.ravel(value) for value in point.values()])

    def starts(
        self, chains: int, is_valid: Any, rng: np.random.Generator, scales: np.ndarray | float = 1.0
    ) -> np.ndarray:
        """PyMC's initial point, jittered differently for each chain so that R-hat has a meaning."""
        starts = []
        for _ in range(chains):
            for size in (1, 1, 1, 0.1, 0.1, 1e-3, 0):
                jitter = size * scales * rng.uniform(-1, 1, len(self.start))
                jitter[self.is_discrete] = np.round(jitter[self.is_discrete])
                start = self.start + jitter.astype(self.start.dtype)
                if is_valid(start):
                    starts.append(start)
                    break
            else:
                terms = self.model.point_logps(self.point)
                impossible = ", ".join(name for name, v in terms.items() if not np.isfinite(v))
                raise DataError(
                    f"The model's starting point is impossible (see {impossible}), so no chain "
                    "could move from it. Give an initval or a transform that the data allow."
                )
        return np.array(starts)

    def _of_vector(self, outputs: list[Any]) -> tuple[list[Any], Any]:
        return join_nonshared_inputs(self.point, outputs, self.model.value_vars)

    @cached_property
    def _constrain(self) -> Any:
        names = {variable.name for variable in self.model.unobserved_RVs}
        outputs = [v for v in self.model.unobserved_value_vars if v.name in names]
        outputs = [output for output in outputs if not is_noisy(output)]
        graphs, vector = self._of_vector(outputs)
        options = {"mode": _AS_WRITTEN, "on_unused_input": "ignore"}
        sizes = [np.size(v) for v in pytensor.function([vector], graphs, **options)(self.start)]
        free = {variable.name for variable in self.model.free_RVs}
        kept = {
            output.name: pt.as_tensor(graph, allow_xtensor_conversion=True)
            for output, graph, size in zip(outputs, graphs, sizes, strict=True)
            if output.name in free or size <= LARGEST_DETERMINISTIC
        }
        vectors = pt.matrix(dtype=vector.dtype)
        plain = rewrite_graph(list(kept.values()), include=(), custom_rewrite=in2out(local_view_op))
        plain = rewrite_graph(plain, include=("lower_xtensor",))  # of pymc.dims
        batched = vectorize_graph(plain, {vector: vectors})
        batched = [
            many if many.ndim > one.ndim else pt.broadcast_to(many, (vectors.shape[0], *one.shape))
            for one, many in zip(kept.values(), batched, strict=True)
        ]
        return list(kept), pytensor.function([vectors], batched, **options)

    def to_tree(self, vectors: np.ndarray, acceptance_rate: float | None = None) -> xr.DataTree:
        """The variables and Deterministics at (chain, draw, dimension) unconstrained draws."""
        rows = vectors.reshape(-1, vectors.shape[-1]).astype(self.start.dtype, copy=False)
        with pytensor.config.change_flags(cxx=""):  # or batched Ops would each call a C compiler
            names, constrain = self._constrain
            blocks = [constrain(rows[first : first + 8192]) for first in range(0, len(rows), 8192)]
        posterior = {
            name: np.concatenate(parts).reshape(*vectors.shape[:2], *parts[0].shape[1:])
            for name, *parts in zip(names, *blocks, strict=True)
        }
        dims, coords = self.model.named_vars_to_dims, self.model.coords
        return make_tree(posterior, dims=dims, coords=coords, acceptance_rate=acceptance_rate)

    def missed(self, tree: xr.DataTree) -> str | None:
        """In words, a mode that this run should have visited. Only a search knows of any."""
        return None

    def log_density_graph(self) -> tuple[Any, Any]:
        """The log density, and the vector that it is a function of."""
        [log_density], vector = self._of_vector([self.model.logp()])
        return log_density, vector

    @cached_property
    def density_size(self) -> int:
        return graph_size(self.model.logp(), len(self.start))

    @cached_property
    def _function(self) -> Any:
        log_density, vector = self.log_density_graph()
        return compile_graph([vector], log_density, mode="NUMBA", trust_input=True)

    def log_density_at(self, vector: np.ndarray) -> float:
        """Minus infinity where it is undefined, since PyMC's Slice would accept a NaN."""
        value = float(self._function(vector))
        return value if math.isfinite(value) else -math.inf

    @cached_property
    def _for_numba(self) -> Any:
        inner = self._function.vm.jit_fn  # undocumented; nutpie relies on it too

        @numba.njit
        def scalar(x: np.ndarray, data: tuple[Any, ...]) -> float:
            value = inner(x, *data)[0].item()
            return value if np.isfinite(value) else -np.inf

        return scalar

    def log_density(self) -> tuple[Any, tuple[Any, ...]]:
        """A compiled ``f(vector, *args)``, and the `args` that hold the model's present data."""
        data = tuple(cell.storage[0] for cell in self._function.input_storage[1:])
        return self._for_numba, (data,)

    @cached_property
    def _outputs(self) -> list[Any]:
        return [self.model.logp(), *self.model.unobserved_value_vars]

    def take_data(self, other: pm.Model) -> bool:
        """Overwrite this model's data with `other`'s, if the two differ in nothing else."""
        ours, theirs = self._outputs, [other.logp(), *other.unobserved_value_vars]
        our_data, their_data = _shared(ours), _shared(theirs)
        our_inputs = [*self.model.value_vars, *our_data]
        their_inputs = [*other.value_vars, *their_data]
        same = (
            len(ours) == len(theirs)
            and [(v.name, v.type) for v in our_inputs] == [(v.name, v.type) for v in their_inputs]
            and equal_computations(ours, theirs, our_inputs, their_inputs)
        )
        if same:
            for mine, new in zip(our_data, their_data, strict=True):
                mine.set_value(new.get_value())
            self._start_at(other)
        return same


def is_noisy(value: Any) -> bool:
    """A Deterministic with a random term of its own is no function of the free variables."""
    return bool(find_rng_nodes([value]))


def _shared(outputs: Collection[Any]) -> list[SharedVariable]:
    return [variable for variable in graph_inputs(outputs) if isinstance(variable, SharedVariable)]
