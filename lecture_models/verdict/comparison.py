"""One run against one benchmark.

Each draw is turned into the probability u that the benchmark gives to values below it. If the
draws are right, u is uniform whatever the posterior's shape, and a few statistics of u have known
means. Each is compared with its mean in units of its Monte Carlo error. The shares of u in equal
cells are compared too, which sees any other difference that is large enough.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from lecture_models.verdict.cells import Sample, cell_of, misfit
from lecture_models.verdict.chains import Chains, Runs, ess_of_mean, normal_scores, uniforms
from lecture_models.verdict.rounding import ruled_out
from lecture_models.verdict.thresholds import (
    CELLS,
    CORRELATION_SD,
    FINE_CELLS,
    LEAST_CORRELATION_ERROR,
    LEAST_IN_A_CELL,
    PAIR_CELLS,
    PAIR_ESS_RATIO,
    TAIL,
    TOLERANCE,
)


@dataclass(frozen=True)
class Comparison:
    """One statistic of one run against its benchmark: the exact answer, or another run."""

    method: str
    against: str
    labels: tuple[str, ...]
    statistic: str
    observed: float
    expected: float
    error: float
    """The Monte Carlo error of the difference."""
    sd: float
    """The statistic's sd for a single right draw, or 0 if it needs no tolerance."""

    @property
    def z(self) -> float:
        """The difference in Monte Carlo errors."""
        return (self.observed - self.expected) / self.error if self.error else np.inf

    @property
    def excess(self) -> float:
        """The size of `z`, less what the benchmark's own tolerance explains."""
        return abs(self.z) - (self.sd and TOLERANCE * self.sd / self.error)


def _statistics(u: np.ndarray) -> dict[str, np.ndarray]:
    z = normal_scores(u)
    return {"location": z, "width": z**2, "lower tail": u < TAIL, "upper tail": u > 1 - TAIL}


_UNIFORM = _statistics((np.arange(40_000) + 0.5) / 40_000)
_NULL = {name: (float(values.mean()), float(values.std())) for name, values in _UNIFORM.items()}


def compare(
    method: str, against: str, label: str, chains: Chains, benchmark: Any
) -> Iterator[Comparison]:
    step = max(chains.step, benchmark.step if isinstance(benchmark, Chains) else 0.0)
    u = uniforms(chains.values, benchmark, step)
    statistics = _statistics(u)
    # A chain that seldom reaches a tail underrates its own error there: take the lowest ESS seen.
    ess = min(chains.ess, ess_of_mean(statistics["width"]))
    noise, theirs = 0.0, []
    if isinstance(benchmark, Chains):
        noise = 1 / min(benchmark.ess, ess_of_mean(benchmark.scores**2))
        theirs = [(ndtr(benchmark.scores), 1 / noise)]
    for name, values in statistics.items():
        expected, sd = _NULL[name]
        size = min(ess, ess_of_mean(values), np.inf if name == "location" else chains.crossings)
        variance = max(sd**2, values.var()) * (1 / size + noise)
        observed, error = float(values.mean()), float(np.sqrt(variance))
        yield Comparison(method, against, (label,), name, observed, expected, error, sd)
    for count in (CELLS, FINE_CELLS) if chains.discrete else (CELLS,):
        samples = [Sample(cell_of(values, count), n) for values, n in [(u, ess), *theirs]]
        if min(sample.ess for sample in samples) >= LEAST_IN_A_CELL * count:
            yield Comparison(method, against, (label,), "shape", misfit(samples, count), 0, 1, 0)


def impossible(method: str, label: str, chains: Chains, exact: Any) -> Iterator[Comparison]:
    """One draw that the exact answer rules out is enough, however well the run has mixed."""
    values = chains.values[np.isfinite(chains.values)]
    if count := int(ruled_out(exact, values).sum()):
        yield Comparison(method, "exact", (label,), "support", count, 0, 0, 0)


def compare_pair(
    runs: Runs, method: str, against: str, labels: tuple[str, ...]
) -> Iterator[Comparison]:
    """Marginals can be right while the joint is wrong: compare correlations, and cells."""
    correlations, variance, samples = [], 0.0, []
    for run in runs[method], runs[against]:
        a, b = (run[label].scores for label in labels)
        r = np.mean(a * b) / np.sqrt(np.mean(a**2) * np.mean(b**2))
        influence = a * b - r * (a**2 + b**2) / 2
        ess = min(ess_of_mean(influence), *(PAIR_ESS_RATIO * run[label].ess for label in labels))
        correlations.append(float(r))
        variance += influence.var() / ess
        cells = PAIR_CELLS * cell_of(ndtr(a), PAIR_CELLS) + cell_of(ndtr(b), PAIR_CELLS)
        samples.append(Sample(cells, min(ess, *(run[label].ess for label in labels))))
    error = max(float(np.sqrt(variance)), LEAST_CORRELATION_ERROR)
    observed, expected = correlations
    yield Comparison(
        method, against, labels, "correlation", observed, expected, error, CORRELATION_SD
    )
    if min(sample.ess for sample in samples) >= LEAST_IN_A_CELL * PAIR_CELLS**2:
        z = misfit(samples, PAIR_CELLS**2)
        yield Comparison(method, against, labels, "joint shape", z, 0, 1, 0)
