"""Points of theta with weights: Sobol' points, mapped to a Student-t around each mode."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logsumexp, ndtri, stdtrit
from scipy.stats import qmc

from lecture_models.core.draws import scalar_draws
from lecture_models.core.marginals import Tabulated
from lecture_models.models.intrinsic_scatter.by_hand.modes import LogDensity
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.samplers.compiled import Ellipsoid

_DEGREES = 4.0
_FIRST, _MOST, _FEWEST = 1024, 32_768, 256  # points a mode
_USEFUL_ESS = 600
_LOGITS = np.linspace(-22, 22, 4097)  # past those of the outermost Sobol' points


class Proposal:
    """An equal mixture of Student-t distributions, around a posterior's modes."""

    def __init__(self, posterior: Posterior, log_density: LogDensity) -> None:
        self.log_density = log_density
        self.modes = [mode.ellipsoid for mode in posterior.modes]

    def weighted(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`student` points around each mode in turn, and the logs of their weights."""
        points = np.vstack([mode.centre + z @ mode.factor.T for mode in self.modes])
        each = [_log_student(points, mode) for mode in self.modes]
        proposal = np.logaddexp.reduce(each) - np.log(len(each))
        return points, np.nan_to_num(self.log_density(points) - proposal, nan=-np.inf)

    def adapt(self, z: np.ndarray) -> None:
        """Move the main mode's ellipsoid towards the mean and the covariance of its points."""
        mode, log_weight = self.modes[0], self.weighted(z)[1][: len(z)]
        weight = np.exp(log_weight - logsumexp(log_weight))
        mean, trust = weight @ z, 1 / (1 + 3 * z.shape[1] * weight @ weight)
        covariance = trust * (z - mean).T * weight @ (z - mean) + (1 - trust) * np.eye(len(mean))
        self.modes[0] = Ellipsoid(
            mode.centre + trust * mode.factor @ mean, mode.factor @ np.linalg.cholesky(covariance)
        )


def student(u: np.ndarray) -> np.ndarray:
    """A multivariate Student-t, one conditional at a time, so that the map is smooth."""
    z, radius2 = np.empty_like(u), np.zeros(len(u))
    for j in range(u.shape[1]):
        scale = np.sqrt((_DEGREES + radius2) / (_DEGREES + j))
        z[:, j] = scale * _quantiles(_DEGREES + j, u[:, j] + 2.0**-31)
        radius2 += z[:, j] ** 2
    return z


def _quantiles(degrees: float, u: np.ndarray) -> np.ndarray:
    """Student's, to a few parts in a million, and some twenty times sooner than by `stdtrit`."""
    place = (np.log(u / (1 - u)) - _LOGITS[0]) / (_LOGITS[1] - _LOGITS[0])
    below, table = place.astype(int), _quantile_table(degrees)
    return table[below] + (place - below) * (table[below + 1] - table[below])


@functools.cache
def _quantile_table(degrees: float) -> np.ndarray:
    return -np.sign(_LOGITS) * stdtrit(degrees, expit(-np.abs(_LOGITS)))


def _log_student(points: np.ndarray, mode: Ellipsoid) -> np.ndarray:
    z, d = mode.whitened(points), len(mode.centre)
    power, volume = (_DEGREES + d) / 2, np.log(mode.factor.diagonal()).sum()
    constant = gammaln(power) - gammaln(_DEGREES / 2) - d / 2 * np.log(np.pi * _DEGREES)
    return constant - volume - power * np.log1p(np.sum(z**2, axis=1) / _DEGREES)


def labelled(posterior: Posterior, points: np.ndarray) -> dict[str, np.ndarray]:
    """The free numbers that are reported, from theta of shape (chain, draw, dimension)."""
    with np.errstate(over="ignore", invalid="ignore"):
        values = scalar_draws(posterior.tree(points), posterior.spec.reported)
    return {name: v for name, v in values.items() if name not in posterior.spec.constants}


def tabulate(values: np.ndarray, weight: np.ndarray) -> Tabulated:
    kept = np.flatnonzero((weight > 0) & np.isfinite(values))
    order = kept[np.argsort(values[kept])]
    return Tabulated.from_masses(values[order], weight[order])


class Refit(NamedTuple):
    """A quick posterior. The weights add up to 1."""

    posterior: Posterior
    theta: np.ndarray
    weight: np.ndarray
    log_evidence: float
    """The integral of the density, in which each prior lacks its constant."""

    def marginals(self) -> dict[str, Tabulated]:
        values = labelled(self.posterior, self.theta[np.newaxis])
        return {name: tabulate(v[0], self.weight) for name, v in values.items()}

    def thinned(self, most: int) -> Refit:
        """Half are kept by their weight and half regardless of it, which keeps the far tails."""
        if len(self.weight) <= most:
            return self
        chance = (self.weight + 1 / len(self.weight)) / 2
        kept = np.random.default_rng(0).choice(len(chance), most, p=chance)
        weight = self.weight[kept] / chance[kept]
        return self._replace(theta=self.theta[kept], weight=weight / weight.sum())


def refit(posterior: Posterior, work: float, also: Posterior | None = None) -> Refit:
    """`work` is in normal densities. A table too large for it has a posterior that is normal.

    Points are put around the main mode of `also` too, however little weight they have there.
    """
    d, modes = len(posterior.parameters), posterior.modes
    affordable = work / posterior.cost / (len(modes) + bool(also))
    if affordable < 2 * _FEWEST:
        (centre, factor), z = modes[0].ellipsoid, ndtri(_uniform(d, _MOST // 8) + 2.0**-31)
        log_evidence = modes[0].log_mass + d / 2 * np.log(2 * np.pi)
        return Refit(posterior, centre + z @ factor.T, np.full(len(z), 1 / len(z)), log_evidence)

    proposal = Proposal(posterior, posterior.log_density)
    proposal.modes += [also.modes[0].ellipsoid] if also else []
    count = min(_FIRST, 2 ** int(np.log2(affordable / 2)))
    proposal.adapt(_student(d, count))
    while True:
        theta, log_weight = proposal.weighted(_student(d, count))
        total = float(logsumexp(log_weight))
        weight = np.exp(log_weight - total)
        if _USEFUL_ESS * weight @ weight < 1 or 4 * count > min(_MOST, affordable):
            return Refit(posterior, theta, weight, total - np.log(len(weight)))
        count *= 4


def _uniform(dimension: int, count: int) -> np.ndarray:
    return qmc.Sobol(dimension, rng=0).random(count)


@functools.lru_cache(maxsize=32)
def _student(dimension: int, count: int) -> np.ndarray:
    return student(_uniform(dimension, count))
