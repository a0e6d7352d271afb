"""From checked rows and a user's choices to a `Spec`, and to those that it is compared with."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lecture_models.core.errors import DataError, require_positive
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.points import read_pivot
from lecture_models.models.intrinsic_scatter.data.scaled import Scaled
from lecture_models.models.intrinsic_scatter.spec.choices import Choices
from lecture_models.models.intrinsic_scatter.spec.departures import Bend, ScatterTrend
from lecture_models.models.intrinsic_scatter.spec.errors import Errors
from lecture_models.models.intrinsic_scatter.spec.groups import Groups
from lecture_models.models.intrinsic_scatter.spec.line import WIDTH, Line, cautious_width
from lecture_models.models.intrinsic_scatter.spec.outliers import Outliers
from lecture_models.models.intrinsic_scatter.spec.population import Population
from lecture_models.models.intrinsic_scatter.spec.priors import Cauchy, Fixed, Prior, read_prior
from lecture_models.models.intrinsic_scatter.spec.rules import objection
from lecture_models.models.intrinsic_scatter.spec.scatter import Scatter
from lecture_models.models.intrinsic_scatter.spec.spec import Spec
from lecture_models.models.intrinsic_scatter.spec.window import Limits, Selection

_LECTURE = Cauchy(0.0, 1.0)


def assemble(data: Measurements, given: Choices, population: Population | None = None) -> Spec:
    """`population` is that of these rows, if it has been fitted already."""
    require_positive(a0=given.a0, b0=given.b0)
    if given.prior not in ("scaled", "lecture"):
        raise DataError(f"prior is {given.prior!r}. Give 'scaled' or 'lecture'.")
    scaled = Scaled.of(data)
    line, scatter = _line_and_scatter(scaled, given)
    errors = Errors.of(scaled, 0.0 if given.outliers else scatter.constants.get("scatter"))
    bend = Bend.of(scaled, given.bend, "bend")
    trend = ScatterTrend.of(scaled, given.scatter_trend, "scatter_trend")
    departs = bool(bend or trend)
    return accepted(
        Spec(
            scaled=scaled,
            choices=given,
            population=population
            or Population.of(scaled, errors, given.components, departs=departs),
            line=line,
            bend=bend,
            groups=Groups.of(scaled, is_factor=given.group is None),
            scatter_trend=trend,
            scatter=scatter,
            outliers=Outliers.of(scaled) if given.outliers else None,
            errors=errors,
            limits=Limits.of(data),
            selection=Selection() if data.threshold else None,
        )
    )


def accepted(spec: Spec) -> Spec:
    if reason := objection(spec):
        raise DataError(reason)
    return spec


def without(spec: Spec, positions: Sequence[int]) -> Spec:
    """The model of the rows at other positions. Its default priors are scaled to those alone."""
    rest = spec.data.take(~np.isin(spec.data.position, positions))
    line, scatter = _line_and_scatter(Scaled.of(rest), spec.choices)
    return accepted(replace(spec.on(rest), line=line, scatter=scatter))


def _line_and_scatter(scaled: Scaled, given: Choices) -> tuple[Line, Scatter]:
    usual = _LECTURE if given.prior == "lecture" else None
    intercept = read_prior(given.intercept_prior, "intercept_prior") or usual
    slopes = [prior or usual for prior in _slope_priors(given.slope_prior, scaled.data)]
    width = WIDTH if given.a0 or given.b0 else cautious_width(scaled, [intercept, *slopes])
    line = Line.of(scaled, read_pivot(given.pivot, scaled.data), intercept, slopes, width)
    return line, _scatter(scaled, line, given)


def _slope_priors(given: Any, data: Measurements) -> list[Prior | None]:
    """One for all stands for the numeric predictors, if there are any: their units are not y's."""
    items = list(given) if isinstance(given, list | tuple | np.ndarray) else [given]
    priors, count = [read_prior(item, "slope_prior") for item in items], len(data.x_names)
    if any(priors) and not count:
        raise DataError("The fit has no predictor, so it takes no slope_prior.")
    if len(priors) == 1:
        priors *= data.numeric or count
    if len(priors) not in (data.numeric, count):
        raise DataError(
            f"There are {len(priors)} of slope_prior for {count} of x. Give one for all, or one "
            "for each in the same order, with 'default' for one that you do not state."
        )
    return priors + [None for _ in range(count - len(priors))]


def _scatter(scaled: Scaled, line: Line, given: Choices) -> Scatter:
    stated = read_prior(given.scatter_prior, "scatter_prior")
    if stated and (given.a0 or given.b0):
        raise DataError("a0 and b0 state an Inv-Gamma prior. Give them or scatter_prior, not both.")
    if stated:
        return Scatter.stated(scaled, stated)
    if given.a0 or given.b0 or given.prior == "lecture":
        return Scatter.inv_gamma(scaled, given.a0, given.b0)
    return Scatter.scaled_to(scaled, line)


def with_default_priors(spec: Spec) -> Spec:
    """What the user has fixed stays fixed."""
    height, *slopes = (p if isinstance(p, Fixed) else None for p in spec.line.priors)
    line = Line.of(
        spec.scaled, spec.line.pivot, height, slopes, cautious_width(spec.scaled, spec.line.priors)
    )
    scatter = spec.scatter if spec.scatter.constants else Scatter.scaled_to(spec.scaled, line)
    return replace(spec, line=line, scatter=scatter)


def other_priors(spec: Spec) -> dict[str, Spec]:
    """The model under priors that another careful person might have chosen, by description."""
    others, default = {}, with_default_priors(spec)
    if default.parameters != spec.parameters:
        others["the default priors"] = default
    for role, part in spec.parts.items():
        for name, other in part.alternatives().items():
            changed: dict[str, Any] = {role: other}
            others[name] = replace(spec, **changed)
    return {name: other for name, other in others.items() if not objection(other)}
