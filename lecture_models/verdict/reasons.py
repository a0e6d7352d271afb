"""A judgement in words: what differs, what usually causes that, and what to do next."""

import numpy as np

from lecture_models.verdict.advice import advice, diverged
from lecture_models.verdict.comparison import Comparison
from lecture_models.verdict.judgement import Judgement, judge
from lecture_models.verdict.thresholds import (
    MAX_R_HAT,
    MAX_ROUNDED,
    MIN_ESS,
)

_CAUSES = {
    "shifted": "a missing Jacobian or Hastings term, a wrong prior, or a rate used as a scale",
    "too narrow": "a variance used as a standard deviation or the reverse, a likelihood counted "
    "twice, or a Gibbs step that plugs in a best value",
    "too wide": "a variance used as a standard deviation or the reverse, or rejected moves left "
    "out of the chain",
    "missing a tail or mode": "chains that all start in one mode, a cut-off in the density, or "
    "steps that cannot enter a narrow neck",
    "too heavy in a tail": "a missing Jacobian or Hastings term, or warm-up draws that were kept",
    "of the wrong shape": "a wrong term in the density, a proposal that is not symmetric, or draws "
    "that were saved with too few digits",
    "wrongly correlated": "variables updated from each other's old values, or a correlated "
    "proposal accepted one element at a time",
}
_DEFECTS = {
    "not finite": "has draws that are NaN or infinite. Look for an overflow or a NaN density",
    "too short": "has too few draws to judge. Draw more, and give arrays as (chain, draw)",
    "interleaved": "looks like several chains interleaved in one. Give them apart, as (chain, "
    "draw): for emcee, get_chain().swapaxes(0, 1)",
    "copied": "has chains that are copies of each other. Give each chain its own seed",
    "stuck": "is stuck: a chain never moves. Check that it starts where the density is finite, "
    "and that its steps are not far too long",
}


def explain(judgement: Judgement) -> list[str]:
    """One reason for each method that keeps the verdict from `agree`, the gravest first."""
    reasons: dict[str, str] = {}
    for comparison in judgement.disagreements:
        reasons.setdefault(comparison.method, _disagreement(comparison, judgement))
    refuted = {c.method for c in judgement.disagreements if c.against == "exact"}
    counted = {method: judgement.runs[method] for method in judgement.counted}
    if len(refuted) == len(counted) > 1 and not judge(counted).suspicions:
        return [
            "The samplers agree with each other, but not with the exact answer. So the fault is in "
            "the exact answer or the model, or they all miss one mode. For example:",
            next(iter(reasons.values())),
        ]
    for method, mode in judgement.facts.missed.items():
        if method in counted:
            reasons.setdefault(method, f"{method}: {mode}")
    for method, labels in judgement.facts.lacking.items():
        spare = judgement.unmatched.get(method)
        hint = f"Is {listed(spare)} a wrong name?" if spare else "Give its draws too."
        reasons.setdefault(method, f"{method}: lacks {listed(list(labels))}. {hint}")
    unmixed = [
        (judgement.runs[m][label], m, label)
        for m, label in judgement.unmixed
        if label not in judgement.rounded  # there even a right chain looks stuck
    ]
    for _, method, label in sorted(unmixed, key=lambda item: np.nan_to_num(item[0].ess)):
        if method not in reasons:
            reasons[method] = f"{method}: {label} {_poor_mixing(judgement, method, label)}."
    diverging = (judgement.facts.partial & judgement.suspects) - judgement.facts.missed.keys()
    for method in *judgement.diverging, *sorted(diverging):
        reasons.setdefault(method, f"{method}: {diverged(judgement.facts.diverged[method])}.")
    for c in judgement.suspicions:
        reasons.setdefault(
            c.method,
            f"{c.method}: {' with '.join(c.labels)} may differ from {_benchmark(c)}, by "
            f"{abs(c.z):.1f} Monte Carlo errors. More draws will settle it.",
        )
    for method in judgement.unchecked:
        reasons.setdefault(
            method,
            f"{method}: {listed(judgement.unmatched[method])} had nothing to be compared with. "
            "Give an exact answer or another run, with the same names for the variables.",
        )
    return [*reasons.values(), *map(_rounded, judgement.rounded)]


def listed(labels: list[str]) -> str:
    return ", ".join(labels[:8]) + (f" and {len(labels) - 8} more" if len(labels) > 8 else "")


def _rounded(label: str) -> str:
    return (
        f"{label}: over {MAX_ROUNDED:.1%} of the exact posterior rounds to one floating-point "
        "number, so draws cannot show that a sampler is right. Use the exact answer, a less "
        "extreme prior, or a scale such as the log."
    )


def _benchmark(comparison: Comparison) -> str:
    return "the exact answer" if comparison.against == "exact" else comparison.against


def _poor_mixing(judgement: Judgement, method: str, label: str) -> str:
    run = judgement.runs[method]
    if defect := run[label].defect:
        return _DEFECTS[defect]
    numbers = f"ESS {run[label].ess:.0f} and R-hat {run[label].r_hat:.3f}"
    needed = f"{MIN_ESS} or more and {MAX_R_HAT} or less are needed"
    step = advice(run, label, judgement.facts.diverged.get(method, 0.0))
    return f"has not mixed, with {numbers} ({needed}). {step}"


def _disagreement(worst: Comparison, judgement: Judgement) -> str:
    if worst.statistic == "support":
        return (
            f"{worst.method}: {worst.labels[0]} is impossible in {worst.observed:,.0f} of its "
            "draws, where the exact answer has no probability. Look for a move that ignores a "
            "bound, or a code for a failed draw."
        )
    seen = {
        c.statistic: c
        for c in judgement.comparisons
        if (c.method, c.labels) == (worst.method, worst.labels)
    }
    is_tie = len(judgement.runs) == 2 and worst.against not in ("exact", "reference")
    kind, detail = _diagnose(worst, seen)
    return (
        f"{worst.method}: {' with '.join(worst.labels)} is {kind} against {_benchmark(worst)} "
        f"({detail}; {abs(worst.z):.0f} Monte Carlo errors). Look for {_CAUSES[kind]}."
        + (" With only two runs, either may be the wrong one." if is_tie else "")
    )


def _diagnose(worst: Comparison, seen: dict[str, Comparison]) -> tuple[str, str]:
    if worst.statistic == "correlation":
        return "wrongly correlated", f"{worst.observed:.2f} for {worst.expected:.2f}"
    if worst.statistic == "joint shape":
        return "wrongly correlated", "the two do not vary together as they should"
    moments = max(abs(c.z) for c in seen.values() if c.statistic != "shape")
    if worst.statistic == "shape" and moments < worst.z / 2:
        return "of the wrong shape", "some values come too often and others too seldom"
    shift = seen["location"].observed
    width = np.sqrt(max(seen["width"].observed - shift**2, 0.0))
    thin, thick = sorted((seen["lower tail"], seen["upper tail"]), key=lambda c: c.observed)
    # A shifted normal keeps its width; a chain that lacks one side of the posterior does not.
    if (
        thin.observed < thin.expected / 10
        and abs(shift) > 0.02
        and 0.02 < thick.observed < 0.3
        and width < 0.97
    ):
        return "missing a tail or mode", _tail(thin)
    if worst is thick and thick.z > 0 and abs(shift) < 0.3 and abs(thin.z) < 3:
        return "too heavy in a tail", _tail(thick)
    if abs(shift) > 1.4 * abs(width - 1):
        amount = f"{abs(shift):.2f} sd" if abs(shift) < 2.5 else "more than 2.5 sd"
        return "shifted", f"{amount} too {'high' if shift > 0 else 'low'}"
    return "too narrow" if width < 1 else "too wide", f"{width:.2f} times the width"


def _tail(comparison: Comparison) -> str:
    share, due = comparison.observed, comparison.expected
    return f"{share:.1%} of the draws are in its {comparison.statistic} of {due:.1%}"
