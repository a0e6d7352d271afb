"""The model checks: serials that stray above the rest, and serials that do not start at 1."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betaln, logsumexp

from lecture_models.core.marginals import Estimate
from lecture_models.core.scrutiny import CLEAR_LOG_ODDS, Influence, RicherFit, Scrutiny, named
from lecture_models.models.detection_limit.checks import GOOD_ROWS, LEAST_ROWS, MOST_STRAY_COUNTS
from lecture_models.models.detection_limit.serials.density import Posterior, log_ways
from lecture_models.models.detection_limit.serials.exact import marginal, reach, summed

if TYPE_CHECKING:
    from lecture_models.models.detection_limit import Readings

_BINS = 2000  # for each number of strays


def scrutinise(data: Readings, posterior: Posterior) -> Scrutiny | None:
    if posterior.n < LEAST_ROWS:
        return None
    order = np.argsort(-data.y)
    table, plain = summed(posterior.log_mass, posterior.largest, reach(posterior))
    without = posterior._replace(n=posterior.n - 1, largest=data.y[order[1]])
    whole, rest = Estimate.of(table), Estimate.of(marginal(without))
    shift = abs(whole.median - rest.median) / whole.spread
    return Scrutiny(
        [_strays(data, order, posterior, plain), _late_start(data, posterior, plain)],
        unchecked=["serials that are unevenly spread"],
        influence=Influence(data.row_name(order[0]), shift),
    )


def _strays(data: Readings, order: np.ndarray, posterior: Posterior, plain: float) -> RicherFit:
    """The k largest, up to half, lie above theta with the probability theta / (y (y − 1))."""
    (a, b, n, _), y = posterior, data.y[order]
    k = np.arange(n // 2 + 1)
    highest = np.r_[reach(posterior), y[k[:-1]] - 1]
    of_strays = betaln(1 + k, GOOD_ROWS + n - k) - betaln(1, GOOD_ROWS)
    of_strays[1:] -= np.cumsum(np.log(highest[1:] * (highest[1:] + 1)))

    def log_mass(k: np.ndarray, theta: np.ndarray) -> np.ndarray:
        return of_strays[k] + (a - 1 + k) * np.log(theta) - b * theta - log_ways(theta, n - k)

    counts = np.argsort(-log_mass(k, y[k]))[:MOST_STRAY_COUNTS]
    tables, sums = zip(
        *(summed(partial(log_mass, j), y[j], highest[j], _BINS) for j in counts), strict=True
    )
    log_odds, best = float(logsumexp(sums) - plain), np.argmax(sums)
    strays = order[: counts[best]]
    serials = [f"{data.y[i]:.0f} in {data.row_name(i)}" for i in strays]
    return RicherFit(
        "outliers",
        "stray serials",
        {"theta": Estimate.of(tables[best])},
        log_odds,
        log_odds > CLEAR_LOG_ODDS and len(strays) > 0,
        f"Far above the other serials: {named(serials)}.",
        [data.row_name(i) for i in strays],
        advice="Check them against their source.",
    )


def _late_start(data: Readings, posterior: Posterior, plain: float) -> RicherFit:
    """The theta serials follow some that were skipped: s or more, with odds of theta to s."""
    smallest, largest = data.y.min(), posterior.largest

    def log_mass(theta: np.ndarray) -> np.ndarray:
        fewest = np.maximum(largest - theta, 0)  # skipped, and the most is smallest − 1
        chance = theta * (smallest - fewest) / ((theta + fewest) * (theta + smallest))
        return posterior.log_mass(theta) + np.log(chance)

    table, total = summed(log_mass, largest - smallest + 1, reach(posterior))
    return RicherFit(
        "start",
        "serials that do not start at 1",
        {"theta": Estimate.of(table)},
        total - plain,
        total - plain > CLEAR_LOG_ODDS,
        f"The smallest serial is {smallest:.0f}, and would be about "
        f"{(largest + 1) / posterior.n:.0f} if they started at 1.",
        advice="That is how many serials there are, and not the highest. If you know the first "
        "one, renumber them from 1.",
    )
