"""Probability that floats cannot tell apart.

A posterior can be finer than floats are. Beta(0.001, 10) has half its mass below 1e-308, and
Beta(10, 0.001) has 97% within 1e-16 of 1. A right draw there is rounded, so it stands for a range.
"""

import numpy as np

from lecture_models.core.marginals import UNDERFLOW, flushed, is_discrete
from lecture_models.core.problem import Marginal


def rounding_range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (low, high] that each draw stands for: one float's step, or all that underflows."""
    is_zero = flushed(values) == 0
    low, high = np.where(is_zero, -UNDERFLOW, values), np.where(is_zero, UNDERFLOW, values)
    return np.nextafter(low, -np.inf), high


def rounded_share(exact: Marginal) -> float:
    """How much of a distribution rounds to its median. A discrete one's values are not rounded."""
    if is_discrete(exact):
        return 0.0
    low, high = rounding_range(np.array([exact.ppf(0.5)]))
    return float((exact.cdf(high) - exact.cdf(low))[0])
