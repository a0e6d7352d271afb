"""How rows are drawn: points with bars or a density, arrows for limits, and rings for outliers."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lecture_models.display.style import ACCENT, INK, MUTED, PALETTE, shortened
from lecture_models.models.categories import Categories
from lecture_models.models.intrinsic_scatter.data.readings import (
    DETECTION,
    LOWER_LIMIT,
    UPPER_LIMIT,
)
from lecture_models.models.intrinsic_scatter.outputs.figures.density import (
    draw_density,
    one_in_each_cell,
)

MOST_POINTS = 2000
"""More points than this hide each other, and are drawn as a density."""
_LIMIT_NAMES = {UPPER_LIMIT: "upper limit", LOWER_LIMIT: "lower limit"}


@dataclass(frozen=True, eq=False)
class Marks:
    """Rows to draw. Each array has one entry a row; `places` and `bars` have an x and a y."""

    places: np.ndarray
    bars: np.ndarray
    side: np.ndarray
    sets_view: np.ndarray
    """The axes make room for these. Any other row that lies off them is marked at their edge."""
    outlying: np.ndarray
    notable: np.ndarray
    """These keep a point of their own in a density."""
    levels: Categories | None
    """What the colours tell apart."""
    sideways: bool = False
    """Whether the measured value is along the x axis, as in a forest plot."""

    def __len__(self) -> int:
        return len(self.side)

    def take(self, rows: Any) -> Self:
        arrays = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays, levels=self.levels and self.levels.take(rows))

    @property
    def palette(self) -> tuple[str, ...]:
        return PALETTE if self.levels else (INK,)

    @property
    def colour_codes(self) -> np.ndarray:
        return self.levels.codes % len(PALETTE) if self.levels else np.zeros(len(self), int)


def has_legend(levels: Categories) -> bool:
    """Whether each level has a colour of its own."""
    return len(levels.levels) <= len(PALETTE)


def fit_view(axes: Any, marks: Marks) -> None:
    """Hold the rows and what is already drawn. One huge error bar must not flatten the view."""
    places, bars = marks.places[marks.sets_view], marks.bars[marks.sets_view]
    reach = np.minimum(bars, 2 * np.median(bars, axis=0))
    axes.update_datalim([(places - reach).min(axis=0), (places + reach).max(axis=0)])
    axes.autoscale()
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())


def draw_rows(axes: Any, marks: Marks) -> None:
    """Draw every row. The view must have been set."""
    corners = np.transpose([axes.get_xbound(), axes.get_ybound()])
    at_edge = marks.places.clip(*corners)
    is_off = (at_edge != marks.places).any(axis=1)
    marks, is_large = replace(marks, places=at_edge), len(marks) > MOST_POINTS
    detections = marks.take((marks.side == DETECTION) & ~is_off)
    if is_large and len(detections):
        draw_density(axes, detections.places, detections.colour_codes, marks.palette)
        detections = detections.take(detections.notable)
    _draw_points(axes, detections)

    def thinned(rows: np.ndarray) -> Marks:
        chosen = marks.take(rows)
        if not is_large:
            return chosen
        return chosen.take(chosen.notable | one_in_each_cell(axes, chosen.places))

    for side in _LIMIT_NAMES:
        _draw_limits(axes, thinned((marks.side == side) & ~is_off), side)
    hollow: dict[str, Any] = {"fillstyle": "none", "linestyle": "", "zorder": 3.5}
    if is_off.any():
        style = hollow | {"marker": "D", "markersize": 5, "color": INK, "clip_on": False}
        axes.plot(*thinned(is_off).places.T, **style, label="off the axes")
    if marks.outlying.any():
        style = hollow | {"marker": "o", "markersize": 10, "color": ACCENT}
        axes.plot(*marks.places[marks.outlying].T, **style, label="outlying")


def name_colours(axes: Any, levels: Categories | None) -> None:
    """Give the legend an entry for each level, if they are few."""
    if levels and has_legend(levels):
        names = [shortened(level, 20) for level in levels.levels]
        if len(set(names)) < len(names):  # they differ only towards their ends
            names = [shortened(level[::-1], 20)[::-1] for level in levels.levels]
        for name, colour in zip(names, PALETTE, strict=False):
            # Matplotlib leaves a label that starts with an underscore out of the legend.
            label = f"{shortened(levels.name.lstrip('_'), 14)} = {name}"
            axes.plot([], [], "o", markersize=4, color=colour, label=label)


def _fade(count: int) -> float:
    """The more marks there are, the paler each is, from about 150 on."""
    return float(np.clip(12 / np.sqrt(max(count, 1)), 0.25, 1))


def _draw_points(axes: Any, marks: Marks) -> None:
    fade, colours = _fade(len(marks)), np.array(marks.palette)[marks.colour_codes]
    _draw_bars(axes, marks.places, marks.bars, INK if marks.sideways else MUTED)
    style = {"alpha": fade, "linewidths": 0, "zorder": 2.5, "gid": "rows"}
    marker = "s" if marks.sideways else "o"
    axes.scatter(*marks.places.T, s=(1.6 + 2.4 * fade) ** 2, c=colours, marker=marker, **style)


def _draw_bars(axes: Any, places: np.ndarray, bars: np.ndarray, colour: str) -> None:
    from matplotlib.collections import LineCollection

    for gid, direction in ("x bars", (1, 0)), ("y bars", (0, 1)):
        reach = bars * direction
        if reach.any():
            ends = np.stack([places - reach, places + reach], axis=1)
            style: dict[str, Any] = {"linewidths": 0.7, "alpha": 0.7 * _fade(len(places))}
            lines = LineCollection(list(ends), colors=colour, gid=gid, **style)
            axes.add_collection(lines, autolim=False)


def _draw_limits(axes: Any, marks: Marks, side: int) -> None:
    if not len(marks):
        return
    along = np.array([1, 0] if marks.sideways else [0, 1])
    _draw_bars(axes, marks.places, marks.bars * (1 - along), MUTED)
    codes, colours = marks.colour_codes, PALETTE if marks.levels else (ACCENT,)
    hollow = {"fillstyle": "none", "linestyle": ""}
    arrows = []
    for code in np.unique(codes):
        style = {"color": colours[code], "alpha": _fade(len(marks)), "gid": "limits"}
        arrows += axes.plot(*marks.places[codes == code].T, markersize=20, **hollow, **style)
    colour = INK if marks.levels else ACCENT
    arrows += axes.plot([], [], markersize=12, **hollow, color=colour, label=_LIMIT_NAMES[side])

    def aim(axes: Any) -> None:
        """A marker does not turn with its axis, and an axis of magnitudes is often inverted."""
        turned = np.where([axes.xaxis_inverted(), axes.yaxis_inverted()], -1, 1)
        keys = axes.get_legend().legend_handles if axes.get_legend() else []
        for line in *arrows, *(key for key in keys if key.get_label() == _LIMIT_NAMES[side]):
            line.set_marker(_arrow(*(side * along * turned)))

    aim(axes)
    axes.callbacks.connect("xlim_changed" if marks.sideways else "ylim_changed", aim)


def _arrow(dx: int, dy: int) -> Any:
    """A marker whose tail is at the point."""
    from matplotlib.path import Path

    outline = np.array([0.15j, -0.15j, 0, 1, 0.7 + 0.2j, 1, 0.7 - 0.2j]) * complex(dx, dy)
    return Path(np.c_[outline.real, outline.imag])
