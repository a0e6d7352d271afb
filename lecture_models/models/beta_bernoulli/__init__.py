"""Beta-Bernoulli prediction: yes-or-no outcomes with one unknown probability."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from lecture_models import tables
from lecture_models.core.errors import DataError, require_positive
from lecture_models.core.problem import Exact, Point, Problem, Sampler, Shortcut, Simulator
from lecture_models.models.fields import (
    STEPS_RUN_ROWS,
    altered,
    assign,
    column,
    derived,
    kept_names,
    numbers_or_constant,
)
from lecture_models.tables import ColumnLike
from lecture_models.tables.rows import RowNames

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr

    from lecture_models.core.account import Account, Fit
    from lecture_models.core.scrutiny import Scrutiny


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Successes and trials, row by row."""

    name: str
    successes: np.ndarray
    trials: np.ndarray
    notes: tuple[str, ...] = ()
    row_name: Callable[[int], str] = field(default_factory=RowNames)

    @property
    def totals(self) -> tuple[float, float]:
        """All the successes, and all the failures."""
        successes = float(self.successes.sum())
        return successes, float(self.trials.sum()) - successes


@dataclass(frozen=True, eq=False)
class BetaBernoulli(Problem):
    """Estimate the probability mu of a yes-or-no outcome, and predict the next one.

    Parameters
    ----------
    table
        The table that holds the columns.
    y
        The outcomes: 0/1, true/false or yes/no.
    successes
        Counts of successes, with trials, in place of y.
    trials
        The number of trials behind each count.
    a
        The Beta prior's first shape: imagined successes.
    b
        The Beta prior's second shape: imagined failures.

    Examples
    --------
    >>> BetaBernoulli(y=[1, 0, 1], a=2, b=3).posterior_predictive()
    0.5
    """

    command: ClassVar[str] = "bernoulli"
    variables: ClassVar[tuple[str, ...]] = ("mu",)

    table: Any = field(default=None, repr=False)
    _: KW_ONLY
    y: ColumnLike | None = column()
    successes: ColumnLike | int | None = column()
    trials: ColumnLike | int | None = column()
    a: float = 1.0
    b: float = 1.0
    data: Outcomes = derived()

    def __post_init__(self) -> None:
        require_positive(a=self.a, b=self.b)
        assign(self, a=float(self.a), b=float(self.b), data=self._read())

    def _read(self) -> Outcomes:
        counted = [self.successes is not None, self.trials is not None]
        if self.y is not None and not any(counted):
            y = tables.flags(self.table, self.y, "y")
            kept, notes = tables.complete_rows([y])
            return Outcomes(y.name, y.values[kept], np.ones(kept.sum()), notes, kept_names(y, kept))
        if self.y is not None or not all(counted):
            raise DataError("Give either y, for single outcomes, or both successes and trials.")
        wins = numbers_or_constant(self.table, self.successes, "successes", 1)
        tries = numbers_or_constant(self.table, self.trials, "trials", len(wins.values))
        kept, notes = tables.complete_rows([wins, tries])
        for counts in wins, tries:
            whole = (counts.values >= 0) & (counts.values % 1 == 0) & (counts.values <= 1e12)
            counts.require(whole, "is not a count", "Give whole numbers from 0 to 10¹².")
        wins.require(
            ~(wins.values > tries.values),
            f"is more than the trials in '{tries.name}'",
            "Check that the two columns are not swapped.",
        )
        names = kept_names(wins, kept)
        return Outcomes(wins.name, wins.values[kept], tries.values[kept], notes, names)

    def prior_predictive(self) -> float:
        """P(y = 1) before any data: the prior mean of mu."""
        return self.a / (self.a + self.b)

    def posterior_predictive(self) -> float:
        """P(the next y = 1 | the data): the posterior mean of mu."""
        successes, failures = self.data.totals
        return (self.a + successes) / (self.a + self.b + successes + failures)

    def log_marginal_likelihood(self) -> float:
        """The log probability of the data as given, outcomes or counts, averaged over the prior."""
        from lecture_models.models.beta_bernoulli.exact import log_marginal_likelihood

        return log_marginal_likelihood(self.data.successes, self.data.trials, self.a, self.b)

    def marginal_likelihood(self) -> float:
        """The probability of the data. Past about 1,000 rows it underflows: use its log."""
        return float(np.exp(self.log_marginal_likelihood()))

    def build(self) -> pm.Model:
        from lecture_models.models.beta_bernoulli.factory import build

        return build(self.data.successes, self.data.trials, self.a, self.b)

    def build_for_steps(self) -> pm.Model:
        from lecture_models.models.beta_bernoulli.factory import build

        return build(self.data.successes, self.data.trials, self.a, self.b, for_steps=True)

    def references(self) -> dict[str, Sampler]:
        from lecture_models.models.beta_bernoulli.reference import samplers

        return samplers(*self.data.totals, self.a, self.b)

    def exact(self) -> Exact:
        from lecture_models.models.beta_bernoulli.exact import posterior

        return posterior(*self.data.totals, self.a, self.b)

    def shortcut(self) -> Shortcut:
        wins, tries = self.data.successes, self.data.trials

        def error(point: Point) -> float:
            mu = np.clip(point["mu"], 1e-300, 1 - 1e-16)
            by_row = wins * np.log(mu) + (tries - wins) * np.log1p(-mu)
            return float(self.log_likelihood(point) - by_row.sum())

        return Shortcut("the totals of successes and failures", error)

    def account(self, fit: Fit) -> Account:
        from lecture_models.models.beta_bernoulli.account import account

        return account(self, fit)

    def scrutinise(self, draws: xr.DataTree) -> Scrutiny | None:
        from lecture_models.models.beta_bernoulli.checks import scrutinise

        return scrutinise(self.data, self.a, self.b)

    def replicate(self, points: Point, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        rows = slice(None, None, len(self.data.trials) // STEPS_RUN_ROWS + 1)
        trials = self.data.trials[rows].astype(int)
        return self.data.successes[rows].astype(int), rng.binomial(trials, points["mu"][:, None])

    def log_likelihood(self, points: Point) -> np.ndarray:
        mu, (successes, failures) = np.clip(points["mu"], 1e-300, 1 - 1e-16), self.data.totals
        return successes * np.log(mu) + failures * np.log1p(-mu)

    def simulator(self) -> Simulator:
        return self.simulate

    def simulate(self, rng: np.random.Generator) -> tuple[Point, BetaBernoulli]:
        mu = rng.beta(self.a, self.b)
        wins = rng.binomial(self.data.trials.astype(int), mu).astype(float)
        data = Outcomes("simulated", wins, self.data.trials)
        columns = {"successes": wins, "trials": data.trials} if self.y is None else {"y": wins}
        return {"mu": np.asarray(mu)}, altered(self, table=None, data=data, **columns)
