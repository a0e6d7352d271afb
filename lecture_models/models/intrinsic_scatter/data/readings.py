"""One measured column in its own units, and the law that its errors follow."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

UPPER_LIMIT, DETECTION, LOWER_LIMIT = -1, 0, 1
_MOST_UNEQUAL = 10.0  # bars whose ratio is larger are taken to have this one


@dataclass(frozen=True, eq=False)
class Readings:
    """Each field is an array with one entry a row, or one number for all.

    With the true value v, the error is normal, and has the sd |floor + share · v|. If that is only
    the tangent to a curve, the variance has bow · (v − anchor)² more. With unequal bars the error
    is instead a shifted log-normal: the likelihood is exp(−z²/2), where
    z = log(1 + skew · (v − value) / floor) / skew.
    """

    value: np.ndarray
    floor: Any = 0.0
    share: Any = 0.0
    bow: Any = 0.0
    anchor: Any = 0.0
    skew: Any = 0.0
    side: Any = DETECTION
    """Where the measurement lies against `value`."""
    is_log: bool = False
    """Whether log10 v is fitted."""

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
        return self.sd_at(self.value)

    def sd_at(self, true: np.ndarray) -> np.ndarray:
        if np.any(self.bow):
            return np.sqrt(np.abs(self._variance_at(true)))
        return np.abs(self.floor + self.share * true)

    def _variance_at(self, true: np.ndarray) -> np.ndarray:
        return (self.floor + self.share * true) ** 2 + self.bow * (true - self.anchor) ** 2

    def about_the_value(self) -> tuple[np.ndarray, Any]:
        """The share and the bow of the same law, with `value` as its anchor."""
        tangent = self.floor + self.share * self.value
        if not np.any(self.bow):
            return self.share * np.sign(tangent), 0.0
        sign, sd = np.sign(self._variance_at(self.value)), self.sd
        growth = sign * (self.share * tangent + self.bow * (self.value - self.anchor))
        share = np.divide(growth, sd, out=np.zeros(len(sd)), where=sd > 0).clip(-1, 1)
        return share, np.maximum(sign * self.far_share**2, 0) - share**2

    @property
    def far_share(self) -> Any:
        """The error as a share of a very large value."""
        return np.sqrt(np.maximum(self.share**2 + self.bow, 0))

    @property
    def is_factor(self) -> np.ndarray:
        """Whether each error is a factor, which grows with the value and has its median there."""
        return (self.skew != 0) & np.isclose(self.floor, self.skew * self.value, rtol=0.02, atol=0)

    @property
    def on_fitted_scale(self) -> np.ndarray:
        return np.log10(self.value) if self.is_log else self.value

    def showing(self, value: np.ndarray) -> Self:
        """Other readings from the same law."""
        floor = np.where(self.is_factor, self.skew * value, self.floor)
        return replace(self, value=value, floor=floor)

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
        error = self.sd_at(true) * noise
        return replace(self, value=true + error, side=DETECTION)

    @np.errstate(divide="ignore", over="ignore", invalid="ignore")
    def noise(self, fitted: np.ndarray) -> np.ndarray:
        """The z that takes true values on the fitted scale to these readings. It may be ±inf."""
        true = 10 ** np.minimum(fitted, 300) if self.is_log else fitted
        noise = (self.value - true) / self.sd_at(true)
        if np.any(self.skew):
            skew = np.where((self.skew == 0) | (self.side != DETECTION), 1e-9, self.skew)
            noise = skew * ~self.is_factor - np.log1p(np.maximum(-skew * noise, -1)) / skew
        return np.where(np.isnan(noise), 0.0, noise)
