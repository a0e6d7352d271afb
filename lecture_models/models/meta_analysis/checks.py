"""The line's model checks, and two more: for small-study effects, and for sparse counts."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import xarray as xr
from scipy.special import ndtri, stdtr

from lecture_models.core.draws import label
from lecture_models.core.errors import DataError
from lecture_models.core.scrutiny import RicherFit, Scrutiny, named
from lecture_models.models.intrinsic_scatter import checks
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.checks.evidence import CHANCE, estimates, quick_fit
from lecture_models.models.intrinsic_scatter.data.readings import Readings
from lecture_models.models.intrinsic_scatter.data.variance_nodes import excess_variance
from lecture_models.models.intrinsic_scatter.outputs.given_x import given_x
from lecture_models.models.intrinsic_scatter.spec.assembly import assemble
from lecture_models.models.intrinsic_scatter.spec.spec import Spec
from lecture_models.models.meta_analysis.binomial import matched_normals
from lecture_models.models.meta_analysis.studies import Studies

_SMALLNESS = "study's smallness"
_LEAST_MISFIT = 0.1  # in standard errors: residuals this small are an accident of rounding
_SPARSE = 10  # a study with a smaller count in any cell has a likelihood that is not normal
_ROUNDS = 5  # of matching normals to those likelihoods, and fitting again


def scrutinise(posterior: Posterior, studies: Studies, draws: xr.DataTree) -> Scrutiny:
    spec, found = posterior.spec, checks.scrutinise(posterior, draws)
    fits, unchecked = list(found.fits), [*found.unchecked, "small-study effects"]
    with suppress(DataError):  # the studies are too few, or all of one size
        fits.append(_small_studies(spec, studies))
        unchecked.pop()
    if studies.cells is not None:
        fits.append(_sparse_counts(spec, studies, studies.cells[:, spec.data.position]))
    names = {"scatter": "τ", "row": "effect" if spec.data.groups else "study"}
    found = replace(found, fits=fits, unchecked=unchecked, names=names)
    if spec.data.x_names or spec.factors:
        return found
    names = names | {"intercept": f"the pooled {studies.scale.name}"}
    return replace(found, names=names, reported={"intercept": studies.scale.back})


def _small_studies(spec: Spec, studies: Studies) -> RicherFit:
    """Egger's regression. An error that is computed from the effect would correlate with it by
    itself, so the study's size stands in for it where that is known."""
    data = spec.data
    smallness = (
        np.sqrt(data.y_var) if studies.smallness is None else studies.smallness[data.position]
    )
    extra = Readings(smallness - smallness.min())
    wider = replace(data, x_names=(_SMALLNESS, *data.x_names), logged=(False, *data.logged))
    choices = spec.choices._replace(
        pivot=[0.0, *spec.line.pivot[: data.numeric]], slope_prior=[None, *spec.line.slopes]
    )
    fit, slope = (
        quick_fit(Posterior(assemble(wider.reread([extra, *data.readings]), choices))),
        label("slope", _SMALLNESS),
    )
    below = float(fit.marginals()[slope].cdf(0.0))
    tail = max(min(below, 1 - below), 1e-12)
    return RicherFit(
        name="small_studies",
        subject="small-study effects",
        estimates={name: e for name, e in estimates(fit).items() if name != slope},
        log_bayes_factor=float(ndtri(tail) ** 2 / 2 - 2),  # roughly, to rank it among the rest
        is_preferred=min(2 * tail, _knapp_hartung(fit.posterior.spec)) < CHANCE,
        finding=f"Small studies find a {'lower' if below > 1 / 2 else 'higher'} "
        f"{studies.scale.name} than large ones do.",
        advice="That is for a study as large as the largest. See the funnel plot: unpublished "
        "studies are one possible cause.",
    )


def _knapp_hartung(spec: Spec) -> float:
    """The p-value of the first slope. Unlike the posterior, it learns from a close fit."""
    rows = spec.data.detections
    if rows.groups:
        return 1.0
    weight = 1 / np.sqrt(rows.y_var + excess_variance(spec.scaled.rough_nodes))
    design = weight[:, np.newaxis] * np.c_[np.ones(len(rows)), spec.scaled.standardised(rows.x)]
    inverse, freedom = np.linalg.pinv(design), len(rows) - design.shape[1]
    line = inverse @ (weight * rows.y)
    misfit = max(np.linalg.norm(weight * rows.y - design @ line) / np.sqrt(freedom), _LEAST_MISFIT)
    return float(2 * stdtr(freedom, -abs(line[1]) / np.linalg.norm(inverse[1]) / misfit))


def _sparse_counts(spec: Spec, studies: Studies, cells: np.ndarray) -> RicherFit:
    """Expectation propagation: each sparse study gets the normal that acts as its counts would."""
    data, is_sparse, fit = spec.data, cells.min(axis=0) < _SPARSE, quick_fit(Posterior(spec))
    y, y_var = data.y.copy(), data.y_var.copy()
    for _ in range(_ROUNDS if is_sparse.any() else 0):
        few, rows = fit.thinned(200), fit.posterior.spec.data.take(is_sparse)
        given = given_x(fit.posterior, rows, fit.posterior.values(few.theta))
        mean = few.weight @ (expected := rows.y - given.residual[:, 0])
        variance = few.weight @ (given.variance[:, 0] - rows.y_var + (expected - mean) ** 2)
        y[is_sparse], y_var[is_sparse] = matched_normals(
            studies.scale, cells[:, is_sparse], mean, variance
        )
        fit = quick_fit(Posterior(spec.on(replace(data, y=y.copy(), y_var=y_var.copy()))))
    names = data.take(is_sparse).names()
    return RicherFit(
        name="sparse_counts",
        subject="sparse counts",
        estimates=estimates(fit),
        log_bayes_factor=np.inf,  # it is the same model, without an approximation
        is_preferred=bool(is_sparse.any()),
        finding=f"Counts under {_SPARSE} make a normal error a poor approximation: {named(names)}.",
        rows=names,
        advice="That is with each study's binomial likelihood, much as metafor's rma.glmm has it.",
    )
