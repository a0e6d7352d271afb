"""The model checks: readings that stray above the limit, and readings that are not uniform."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betaln, logsumexp

from lecture_models.core.marginals import Estimate, Tabulated
from lecture_models.core.scrutiny import CLEAR_LOG_ODDS, Influence, RicherFit, Scrutiny, named
from lecture_models.models.detection_limit import DEFAULT_MEAN, DEFAULT_SHAPE
from lecture_models.models.detection_limit.density import TruncatedGamma
from lecture_models.models.detection_limit.exact import marginals

if TYPE_CHECKING:
    from lecture_models.models.detection_limit import Readings

LEAST_ROWS = 3
GOOD_ROWS = 9  # the share of strays is Beta(1, this)
MOST_STRAY_COUNTS = 50  # the likeliest numbers of strays, which are summed over
_NODES = 300
_FIRST_SHAPES, _SECOND_SHAPES = np.linspace(-4, 4, 81), np.linspace(0.025, 4.975, 100)
"""The logs of the Beta's shapes. Their priors are normal(0, 1) and half-normal(1.5)."""
_MOST_SUMMED = 2000  # of the largest readings one by one, and as many bins of the rest


def scrutinise(data: Readings, a: float, b: float) -> Scrutiny | None:
    if np.count_nonzero(data.y) < LEAST_ROWS:
        return None
    order = np.argsort(-data.y, kind="stable")
    y = data.y[order] / data.y.max()  # falling from 1
    # Under a stated prior that the readings contradict, good readings would be called strays.
    prior, rate = _Prior(DEFAULT_SHAPE, DEFAULT_SHAPE / DEFAULT_MEAN), b * data.y.max()
    uniform = logsumexp(prior.nodes(1.0, np.inf, len(y), power=len(y))[1])
    whole, rest = (
        Estimate.of(marginals(TruncatedGamma(a - len(y) + k, rate, y[k]))["theta"]) for k in (0, 1)
    )
    influence = Influence(data.row_name(order[0]), (whole.median - rest.median) / whole.spread)
    fits = [_strays(data, order, y, prior, uniform), _uneven(data, y, prior, uniform)]
    return Scrutiny(fits, influence=influence)


class _Prior:
    """The Gamma prior, with the largest reading as the unit."""

    def __init__(self, shape: float, rate: float) -> None:
        self.shape, self.rate = shape, rate

    def nodes(
        self, low: float, high: float, rows: int, power: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Values of theta between `low` and `high`, and the log masses of prior / theta^power."""
        most = np.log(min(high / low - 1, (2 * self.shape + 100) / (self.rate * low)))
        edges = np.linspace(min(most, -np.log(rows + self.shape)) - 12, most, _NODES + 1)
        u = (edges[1:] + edges[:-1]) / 2
        log_theta = np.log(low) + np.logaddexp(0, u)
        log_width = np.log(low * (edges[1] - edges[0])) + u
        theta = np.exp(log_theta)
        return theta, (self.shape - 1 - power) * log_theta - self.rate * theta + log_width


def _theta(data: Readings, theta: np.ndarray, log_mass: np.ndarray) -> dict[str, Estimate]:
    order = np.argsort(theta)
    mass = np.exp(log_mass - log_mass.max())[order]
    return {"theta": Estimate.of(Tabulated.from_masses(theta[order] * data.y.max(), mass))}


def _strays(
    data: Readings, order: np.ndarray, y: np.ndarray, prior: _Prior, uniform: float
) -> RicherFit:
    """The k largest readings, up to half of them, have the density theta / y² above the limit."""
    n, k = len(y), np.arange(min(len(y) // 2 + 1, int(np.count_nonzero(y))))
    above = np.r_[np.inf, y[k[:-1]]]
    of_strays = betaln(1 + k, GOOD_ROWS + n - k) - betaln(1, GOOD_ROWS)
    of_strays -= 2 * np.r_[0.0, np.cumsum(np.log(above[1:]))]
    rough = np.where(above > y[k], of_strays + (prior.shape + 2 * k - n) * np.log(y[k]), -np.inf)
    counts = [j for j in np.argsort(-rough)[:MOST_STRAY_COUNTS] if np.isfinite(rough[j])]
    theta, log_mass = np.stack([prior.nodes(y[j], above[j], n, n - 2 * j) for j in counts], axis=1)
    log_mass += of_strays[counts, np.newaxis]
    log_odds = float(logsumexp(log_mass) - uniform)
    strays = order[: counts[np.argmax(logsumexp(log_mass, axis=1))]]
    readings = [f"{data.y[i]:.10g} in {data.row_name(i)}" for i in strays]
    return RicherFit(
        "outliers",
        "stray readings",
        _theta(data, theta.ravel(), log_mass.ravel()),
        log_odds,
        log_odds > CLEAR_LOG_ODDS and len(strays) > 0,
        f"Far above the other readings: {named(readings)}.",
        [data.row_name(i) for i in strays],
        advice="Check them against their source.",
    )


def _uneven(data: Readings, y: np.ndarray, prior: _Prior, uniform: float) -> RicherFit:
    """y / theta is Beta. Its second shape is at least 1, so that its density at theta is finite."""
    n, (theta, log_mass) = len(y), prior.nodes(1.0, np.inf, len(y), power=len(y))
    # A reading of 0 was rounded down from less than the next one up.
    sum_below = np.log(np.maximum(y, y[y > 0].min() / 4)).sum() - n * np.log(theta)
    bins = np.array_split(y[_MOST_SUMMED:], _MOST_SUMMED) if n > 2 * _MOST_SUMMED else []
    single = y[:_MOST_SUMMED] if bins else y
    values = np.r_[single, [part.mean() for part in bins]]
    sum_above = (
        np.log1p(-values / theta[:, np.newaxis]) @ np.r_[np.ones(len(single)), [*map(len, bins)]]
    )

    first, second = np.ix_(_FIRST_SHAPES, _SECOND_SHAPES)
    log_prior = -(first**2) / 2 - (second / 1.5) ** 2 / 2
    constant = log_prior - logsumexp(log_prior) - n * betaln(np.exp(first), np.exp(second))
    for j in range(len(theta)):
        terms = constant + np.expm1(first) * sum_below[j] + np.expm1(second) * sum_above[j]
        log_mass[j] += logsumexp(terms)
    log_odds = float(logsumexp(log_mass) - uniform)
    return RicherFit(
        "shape",
        "readings that are not uniform",
        _theta(data, theta, log_mass),
        log_odds,
        log_odds > CLEAR_LOG_ODDS,
        "The readings are not spread evenly from 0: their quartiles are {:.0%}, {:.0%} and {:.0%} "
        "of the largest.".format(*np.quantile(y, [0.25, 0.5, 0.75])),
        advice="That is with a Beta distribution in place of the uniform.",
    )
