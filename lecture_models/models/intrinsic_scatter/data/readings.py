"""One measured column in its own units, and the law that its errors follow."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

UPPER_LIMIT, DETECTION, LOWER_LIMIT = -1, 0, 1
_MOST_UNEQUAL = 10.0  # bars whose ratio is larger are taken to have this one


@dataclass(frozen=True, eq=False)
class Readings:
    """Each field is an array with one entry a row, or one number for all.

    With the true value v, the error has the sd |floor + share · v|, and is normal. With unequal
    bars it is instead a shifted log-normal: the likelihood is exp(−z²/2), where
    z = log(1 + skew · (v − value) / floor) / skew. Where the sd follows a curve, floor and share
    are its tangent at the value, and the likelihood's variance has bow · (v − value)² more.
    """

    value: np.ndarray
    floor: Any = 0.0
    share: Any = 0.0
    skew: Any = 0.0
    side: Any = DETECTION
    """Where the measurement lies against `value`."""
    is_log: bool = False
    """Whether log10 v is fitted."""
    bow: Any = 0.0

    @classmethod
    def with_bars(cls, value: np.ndarray, minus: np.ndarray, plus: np.ndarray, z: float) -> Self:
        """The law whose likelihood has fallen by z² / 2 at the end of each bar."""
        longer = np.maximum(minus, plus)
        minus, plus = (np.maximum(bar, longer / _MOST_UNEQUAL) for bar in (minus, plus))
        log_ratio = np.log(np.divide(plus, minus, out=np.ones(len(value)), where=longer > 0))
        growth = np.divide(
            np.expm1(log_ratio), log_ratio, out=np.ones(len(value)), where=log_ratio != 0
        )
        return cls(value, floor=plus / growth / z, skew=log_ratio / z)

    @property
    def sd(self) -> np.ndarray:
        """At the measured value."""
        return np.abs(self.floor + self.share * self.value)

    @property
    def is_normal(self) -> bool:
        """Whether the likelihood of the fitted quantity is just a normal around the value."""
        return not (self.is_log or np.count_nonzero(self.share) or np.count_nonzero(self.skew))

    def take(self, rows: Any) -> Self:
        arrays = {name: value for name, value in vars(self).items() if np.ndim(value)}
        return replace(self, **{name: value[rows] for name, value in arrays.items()})

    def measuring(self, fitted: np.ndarray, noise: np.ndarray) -> Self:
        """Detections of true values on the fitted scale, from standard normal `noise`."""
        true = 10**fitted if self.is_log else fitted
        if np.any(self.skew):
            skew = np.where(self.skew == 0, 1e-9, self.skew)
            noise = -np.expm1(skew * (skew - noise)) / skew
        error = np.abs(self.floor + self.share * true) * noise
        return replace(self, value=true + error, side=DETECTION, bow=0.0)

    @np.errstate(divide="ignore", over="ignore", invalid="ignore")
    def noise(self, fitted: np.ndarray) -> np.ndarray:
        """The z that takes true values on the fitted scale to these readings. It may be ±inf."""
        true = 10 ** np.minimum(fitted, 300) if self.is_log else fitted
        noise = (self.value - true) / np.abs(self.floor + self.share * true)
        if np.any(self.skew):
            skew = np.where((self.skew == 0) | (self.side != DETECTION), 1e-9, self.skew)
            # An error that is a factor grows with the value, and has its median at the true one.
            is_factor = np.isclose(self.floor, skew * self.value, rtol=0.02, atol=0)
            noise = skew * ~is_factor - np.log1p(np.maximum(-skew * noise, -1)) / skew
        return np.where(np.isnan(noise), 0.0, noise)
