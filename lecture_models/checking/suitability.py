"""The second verdict: whether the model suits the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from lecture_models.checking.sensitivity import Change
from lecture_models.core.marginals import Estimate
from lecture_models.core.scrutiny import RicherFit, Scrutiny
from lecture_models.display import digits
from lecture_models.verdict.thresholds import differs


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
    def of(cls, fit: RicherFit, ours: Mapping[str, Estimate]) -> Self:
        shared = [label for label in ours if label in fit.estimates]
        changed = [label for label in shared if differs(ours[label], fit.estimates[label])]
        if not (fit.is_preferred and changed):
            message = f"The data show no clear sign of {fit.subject}."
            if fit.is_preferred:
                message = f"The data show {fit.subject}, but no estimate changes by much."
            return cls(fit.name, True, message, fit.estimates, (), {}, fit.subject)
        # A line's slope says more than its intercept does, and both say more than its scatter.
        label = min(changed, key=lambda name: "[" not in name)
        before, after = (digits.with_interval(side[label]) for side in (ours, fit.estimates))
        change = f"Allowing for {fit.subject}, {label} is {after} and not {before}."
        message = " ".join(filter(None, [fit.finding, change, fit.advice]))
        return cls(fit.name, False, message, fit.estimates, fit.rows, fit.options, fit.subject)


def model_checks(scrutiny: Scrutiny, ours: Mapping[str, Estimate]) -> list[ModelCheck]:
    """The failures come first, and first among them the one that explains the data best."""
    fits = sorted(scrutiny.fits, key=lambda fit: -fit.log_bayes_factor)
    return sorted((ModelCheck.of(fit, ours) for fit in fits), key=lambda check: check.passed)


def reassurance(scrutiny: Scrutiny, changes: Sequence[Change]) -> str:
    """What was checked, when nothing failed; and which row and which prior matter most."""
    parts = [
        f"Nothing that matters was found in checks for {_and([f.subject for f in scrutiny.fits])}"
    ]
    if scrutiny.unchecked:
        parts.append(f"this fit cannot be checked for {_and(scrutiny.unchecked)}")
    if scrutiny.influence:
        row, shift = scrutiny.influence
        parts.append(f"the row that moves the answer most is {row}, by {_sd(shift)}")
    if most := max(changes, key=lambda change: change.shift, default=None):
        parts.append(f"the other prior that moves it most is “{most.prior}”, by {_sd(most.shift)}")
    return "; ".join(parts) + "."


def _sd(shift: float) -> str:
    return f"{shift:.1f} sd" if shift >= 0.1 else "under 0.1 sd"


def _and(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
