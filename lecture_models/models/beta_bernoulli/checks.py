"""The model check: each row has a rate of its own, from a Beta distribution whose mean is mu.

The rates' sd is `spread` times the largest that their mean allows, and `spread` is uniform.
Each arm has its own mu, and all share the one spread.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.polynomial import chebyshev
from scipy import stats
from scipy.special import betaln, expit, gammaln, logit, logsumexp, softmax

from lecture_models.core.draws import label
from lecture_models.core.marginals import Estimate, Tabulated, resolve
from lecture_models.core.scrutiny import CLEAR_LOG_ODDS, Influence, RicherFit, Scrutiny, named
from lecture_models.models.beta_bernoulli.data import variables

if TYPE_CHECKING:
    from lecture_models.models.beta_bernoulli.data import Outcomes

_SCORES = np.sinh(np.linspace(-3.5, 3.5, 57))  # the nodes in logit mu, in sd
_STIRLING = 1e4  # above this, differences of log-gammas lose digits
_NODES_A_PANEL = 14  # enough for the precision of a float
_MOST_SHOWN = 8
_DRAWS = 4000


def scrutinise(data: Outcomes, a: float, b: float, advice: str) -> Scrutiny | None:
    """Single outcomes, or a single count in each arm, cannot show that rates differ."""
    arm, (successes, failures) = data.arm_of_row, data.arm_totals
    has_company = np.bincount(arm, data.trials > 0)[arm] > 1
    if not (has_company & (data.trials > 1)).any():
        return None
    yes, no = a + successes, b + failures
    without = (yes[arm] - data.successes) / ((yes + no)[arm] - data.trials)
    shifts = np.abs(without - (yes / (yes + no))[arm]) / stats.beta.std(yes, no)[arm]
    most = int(shifts.argmax())
    influence = Influence(data.row_name(most), shifts[most])
    return Scrutiny([_own_rates(data, a, b, advice)], influence=influence)


def _own_rates(data: Outcomes, a: float, b: float, advice: str) -> RicherFit:
    arm, (successes, failures) = data.arm_of_row, data.arm_totals
    grids = [
        _Grid(data.successes[arm == j], data.trials[arm == j], a, b) for j in range(len(successes))
    ]
    lowest = -np.log(data.trials.sum()) / 2 - 8  # far below any spread that could be seen
    logits, log_marginal = resolve(partial(_log_marginal, grids), lowest, 8.0)
    log_evidence = logsumexp(log_marginal) + np.log(logits[1] - logits[0])
    log_odds = float(log_evidence - betaln(a + successes, b + failures).sum())

    rng, rows = np.random.default_rng(0), _most_unusual(data)
    estimates, means, weight = _arm_means(data, grids, logits, softmax(log_marginal), rng)
    for i in rows:
        wins, tries, mean = data.successes[i], data.trials[i], means[:, arm[i]]
        rates = rng.beta(mean * weight + wins, (1 - mean) * weight + tries - wins)
        estimates[label("mu", data.row_name(i))] = Estimate.of(rates)
    shares = [
        f"{data.successes[i]:,.0f} of {data.trials[i]:,.0f} in {data.row_name(i)}" for i in rows
    ]
    within = " of an arm" if data.group else ""
    return RicherFit(
        "rates",
        f"rates that differ between rows{within}",
        estimates,
        log_odds,
        log_odds > CLEAR_LOG_ODDS,
        f"The rows{within} do not share one rate: {named(shares)}.",
        [data.row_name(i) for i in rows],
        advice=f"There, mu is the mean of the rows' rates. {advice}",
    )


def _log_marginal(grids: list[_Grid], logit_spread: np.ndarray) -> np.ndarray:
    """Of the spread, given which the arms are independent."""
    prior = -np.logaddexp(0, logit_spread) - np.logaddexp(0, -logit_spread)
    return prior + sum(logsumexp(grid.at(logit_spread)[1], axis=1) for grid in grids)


def _arm_means(
    data: Outcomes,
    grids: list[_Grid],
    logits: np.ndarray,
    spread_mass: np.ndarray,
    rng: np.random.Generator,
) -> tuple[dict[str, Estimate], np.ndarray, np.ndarray]:
    """The estimates of the model's variables, and joint draws of each arm's mu and the weight."""
    spreads = rng.choice(len(logits), _DRAWS, p=spread_mass)
    estimates, columns = {}, []
    for name, grid in zip(data.labels("mu"), grids, strict=True):
        mu, log_mass = grid.at(logits)
        given_spread = softmax(log_mass, axis=1)
        order, mass = np.argsort(mu, axis=None), (spread_mass[:, np.newaxis] * given_spread).ravel()
        estimates[name] = Estimate.of(Tabulated.from_masses(mu.ravel()[order], mass[order]))
        nodes = rng.multinomial(1, given_spread[spreads]).argmax(axis=1)
        columns.append(mu[spreads, nodes])
    means = np.column_stack(columns)
    for name, draws in variables(means).items():
        if name != "mu":
            estimates |= zip(data.labels(name)[1:], map(Estimate.of, draws.T), strict=True)
    return estimates, means, _weight(logits[spreads])


def _most_unusual(data: Outcomes) -> list[int]:
    """Against their own arms, in the table's order."""
    successes, failures = data.arm_totals
    shares = successes / (successes + failures).clip(1)
    excess = data.successes - data.trials * shares[data.arm_of_row]
    return sorted(np.argsort(-(excess**2) / data.trials.clip(1))[:_MOST_SHOWN].tolist())


def _weight(logit_spread: np.ndarray) -> np.ndarray:
    """The sum of the Beta's shapes: 1 / spread² − 1."""
    return np.exp(-logit_spread) * (np.exp(-logit_spread) + 2)


class _Grid:
    """One arm's beta-binomial posterior."""

    def __init__(self, successes: np.ndarray, trials: np.ndarray, a: float, b: float) -> None:
        columns = successes, trials - successes, trials
        self.tallies = [_tally(column) for column in columns]
        self.a, self.b, self.start = a, b, logit((a + successes.sum()) / (a + b + trials.sum()))

    def at(self, logit_spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Nodes in mu for each spread, and the log of their mass."""
        weight = _weight(logit_spread)[:, np.newaxis]
        centre, sd = np.full(weight.shape, self.start), np.ones(weight.shape)
        for _ in range(8):  # Newton's method, with steps of at most 1
            step = sd.clip(max=1) / 2
            low, middle, high = np.hsplit(self._log_density(centre + step * [-1, 0, 1], weight), 3)
            sd = step / np.sqrt(np.maximum(2 * middle - low - high, (step / 3) ** 2))
            centre += np.clip((high - low) / (2 * step) * sd**2, -1, 1)
        nodes = (centre + sd * _SCORES).clip(-700, 36)  # beyond, mu is 0 or 1 as a float
        log_width = np.log(sd * np.gradient(_SCORES))
        return expit(nodes), self._log_density(nodes, weight) + log_width

    def _log_density(self, logit_mu: np.ndarray, weight: np.ndarray) -> np.ndarray:
        mu, rest = expit(logit_mu), expit(-logit_mu)
        shapes = mu * weight, rest * weight, weight
        wins, losses, tries = (
            _log_rising(shape[..., np.newaxis], counts) @ rows
            for shape, (counts, rows) in zip(shapes, self.tallies, strict=True)
        )
        return wins + losses - tries + self.a * np.log(mu) + self.b * np.log(rest)


def _tally(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few counts, with weights that give the sum of `_log_rising` over all of them.

    It is smooth in the log of the count. So where an e-fold has many, it is interpolated.
    """
    counts, rows = np.unique(counts[counts > 0], return_counts=True)
    panel, within = np.divmod(np.log(counts), 1)
    nodes, found = chebyshev.chebpts1(_NODES_A_PANEL), [np.empty((2, 0))]
    for number in np.unique(panel):
        own = panel == number
        if own.sum() <= len(nodes):
            found.append(np.array([counts[own], rows[own]]))
            continue
        at_rows, at_nodes = (
            chebyshev.chebvander(u, len(nodes) - 1).T for u in (2 * within[own] - 1, nodes)
        )
        weights = np.linalg.solve(at_nodes, at_rows @ rows[own])
        found.append(np.array([np.exp(number + (nodes + 1) / 2), weights]))
    few, weights = np.hstack(found)
    return few, weights


def _log_rising(shape: np.ndarray, count: np.ndarray) -> np.ndarray:
    """log(shape · (shape + 1) · ... ), with `count` factors."""
    large = np.maximum(shape, _STIRLING)
    by_series = (large + count - 0.5) * np.log1p(count / large) + count * (np.log(large) - 1)
    return np.where(shape > _STIRLING, by_series, gammaln(shape + count) - gammaln(shape))
