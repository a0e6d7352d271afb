"""Which pictures a fit has, with their labels and captions."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from lecture_models.core.account import Fit, Picture
from lecture_models.display.style import shortened
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.outputs.figures import forest
from lecture_models.models.intrinsic_scatter.outputs.figures.levels import draw_levels
from lecture_models.models.intrinsic_scatter.outputs.figures.line import LineFigure
from lecture_models.models.intrinsic_scatter.outputs.figures.marks import MOST_POINTS, has_legend
from lecture_models.models.intrinsic_scatter.outputs.figures.pooled import PooledFigure
from lecture_models.models.intrinsic_scatter.outputs.figures.shown import Shown
from lecture_models.models.pictures import Panels, axis_label

MOST_PAGES = 8  # of a forest plot. Few readers would turn more, and each takes time to draw
_LONGEST_NOTE = 40  # characters that fit along the y axis


def pictures(posterior: Posterior, fit: Fit, notable: pd.DataFrame) -> list[Picture]:
    spec, shown = posterior.spec, Shown(posterior, fit.draws, notable)
    if spec.data.numeric:
        return [_line(shown, j) for j in range(spec.data.numeric)]
    if spec.factors:
        return [_levels(shown, k) for k in range(len(spec.factors))]
    figure = PooledFigure(shown, fit.estimates.get("intercept"))
    if len(spec.data) > MOST_PAGES * forest.ROWS_ON_A_PAGE:
        return [_compact(figure)]
    pages = forest.pages(len(spec.data))
    return [_page(figure, rows, number, len(pages)) for number, rows in enumerate(pages, 1)]


def _line(shown: Shown, j: int) -> Picture:
    spec, data = shown.posterior.spec, shown.posterior.spec.data
    name, figure = data.x_names[j], LineFigure(shown, j)
    others = [*data.x_names[:j], *data.x_names[j + 1 : data.numeric]]
    moves = ["to the means of the other predictors"] if len(data.x_names) > 1 else []
    moves += [f"to {f.title(f.levels[0])}" for f in spec.factors[len(data.factors) :]]
    held = f", with every row moved along the fit {' and '.join(moves)}" if moves else ""
    bars = ", with bars that include the errors of x" if data.noisy else ""
    caption = (
        f"{data.y_title} against {data.x_titles[j]}{held}. The two darker bands hold the line with "
        "68% and 95% probability, and the palest holds a new object's true value with 95%. "
        f"Residuals are below{bars}."
    )
    panels = Panels(
        figure.draw,
        axis_label(name, data.units.get(name), is_log=data.logged[j]),
        _y_label(data),
        y_note=_adjusted_for([*others, *(factor.name for factor in spec.factors)]),
        residuals=figure.draw_residuals,
        predictor=name,
    )
    file_name = f"fit-{j + 1}" if data.numeric > 1 else "fit"
    return Picture(file_name, " ".join([caption, *_asides(shown)]), panels, (6.4, 5.1))


def _levels(shown: Shown, k: int) -> Picture:
    spec, data = shown.posterior.spec, shown.posterior.spec.data
    name, others = spec.factors[k].name, [*spec.factors[:k], *spec.factors[k + 1 :]]
    firsts = " and ".join(other.title(other.levels[0]) for other in others)
    held = f", with every row moved along the fit to {firsts}" if others else ""
    caption = (
        f"{data.y_title} at each level of {name}{held}. The bands hold each level's mean with 68% "
        "and 95% probability."
    )
    panels = Panels(
        partial(draw_levels, shown, k),
        axis_label(name),
        _y_label(data),
        y_note=_adjusted_for([other.name for other in others]),
        predictor=name,
    )
    return Picture(f"levels-{k + 1}", " ".join([caption, *_asides(shown)]), panels)


def _page(figure: PooledFigure, rows: slice, number: int, count: int) -> Picture:
    data, levels = figure.shown.posterior.spec.data, figure.shown.colours
    caption = (
        "Each row's value and its shrunken estimate, with 95% intervals; below them, the overall "
        "mean and the range in which a new one's true value would lie."
    )
    note = f"rows {rows.start + 1} to {rows.stop} of {len(data)}" if count > 1 else ""
    if note:
        caption = f"Page {number} of {count}, with {note}. {caption} All pages have one scale."
    return Picture(
        f"forest-{number}" if number > 1 else "forest",
        " ".join([caption, *_asides(figure.shown, rows)]),
        Panels(partial(figure.draw_page, rows), _y_label(data), "", y_note=note),
        forest.page_size(rows, len(levels.levels) if levels and has_legend(levels) else 0),
    )


def _compact(figure: PooledFigure) -> Picture:
    data = figure.shown.posterior.spec.data
    bars = " with its 95% interval" if len(data) <= MOST_POINTS else ""
    caption = (
        f"The value of each of the {len(data):,} rows{bars}, from the most precise at the top. The "
        "dark band holds the overall mean, and the pale one a new row's true value, each with 95% "
        "probability."
    )
    panels = Panels(figure.draw_compact, _y_label(data), "rows, from the most precise")
    return Picture("forest", " ".join([caption, *_asides(figure.shown)]), panels, (6.4, 6.4))


def _y_label(data: Measurements) -> str:
    return axis_label(data.y_name, data.units.get(data.y_name), is_log=data.logged[-1])


def _adjusted_for(names: Sequence[str]) -> str:
    if not names:
        return ""
    note = f"adjusted for {', '.join(shortened(name, 25) for name in names)}"
    return note if len(note) <= _LONGEST_NOTE else f"adjusted for {len(names)} other predictors"


def _asides(shown: Shown, rows: slice | None = None) -> Iterator[str]:
    """On the marks of all the rows, or of those on one page."""
    spec = shown.posterior.spec
    data = spec.data if rows is None else spec.data.take(rows)
    is_large = len(data) > MOST_POINTS
    if is_large:
        which = "The detections among the" if data.censored else "The"
        yield f"{which} {len(data):,} rows are drawn as a density, darker where there are more."
        if len(shown.notable):
            yield "The rows that are most outlying, or that sway the fit, are also drawn singly."
    if limits := np.count_nonzero(data.readings[-1].side):
        shared = ", and those that lie close together share one" if is_large else ""
        yield f"Arrows are limits ({limits:,}){shared}."
    if np.any(data.side != data.readings[-1].side):
        yield "A value under twice its error is fitted as it is, but is drawn as an arrow."
    if shown.notable["outlying"].any() and (rows is None or shown.outlying[rows].any()):
        yield f"Rings mark rows that are {'probably outliers' if spec.outliers else 'outlying'}."
    if levels := shown.colours:
        yield f"The colours tell {levels.name} apart{'' if has_legend(levels) else ', and repeat'}."
    if vague := np.count_nonzero(~spec.scaled.is_well_measured(data)):
        yield (
            f"Rows with far larger errors ({vague:,}) do not set the axes, and a diamond at the "
            "edge marks any that lies off them."
        )
