"""Draws as people have them: in files, in frames, or in chains of unequal length."""

import io
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from lecture_models.core.draws import as_tree, make_tree
from lecture_models.core.errors import DataError
from lecture_models.tables import labels, numbers, read_table
from lecture_models.tables.source import load

_CHAIN, _DRAW = {"chain", "walker"}, {"draw", "iteration", "iter", "sample", "step"}
_VARIABLE = {"variable", "parameter"}
_STAN = re.compile(rb"\A(?:#.*\n)*lp__,")
_END_OF_WARM_UP = re.compile(rb"(?m)^# Adaptation terminated")


def given_tree(draws: Any, names: Sequence[str] = ()) -> xr.DataTree:
    """Variables that have no name take `names` in order, as does a table's only column."""
    if _is_path(draws):
        draws = _read(draws)
    elif isinstance(draws, list | tuple) and draws and all(map(_is_path_or_frame, draws)):
        draws = _one_chain_each([_read(one) if _is_path(one) else one for one in draws])
    if isinstance(draws, pd.Series):
        draws = draws.to_frame()
    elif hasattr(draws, "to_pandas") and hasattr(draws, "columns"):  # of Polars or Astropy
        draws = pd.DataFrame({name: np.asarray(draws[name]) for name in draws.columns})
    if isinstance(draws, pd.DataFrame):
        return _from_frame(draws, names)
    if isinstance(draws, xr.DataArray) and {"chain", "draw"} <= set(draws.dims):
        draws = draws.to_dataset(name=draws.name or next(iter(names), "x"))
    if isinstance(draws, Mapping) and not isinstance(draws, xr.Dataset | xr.DataTree):
        draws = {name: _evened(values) for name, values in draws.items()}
    return as_tree(_evened(draws), names)


def _is_path(thing: Any) -> bool:
    return isinstance(thing, str | os.PathLike)


def _is_path_or_frame(thing: Any) -> bool:
    return _is_path(thing) or isinstance(thing, pd.DataFrame)


def _read(path: Any) -> Any:
    _, content = load(path)
    assert isinstance(content, bytes)
    try:
        match Path(path).suffix.lower():
            case ".nc":
                return xr.load_datatree(io.BytesIO(content), engine="h5netcdf")
            case ".npy" | ".npz":
                return np.load(io.BytesIO(content))
        if _STAN.match(content):
            return _from_stan(content)
    except (OSError, ValueError, EOFError) as error:
        raise DataError(f"The draws in '{Path(path).name}' cannot be read ({error}).") from None
    return read_table(io.BytesIO(content))


def _from_stan(content: bytes) -> pd.DataFrame:
    """CmdStan writes any warm-up above a comment, and beta.1.2 for beta[1, 2]."""
    *warm_up, kept = _END_OF_WARM_UP.split(content)
    columns = pd.read_csv(io.BytesIO(content), comment="#", nrows=0).columns
    rows = b"#" + kept if warm_up else kept
    frame = pd.read_csv(io.BytesIO(rows), comment="#", names=columns, header=None if warm_up else 0)
    return frame.rename(columns=lambda name: re.sub(r"\.([\d.]+)$", _as_index, name))


def _as_index(match: re.Match[str]) -> str:
    return f"[{match[1].replace('.', ', ')}]"


def _one_chain_each(parts: Sequence[Any]) -> pd.DataFrame:
    if not all(isinstance(part, pd.DataFrame) and not _named(part, _CHAIN) for part in parts):
        raise DataError("Several files or frames must each be a table that holds one chain.")
    return pd.concat([part.assign(chain=i) for i, part in enumerate(parts)], ignore_index=True)


def _named(frame: pd.DataFrame, roles: set[str]) -> list[Any]:
    """In any case, and also as R's .chain or Stan's chain__."""
    return [name for name in frame if str(name).strip("._").lower() in roles]


def _from_frame(frame: pd.DataFrame, names: Sequence[str]) -> xr.DataTree:
    """A row is a draw; or, with the columns `variable` and `value`, one number of a draw."""
    levels = [name for name in frame.index.names if str(name).lower() in _CHAIN | _DRAW]
    frame = frame.reset_index(levels) if levels else frame
    chain = _named(frame, _CHAIN - set(names))
    variable, value = _named(frame, _VARIABLE), _named(frame, {"value"})
    draw = [k for k in _named(frame, _DRAW - set(names)) if _counts(frame, k, chain + variable)]
    keys = [*chain[:1], *draw[:1]]
    frame = frame.sort_values(keys, kind="stable") if keys else frame
    if variable and value:
        which = labels(frame, str(variable[0]), "variable")
        parts = {name: (frame[which == name], value[0]) for name in dict.fromkeys(which)}
    else:
        own = [k for k in frame if k not in chain + draw and not _is_bookkeeping(frame, k)]
        parts = {str(name): (frame, name) for name in own}
    if not parts or not len(frame):
        raise DataError("The table holds no draws. Give a column for each variable.")

    def by_chain(rows: pd.DataFrame, name: Any) -> Any:
        cells = rows[name]
        is_text = not pd.api.types.is_numeric_dtype(cells)
        values = numbers(rows, str(name), "draws").values if is_text else cells.to_numpy(float)
        starts = np.flatnonzero(~rows[chain[0]].duplicated() if chain else [True])[1:]
        return _evened(np.split(values, starts))

    is_nameless = all(re.fullmatch(r"(column )?\d+", name) for name in parts)
    takes_names = len(parts) == len(names) and (is_nameless or len(names) == 1)
    called = names if takes_names else [re.sub(r",\s*", ", ", name) for name in parts]
    tree = make_tree({k: by_chain(*part) for k, part in zip(called, parts.values(), strict=True)})
    if "divergent__" in frame:
        stats = make_tree({"diverging": by_chain(frame, "divergent__")})["posterior"]
        tree["sample_stats"] = stats.to_dataset().astype(bool)
    return tree


def _counts(frame: pd.DataFrame, name: Any, within: list[Any]) -> bool:
    """A parameter may be called "step" too, but is not a new whole number in every row."""
    is_whole = pd.api.types.is_numeric_dtype(frame[name]) and (frame[name] % 1 == 0).all()
    return bool(is_whole and not frame.duplicated([name, *within]).any())


def _is_bookkeeping(frame: pd.DataFrame, name: Any) -> bool:
    """Stan's own columns, and the row numbers that pandas and R write."""
    if name in ("column 1", "Unnamed: 0") and pd.api.types.is_numeric_dtype(frame[name]):
        return frame.shape[1] > 1 and bool((np.diff(np.sort(frame[name])) == 1).all())
    return str(name).endswith("__")


def _evened(chains: Any) -> Any:
    """Unequal chains are joined, and cut into as many equal ones. Only the remainder is lost."""
    if not isinstance(chains, list | tuple) or not all(hasattr(c, "__len__") for c in chains):
        return chains
    if len({len(chain) for chain in chains}) < 2:
        return chains
    try:
        joined = np.concatenate(chains)
    except ValueError:
        raise DataError("The chains do not all hold the same variables.") from None
    return joined[len(joined) % len(chains) :].reshape(len(chains), -1, *joined.shape[1:])
