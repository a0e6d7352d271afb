"""Run one sampler: seeds, timing, and the DataTree."""

import secrets
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from lecture_models.checking.methods import Methods
from lecture_models.checking.users_problem import as_problem
from lecture_models.core.draws import as_tree
from lecture_models.core.errors import DataError, require_count
from lecture_models.core.settings import Seed, Settings

MAX_VALUES = 200_000_000
"""The most numbers (chains × draws × parameters) that one run may hold: 1.6 GB."""


def as_seed(rng: Seed) -> int:
    """A number that repeats the run. A Generator is advanced, and gives a new one each time."""
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**53))
    require_count(0, seed=rng)
    return secrets.randbelow(2**31) if rng is None else int(rng)


def stream(seed: int, name: str, attempt: int = 0) -> np.random.Generator:
    """Random numbers that depend on the method's name, but not on what else is run, or where."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(attempt, *name.encode())))


def timed_draws(
    methods: Methods, name: str, settings: Settings, rng: np.random.Generator
) -> xr.DataTree:
    """One run. Its `seconds` include warm-up, but not the compilation of a PyMC model."""
    if name not in methods.references:
        size = settings.chains * settings.draws * len(methods.flat.start)
        if size > MAX_VALUES:
            raise DataError(
                f"These draws would be {size:,} numbers, past the limit of {MAX_VALUES:,}. "
                "Ask for fewer."
            )
    sampler = methods.sampler(name)
    start = time.perf_counter()
    tree = as_tree(sampler(settings, rng))
    tree.attrs.update(method=name, tune=settings.tune, seconds=time.perf_counter() - start)
    settings.progress(1.0)
    return tree


def sample(
    problem: Any,
    method: str | None = None,
    *,
    draws: int | None = None,
    tune: int | None = None,
    chains: int = 4,
    rng: Seed = None,
    progressbar: bool = False,
) -> xr.DataTree:
    """Draw from a posterior with one method, without comparing the draws with any others.

    For a model of your own, it warns if they have not mixed.

    Parameters
    ----------
    problem
        One of the models, a `pm.Model`, or an object with `build`, `references` and `exact`.
    method
        ``pymc-metropolis``, ``pymc-slice``, ``pymc-nuts``, ``nutpie``, ``compiled-metropolis``,
        ``compiled-slice``, or a key of ``problem.references()``. For our models the default is
        ``pymc-slice``, or ``pymc-metropolis`` for serials. For yours it is ``compiled-slice``, or
        NUTS beyond ten parameters.
    draws, tune
        Draws kept, and warm-up draws dropped, in each chain. The defaults depend on the method.
    chains
        The number of chains.
    rng
        A seed or a NumPy Generator.
    progressbar
        Show progress on standard error.

    Examples
    --------
    >>> import lecture_models as lm
    >>> tree = lm.sample(lm.DetectionLimit(y=[2, 5, 7]), "reference-rejection", draws=50, rng=1)
    >>> tree["posterior"]["theta"].shape
    (4, 50)
    """
    methods = Methods(as_problem(problem))
    [name] = methods.chosen(method or methods.usual())
    generator = stream(as_seed(rng), name)

    def run(progress: Callable[[float], None] | None) -> xr.DataTree:
        settings = methods.settings(name, draws=draws, tune=tune, chains=chains, progress=progress)
        tree = timed_draws(methods, name, settings, generator)
        if not methods.problem.has_geometry and name not in methods.references:
            _warn_unless_mixed(methods, name, tree)
        return tree

    if not progressbar:
        return run(None)
    from lecture_models.system.progress import Bars

    with Bars([name], shown=True) as bars:
        return run(bars.reporter(name))


def _warn_unless_mixed(methods: Methods, name: str, tree: xr.DataTree) -> None:
    from lecture_models.checking.check_draws import divergences
    from lecture_models.verdict import Facts, explain, judge

    run = methods.diagnosed(name, tree)
    facts = Facts(divergences({name: run}), missed=methods.missed({name: run}))
    judgement = judge({name: run.chains}, facts=facts)
    if judgement.unmixed or judgement.diverging or facts.missed:
        warnings.warn(explain(judgement)[0], stacklevel=4)
