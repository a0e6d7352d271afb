"""Beta-Bernoulli prediction: yes-or-no outcomes with one unknown probability."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, overload

import numpy as np

from lecture_models.core.errors import DataError, require_count, require_positive
from lecture_models.core.problem import Exact, Point, Problem, Sampler, Shortcut, Simulator
from lecture_models.models.beta_bernoulli.data import Outcomes, place_of, read, variables
from lecture_models.models.fields import STEPS_RUN_ROWS, altered, assign, column, derived, text
from lecture_models.tables import ColumnLike

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr

    from lecture_models.core.account import Account, Fit
    from lecture_models.core.scrutiny import Scrutiny

MAX_FUTURE = 1_000_000
"""The report works out the probability of every possible count."""
_LEAST_SHAPE = 0.1  # of an arm's posterior: below it, many draws of the rate round to 0 or 1


@dataclass(frozen=True, eq=False)
class BetaBernoulli(Problem):
    """Estimate the probability mu of a yes-or-no outcome, in one arm or several, and predict more.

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
    group
        The arm of each row. Each arm has its own mu, and is compared with the baseline.
    baseline
        The arm that differences and ratios are taken against. The default is the first in order.
    future
        A number of trials still to come, in each arm, whose successes are to be predicted.
    target
        A total of successes, with those so far. With future, gives the chance of reaching it.

    Examples
    --------
    >>> BetaBernoulli(y=[1, 0, 1], a=2, b=3).posterior_predictive()
    0.5
    >>> print(BetaBernoulli(y=[1, 0, 1], a=2, b=3).posterior_predictive(10).mean())
    5.0
    """

    command: ClassVar[str] = "bernoulli"
    has_geometry: ClassVar[bool] = True

    table: Any = field(default=None, repr=False)
    _: KW_ONLY
    y: ColumnLike | None = column()
    successes: ColumnLike | int | None = column()
    trials: ColumnLike | int | None = column()
    a: float = 1.0
    b: float = 1.0
    group: ColumnLike | None = column()
    baseline: str | float | None = text()
    future: int | None = None
    target: int | None = None
    data: Outcomes = derived()

    def __post_init__(self) -> None:
        require_positive(a=self.a, b=self.b)
        require_count(1, future=self.future, target=self.target)
        if self.future is not None and self.future > MAX_FUTURE:
            raise DataError(
                f"future is {self.future:,}, past the limit of {MAX_FUTURE:,}. Give fewer trials: "
                "over so many, the share of successes is close to mu itself."
            )
        if self.target is not None and self.future is None:
            raise DataError("A target needs the number of trials still to come. Give future too.")
        if self.baseline is not None and self.group is None:
            raise DataError("A baseline is one of the arms. Give their column as group too.")
        assign(self, a=float(self.a), b=float(self.b), data=read(self))
        if self.data.group:
            self._require_comparable_arms()

    def _require_comparable_arms(self) -> None:
        ends = ("a", "successes", 0), ("b", "failures", 1)
        for (name, kind, end), shapes in zip(ends, self.posterior_shapes, strict=True):
            if shapes.min() < _LEAST_SHAPE:
                raise DataError(
                    f"Arm '{self.data.arms[shapes.argmin()]}' has no {kind}, and with {name} = "
                    f"{shapes.min():g} its rate is too near {end} to be compared with another. "
                    f"Give {name} as {_LEAST_SHAPE} or more."
                )

    @property
    def variables(self) -> tuple[str, ...]:
        return ("mu", "difference", "ratio") if self.data.group else ("mu",)

    @property
    def posterior_shapes(self) -> tuple[np.ndarray, np.ndarray]:
        """The two shapes of the Beta posterior, each with an entry for every arm."""
        successes, failures = self.data.arm_totals
        return self.a + successes, self.b + failures

    def prior_predictive(self) -> float:
        """P(y = 1) before any data: the prior mean of mu."""
        return self.a / (self.a + self.b)

    @overload
    def posterior_predictive(self, m: None = None, *, arm: Any = None) -> float: ...
    @overload
    def posterior_predictive(self, m: int, *, arm: Any = None) -> Any: ...
    def posterior_predictive(self, m: int | None = None, *, arm: Any = None) -> Any:
        """P(the next y = 1 | the data), which is the posterior mean of mu.

        With `m`, it is the distribution of the successes in the next m trials: SciPy's frozen
        beta-binomial. With a group, name the `arm`.
        """
        require_count(1, m=m)
        if arm is not None and not self.data.group:
            raise DataError("This model has no group, and so no arms. Leave out arm.")
        place = place_of(arm, self.data.group, "arm") if self.data.group else 0
        yes, no = (float(shapes[place]) for shapes in self.posterior_shapes)
        if m is None:
            return yes / (yes + no)
        from scipy import stats

        return stats.betabinom(m, yes, no)

    def log_marginal_likelihood(self) -> float:
        """The log probability of the data as given, outcomes or counts, averaged over the prior."""
        from lecture_models.models.beta_bernoulli.exact import log_marginal_likelihood

        return log_marginal_likelihood(self.data, self.a, self.b)

    def marginal_likelihood(self) -> float:
        """The probability of the data. Past about 1,000 rows it underflows: use its log."""
        return float(np.exp(self.log_marginal_likelihood()))

    def build(self) -> pm.Model:
        from lecture_models.models.beta_bernoulli.factory import build

        return build(self.data, self.a, self.b)

    def build_for_steps(self) -> pm.Model:
        from lecture_models.models.beta_bernoulli.factory import build

        return build(self.data, self.a, self.b, for_steps=True)

    def references(self) -> dict[str, Sampler]:
        from lecture_models.models.beta_bernoulli.reference import samplers

        return samplers(self.data, self.a, self.b)

    def exact(self) -> Exact:
        from lecture_models.models.beta_bernoulli.exact import posterior

        return posterior(self.data, self.a, self.b)

    def shortcut(self) -> Shortcut:
        wins, tries = self.data.successes, self.data.trials

        def error(point: Point) -> float:
            mu = self._rates(point)[self.data.arm_of_row]
            by_row = wins * np.log(mu) + (tries - wins) * np.log1p(-mu)
            return float(self.log_likelihood(point) - by_row.sum())

        return Shortcut("the totals of successes and failures", error)

    def account(self, fit: Fit) -> Account:
        from lecture_models.models.beta_bernoulli.account import account

        return account(self, fit)

    def scrutinise(self, draws: xr.DataTree) -> Scrutiny | None:
        from lecture_models.models.beta_bernoulli.advice import partial_pooling
        from lecture_models.models.beta_bernoulli.checks import scrutinise

        return scrutinise(self.data, self.a, self.b, partial_pooling(self))

    def replicate(self, points: Point, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        rows = slice(None, None, len(self.data.trials) // STEPS_RUN_ROWS + 1)
        trials = self.data.trials[rows].astype(int)
        rates = self.data.by_arm(points["mu"])[:, self.data.arm_of_row[rows]]
        return self.data.successes[rows].astype(int), rng.binomial(trials, rates)

    def log_likelihood(self, points: Point) -> np.ndarray:
        mu, (successes, failures) = self._rates(points), self.data.arm_totals
        return np.sum(successes * np.log(mu) + failures * np.log1p(-mu), axis=-1)

    def _rates(self, points: Point) -> np.ndarray:
        """By arm, and kept off 0 and 1 so that their logarithms are finite."""
        return np.clip(self.data.by_arm(points["mu"]), 1e-300, 1 - 1e-16)

    def simulator(self) -> Simulator:
        return self.simulate

    def simulate(self, rng: np.random.Generator) -> tuple[Point, BetaBernoulli]:
        trials, arm = self.data.trials, self.data.arm_of_row
        rates = rng.beta(self.a, self.b, arm.max() + 1)
        wins = rng.binomial(trials.astype(int), rates[arm]).astype(float)
        data = Outcomes("simulated", wins, trials, group=self.data.group)
        columns = {"successes": wins, "trials": trials} if self.y is None else {"y": wins}
        group = np.array(data.arms)[arm] if data.group else None
        return variables(rates), altered(self, table=None, data=data, group=group, **columns)
