"""Outliers. A mixture finds rows that mask each other, and a refit those among a handful."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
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
)
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.outputs.given_x import given_x
from lecture_models.models.intrinsic_scatter.outputs.left_out import fit_without
from lecture_models.models.intrinsic_scatter.outputs.rows import screened
from lecture_models.models.intrinsic_scatter.spec.assembly import assemble
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

_SURE = 0.9  # a row's probability of being an outlier
_POINTS = 500  # that such a probability is averaged over


def outliers(posterior: Posterior, rows: Measurements, z: np.ndarray) -> RicherFit:
    """`z` says how far each of the `rows` lies from what all the others predict."""
    mixture = None
    with suppress(DataError):  # some parts cannot have one
        mixture = _mixture(posterior.spec)
    is_far = np.abs(z) > -ndtri(CHANCE / 2 / len(posterior.spec.data))
    if mixture and (mixture.is_preferred or not is_far.any()):
        return mixture

    dropped = np.flatnonzero(is_far) if is_far.any() else [np.abs(z).argmax()]
    names, positions = rows.take(dropped).names(), rows.position[dropped].tolist()
    if not (rest := fit_without(posterior, *positions)):
        raise DataError("The other rows do not determine a line.")
    return RicherFit(
        name="outliers",
        subject="outliers",
        estimates=estimates(rest),
        log_bayes_factor=float(np.sum(z[dropped] ** 2) / 2),  # at most
        is_preferred=bool(is_far.any()),
        finding=f"Far from what the other rows predict: {named(names)}.",
        rows=names,
        positions=positions,
        options={"outliers": True} if mixture else {},
        advice="That is the fit of the other rows. Check these against their source.",
    )


def _mixture(spec: Spec) -> RicherFit:
    richer = assemble(spec.data, spec.choices._replace(outliers=True))
    evidence = Evidence.of(richer, "outliers", quick_fit(replace(richer, outliers=None)))
    finding, rows = "The residuals have heavier tails than a normal's.", spec.data.take(slice(0))
    if evidence.is_clear:
        sure, likely = _probable_outliers(evidence.fit)
        if rows := sure or likely:
            centre = "line" if spec.data.x_names else "mean"
            finding = f"Far from the {centre} of the other rows: {named(rows.names())}."
        if sure and likely:
            finding += f" Perhaps also: {named(likely.names())}."
    return RicherFit(
        name="outliers",
        subject="outliers",
        estimates=estimates(evidence.fit),
        log_bayes_factor=evidence.log_bayes_factor,
        is_preferred=evidence.is_clear,
        finding=finding,
        rows=rows.names(),
        positions=rows.position.tolist(),
        options={"outliers": True},
    )


def _probable_outliers(fit: Refit) -> tuple[Measurements, Measurements]:
    """Among the `screened` rows, those that surely are, and those that likely are."""
    data, few = screened(fit.posterior), fit.thinned(_POINTS)
    given = given_x(fit.posterior, data, fit.posterior.values(few.theta))
    of_background = logsumexp(np.split(given.log_joint, 2, axis=1)[1], axis=1)
    chance = few.weight @ np.exp(of_background - given.log_likelihood)
    return data.take(chance > _SURE), data.take((chance > 1 / 2) & (chance <= _SURE))
