"""Do these draws come from that posterior? Every threshold of the verdict is here.

Each draw is turned into the probability u that the benchmark gives to values below it. If the
draws are right, u is uniform whatever the posterior's shape, and a few statistics of u have known
means. Each is compared with its mean in units of its Monte Carlo error.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtri

from lecture_models.marginals import Estimate
from lecture_models.problem import Exact, Marginal

type Verdict = Literal["agree", "disagree", "inconclusive"]

MIN_ESS = 400
"""Below this bulk or tail ESS, or above `MAX_R_HAT`, a run cannot agree."""
MAX_R_HAT = 1.01
USEFUL_ESS = 1000
"""`check` samples on until every run has this bulk ESS."""
TRUSTED_ESS = 100
"""Below this ESS, or above `TRUSTED_R_HAT`, a run's error is too unsure to accuse it."""
TRUSTED_R_HAT = 1.05
FALSE_ALARM = 1e-5
"""The nominal chance that right draws disagree, over all comparisons. We promise 1e-3."""
SUSPICION = 1e-3
"""A difference this unlikely is not yet a disagreement, but calls for more draws."""
POWER = 0.99
"""The chance of seeing a shift as large as the stated resolution."""
TOLERANCE = 0.01
"""Differences up to this many sd are allowed, since quadrature promises no better."""
SHORTCUT_TOLERANCE = 0.01
"""How much a shortcut's log-likelihood may vary against the row-by-row one, between draws."""
PRIOR_SHIFT = 1.0
"""The prior dominates if another moves a median by this many sd, or a width by `PRIOR_STRETCH`."""
PRIOR_STRETCH = 2.0
CALIBRATION_FALSE_ALARM = 1e-3
"""The chance that a right sampler fails calibration, over all its variables."""
CALIBRATION_MAX_FAILED = 0.02
"""With a larger share of failed replicates, calibration cannot pass."""
_PAIRED = 10  # correlations are compared among this many variables
_CLIP = 3.5  # normal scores are clipped here, so that no single draw decides


@dataclass(frozen=True, eq=False)
class Chains:
    """One run's (chain, draw) draws of one number, with ArviZ's diagnostics."""

    values: np.ndarray

    @cached_property
    def defect(self) -> Literal["not finite", "too short", "stuck", "interleaved"] | None:
        if not np.isfinite(self.values).all():
            return "not finite"
        if self.values.shape[1] < max(10, len(self.values)):
            return "too short"
        if (np.ptp(self.values, axis=1) == 0).any():
            return "stuck"
        return "interleaved" if len(self.values) == 1 and _echoes(self.values[0]) else None

    @cached_property
    def diagnostics(self) -> tuple[float, float, float]:
        """Bulk ESS, tail ESS and R-hat. NaN for defective draws, which ArviZ would flatter."""
        if self.defect:
            return np.nan, np.nan, np.nan
        values = self.values
        if len(values) == 1:  # R-hat needs two chains
            values = values[0, values.size % 2 :].reshape(2, -1)
        # R-hat rises with the number of chains at a given ESS, and its threshold is set for four.
        four = values[: len(values) // 4 * 4].reshape(4, -1) if len(values) > 7 else values
        with np.errstate(all="ignore"):
            return (
                float(array_stats.ess(values, method="bulk")),
                float(array_stats.ess(values, method="tail", prob=(0.05, 0.95))),
                float(array_stats.rhat(four)),
            )

    @property
    def ess(self) -> float:
        return float(np.min(self.diagnostics[:2]))

    @property
    def r_hat(self) -> float:
        return self.diagnostics[2]

    @property
    def mixed(self) -> bool:
        return self.ess >= MIN_ESS and self.r_hat <= MAX_R_HAT

    @property
    def trusted(self) -> bool:
        return self.ess >= TRUSTED_ESS and self.r_hat <= TRUSTED_R_HAT

    @cached_property
    def estimate(self) -> Estimate:
        return Estimate.of(self.values)

    @cached_property
    def _sorted(self) -> np.ndarray:
        return np.sort(self.values, axis=None)

    def cdf(self, x: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._sorted, x, side="right") / self.values.size

    @cached_property
    def scores(self) -> np.ndarray:
        """Normal scores of the draws' own ranks."""
        return _normal_scores(_uniforms(self.values, self))


def _echoes(chain: np.ndarray) -> bool:
    """Whether draws resemble far ones more than near ones, as when walkers are flattened into one.

    ESS sums the autocorrelation only until it first dies away, so it would miss the echo.
    """
    if len(chain) < 1000:
        return False
    with np.errstate(all="ignore"):
        by_lag = array_stats.autocorr(1.0 * (chain > np.median(chain)))[: len(chain) // 8]
    return bool(by_lag[4:].max() > np.abs(by_lag[1:3]).max() + 0.25)


type Runs = Mapping[str, Mapping[str, Chains]]
"""Chains by method, then by label."""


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
    """The statistic's sd for a single right draw."""

    @property
    def z(self) -> float:
        """The difference in Monte Carlo errors."""
        return (self.observed - self.expected) / self.error

    @property
    def excess(self) -> float:
        """The size of `z`, less what the benchmark's own tolerance explains."""
        return abs(self.z) - TOLERANCE * self.sd / self.error


@dataclass(frozen=True)
class Judgement:
    """The comparisons of several runs, and what they come to."""

    runs: Runs
    comparisons: Sequence[Comparison]

    def threshold(self, chance: float = FALSE_ALARM) -> float:
        """The `excess` that right draws pass with this `chance`, in any of the comparisons."""
        return float(-ndtri(chance / 2 / max(len(self.comparisons), 1)))

    @cached_property
    def suspicions(self) -> list[Comparison]:
        """Unlikely differences, the worst first."""
        threshold = self.threshold(SUSPICION)
        found = (c for c in self.comparisons if c.excess > threshold)
        return sorted(found, key=lambda c: -c.excess)

    @cached_property
    def disagreements(self) -> list[Comparison]:
        return [
            c
            for c in self.suspicions
            if c.excess > self.threshold()
            and all(
                self.runs[method][label].trusted
                for method in {c.method, c.against} & self.runs.keys()
                for label in c.labels
            )
        ]

    @property
    def unmixed(self) -> list[tuple[str, str]]:
        """Methods and labels whose chains are too poor to agree with anything."""
        pairs = ((method, label) for method, run in self.runs.items() for label in run)
        return [(method, label) for method, label in pairs if not self.runs[method][label].mixed]

    @cached_property
    def unmatched(self) -> dict[str, list[str]]:
        """By method, the labels that had nothing to be compared with."""
        compared = {
            (m, k) for c in self.comparisons for m in (c.method, c.against) for k in c.labels
        }
        found = {m: [k for k in run if (m, k) not in compared] for m, run in self.runs.items()}
        return {method: labels for method, labels in found.items() if labels}

    @property
    def unchecked(self) -> list[str]:
        """Methods with no label compared, or with a spare one and a missing one: a wrong name."""
        every = {label for run in self.runs.values() for label in run}
        return [
            method
            for method, labels in self.unmatched.items()
            if len(labels) == len(self.runs[method]) or every - self.runs[method].keys()
        ]

    @property
    def verdict(self) -> Verdict:
        if self.disagreements:
            return "disagree"
        return "inconclusive" if self.suspicions or self.unmixed or self.unchecked else "agree"

    @property
    def resolution(self) -> float:
        """A shift of this many posterior sd, in any run and variable, would have been seen."""
        errors = [c.error for c in self.comparisons if c.statistic == "location"]
        return (self.threshold() + ndtri(POWER)) * max(errors, default=np.nan) + TOLERANCE

    @property
    def suspects(self) -> set[str]:
        return {c.method for c in self.suspicions}

    @cached_property
    def ranking(self) -> list[str]:
        """The runs to believe, in order: unsuspected, mixed, called "reference", most precise."""

        def merit(method: str) -> tuple[bool, bool, bool, float]:
            run = self.runs[method].values()
            least_ess = float(np.nan_to_num(np.min([chains.ess for chains in run])))
            mixed = all(chains.mixed for chains in run)
            return method not in self.suspects, mixed, method == "reference", least_ess

        return sorted(self.runs, key=merit, reverse=True)


def judge(runs: Runs, exact: Exact | None = None) -> Judgement:
    """Compare each run with the exact answer where there is one, and else with the best run."""
    exact = exact or {}
    with_exact = [
        comparison
        for method, run in runs.items()
        for label in run
        if label in exact and not run[label].defect
        for comparison in _compare(method, "exact", label, run[label], exact[label])
    ]
    first, *others = Judgement(runs, with_exact).ranking
    judgement = Judgement(runs, [*with_exact, *_among(runs, [first, *others], exact)])
    if first != "reference" and len(judgement.suspects) > 1:  # the odd one out may be the benchmark
        second = Judgement(runs, [*with_exact, *_among(runs, [*others, first], exact)])
        if len(second.suspects) < len(judgement.suspects):
            return second
    return judgement


def _among(runs: Runs, ranking: list[str], exact: Exact) -> Iterator[Comparison]:
    """Compare each label, and each pair of labels, with the first run that has it."""
    labels = list(dict.fromkeys(label for method in ranking for label in runs[method]))
    singles = [(label,) for label in labels if label not in exact]
    for subject in *singles, *combinations(labels[:_PAIRED], 2):
        having = [
            m for m in ranking if all(k in runs[m] and not runs[m][k].defect for k in subject)
        ]
        for method in having[1:]:
            if len(subject) == 1:
                [label], best = subject, having[0]
                yield from _compare(method, best, label, runs[method][label], runs[best][label])
            else:
                yield _compare_pair(runs, method, having[0], subject)


def _uniforms(values: np.ndarray, benchmark: Marginal | Chains) -> np.ndarray:
    """F(x), spread evenly over any jump of F, as at a bound that draws are rounded onto."""
    below, upto = benchmark.cdf(np.nextafter(values, -np.inf)), benchmark.cdf(values)
    return below + (upto - below) * np.random.default_rng(0).random(values.shape)


def _normal_scores(u: np.ndarray) -> np.ndarray:
    return np.clip(ndtri(u), -_CLIP, _CLIP)


def _statistics(u: np.ndarray) -> dict[str, np.ndarray]:
    z = _normal_scores(u)
    return {"location": z, "width": z**2, "lower tail": u < 0.025, "upper tail": u > 0.975}


_UNIFORM = _statistics((np.arange(40_000) + 0.5) / 40_000)
_NULL = {name: (float(values.mean()), float(values.std())) for name, values in _UNIFORM.items()}


def _ess_of_mean(values: np.ndarray) -> float:
    return float(array_stats.ess(values.astype(float), method="mean"))


def _compare(
    method: str, against: str, label: str, chains: Chains, benchmark: Any
) -> Iterator[Comparison]:
    statistics = _statistics(_uniforms(chains.values, benchmark))
    # A chain that seldom reaches a tail underrates its own error there: take the lowest ESS seen.
    ess = min(chains.ess, _ess_of_mean(statistics["width"]))
    noise = 0.0
    if isinstance(benchmark, Chains):
        noise = 1 / min(benchmark.ess, _ess_of_mean(benchmark.scores**2))
    for name, values in statistics.items():
        expected, sd = _NULL[name]
        variance = max(sd**2, values.var()) * (1 / min(ess, _ess_of_mean(values)) + noise)
        observed, error = float(values.mean()), float(np.sqrt(variance))
        yield Comparison(method, against, (label,), name, observed, expected, error, sd)


def _compare_pair(runs: Runs, method: str, against: str, labels: tuple[str, ...]) -> Comparison:
    """Marginals can be right while the joint is wrong: compare correlations of normal scores."""
    correlations, variance = [], 0.0
    for run in runs[method], runs[against]:
        a, b = (run[label].scores for label in labels)
        r = np.mean(a * b) / np.sqrt(np.mean(a**2) * np.mean(b**2))
        influence = a * b - r * (a**2 + b**2) / 2
        ess = min(_ess_of_mean(influence), *(3 * run[label].ess for label in labels))
        correlations.append(float(r))
        variance += influence.var() / ess
    error = max(float(np.sqrt(variance)), 1e-9)
    observed, expected = correlations
    return Comparison(method, against, labels, "correlation", observed, expected, error, sd=0.2)


def prior_dominates(ours: Estimate, other: Estimate, *, upper_limit: bool = False) -> bool:
    """Whether another reasonable prior gives a plainly different answer."""
    if upper_limit:
        return not 1 / PRIOR_STRETCH < other.q95 / ours.q95 < PRIOR_STRETCH
    narrow, wide = sorted([ours.spread, other.spread])
    return (
        abs(other.median - ours.median) > PRIOR_SHIFT * ours.spread or wide > PRIOR_STRETCH * narrow
    )
