"""The line against one predictor, and its residuals."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lecture_models.core.draws import spread_points
from lecture_models.core.problem import Point
from lecture_models.display.style import ACCENT, ANSWER
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.outputs.figures.density import one_in_each_cell
from lecture_models.models.intrinsic_scatter.outputs.figures.marks import (
    MOST_POINTS,
    draw_rows,
    fit_view,
    name_colours,
)
from lecture_models.models.intrinsic_scatter.outputs.figures.shown import Shown
from lecture_models.models.intrinsic_scatter.outputs.prediction import bands, line_at

_OVERHANG = 0.06  # how far the line runs past the rows, as a share of their range


@dataclass(frozen=True, eq=False)
class LineFigure:
    """Against predictor `j`. Each row is moved along the fit to the means of the others."""

    shown: Shown
    j: int

    def draw(self, axes: Any) -> None:
        data, is_other = self.shown.data, self._is_other
        x_err = np.sqrt(data.x_var[:, self.j]) if data.noisy else None
        y_err = error_after(data, np.where(is_other, self._slopes, 0.0))
        self._draw(axes, np.zeros(len(self._grid)), self._y, x_err, y_err)
        if data.threshold:
            self._draw_thresholds(axes)
        name_colours(axes, self.shown.colours)

    def draw_residuals(self, axes: Any) -> None:
        data, line = self.shown.data, self._bands[0]["median"]
        x = data.x[:, self.j]
        beyond = x - x.clip(self._grid[0], self._grid[-1])
        fitted = np.interp(x, self._grid, line) + self._slopes[:, self.j] * beyond
        axes.set_ymargin(0.15)  # the panel is low, and must have room for a ring
        self._draw(axes, line, self._y - fitted, None, error_after(data, self._slopes))

    def _draw(
        self,
        axes: Any,
        base: np.ndarray,
        y: np.ndarray,
        x_err: np.ndarray | None,
        y_err: np.ndarray,
    ) -> None:
        """The bands less `base`, and the rows at `y`."""
        grid, (line, new) = self._grid, self._bands
        for label, low, high, alpha in (
            ("line, 68%", line["q16"], line["q84"], 0.4),
            ("line, 95%", line["q2_5"], line["q97_5"], 0.22),
            ("new object, 95%", new["q2_5"], new["q97_5"], 0.09),
        ):
            style = {"color": ANSWER, "alpha": alpha, "linewidth": 0, "label": label}
            axes.fill_between(grid, low - base, high - base, **style)
        if len(y) > MOST_POINTS:  # the density covers the band
            for edge in new["q2_5"], new["q97_5"]:
                axes.plot(grid, edge - base, "--", color=ANSWER, linewidth=0.8, zorder=3)
        axes.plot(grid, line["median"] - base, color=ANSWER, linewidth=1.3, zorder=3, gid="line")
        marks = self.shown.marks(self.shown.data.x[:, self.j], y, x_err, y_err)
        axes.set_xmargin(0)
        fit_view(axes, replace(marks, bars=marks.bars * (0, 1)))
        draw_rows(axes, marks)

    def _draw_thresholds(self, axes: Any) -> None:
        data = self.shown.data
        assert data.threshold is not None
        readings = (*data.readings[:-1], data.threshold)
        cut = replace(data, readings=readings, side=data.threshold.side).as_measured()
        places = np.c_[data.x[:, self.j], cut.y + self._y - data.y]
        if len(data) > MOST_POINTS:
            places = places[one_in_each_cell(axes, places)]
        axes.plot(*places.T, "_", color=ACCENT, label="selection threshold")

    @property
    def _is_other(self) -> np.ndarray:
        return np.arange(len(self.shown.data.x_names)) != self.j

    @cached_property
    def _points(self) -> Point:
        return spread_points(self.shown.draws, 4000)

    @cached_property
    def _medians(self) -> Point:
        """As one draw."""
        return {k: np.median(v, axis=0, keepdims=True) for k, v in self._points.items()}

    @cached_property
    def _slopes(self) -> np.ndarray:
        """Of shape (row, predictor), since a line that bends has another slope at each row."""
        x, bend = self.shown.data.x, self.shown.posterior.spec.bend
        slopes = np.repeat(self._medians["slope"], len(x), axis=0)
        if bend:
            slopes[:, bend.places] += 2 * self._medians["bend"] * (x[:, bend.places] - bend.centre)
        return slopes

    @cached_property
    def _y(self) -> np.ndarray:
        data, spec = self.shown.data, self.shown.posterior.spec
        moved = np.where(self._is_other, spec.scaled.centre, data.x)
        [rise] = line_at(spec, self._medians, data.x) - line_at(spec, self._medians, moved)
        return data.y - rise - self.shown.level_offsets

    @cached_property
    def _grid(self) -> np.ndarray:
        data = self.shown.data
        x = data.x[self.shown.posterior.spec.scaled.is_well_measured(data), self.j]
        overhang = _OVERHANG * np.ptp(x)
        return np.linspace(x.min() - overhang, x.max() + overhang, 30)

    @cached_property
    def _bands(self) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        spec = self.shown.posterior.spec
        at = np.where(self._is_other, spec.scaled.centre, self._grid[:, np.newaxis])
        return bands(spec, self._points, at)


def error_after(data: Measurements, slopes: np.ndarray) -> np.ndarray:
    """The sd of each row's error in y − slopes · x. `slopes` has the shape of `data.x`."""
    if not data.noisy:
        return np.sqrt(data.y_var)
    weights = [*-slopes.T, 1.0]
    variance = data.y_var + np.sum(data.x_var * slopes**2, axis=1)
    for a, b in data.correlations:
        variance = variance + 2 * weights[a] * weights[b] * data.covariance(a, b)
    return np.sqrt(variance.clip(0))
