"""Draws of any origin as one container, the DataTree that ArviZ expects."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count, product
from typing import Any

import numpy as np
import xarray as xr

from lecture_models.core.errors import DataError

_SLASH = "\N{DIVISION SLASH}"
"""It stands for "/" in a variable's name, which a DataTree would take for a path."""


def make_tree(
    posterior: Mapping[str, Any],
    *,
    dims: Mapping[str, Sequence[str | None]] | None = None,
    coords: Mapping[str, Any] | None = None,
    acceptance_rate: float | None = None,
) -> xr.DataTree:
    """Label arrays of shape (chain, draw, ...). A flat array is taken as a single chain."""
    variables = {}
    for name, values in posterior.items():
        array = np.atleast_2d(np.asarray(values, dtype=float))
        given = (dims or {}).get(name) or [None] * (array.ndim - 2)
        name = _stored(name)
        axes = [dim or f"{name}_dim_{i}" for i, dim in enumerate(given)]
        variables[name] = (("chain", "draw", *axes), array)
    sizes = {array.shape[:2] for _, array in variables.values()}
    if len(sizes) != 1:
        raise DataError(
            f"The variables have (chain, draw) shapes {sorted(sizes)}. Give one or more "
            "variables, all with the same chains and draws."
        )
    chains, draws = sizes.pop()
    used = {dim for axes, _ in variables.values() for dim in axes}
    labels = {dim: tuple(v) for dim, v in (coords or {}).items() if dim in used and v is not None}
    dataset = xr.Dataset(variables, _coordinates(chains, draws, *labels.items()))
    tree = xr.DataTree()
    tree.children = {"posterior": xr.DataTree(dataset)}  # the constructor would copy it
    if acceptance_rate is not None:
        tree.attrs["acceptance_rate"] = float(acceptance_rate)
    return tree


def _stored(name: object) -> str:
    return str(name).replace("/", _SLASH)


@functools.lru_cache(maxsize=16)
def _coordinates(chains: int, draws: int, *labels: tuple[str, tuple[Any, ...]]) -> xr.Coordinates:
    """Indexes take longer to build than thousands of draws do, and a Dataset copies them anyway."""
    numbered = {"chain": np.arange(chains), "draw": np.arange(draws)}
    return xr.Coordinates(numbered | {dim: list(values) for dim, values in labels})


def as_tree(draws: Any, names: Sequence[str] = ()) -> xr.DataTree:
    """Accept a DataTree, a Dataset, a sampler's result, a mapping of arrays, or a bare array.

    A bare array is (draw,), (chain, draw) or (chain, draw, variable), and takes `names` in order.
    """
    if isinstance(draws, xr.DataTree):
        if "posterior" in draws.children:
            return draws
        draws = draws.to_dataset()
    if isinstance(draws, xr.Dataset):
        if not {"chain", "draw"} <= set(draws.dims):
            raise DataError("The draws have no posterior with 'chain' and 'draw' dimensions.")
        draws = draws.rename({name: _stored(name) for name in draws.variables})
        return xr.DataTree(children={"posterior": xr.DataTree(draws)})
    if hasattr(draws, "to_datatree"):
        tree = draws.to_datatree()
        scalars = scalar_draws(tree)
        if len(scalars) != len(names) or set(scalars) & set(names):
            return tree
        renamed = dict(zip(names, scalars.values(), strict=True))
        return make_tree(renamed, acceptance_rate=tree.attrs.get("acceptance_rate"))
    if hasattr(draws, "keys"):
        return make_tree({name: _as_array(values) for name, values in dict(draws).items()})
    return make_tree(_name_columns(_as_array(draws), names))


def _as_array(draws: Any) -> np.ndarray:
    with suppress(TypeError, ValueError):
        if (array := np.asarray(draws, dtype=float)).ndim and array.size:
            return array
    raise DataError(
        f"This {type(draws).__name__} is not an array of draws. Give a DataTree, a data frame, a "
        "file's path, or numbers of shape (chain, draw)."
    )


def _name_columns(array: np.ndarray, names: Sequence[str]) -> dict[str, np.ndarray]:
    if array.ndim == 2 and len(names) == array.shape[1]:
        array = array[np.newaxis]  # (draw, variable)
    if array.ndim < 3:
        array = np.atleast_2d(array)[..., np.newaxis]
    if not names:
        return {"x": array[..., 0] if array.shape[2] == 1 else array}
    if array.shape[2:] != (len(names),):
        raise DataError(
            f"An array of shape {array.shape} does not hold the variables {', '.join(names)}. "
            "Give (chain, draw, variable), or a mapping from names to (chain, draw) arrays."
        )
    return {name: array[..., i] for i, name in enumerate(names)}


def scalar_draws(tree: xr.DataTree, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
    """A (chain, draw) array for each number in the posterior, under labels like ``slope[logv]``."""
    posterior = tree["posterior"].to_dataset()
    scalars = {}
    for name in posterior.data_vars if names is None else map(_stored, names):
        if name not in posterior or not {"chain", "draw"} <= set(posterior[name].dims):
            continue
        variable = posterior[name].transpose("chain", "draw", ...)
        values = variable.to_numpy().astype(float, copy=False)
        ticks = product(*(_distinct(variable[dim].to_numpy()) for dim in variable.dims[2:]))
        for index, tick in zip(np.ndindex(values.shape[2:]), ticks, strict=True):
            scalars[label(str(name).replace(_SLASH, "/"), *tick)] = values[(..., *index)]
    return scalars


def _distinct(ticks: Iterable[object]) -> list[str]:
    """A coordinate that repeats is numbered, as in "Washington (2)"."""
    found: dict[str, None] = {}
    for tick in map(str, ticks):
        numbered = (f"{tick} ({number})" for number in count(2))
        found[next(k for k in chain([tick], numbered) if k not in found)] = None
    return list(found)


def label(name: str, *ticks: object) -> str:
    """How one element of a variable is called."""
    return f"{name}[{', '.join(map(str, ticks))}]" if ticks else name


def spread_points(tree: xr.DataTree, most: int) -> dict[str, np.ndarray]:
    """Up to `most` draws, evenly spaced through all chains, as arrays of shape (draw, ...)."""
    posterior = tree["posterior"].to_dataset().transpose("chain", "draw", ...)
    shape = posterior.sizes["chain"], posterior.sizes["draw"]
    total = shape[0] * shape[1]
    kept = np.unravel_index(np.linspace(0, total - 1, min(most, total)).astype(int), shape)
    return {str(name): variable.to_numpy()[kept] for name, variable in posterior.items()}
