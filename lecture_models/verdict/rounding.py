"""Probability that floats cannot tell apart.

A posterior can be finer than floats are. Beta(0.001, 10) has half its mass below 1e-308, and
Beta(10, 0.001) has 97% within 1e-16 of 1. A right draw there is rounded, so it stands for a range.
"""

from typing import Any

import numpy as np

from lecture_models.core.marginals import UNDERFLOW, flushed, is_discrete
from lecture_models.core.problem import Marginal
from lecture_models.verdict.thresholds import STORED_WITHIN


def rounding_range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (low, high] that each draw stands for: one float's step, or all that underflows."""
    is_zero = flushed(values) == 0
    low, high = np.where(is_zero, -UNDERFLOW, values), np.where(is_zero, UNDERFLOW, values)
    return np.nextafter(low, -np.inf), high


def ruled_out(exact: Any, values: np.ndarray) -> np.ndarray:
    """Which draws are impossible, if the distribution states its `support` as SciPy's do."""
    if not hasattr(exact, "support"):
        return np.zeros(len(values), bool)
    low, high = exact.support()
    if is_discrete(exact):
        return (values < low) | (values > high) | (exact.logpmf(values) == -np.inf)
    slack = STORED_WITHIN * np.abs(values)
    is_out = (values + slack < low) | (values - slack > high)
    with np.errstate(all="ignore"):  # a gap within the support
        doubtful = np.flatnonzero(
            (low < values) & (values < high) & (exact.logpdf(values) == -np.inf)
        )
        near = values[doubtful] + np.outer([-1, 1], slack[doubtful])
        is_out[doubtful] = (exact.logpdf(near) == -np.inf).all(axis=0) & (slack[doubtful] > 0)
    return is_out


def rounded_share(exact: Marginal) -> float:
    """How much of a distribution rounds to its median. A discrete one's values are not rounded."""
    if is_discrete(exact):
        return 0.0
    low, high = rounding_range(np.array([exact.ppf(0.5)]))
    return float((exact.cdf(high) - exact.cdf(low))[0])
