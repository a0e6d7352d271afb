"""Probability that floats cannot tell apart.

A posterior can be finer than floats are. Beta(0.001, 10) has half its mass below 1e-308, and
Beta(10, 0.001) has 97% within 1e-16 of 1. A right draw there is rounded, so it stands for a range.
"""

from typing import Any

import numpy as np

from lecture_models.core.marginals import UNDERFLOW, flushed, is_discrete
from lecture_models.core.problem import Marginal
from lecture_models.verdict.thresholds import STORED_WITHIN

_FINE_ENOUGH = 3000  # distinct values, among which no cell can show the rounding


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
    slack = 0 * values if is_discrete(exact) else STORED_WITHIN * np.abs(values)
    is_out = (values + slack < low) | (values - slack > high)
    if hasattr(exact, "logpmf"):
        return is_out | (exact.logpmf(values) == -np.inf)
    if hasattr(exact, "logpdf"):  # a gap within the support
        with np.errstate(all="ignore"):
            is_inside = (low < values) & (values < high) & (values != 0)
            gaps = np.flatnonzero(is_inside & (exact.logpdf(values) == -np.inf))
            near = values[gaps] + np.outer([-1, 1], slack[gaps])
            is_out[gaps] = (exact.logpdf(near) == -np.inf).all(axis=0)
    return is_out


def snapped(exact: Marginal, values: np.ndarray) -> np.ndarray:
    """Stored draws of a discrete variable, such as 0.142857 for 1/7, as its own values."""
    slack = STORED_WITHIN * np.abs(values)
    nearest = exact.ppf(exact.cdf(values + slack) - 1e-12)
    return np.where(np.abs(nearest - values) <= slack, nearest, values)


def decimal_step(ordered: np.ndarray) -> float:
    """The last decimal place that sorted draws were stored to, if it is coarse; and else 0."""
    gaps = np.diff(ordered)
    gaps = gaps[gaps > 0]
    if not 0 < len(gaps) < _FINE_ENOUGH or gaps.min() < 1e-9 * gaps.max():
        return 0.0
    step = 10.0 ** np.round(np.log10(gaps.min()))
    is_lattice = np.allclose(gaps / step, np.round(gaps / step), rtol=0, atol=0.05)
    return float(step) if is_lattice and np.std((ordered - ordered[0]) / step) > 1 else 0.0


def rounded_share(exact: Marginal) -> float:
    """How much of a distribution rounds to its median. A discrete one's values are not rounded."""
    if is_discrete(exact):
        return 0.0
    low, high = rounding_range(np.array([exact.ppf(0.5)]))
    return float((exact.cdf(high) - exact.cdf(low))[0])
