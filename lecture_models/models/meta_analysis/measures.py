"""Effect sizes and their variances, with the names and the formulas of metafor's `escalc`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logit

type Effects = tuple[np.ndarray, np.ndarray]
"""Each study's effect size, and its variance."""


class Scale(NamedTuple):
    """An effect as people report it, and as it is `analysed`. `back` goes from the second."""

    name: str
    analysed: str
    back: Callable[[Any], Any] = np.asarray
    forward: Callable[[Any], Any] = np.asarray
    null: float | None = 0.0
    """The reported value that means no effect."""

    @property
    def is_ratio(self) -> bool:
        return self.back is np.exp

    @property
    def is_named(self) -> bool:
        """Whether `name` is that of a measure, and not of a user's column."""
        return self in SCALES.values()

    @property
    def compares_arms(self) -> bool:
        return self.is_named and self.name.endswith(("ratio", "difference"))

    @property
    def is_transformed(self) -> bool:
        return self.name != self.analysed


def _ratio(name: str) -> Scale:
    return Scale(name, f"log {name}", np.exp, np.log, 1.0)


SCALES = {
    "RR": _ratio("risk ratio"),
    "OR": _ratio("odds ratio"),
    "HR": _ratio("hazard ratio"),
    "RD": Scale("risk difference", "risk difference"),
    "MD": Scale("mean difference", "mean difference"),
    "SMD": Scale("standardised mean difference", "standardised mean difference"),
    "ZCOR": Scale("correlation", "Fisher's z", np.tanh, np.arctanh),
    "PLO": Scale("proportion", "log odds", expit, logit, None),
}


def corrected(cells: np.ndarray) -> np.ndarray:
    """Counts of shape (cell, study), with ½ added to each cell of a study that has a zero."""
    return cells + (cells == 0).any(axis=0) / 2


def log_risk_ratio(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> Effects:
    return np.log(a / (a + b)) - np.log(c / (c + d)), b / a / (a + b) + d / c / (c + d)


def log_odds_ratio(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> Effects:
    return np.log(a / b) - np.log(c / d), 1 / a + 1 / b + 1 / c + 1 / d


def risk_difference(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> Effects:
    return a / (a + b) - c / (c + d), a * b / (a + b) ** 3 + c * d / (c + d) ** 3


def log_odds(events: np.ndarray, others: np.ndarray) -> Effects:
    return np.log(events / others), 1 / events + 1 / others


OF_COUNTS: dict[str, Callable[..., Effects]] = {
    "RR": log_risk_ratio,
    "OR": log_odds_ratio,
    "RD": risk_difference,
    "PLO": log_odds,
}


class Arm(NamedTuple):
    mean: np.ndarray
    sd: np.ndarray
    size: np.ndarray


def mean_difference(one: Arm, two: Arm) -> Effects:
    return one.mean - two.mean, one.sd**2 / one.size + two.sd**2 / two.size


def standardised_mean_difference(one: Arm, two: Arm) -> Effects:
    """Hedges' g, with the exact correction of its bias."""
    freedom = one.size + two.size - 2
    pooled = np.sqrt(((one.size - 1) * one.sd**2 + (two.size - 1) * two.sd**2) / freedom)
    correction = np.exp(gammaln(freedom / 2) - gammaln((freedom - 1) / 2)) / np.sqrt(freedom / 2)
    g = correction * (one.mean - two.mean) / pooled
    return g, 1 / one.size + 1 / two.size + g**2 / (2 * (one.size + two.size))


def fishers_z(r: np.ndarray, size: np.ndarray) -> Effects:
    return np.arctanh(r), 1 / (size - 3)
