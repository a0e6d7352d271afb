"""What a model must offer to be sampled and checked."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import numpy as np
    import pymc as pm

MAX_DRAWS = 10_000_000
"""The most iterations, over all chains, that one run may be asked for."""

type Seed = int | np.random.Generator | None
type Point = Mapping[str, np.ndarray]


class DataError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""


def require_positive(**values: float | None) -> None:
    """Refuse any argument that is given and is not a positive, finite number."""
    for name, value in values.items():
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < float("inf")):
            raise DataError(f"{name} is {value!r}. Give a finite number above zero.")


def require_count(least: int, **values: int | None) -> None:
    """Refuse any argument that is given and is not a whole number of at least `least`."""
    for name, value in values.items():
        if value is not None and not (isinstance(value, Integral) and int(value) >= least):
            raise DataError(f"{name} is {value!r}. Give a whole number, {least} or more.")


def unheard(done: float) -> None:
    """Progress that nobody watches."""


@dataclass(frozen=True)
class Settings:
    """How long one sampler runs, in PyMC's words: `draws` and `tune` count per chain.

    A slow sampler may call `progress` with the fraction of its work that is done.
    """

    draws: int = 4000
    tune: int = 500
    chains: int = 4
    progress: Callable[[float], None] = field(default=unheard, repr=False, compare=False)

    def __post_init__(self) -> None:
        require_count(1, draws=self.draws, chains=self.chains)
        require_count(0, tune=self.tune)
        if self.chains * max(self.draws, self.tune) > MAX_DRAWS:
            raise DataError(
                f"{self.chains} chains of {max(self.draws, self.tune):,} draws are past the limit "
                f"of {MAX_DRAWS:,} draws in a run. Ask for fewer."
            )


type Sampler = Callable[[Settings, np.random.Generator], Any]
"""Returns a DataTree, or a mapping from variable names to arrays of shape (chain, draw, ...)."""


class Marginal(Protocol):
    """The distribution of one number. A frozen SciPy distribution is one."""

    def cdf(self, x: Any, /) -> Any: ...
    def ppf(self, q: Any, /) -> Any: ...
    def mean(self) -> float: ...
    def std(self) -> float: ...


type Exact = Mapping[str, Marginal]
"""Marginal posteriors by label, such as ``"scatter"`` or ``"slope[logv]"``."""


class Problem(Protocol):
    """A model with its data and priors, and three independent ways to its posterior.

    These members are optional, and each has a default that works from `build` alone:

    ``variables``
        The names to compare and report.
    ``build_for_steps()``
        A model with the same posterior that is quicker to compile or to sample.
    ``shortcut()``
        A `Shortcut`, when the cost of a draw has been made independent of the rows.
    ``account(fit)``
        An `Account`: the model's own words, tables and figures for the report.
    ``replicate(points, rng)``
        Observed values and replicates of them, for the posterior-predictive plot.
    ``simulate(rng)``
        Parameters drawn from the prior, and the same problem on data drawn given them.
    ``log_likelihood(points)``
        Up to a constant, at each of some draws. With it, calibration sees a sampler that ignores
        the data.
    """

    def build(self) -> pm.Model:
        """A fresh PyMC model."""

    def references(self) -> Mapping[str, Sampler]:
        """Hand-written samplers, by names that start with ``reference-``."""

    def exact(self) -> Exact | None:
        """The posterior by closed form or quadrature, where there is one."""


@dataclass(frozen=True)
class BareModel:
    """A user's own `pm.Model`: a problem with no references and no exact answer."""

    model: pm.Model

    def build(self) -> pm.Model:
        return self.model

    def references(self) -> Mapping[str, Sampler]:
        return {}

    def exact(self) -> Exact | None:
        return None


def as_problem(thing: Any) -> Problem:
    if all(hasattr(thing, name) for name in ("build", "references", "exact")):
        return thing
    if hasattr(thing, "free_RVs"):
        return BareModel(thing)
    raise DataError(
        f"A {type(thing).__name__} cannot be sampled. Give a pm.Model, or an object with "
        "build(), references() and exact()."
    )


@dataclass(frozen=True)
class Shortcut:
    """A summary of the rows that stands in for them, and the means to verify it."""

    description: str
    error: Callable[[Point], float]
    """The summary's log-likelihood minus the row-by-row one, at one draw."""
