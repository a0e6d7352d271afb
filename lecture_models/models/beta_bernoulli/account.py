"""What the Beta-Bernoulli model says about a fit."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from lecture_models.core.account import Account, Fit, fingerprint
from lecture_models.models.beta_bernoulli.exact import posterior
from lecture_models.models.beta_bernoulli.facts import arm_tables, by_arm, facts
from lecture_models.models.beta_bernoulli.figures import pictures
from lecture_models.models.beta_bernoulli.future import Forecast
from lecture_models.models.beta_bernoulli.paper import paper
from lecture_models.models.paper import DEFAULT_LEVEL

if TYPE_CHECKING:
    from lecture_models.models.beta_bernoulli import BetaBernoulli
    from lecture_models.models.beta_bernoulli.data import Outcomes

_OTHER_PRIORS = {
    "a flat prior": (1.0, 1.0),
    "Jeffreys' prior": (0.5, 0.5),
    "Beta(2, 2)": (2.0, 2.0),
}
_ONE_RATE = (
    r"y_i \mid \mu \sim \mathrm{Bernoulli}(\mu), \quad \mu \sim \mathrm{Beta}(a, b)",
    r"P(y_\mathrm{new} = 1 \mid y) = E[\mu \mid y] = \frac{a + s}{a + b + n}",
)
_ARMS = (
    r"y_{ij} \mid \mu_j \sim \mathrm{Bernoulli}(\mu_j), \quad \mu_j \sim \mathrm{Beta}(a, b)",
    r"\mathrm{difference}_j = \mu_j - \mu_1, \quad \mathrm{ratio}_j = \mu_j / \mu_1",
)
_FUTURE = r"s_\mathrm{new} \mid y \sim \mathrm{BetaBinomial}(m, a + s, b + n - s)"


def account(problem: BetaBernoulli, fit: Fit) -> Account:
    data, exact, forecasts = problem.data, problem.exact(), _forecasts(problem)
    title, method = f"The probability of {data.name}", "the conjugate Beta posterior"
    fitted, notes = [data.successes, data.trials], list(data.notes)
    equations = list(_ARMS if data.group else _ONE_RATE)
    if data.group:
        title += f", by {data.group.name}"
        method += ", with quadrature for the differences and ratios"
        fitted.append(data.arm_of_row)
        if problem.baseline is None:
            notes.append(
                f"The baseline is '{data.arms[0]}', the first arm in order. "
                "Give baseline (--baseline) to choose another."
            )
    if forecasts:
        equations.append(_FUTURE)
    lines = by_arm(problem, fit, exact, forecasts)
    paper_at = partial(paper, problem, fit, forecasts)
    latex, methods_text = paper_at(DEFAULT_LEVEL)
    return Account(
        title=title,
        rows=len(data.trials),
        data_hash=fingerprint(*fitted),
        notes=tuple(notes),
        equations=equations,
        priors={"mu": f"Beta({problem.a:g}, {problem.b:g})"},
        other_priors={
            name: posterior(data, *shapes)
            for name, shapes in _OTHER_PRIORS.items()
            if shapes != (problem.a, problem.b)
        },
        exact_method=method,
        meanings=_meanings(data),
        facts=facts(problem, lines),
        tables=arm_tables(data, fit, lines),
        pictures=pictures(problem, exact, forecasts),
        latex=latex,
        methods_text=methods_text,
        paper_at=paper_at,
    )


def _forecasts(problem: BetaBernoulli) -> list[Forecast]:
    """One for each arm, if there are trials to come."""
    if problem.future is None:
        return []
    trials, target = problem.future, problem.target
    return [
        Forecast.of(trials, yes, no, None if target is None else target - int(so_far))
        for yes, no, so_far in zip(
            *problem.posterior_shapes, problem.data.arm_totals[0], strict=True
        )
    ]


def _meanings(data: Outcomes) -> dict[str, str]:
    meanings = dict.fromkeys(data.labels("mu"), f"the probability of {data.name}")
    for name, operation in ("difference", "less"), ("ratio", "divided by"):
        for label in data.labels(name)[1:]:
            meanings[label] = f"this arm's mu {operation} that of {data.arms[0]}"
    return meanings
