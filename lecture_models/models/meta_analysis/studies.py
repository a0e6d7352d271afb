"""From the columns that papers report to each study's effect size, refusing what is impossible."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from lecture_models import tables
from lecture_models.core.errors import DataError
from lecture_models.models.fields import column_names, numbers_or_constant
from lecture_models.models.intrinsic_scatter.data.error_forms import bars, read_form
from lecture_models.models.meta_analysis import measures
from lecture_models.models.meta_analysis.measures import OF_COUNTS, SCALES, Arm, Effects, Scale
from lecture_models.tables import Column

if TYPE_CHECKING:
    from lecture_models.models.meta_analysis import MetaAnalysis

_GIVEN = [("y", "y_err"), ("y", "y_var"), ("y",)]
_TWO_BY_TWO = [("ai", "bi", "ci", "di"), ("ai", "n1i", "ci", "n2i")]
_MEANS = [("m1i", "sd1i", "n1i", "m2i", "sd2i", "n2i")]
ROUTES: dict[str | None, list[tuple[str, ...]]] = {
    None: [*_GIVEN],
    "RR": [*_TWO_BY_TWO, *_GIVEN],
    "OR": [*_TWO_BY_TWO, *_GIVEN],
    "RD": [*_TWO_BY_TWO, *_GIVEN],
    "HR": [*_GIVEN],
    "MD": [*_MEANS, *_GIVEN],
    "SMD": [*_MEANS, *_GIVEN],
    "ZCOR": [("ri", "ni")],
    "PLO": [("xi", "ni")],
}
"""The sets of arguments that each measure can be computed from."""
_MOST_COUNT = 1e12
_LOPSIDED = 0.25  # of a log interval's width: how far its estimate may lie from its middle


@dataclass(frozen=True, eq=False)
class Studies:
    """Each array has one entry for every row of the table, even a row that is left out."""

    scale: Scale
    arguments: Mapping[str, Any]
    """The line's `y`, and its errors."""
    shown: Mapping[str, tuple[str, list[np.ndarray]]] = field(default_factory=dict)
    """Columns for a forest plot, by heading: a format, and the numbers that fill it."""
    cells: np.ndarray | None = None
    """The counts as they were given, of shape (cell, row), if there are any."""
    smallness: np.ndarray | None = None
    """What each standard error goes as, from the study's size alone."""
    sources: str = ""
    """The columns with an empty cell, among those that the effects were computed from."""

    def has_zero(self, positions: np.ndarray) -> np.ndarray:
        """Whether each of these rows has a count of 0, and so had ½ added to its cells."""
        if self.cells is None:
            return np.zeros(len(positions), bool)
        return (self.cells[:, positions] == 0).any(axis=0)


def read_studies(given: MetaAnalysis) -> Studies:
    measure = _measure(given.measure)
    route = _route(given, measure)
    if "y" in route:
        return _from_estimates(given, measure)
    assert measure is not None
    first = tables.numbers(given.table, getattr(given, route[0]), route[0])
    rest = (
        numbers_or_constant(given.table, getattr(given, role), role, len(first.values))
        for role in route[1:]
    )
    columns = dict(zip(route, [first, *rest], strict=True))
    tables.complete_rows(list(columns.values()))
    if measure in OF_COUNTS:
        found = _from_counts(measure, columns)
    else:
        found = _from_correlations(columns) if measure == "ZCOR" else _from_means(measure, columns)
    gappy = (repr(column.name) for column in columns.values() if np.isnan(column.values).any())
    return replace(found, sources=" or ".join(gappy))


def _measure(given: Any) -> str | None:
    if given is not None and str(given).strip().upper() not in SCALES:
        raise DataError(f"measure is {given!r}. Give one of {', '.join(SCALES)}.")
    return None if given is None else str(given).strip().upper()


def _route(given: MetaAnalysis, measure: str | None) -> tuple[str, ...]:
    known = dict.fromkeys(role for routes in ROUTES.values() for route in routes for role in route)
    present = [role for role in known if getattr(given, role) is not None]
    for route in ROUTES[measure]:
        if set(route) == set(present):
            return route
    wanted = "; or ".join(", ".join(route) for route in ROUTES[measure])
    subject = f"The measure {measure}" if measure else "With no measure, a meta-analysis"
    others = [k for k, routes in ROUTES.items() if set(present) in map(set, routes) and k]
    hint = f" For those, give the measure {' or '.join(others)}." if others else ""
    raise DataError(f"{subject} takes {wanted}. It was given {', '.join(present) or 'none'}.{hint}")


def _computed(scale: Scale, like: Column, effects: Effects, **rest: Any) -> Studies:
    """The errors go in as bars, in which the line seeks no tie to the values."""
    y, error = (Column(scale.analysed, v, like.rows) for v in (effects[0], np.sqrt(effects[1])))
    return Studies(scale, {"y": y, "y_err": bars(error, error)}, **rest)


def _require_count(column: Column, least: int) -> None:
    is_whole = (column.values % 1 == 0) & (least <= column.values) & (column.values <= _MOST_COUNT)
    column.require(is_whole, f"is not a count of {least} or more", "Give a whole number.")


def _from_counts(measure: str, columns: dict[str, Column]) -> Studies:
    for role, column in columns.items():
        _require_count(column, 1 if role.startswith("n") else 0)
    roles, cells = list(columns), []
    for first, second in zip(roles[::2], roles[1::2], strict=True):
        events, other = columns[first], columns[second]
        rest = other.values - events.values if second.startswith("n") else other.values
        fault, remedy = f"is more than its total in '{other.name}'", "Are the columns swapped?"
        events.require(~(rest < 0), fault, remedy)
        fault = f"and the 0 in '{other.name}' leave an arm with nobody in it"
        events.require(events.values + rest != 0, fault, "--where leaves such rows out.")
        cells += [events.values, rest]
    counts = np.array(cells)
    if SCALES[measure].is_ratio and not np.nansum(counts[::2]):
        raise DataError("No study has an event, so there is no ratio. Give the measure RD.")
    totals = counts[::2] + counts[1::2]
    headings = ["Events"] if len(totals) == 1 else ["Treated", "Control"]
    pairs = zip(headings, counts[::2], totals, strict=True)
    return _computed(
        SCALES[measure],
        columns[roles[0]],
        OF_COUNTS[measure](*measures.corrected(counts)),
        shown={heading: ("{:.0f}/{:.0f}", numbers) for heading, *numbers in pairs},
        cells=counts,
        smallness=np.sqrt(np.sum(1 / totals, axis=0)),
    )


def _from_means(measure: str, columns: dict[str, Column]) -> Studies:
    for arm in "12":
        _require_count(columns[f"n{arm}i"], 2)
        sd = columns[f"sd{arm}i"]
        sd.require(sd.values >= 0, "is negative", "Give the arm's standard deviation.")
    one, two = (Arm(*(columns[f"{k}{arm}i"].values for k in ("m", "sd", "n"))) for arm in "12")
    fault, remedy = "leaves both arms with no spread", "--where leaves such rows out."
    columns["sd1i"].require(one.sd + two.sd != 0, fault, remedy)
    formula = measures.mean_difference if measure == "MD" else measures.standardised_mean_difference
    style = "{:.4g} ({:.3g}), {:.0f}"
    return _computed(
        SCALES[measure],
        columns["m1i"],
        formula(one, two),
        shown={"Treated\nmean (sd), n": (style, [*one]), "Control\nmean (sd), n": (style, [*two])},
        smallness=np.sqrt(1 / one.size + 1 / two.size),
    )


def _from_correlations(columns: dict[str, Column]) -> Studies:
    r, size = columns["ri"], columns["ni"]
    r.require(np.abs(r.values) < 1, "is not between −1 and 1", "Give a correlation.")
    _require_count(size, 4)
    effects = measures.fishers_z(r.values, size.values)
    return _computed(SCALES["ZCOR"], r, effects, shown={"n": ("{:.0f}", [size.values])})


def _from_estimates(given: MetaAnalysis, measure: str | None) -> Studies:
    assert given.y is not None
    y, _ = tables.bounded_numbers(given.table, given.y, "y")
    scale = SCALES[measure] if measure else Scale(y.name, y.name)
    as_given = Studies(scale, {"y": given.y, "y_err": given.y_err, "y_var": given.y_var})
    names = {name.casefold() for name in column_names(given.table)}
    form = read_form(given.y_err, names, "y_err")
    if form.kind == "interval":
        y = tables.numbers(given.table, given.y, "y")
        low, high = (
            numbers_or_constant(given.table, c, "y_err", len(y.values)) for c in form.columns
        )
        return _from_limits(scale, y, low, high, form.level, is_stated=measure is not None)
    if scale.is_ratio and not (y.values <= 0).any():
        raise DataError(
            f"All of '{y.name}' is above zero, so it may hold each {scale.name} or its logarithm. "
            "For ratios, give their limits as interval(LOW, HIGH). For logs, leave out measure."
        )
    return as_given


def _from_limits(
    scale: Scale, y: Column, low: Column, high: Column, level: float, *, is_stated: bool
) -> Studies:
    """The standard error is from the interval's width, on the scale of the analysis."""
    tables.complete_rows([y, low, high])
    if scale.is_ratio:
        for column in y, low, high:
            remedy = "Give the ratio itself, with all its digits. For logs, leave out measure."
            column.require(column.values > 0, f"is not a {scale.name}", remedy)
    low.require(
        ~(low.values >= high.values), f"is not below '{high.name}'", "Give the lower first."
    )
    outside = (y.values < low.values) | (y.values > high.values)
    y.require(~outside, f"is not between '{low.name}' and '{high.name}'", "Are the columns right?")
    if not is_stated and _are_ratios(y.values, low.values, high.values):
        raise DataError(
            f"The limits of '{y.name}' are even on a log scale, as a ratio's are. Give the "
            "measure: HR, RR or OR for a ratio, or MD to pool the values as they stand."
        )
    value, bottom, top = (scale.forward(column.values) for column in (y, low, high))
    fault, remedy = "lies far from the middle of its limits", "Check the row against its source."
    y.require(~(np.abs(value - (bottom + top) / 2) > _LOPSIDED * (top - bottom)), fault, remedy)
    error = (top - bottom) / (2 * ndtri((1 + level) / 2))
    return _computed(scale, y, (value, error**2))


def _are_ratios(y: np.ndarray, low: np.ndarray, high: np.ndarray) -> bool:
    if (low <= 0).any():
        return False
    as_ratios, as_they_stand = np.abs(y - np.sqrt(low * high)), np.abs(y - (low + high) / 2)
    return bool(np.nansum(as_ratios) < np.nansum(as_they_stand) / 2)


def correction_note(studies: Studies, names: list[str], positions: np.ndarray) -> list[str]:
    if not (rows := list(compress(names, studies.has_zero(positions)))):
        return []
    return [f"½ was added to every cell of each study that has a zero: {'; '.join(rows)}."]
