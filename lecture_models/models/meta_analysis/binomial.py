"""A study's likelihood from its counts themselves, with no normal approximation."""

import numpy as np
from scipy.special import expit, softmax, xlog1py, xlogy

from lecture_models.models.meta_analysis.measures import OF_COUNTS, SCALES, Scale, corrected

_SCORES = np.linspace(-7, 7, 41)
_SEARCH_STEPS = 30  # each leaves two thirds of the range of the control arm's log odds
_LEAST_PRECISION = 1e-3  # of a study, against the other studies' word on it


def matched_normals(
    scale: Scale, cells: np.ndarray, mean: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The estimate and variance that move N(`mean`, `variance`) as each study's counts do."""
    measure = next(key for key, one in SCALES.items() if one == scale)
    y, y_var = OF_COUNTS[measure](*corrected(cells))
    around = [m[:, None] + np.sqrt(v)[:, None] * _SCORES for m, v in ((mean, variance), (y, y_var))]
    effect = np.sort(np.hstack(around))
    log_density = _log_likelihood(measure, cells[..., None], effect)
    log_density -= (effect - mean[:, None]) ** 2 / (2 * variance[:, None])
    mass = softmax(log_density + np.log(np.gradient(effect, axis=1) + 1e-300), axis=1)
    first = np.sum(mass * effect, axis=1)
    second = np.sum(mass * (effect - first[:, None]) ** 2, axis=1)
    own = 1 / np.maximum(1 / second - 1 / variance, _LEAST_PRECISION / variance)
    return mean + (first - mean) * (1 + own / variance), own


def _log_likelihood(measure: str, cells: np.ndarray, effect: np.ndarray) -> np.ndarray:
    """With two arms, it is the profile: the greatest over the control arm's risk."""
    if measure == "PLO":
        return -cells[0] * np.logaddexp(0, -effect) - cells[1] * np.logaddexp(0, effect)

    def at(place: np.ndarray) -> np.ndarray:
        treated, control = (risk.clip(1e-300, 1 - 1e-16) for risk in _risks(measure, effect, place))
        of_treated = xlogy(cells[0], treated) + xlog1py(cells[1], -treated)
        return of_treated + xlogy(cells[2], control) + xlog1py(cells[3], -control)

    low, high = np.full(effect.shape, -30.0), np.full(effect.shape, 30.0)
    for _ in range(_SEARCH_STEPS):
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        rises = at(left) < at(right)
        low, high = np.where(rises, left, low), np.where(rises, high, right)
    return at((low + high) / 2)


def _risks(measure: str, effect: np.ndarray, place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the two arms. `place` is the log odds of the control's, within what `effect` allows."""
    if measure == "OR":
        return expit(place + effect), expit(place)
    if measure == "RR":
        return expit(place) * np.exp(effect.clip(max=0)), expit(place) * np.exp(-effect.clip(0))
    shared = expit(place) * (1 - np.abs(effect)).clip(0)
    return shared + effect.clip(0), shared - effect.clip(max=0)
