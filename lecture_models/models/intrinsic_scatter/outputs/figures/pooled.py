"""A fit with no predictor: what its forest plot holds, and a compact figure for a long table."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lecture_models.core.draws import spread_points
from lecture_models.core.marginals import Estimate
from lecture_models.display.digits import interval, precision, rounded
from lecture_models.display.style import ANSWER, shortened
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION, UPPER_LIMIT
from lecture_models.models.intrinsic_scatter.outputs.figures import forest
from lecture_models.models.intrinsic_scatter.outputs.figures.forest import Forest, Summary
from lecture_models.models.intrinsic_scatter.outputs.figures.marks import (
    Marks,
    draw_rows,
    name_colours,
)
from lecture_models.models.intrinsic_scatter.outputs.figures.shown import Shown
from lecture_models.models.intrinsic_scatter.outputs.prediction import bands

_Z_95 = 1.96
_LONGEST_NAME = 28  # characters, which leaves the axes about half of the width


@dataclass(frozen=True, eq=False)
class PooledFigure:
    shown: Shown
    mean: Estimate | None
    """None if the user has fixed it."""

    def draw_page(self, rows: slice, axes: Any) -> None:
        forest.draw_page(axes, self._forest, rows)

    def draw_compact(self, axes: Any) -> None:
        """Every row without its name, from the most precise at the top."""
        marks = self._marks
        rank = np.argsort(np.argsort(self.shown.data.y_var, kind="stable")) + 1
        axes.set(xlim=self._view, ylim=(1.02 * len(marks), -0.02 * len(marks)))
        mean, new = self._summaries
        for summary, alpha in (mean, 0.4), (new, 0.09):
            label = f"{summary.name}, 95%"
            axes.axvspan(summary.low, summary.high, color=ANSWER, alpha=alpha, lw=0, label=label)
        axes.axvline(mean.middle, color=ANSWER, linewidth=1, zorder=3)
        for end in new.low, new.high:
            axes.axvline(end, color=ANSWER, linewidth=0.8, linestyle="--", zorder=3)
        draw_rows(axes, replace(marks, places=np.c_[marks.places[:, 0], rank]))
        name_colours(axes, marks.levels)
        forest.mark_zero(axes)

    @cached_property
    def _marks(self) -> Marks:
        data = self.shown.data
        reach = np.where(data.side == DETECTION, _Z_95 * np.sqrt(data.y_var), 0.0)
        return self.shown.marks(data.y, np.arange(len(data)), x_err=reach, sideways=True)

    @cached_property
    def _summaries(self) -> tuple[Summary, Summary]:
        points = spread_points(self.shown.draws, 20_000)
        line, new = bands(self.shown.posterior.spec, points, np.empty((1, 0)))
        mean = self.mean or Estimate.of(line["median"])
        ends = float(new["q2_5"][0]), float(new["q97_5"][0])
        spread = precision(mean)
        text = _text(mean.median, mean.q2_5, mean.q97_5, spread)
        text = text if self.mean else f"fixed at {mean.median:.12g}"
        return (
            Summary("overall mean", mean.q2_5, mean.q97_5, text, mean.median),
            Summary("prediction interval", *ends, f"[{interval(*ends, spread)}]"),
        )

    @cached_property
    def _view(self) -> tuple[float, float]:
        marks = self._marks.take(self._marks.sets_view)
        value, reach = marks.places[:, 0], marks.bars[:, 0]
        low = min(np.min(value - reach), *(summary.low for summary in self._summaries))
        high = max(np.max(value + reach), *(summary.high for summary in self._summaries))
        margin = 0.06 * (high - low)  # room for the arrow of a limit
        return low - margin, high + margin

    @cached_property
    def _forest(self) -> Forest:
        data, table = self.shown.data, self.shown.table
        # A typical error sets the digits of every row, so that they line up.
        spread = float(np.median(np.sqrt(data.y_var))) or float(np.std(data.y))
        texts = [
            _text(y, y - reach, y + reach, spread)
            if side == DETECTION
            else f"{'<' if side == UPPER_LIMIT else '>'} {rounded(y, spread)}"
            for y, reach, side in zip(data.y, self._marks.bars[:, 0], data.side, strict=True)
        ]
        shrunken = np.c_[table["shrunken"], _Z_95 * table["shrunken_sd"]]
        names = distinct_names(data)
        return Forest(names, texts, self._marks, shrunken, self._summaries, self._view)


def _text(middle: float, low: float, high: float, spread: float) -> str:
    return f"{rounded(middle, spread)} [{interval(low, high, spread)}]"


def distinct_names(data: Measurements) -> list[str]:
    """Labels that repeat, or that do once they are shortened, get the number of their row."""
    names = [shortened(name, _LONGEST_NAME) for name in data.names()]
    counts = Counter(names)
    return [
        name if counts[name] == 1 else f"{name} (row {position + 1})"
        for name, position in zip(names, data.position, strict=True)
    ]
