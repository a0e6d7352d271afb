"""Where a posterior lies, and how it is stretched."""

from typing import NamedTuple

import numpy as np


class Ellipsoid(NamedTuple):
    """A location and a shape: x = centre + factor @ z, with z of unit covariance.

    The factor is lower triangular.
    """

    centre: np.ndarray
    factor: np.ndarray

    def refitted(self, window: np.ndarray, *, turn: bool = True) -> "Ellipsoid":
        """Move towards (chain, draw, dimension) draws, as far as they differ by more than noise.

        Chains that are still on their way show false correlations: `turn=False` keeps the axes.
        """
        d = len(self.centre)
        z = np.linalg.inv(self.factor) @ (window.reshape(-1, d) - self.centre).T
        mean = z.mean(axis=1)
        z -= mean[:, np.newaxis]
        covariance = z @ z.T / z.shape[1]
        sd = np.sqrt(np.maximum(covariance.diagonal(), 1e-6))
        jump = np.mean(np.diff(z) ** 2, axis=1) / sd**2  # 2 for independent draws
        noise = max(4 / max(jump.mean(), 1e-9) - 1, 1) / z.shape[1]  # about 1 / ESS

        def shrunk(estimate: np.ndarray, variance: float) -> np.ndarray:
            """James and Stein's rule, for an estimate whose entries would be 0 but for noise."""
            return estimate * (1 - variance / max(np.sum(estimate**2), variance + 1e-300))

        ties = (covariance / np.outer(sd, sd)) * (1 - np.eye(d)) * turn
        correlation = np.eye(d) + shrunk(
            ties, d * (d - 1) * noise * np.mean((1 - ties**2) ** 2)
        ) * (1 - 1e-9)
        sd = np.exp(shrunk(np.log(sd), d * min(noise, 0.1) / 2))
        centre = self.centre + self.factor @ shrunk(mean, min(noise, 1) * sd @ sd)
        return Ellipsoid(centre, self.factor * sd @ np.linalg.cholesky(correlation))

    def scatter(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Starting points, spread a little more widely than the ellipsoid itself."""
        return self.centre + rng.uniform(-2, 2, (count, len(self.centre))) @ self.factor.T
