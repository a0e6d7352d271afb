"""Compile a kernel, from the source that also runs as Python, against a compiled density.

Numba cannot keep on disk a function that takes another as its argument. So each kernel gets an
entry point that is given its density in one of two ways. A small density that is itself kept on
disk is built in, which is twice as fast. Any other is passed as a pointer, so that the kernel need
not be compiled for it.
"""

import functools
import warnings
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaExperimentalFeatureWarning
from numba.core.types.function_type import CompileResultWAP
from numba.extending import register_jitable

from lecture_models.samplers.compiled.borrowing import borrowed
from lecture_models.samplers.compiled.cache_key import cache_key
from lecture_models.samplers.compiled.disk_cache import tolerate_cache_faults

tolerate_cache_faults()

_VECTOR = types.float64[::1]


def jit(function: Callable[..., Any], *, inline: str = "never") -> Any:
    """Compile on first use, and keep on disk. Division by zero gives infinity, as in NumPy.

    Numba names the file on disk after the function, so the name is given a `cache_key`. That waits
    for the first use, when all that the function calls is defined and its argument types are known.
    """
    options = {"error_model": "numpy", "inline": inline}
    compiled = numba.njit(function, cache=True, **options)
    name, load_or_compile = function.__qualname__, compiled.compile

    def compile_under_key(argument_types: tuple[Any, ...]) -> Any:
        if argument_types not in compiled.overloads:
            function.__qualname__ = f"{name}_{cache_key(function, argument_types, options)}"
            compiled.enable_caching()
        return load_or_compile(argument_types)

    compiled.compile = compile_under_key
    return compiled


inlined = functools.partial(jit, inline="always")

inner = register_jitable(error_model="numpy")
"""For a function that only compiled code calls. With no entry from Python, it compiles sooner."""


def large(log_density: Callable[..., float]) -> Any:
    """As `jit`, for a density that is not worth the time to compile again within each kernel."""
    compiled = jit(log_density)
    compiled.is_large = True
    return compiled


def with_density(kernel: Callable[..., Any], log_density: Any, args: tuple[Any, ...]) -> Any:
    """``kernel(log_density, args, ...)`` as a compiled function of its remaining arguments."""
    if log_density.stats.cache_path and not hasattr(log_density, "is_large"):
        return _bind(_entry(kernel, log_density.py_func), None, args)
    signature = types.float64(_VECTOR, *_typeof(args))
    return _bind(_entry(kernel), _pointer(log_density, signature), args)


def with_updates(kernel: Callable[..., Any], updates: Any, args: tuple[Any, ...]) -> Any:
    """``kernel(updates, args, ...)`` as a compiled function of its remaining arguments."""
    signature = types.none(_VECTOR, types.npy_rng, *_typeof(args))
    return _bind(_entry(kernel), tuple(_pointer(update, signature) for update in updates), args)


def at_many_points(log_density: Any, args: tuple[Any, ...]) -> Callable[[np.ndarray], np.ndarray]:
    """The density as a function of an array with one point a row."""
    at_each = with_density(_at_each, log_density, args)
    return lambda points: at_each(np.ascontiguousarray(points))


def _at_each(log_density: Any, args: tuple[Any, ...], points: np.ndarray) -> np.ndarray:
    values = np.empty(len(points))
    for i in range(len(points)):
        values[i] = log_density(points[i], *args)
    return values


@functools.lru_cache(maxsize=64)
def _pointer(function: Any, signature: Any) -> CompileResultWAP:
    function.compile(signature.args)
    return CompileResultWAP(function.overloads[signature.args])


def _bind(entry: Any, pointer: Any, args: tuple[Any, ...]) -> Any:
    """The arguments keep their types from one call to the next."""
    compiled = None

    def call(*rest: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            compiled = _overload(entry, _typeof((pointer, args, rest)))
        return compiled(pointer, args, rest)

    return call


@functools.cache
def _overload(entry: Any, types_of_arguments: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=NumbaExperimentalFeatureWarning):
        return entry.compile(tuple(types_of_arguments))


_TYPES: dict[Any, Any] = {}


def _typeof(values: tuple[Any, ...]) -> Any:
    """Numba takes as long to work out the types of nested tuples as a short run does to sample."""
    key = _outline(values)
    if key not in _TYPES:
        with warnings.catch_warnings(action="ignore", category=NumbaExperimentalFeatureWarning):
            _TYPES[key] = numba.typeof(values)
    return _TYPES[key]


def _outline(value: Any) -> Any:
    """All that Numba's type of `value` depends on."""
    if isinstance(value, tuple):
        return type(value), *map(_outline, value)
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    if value is None or isinstance(value, float | int | np.random.Generator):
        return type(value)
    return numba.typeof(value)


# The entry points. Each copy of one has its own KERNEL and DENSITY. A closure would be plainer, but
# Numba keys it on a pickle of what it encloses, which differs from one process to the next.
KERNEL: Any = None
DENSITY: Any = None


def _by_pointer(pointer: Any, args: tuple[Any, ...], rest: tuple[Any, ...]) -> Any:
    return KERNEL(pointer, borrowed(args), *borrowed(rest))


def _built_in(pointer: None, args: tuple[Any, ...], rest: tuple[Any, ...]) -> Any:
    return KERNEL(DENSITY, borrowed(args), *borrowed(rest))


@functools.cache
def _entry(kernel: Callable[..., Any], density: Callable[..., float] | None = None) -> Any:
    names = globals() | {"KERNEL": _inlinable(kernel)}
    if density is None:
        entry = FunctionType(_by_pointer.__code__, names)
    else:
        entry = FunctionType(_built_in.__code__, names | {"DENSITY": _inlinable(density)})
    entry.__qualname__ = kernel.__name__
    return jit(entry)


@functools.cache
def _inlinable(function: Callable[..., Any]) -> Callable[..., Any]:
    return register_jitable(error_model="numpy", forceinline=True)(function)
