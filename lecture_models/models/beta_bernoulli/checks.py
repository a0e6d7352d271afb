"""The model check: each row has a rate of its own, from a Beta distribution whose mean is mu.

The rates' sd is `spread` times the largest that their mean allows, and `spread` is uniform.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import stats
from scipy.special import betaln, expit, gammaln, logit, logsumexp, softmax

from lecture_models.core.draws import label
from lecture_models.core.marginals import Estimate, Tabulated, resolve
from lecture_models.core.scrutiny import CLEAR_LOG_ODDS, Influence, RicherFit, Scrutiny, named

if TYPE_CHECKING:
    from lecture_models.models.beta_bernoulli import Outcomes

_SCORES = np.sinh(np.linspace(-3.5, 3.5, 57))  # the nodes in logit mu, in sd
_STIRLING = 1e4  # above this, differences of log-gammas lose digits
_MOST_SHOWN = 8
_DRAWS = 4000


def scrutinise(data: Outcomes, a: float, b: float) -> Scrutiny | None:
    """Single outcomes, or a single count, cannot show that rates differ."""
    if np.count_nonzero(data.trials) < 2 or data.trials.max() < 2:
        return None
    yes, no = np.add(data.totals, (a, b))
    shifts = np.abs((yes - data.successes) / (yes + no - data.trials) - yes / (yes + no))
    most = int(shifts.argmax())
    influence = Influence(data.row_name(most), shifts[most] / stats.beta.std(yes, no))
    return Scrutiny([_own_rates(data, a, b)], influence=influence)


def _own_rates(data: Outcomes, a: float, b: float) -> RicherFit:
    grid = _Grid(data, a, b)
    lowest = -np.log(data.trials.sum()) / 2 - 8  # far below any spread that could be seen
    logits, log_marginal = resolve(lambda t: logsumexp(grid.at(t)[1], axis=1), lowest, 8.0)
    mu, log_mass = grid.at(logits)
    log_evidence = logsumexp(log_marginal) + np.log(logits[1] - logits[0])
    log_odds = float(log_evidence - betaln(*np.add(data.totals, (a, b))))

    order, mass = np.argsort(mu, axis=None), softmax(log_mass).ravel()
    estimates = {"mu": Estimate.of(Tabulated.from_masses(mu.ravel()[order], mass[order]))}
    rng, rows = np.random.default_rng(0), _most_unusual(data)
    nodes = rng.choice(mass.size, _DRAWS, p=mass)
    mean, weight = mu.ravel()[nodes], _weight(logits[nodes // mu.shape[1]])
    for i in rows:
        wins, tries = data.successes[i], data.trials[i]
        rates = rng.beta(mean * weight + wins, (1 - mean) * weight + tries - wins)
        estimates[label("mu", data.row_name(i))] = Estimate.of(rates)
    shares = [
        f"{data.successes[i]:,.0f} of {data.trials[i]:,.0f} in {data.row_name(i)}" for i in rows
    ]
    return RicherFit(
        "rates",
        "rates that differ between rows",
        estimates,
        log_odds,
        log_odds > CLEAR_LOG_ODDS,
        f"The rows do not share one rate: {named(shares)}.",
        [data.row_name(i) for i in rows],
        advice="That mu is the mean of the rows' rates.",
    )


def _most_unusual(data: Outcomes) -> list[int]:
    """In the table's order."""
    excess = data.successes - data.trials * data.totals[0] / data.trials.sum()
    return sorted(np.argsort(-(excess**2) / data.trials.clip(1))[:_MOST_SHOWN].tolist())


def _weight(logit_spread: np.ndarray) -> np.ndarray:
    """The sum of the Beta's shapes: 1 / spread² − 1."""
    return np.exp(-logit_spread) * (np.exp(-logit_spread) + 2)


class _Grid:
    """The beta-binomial posterior. Rows with the same count are summed as one."""

    def __init__(self, data: Outcomes, a: float, b: float) -> None:
        columns = data.successes, data.trials - data.successes, data.trials
        self.tallies = [np.unique(column, return_counts=True) for column in columns]
        self.a, self.b, self.start = a, b, logit((a + data.totals[0]) / (a + b + sum(data.totals)))

    def at(self, logit_spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Nodes in mu for each spread, and the log of their mass a unit of logit spread."""
        weight = _weight(logit_spread)[:, np.newaxis]
        centre, sd = np.full(weight.shape, self.start), np.ones(weight.shape)
        for _ in range(8):  # Newton's method, with steps of at most 1
            step = sd.clip(max=1) / 2
            low, middle, high = np.hsplit(self._log_density(centre + step * [-1, 0, 1], weight), 3)
            sd = step / np.sqrt(np.maximum(2 * middle - low - high, (step / 3) ** 2))
            centre += np.clip((high - low) / (2 * step) * sd**2, -1, 1)
        nodes = (centre + sd * _SCORES).clip(-700, 36)  # beyond, mu is 0 or 1 as a float
        prior = -np.logaddexp(0, logit_spread) - np.logaddexp(0, -logit_spread)
        log_width = np.log(sd * np.gradient(_SCORES)) + prior[:, np.newaxis]
        return expit(nodes), self._log_density(nodes, weight) + log_width

    def _log_density(self, logit_mu: np.ndarray, weight: np.ndarray) -> np.ndarray:
        mu, rest = expit(logit_mu), expit(-logit_mu)
        shapes = mu * weight, rest * weight, weight
        wins, losses, tries = (
            _log_rising(shape[..., np.newaxis], counts) @ rows
            for shape, (counts, rows) in zip(shapes, self.tallies, strict=True)
        )
        return wins + losses - tries + self.a * np.log(mu) + self.b * np.log(rest)


def _log_rising(shape: np.ndarray, count: np.ndarray) -> np.ndarray:
    """log(shape · (shape + 1) · ... ), with `count` factors."""
    large = np.maximum(shape, _STIRLING)
    by_series = (large + count - 0.5) * np.log1p(count / large) + count * (np.log(large) - 1)
    return np.where(shape > _STIRLING, by_series, gammaln(shape + count) - gammaln(shape))
