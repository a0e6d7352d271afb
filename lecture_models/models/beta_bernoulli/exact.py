"""The Beta prior is conjugate, so each rate has a closed form. Arms are compared by quadrature."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import betainc, betaincinv, betaln, ndtr, softmax

from lecture_models.core.marginals import UNDERFLOW, Tabulated
from lecture_models.core.problem import Exact, Marginal
from lecture_models.models.beta_bernoulli.data import Outcomes

_LAST_SCORE = 5.5  # a rate's nodes are its quantiles at evenly spaced normal scores, up to this
_NODES = 221
_SHARP_SHAPE, _SHARP_NODES = 0.5, 881  # a smaller shape puts a cusp in the CDF, which needs more
_FIRST_NODES = 23  # of a table, which is then refined where it needs to be


def posterior(data: Outcomes, a: float, b: float) -> Exact:
    successes, failures = data.arm_totals
    rates = [stats.beta(*shapes) for shapes in zip(a + successes, b + failures, strict=True)]
    found: dict[str, Marginal] = dict(zip(data.labels("mu"), rates, strict=True))
    for name, contrast in ("difference", _difference), ("ratio", _ratio):
        for label, rate in zip(data.labels(name)[1:], rates[1:], strict=True):
            found[label] = contrast(rate, rates[0])
    return found


def log_marginal_likelihood(data: Outcomes, a: float, b: float) -> float:
    log_orderings = -np.log1p(data.trials) - betaln(
        data.successes + 1, data.trials - data.successes + 1
    )
    successes, failures = data.arm_totals
    return float(log_orderings.sum() + np.sum(betaln(a + successes, b + failures) - betaln(a, b)))


def chance_of_highest(yes: np.ndarray, no: np.ndarray) -> np.ndarray:
    """For rates that are Beta(yes, no). With the shapes swapped, it is the chance of the lowest.

    A rate is the highest with the probability ∫ (the product of the others' F) dF.
    """
    shapes = yes[:, np.newaxis], no[:, np.newaxis]
    scores = np.linspace(-_LAST_SCORE, _LAST_SCORE, _NODES)
    nodes = np.union1d(betaincinv(*shapes, ndtr(scores)), [0, 1])
    below = betainc(*shapes, nodes).clip(min=UNDERFLOW)
    others = np.exp(np.log(below).sum(axis=0) - np.log(below))
    chances = np.trapezoid(others, below)
    return chances / chances.sum()


@dataclass(frozen=True)
class _Ratio:
    """It is tabulated by its logarithm, since a zero count spreads it over many powers of ten."""

    log: Tabulated
    """Its `moments` are those of the ratio itself."""

    def cdf(self, x: Any) -> Any:
        return self.log.cdf(np.log(np.maximum(x, UNDERFLOW)))

    def ppf(self, q: Any) -> Any:
        return np.exp(self.log.ppf(q))

    def mean(self) -> float:
        return self.log.mean()

    def std(self) -> float:
        return self.log.std()


def _difference(rate: Any, baseline: Any) -> Tabulated:
    moments = float(rate.mean() - baseline.mean()), float(np.hypot(rate.std(), baseline.std()))
    return _contrast(rate, baseline, np.asarray, np.asarray, moments)


def _ratio(rate: Any, baseline: Any) -> _Ratio:
    """Its mean is infinite unless the baseline's first shape is above 1, and its sd unless 2."""
    yes, no = baseline.args
    mean = rate.mean() * (yes + no - 1) / (yes - 1) if yes > 1 else np.inf
    sd = np.inf
    if yes > 2:  # from the variances of rate and 1 / baseline, each over its squared mean
        top, bottom = rate.var() / rate.mean() ** 2, no / ((yes - 2) * (yes + no - 1))
        sd = mean * np.sqrt(top + bottom + top * bottom)
    return _Ratio(_contrast(rate, baseline, np.log, np.exp, (float(mean), float(sd))))


def _contrast(
    rate: Any,
    baseline: Any,
    link: Callable[..., np.ndarray],
    unlink: Callable[..., np.ndarray],
    moments: tuple[float, float],
) -> Tabulated:
    """The distribution of link(rate) − link(baseline).

    The sum runs over the narrower of the two, across which the other's CDF changes slowly.
    """
    count = _SHARP_NODES if min(*rate.args, *baseline.args) < _SHARP_SHAPE else _NODES
    scores = np.linspace(-_LAST_SCORE, _LAST_SCORE, count)
    weights = softmax(-(scores**2) / 2)
    ours, theirs = (link(d.ppf(ndtr(scores)).clip(min=UNDERFLOW)) for d in (rate, baseline))
    baseline_is_narrower = np.cov(theirs, aweights=weights) < np.cov(ours, aweights=weights)

    def cdf(contrast: np.ndarray) -> np.ndarray:
        shift = contrast[:, np.newaxis]
        if baseline_is_narrower:
            return betainc(*rate.args, unlink(theirs + shift).clip(0, 1)) @ weights
        return 1 - betainc(*baseline.args, unlink(ours - shift).clip(0, 1)) @ weights

    first = (ours - theirs[::-1])[np.linspace(0, count - 1, _FIRST_NODES, dtype=int)]
    with np.errstate(over="ignore"):
        return Tabulated.from_cdf(cdf, np.union1d(first, 0), moments)
