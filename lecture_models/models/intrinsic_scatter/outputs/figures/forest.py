"""How a forest plot is laid out. It knows nothing of the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from lecture_models.display.style import ANSWER, INK, MUTED
from lecture_models.models.intrinsic_scatter.outputs.figures.marks import (
    Marks,
    draw_rows,
    name_colours,
)

ROWS_ON_A_PAGE = 45
"""As many as fit the text of an A4 page."""
_ROW_INCHES = 0.18
_MARGIN_INCHES = 1.7  # for the legend, the summaries and the x axis
_TEXT_SHARE = 0.8  # of the axes' first width, that the names and the numbers may take
_CHARACTER_WIDTH = 0.55  # as a share of the font's size
_APART = 0.16  # how far a row's two marks lie above and below its name, in rows


class Summary(NamedTuple):
    """A line below the rows: a diamond around `middle`, or a bar if there is none."""

    name: str
    low: float
    high: float
    text: str
    middle: float | None = None


@dataclass(frozen=True, eq=False)
class Forest:
    """All of a forest plot's pages. The first four fields have one entry a row."""

    names: Sequence[str]
    texts: Sequence[str]
    measured: Marks
    shrunken: np.ndarray
    """Each row's estimate, and half of its interval."""
    summaries: Sequence[Summary]
    view: tuple[float, float]


def pages(count: int) -> list[slice]:
    """The rows of each page. The pages are about equally full."""
    starts = np.linspace(0, count, -(-count // ROWS_ON_A_PAGE) + 1).round().astype(int).tolist()
    return [slice(start, stop) for start, stop in pairwise(starts)]


def page_size(rows: slice, colours: int) -> tuple[float, float]:
    """Each of the `colours` that the legend names may need a line of its own."""
    return 6.4, _MARGIN_INCHES + _ROW_INCHES * (rows.stop - rows.start + colours)


def draw_page(axes: Any, forest: Forest, rows: slice) -> None:
    """Every page has the same scale and the summaries, so that it can be read alone."""
    marks = forest.measured.take(rows)
    of_rows = np.arange(len(marks))
    of_summaries = len(marks) + 0.5 + np.arange(len(forest.summaries))
    axes.set(xlim=forest.view, ylim=(of_summaries[-1] + 0.8, -0.8))

    axes.plot([], [], "s", color=INK, markersize=4, label="measured")
    middle, reach = forest.shrunken[rows].T
    axes.hlines(of_rows + _APART, middle - reach, middle + reach, color=ANSWER, linewidth=0.8)
    style = {"color": ANSWER, "markersize": 3.5, "markerfacecolor": "white"}
    axes.plot(middle, of_rows + _APART, "o", **style, label="shrunken")
    draw_rows(axes, replace(marks, places=np.c_[marks.places[:, 0], of_rows - _APART]))
    name_colours(axes, marks.levels)
    for summary, height in zip(forest.summaries, of_summaries, strict=True):
        _draw_summary(axes, summary, height)
    mark_zero(axes)

    heights = [*of_rows, *of_summaries]
    names = [*forest.names[rows], *(summary.name for summary in forest.summaries)]
    texts = [*forest.texts[rows], *(summary.text for summary in forest.summaries)]
    plain: dict[str, Any] = {
        "color": INK,
        "fontsize": _font_size(axes, forest),
        "parse_math": False,
        "usetex": False,
    }
    axes.set_yticks(heights, names, **plain)
    axes.tick_params(axis="y", length=0)
    _write_column(axes, heights, texts, plain)


def mark_zero(axes: Any) -> None:
    low, high = axes.get_xbound()
    if low < 0 < high:
        axes.axvline(0, color=MUTED, linewidth=0.8, zorder=0)


def _font_size(axes: Any, forest: Forest) -> float:
    """Small, and smaller still if long names and numbers would leave the marks no room."""
    from matplotlib.font_manager import FontProperties

    characters = max(map(len, forest.names)) + max(map(len, forest.texts))
    room = _TEXT_SHARE * axes.bbox.width * 72 / axes.figure.dpi  # in points
    usual = FontProperties(size="small").get_size_in_points()
    return min(usual, room / (_CHARACTER_WIDTH * characters))


def _draw_summary(axes: Any, summary: Summary, height: float) -> None:
    _, low, high, _, middle = summary
    if middle is None:
        axes.hlines(height, low, high, color=ANSWER, alpha=0.35, linewidth=6)
        return
    axes.fill([low, middle, high, middle], height + np.array([0, -0.4, 0, 0.4]), color=ANSWER)
    axes.axvline(middle, color=MUTED, linewidth=0.7, linestyle=":")


def _write_column(
    axes: Any, heights: Sequence[float], texts: Sequence[str], style: dict[str, Any]
) -> None:
    """To the right of the axes."""
    beside = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
    for height, text in zip(heights, texts, strict=True):
        axes.annotate(text, (1, height), (6, 0), va="center", **beside, **style)
