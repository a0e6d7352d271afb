"""Find the peaks of the posterior, and the ellipsoid around each.

They guide the samplers and the quasi-Monte Carlo rule. No answer is read off them.
"""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from lecture_models.samplers.compiled import Ellipsoid
from lecture_models.samplers.compiled.ellipsoid import triangular

_PROBE = 0.3  # the finite-difference step, in sd
_NO_MASS = 15.0  # in log mass below another peak
_STRIDES = np.r_[0.0, 2.0 ** np.arange(3, -8, -1)]


class Mode(NamedTuple):
    ellipsoid: Ellipsoid
    height: float

    @property
    def log_mass(self) -> float:
        return self.height + np.log(self.ellipsoid.factor.diagonal()).sum()


def find_modes(
    log_density: Callable[[np.ndarray], np.ndarray], starts: Iterable[Ellipsoid]
) -> list[Mode]:
    """The distinct peaks with any mass, the heaviest first. `log_density` takes many points."""
    peaks = [_peak_from(log_density, start) for start in starts]
    peaks.sort(key=lambda mode: -np.nan_to_num(mode.log_mass, nan=-np.inf))
    modes = peaks[:1]
    for peak in peaks[1:]:
        gaps = (
            np.linalg.solve(m.ellipsoid.factor, peak.ellipsoid.centre - m.ellipsoid.centre)
            for m in modes
        )
        if peak.log_mass > modes[0].log_mass - _NO_MASS and all(gap @ gap > 1 for gap in gaps):
            modes.append(peak)
    return modes


def _peak_from(log_density: Callable[[np.ndarray], np.ndarray], start: Ellipsoid) -> Mode:
    """Rows with no error make a funnel at zero scatter, which is ever higher and holds no mass."""
    height = float(log_density(start.centre[np.newaxis])[0])
    stay = Mode(Ellipsoid(start.centre, triangular(start.factor)), height)
    peak = climb(log_density, start)
    return stay if stay.log_mass > peak.log_mass + _NO_MASS else peak


def climb(log_density: Callable[[np.ndarray], np.ndarray], start: Ellipsoid) -> Mode:
    """Newton's method in coordinates that it whitens as it goes, so that units do not matter.

    It moves only along the columns of the starting factor.
    """
    centre, factor = start
    d = factor.shape[1]
    stencil, (a, b) = _stencil(d)
    for _ in range(50):
        values = log_density(centre + stencil @ factor.T)
        height, (ahead, behind) = values[0], values[1:].reshape(2, -1)
        if not np.isfinite(values).all():
            factor = factor / 4
            continue
        gradient = (ahead[:d] - behind[:d]) / (2 * _PROBE)
        bends = (2 * height - ahead - behind) / _PROBE**2
        curvature = np.diag(bends[:d])
        curvature[b, a] = (bends[d:] - bends[a] - bends[b]) / 2
        sizes, axes = np.linalg.eigh(curvature)
        whiten = axes / np.sqrt(np.clip(np.abs(sizes), 0.05, 1e4))
        step, factor = factor @ whiten @ whiten.T @ gradient, factor @ whiten
        heights = log_density(centre + _STRIDES[:, np.newaxis] * step)
        best = np.nanargmax(heights)
        centre, gain, height = centre + _STRIDES[best] * step, heights[best] - height, heights[best]
        if gain < 0.03 and 0.25 < sizes[0] <= sizes[-1] < 4:
            break
    return Mode(Ellipsoid(centre, triangular(factor)), float(height))


@functools.cache
def _stencil(d: int) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    eye, pairs = np.eye(d), np.triu_indices(d, 1)
    ahead = np.vstack([eye, eye[pairs[0]] + eye[pairs[1]]])
    return _PROBE * np.vstack([np.zeros(d), ahead, -ahead]), pairs


def marginal(ellipsoid: Ellipsoid, entries: np.ndarray) -> Ellipsoid:
    return Ellipsoid(ellipsoid.centre[entries], triangular(ellipsoid.factor[entries]))
