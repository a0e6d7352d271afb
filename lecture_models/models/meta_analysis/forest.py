"""A forest plot as journals print it: a table of text, with intervals in one of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from lecture_models.display.style import ANSWER, INK, MUTED
from lecture_models.models.meta_analysis.axis import set_effect_axis
from lecture_models.models.meta_analysis.measures import Scale
from lecture_models.models.meta_analysis.pooling import Interval

HEADROOM = 28.0
"""In points, for two lines of headings."""
_FONT_SIZE, _GAP = 8.0, 9.0  # in points
_CHARACTER_INCHES = 0.068  # on average, at that size
_PLOT_INCHES, _ROW_INCHES, _MARGIN_INCHES = 2.4, 0.19, 1.0
_LARGEST_SQUARE, _SMALLEST_SQUARE = 9.0, 2.0  # in points


class Entry(NamedTuple):
    """One line. Its text stands to the `left` and to the `right` of its interval, if it has one."""

    kind: Literal["study", "pooled", "prediction", "heading", "note"]
    left: Sequence[str]
    right: Sequence[str] = ()
    interval: Interval | None = None
    """On the scale that is reported."""
    area: float = 0.2
    """Of a study's square, as a share of the largest."""


@dataclass(frozen=True)
class Forest:
    """All its pages have the same columns and the same axis."""

    headings: Entry
    entries: Sequence[Entry]
    scale: Scale
    view: tuple[float, float]
    reference: float | None
    """Where the dotted line is."""

    def size(self, rows: slice) -> tuple[float, float]:
        columns = [*self._columns("left"), *self._columns("right")]
        lengths = (
            max(len(line) for cell in column for line in cell.split("\n")) for column in columns
        )
        width = sum(_CHARACTER_INCHES * length + _GAP / 72 for length in lengths)
        return _PLOT_INCHES + width, _MARGIN_INCHES + _ROW_INCHES * len(self.entries[rows])

    def draw(self, rows: slice, axes: Any) -> None:
        entries = self.entries[rows]
        set_effect_axis(axes, self.scale, self.view)
        axes.set(ylim=(len(entries) - 0.3, -0.7), yticks=[])
        axes.spines[["left", "right"]].set_visible(False)
        axes.spines["top"].set_visible(True)
        if self.reference is not None:
            axes.axvline(self.reference, color=ANSWER, linewidth=0.7, linestyle=":")
        left, right = (np.cumsum(self._widths(side)) for side in ("left", "right"))
        for height, entry in [(-0.9, self.headings), *enumerate(entries)]:
            is_bold, is_top = entry.kind in ("heading", "pooled"), entry is self.headings
            style: dict[str, Any] = {
                "fontweight": "bold" if is_bold else "normal",
                "va": "bottom" if is_top else "center",
            }
            if entry.kind == "note":  # it may run on into the plot
                style["bbox"] = {"facecolor": "white", "linewidth": 0, "pad": 1}
            for j, text in enumerate(entry.left):
                offset, side = (left[j] - left[-1] - _GAP, "right") if j else (-left[-1], "left")
                _write(axes, text, (0, height), offset, ha=side, **style)
            for text, offset in zip(entry.right, right, strict=False):
                _write(axes, text, (1, height), offset, ha="right", **style)
            if entry.interval:
                self._mark(axes, entry, entry.interval, height)

    def _columns(self, side: str) -> list[list[str]]:
        """A heading or a note that stands alone may run on over the other columns."""
        rows = [getattr(e, side) for e in (self.headings, *self.entries) if e.right]
        count = len(getattr(self.headings, side))
        return [[row[j] for row in rows if j < len(row)] for j in range(count)]

    def _widths(self, side: str) -> list[float]:
        from matplotlib.font_manager import FontProperties
        from matplotlib.textpath import TextToPath

        font, ruler = FontProperties(size=_FONT_SIZE, weight="bold"), TextToPath()

        def width(cells: list[str]) -> float:
            lines = sorted({line for cell in cells for line in cell.split("\n")}, key=len)[-4:]
            return max(ruler.get_text_width_height_descent(t, font, False)[0] for t in lines)

        return [width(column) + _GAP for column in self._columns(side)]

    def _mark(self, axes: Any, entry: Entry, interval: Interval, height: float) -> None:
        middle, low, high = np.clip(interval, *self.view)
        if entry.kind == "pooled":
            axes.axhline(height - 0.5, color=MUTED, linewidth=0.4)
            heights = height + np.array([0, -0.38, 0, 0.38])
            axes.fill([low, middle, high, middle], heights, color=ANSWER, linewidth=0.6)
            return
        style = {"color": ANSWER, "alpha": 0.4, "linewidth": 4, "solid_capstyle": "butt"}
        if entry.kind == "study":
            style = {"color": INK, "linewidth": 0.9}
            size = max(_LARGEST_SQUARE * np.sqrt(entry.area), _SMALLEST_SQUARE)
            axes.plot(middle, height, "s", color=INK, markersize=size, markeredgewidth=0)
        axes.plot([low, high], [height, height], **style)
        for end, shown, arrow in (interval.low, low, "<"), (interval.high, high, ">"):
            if end != shown:
                axes.plot(shown, height, arrow, color=MUTED, markersize=4, clip_on=False)


def _write(axes: Any, text: str, place: tuple[float, float], offset: float, **style: Any) -> None:
    beside = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
    plain = {"parse_math": False, "usetex": False, "annotation_clip": False}
    axes.annotate(
        text, place, (offset, 0), fontsize=_FONT_SIZE, color=INK, **beside, **plain, **style
    )
