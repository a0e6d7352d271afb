"""Given its x, a row's y is a mixture of normal cells.

There is one for each component of the true x, and with outliers as many again for the background.
"""

from typing import NamedTuple

import numpy as np

from lecture_models.models.intrinsic_scatter.by_hand.layout import Places, Rows
from lecture_models.samplers.compiled.jit import inlined, inner, jit


class Cells(NamedTuple):
    """Arrays of shape (cell, row).

    A cell's share of the row's density of x is exp(`exponent`) / √`determinant`: kept apart, they
    need one logarithm between them and the `variance`. The `residual` is y less the cell's mean.
    """

    exponent: np.ndarray
    determinant: np.ndarray
    residual: np.ndarray
    variance: np.ndarray


@jit
def cells(values: np.ndarray, at: Places, rows: Rows) -> Cells:
    q, n, count = len(rows.x_var), len(rows.y), len(rows.mixture.log_weight)
    has_outliers = at.outlier_odds >= 0
    odds = values[at.outlier_odds] if has_outliers else 0.0
    found = np.empty((4, 2 * count if has_outliers else count, n))
    exponent, determinant, residual, variance = found[0], found[1], found[2], found[3]
    for cell in range(len(exponent)):
        k, is_background = cell % count, cell >= count
        line = background(values, at, rows) if is_background else values
        d, c = conditioned(line, at, rows, k, False)
        start = rows.mixture.log_weight[k] - q * np.log(2 * np.pi) / 2 - rows.log_unit
        start += (np.log(odds) if is_background else 0.0) - np.log1p(odds)
        for i in range(n):
            exponent[cell, i], determinant[cell, i] = start + rows.log_weight[i], 1.0
            residual[cell, i], variance[cell, i] = d[q, i], c[q, q, i]
        for a in range(q):
            for i in range(n):
                exponent[cell, i] -= d[a, i] ** 2 / c[a, a, i] / 2
                determinant[cell, i] *= c[a, a, i]
    return Cells(exponent, determinant, residual, variance)


@inner
def background(values: np.ndarray, at: Places, rows: Rows) -> np.ndarray:
    """The outliers' background is a line too: a level one, with a large scatter."""
    level = values.copy()
    level[at.height], level[at.scatter] = rows.background
    for a in range(len(rows.x)):
        level[at.slope + a] = 0.0
    for b in range(len(rows.departures.rise)):
        level[at.bend + b] = 0.0
    for t in range(len(rows.departures.along)):
        level[at.scatter_trend + t] = 0.0
    return level


@inner
def intrinsic_variances(values: np.ndarray, at: Places, rows: Rows) -> np.ndarray:
    variances, along = np.full(len(rows.y), values[at.scatter] ** 2), rows.departures.along
    for t in range(len(along)):
        for i in range(len(variances)):
            variances[i] *= np.exp(2 * values[at.scatter_trend + t] * along[t, i])
    return variances


@inner
def slopes_on(a: int, values: np.ndarray, at: Places, rows: Rows) -> np.ndarray:
    """Each row's, on the noisy predictor a."""
    slopes, (bent, _, tilt, _) = np.full(len(rows.y), values[at.slope + a]), rows.departures
    for b in range(len(bent)):
        for i in range(len(slopes) if bent[b] == a else 0):
            slopes[i] += values[at.bend + b] * tilt[b, i]
    return slopes


@inlined
def conditioned(
    values: np.ndarray, at: Places, rows: Rows, k: int, with_error: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Deviations d and covariances c, given the measured x, for rows from component k.

    Gaussian elimination conditions each of `_joint`'s variables on the q predictors before it.
    That leaves the predictors' independent deviations, and d[q] as y less its mean given x.
    """
    d, c = _joint(values, at, rows, k, with_error)
    for j in range(len(rows.x_var)):
        for a in range(j + 1, len(d)):
            _subtract(d[a], c[a, j], d[j], c[j, j])
            for b in range(j + 1, a + 1):
                _subtract(c[a, b], c[a, j], c[b, j], c[j, j])
    return d, c


@inlined
def _subtract(out: np.ndarray, u: np.ndarray, v: np.ndarray, pivot: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] -= u[i] * v[i] / pivot[i]


@inner
def _joint(
    values: np.ndarray, at: Places, rows: Rows, k: int, with_error: bool
) -> tuple[np.ndarray, np.ndarray]:
    """With the true x integrated out, a row's variables are jointly normal. c is the lower half.

    They are the q noisy predictors; the residual r; and `with_error`, the error in y, set to 0.
    r is y less the line at each x shrunk towards its mean by g = w² / (w² + error²). Any g gives
    the same answer, but with this one no large terms cancel, however good or bad a row is.
    """
    q, n = len(rows.x_var), len(rows.y)
    mean, cov = _population(values, at, rows, k)
    size = q + 2 if with_error else q + 1
    d, c = np.zeros((size, n)), np.zeros((size, size, n))
    kept, lost = np.empty((q, n)), np.empty((q, n))  # slope · g, and slope · (1 − g)
    intrinsic, rise = intrinsic_variances(values, at, rows), rows.departures.rise
    for i in range(n):
        d[q, i] = rows.y[i] - values[at.height]
        c[q, q, i] = rows.y_var[i] + intrinsic[i]
    for b in range(len(rise)):
        for i in range(n):
            d[q, i] -= values[at.bend + b] * rise[b, i]
    for a in range(q, len(rows.x)):
        slope = values[at.slope + a]
        for i in range(n):
            d[q, i] -= slope * rows.x[a, i]
    for a in range(q):
        slopes, centre, own = slopes_on(a, values, at, rows), mean[a], cov[a, a]
        for i in range(n):
            d[a, i], c[a, a, i] = rows.x[a, i] - centre, own + rows.x_var[a, i]
        for i in range(n):
            share = slopes[i] / c[a, a, i]
            kept[a, i], lost[a, i] = share * own, share * rows.x_var[a, i]
        for i in range(n):
            d[q, i] -= slopes[i] * centre + kept[a, i] * d[a, i]
        for i in range(n):
            c[q, q, i] += kept[a, i] * (slopes[i] * rows.x_var[a, i] - 2 * rows.xy_cov[a, i])
        for i in range(n):
            c[q, a, i] = rows.xy_cov[a, i]
        for b in range(a):
            of_errors = rows.xx_cov[a * (a - 1) // 2 + b]
            for i in range(n):
                c[a, b, i] = cov[a, b] + of_errors[i]
                c[q, a, i] += lost[b, i] * cov[a, b] - kept[b, i] * of_errors[i]
                c[q, b, i] += lost[a, i] * cov[a, b] - kept[a, i] * of_errors[i]
                c[q, q, i] += 2 * lost[a, i] * lost[b, i] * cov[a, b]
                c[q, q, i] += 2 * kept[a, i] * kept[b, i] * of_errors[i]
    for i in range(n if with_error else 0):
        c[q + 1, q, i] = c[q + 1, q + 1, i] = rows.y_var[i]
        for a in range(q):
            c[q + 1, a, i] = rows.xy_cov[a, i]
            c[q + 1, q, i] -= kept[a, i] * rows.xy_cov[a, i]
    return d, c


@inner
def _population(
    values: np.ndarray, at: Places, rows: Rows, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and the lower half of the covariance, of component k of the true x."""
    q, mixture = len(rows.x_var), rows.mixture
    mean, factor, cov = np.zeros(q), np.zeros((q, q)), np.zeros((q, q))
    for a in range(q):
        mean[a] = values[at.x_mean + a]
        for b in range(a + 1):
            entry = values[at.x_sd + a if a == b else at.x_tilt + a * (a - 1) // 2 + b]
            mean[a] += entry * mixture.mean[k, b]
            for j in range(b + 1):
                factor[a, j] += entry * mixture.factor[k, b, j]
        for b in range(a + 1):
            for j in range(b + 1):
                cov[a, b] += factor[a, j] * factor[b, j]
    return mean, cov
