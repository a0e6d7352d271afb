"""Which runs are compared with what, and the verdict that follows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np
from scipy.special import ndtri

from lecture_models.core.problem import Exact
from lecture_models.verdict.chains import Runs
from lecture_models.verdict.comparison import Comparison, compare, compare_pair
from lecture_models.verdict.rounding import rounded_share
from lecture_models.verdict.thresholds import (
    FALSE_ALARM,
    MAX_PAIRED,
    MAX_ROUNDED,
    POWER,
    SUSPICION,
    TOLERANCE,
)

type Verdict = Literal["agree", "disagree", "inconclusive"]


@dataclass(frozen=True)
class Judgement:
    """The comparisons of several runs, and what they come to."""

    runs: Runs
    comparisons: Sequence[Comparison]
    rounded: Sequence[str] = ()
    """The labels whose exact posterior nearly all rounds to one float."""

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
        compared |= {(m, k) for m in self.runs for k in self.rounded}  # these have an exact answer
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
        if self.suspicions or self.unmixed or self.unchecked or self.rounded:
            return "inconclusive"
        return "agree"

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
    runs = {
        method: {label: chains.given(exact.get(label)) for label, chains in run.items()}
        for method, run in runs.items()
    }
    with_exact = [
        comparison
        for method, run in runs.items()
        for label in run
        if label in exact and not run[label].defect
        for comparison in compare(method, "exact", label, run[label], exact[label])
    ]
    rounded = [label for label in exact if rounded_share(exact[label]) > MAX_ROUNDED]
    first, *others = Judgement(runs, with_exact).ranking
    judgement = Judgement(runs, [*with_exact, *_among(runs, [first, *others], exact)], rounded)
    if first != "reference" and len(judgement.suspects) > 1:  # the odd one out may be the benchmark
        second = Judgement(runs, [*with_exact, *_among(runs, [*others, first], exact)], rounded)
        if len(second.suspects) < len(judgement.suspects):
            return second
    return judgement


def _among(runs: Runs, ranking: list[str], exact: Exact) -> Iterator[Comparison]:
    """Compare each label, and each pair of labels, with the first run that has it."""
    labels = list(dict.fromkeys(label for method in ranking for label in runs[method]))
    singles = [(label,) for label in labels if label not in exact]
    for subject in *singles, *combinations(labels[:MAX_PAIRED], 2):
        having = [
            m for m in ranking if all(k in runs[m] and not runs[m][k].defect for k in subject)
        ]
        for method in having[1:]:
            if len(subject) == 1:
                [label], best = subject, having[0]
                yield from compare(method, best, label, runs[method][label], runs[best][label])
            else:
                yield compare_pair(runs, method, having[0], subject)
