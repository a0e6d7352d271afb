"""Compile a kernel, from the source that also runs as Python, against a compiled density.

Numba cannot keep on disk a function that is specialised on another function. So the density is
handed over as a pointer, and the kernel is compiled and cached once for each type of data.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaExperimentalFeatureWarning

jit = functools.partial(numba.njit, cache=True, error_model="numpy")
"""How hand-written densities are compiled: division by zero gives infinity, as in NumPy."""

_VECTOR = types.float64[::1]
_dispatcher = functools.cache(jit)


def with_density(kernel: Callable[..., Any], log_density: Any, args: tuple[Any, ...]) -> Any:
    """``kernel(log_density, args, ...)`` as a compiled function of its remaining arguments."""
    pointer = types.FunctionType(types.float64(_VECTOR, *map(numba.typeof, args)))
    return _bind(kernel, log_density, pointer, args)


def with_updates(kernel: Callable[..., Any], updates: Any, args: tuple[Any, ...]) -> Any:
    """``kernel(updates, args, ...)`` as a compiled function of its remaining arguments."""
    pointer = types.FunctionType(types.none(_VECTOR, types.npy_rng, *map(numba.typeof, args)))
    return _bind(kernel, updates, types.UniTuple(pointer, len(updates)), args)


def at_many_points(log_density: Any, args: tuple[Any, ...]) -> Callable[[np.ndarray], np.ndarray]:
    """The density as a function of an array with one point a row."""
    return with_density(_at_each, log_density, args)


def _at_each(log_density: Any, args: tuple[Any, ...], points: np.ndarray) -> np.ndarray:
    values = np.empty(len(points))
    for i in range(len(points)):
        values[i] = log_density(points[i], *args)
    return values


def _bind(kernel: Callable[..., Any], target: Any, target_type: Any, args: tuple[Any, ...]) -> Any:
    compiled = None

    def call(*rest: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            signature = (target_type, *map(numba.typeof, (args, *rest)))
            with warnings.catch_warnings(action="ignore", category=NumbaExperimentalFeatureWarning):
                compiled = _dispatcher(kernel).compile(signature)
        return compiled(target, args, *rest)

    return call
