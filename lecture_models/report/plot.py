"""The model's own figure, on Matplotlib axes."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING

from lecture_models.checking.result import Result
from lecture_models.core.account import Chart, Picture
from lecture_models.core.errors import DataError
from lecture_models.report.presentation import require_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(
    result: Result,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    figure: str | None = None,
    predictor: str | None = None,
    page: int = 1,
    residuals: bool = False,
    legend: bool = True,
) -> Axes:
    """Draw the model's own figure, as the report has it, and return its axes.

    Parameters
    ----------
    result
        From `check`, for one of the built-in models.
    ax
        The axes to draw on. The default is those of a new pyplot figure.
    title, xlabel, ylabel
        Text between dollar signs is Matplotlib's mathematics. The default labels are the columns'
        names and units, as plain text.
    figure
        Which figure, if the model has several kinds: "funnel" or "left-out" for a meta-analysis,
        and "difference" or "future" for a trial.
    predictor
        The name of the predictor to put along the x axis. The default is the first.
    page
        The page of a long forest plot, counted from 1.
    residuals
        Draw the line's residuals in place of the line.
    legend
        Put a legend above the axes.
    """
    from matplotlib.axes import Axes

    if not isinstance(result, Result):
        raise DataError("Give the result of a check first, and then the axes.")
    if ax is not None and not isinstance(ax, Axes):
        raise DataError(f"ax is a {type(ax).__name__}. Give one Matplotlib Axes, or leave it out.")
    for role, text in ("title", title), ("xlabel", xlabel), ("ylabel", ylabel):
        require_label(role, text)
    chart, size = _chosen(_of_one_figure(result, figure, predictor), predictor, page)
    if residuals:
        chart = chart.of_residuals()
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=size, layout="constrained")
    chart.labelled(title, xlabel, ylabel).draw_on(ax, legend=legend and not residuals)
    return ax


def _of_one_figure(result: Result, figure: str | None, predictor: str | None) -> Sequence[Picture]:
    """Unless one is named it is the first, or any that has the `predictor`."""
    pictures = result.account.pictures
    names = list(dict.fromkeys(picture.figure for picture in pictures))
    if figure is not None and figure not in names:
        raise DataError(f"This fit has no figure {figure!r}. It has {', '.join(names) or 'none'}.")
    if figure is None and predictor is not None:
        return pictures
    return [picture for picture in pictures if picture.figure == (figure or names[0])]


def _chosen(
    pictures: Sequence[Picture], predictor: str | None, page: int
) -> tuple[Chart, tuple[float, float]]:
    """The chart, and the size in inches that suits it."""
    pages_of: dict[str | None, list[tuple[Chart, tuple[float, float]]]] = {}
    for picture in pictures:
        if isinstance(picture.draw, Chart):
            pages_of.setdefault(picture.draw.predictor, []).append((picture.draw, picture.size))
    if not pages_of:
        raise DataError("This result has no figure of its own. Plot result.draws with ArviZ.")
    if predictor is None:
        predictor = next(iter(pages_of))
    elif not isinstance(predictor, str) or predictor not in pages_of:
        names = ", ".join(repr(name) for name in pages_of if name is not None)
        remedy = f"Give one of {names}." if names else "Leave out predictor."
        raise DataError(f"This fit has no figure against {predictor!r}. {remedy}")
    pages = pages_of[predictor]
    if not isinstance(page, Integral) or not 1 <= page <= len(pages):
        remedy = f"Give one from 1 to {len(pages)}." if len(pages) > 1 else "It has only one."
        raise DataError(f"This figure has no page {page!r}. {remedy}")
    return pages[page - 1]
