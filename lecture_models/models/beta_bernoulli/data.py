"""The checked rows: successes and trials, and the arm that each row belongs to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from lecture_models import tables
from lecture_models.core.draws import label
from lecture_models.core.errors import DataError
from lecture_models.core.problem import Point
from lecture_models.models.categories import Names
from lecture_models.models.fields import kept_names, numbers_or_constant
from lecture_models.tables.rows import RowNames

if TYPE_CHECKING:
    from lecture_models.models.beta_bernoulli import BetaBernoulli
    from lecture_models.models.categories import Categories

MAX_ARMS = 50
"""Each arm adds three numbers to sample, to integrate and to show."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Successes and trials, row by row. With no `group`, all the rows are one unnamed arm."""

    name: str
    successes: np.ndarray
    trials: np.ndarray
    notes: tuple[str, ...] = ()
    row_name: Callable[[int], str] = field(default_factory=RowNames)
    group: Categories | None = None

    @property
    def totals(self) -> tuple[float, float]:
        """All the successes, and all the failures."""
        successes = float(self.successes.sum())
        return successes, float(self.trials.sum()) - successes

    @property
    def arms(self) -> tuple[str, ...]:
        """The names of the arms, with the baseline first. There are none without a group."""
        return self.group.levels if self.group else ()

    @property
    def arm_of_row(self) -> np.ndarray:
        return self.group.codes if self.group else np.zeros(len(self.trials), int)

    @property
    def arm_totals(self) -> tuple[np.ndarray, np.ndarray]:
        """Each arm's successes, and each arm's failures."""
        successes = np.bincount(self.arm_of_row, self.successes)
        return successes, np.bincount(self.arm_of_row, self.trials) - successes

    def labels(self, name: str) -> list[str]:
        """What a number that every arm has is called in each."""
        return [label(name, arm) for arm in self.arms] or [name]

    def by_arm(self, mu: np.ndarray) -> np.ndarray:
        """Values of mu with a last axis for the arm, which the model lacks if it has no group."""
        return mu if self.group else np.asarray(mu)[..., np.newaxis]


def variables(rates: np.ndarray) -> Point:
    """The model's variables, from rates whose last axis is the arm."""
    if rates.shape[-1] == 1:
        return {"mu": rates[..., 0]}
    baseline, others = rates[..., :1], rates[..., 1:]
    return {"mu": rates, "difference": others - baseline, "ratio": others / baseline}


def read(given: BetaBernoulli) -> Outcomes:
    wins, tries = _counts(given)
    names = [] if given.group is None else [Names.read(given.table, given.group, "group")]
    kept, notes = tables.complete_rows([wins, tries, *(group.column for group in names)])
    group = _arms(names[0].of_rows(kept), given.baseline) if names else None
    row_name = kept_names(wins, kept)
    return Outcomes(wins.name, wins.values[kept], tries.values[kept], notes, row_name, group)


def _counts(given: BetaBernoulli) -> tuple[tables.Column, tables.Column]:
    """A single outcome is a count out of one trial."""
    counted = [given.successes is not None, given.trials is not None]
    if given.y is not None and not any(counted):
        y = tables.flags(given.table, given.y, "y")
        return y, tables.Column("trials", np.ones(len(y.values)), y.rows)
    if given.y is not None or not all(counted):
        raise DataError("Give either y, for single outcomes, or both successes and trials.")
    wins = numbers_or_constant(given.table, given.successes, "successes", 1)
    tries = numbers_or_constant(given.table, given.trials, "trials", len(wins.values))
    tables.complete_rows([wins, tries])  # they must have one length to be compared
    for counts in wins, tries:
        whole = (counts.values >= 0) & (counts.values % 1 == 0) & (counts.values <= 1e12)
        counts.require(whole, "is not a count", "Give whole numbers from 0 to 10¹².")
    wins.require(
        ~(wins.values > tries.values),
        f"is more than the trials in '{tries.name}'",
        "Check that the two columns are not swapped.",
    )
    return wins, tries


def _arms(group: Categories, baseline: Any) -> Categories:
    """With the baseline moved to the front."""
    if len(group.levels) > MAX_ARMS:
        raise DataError(
            f"Column '{group.name}' has {len(group.levels):,} arms, past the limit of {MAX_ARMS}. "
            "To pool so many rates partly, give their counts to meta, with the measure PLO."
        )
    first = 0 if baseline is None else place_of(baseline, group, "baseline")
    order = [first, *(i for i in range(len(group.levels)) if i != first)]
    levels = tuple(group.levels[i] for i in order)
    return group._replace(levels=levels, codes=np.argsort(order)[group.codes])


def place_of(arm: Any, group: Categories, role: str) -> int:
    """The place of an arm that the user names. A number is read as it would be in the column."""
    name = tables.labels(None, np.array([arm]), role)[0] if np.isscalar(arm) else None
    if name not in group.levels:
        raise DataError(
            f"{role} is {arm!r}, which is not an arm in column '{group.name}'. "
            f"Give one of {', '.join(map(repr, group.levels))}."
        )
    return group.levels.index(name)
