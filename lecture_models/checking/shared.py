"""What the answers share, and so cannot show by differing: shortcuts and approximations."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from lecture_models.core.draws import spread_points
from lecture_models.core.problem import Approximation, Shortcut
from lecture_models.verdict.thresholds import (
    APPROXIMATION_MAX_SHIFT,
    APPROXIMATION_TOLD_SHIFT,
    SHORTCUT_DRAWS,
    SHORTCUT_TOLERANCE,
)


class ShortcutCheck(NamedTuple):
    """How far a shortcut's log-likelihood varied against the row-by-row one, over a few draws."""

    description: str
    error: float

    @classmethod
    def of(cls, shortcut: Shortcut, draws: xr.DataTree) -> Self:
        points = spread_points(draws, SHORTCUT_DRAWS)
        each = zip(*points.values(), strict=True)
        errors = [shortcut.error(dict(zip(points, draw, strict=True))) for draw in each]
        return cls(shortcut.description, float(np.ptp(errors)))

    @property
    def passed(self) -> bool:
        return self.error <= SHORTCUT_TOLERANCE

    @property
    def reason(self) -> str:
        return (
            f"The shortcut ({self.description}) is off by {self.error:.2g} in log-likelihood "
            "against the rows themselves. Run pm.sample on problem.build(), which uses every row."
        )


def too_rough(approximations: Sequence[Approximation]) -> list[str]:
    """The reasons, if their shifts together rule out "agree". A shift of NaN does."""
    if sum(one.shift for one in approximations) <= APPROXIMATION_MAX_SHIFT:
        return []
    return [
        f"{_in_words(one)} The model checks can be misled too. {one.remedy}"
        for one in approximations
        if not one.shift <= APPROXIMATION_TOLD_SHIFT
    ]


def tolerated(approximations: Sequence[Approximation]) -> list[str]:
    """A sentence for each that is not negligible, if they leave the verdict alone."""
    if too_rough(approximations):
        return []
    return [_in_words(one) for one in approximations if one.shift > APPROXIMATION_TOLD_SHIFT]


def _in_words(one: Approximation) -> str:
    size = f"about {one.shift:.1f} sd" if np.isfinite(one.shift) else "an unknown amount"
    return (
        f"All the answers approximate {one.subject}, which may move the estimates by {size}. "
        "Comparing them cannot show that."
    )
