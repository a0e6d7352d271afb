"""The posterior of theta, derived by hand: n serials can be drawn in theta! / (theta − n)! ways."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from lecture_models.models.detection_limit.density import TruncatedGamma

LOG_GAMMA_LIMIT = 1e7
"""Beyond this a difference of log-gammas loses digits, and a sum of logs is as good as smooth."""


def log_ways(theta: np.ndarray, count: int | np.ndarray) -> np.ndarray:
    """The log of theta! / (theta − count)!, by Stirling's formula where theta is large."""
    x = theta - count + 1
    stirling = (x - 0.5) * np.log1p(count / x) + count * (np.log(theta + 1) - 1)
    return np.where(x < LOG_GAMMA_LIMIT, gammaln(theta + 1) - gammaln(x), stirling)


class Posterior(NamedTuple):
    """Under the prior theta^(a − 1) exp(−b · theta), which is 1 / theta when a = b = 0."""

    a: float
    b: float
    n: int
    largest: float

    def log_mass(self, theta: np.ndarray) -> np.ndarray:
        """Up to a constant that only the prior sets, for theta no less than `largest`."""
        return (self.a - 1) * np.log(theta) - self.b * theta - log_ways(theta, self.n)

    def log_excess(self) -> tuple[float, float]:
        """Roughly the centre and the sd of log(theta − largest), as if theta were continuous."""
        centre, sd = TruncatedGamma(self.a - self.n, self.b, self.largest).log_excess()
        return centre + float(np.log(self.largest)), sd
