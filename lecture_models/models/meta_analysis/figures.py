"""A meta-analysis as pictures: the forest, the funnel, and the effect with each study left out."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from lecture_models.core.account import Picture
from lecture_models.display import digits
from lecture_models.display.style import ANSWER, INK, shortened
from lecture_models.models.intrinsic_scatter.outputs.figures.captions import MOST_PAGES
from lecture_models.models.intrinsic_scatter.outputs.figures.forest import ROWS_ON_A_PAGE, pages
from lecture_models.models.intrinsic_scatter.outputs.figures.pooled import distinct_names
from lecture_models.models.meta_analysis.axis import set_effect_axis
from lecture_models.models.meta_analysis.forest import HEADROOM, Entry, Forest
from lecture_models.models.meta_analysis.measures import Scale
from lecture_models.models.meta_analysis.pooling import Interval, Pooled, Pooling
from lecture_models.models.meta_analysis.studies import Studies
from lecture_models.models.pictures import Panels, axis_label

_Z_95 = float(ndtri(0.975))
_WIDEST = 2.5  # usual standard errors: a wider study's interval ends in an arrow
_LEAST_TO_LEAVE_OUT = 3


def pictures(pooling: Pooling, studies: Studies, of_the_line: Sequence[Picture]) -> list[Picture]:
    """The line's own stand in for a forest that is too long, and show the numeric moderators."""
    data, is_long = pooling.data, len(pooling.data) > MOST_PAGES * ROWS_ON_A_PAGE
    found = [] if is_long else [*_forest(pooling, studies)]
    found += [*of_the_line] if is_long or data.numeric else []
    found.append(_funnel(pooling))
    count = len(data.groups.levels) if data.groups else len(data)
    if not pooling.subgroups and count >= _LEAST_TO_LEAVE_OUT and not is_long:
        found.append(_left_out(pooling))
    return found


def _label(scale: Scale) -> str:
    return axis_label(scale.name) + (" (log scale)" if scale.is_ratio else "")


def _view(scale: Scale, low: float, high: float) -> tuple[float, float]:
    """From ends on the scale of the analysis."""
    margin = 0.04 * (high - low)
    _, low, high = Interval(low, *np.clip([low - margin, high + margin], -1e300, 1e300)).reported(
        scale
    )
    return (max(low, 1e-12), min(high, 1e12)) if scale.is_ratio else (low, high)


def _text(interval: Interval, spread: float) -> str:
    """With the digits of `spread`, so that lines align, unless a ratio would show as 0."""
    least = interval.low > 0 and interval.low < spread / 10
    middle, low, high = (
        digits.rounded(v, min(spread, 10 * v) if least else spread) for v in interval
    )
    return f"{middle} [{low}, {high}]".replace("-", "−")


# The forest.


def _forest(pooling: Pooling, studies: Studies) -> Iterator[Picture]:
    scale, data = pooling.scale, pooling.data.as_measured()
    reach = _Z_95 * np.sqrt(data.y_var)
    shown = np.minimum(reach, _WIDEST * np.median(reach))
    ends = [*(data.y - shown), *(data.y + shown), *(end for p in pooling.pooled for end in p.mean)]
    ends += [] if scale.null is None else [scale.forward(scale.null)]
    first = ["Effect", shortened(pooling.groups.name, 14)] if pooling.groups else ["Study"]
    name = scale.name.capitalize() if scale.is_named and len(scale.name) < 16 else "Estimate"
    headings = Entry("heading", [*first, *studies.shown], ["Weight", f"{name}\n[95% interval]"])
    reference = None if pooling.subgroups else pooling.pooled[0].mean.reported(scale).middle
    entries = [*_entries(pooling, studies)]
    forest = Forest(headings, entries, scale, _view(scale, min(ends), max(ends)), reference)
    caption = (
        f"Each study's {scale.name} with its 95% confidence interval, and a square as large as "
        f"its weight. A diamond is a pooled effect{pooling.where} with its 95% credible interval"
    )
    if any(entry.kind == "prediction" for entry in entries):
        caption += ", and a bar is where the true effect of a new study would lie"
    parts = pages(len(entries))
    for number, rows in enumerate(parts, 1):
        page = f"Page {number} of {len(parts)}. " if len(parts) > 1 else ""
        panels = Panels(partial(forest.draw, rows), _label(scale), "", headroom=HEADROOM)
        yield Picture(
            f"forest-{number}", f"{page}{caption}.", panels, forest.size(rows), can_narrow=False
        )


def _entries(pooling: Pooling, studies: Studies) -> Iterator[Entry]:
    scale, data, weights = pooling.scale, pooling.data.as_measured(), pooling.weights
    reach, names = _Z_95 * np.sqrt(data.y_var), distinct_names(data)
    intervals = [
        Interval(y, y - r, y + r).reported(scale) for y, r in zip(data.y, reach, strict=True)
    ]
    bars = [
        i.middle - i.low for i in (*intervals, *(p.mean.reported(scale) for p in pooling.pooled))
    ]
    spread = float(np.median(bars))
    spread = min(spread, 0.5) if scale.is_transformed else spread  # two decimals are the custom

    def study(i: int) -> Entry:
        at = data.position[i]
        cells = [
            style.format(*(v[at] for v in numbers)) for style, numbers in studies.shown.values()
        ]
        if groups := pooling.groups:
            cells.insert(0, shortened(groups.levels[groups.codes[i]], 20))
        name = names[i] + (" *" if pooling.p_outlier[i] > 1 / 2 else "")
        right = [f"{weights[i]:.1%}", _text(intervals[i], spread)]
        return Entry("study", [name, *cells], right, intervals[i], weights[i] / weights.max())

    def summaries(pooled: Pooled, weight: float) -> Iterator[Entry]:
        mean, new = pooled.mean.reported(scale), pooled.new.reported(scale)
        name = "Subgroup" if pooled.level is not None else "Pooled"
        name += " effect †" if pooling.where else " effect"
        yield Entry("pooled", [name], [f"{weight:.1%}", _text(mean, spread)], mean)
        if pooling.has_heterogeneity:
            ends = _text(new, spread).partition(" ")[2]
            yield Entry("prediction", ["Prediction interval"], ["", ends], new)

    factor = pooling.subgroups
    for code, pooled in enumerate(pooling.pooled):
        rows = np.flatnonzero(factor.codes == code) if factor else np.arange(len(data))
        if factor:
            yield Entry("heading", [shortened(f"{factor.name}: {pooled.level}", 34)])
        yield from map(study, rows.tolist())
        yield from summaries(pooled, weights[rows].sum())
    if pooling.tau and pooling.i2:
        tau, share = pooling.tau.texts()[0], pooling.i2.texts()[0]
        kind = "Residual" if factor or data.numeric else "Heterogeneity"
        yield Entry("note", [f"{kind}: τ = {tau}, I² = {share}%"])
    if pooling.where:
        yield Entry("note", [shortened(f"† Fitted{pooling.where}", 80)])
    if (pooling.p_outlier > 1 / 2).any():
        yield Entry("note", ["* Probably an outlier"])


# The funnel.


def _funnel(pooling: Pooling) -> Picture:
    has_moderators = bool(pooling.subgroups or pooling.where)
    subject = "distance from its fitted value" if has_moderators else pooling.scale.name
    caption = (
        f"Each study's {subject} against its standard error. With no heterogeneity, 95% of the "
        "studies would lie in the dark funnel"
        f"{'; with the median τ, in the pale one' if pooling.tau else ''}. A lopsided cloud means "
        "that small studies differ from large ones."
    )
    scale = pooling.scale
    xlabel = _label(scale) if scale.is_ratio else axis_label(scale.analysed)
    xlabel = f"residual {axis_label(scale.analysed)}" if has_moderators else xlabel
    panels = Panels(partial(_draw_funnel, pooling, has_moderators), xlabel, "standard error")
    return Picture("funnel", caption, panels)


def _draw_funnel(pooling: Pooling, has_moderators: bool, axes: Any) -> None:
    data, scale = pooling.data.as_measured(), pooling.scale
    effect, centre, error = data.y, pooling.pooled[0].mean.middle, np.sqrt(data.y_var)
    if has_moderators:
        effect, centre = pooling.residuals, 0.0
    if has_moderators or not scale.is_ratio:
        scale = Scale("", "", null=None)
    heights = np.linspace(0, 1.06 * error.max(), 50)
    for tau in [0.0, pooling.tau.middle] if pooling.tau else [0.0]:
        reach = _Z_95 * np.hypot(heights, tau)
        ends = scale.back(centre - reach), scale.back(centre + reach)
        axes.fill_betweenx(heights, *ends, color=ANSWER, alpha=0.13, linewidth=0)
    axes.axvline(scale.back(centre), color=ANSWER, linewidth=1)
    size = float(np.clip(60 / np.sqrt(len(data)), 1, 5))
    axes.plot(scale.back(effect), error, "o", color=INK, markersize=size, markeredgewidth=0)
    half = max(np.abs(effect - centre).max(), reach[-1])
    set_effect_axis(axes, scale, _view(scale, centre - half, centre + half))
    axes.set_ylim(heights[-1], 0)


# Each study left out.


def _left_out(pooling: Pooling) -> Picture:
    scale, table, whole = pooling.scale, pooling.without_each, pooling.pooled[0].mean
    view = _view(scale, min(table["low"].min(), whole.low), max(table["high"].max(), whole.high))
    intervals = [Interval(*row).reported(scale) for row in table.to_numpy()]
    names = list(table.index) if pooling.data.groups else distinct_names(pooling.data)
    most, overall = int((table["middle"] - whole.middle).abs().argmax()), whole.reported(scale)
    caption = (
        f"The pooled {scale.name}{pooling.where} with each of the {len(table)} studies left out in "
        f"turn, and its 95% interval. It moves most without {names[most]}: from "
        f"{overall.texts()[0]} to {intervals[most].texts()[0]}."
    )
    if len(table) >= ROWS_ON_A_PAGE:
        draw = partial(_draw_unnamed, intervals, scale, view, overall.middle)
        return Picture("left-out", caption, Panels(draw, _label(scale), "study left out, in order"))
    spread = overall.middle - overall.low
    entries = [
        Entry("study", [shortened(name, 36)], [_text(interval, spread)], interval)
        for name, interval in zip(names, intervals, strict=True)
    ]
    entries.append(Entry("pooled", ["All studies"], [_text(overall, spread)], overall))
    headings = Entry("heading", ["Left out"], ["Pooled\n[95% interval]"])
    forest, rows = Forest(headings, entries, scale, view, overall.middle), slice(None)
    panels = Panels(partial(forest.draw, rows), _label(scale), "", headroom=HEADROOM)
    return Picture("left-out", caption, panels, forest.size(rows), can_narrow=False)


def _draw_unnamed(
    intervals: Sequence[Interval], scale: Scale, view: tuple[float, float], whole: float, axes: Any
) -> None:
    (middle, low, high), places = np.transpose(intervals), np.arange(1, len(intervals) + 1)
    axes.hlines(places, low, high, color=ANSWER, alpha=0.4, linewidth=0.8)
    axes.plot(middle, places, "s", color=INK, markersize=2)
    axes.axvline(whole, color=ANSWER, linewidth=0.7, linestyle=":")
    set_effect_axis(axes, scale, view)
    axes.set_ylim(len(intervals) + 1, 0)
