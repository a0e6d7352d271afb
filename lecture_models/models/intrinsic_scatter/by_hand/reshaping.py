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
from lecture_models.models.intrinsic_scatter.spec.population import ROWS_A_COMPONENT
from lecture_models.samplers.compiled import Ellipsoid
from lecture_models.samplers.compiled.jit import at_many_points

_BETTER = 2.0  # how much smaller the variance of the true x must be from y than from x
_MOST_ROWS = 1500
_MOST_COMPONENTS = 4  # with three, a skewed population leaves the slope about 1% high
_MOST_NUMBERS = 30  # to climb in


def reshaped(posterior: Posterior) -> Posterior:
    """The same one, unless its population's shape is fitted and y is the better measure of x."""
    spec, population = posterior.spec, posterior.spec.population
    if population is None or not population.is_shaped or population.is_known or spec.groups:
        return posterior
    few = posterior if len(spec.data) < 2 * _MOST_ROWS else Posterior(by_leverage(spec, _MOST_ROWS))
    count, q = population.mixture.mean.shape
    affordable = (_MOST_NUMBERS - len(few.parameters)) // (1 + 2 * q)
    if affordable < count or not _y_says_more(few):
        return posterior
    mixture, height = _at_joint_peak(few)
    # y may show components that x did not. Akaike's criterion decides.
    most = min(_MOST_COMPONENTS, affordable, len(spec.data) // ROWS_A_COMPONENT)
    for _ in range(count, spec.choices.components or most):
        richer, reached = _at_joint_peak(_with(few, _split(mixture, _is_noisy(few))))
        if reached < height + 1 + 2 * q:
            break
        mixture, height = richer, reached
    return _with(posterior, mixture)


def _is_noisy(posterior: Posterior) -> np.ndarray:
    return np.median(posterior.rows.x_var, axis=1) > 0


def _split(mixture: Mixture, is_noisy: np.ndarray) -> Mixture:
    """The heaviest component as two, which together have its mean and its covariance."""
    k, j = int(np.argmax(mixture.log_weight)), int(np.argmax(is_noisy))
    log_weight, mean, factor = (np.concatenate([array, array[[k]]]) for array in mixture)
    log_weight[[k, -1]] -= np.log(2)
    mean[[k, -1]] += np.outer([-0.6, 0.6], factor[k, :, j])
    factor[[k, -1], :, j] *= 0.8
    return Mixture(log_weight, mean, factor)


def _with(posterior: Posterior, mixture: Mixture) -> Posterior:
    spec = posterior.spec
    assert spec.population is not None
    population = replace(spec.population, mixture=mixture)
    return Posterior(replace(spec, population=population).with_rows_of(spec))


def _y_says_more(posterior: Posterior) -> bool:
    """With skewed errors in x, a wrong shape can double the scatter, so that is not counted."""
    spec, values = posterior.spec, posterior.values(posterior.modes[0].ellipsoid.centre[np.newaxis])
    slopes, rows = posterior.lines(values)[0, 1:] / spec.scaled.spread, spec.scaled.well_measured
    scatter = values[0, posterior.layout.at.scatter] if spec.errors.are_normal_in_x else 0.0
    of_y = rows.y_var + scatter**2
    return bool(np.median(rows.x_var @ slopes**2 - _BETTER * of_y) > 0)


def _at_joint_peak(posterior: Posterior) -> tuple[Mixture, float]:
    """With the log density there. The changes to the mixture have a standard normal prior.

    They can shift and stretch the whole population, so x_mean and x_sd are held meanwhile. Along an
    exact predictor nothing is changed, since a component could collapse onto a value that repeats.
    """
    first, held = posterior.rows.mixture, posterior.parameters.entries("x_mean", "x_sd")
    centre, factor = posterior.modes[0].ellipsoid.holding(held)
    trial, (count, q) = Mixture(*map(np.copy, first)), first.mean.shape
    rows, (kernel, _) = posterior.rows._replace(mixture=trial), posterior.whole_target
    given_trial = at_many_points(kernel, (posterior.layout, rows))
    is_noisy = _is_noisy(posterior)

    def change_trial(changes: np.ndarray) -> None:
        of_weight, of_mean, of_sd = np.split(changes.reshape(count, -1), [1, 1 + q], axis=1)
        trial.log_weight[:] = log_softmax(first.log_weight + of_weight[:, 0])
        trial.mean[:] = first.mean + is_noisy * of_mean
        trial.factor[:] = first.factor * np.exp(is_noisy * of_sd.clip(-20, 20))[:, np.newaxis]

    def log_density(point: np.ndarray) -> float:
        theta, changes = point[: len(centre)], point[len(centre) :]
        change_trial(changes)
        return given_trial(theta[np.newaxis])[0] - changes @ changes / 2

    size, sd = count * (1 + 2 * q), 1 / np.sqrt(rows.weight.sum())
    start = Ellipsoid(np.r_[centre, np.zeros(size)], block_diag(factor, sd * np.eye(size)))
    peak = climb(lambda points: np.array([log_density(point) for point in points]), start)
    change_trial(peak.ellipsoid.centre[len(centre) :])
    return trial.standardised(), peak.height
