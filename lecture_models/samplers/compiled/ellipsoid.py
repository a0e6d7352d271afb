"""Where a posterior lies, and how it is stretched."""

from typing import NamedTuple

import numpy as np

_LEAST_VARIANCE = 1e-6  # of the old one: chains that never moved shrink an axis, but not to nothing
_LEAST_JUMP = 1e-9  # and their ESS is tiny, but not 0
_MOST_CORRELATION = 1 - 1e-9  # so that the matrix has a Cholesky factor
_MOST_SD_NOISE = 0.1  # slow chains often mean a wrong scale, so it may change however slow they are
_START_SPREAD = 2.0  # in sd, either way: R-hat needs starts that are wider than the posterior


class Ellipsoid(NamedTuple):
    """A location and a shape: x = centre + factor @ z, with z of unit covariance.

    The factor is lower triangular.
    """

    centre: np.ndarray
    factor: np.ndarray

    def whitened(self, points: np.ndarray) -> np.ndarray:
        """The z of a point, or of many that stand one a row."""
        return (points - self.centre) @ np.linalg.inv(self.factor).T

    def holding(self, entries: np.ndarray) -> Ellipsoid:
        """With no extent along these entries, so that its factor has fewer columns than rows."""
        is_free = ~np.isin(np.arange(len(self.centre)), entries)
        return self._replace(factor=self.factor[:, is_free] * is_free[:, np.newaxis])

    def refitted(self, window: np.ndarray, *, turn: bool = True) -> Ellipsoid:
        """Move towards (chain, draw, dimension) draws, as far as they differ by more than noise.

        Chains that are still on their way show false correlations: `turn=False` keeps the axes.
        """
        d = len(self.centre)
        z = np.linalg.inv(self.factor) @ (window.reshape(-1, d) - self.centre).T
        mean = z.mean(axis=1)
        z -= mean[:, np.newaxis]
        covariance = z @ z.T / z.shape[1]
        sd = np.sqrt(np.maximum(covariance.diagonal(), _LEAST_VARIANCE))
        noise = _inverse_ess(z, sd)

        correlations = np.zeros((d, d))
        if turn:
            correlations = covariance / np.outer(sd, sd) * (1 - np.eye(d))
        variance = d * (d - 1) * noise * np.mean((1 - correlations**2) ** 2)
        correlation = np.eye(d) + _shrunk(correlations, variance) * _MOST_CORRELATION
        sd = np.exp(_shrunk(np.log(sd), d * min(noise, _MOST_SD_NOISE) / 2))
        centre = self.centre + self.factor @ _shrunk(mean, float(min(noise, 1) * sd @ sd))
        return Ellipsoid(centre, self.factor * sd @ np.linalg.cholesky(correlation))

    def outline(self) -> np.ndarray:
        """Two points on each axis. Together they have its mean and its covariance."""
        steps = np.sqrt(len(self.centre)) * self.factor.T
        return self.centre + np.vstack([steps, -steps])

    def starts(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Starting points, spread a little more widely than the ellipsoid itself."""
        z = rng.uniform(-_START_SPREAD, _START_SPREAD, (count, len(self.centre)))
        return self.centre + z @ self.factor.T


def triangular(factor: np.ndarray) -> np.ndarray:
    """The Cholesky factor of factor · factorᵀ, without squaring its condition number."""
    upper = np.linalg.qr(factor.T, mode="r")
    return np.ascontiguousarray(upper.T * np.where(upper.diagonal() < 0, -1, 1))


def _inverse_ess(z: np.ndarray, sd: np.ndarray) -> float:
    """For (dimension, draw) draws, taken as autoregressive: a mean squared jump is 2 (1 − rho)."""
    jump = np.mean(np.mean(np.diff(z) ** 2, axis=1) / sd**2)
    autocorrelation_time = 4 / max(jump, _LEAST_JUMP) - 1  # (1 + rho) / (1 − rho)
    return max(autocorrelation_time, 1) / z.shape[1]


def _shrunk(estimate: np.ndarray, variance: float) -> np.ndarray:
    """Shrink towards 0 an estimate whose entries have this total variance from noise alone.

    After James and Stein (1961), Estimation with quadratic loss, Fourth Berkeley Symposium 1, 361.
    """
    size = np.sum(estimate**2)
    return estimate * (1 - variance / size) if size > variance else np.zeros_like(estimate)
