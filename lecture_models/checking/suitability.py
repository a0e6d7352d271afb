"""The second verdict: whether the model suits the table."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np

from lecture_models.checking.sensitivity import Change
from lecture_models.core.marginals import Estimate
from lecture_models.core.scrutiny import RicherFit, Scrutiny
from lecture_models.display import digits
from lecture_models.verdict.thresholds import differs

TRIFLING_SPREAD = 0.05
"""A large table measures a scatter so well that a change of this share is many of its sd."""


@dataclass(frozen=True)
class ModelCheck:
    """One comparison with a richer model.

    Attributes
    ----------
    name
        What the richer model adds, such as "outliers".
    passed
        False if the data clearly prefer it, and it changes an estimate.
    message
        What was found.
    estimates
        The richer model's.
    rows
        The rows that are to blame, if it failed.
    options
        The arguments to add for the better fit, if it failed and there are any.
    """

    name: str
    passed: bool
    message: str
    estimates: Mapping[str, Estimate]
    rows: Sequence[str]
    options: Mapping[str, Any]
    subject: str

    @classmethod
    def of(cls, fit: RicherFit, ours: Mapping[str, Estimate], scrutiny: Scrutiny) -> Self:
        changed = [
            label
            for label in ours
            if label in fit.estimates
            and _matters(ours[label], fit.estimates[label], is_spread=label in scrutiny.spreads)
        ]
        if not (fit.is_preferred and changed):
            message = f"The data show no clear sign of {fit.subject}."
            if fit.is_preferred:
                message = f"The data show {fit.subject}, but no estimate changes by much."
            return cls(fit.name, True, message, fit.estimates, (), {}, fit.subject)
        # A line's slope says more than its intercept does, and both say more than its scatter.
        label = min(changed, key=lambda name: "[" not in name)
        shown = scrutiny.reported.get(label, list)
        with np.errstate(all="ignore"):
            sides = [Estimate(*shown(astuple(side[label]))) for side in (ours, fit.estimates)]
        before, after = map(digits.with_interval, sides)
        name = scrutiny.names.get(label, label)
        change = f"Allowing for {fit.subject}, {name} is {after} and not {before}."
        message = " ".join(filter(None, [fit.finding, change, fit.advice]))
        return cls(fit.name, False, message, fit.estimates, fit.rows, fit.options, fit.subject)


def _matters(ours: Estimate, other: Estimate, *, is_spread: bool) -> bool:
    is_trifle = is_spread and abs(other.median - ours.median) < TRIFLING_SPREAD * ours.median
    return differs(ours, other) and not is_trifle


def model_checks(scrutiny: Scrutiny, ours: Mapping[str, Estimate]) -> list[ModelCheck]:
    """The failures come first, and first among them the one that explains the data best."""
    fits = sorted(scrutiny.fits, key=lambda fit: -fit.log_bayes_factor)
    return sorted(
        (ModelCheck.of(fit, ours, scrutiny) for fit in fits), key=lambda check: check.passed
    )


def reassurance(scrutiny: Scrutiny, changes: Sequence[Change]) -> str:
    """What was checked, when nothing failed; and which row and which prior matter most."""
    subjects, parts = [fit.subject for fit in scrutiny.fits], []
    if subjects:
        parts.append(f"nothing that matters was found in checks for {_and(subjects)}")
    if scrutiny.unchecked:
        parts.append(f"this fit cannot be checked for {_and(scrutiny.unchecked)}")
    if scrutiny.influence:
        (row, shift), word = scrutiny.influence, scrutiny.names.get("row", "row")
        parts.append(f"the {word} that moves the answer most is {row}, by {_sd(shift)}")
    if most := max(changes, key=lambda change: change.shift, default=None):
        parts.append(f"the other prior that moves it most is “{most.prior}”, by {_sd(most.shift)}")
    sentence = "; ".join(parts)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _sd(shift: float) -> str:
    return f"{shift:.1f} sd" if shift >= 0.1 else "under 0.1 sd"


def _and(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
