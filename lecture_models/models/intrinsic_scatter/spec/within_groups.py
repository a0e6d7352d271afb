"""The true x within groups: their spread, and their shape.

Integrating a group's offset out needs one normal for its true x. So the shape goes into the
measurements, by one step of expectation propagation (Minka 2001): each x and its error give way to
those with which that normal yields the mean and variance that a fitted mixture gives the true x.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from lecture_models.models.intrinsic_scatter.data.measurements import Measurements, within_levels
from lecture_models.models.intrinsic_scatter.spec.mixture import Mixture, fit_mixture

_LEAST_FREEDOM = 3  # to measure a spread within groups
_MOST_LEFT = 0.95  # of a true x's variance, once it is measured: so its new error is finite


def spread_within(rows: Measurements) -> float | None:
    """The sd of the measured x about their groups' means, and at least a typical error."""
    if rows.groups is None:
        return None
    freedom = len(rows) - len(np.unique(rows.groups.codes))
    if freedom < _LEAST_FREEDOM:
        return None
    deviations = within_levels(rows.x[:, 0], rows.groups.codes)
    return float(np.sqrt(max(deviations @ deviations / freedom, rows.x_var.mean())))


def fit_shape(rows: Measurements, counts: range) -> Mixture:
    mean, sd = _given_its_group(rows, rows)
    x, x_var = (
        (rows.x - mean[:, np.newaxis]) / sd[:, np.newaxis],
        rows.x_var / sd[:, np.newaxis] ** 2,
    )
    return fit_mixture(x, x_var, np.zeros(len(rows)), np.ones(len(rows), int), counts)


def with_shape(data: Measurements, well_measured: Measurements, shape: Mixture) -> Measurements:
    """A row whose error is larger than the population says too little of its x to be changed."""
    [old], [old_var], (mean, sd) = data.x.T, data.x_var.T, _given_its_group(data, well_measured)
    x, x_var, centre, own = (old - mean) / sd, old_var / sd**2, shape.mean, shape.factor[:, 0] ** 2
    misfit = np.log(own + x_var) + (x - centre) ** 2 / (own + x_var)
    share, gain = softmax(shape.log_weight[:, np.newaxis] - misfit / 2, axis=0), own / (own + x_var)
    true = centre + gain * (x - centre)
    first = np.sum(share * true, axis=0)
    second = np.sum(share * (gain * x_var + (true - first) ** 2), axis=0).clip(max=_MOST_LEFT)
    new = np.where(x_var < 1, mean + sd * first / (1 - second), old)
    new_var = np.where(x_var < 1, sd**2 * second / (1 - second), old_var)
    changed = replace(data, x=new[:, np.newaxis], x_var=new_var[:, np.newaxis])
    if not data.correlations:
        return changed

    # The part of y's error that follows x's error must follow the new one.
    tie = data.covariance(0, 1) / np.maximum(old_var, 1e-300)
    y_var = data.y_var + tie**2 * (new_var - old_var)
    correlation = tie * np.sqrt(new_var / np.maximum(y_var, 1e-300))
    y = data.y + tie * (new - old)
    return replace(changed, y=y, y_var=y_var, correlations={(0, 1): correlation})


def _given_its_group(data: Measurements, rows: Measurements) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the sd of each true x, given the other x of its group. `rows` set the scales."""
    assert data.groups is not None
    noise, centre, whole = rows.x_var.mean(), rows.x.mean(), rows.x.var()
    measured = (spread_within(rows) or np.sqrt(whole)) ** 2
    within, between = max(measured - noise, measured / 4), max(whole - measured, 0.0)
    codes, weight = data.groups.codes, 1 / (within + data.x_var[:, 0])
    pull = weight * (data.x[:, 0] - centre)
    weights, pulls = (np.bincount(codes, own)[codes] - own for own in (weight, pull))
    unknown = between / (1 + between * weights)
    return centre + unknown * pulls, np.sqrt(within + unknown)
