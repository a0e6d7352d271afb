"""What is refused as serial numbers."""

import numpy as np

from lecture_models.core.errors import DataError
from lecture_models.tables import Column

MAX_SERIAL = 1e14
"""Floats hold whole numbers exactly up to 9e15, and theta needs room above the serials."""
MAX_PRIOR_MEAN = 100 * MAX_SERIAL


def require_serials(y: Column) -> None:
    y.require(y.values >= 1, "is below 1", "Serials count from 1. If yours count from 0, add 1.")
    y.require(
        y.values % 1 == 0, "is not a whole number", "For measured readings, leave out serials."
    )
    y.require(
        y.values <= MAX_SERIAL,
        f"is above {MAX_SERIAL:g}",
        "Leave out serials: with numbers so large, the continuous model gives the same answer.",
    )
    _, firsts, kinds = np.unique(y.values, return_index=True, return_inverse=True)
    is_new = (firsts[kinds] == np.arange(len(kinds))) | np.isnan(y.values)
    if not is_new.all():
        y.require(
            is_new,
            f"is also in {y.where(int(firsts[kinds[is_new.argmin()]]))}",
            "Each serial can be drawn only once. If one item was seen twice, keep one of its rows.",
        )


def require_usable_prior(a: float, b: float, rows: int) -> None:
    if b == 0 and rows == 1:
        raise DataError(
            "One serial is too few for the prior 1/theta: the posterior would have no mean, and a "
            "tail that Metropolis cannot cover. Give a second serial, or a Gamma prior by a and b."
        )
    if a > b * MAX_PRIOR_MEAN:
        raise DataError(
            f"The prior's mean a / b is {a / b:g}, which is too large to count in whole numbers. "
            f"Keep it below {MAX_PRIOR_MEAN:g}, or leave out a and b."
        )
