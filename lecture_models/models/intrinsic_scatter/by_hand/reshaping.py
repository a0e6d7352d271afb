"""The shape of the population of true x, fitted again where y shows it better than x does.

A shape from the noisy x alone then fits y badly. That moves the slope, and looks like a bend or a
trend in the scatter. So the mixture's numbers are moved with the line's, to their joint peak.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag
from scipy.special import log_softmax

from lecture_models.models.intrinsic_scatter.by_hand.modes import climb
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.by_hand.summaries import by_leverage
from lecture_models.models.intrinsic_scatter.spec.mixture import Mixture
from lecture_models.samplers.compiled import Ellipsoid
from lecture_models.samplers.compiled.jit import at_many_points

_BETTER = 2.0  # how much smaller the variance of the true x must be from y than from x
_MOST_ROWS = 1500
_MOST_NUMBERS = 30  # to climb in


def reshaped(posterior: Posterior) -> Posterior:
    """The same one, unless its population is a mixture and y is the better measure of x."""
    spec, population = posterior.spec, posterior.spec.population
    if population is None or population.is_known or not population.is_mixture:
        return posterior
    few = posterior if len(spec.data) < 2 * _MOST_ROWS else Posterior(by_leverage(spec, _MOST_ROWS))
    count, q = population.mixture.mean.shape
    if len(few.parameters) + count * (1 + 2 * q) > _MOST_NUMBERS or not _y_says_more(few):
        return posterior
    mixture = _at_joint_peak(few).standardised()
    return Posterior(replace(spec, population=replace(population, mixture=mixture)))


def _y_says_more(posterior: Posterior) -> bool:
    spec, values = posterior.spec, posterior.values(posterior.modes[0].ellipsoid.centre[np.newaxis])
    slopes, rows = posterior.lines(values)[0, 1:] / spec.scaled.spread, spec.scaled.well_measured
    of_y = values[0, posterior.layout.at.scatter] ** 2 + rows.y_var
    return bool(np.median(rows.x_var @ slopes**2 - _BETTER * of_y) > 0)


def _at_joint_peak(posterior: Posterior) -> Mixture:
    """The changes have a standard normal prior, which keeps a component from collapsing.

    They can shift and stretch the whole population, so x_mean and x_sd are held meanwhile.
    """
    first, (centre, factor) = posterior.rows.mixture, posterior.modes[0].ellipsoid
    trial, (count, q) = Mixture(*map(np.copy, first)), first.mean.shape
    rows, (kernel, _) = posterior.rows._replace(mixture=trial), posterior.whole_target
    given_trial = at_many_points(kernel, (posterior.layout, rows))

    def change_trial(changes: np.ndarray) -> None:
        of_weight, of_mean, of_sd = np.split(changes.reshape(count, -1), [1, 1 + q], axis=1)
        trial.log_weight[:] = log_softmax(first.log_weight + of_weight[:, 0])
        trial.mean[:] = first.mean + of_mean
        trial.factor[:] = first.factor * np.exp(of_sd.clip(-20, 20))[:, np.newaxis]

    def log_density(point: np.ndarray) -> float:
        theta, changes = point[: len(centre)], point[len(centre) :]
        change_trial(changes)
        return given_trial(theta[np.newaxis])[0] - changes @ changes / 2

    size, sd = count * (1 + 2 * q), 1 / np.sqrt(rows.weight.sum())
    moved = ~np.isin(np.arange(len(centre)), posterior.parameters.entries("x_mean", "x_sd"))
    factor = block_diag(factor[:, moved] * moved[:, np.newaxis], sd * np.eye(size))
    start = Ellipsoid(np.r_[centre, np.zeros(size)], factor)
    peak = climb(lambda points: np.array([log_density(point) for point in points]), start)
    change_trial(peak.ellipsoid.centre[len(centre) :])
    return trial
