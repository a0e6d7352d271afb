"""The model's own figures: the rates, the trials to come, and the arms' differences."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import stats

from lecture_models.core.account import Picture
from lecture_models.core.problem import Exact, Marginal
from lecture_models.display.style import ACCENT, ANSWER, INK, MUTED, shortened
from lecture_models.models.pictures import Panels, axis_label, prior_and_posterior

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lecture_models.models.beta_bernoulli import BetaBernoulli
    from lecture_models.models.beta_bernoulli.data import Outcomes
    from lecture_models.models.beta_bernoulli.future import Forecast

_PEAK = 0.75  # the height of an arm's distribution, where arms are 1 apart
_LONGEST_ARM = 28  # characters beside the axis
_MOST_BARS = 300
_DRAWN = 0.999  # the probability that a distribution is drawn over


def pictures(problem: BetaBernoulli, exact: Exact, forecasts: Sequence[Forecast]) -> list[Picture]:
    data = problem.data
    found = [_rates(data, exact) if data.group else _rate(problem, exact["mu"])]
    if forecasts:
        found.append(_future(data, forecasts, problem.target))
    if data.group:
        found.append(_differences(data, exact))
    return found


def _rate(problem: BetaBernoulli, after: Marginal) -> Picture:
    name, (successes, failures) = problem.data.name, problem.data.totals
    caption = f"The prior and posterior of mu, the probability of {name}."
    if trials := successes + failures:
        caption += f" The triangle is the observed share, {successes:,.0f} of {trials:,.0f}."
    draw = partial(_draw_rate, problem, after)
    return Picture(
        "posterior", caption, Panels(draw, f"mu, the probability of {axis_label(name)}", "density")
    )


def _draw_rate(problem: BetaBernoulli, after: Marginal, axes: Axes) -> None:
    low, high = after.ppf([1e-4, 1 - 1e-4])
    margin = max(high - low, 1e-9)
    edges = np.linspace(max(low - margin, 0), min(high + margin, 1), 400)
    prior_and_posterior(axes, stats.beta(problem.a, problem.b), after, edges)
    _draw_shares(problem.data, axes)


def _rates(data: Outcomes, exact: Exact) -> Picture:
    caption = (
        f"The posterior of mu, the probability of {data.name}, in each arm. Each is drawn to the "
        "same height, above its 95% interval. A triangle is the arm's observed share."
    )
    draw = partial(_draw_rates, data, [exact[label] for label in data.labels("mu")])
    chart = Panels(draw, f"mu, the probability of {axis_label(data.name)}", _ylabel(data))
    return Picture("posterior", caption, chart, _size(data.arms))


def _draw_rates(data: Outcomes, rates: Sequence[Marginal], axes: Axes) -> None:
    _draw_posteriors(data.arms, rates, axes)
    _draw_shares(data, axes)


def _draw_shares(data: Outcomes, axes: Axes) -> None:
    successes, failures = data.arm_totals
    seen = np.flatnonzero(successes + failures)
    if len(seen):
        shares = successes[seen] / (successes + failures)[seen]
        size = 7 if data.group else 9
        axes.plot(
            shares, -seen, "^", color=ACCENT, markersize=size, clip_on=False, label="observed share"
        )


def _differences(data: Outcomes, exact: Exact) -> Picture:
    baseline, *others = data.arms
    caption = (
        f"The posterior of each other arm's probability of {data.name}, less that of {baseline}. "
        "The dashed line is no difference."
    )
    differences = [exact[label] for label in data.labels("difference")[1:]]
    chart = Panels(
        partial(_draw_differences, others, differences),
        f"difference in mu from {axis_label(baseline)}",
        _ylabel(data),
    )
    return Picture("difference", caption, chart, _size(others))


def _draw_differences(arms: Sequence[str], differences: Sequence[Marginal], axes: Axes) -> None:
    _draw_posteriors(arms, differences, axes)
    axes.axvline(0, color=MUTED, linestyle="--", linewidth=1)


def _draw_posteriors(arms: Sequence[str], posteriors: Sequence[Marginal], axes: Axes) -> None:
    for row, posterior in enumerate(posteriors):
        low, high = posterior.ppf([(1 - _DRAWN) / 2, (1 + _DRAWN) / 2])
        edges = np.linspace(low, max(high, low + 1e-14), 61)
        mass = np.diff(posterior.cdf(edges))
        x, top = (edges[1:] + edges[:-1]) / 2, _PEAK * mass / mass.max() - row
        axes.fill_between(x, -row, top, color=ANSWER, alpha=0.25, linewidth=0)
        axes.plot(x, top, color=ANSWER, label=_once("posterior", row))
        _draw_interval(posterior.ppf([0.025, 0.975]), row, axes)
    _name_rows(arms, axes)


def _future(data: Outcomes, forecasts: Sequence[Forecast], target: int | None) -> Picture:
    trials = forecasts[0].trials
    to_come = f"the next {trials:,} trials" if trials > 1 else "the next trial"
    caption = f"The probability of each count of {data.name} in {to_come}"
    caption += " of each arm, drawn to the same height." if data.group else "."
    if target is not None:
        caption += f" Orange counts bring the total, with those so far, to {target:,} or more."
    chart = Panels(
        partial(_draw_future, data.arms, forecasts),
        f"count of {axis_label(data.name)} in {to_come}",
        _ylabel(data),
    )
    return Picture("future", caption, chart, _size(data.arms))


def _draw_future(arms: Sequence[str], forecasts: Sequence[Forecast], axes: Axes) -> None:
    for row, forecast in enumerate(forecasts):
        low, high = forecast.interval(_DRAWN)
        split = high + 1 if forecast.needed is None else min(max(forecast.needed, low), high + 1)
        edges = np.union1d(np.linspace(low, high + 1, _MOST_BARS).astype(int), split)
        heights = np.add.reduceat(forecast.mass[: high + 1], edges[:-1]) / np.diff(edges)
        if arms:
            heights *= _PEAK / heights.max()
        reaches = edges[:-1] >= split
        short = "predictive" if forecast.needed is None else "falls short"
        for shown, colour, name in (~reaches, ANSWER, short), (reaches, ACCENT, "reaches target"):
            if shown.any():
                is_new = name not in axes.get_legend_handles_labels()[1]
                top = np.where(shown, heights, 0) - row
                style: dict[str, Any] = {
                    "color": colour,
                    "alpha": 0.5,
                    "label": name if is_new else None,
                }
                axes.stairs(top, edges - 0.5, baseline=-row, fill=True, linewidth=0, **style)
        _draw_interval(np.add(forecast.interval(0.95), [-0.5, 0.5]), row, axes)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    if arms:
        _name_rows(arms, axes)
    else:
        axes.set_ylim(bottom=-0.04 * heights.max())


def _draw_interval(ends: np.ndarray, row: int, axes: Axes) -> None:
    label = _once("95% interval", row)
    axes.plot(ends, [-row, -row], color=INK, linewidth=2.5, solid_capstyle="butt", label=label)


def _name_rows(arms: Sequence[str], axes: Axes) -> None:
    names = [shortened(arm, _LONGEST_ARM) for arm in arms]
    axes.set_yticks(-np.arange(len(arms)), names, parse_math=False, usetex=False, color=INK)
    axes.set_ylim(0.75 - len(arms), 1)


def _once(label: str, row: int) -> str | None:
    """Only the first row's marks go in the legend."""
    return None if row else label


def _ylabel(data: Outcomes) -> str:
    return axis_label(data.group.name) if data.group else "probability"


def _size(arms: Sequence[str]) -> tuple[float, float]:
    """In inches, with room for every arm's name."""
    return 6.4, max(3.2, 1.4 + 0.25 * len(arms))
