"""The numbers that follow from a fit. With a group, a key names its arm: ``p_target[placebo]``."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from lecture_models.core.account import Fact, Fit
from lecture_models.core.problem import Exact
from lecture_models.display import digits
from lecture_models.models.beta_bernoulli.exact import chance_of_highest

if TYPE_CHECKING:
    from lecture_models.models.beta_bernoulli import BetaBernoulli
    from lecture_models.models.beta_bernoulli.data import Outcomes
    from lecture_models.models.beta_bernoulli.future import Forecast

_MOST_LISTED = 8  # arms on one line; more have a table


class ByArm(NamedTuple):
    """One fact, with a key, a value and a text for each of the `arms`, or for the unnamed one."""

    keys: Sequence[str]
    label: str
    values: Sequence[Any]
    texts: Sequence[str]
    arms: Sequence[str]

    def facts(self) -> Iterator[Fact]:
        """Each arm's value is stored by itself, and the first fact shows them all on one line."""
        listed = [f"{text} in {arm}" for text, arm in zip(self.texts, self.arms, strict=False)]
        line = "; ".join(listed[:_MOST_LISTED] or self.texts)
        if len(listed) > _MOST_LISTED:
            line += f"; and {len(listed) - _MOST_LISTED} more, in the report's table"
        for i, (key, value) in enumerate(zip(self.keys, self.values, strict=True)):
            yield Fact(key, value, self.label, "" if i else line)


def by_arm(
    problem: BetaBernoulli, fit: Fit, exact: Exact, forecasts: Sequence[Forecast]
) -> list[ByArm]:
    return [
        _counts(problem.data),
        *_comparisons(problem, exact),
        *_future(problem, forecasts),
        _next_trial(problem, fit),
    ]


def facts(problem: BetaBernoulli, lines: Sequence[ByArm]) -> list[Fact]:
    name = problem.data.name
    before, evidence = problem.prior_predictive(), problem.log_marginal_likelihood()
    return [
        *(fact for line in lines for fact in line.facts()),
        Fact("prior_predictive", before, f"P({name}) before the data", f"{before:.4g}"),
        Fact("log_marginal_likelihood", evidence, "Log marginal likelihood", f"{evidence:.3f}"),
    ]


def arm_tables(data: Outcomes, fit: Fit, lines: Sequence[ByArm]) -> dict[str, pd.DataFrame]:
    """For arms that are too many to list."""
    if len(data.arms) <= _MOST_LISTED:
        return {}
    estimates = {
        name: {
            arm: digits.with_interval(fit.estimates[label])
            for arm, label in zip(data.arms, data.labels(name), strict=True)
            if label in fit.estimates
        }
        for name in ("mu", "difference", "ratio")
    }
    others = {line.label: dict(zip(line.arms, line.texts, strict=True)) for line in lines}
    tables = {"Every arm's estimates": estimates, "Every arm's counts and probabilities": others}
    return {
        caption: pd.DataFrame(cells, index=list(data.arms)).fillna("–")
        for caption, cells in tables.items()
    }


def target_in_words(forecast: Forecast) -> str:
    """Only a target that is met already, or that cannot be met, has a certain outcome."""
    assert forecast.needed is not None
    if forecast.needed <= 0:
        return "1 (reached already)"
    if forecast.needed > forecast.trials:
        return "0 (out of reach)"
    return digits.probability(forecast.chance_of_target)


def _counts(data: Outcomes) -> ByArm:
    successes, failures = data.arm_totals
    texts = list(map("{:,.0f} of {:,.0f}".format, successes, successes + failures, strict=True))
    label = f"Count of {data.name}"
    return ByArm(data.labels("successes"), label, successes.tolist(), texts, data.arms)


def _next_trial(problem: BetaBernoulli, fit: Fit) -> ByArm:
    data, (yes, no) = problem.data, problem.posterior_shapes
    chances = (yes / (yes + no)).tolist()
    spreads = [fit.estimates[mu].sd / 10 for mu in data.labels("mu")]
    texts = list(map(digits.rounded, chances, spreads, strict=True))
    label = f"P({data.name}) next time"
    return ByArm(data.labels("posterior_predictive"), label, chances, texts, data.arms)


def _comparisons(problem: BetaBernoulli, exact: Exact) -> Iterator[ByArm]:
    data, (yes, no) = problem.data, problem.posterior_shapes
    if not data.group:
        return
    above = [float(1 - exact[label].cdf(0)) for label in data.labels("difference")[1:]]
    keys, label = data.labels("p_above_baseline")[1:], f"P(a higher rate than in {data.arms[0]})"
    yield ByArm(keys, label, above, list(map(digits.probability, above)), data.arms[1:])
    for end, shapes in ("highest", (yes, no)), ("lowest", (no, yes)):
        chances = chance_of_highest(*shapes).tolist()
        keys, texts = data.labels(f"p_{end}"), list(map(digits.probability, chances))
        yield ByArm(keys, f"P(the {end} rate)", chances, texts, data.arms)


def _future(problem: BetaBernoulli, forecasts: Sequence[Forecast]) -> Iterator[ByArm]:
    if not forecasts:
        return
    data = problem.data
    shapes = [(float(yes), float(no)) for yes, no in zip(*problem.posterior_shapes, strict=True)]
    means = [forecast.mean for forecast in forecasts]
    intervals = [forecast.interval(0.95) for forecast in forecasts]
    lines: dict[str, tuple[str, Sequence[Any], Sequence[str]]] = {
        "future_shapes": (
            f"Count of {data.name} in the next {problem.future:,}",
            shapes,
            [f"Beta-Binomial({problem.future}, {yes:.12g}, {no:.12g})" for yes, no in shapes],
        ),
        "future_mean": ("Its mean", means, [digits.rounded(mean, mean / 10) for mean in means]),
        "future_interval": (
            "Its 95% interval",
            intervals,
            [f"{low:,} to {high:,}" for low, high in intervals],
        ),
    }
    if problem.target is not None:
        lines["p_target"] = (
            f"P(the total reaches {problem.target:,})",
            [forecast.chance_of_target for forecast in forecasts],
            list(map(target_in_words, forecasts)),
        )
    for key, line in lines.items():
        yield ByArm(data.labels(key), *line, data.arms)
