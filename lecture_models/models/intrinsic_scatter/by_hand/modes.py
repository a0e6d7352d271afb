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
_MISGUIDED = 0.15  # a guide's error in a curvature, as a share of it
_TOO_FAR = 300  # in sd: a tilted guide may have no peak

type LogDensity = Callable[[np.ndarray], np.ndarray]
"""It takes many points, one a row."""


class Mode(NamedTuple):
    ellipsoid: Ellipsoid
    height: float

    @property
    def log_mass(self) -> float:
        return self.height + np.log(self.ellipsoid.factor.diagonal()).sum()


def find_modes(log_density: LogDensity, starts: Iterable[Ellipsoid]) -> list[Mode]:
    return distinct([_peak_from(log_density, start) for start in starts])


def distinct(peaks: list[Mode]) -> list[Mode]:
    """Those with any mass, each once, the heaviest first."""
    peaks = sorted(peaks, key=lambda mode: -np.nan_to_num(mode.log_mass, nan=-np.inf))
    modes = peaks[:1]
    for peak in peaks[1:]:
        gaps = (mode.ellipsoid.whitened(peak.ellipsoid.centre) for mode in modes)
        if peak.log_mass > modes[0].log_mass - _NO_MASS and all(gap @ gap > 1 for gap in gaps):
            modes.append(peak)
    return modes


def _peak_from(log_density: LogDensity, start: Ellipsoid) -> Mode:
    """Rows with no error make a funnel at zero scatter, which is ever higher and holds no mass."""
    height = float(log_density(start.centre[np.newaxis])[0])
    stay = Mode(Ellipsoid(start.centre, triangular(start.factor)), height)
    peak = climb(log_density, start)
    return stay if stay.log_mass > peak.log_mass + _NO_MASS else peak


def climb(log_density: LogDensity, start: Ellipsoid) -> Mode:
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


def guided_climb(log_density: LogDensity, guide: LogDensity, start: Ellipsoid) -> Mode:
    """Climb a cheap `guide`, tilted to have the density's height and gradient where it last stood.

    That takes 2d + 1 points of the density a step, where Newton's method takes d². If the guide's
    curvature proves wrong, the density itself is climbed.
    """
    here = start
    for _ in range(4):
        centre, factor = here
        points = centre + np.vstack([np.zeros(len(centre)), factor.T, -factor.T])
        heights, guessed = log_density(points), guide(points)
        if not np.isfinite([heights, guessed]).all():
            break
        gap, *others = heights - guessed
        ahead, behind = np.reshape(others, (2, -1)) - gap
        tilt = np.linalg.solve(factor.T, (ahead - behind) / 2)
        tilted = functools.partial(_tilted, guide, centre, gap, tilt)
        peak = climb(tilted, here)
        moved = np.linalg.norm(here.whitened(peak.ellipsoid.centre))
        if moved < 1 and np.abs(ahead + behind).max() < _MISGUIDED:
            return peak
        if not 1 <= moved < _TOO_FAR:
            break
        here = peak.ellipsoid
    return _peak_from(log_density, start)


def _tilted(
    guide: LogDensity, centre: np.ndarray, gap: float, tilt: np.ndarray, points: np.ndarray
) -> np.ndarray:
    return guide(points) + gap + (points - centre) @ tilt


@functools.cache
def _stencil(d: int) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    eye, pairs = np.eye(d), np.triu_indices(d, 1)
    ahead = np.vstack([eye, eye[pairs[0]] + eye[pairs[1]]])
    return _PROBE * np.vstack([np.zeros(d), ahead, -ahead]), pairs


def marginal(ellipsoid: Ellipsoid, entries: np.ndarray) -> Ellipsoid:
    return Ellipsoid(ellipsoid.centre[entries], triangular(ellipsoid.factor[entries]))
