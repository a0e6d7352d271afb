"""Where to look for the posterior's peaks: weighted least-squares fits, with x taken as exact."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import ndtri

from lecture_models.models.intrinsic_scatter.by_hand.links import LOG, unlinked
from lecture_models.models.intrinsic_scatter.by_hand.weighted_fit import WeightedFit
from lecture_models.models.intrinsic_scatter.spec.spec import Spec
from lecture_models.samplers.compiled import Ellipsoid

_FAR = 3.0  # in prior units: beyond this, the prior's own peak may be a mode
_LINES, _CLIMBED, _MOST_ROWS = 60, 5, 500
_ODDS = 0.2  # of an outlier
_PLAUSIBLE = 6.0  # in log density below the peak of the scatter's prior


def starts(
    spec: Spec, fit: WeightedFit, log_density: Callable[[np.ndarray], np.ndarray]
) -> Iterator[Ellipsoid]:
    yield from _least_squares(spec, fit)
    if spec.outliers:
        yield from _through_few_rows(spec, fit, log_density)


def _through_few_rows(
    spec: Spec, fit: WeightedFit, log_density: Callable[[np.ndarray], np.ndarray]
) -> list[Ellipsoid]:
    """The likeliest of many lines that each pass through a few rows, and may miss every outlier."""
    rows, m = spec.scaled.well_measured.detections.thinned(_MOST_ROWS), len(fit.coefficients)
    design = np.c_[np.ones(len(rows)), spec.scaled.standardised(rows.x)]
    design, y = design @ fit.to_line * fit.forms["scale"], rows.y - design @ fit.line_at_locations
    factor = np.linalg.inv(np.linalg.qr(design, mode="r"))
    rng, found = np.random.default_rng(0), []
    for _ in range(_LINES):
        few = rng.choice(len(rows), m + 1, replace=False)
        u = np.linalg.lstsq(design[few], y[few])[0]
        nearest = np.argsort(np.abs(y - design @ u))[: max(len(rows) // 2, m + 1)]
        u = np.linalg.lstsq(design[nearest], y[nearest])[0]
        variance = (np.median(np.abs(y - design @ u)) / ndtri(0.75)) ** 2 + 1e-12 * y.var()
        scatter = np.sqrt(max(variance - spec.scaled.error_variance, variance / 4))
        found.append(_start(spec, fit, scatter, u, np.sqrt(variance) * factor))
    heights = log_density(np.array([start.centre for start in found]))
    _, distinct = np.unique(-np.round(np.nan_to_num(heights, nan=-np.inf), 1), return_index=True)
    return [found[i] for i in distinct[:_CLIMBED]]


def _least_squares(spec: Spec, fit: WeightedFit) -> Iterator[Ellipsoid]:
    """A fit at each likely scatter; and if one is far out in a prior, fits held at its peak."""
    m = len(fit.coefficients)
    far, scatters = np.zeros(m, bool), _scatters(spec, fit)
    for scatter in scatters:
        u, factor, _ = _held_fit(fit, scatter, np.zeros(m, bool))
        far |= np.abs(u) > _FAR
        yield _start(spec, fit, scatter, u, factor)
    far &= (proper := fit.forms["weight"] + fit.forms["tail"] > 0)
    for held in [*np.eye(m, dtype=bool)[far], proper] if far.any() else []:
        scatter = scatters[0]
        for _ in range(6 if len(fit.scatter) else 0):
            variance = scatter**2 + spec.scaled.residual_variance
            excess = variance * (_held_fit(fit, scatter, held)[2] - 1)
            scatter = np.sqrt(scatter**2 + max(excess, 0))
        yield _start(spec, fit, scatter, *_held_fit(fit, scatter, held)[:2])


def _scatters(spec: Spec, fit: WeightedFit) -> list[float]:
    """Each peak in the scatter's marginal. Precise rows that agree among rough ones give two."""
    typical = np.sqrt(spec.scaled.residual_variance)
    if not len(fit.scatter):
        return [fit.fixed_scatter if spec.is_plain else typical]
    least, most = np.log(fit.likely_scatters(typical))
    grid = np.linspace(least, most, 60)
    fits, prior = fit.at(np.exp(grid)), fit.scatter_prior(grid)
    height = prior - (fits.misfit + fits.log_det) / 2 - np.linalg.slogdet(fits.root)[1]
    walled = np.concatenate([[-np.inf], height, [-np.inf]])
    peaks = list(np.exp(grid[(height > walled[:-2]) & (height >= walled[2:])]))
    [form] = fit.parameters.forms[fit.scatter]
    if form["location"]:  # a narrow prior's own peak can lie between the grid's nodes
        peaks.append(form["location"])
    if spec.is_plain:
        return peaks
    # x errors and limits can move the scatter far from the rough fit's, so try the extremes too.
    plausible = np.exp(grid[prior > prior.max() - _PLAUSIBLE])
    return [*peaks, *np.clip([typical / 10, 2 * typical], plausible[0], plausible[-1])]


def _held_fit(
    fit: WeightedFit, scatter: float, held: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The coefficients in prior units, a factor of their covariance, and χ² a row."""
    [root], [target], [misfit], _ = fit.at(np.array([scatter]))
    triangular, aim = root, target
    if held.any():
        orthogonal, triangular = np.linalg.qr(np.vstack([root, np.eye(len(root))[held]]))
        aim = orthogonal[: len(root)].T @ target
    factor = np.linalg.inv(triangular)
    u = factor @ aim
    return u, factor, (misfit + np.sum((root @ u - target) ** 2)) / fit.nodes.rows.sum()


def _start(
    spec: Spec, fit: WeightedFit, scatter: float, u: np.ndarray, block: np.ndarray
) -> Ellipsoid:
    parameters, forms, rows = fit.parameters, fit.forms, fit.nodes.rows.sum()
    centre, sd = np.zeros(len(parameters)), np.full(len(parameters), 1 / np.sqrt(rows))
    guesses: dict[str, Any] = {"scatter": scatter}
    if spec.outliers:
        guesses["outlier_odds"] = _ODDS
    if spec.groups:
        guesses["group_scatter"] = np.sqrt(spec.scaled.residual_variance / 2)
    if spec.population:
        guesses |= {"x_mean": spec.population.centre, "x_sd": spec.population.within}
        guesses["x_group_sd"] = spec.population.spread / 2
        sd[parameters.entries("x_mean")] *= spec.population.spread
    departures = parameters.entries("bend", "scatter_trend")
    sd[departures] *= parameters.forms["scale"][departures]
    for name, guess in guesses.items():
        for j, value in zip(parameters.entries(name), np.atleast_1d(guess), strict=False):
            centre[j] = unlinked(value, parameters.forms[j])
    sd[fit.scatter] = 1 / np.sqrt(2 * (rows + np.abs(parameters.forms["power"][fit.scatter])))

    line, block = forms["location"] + forms["scale"] * u, forms["scale"][:, np.newaxis] * block
    for j in np.flatnonzero(forms["link"] == LOG):
        value = max(line[j], np.linalg.norm(block[j]))
        line[j], block[j] = np.log(value), block[j] / value
    factor = np.diag(sd)
    centre[fit.coefficients], factor[fit.coefficients[:, np.newaxis], fit.coefficients] = (
        line,
        block,
    )
    return Ellipsoid(centre, factor)
