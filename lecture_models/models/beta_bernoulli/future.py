"""The successes in trials that are still to come, which are beta-binomial."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax


@dataclass(frozen=True, eq=False)
class Forecast:
    """One arm's future successes. SciPy's own sums are slow, and lose digits for large shapes."""

    mass: np.ndarray
    """The probability of 0, 1, 2, ... successes."""
    needed: int | None
    """How many of them would reach the target, if there is one."""

    @classmethod
    def of(cls, trials: int, yes: float, no: float, needed: int | None) -> Self:
        """For a rate that is Beta(yes, no), from the ratio of each probability to the last."""
        wins = np.arange(trials)
        losses = trials - 1 - wins
        steps = np.log((losses + 1) / (wins + 1)) + np.log(yes + wins) - np.log(no + losses)
        return cls(softmax(np.append(0, np.cumsum(steps))), needed)

    @property
    def trials(self) -> int:
        return len(self.mass) - 1

    @property
    def mean(self) -> float:
        return float(self.mass @ np.arange(len(self.mass)))

    def interval(self, level: float) -> tuple[int, int]:
        """A central interval. With its ends, it holds at least the probability `level`."""
        low, high = np.searchsorted(np.cumsum(self.mass), [(1 - level) / 2, (1 + level) / 2])
        return int(low), int(high)

    @property
    def chance_of_target(self) -> float:
        assert self.needed is not None
        return 1.0 if self.needed <= 0 else min(float(self.mass[self.needed :].sum()), 1.0)
