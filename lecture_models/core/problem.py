"""What a model must offer to be sampled and checked."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from lecture_models.core.account import Account, Fit
from lecture_models.core.errors import DataError
from lecture_models.core.settings import Settings

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import pymc as pm
    import xarray as xr

    from lecture_models.core.scrutiny import LeftOut, Scrutiny

type Point = Mapping[str, np.ndarray]
"""Values by variable: of one draw, or of many along the leading axes."""

type Sampler = Callable[[Settings, np.random.Generator], Any]
"""Returns a DataTree, or a mapping from variable names to arrays of shape (chain, draw, ...)."""

type Simulator = Callable[[np.random.Generator], tuple[Point, Problem]]
"""Returns parameters drawn from the prior, and the same problem on data drawn given them."""


class Marginal(Protocol):
    """The distribution of one number. A frozen SciPy distribution is one."""

    def cdf(self, x: Any, /) -> Any: ...
    def ppf(self, q: Any, /) -> Any: ...
    def mean(self) -> float: ...
    def std(self) -> float: ...


type Exact = Mapping[str, Marginal]
"""Marginal posteriors by label, such as ``"scatter"`` or ``"slope[logv]"``."""


@dataclass(frozen=True)
class Approximation:
    """`shift` is about how far it moves the estimates on this table, in posterior sd."""

    subject: str
    shift: float
    remedy: str


@dataclass(frozen=True)
class Shortcut:
    """A summary of the rows that stands in for them, and the means to verify it."""

    description: str
    error: Callable[[Point], float]
    """The summary's log-likelihood minus the row-by-row one, at one draw."""


class Problem(ABC):
    """A model with its data and priors, and up to three independent ways to its posterior.

    Only `build` must be written. Nothing outside a model uses a member that is not declared here.
    """

    command: ClassVar[str]
    """The name of a built-in model on the command line."""
    has_geometry: ClassVar[bool] = False
    """Whether `build_for_steps` is whitened and starts in the posterior, and so needs no survey."""
    table: Any = None
    """The table that the data came from."""

    def __init_subclass__(cls) -> None:
        """A subclass that replaces `build` must not be sampled through its parent's quick model."""
        if "build" in vars(cls) and "build_for_steps" not in vars(cls):
            cls.build_for_steps = Problem.build_for_steps  # type: ignore[method-assign]
            cls.has_geometry = False

    # The three answers.

    @abstractmethod
    def build(self) -> pm.Model:
        """A fresh PyMC model."""

    def references(self) -> Mapping[str, Sampler]:
        """Hand-written samplers, by names that start with ``reference-``."""
        return {}

    def exact(self) -> Exact | None:
        """The posterior by closed form or quadrature, where there is one."""
        return None

    # What is compared.

    @property
    def variables(self) -> Sequence[str] | None:
        """The names to compare and report, or None for all."""
        return None

    @property
    def constants(self) -> Collection[str]:
        """Labels within `variables` that the user has fixed, and that are not compared."""
        return ()

    def approximations(self) -> Sequence[Approximation]:
        """Those that all its answers share, so that no comparison of them could show one."""
        return ()

    # Speed.

    def build_for_steps(self) -> pm.Model:
        """A model with the same posterior that is quicker to compile or to sample."""
        return self.build()

    @property
    def density_size(self) -> float:
        """About how many numbers its references compute for one log density, for their budget."""
        return 1000

    def shortcut(self) -> Shortcut | None:
        """What stands in for the rows, if the cost of a draw does not grow with them."""
        return None

    # Outputs.

    @property
    def original(self) -> Any:
        """The object that the user gave, and expects to be handed back."""
        return self

    def account(self, fit: Fit) -> Account:
        """The model's own words, tables and figures for the report."""
        return Account(type(self).__name__)

    def replicate(
        self, points: Point, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Observed values, and a replicate of them at each draw, for the predictive plot."""
        return None

    def row_log_density(self) -> Callable[[Point], np.ndarray] | None:
        """Its own way to each row's log density, of shape (draw, row), in place of PyMC's."""
        return None

    def predict(self, draws: xr.DataTree, x: Any = None) -> pd.DataFrame:
        raise DataError("This model has no predict(). Work from result.draws.")

    def rows(self, draws: xr.DataTree) -> pd.DataFrame:
        raise DataError("This model has no rows(). Work from result.draws.")

    # Whether it suits the table.

    def scrutinise(self, draws: xr.DataTree) -> Scrutiny | None:
        """The fits of the nearest richer models, if it has any."""
        return None

    def left_out(self, draws: xr.DataTree) -> LeftOut | None:
        """Leave-one-out densities, if it has a better way to them than PyMC's and ArviZ's."""
        return None

    # Calibration.

    def simulator(self) -> Simulator:
        """The means to simulate tables, or a refusal if the priors cannot be drawn from."""
        raise DataError(f"{type(self).__name__} cannot simulate tables, which calibration needs.")

    def log_likelihood(self, points: Point) -> np.ndarray | None:
        """Up to a constant, at each draw. It exposes a sampler that ignores the data."""
        return None
