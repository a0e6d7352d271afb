"""The shape of the population of true x, as a mixture of normals.

It is fitted once, to x and its errors, and held fixed. The population's mean and spread stay
parameters of the fit.
"""

from typing import NamedTuple

import numpy as np


class Mixture(NamedTuple):
    """A mixture of normals with zero mean and unit covariance. `factor` is Cholesky's."""

    log_weight: np.ndarray
    mean: np.ndarray
    factor: np.ndarray

    def standardised(self) -> Mixture:
        """Moved and stretched to have that mean and covariance."""
        weight = np.exp(self.log_weight)
        mean = self.mean - weight @ self.mean
        about_zero = self.factor @ self.factor.mT + mean[:, :, np.newaxis] * mean[:, np.newaxis]
        whiten = np.linalg.inv(np.linalg.cholesky(np.tensordot(weight, about_zero, 1)))
        return Mixture(self.log_weight, mean @ whiten.T, whiten @ self.factor)


def one_normal(predictors: int) -> Mixture:
    return Mixture(np.zeros(1), np.zeros((1, predictors)), np.eye(predictors)[np.newaxis].copy())


def fit_mixture(
    x: np.ndarray, x_var: np.ndarray, log_weight: np.ndarray, per_row: np.ndarray, counts: range
) -> Mixture:
    """The best mixture by AIC, for standardised (term, predictor) values and their variances.

    A row's likelihood is the sum of `per_row` terms, each with its `log_weight`.
    """
    per_component = (x.shape[1] + 1) * (x.shape[1] + 2) / 2
    fits = [(count, *_deconvolve(x, x_var, log_weight, per_row, count)) for count in counts]
    _, _, weight, mean, cov = max(fits, key=lambda fit: fit[1] - per_component * fit[0])
    return Mixture(np.log(weight), mean, np.linalg.cholesky(cov)).standardised()


def _deconvolve(
    x: np.ndarray, x_var: np.ndarray, log_weight: np.ndarray, per_row: np.ndarray, count: int
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """Extreme deconvolution: expectation-maximisation for a mixture seen through known errors."""
    eye = np.eye(x.shape[1])
    along = x @ np.linalg.eigh(x.T @ x)[1][:, -1]
    mean = np.array([x[rows].mean(axis=0) for rows in np.array_split(np.argsort(along), count)])
    weight, cov = np.full(count, 1 / count), np.tile(eye / count, (count, 1, 1))
    log_likelihood, errors = -np.inf, x_var[:, :, np.newaxis] * eye
    for _ in range(300):
        total = cov[:, np.newaxis] + errors
        precision = np.linalg.inv(total) if len(eye) > 1 else 1 / total
        offset = x - mean[:, np.newaxis]
        pull = np.einsum("knab,knb->kna", precision, offset)
        log_det = np.linalg.slogdet(total)[1] if len(eye) > 1 else np.log(total[..., 0, 0])
        terms = log_weight - (log_det + np.einsum("kna,kna->kn", pull, offset)) / 2
        share, reached = _shares(terms + np.log(weight)[:, np.newaxis], per_row)
        gain, log_likelihood = reached - log_likelihood, reached
        if abs(gain) < 2e-3:
            break
        size = share.sum(axis=1) + 1e-9
        mean_pull = np.einsum("kn,kna->ka", share, pull) / size[:, np.newaxis]
        pull -= mean_pull[:, np.newaxis]
        stretch = (share[..., np.newaxis] * pull).mT @ pull
        stretch -= np.einsum("kn,knab->kab", share, precision)
        mean = mean + np.einsum("kab,kb->ka", cov, mean_pull)
        # One imagined row in each component keeps it from collapsing onto a point.
        sizes = size[:, np.newaxis, np.newaxis]
        cov = (sizes * cov + cov @ stretch @ cov + 0.1 * eye) / (sizes + 1)
        cov = (cov + cov.mT) / 2  # or the asymmetry of rounding grows
        weight = (size + 1) / (size + 1).sum()
    return log_likelihood, weight, mean, cov


def _shares(log_terms: np.ndarray, per_row: np.ndarray) -> tuple[np.ndarray, float]:
    """Each (component, term)'s share of its row's likelihood, and the log likelihood of all."""
    firsts = np.cumsum(per_row) - per_row
    top = np.maximum.reduceat(log_terms.max(axis=0), firsts)
    terms = np.exp(log_terms - np.repeat(top, per_row))
    by_row = np.add.reduceat(terms.sum(axis=0), firsts)
    return terms / np.repeat(by_row, per_row), float(np.sum(top + np.log(by_row)))
