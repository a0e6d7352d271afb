"""The model checks: the line again, with outliers, a bend, a trend in the scatter, or clusters."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import logsumexp, ndtri

from lecture_models.core.draws import label
from lecture_models.core.errors import DataError
from lecture_models.core.marginals import Estimate
from lecture_models.core.scrutiny import CLEAR_LOG_ODDS, Influence, RicherFit, Scrutiny, named
from lecture_models.models.intrinsic_scatter.by_hand.importance import Refit, refit
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.data.measurements import Categories
from lecture_models.models.intrinsic_scatter.outputs.given_x import at_the_mode, given_x
from lecture_models.models.intrinsic_scatter.outputs.left_out import fit_without
from lecture_models.models.intrinsic_scatter.outputs.rows import row_table, screened
from lecture_models.models.intrinsic_scatter.spec.assembly import accepted, assemble
from lecture_models.models.intrinsic_scatter.spec.departures import Bend, ScatterTrend, has_a_middle
from lecture_models.models.intrinsic_scatter.spec.part import Part
from lecture_models.models.intrinsic_scatter.spec.population import Population
from lecture_models.models.intrinsic_scatter.spec.priors import Fixed
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

CHANCE = 0.004
"""A bend, a trend or a lone outlier is clear if the model itself would show it this seldom."""
_SURE = 0.9  # a row's probability of being an outlier
_WORK = 6e6  # normal densities for one fit: about a twentieth of a second
_MORE_WORK = 10.0  # for a fit that is preferred, and so may be shown


def scrutinise(posterior: Posterior, draws: xr.DataTree) -> Scrutiny:
    spec, data = posterior.spec, screened(posterior)
    rows = row_table(posterior, draws, data)
    checks: dict[str, Callable[[], RicherFit]] = {}
    if not spec.outliers:
        checks["outliers"] = partial(_outliers, posterior, data.position, rows["z"])
    straight = cache(partial(_straight, spec))
    for role, subject in ("bend", "a bend"), ("scatter_trend", "a trend in the scatter"):
        if names := _most_suspect_first(posterior, role):
            checks[subject] = partial(_departure, straight, role, subject, names)
    if clusters := _repeated_labels(spec):
        checks["clusters"] = partial(_clusters, spec, clusters)

    fits, unchecked = [], []
    for subject, check in checks.items():
        try:
            fits.append(check())
        except DataError:
            unchecked.append(subject)
    most = rows["influence"].argmax()
    return Scrutiny(fits, unchecked, Influence(rows.index[most], rows["influence"].iloc[most]))


def _estimates(fit: Refit) -> dict[str, Estimate]:
    marginals = fit.marginals().items()
    return {name: Estimate.of(d) for name, d in marginals if not name.startswith("x_")}


def _against(simpler: Refit, richer: Spec, part: Part | None) -> tuple[Refit, float]:
    """The richer fit, and its log Bayes factor. It has `part`, and else the same priors."""
    assert part is not None
    constants = sum(parameter.log_prior_total for parameter in part.parameters)
    posterior = Posterior(richer)
    for work in _WORK, _MORE_WORK * _WORK:
        fit = refit(posterior, work)
        if (log_odds := fit.log_evidence - constants - simpler.log_evidence) < 0:
            break
    return fit, log_odds


def _fit(spec: Spec) -> Refit:
    return refit(Posterior(spec), _WORK)


# Outliers.


def _outliers(posterior: Posterior, positions: np.ndarray, z: pd.Series) -> RicherFit:
    """A mixture finds rows that mask each other. Among a handful, only a refit can be sure."""
    spec, mixture = posterior.spec, None
    with suppress(DataError):
        mixture = _mixture(spec)
    is_far = z.abs().to_numpy() > -ndtri(CHANCE / 2 / len(spec.data))
    if mixture and (mixture.is_preferred or not is_far.any()):
        return mixture
    is_worst = np.arange(len(z)) == z.abs().argmax()
    dropped = is_far if is_far.any() else is_worst
    if not (rest := fit_without(posterior, *positions[dropped].tolist())):
        raise DataError("The other rows cannot be fitted.")
    names = list(z.index[dropped])
    return RicherFit(
        "outliers",
        "outliers",
        _estimates(rest),
        float(np.sum(z[dropped] ** 2) / 2),  # as if a background took these rows at no cost
        bool(is_far.any()),
        f"Far from what the other rows predict: {named(names)}.",
        names,
        {"outliers": True} if mixture else {},
        "That is the fit of the other rows. Check these against their source.",
    )


def _mixture(spec: Spec) -> RicherFit:
    richer = assemble(spec.data, spec.choices._replace(outliers=True))
    fit, log_odds = _against(_fit(replace(richer, outliers=None)), richer, richer.outliers)
    finding, is_clear = (
        "The residuals have heavier tails than a normal's.",
        log_odds > CLEAR_LOG_ODDS,
    )
    sure, likely = _probable_outliers(fit) if is_clear else ([], [])
    if rows := sure or likely:
        centre = "line" if spec.data.x_names else "mean"
        finding = f"Far from the {centre} of the other rows: {named(rows)}."
    if sure and likely:
        finding += f" Perhaps also: {named(likely)}."
    estimates, options = _estimates(fit), {"outliers": True}
    return RicherFit("outliers", "outliers", estimates, log_odds, is_clear, finding, rows, options)


def _probable_outliers(fit: Refit) -> tuple[list[str], list[str]]:
    """Among the `screened` rows, those that surely are, and those that likely are."""
    data, few = screened(fit.posterior), fit.thinned(500)
    given = given_x(fit.posterior, data, fit.posterior.values(few.theta))
    of_background = logsumexp(np.split(given.log_joint, 2, axis=1)[1], axis=1)
    chance = few.weight @ np.exp(of_background - given.log_likelihood)
    return data.take(chance > _SURE).names(), data.take(
        (chance > 1 / 2) & (chance <= _SURE)
    ).names()


# A bend, and a trend in the scatter.


def _straight(spec: Spec) -> Refit:
    """With the population that a departure needs."""
    population = Population.of(spec.scaled, spec.errors, spec.choices.components, departs=True)
    return _fit(replace(spec, population=population))


def _most_suspect_first(posterior: Posterior, role: str) -> list[str]:
    """The predictors that could have this departure and do not, by what the residuals show."""
    spec, data = posterior.spec, posterior.spec.data
    taken = getattr(getattr(spec, role), "names", ())
    places = [j for j in range(data.numeric) if data.x_names[j] not in taken]
    if role == "bend":
        places = [j for j in places if has_a_middle(data.x[:, j])]
    elif spec.scatter.is_absent:
        return []
    if len(places) > 1:
        given, x = at_the_mode(posterior), spec.scaled.standardised(data.x)
        z, signs = given.residual[0, 0] / np.sqrt(given.variance[0, 0]), x[:, places]
        if role == "bend":
            line = np.c_[np.ones(len(x)), x]
            signs = signs**2 - line @ np.linalg.lstsq(line, signs**2)[0]
        scores = (z if role == "bend" else z**2 - np.mean(z**2)) @ signs
        sizes = np.linalg.norm(signs, axis=0) + 1e-300
        places = [places[i] for i in np.argsort(-np.abs(scores) / sizes)]
    return [data.x_names[j] for j in places]


def _departure(
    straight: Callable[[], Refit], role: str, subject: str, names: list[str]
) -> RicherFit:
    spec, name = straight().posterior.spec, names[0]
    chosen = [*getattr(getattr(spec, role), "names", ()), name]
    part: Any = (Bend if role == "bend" else ScatterTrend).of(spec.scaled, chosen, role)
    fit, log_odds = _against(straight(), accepted(replace(spec, **{role: part})), part)
    if before := getattr(spec, role):
        log_odds += sum(parameter.log_prior_total for parameter in before.parameters)
    below = float(fit.marginals()[label(role, name)].cdf(0.0))
    title = spec.data.x_titles[spec.data.x_names.index(name)]
    finding = f"The relation curves {'down' if below > 1 / 2 else 'up'} along {title}."
    if role == "scatter_trend":
        finding = f"The scatter {'shrinks' if below > 1 / 2 else 'grows'} with {title}."
    is_clear = 2 * min(below, 1 - below) < CHANCE / len(names)
    return RicherFit(
        role, subject, _estimates(fit), log_odds, is_clear, finding, (), {role: chosen}
    )


# Clusters.


def _repeated_labels(spec: Spec) -> Categories | None:
    if spec.choices.label is None or spec.data.groups:
        return None
    codes, levels = pd.factorize(np.array(spec.data.names(), object))
    return Categories("label", tuple(levels), codes) if 1 < len(levels) < len(codes) else None


def _clusters(spec: Spec, clusters: Categories) -> RicherFit:
    column = spec.choices.label
    richer = assemble(replace(spec.data, groups=clusters), spec.choices._replace(group=column))
    assert richer.groups is not None
    apart = replace(richer, groups=replace(richer.groups, prior=Fixed(0.0)))
    fit, log_odds = _against(_fit(apart), richer, richer.groups)
    shared = [k for k, n in zip(clusters.levels, np.bincount(clusters.codes), strict=True) if n > 1]
    return RicherFit(
        "clusters",
        "clusters",
        _estimates(fit),
        log_odds,
        log_odds > CLEAR_LOG_ODDS,
        f"Rows with the same label are alike, and so are not independent: {named(shared)}.",
        shared,
        {"group": column},
    )
