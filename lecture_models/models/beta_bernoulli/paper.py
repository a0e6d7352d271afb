"""The fit as LaTeX, and a paragraph on the method, ready to paste."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lecture_models.core.account import Fit, Paper
from lecture_models.display import digits, latex
from lecture_models.models.beta_bernoulli.facts import target_in_words
from lecture_models.models.paper import ends, methods_text, with_level

if TYPE_CHECKING:
    from lecture_models.models.beta_bernoulli import BetaBernoulli
    from lecture_models.models.beta_bernoulli.data import Outcomes
    from lecture_models.models.beta_bernoulli.future import Forecast


def paper(problem: BetaBernoulli, fit: Fit, forecasts: Sequence[Forecast], level: float) -> Paper:
    """With central intervals that hold the probability `level`."""
    sentences = [*_model(problem), *_future(problem, forecasts, level)]
    return Paper(_formulas(problem.data, fit, level), methods_text(sentences, fit, level))


def _formulas(data: Outcomes, fit: Fit, level: float) -> str:
    outcome = latex.name(data.name)
    rates = [rf"P({outcome} \mid {latex.name(arm)})" for arm in data.arms] or [f"P({outcome})"]
    symbols = dict(zip(data.labels("mu"), rates, strict=True))
    for name, operator in ("difference", "-"), ("ratio", "/"):
        for label, rate in zip(data.labels(name)[1:], rates[1:], strict=True):
            symbols[label] = f"{rate} {operator} {rates[0]}"
    formulas = (
        f"${symbol} = {digits.with_errors(fit.estimates[label], ends(fit, label, level))}$"
        for label, symbol in symbols.items()
    )
    return with_level(", ".join(formulas), level)


def _model(problem: BetaBernoulli) -> list[str]:
    data = problem.data
    counts = [
        f"{successes:,.0f} of {successes + failures:,.0f}{where}"
        for successes, failures, where in zip(*data.arm_totals, _places(data), strict=True)
    ]
    subject = f"We estimated the probability of {latex.escaped(data.name)}"
    shapes = ", ".join(digits.latex(f"{shape:g}") for shape in (problem.a, problem.b))
    prior = rf"$\mathrm{{Beta}}({shapes})$"
    if not data.group:
        return [f"{subject} from {counts[0]} trials, with a binomial model and a {prior} prior."]
    return [
        f"{subject} for each level of {latex.escaped(data.group.name)} ({'; '.join(counts)}), "
        f"with a binomial model and independent {prior} priors.",
        f"Differences and ratios are against {latex.escaped(data.arms[0])}.",
    ]


def _future(problem: BetaBernoulli, forecasts: Sequence[Forecast], level: float) -> list[str]:
    if not forecasts:
        return []
    pairs = list(zip(forecasts, _places(problem.data), strict=True))
    counts = ["{:,} to {:,}{}".format(*each.interval(level), where) for each, where in pairs]
    trials = f"{problem.future:,} further {'trial' if problem.future == 1 else 'trials'}"
    if problem.data.group:
        trials += " of each arm"
    sentences = [
        f"For the count in {trials}, the central {100 * level:.6g} per cent interval of the "
        f"beta-binomial posterior predictive is {'; '.join(counts)}."
    ]
    if problem.target is not None:
        chances = [f"{target_in_words(each)}{where}" for each, where in pairs]
        sentences.append(
            f"The predictive probability of a total of at least {problem.target:,}, with those "
            f"so far, is {'; '.join(chances)}."
        )
    return sentences


def _places(data: Outcomes) -> list[str]:
    return [f" in {latex.escaped(arm)}" for arm in data.arms] or [""]
