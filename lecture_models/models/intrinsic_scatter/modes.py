"""Find the peaks of the posterior, and the ellipsoid around each.

They guide the samplers and the quasi-Monte Carlo rule. No answer is read off them.
"""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lecture_models.models.intrinsic_scatter.groups import weighted_fits
from lecture_models.models.intrinsic_scatter.likelihood import Likelihood
from lecture_models.models.intrinsic_scatter.priors import Priors
from lecture_models.samplers.compiled import Ellipsoid

_PROBE = 0.3  # the finite-difference step, in sd
_STRIDES = np.r_[0.0, 2.0 ** np.arange(3, -8, -1)]


class Mode(NamedTuple):
    shape: Ellipsoid
    height: float

    @property
    def log_mass(self) -> float:
        return self.height + np.log(self.shape.factor.diagonal()).sum()


def find_modes(
    log_density: Callable[[np.ndarray], np.ndarray], likelihood: Likelihood, priors: Priors
) -> list[Mode]:
    """The distinct peaks with any mass, the heaviest first. `log_density` takes many points."""
    peaks = [climb(log_density, start) for start in _starts(likelihood, priors)]
    peaks.sort(key=lambda mode: -np.nan_to_num(mode.log_mass, nan=-np.inf))
    modes = peaks[:1]
    for peak in peaks[1:]:
        gaps = (np.linalg.solve(m.shape.factor, peak.shape.centre - m.shape.centre) for m in modes)
        if peak.log_mass > modes[0].log_mass - 15 and all(gap @ gap > 1 for gap in gaps):
            modes.append(peak)
    return modes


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
    return Mode(Ellipsoid(centre, _triangular(factor)), float(height))


@functools.cache
def _stencil(d: int) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    eye, pairs = np.eye(d), np.triu_indices(d, 1)
    ahead = np.vstack([eye, eye[pairs[0]] + eye[pairs[1]]])
    return _PROBE * np.vstack([np.zeros(d), ahead, -ahead]), pairs


def _triangular(factor: np.ndarray) -> np.ndarray:
    """The Cholesky factor of factor · factorᵀ, without squaring its condition number."""
    upper = np.linalg.qr(factor.T, mode="r")
    return np.ascontiguousarray(upper.T * np.where(upper.diagonal() < 0, -1, 1))


def marginal_shape(shape: Ellipsoid, part: slice) -> Ellipsoid:
    return Ellipsoid(shape.centre[part], _triangular(shape.factor[part]))


def _likely_variances(likelihood: Likelihood, priors: Priors) -> list[float]:
    """Each peak in scatter², with x as exact. Precise rows that agree among rough ones give two."""
    groups = likelihood.groups
    rows, squares = groups.rows.sum(), groups.moments[:, -1, -1].sum()
    least = priors.b0 / (max(priors.a0, 0) + rows)
    most = 3 * max(squares / rows, priors.b0 / max(priors.a0, 1), likelihood.residual_variance)
    t = np.linspace(np.log(least), np.log(most), 60)
    fits = weighted_fits(groups, np.exp(t))
    height = -(fits.misfit + fits.log_det) / 2 - priors.a0 * t - priors.b0 * np.exp(-t)
    walled = np.r_[-np.inf, height, -np.inf]
    peaks = list(np.exp(t[(height > walled[:-2]) & (height >= walled[2:])]))
    if likelihood.is_gaussian:
        return peaks
    return [*peaks, priors.b0 / (max(priors.a0, 0) + 1), squares / rows + least]  # and the extremes


def _starts(likelihood: Likelihood, priors: Priors) -> Iterator[Ellipsoid]:
    """Least-squares fits; and if they are far out in a Cauchy, fits held at that prior's peak."""
    groups, m, q = likelihood.groups, len(priors.scale), likelihood.data.x_var.shape[1]
    rows = groups.rows.sum()

    def fit(variance: float, held: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The coefficients in prior units, a factor of their covariance, and χ² a row."""
        [root], [target], [misfit], _ = weighted_fits(groups, np.array([variance]))
        design = root @ priors.to_line * priors.scale
        target = target + root @ (groups.baseline - priors.to_line @ priors.location)
        orthogonal, triangular = np.linalg.qr(np.vstack([design, np.eye(m)[held]]))
        factor = np.linalg.inv(triangular)
        u = factor @ orthogonal[:m].T @ target
        return u, factor, (misfit + np.sum((design @ u - target) ** 2)) / rows

    def start(variance: float, u: np.ndarray, block: np.ndarray) -> Ellipsoid:
        centre, factor = np.zeros(m + 1 + q * (q + 3) // 2), np.eye(m + 1 + q * (q + 3) // 2)
        centre[:m], centre[m] = priors.location + priors.scale * u, np.log(variance)
        factor /= np.sqrt(rows)
        factor[:m, :m] = priors.scale[:, np.newaxis] * block
        factor[m, m] = 1 / np.sqrt(rows / 2 + max(priors.a0, 0))
        return Ellipsoid(centre, factor)

    far = np.zeros(m, bool)
    variances = _likely_variances(likelihood, priors)
    for variance in variances:
        u, block, _ = fit(variance, np.zeros(m, bool))
        far |= np.abs(u) > 3
        yield start(variance, u, block)
    for held in [*np.eye(m, dtype=bool)[far], np.ones(m, bool)] if far.any() else []:
        variance = variances[0]
        for _ in range(6):
            variance *= max(fit(variance, held)[2], 1.0)
        yield start(variance, *fit(variance, held)[:2])
