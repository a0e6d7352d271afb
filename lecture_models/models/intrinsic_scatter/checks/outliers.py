"""Outliers. A mixture finds rows that mask each other, and a refit those among a handful."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp, ndtri

from lecture_models.core.errors import DataError
from lecture_models.core.scrutiny import RicherFit, named
from lecture_models.models.intrinsic_scatter.by_hand.importance import Refit
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.checks.evidence import (
    CHANCE,
    Evidence,
    estimates,
    quick_fit,
    row_names,
)
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.outputs.given_x import blocks, given_x
from lecture_models.models.intrinsic_scatter.outputs.left_out import by_refit, fit_without
from lecture_models.models.intrinsic_scatter.outputs.rows import screened
from lecture_models.models.intrinsic_scatter.spec.assembly import assemble
from lecture_models.models.intrinsic_scatter.spec.choices import Choices
from lecture_models.models.intrinsic_scatter.spec.population import Population
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

_SURE = 0.9  # a row's probability of being an outlier
_POINTS = 500  # that such a probability is averaged over


def outliers(posterior: Posterior, rows: pd.DataFrame) -> RicherFit:
    """`rows` are the screened ones, each with how far it lies from what all the others predict."""
    spec, z, position = posterior.spec, rows["z"].to_numpy(), rows["position"].to_numpy()
    try:
        mixture, options = _mixture(spec.data, spec.choices, spec.population), {"outliers": True}
    except DataError:
        mixture, options = _mixture(*_fit_for_a_mixture(spec)), {}
    is_far = np.abs(z) > _far(spec)
    if options and (mixture.is_preferred or not is_far.any()):
        return mixture

    suspects = {*position[is_far].tolist(), *mixture.positions}
    far = _still_far(posterior, sorted(suspects)) if suspects else {}
    positions = list(far) or [int(position[np.abs(z).argmax()])]
    if not (rest := fit_without(posterior, *positions)):
        raise DataError("The other rows do not determine a line.")
    names = row_names(spec, positions)
    return RicherFit(
        name="outliers",
        subject="outliers",
        estimates=estimates(rest),
        log_bayes_factor=sum(score**2 / 2 for score in far.values()),  # at most
        is_preferred=bool(far),
        finding=f"Far from what the other rows predict: {named(names)}.",
        rows=names,
        positions=positions,
        options=options,
        advice="That is the fit of the other rows. Check these against their source.",
    )


def _far(spec: Spec) -> float:
    return float(-ndtri(CHANCE / 2 / len(spec.data)))


def _still_far(posterior: Posterior, positions: list[int]) -> dict[int, float]:
    """The z of those that the model itself cannot predict, once all of them are left out."""
    if not (refitted := by_refit(posterior, *positions)):
        raise DataError("The other rows do not determine a line.")
    pairs = zip(positions, refitted[0].tolist(), strict=True)
    return {position: z for position, z in pairs if abs(z) > _far(posterior.spec)}


def _fit_for_a_mixture(spec: Spec) -> tuple[Measurements, Choices]:
    """Without what a mixture cannot have. Such a one only points to rows."""
    priors: dict[str, Any] = dict.fromkeys(["scatter_prior", "slope_prior", "intercept_prior"])
    data = replace(spec.data, groups=None, threshold=None)
    return data, spec.choices._replace(group=None, prior="scaled", **priors)


def _mixture(
    data: Measurements, choices: Choices, population: Population | None = None
) -> RicherFit:
    richer = assemble(_with_rounding(data), choices._replace(outliers=True), population)
    simpler = quick_fit(Posterior(replace(richer, outliers=None).with_rows_of(richer)))
    evidence = Evidence.of(richer, "outliers", simpler)
    sure, likely = _probable_outliers(evidence.fit) if evidence.is_clear else ([], [])
    finding = "The residuals have heavier tails than a normal's."
    if names := row_names(richer, sure or likely):
        centre = "line" if data.x_names else "mean"
        finding = f"Far from the {centre} of the other rows: {named(names)}."
    if sure and likely:
        finding += f" Perhaps also: {named(row_names(richer, likely))}."
    return RicherFit(
        name="outliers",
        subject="outliers",
        estimates=estimates(evidence.fit),
        log_bayes_factor=evidence.log_bayes_factor,
        is_preferred=evidence.is_clear,
        finding=finding,
        rows=names,
        positions=sure or likely,
        options={"outliers": True},
    )


def _with_rounding(data: Measurements) -> Measurements:
    """Exact values that repeat were rounded. Else a mixture would take one of them for the line."""
    if data.y_var.all() or not 1 < len(values := np.unique(data.y)) < len(data):
        return data
    step = np.diff(values).min()
    return replace(data, y_var=np.where(data.y_var == 0, step**2 / 12, data.y_var))


def _probable_outliers(fit: Refit) -> tuple[list[int], list[int]]:
    """The positions of the `screened` rows that surely are, and of those that likely are."""
    data, few = screened(fit.posterior), fit.thinned(_POINTS)
    values, chance = fit.posterior.values(few.theta), np.empty(len(data))
    for block in blocks(fit.posterior, len(data), len(values)):
        given = given_x(fit.posterior, data.take(block), values)
        of_background = logsumexp(np.split(given.log_joint, 2, axis=1)[1], axis=1)
        chance[block] = few.weight @ np.exp(of_background - given.log_likelihood)
    is_likely = (chance > 1 / 2) & (chance <= _SURE)
    return data.position[chance > _SURE].tolist(), data.position[is_likely].tolist()
