"""The models that are refused before any sampling, each with its reason."""

from collections.abc import Callable

import numpy as np

from lecture_models.models.intrinsic_scatter.data.measurements import DETECTION
from lecture_models.models.intrinsic_scatter.data.refusals import rounding, too_few
from lecture_models.models.intrinsic_scatter.spec.departures import has_a_middle
from lecture_models.models.intrinsic_scatter.spec.priors import Fixed, Flat, InvGammaOnSquare
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

_IMPROPER = "the posterior is improper: it has no finite total"


_APART = (
    ("groups", "outliers"),
    ("groups", "selection"),
    ("outliers", "selection"),
    ("limits", "selection"),
)
# The error in a row's log likelihood that a normal may have, where one must serve. Errors of 20%
# under a logarithm reach it only when there is no scatter.
_ROUGHEST = 0.22
_LEAST_THRESHOLD = 2.5  # errors. Below it, many of the rows are more limits than detections


def _parts_that_do_not_combine(spec: Spec) -> str | None:
    data, present = (
        spec.data,
        spec.parts.keys() - ({"limits"} if not np.any(spec.data.readings[-1].side) else set()),
    )
    names = {
        "groups": "a factor that has x errors or many levels"
        if spec.groups and spec.groups.is_factor
        else "groups"
    }
    for first, second in _APART:
        if {first, second} <= present:
            return (
                f"The line cannot have {names.get(first, first)} and {second} together. Choose one."
            )
    if spec.selection and data.correlations:
        return "The line cannot have selection and correlated errors together. Choose one."
    if spec.groups and spec.population and len(data.x_names) > 1:
        return "With x errors, and groups or a factor, the line takes one predictor."
    return None


def _curves_that_must_be_normal(spec: Spec) -> str | None:
    if spec.errors.compromise > _ROUGHEST:
        other = "groups or a large factor" if spec.groups else "correlated errors"
        other = "this selection" if spec.selection else other
        return (
            f"With {other}, each error must be nearly normal on the fitted scale, and these are "
            "too large, too unequal or too closely tied to their values for that. Give them in "
            "dex, or mark the faintest rows as limits. bars(e, e) takes a column e with no tie."
        )
    return None


def _threshold_in_the_noise(spec: Spec) -> str | None:
    cut = spec.data.threshold
    if cut and cut.is_log and np.median(cut.value - _LEAST_THRESHOLD * cut.sd) < 0:
        return (
            f"The threshold is under {_LEAST_THRESHOLD} errors above zero, which is too faint to "
            "allow for under a logarithm. Raise it, and leave out the rows that it then excludes."
        )
    return None


def _groups_that_say_nothing(spec: Spec) -> str | None:
    groups = spec.data.groups
    if groups is None or spec.groups is None:
        return None
    counts = np.bincount(groups.codes[spec.data.side == DETECTION], minlength=len(groups.levels))
    if spec.groups.is_factor and not counts.all():
        return (
            f"{groups.title(groups.levels[counts.argmin()])} has only limits, which set no offset."
        )
    if np.bincount(groups.codes).max() == 1 and (
        spec.groups.is_factor or not spec.scatter.constants
    ):
        return (
            f"No two rows share a value of '{groups.name}', so its offsets cannot be told from the "
            "scatter. To name the rows, give it as label."
        )
    return None


def _departures_that_say_nothing(spec: Spec) -> str | None:
    if spec.scatter_trend and spec.scatter.is_absent:
        return "The scatter is fixed at 0, so it can have no trend. Leave one of them out."
    if spec.bend is None:
        return None
    rows = spec.data.detections
    for name, x in zip(spec.bend.names, rows.x.T[spec.bend.places], strict=True):
        if not has_a_middle(x):
            return f"Column '{name}' has only two values, which show no bend."
    return too_few(spec.data.side, len(rows.x_names) + len(spec.bend.names))


def _flat_priors_with_outliers(spec: Spec) -> str | None:
    if spec.outliers and Flat() in (*spec.line.priors, spec.scatter.prior):
        return (
            f"If every row may be an outlier, any line is possible, so with a flat prior "
            f"{_IMPROPER}. Give a normal or a Cauchy, or leave the default."
        )
    return None


def _nothing_is_free(spec: Spec) -> str | None:
    priors = (prior for parameter in spec.parameters for prior in parameter.priors)
    if all(isinstance(prior, Fixed) for prior in priors):
        return "Every coefficient and the scatter are fixed, so there is nothing to fit. Free one."
    return None


def _negative_scatter(spec: Spec) -> str | None:
    prior = spec.scatter.prior
    if (prior.value if isinstance(prior, Fixed) else prior.form().location) < 0:
        return f"scatter_prior is {prior}, but the scatter is an sd. Give zero or more."
    return None


def _exact_rows_without_scatter(spec: Spec) -> str | None:
    exact = (spec.data.y_var == 0) & ~spec.data.x_var.any(axis=1)
    if spec.scatter.is_absent and exact.any():
        return (
            f"The scatter is fixed at 0, and {spec.data.take(exact).names()[0]} has no "
            "error either, so it has no likelihood. Give its real error, or free the scatter."
        )
    return None


def _too_few_rows_for_flat_priors(spec: Spec) -> str | None:
    if spec.scatter_decay <= 1:
        detections = len(spec.data.detections)
        return (
            f"With flat priors on the scatter and on the line, and only {detections} measured "
            f"rows, {_IMPROPER}. Give a half-normal or a half-Cauchy as scatter_prior."
        )
    return None


def _exact_rows_on_a_line(spec: Spec) -> str | None:
    """Their likelihood grows without bound as the scatter falls. Only an Inv-Gamma holds it."""
    data = spec.data
    exact_y = (data.y_var == 0) & (data.side == DETECTION)
    if not exact_y.any() or isinstance(spec.scatter.prior, Fixed | InvGammaOnSquare):
        return None
    for is_exact in exact_y, exact_y & ~data.x_var.any(axis=1):
        if not len(rows := data.take(is_exact)):
            continue
        columns = ~rows.x_var.any(axis=0) if rows.noisy else np.ones(len(rows.x_names), bool)
        residuals, freedom = spec.line.least_squares(rows, columns)
        if freedom > 0 and np.abs(residuals).max() <= 100 * rounding(rows.y):
            return (
                f"The {len(rows):,} rows whose y has no error, from {rows.names()[0]} on, fit "
                f"exactly with no scatter, so {_IMPROPER}. Give their real errors."
            )
    return None


def _flat_line_on_noise(spec: Spec) -> str | None:
    if min(spec.slope_decays, default=np.inf) <= 1:
        return (
            "The errors of x are most of its spread, so the true x may all be the same. With flat "
            f"priors on the line {_IMPROPER}. Give a normal or a Cauchy as slope_prior."
        )
    return None


RULES: tuple[Callable[[Spec], str | None], ...] = (
    _parts_that_do_not_combine,
    _curves_that_must_be_normal,
    _threshold_in_the_noise,
    _groups_that_say_nothing,
    _departures_that_say_nothing,
    _flat_priors_with_outliers,
    _nothing_is_free,
    _negative_scatter,
    _exact_rows_without_scatter,
    _too_few_rows_for_flat_priors,
    _exact_rows_on_a_line,
    _flat_line_on_noise,
)


def objection(spec: Spec) -> str | None:
    """Why the model cannot be fitted, if it cannot."""
    return next(filter(None, (rule(spec) for rule in RULES)), None)
