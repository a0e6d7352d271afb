"""Which runs are compared with what, and the verdict that follows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np
from scipy.special import ndtri

from lecture_models.core.problem import Exact
from lecture_models.verdict.chains import Chains, Runs
from lecture_models.verdict.comparison import Comparison, compare, compare_pair, impossible
from lecture_models.verdict.rounding import rounded_share
from lecture_models.verdict.thresholds import (
    FALSE_ALARM,
    MAX_DIVERGED,
    MAX_PAIRED,
    MAX_ROUNDED,
    MOST_SEARCHED_FOR_PAIRS,
    NOTABLE_CORRELATION,
    POWER,
    STORED_WITHIN,
    SUSPICION,
    TOLERANCE,
)

type Verdict = Literal["agree", "disagree", "inconclusive"]


@dataclass(frozen=True)
class Facts:
    """What bears on a verdict, beside the draws and the exact marginals."""

    diverged: Mapping[str, float] = field(default_factory=dict)
    """For each run of NUTS, the share of its draws that did."""
    lacking: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By method, the labels that it should have and has not."""
    aside: Collection[str] = ()
    """Methods that could not mix within their budget, and are left out of the comparisons."""
    missed: Mapping[str, str] = field(default_factory=dict)
    """By method, and in words, a known mode of the posterior that it has not sampled."""

    @property
    def partial(self) -> set[str]:
        """The methods that are known to leave out a part of the posterior."""
        return {*self.missed, *(m for m, share in self.diverged.items() if share > MAX_DIVERGED)}


@dataclass(frozen=True)
class Judgement:
    """The comparisons of several runs, and what they come to."""

    runs: Runs
    comparisons: Sequence[Comparison]
    rounded: Sequence[str] = ()
    """The labels whose exact posterior nearly all rounds to one float."""
    constants: Sequence[str] = ()
    """The labels that have one value in every run, and were passed over."""
    facts: Facts = field(default_factory=Facts)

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
            and (c.statistic == "support" or not {c.method, c.against} & self._untrusted)
        ]

    @cached_property
    def _untrusted(self) -> set[str]:
        """One variable that has not mixed can drag the others with it."""
        poor = {m for m, run in self.runs.items() if not all(c.trusted for c in run.values())}
        return poor | self.facts.partial

    @property
    def counted(self) -> list[str]:
        return [method for method in self.runs if method not in self.facts.aside]

    @property
    def diverging(self) -> list[str]:
        """Runs of NUTS all miss a narrow neck alike, so one of another kind must vouch for them."""
        diverged = self.facts.diverged
        has_exact = any(c.against == "exact" for c in self.comparisons)
        if has_exact or set(self.counted) - diverged.keys():
            return []
        return [method for method in self.counted if diverged[method] > MAX_DIVERGED]

    @property
    def unmixed(self) -> list[tuple[str, str]]:
        """Methods and labels whose chains are too poor to agree with anything."""
        pairs = ((method, label) for method in self.counted for label in self.runs[method])
        return [(method, label) for method, label in pairs if not self.runs[method][label].mixed]

    @cached_property
    def unmatched(self) -> dict[str, list[str]]:
        """By method, the labels that had nothing to be compared with."""
        compared = {
            (m, k) for c in self.comparisons for m in (c.method, c.against) for k in c.labels
        }
        compared |= {(m, k) for m in self.runs for k in self.rounded}  # these have an exact answer
        found = {m: [k for k in self.runs[m] if (m, k) not in compared] for m in self.counted}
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
        return "inconclusive" if self._doubted else "agree"

    @cached_property
    def _doubted(self) -> set[str]:
        if self.rounded:
            return set(self.runs)
        unmixed = {m for m, _ in self.unmixed} | (self.facts.missed.keys() - set(self.facts.aside))
        return {*self.suspects, *unmixed, *self.unchecked, *self.facts.lacking, *self.diverging}

    def verdict_of(self, method: str) -> Verdict:
        """A run agrees if the exact answer, or a run that is not in doubt, bears it out."""
        if any(c.method == method for c in self.disagreements):
            return "disagree"
        mine = [c for c in self.comparisons if method in (c.method, c.against)]
        mine = [c for c in mine if len(c.labels) == 1]
        borne_out = {c.labels for c in mine if not {c.method, c.against} & self._doubted}
        is_sound = method not in self._doubted and mine and borne_out >= {c.labels for c in mine}
        return "agree" if is_sound else "inconclusive"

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
            is_clear = method not in {*self.suspects, *self.facts.aside, *self.facts.partial}
            return is_clear, mixed, method == "reference", least_ess

        return sorted(self.runs, key=merit, reverse=True)


def judge(
    runs: Runs,
    exact: Exact | None = None,
    joint: Mapping[str, Chains] | None = None,
    facts: Facts | None = None,
) -> Judgement:
    """Compare each run with the exact answer where there is one, and else with the best run.

    `joint` holds independent draws from the exact answer, of labels that it gives together.
    """
    exact, facts = exact or {}, facts or Facts()
    runs, constants = _diagnosed_alike(runs, exact)
    counted = {method: run for method, run in runs.items() if method not in facts.aside}
    with_exact: list[Comparison] = []
    for method, run in counted.items():
        for label in (label for label in run if label in exact):
            with_exact += impossible(method, label, run[label], exact[label])
            if not run[label].defect:
                with_exact += compare(method, "exact", label, run[label], exact[label])
    rounded = [label for label in exact if rounded_share(exact[label]) > MAX_ROUNDED]
    first, *others = Judgement(counted, with_exact, facts=facts).ranking

    def led_by(ranking: list[str]) -> Judgement:
        among = _among(counted | {"exact": joint or {}}, ["exact", *ranking], exact)
        return Judgement(runs, [*with_exact, *among], rounded, constants, facts)

    judgement = led_by([first, *others])
    if first != "reference" and len(judgement.suspects) > 1:  # the odd one out may be the benchmark
        return min(judgement, led_by([*others, first]), key=lambda one: len(one.suspects))
    return judgement


def _diagnosed_alike(runs: Runs, exact: Exact) -> tuple[Runs, list[str]]:
    """The runs without their constants, and those. A run that is all constants is stuck."""
    every: dict[str, list[Chains]] = {}
    for run in runs.values():
        for label, chains in run.items():
            every.setdefault(label, []).append(chains)
    constants = [k for k, found in every.items() if k not in exact and _is_one_value(found)]
    if any(run.keys() <= set(constants) for run in runs.values()):
        constants = []
    return {
        method: {
            label: chains.given(exact[label]) if label in exact else chains.among(every[label])
            for label, chains in run.items()
            if label not in constants
        }
        for method, run in runs.items()
    }, constants


def _is_one_value(every: Sequence[Chains]) -> bool:
    firsts = np.array([chains.values.flat[0] for chains in every if chains.is_constant])
    return len(firsts) == len(every) and np.ptp(firsts) <= STORED_WITHIN * np.abs(firsts).max()


def _pairs(runs: Runs, labels: list[str]) -> list[tuple[str, str]]:
    """All among the first labels, and as many again of the most correlated among the rest."""
    first = list(combinations(labels[:MAX_PAIRED], 2))
    strength: dict[tuple[str, str], float] = {}
    for run in runs.values() if MAX_PAIRED < len(labels) <= MOST_SEARCHED_FOR_PAIRS else ():
        held = [k for k in labels if k in run and not run[k].defect and not run[k].is_constant]
        if len(held) > 1:
            r = np.abs(np.triu(np.corrcoef([run[k].scores.ravel() for k in held]), 1))
            is_notable = (r > NOTABLE_CORRELATION) & (r < 1 - 1e-6)  # not a function of the other
            strength |= {(held[i], held[j]): r[i, j] for i, j in np.argwhere(is_notable)}
    rest = sorted(strength.keys() - set(first), key=lambda pair: (-strength[pair], pair))
    return first + rest[: len(first)]


def _among(runs: Runs, ranking: list[str], exact: Exact) -> Iterator[Comparison]:
    """Compare each label, and each pair of labels, with the first run that has it."""
    labels = list(dict.fromkeys(label for method in ranking for label in runs[method]))
    singles = [(label,) for label in labels if label not in exact]
    for subject in *singles, *_pairs(runs, labels):
        having = [
            m for m in ranking if all(k in runs[m] and not runs[m][k].defect for k in subject)
        ]
        for method in having[1:]:
            if len(subject) == 1:
                [label], best = subject, having[0]
                yield from compare(method, best, label, runs[method][label], runs[best][label])
            else:
                yield from compare_pair(runs, method, having[0], subject)
