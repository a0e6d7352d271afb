"""What other reasonable priors do to the estimates."""

from collections.abc import Mapping
from typing import NamedTuple

from lecture_models.core.account import Account
from lecture_models.core.marginals import Estimate
from lecture_models.verdict.thresholds import differs


class Change(NamedTuple):
    """What one other prior does to one estimate."""

    prior: str
    label: str
    used: Estimate
    other: Estimate
    is_limit: bool

    @property
    def shift(self) -> float:
        """Of the median, or of an upper limit, in the sd under the priors used."""
        end = "q95" if self.is_limit else "median"
        return abs(getattr(self.other, end) - getattr(self.used, end)) / self.used.spread

    @property
    def stretch(self) -> float:
        """Of the 95% interval's width."""
        return (self.other.q97_5 - self.other.q2_5) / (self.used.q97_5 - self.used.q2_5)

    @property
    def dominates(self) -> bool:
        return differs(self.used, self.other, upper_limit=self.is_limit)


def changes(account: Account, estimates: Mapping[str, Estimate]) -> list[Change]:
    """Each other prior's effect on each estimate, the greatest first.

    A number that is not part of the answer is listed only if the prior dominates it.
    """
    every = (
        Change(prior, label, used, Estimate.of(other[label]), label in account.upper_limits)
        for prior, other in account.other_priors.items()
        for label, used in estimates.items()
        if label in other and used.spread > 0
    )
    found = [change for change in every if change.dominates or change.label not in account.nuisance]
    return sorted(found, key=lambda change: (not change.dominates, -change.shift))
