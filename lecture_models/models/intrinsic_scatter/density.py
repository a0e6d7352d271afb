"""The log posterior, derived by hand, up to a constant.

theta holds the coefficients, t = log scatter², and with x errors the population of standardised
true x: its means, its log sds, and the rest of its Cholesky factor by rows.
"""

import math

import numpy as np

from lecture_models.models.intrinsic_scatter.groups import Groups
from lecture_models.models.intrinsic_scatter.likelihood import Rows
from lecture_models.models.intrinsic_scatter.population import Shape
from lecture_models.models.intrinsic_scatter.priors import WIDTH, Priors
from lecture_models.samplers.compiled.jit import inlined, jit


@inlined
def log_prior(theta: np.ndarray, priors: Priors) -> float:
    m = len(priors.scale)
    t = theta[m]
    total = -priors.a0 * t - priors.b0 * np.exp(-t)  # the power −(a0 + 1), and the Jacobian
    for j in range(m):
        total -= np.log(1 + ((theta[j] - priors.location[j]) / priors.scale[j]) ** 2)
    for j in range(len(theta) - m - 1):
        value, is_log_sd = theta[m + 1 + j], m - 1 <= j < 2 * (m - 1)
        total += (
            priors.x_sd_shape * value - np.exp(value) if is_log_sd else -((value / WIDTH) ** 2) / 2
        )
    return total


@inlined
def line_of(theta: np.ndarray, priors: Priors) -> np.ndarray:
    """The height at the data's centre, and the slopes on standardised x."""
    line = np.zeros(len(priors.scale))
    for a in range(len(line)):
        for b in range(a, len(line)):
            line[a] += priors.to_line[a, b] * theta[b]
    return line


# With exact x and no limits: by groups.


@inlined
def squared_residuals(line: np.ndarray, groups: Groups, k: int) -> float:
    """Group k's sum of squares about `line`."""
    m, moments, baseline = len(groups.baseline), groups.moments, groups.baseline
    total = moments[k, m, m]
    for a in range(m):
        inner = -2 * moments[k, a, m]
        for b in range(m):
            inner += moments[k, a, b] * (line[b] - baseline[b])
        total += (line[a] - baseline[a]) * inner
    return total


@jit
def log_density_by_groups(theta: np.ndarray, priors: Priors, groups: Groups) -> float:
    line = line_of(theta, priors)
    scatter2 = np.exp(theta[len(line)])
    deviance = 0.0
    for k in range(len(groups.rows)):
        variance = groups.variance[k] + scatter2
        deviance += (
            groups.rows[k] * np.log(variance) + squared_residuals(line, groups, k) / variance
        )
    return log_prior(theta, priors) - deviance / 2


# In general: by rows, in three stages.


@jit
def population(theta: np.ndarray, q: int, shape: Shape, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Stage 1. The mean and the Cholesky factor of component k of the true x."""
    first = len(theta) - q * (q + 3) // 2
    mean, factor = np.zeros(q), np.zeros((q, q))
    for a in range(q):
        mean[a] = theta[first + a]
        for b in range(a + 1):
            entry = (
                np.exp(theta[first + q + a])
                if a == b
                else theta[first + 2 * q + a * (a - 1) // 2 + b]
            )
            mean[a] += entry * shape.mean[k, b]
            for c in range(b + 1):
                factor[a, c] += entry * shape.factor[k, b, c]
    return mean, factor


@jit
def innovations(
    theta: np.ndarray, priors: Priors, rows: Rows, shape: Shape, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Stage 2. Integrate the true x out, for rows that come from component k.

    The q noisy predictors and the residual r = y − line(measured x) are jointly normal. Gaussian
    elimination conditions each on those before it, which leaves independent deviations d[a] of
    variance c[a, a]. The last, d[q], is y less its mean given x.
    """
    line, q, n = line_of(theta, priors), len(rows.x_var), len(rows.y)
    scatter2 = np.exp(theta[len(line)])
    mean, factor = population(theta, q, shape, k)
    d, c = np.empty((q + 1, n)), np.empty((q + 1, q + 1, n))
    for i in range(n):
        d[q, i] = rows.y[i] - line[0]
        c[q, q, i] = rows.y_var[i] + scatter2
    for a in range(len(rows.x)):
        slope = line[a + 1]
        for i in range(n):
            d[q, i] -= slope * rows.x[a, i]
    for a in range(q):
        slope, centre = line[a + 1], mean[a]
        for b in range(a + 1):
            covariance, own = 0.0, 1.0 * (a == b)
            for j in range(b + 1):
                covariance += factor[a, j] * factor[b, j]
            for i in range(n):
                c[a, b, i] = covariance + own * rows.x_var[a, i]
        for i in range(n):
            d[a, i] = rows.x[a, i] - centre
        for i in range(n):
            c[q, a, i] = rows.xy_cov[i] - slope * rows.x_var[a, i]
        for i in range(n):
            c[q, q, i] += slope * (slope * rows.x_var[a, i] - 2 * rows.xy_cov[i])
    for j in range(q):
        for a in range(j + 1, q + 1):
            _subtract(d[a], c[a, j], d[j], c[j, j])
            for b in range(j + 1, a + 1):
                _subtract(c[a, b], c[a, j], c[b, j], c[j, j])
    return d, c


@inlined
def _subtract(out: np.ndarray, u: np.ndarray, v: np.ndarray, pivot: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] -= u[i] * v[i] / pivot[i]


@jit
def log_ndtr(z: float) -> float:
    """log Φ(z), by its asymptotic series where Φ itself would underflow."""
    if z > -30:
        return np.log(math.erfc(-z / np.sqrt(2)) / 2)
    w = 1 / z**2
    return -(z**2 + np.log(2 * np.pi * z**2)) / 2 + np.log1p(-w * (1 - 3 * w * (1 - 5 * w)))


@jit
def row_terms(theta: np.ndarray, priors: Priors, rows: Rows, shape: Shape) -> np.ndarray:
    """Stage 3. Each row's log likelihood: a density or a limit's probability, for all k."""
    q, terms = len(rows.x_var), np.empty(len(rows.y))
    for k in range(len(shape.log_weight)):
        d, c = innovations(theta, priors, rows, shape, k)
        for i in range(len(terms)):
            term, determinant = shape.log_weight[k], 1.0
            for a in range(q + (rows.side[i] == 0)):
                term -= d[a, i] ** 2 / c[a, a, i] / 2
                determinant *= c[a, a, i]
            term -= np.log(determinant) / 2
            if rows.side[i] != 0:
                term += log_ndtr(-rows.side[i] * d[q, i] / np.sqrt(c[q, q, i]))
            terms[i] = term if k == 0 else np.logaddexp(terms[i], term)
    return terms


@jit
def log_density_by_rows(theta: np.ndarray, priors: Priors, rows: Rows, shape: Shape) -> float:
    terms = row_terms(theta, priors, rows, shape)
    total = log_prior(theta, priors)
    for i in range(len(terms)):
        total += rows.weight[i] * terms[i]
    return total
