"""The answer under other priors: a table, and a sentence on what it shows."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from lecture_models.checking.result import Result
from lecture_models.checking.sensitivity import Change
from lecture_models.core.marginals import Estimate
from lecture_models.display import digits
from lecture_models.verdict import listed

_MOST_COLUMNS = 6
_COARSER = 10
"""The last digit shown is then 0.1 to 1 sd. A quick quadrature is seldom off by 0.03 sd."""
_LEAST_SHIFT = 0.1  # in sd
_LEAST_STRETCH = 1.1


class Sensitivity(NamedTuple):
    table: pd.DataFrame
    sentence: str


def sensitivity(result: Result) -> Sensitivity | None:
    """Of the answer's estimates or, if they are too many, of those that change most."""
    account, every = result.account, result.prior_changes
    if not every:
        return None
    most_changed = list(dict.fromkeys(change.label for change in every))[:_MOST_COLUMNS]
    labels = [label for label in result.estimates if label in most_changed]
    shown = [change for change in every if change.label in labels]
    used = "the priors used"
    table = pd.DataFrame("–", index=[used, *account.other_priors], columns=labels)
    for change in shown:
        table.loc[used, change.label] = _cell(change.used, is_limit=change.is_limit)
        table.loc[change.prior, change.label] = _cell(change.other, is_limit=change.is_limit)
    sentences = [_shifts(shown), _stretches(shown), _conclusion(shown)]
    if (table == "–").any(axis=None):
        sentences.append("A dash is an answer that the quick refit could not give.")
    return Sensitivity(table, " ".join(filter(None, sentences)))


def _cell(estimate: Estimate, *, is_limit: bool) -> str:
    spread = _COARSER * digits.precision(estimate)
    if is_limit:
        return f"below {digits.upper_limit(estimate)}"
    # Fewer digits must not turn a small end into 0, which would hide its sign.
    median, low, high = (
        digits.rounded(value, min(spread, max(10 * abs(value), spread / _COARSER)))
        for value in (estimate.median, estimate.q2_5, estimate.q97_5)
    )
    return f"{median} ({low}\u00a0to\u00a0{high})"


def _shifts(shown: Sequence[Change]) -> str:
    most = max(shown, key=lambda change: change.shift)
    if most.shift < _LEAST_SHIFT:
        return f"None of these priors moves an estimate by as much as {_LEAST_SHIFT} sd."
    what = "upper limit" if most.is_limit else "median"
    return (
        f"The largest move is {most.shift:.1f} sd, in the {what} of {most.label}, "
        f"with {most.prior}."
    )


def _stretches(shown: Sequence[Change]) -> str:
    def factor(change: Change) -> float:
        return max(change.stretch, 1 / change.stretch)

    intervals = (change for change in shown if not change.is_limit and change.stretch > 0)
    most = max(intervals, key=factor, default=None)
    if most is None or factor(most) < _LEAST_STRETCH:
        return ""
    return (
        f"The interval of {most.label} changes most: it is {factor(most):.1f} times "
        f"{'wider' if most.stretch > 1 else 'narrower'} with {most.prior}."
    )


def _conclusion(shown: Sequence[Change]) -> str:
    if dominated := list(dict.fromkeys(change.label for change in shown if change.dominates)):
        return f"The prior dominates {listed(dominated)}, so state it with the result."
    return "The prior dominates no estimate."
