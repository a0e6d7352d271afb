"""What the models' own pictures share: their labels and legend, and a prior with its posterior."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from lecture_models.core.account import as_typed
from lecture_models.core.errors import DataError
from lecture_models.core.problem import Marginal
from lecture_models.display.style import ANSWER, MUTED, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LONGEST_NAME = 45  # characters that fit along the shorter axis
_MOST_COLUMNS = 5  # of a legend: no more fit across a page
_POINTS_PER_INCH = 72


@dataclass(frozen=True)
class Panels:
    """A `Chart`: functions that each draw on one axes, and the words to put around them."""

    main: Callable[[Axes], object]
    xlabel: str
    ylabel: str
    title: str = ""
    y_note: str = ""
    """Plain text that a reader needs whatever the y axis is called, such as how y was adjusted."""
    residuals: Callable[[Axes], object] | None = None
    predictor: str | None = None
    headroom: float | None = None
    """The points above the axes that `main` writes in, and that a title must clear."""

    def labelled(self, title: str | None, xlabel: str | None, ylabel: str | None) -> Self:
        given: dict[str, Any] = {"title": title, "xlabel": xlabel, "ylabel": ylabel}
        return replace(self, **{name: text for name, text in given.items() if text is not None})

    def of_residuals(self) -> Self:
        if self.residuals is None:
            raise DataError("Only a line against a numeric predictor has a panel of residuals.")
        return replace(
            self, main=self.residuals, title="", ylabel="residual", y_note="", residuals=None
        )

    def draw_on(self, axes: Axes, *, legend: bool = True) -> None:
        self.main(axes)
        ylabel = "\n".join(filter(None, [self.ylabel, as_typed(self.y_note)]))
        axes.set_xlabel(self.xlabel, parse_math=True)
        axes.set_ylabel(ylabel, parse_math=True)
        has_legend = legend and axes.get_legend_handles_labels()[1]
        clearance = _legend_above(axes) if has_legend else self.headroom
        if self.title:
            axes.set_title(self.title, parse_math=True, pad=clearance, wrap=True)

    def __call__(self, figure: Figure, /) -> None:
        if self.residuals is None:
            self.draw_on(figure.subplots())
            return
        top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
        self.labelled(None, "", None).draw_on(top)
        self.of_residuals().draw_on(bottom, legend=False)


def _legend_above(axes: Any) -> float:
    """There it hides no row. Returns the height in points that a title must clear."""
    handles, labels = axes.get_legend_handles_labels()
    for columns in range(min(len(labels), _MOST_COLUMNS), 0, -1):
        legend = axes.legend(
            handles,
            labels,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            frameon=False,
            fontsize="small",
            borderaxespad=0.2,
            columnspacing=1.2,
            handlelength=1.4,
        )
        for text in legend.get_texts():
            text.set(parse_math=False, usetex=False)
        box = legend.get_window_extent()
        if box.width <= axes.bbox.width:
            break
    return box.height / axes.figure.dpi * _POINTS_PER_INCH + legend.prop.get_size_in_points() / 2


def axis_label(name: str, unit: Any = None, *, is_log: bool = False) -> str:
    """A column's name, with its unit if it has one.

    Examples
    --------
    >>> axis_label("v", "km / s"), axis_label("v", "km / s", is_log=True)
    ('v (km / s)', 'log10(v / (km / s))')
    """
    name, unit = shortened(name, _LONGEST_NAME), "" if unit is None else str(unit)
    if not unit:
        return as_typed(f"log10 {name}" if is_log else name)
    if not is_log:
        return as_typed(f"{name} ({unit})")
    return as_typed(f"log10({name} / {unit if unit.isalnum() else f'({unit})'})")


def prior_and_posterior(axes: Any, prior: Marginal, posterior: Marginal, edges: np.ndarray) -> None:
    """Densities as probability per bin, which stays finite where a density does not."""
    middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    before, after = (np.diff(d.cdf(edges)) / widths for d in (prior, posterior))
    axes.fill_between(middles, after, color=ANSWER, alpha=0.25, linewidth=0)
    axes.plot(middles, after, color=ANSWER, label="posterior")
    axes.plot(middles, before, color=MUTED, linestyle="--", label="prior")
    axes.set(xlim=edges[[0, -1]], ylim=(-0.08 * after.max(), 1.1 * after.max()))
