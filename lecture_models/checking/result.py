"""What a check found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd
import xarray as xr

from lecture_models.checking.sensitivity import Change, changes
from lecture_models.checking.shared import ShortcutCheck, tolerated, too_rough
from lecture_models.checking.suitability import ModelCheck, model_checks, reassurance
from lecture_models.core.account import Account, Fact, Fit
from lecture_models.core.errors import DataError
from lecture_models.core.marginals import Estimate
from lecture_models.core.problem import Approximation, Exact, Problem
from lecture_models.core.scrutiny import Scrutiny
from lecture_models.display import digits
from lecture_models.verdict import Judgement, Run, Verdict, explain, listed


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of `check` or `check_draws`. It shows itself as a table.

    Attributes
    ----------
    verdict
        "agree", "disagree" or "inconclusive".
    verdicts
        The same for each run by itself.
    reasons
        What keeps the verdict from "agree", each with a next step.
    suits
        Whether the model suits the table, or None if it has no checks.
    model_checks
        A `ModelCheck` for each richer model, with any that failed first.
    estimates
        An `Estimate` for each label: from the exact answer, else from the best run.
    runs
        A `Run` for each method, with its DataTree in ``.draws``.
    """

    runs: Mapping[str, Run]
    judgement: Judgement
    exact: Exact | None = None
    problem: Problem | None = None
    seed: int | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    budget_spent: Sequence[str] = ()
    shortcut: ShortcutCheck | None = None
    approximations: Sequence[Approximation] = ()
    account: Account = field(default_factory=lambda: Account("Your draws"))
    scrutiny: Scrutiny = field(default_factory=Scrutiny)
    caveats: Sequence[str] = ()

    @property
    def verdict(self) -> Verdict:
        if self.shortcut and not self.shortcut.passed:
            return "disagree"
        verdict = self.judgement.verdict
        return "inconclusive" if verdict == "agree" and too_rough(self.approximations) else verdict

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {method: self.judgement.verdict_of(method) for method in self.runs}

    @cached_property
    def reasons(self) -> list[str]:
        reasons = explain(self.judgement)
        if self.shortcut and not self.shortcut.passed:
            reasons.insert(0, self.shortcut.reason)
        if reasons and self.budget_spent and not self.judgement.rounded:
            reasons.append(
                f"{', '.join(self.budget_spent)} ran out of budget before reaching a useful "
                "precision. Give a larger number of draws to go further."
            )
        return [*too_rough(self.approximations), *reasons]

    @cached_property
    def model_checks(self) -> list[ModelCheck]:
        return model_checks(self.scrutiny, self.compared)

    @property
    def misfits(self) -> list[ModelCheck]:
        return [check for check in self.model_checks if not check.passed]

    @property
    def suits(self) -> bool | None:
        return not self.misfits if self.model_checks else None

    @property
    def suitability(self) -> list[str]:
        """A headline, and then what failed or else what was checked. Empty with no checks."""
        if self.misfits:
            return ["The model does not suit the table.", *(c.message for c in self.misfits)]
        if not (self.model_checks or self.scrutiny.unchecked):
            return []
        checked = reassurance(self.scrutiny, self.prior_changes)
        return [
            "The model suits the table." if self.suits else "The model was not checked.",
            checked,
        ]

    @cached_property
    def best_method(self) -> str:
        return self.judgement.ranking[0]

    @property
    def draws(self) -> xr.DataTree:
        """The draws of the best verified run, but not a user's reference: it may lack variables."""
        ours = [m for m in self.judgement.ranking if m != "reference" and self.problem is not None]
        return self.runs[ours[0] if ours else self.best_method].draws

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return self.compared | dict(self.account.estimates)

    @cached_property
    def compared(self) -> dict[str, Estimate]:
        """The estimates of the numbers that were sampled and checked."""
        sampled: dict[str, Estimate] = {}
        for method in *self.runs, *reversed(self.judgement.ranking):  # in order, but the best wins
            sampled |= self.runs[method].estimates
        return sampled | {label: Estimate.of(d) for label, d in (self.exact or {}).items()}

    @property
    def source(self) -> str:
        """Where `estimates` come from."""
        if not self.exact:
            return self.best_method
        covered = self.exact.keys() >= self.estimates.keys()
        return "exact" if covered else f"exact, else {self.best_method}"

    @property
    def evidence(self) -> str:
        """What was compared, and how finely."""
        counted = len(self.judgement.counted)
        count = f"{counted} sampler{'s were' if counted > 1 else ' was'} compared"
        if self.exact:
            text = f"{count} with the exact answer."
        elif len(self.runs) == 1:
            return "One sampler was run, with nothing to compare it with."
        elif self.problem is None:
            text = f"{count} with each other. The density that they sample was not checked."
        elif any(name.startswith("reference") for name in self.runs):
            text = f"{count} with each other; there is no exact answer."
        else:
            text = (
                f"{count} with each other. The density was not checked: they share it, so a "
                "mistake in the model would not be seen."
            )
        if aside := list(self.judgement.facts.aside):
            text += f" Set aside, for not mixing within the budget: {listed(aside)}."
        if constants := list(self.judgement.constants):
            text += f" Passed over as constant: {listed(constants)}."
        if self.verdict == "agree":
            if spare := [label for labels in self.judgement.unmatched.values() for label in labels]:
                text += f" Nothing was given to compare {listed(spare)} with."
            text += (
                f" A shift of {self.judgement.resolution:.2f} posterior sd would have been seen."
            )
        return " ".join([text, *tolerated(self.approximations), *self.caveats])

    @cached_property
    def prior_changes(self) -> list[Change]:
        return changes(self.account, self.estimates)

    @property
    def warnings(self) -> list[str]:
        """What a reader must know about an answer even when it is right: that it is the prior's."""
        worst = {c.label: c for c in reversed(self.prior_changes) if c.dominates}
        return [
            f"The prior dominates {c.label}: with {c.prior}, it would be "
            f"{digits.in_brief(c.other, is_limit=c.is_limit)}."
            for label in self.estimates
            if (c := worst.get(label))
        ]

    def summary(self) -> pd.DataFrame:
        """The answer as text, with only the digits that are supported."""
        rows = {}
        for label, e in self.estimates.items():
            spread, ends = digits.precision(e), ((e.q16, e.q84), (e.q2_5, e.q97_5))
            rows[label] = [digits.rounded(e.median, spread)]
            rows[label] += [digits.interval(*pair, spread) for pair in ends]
            if label in self.account.upper_limits:
                rows[label][-1] = digits.in_brief(e, is_limit=True)
        columns = ["median", "68% interval", "95% interval"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns)

    def predict(self, x: Any = None) -> pd.DataFrame:
        """The line, and a new object, at each `x`, with intervals. For `IntrinsicScatter`."""
        return self._problem().predict(self.draws, x)

    def rows(self) -> pd.DataFrame:
        """Each row's residual, shrunken estimate and influence. For `IntrinsicScatter`."""
        return self._problem().rows(self.draws)

    def _problem(self) -> Problem:
        if self.problem is None:
            raise DataError("These draws came with no model. Work from result.draws.")
        return self.problem

    def lead(self) -> list[str]:
        """Everything to be said above the table of answers."""
        return _shown(self.account.lead)

    def remarks(self) -> list[str]:
        """Everything to be said below the table of answers."""
        return [*_shown(self.account.facts), *self.account.notes, *self.warnings]

    def __repr__(self) -> str:
        lines = [self.account.title, *self.lead(), self.summary().to_string(max_rows=40)]
        lines += [*self.remarks(), f"Verdict: {self.verdict}. {self.evidence}", *self.reasons]
        return "\n".join(
            [*self.suitability, *lines] if self.misfits else [*lines, *self.suitability]
        )

    def _repr_html_(self) -> str:
        from markupsafe import Markup

        table = Markup(self.summary().to_html(max_rows=40))
        head = Markup("<p><b>{}: {}.</b> {}</p>").format(
            self.account.title, self.verdict, self.evidence
        )
        if self.suitability:
            headline, *details = self.suitability
            head = Markup("<p><b>{}</b> {}</p>").format(headline, " ".join(details)) + head
        tail = Markup().join(
            Markup("<p>{}</p>").format(t) for t in [*self.reasons, *self.lead(), *self.remarks()]
        )
        return str(
            Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>').format(
                head + table + tail
            )
        )


def _shown(facts: Sequence[Fact]) -> list[str]:
    return [f"{fact.label}: {fact.text}" for fact in facts if fact.text]


def finished(result: Result, scrutiny: Scrutiny | None) -> Result:
    """Add all that needs the model, so that showing or storing the result computes nothing more."""
    problem = result.problem
    assert problem is not None
    if shortcut := problem.shortcut():
        result = replace(result, shortcut=ShortcutCheck.of(shortcut, result.draws))
    result = replace(result, approximations=problem.approximations())
    if scrutiny:
        result = replace(result, scrutiny=scrutiny)
    methods, misfits = list(result.runs), [check.message for check in result.misfits]
    caveats = tolerated(result.approximations)
    fit = Fit(
        result.draws, result.estimates, result.exact, methods, result.verdict, misfits, caveats
    )
    return replace(result, account=problem.account(fit))
