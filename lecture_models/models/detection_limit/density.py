"""The posterior, derived by hand: each reading divides the Gamma prior by theta, and bounds it."""

from typing import NamedTuple

import numpy as np


class TruncatedGamma(NamedTuple):
    """The density theta^(shape − 1) exp(−rate · theta) above `lower`. The shape may be negative."""

    shape: float
    rate: float
    lower: float

    def log_excess(self) -> tuple[float, float]:
        """The mode, and about the sd, of log(theta / lower − 1)."""
        c = self.rate * self.lower
        # The mode e solves c e² + (c − shape) e − 1 = 0; each form avoids cancelling.
        root = np.hypot(c - self.shape, 2 * np.sqrt(c))
        e = 2 / (root + c - self.shape) if c > self.shape else (root - c + self.shape) / (2 * c)
        curvature = c * e - (self.shape - 1) * e / (1 + e) ** 2
        return float(np.log(e)), float(min(1.2 / np.sqrt(curvature), 5.0))
