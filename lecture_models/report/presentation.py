"""A result under the user's own title, axis labels and level of interval."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING

from lecture_models.core.account import Chart, Picture, as_typed
from lecture_models.core.errors import DataError

if TYPE_CHECKING:
    from lecture_models.checking.result import Result

LEVELS = 0.5, 0.999
"""The least and the greatest. A few thousand draws cannot place the ends of a wider interval."""


def presented(
    result: Result,
    *,
    title: str | None = None,
    xlabel: str | Sequence[str] | None = None,
    ylabel: str | None = None,
    level: float | None = None,
) -> Result:
    """The same result, to be shown in the user's own words. What is None stays as it was.

    Parameters
    ----------
    result
        From `check`.
    title
        Plain text, for the page and for the model's own figures.
    xlabel, ylabel
        For the model's own figures. Text between dollar signs is Matplotlib's mathematics. With
        several predictors, give an `xlabel` for each in turn: one alone is for the first.
    level
        The probability that the intervals of the LaTeX hold, such as 0.95. It starts as 0.68.
    """
    require_presentable(title=title, xlabel=xlabel, ylabel=ylabel, level=level)
    account = result.account
    pictures = _labelled(account.pictures, title and as_typed(title), _each(xlabel), ylabel)
    account = replace(account, title=title or account.title, pictures=pictures)
    if level is not None:
        if account.paper_at is None:
            raise DataError("This model has no LaTeX for a level to apply to. Leave out level.")
        latex, methods_text = account.paper_at(float(level))
        account = replace(account, latex=latex, methods_text=methods_text)
    return replace(result, account=account)


def require_presentable(
    *, title: object = None, xlabel: object = None, ylabel: object = None, level: object = None
) -> None:
    """Refuse what `presented` would refuse for any result, so that no fit is run in vain."""
    least, most = LEVELS
    if level is not None and not (isinstance(level, Real) and least <= float(level) <= most):
        raise DataError(
            f"The level is {level!r}. Give a probability from {least} to {most}, such as 0.95."
        )
    require_label("title", as_typed(title) if isinstance(title, str) else title)
    for text in xlabel if isinstance(xlabel, list | tuple) else [xlabel]:
        require_label("xlabel", text)
    require_label("ylabel", ylabel)


def require_label(role: str, text: object) -> None:
    """Matplotlib itself would find a mistake in the mathematics only when the figure is saved."""
    if text is None:
        return
    if not isinstance(text, str):
        raise DataError(f"The {role} is {text!r}. Give it as text.")
    if "$" not in text:
        return
    from matplotlib.cbook import is_math_text
    from matplotlib.mathtext import MathTextParser

    try:
        for line in filter(is_math_text, text.split("\n")):
            MathTextParser("path").parse(line)
    except ValueError:
        raise DataError(
            f"Matplotlib cannot read the mathematics in the {role} '{text}'. Correct it, or write "
            r"\$ for a dollar sign."
        ) from None


def _each(xlabel: str | Sequence[str] | None) -> Sequence[str]:
    return [xlabel] if isinstance(xlabel, str) else xlabel or []


def _labelled(
    pictures: Sequence[Picture], title: str | None, xlabels: Sequence[str], ylabel: str | None
) -> list[Picture]:
    """They go on the first figure's pages, and on those that have a predictor."""
    charts = {p.name: p.draw for p in pictures if isinstance(p.draw, Chart)}
    first = {p.name for p in pictures if p.figure == pictures[0].figure}
    charts = {name: chart for name, chart in charts.items() if name in first or chart.predictor}
    predictors = dict.fromkeys(chart.predictor for chart in charts.values())
    if len(xlabels) > len(predictors):
        raise DataError(
            f"There are {len(xlabels)} of xlabel, but this fit has only {len(predictors)} to "
            "label. Give at most one for each predictor that has a figure."
        )
    xlabel_of = dict(zip(predictors, xlabels, strict=False))
    return [
        replace(p, draw=chart.labelled(title, xlabel_of.get(chart.predictor), ylabel))
        if (chart := charts.get(p.name))
        else p
        for p in pictures
    ]
