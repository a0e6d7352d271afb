"""One likelihood curve, fitted by a sum of normal cells.

A cell is a bump, which is a normal density, or a step, which is a normal's cumulative probability
and so has the likelihood of a limit. The fit is by least squares in the square root, which is
nearly that in the logarithm, weighted by the curve. Its errors then have no mean and no trend, and
do not add up over the rows.
"""

import functools
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr

from lecture_models.models.intrinsic_scatter.data.readings import (
    DETECTION,
    LOWER_LIMIT,
    UPPER_LIMIT,
)

FAINT = 2.0
"""Under a logarithm, a reading of fewer errors than this is more a limit than a detection."""

NEAR = 6.0
"""In errors. A curve matters less and less beyond this, unless its tail is long."""

_FLOOR = 1e-12  # of a curve's peak: below it, the curve is nothing
_SHELF = 1e-3  # a level that the curve keeps down to zero flux is fitted if it is above this
_ROUNDS = 40


class Grid(NamedTuple):
    """Where a curve is known, in errors from the reading; and how much each place matters."""

    u: np.ndarray
    widths: np.ndarray
    relevance: np.ndarray


@functools.cache
def _grid(reach: float) -> Grid:
    end = np.arcsinh(4 * reach / 1.5)
    u = 1.5 * np.sinh(np.linspace(-end, end, 2 * int(end / 0.07) + 1))
    return Grid(u, np.gradient(u), np.exp(-((u / reach) ** 2) / 2))


class Shape(NamedTuple):
    """A curve, standardised by its reading's value and error.

    At u errors along the fitted scale, the true value is (e^(log_step · u) − origin) / log_step
    errors from the reading, or u if `log_step` is 0. The rest are as in `Readings`.
    """

    log_step: float
    origin: float
    share: float
    bow: float
    skew: float
    side: float
    reach: float = NEAR
    """How many errors from the reading a true value may well lie."""

    @property
    def grid(self) -> Grid:
        return _grid(self.reach)

    def curve(self, u: np.ndarray) -> np.ndarray:
        g, origin, share, bow, skew, side, _ = self
        w = (np.expm1(np.minimum(g * u, 50)) + 1 - origin) / g if g else u
        size = np.sqrt(np.abs((1 + share * w) ** 2 + bow * w**2)).clip(1e-12)
        z = (np.log(np.maximum(1 + skew * w, 1e-300)) / skew if skew else w) / size
        if side != DETECTION:
            return ndtr(side * z)
        zero_flux = min(origin / g, 0.0) if g else 0.0  # so that a negative flux does not underflow
        return np.exp(-(z**2 - zero_flux**2).clip(max=1000) / 2) / size

    @property
    def shelf(self) -> float:
        """The level at zero flux of a detection under a logarithm, if it is of any account."""
        if not self.log_step or self.side != DETECTION:
            return 0.0
        level = self.curve(np.array([-np.inf]))[0]
        return level if level > _SHELF * self.curve(self.grid.u).max() else 0.0


class Fit(NamedTuple):
    """The rows of `cells` are log weight, centre, variance and side. `error` is in the log."""

    cells: np.ndarray
    error: float


@functools.lru_cache(maxsize=100_000)
def nearest_cell(shape: Shape, steps: bool) -> Fit:
    """One cell. For a faint reading of y it is a step, placed where the curve falls."""
    grid, side = _grid(NEAR), int(shape.side)
    curve = shape.curve(grid.u)
    if steps and shape.shelf and shape.origin < FAINT * shape.log_step:
        curve, side = np.maximum.accumulate(curve[::-1])[::-1], UPPER_LIMIT
    elif shape.shelf:
        curve = curve * ndtr(grid.u * shape.log_step + 2)  # cut off at a seventh of the flux
    if side != DETECTION:
        fit = _refined(grid, _spread_over(grid, curve, 1, side), curve)
        return fit._replace(error=np.inf) if shape.shelf else fit
    # The bump that has the curve's mean and variance, when both are multiplied by the relevance.
    log_mass, centre, variance, _ = _spread_over(grid, curve, 1, side).ravel()
    growth = 1 / (1 - min(variance / NEAR**2, 0.9))
    log_mass += (np.log(growth) + growth * (centre / NEAR) ** 2) / 2
    bump = np.array([[log_mass], [growth * centre], [growth * variance], [DETECTION]])
    return _refined(grid, bump, curve, rounds=0)


@functools.lru_cache(maxsize=100_000)
def fit_cells(shape: Shape, count: int, steps: bool) -> Fit:
    """`count` cells. A shelf takes one more: a step, or with no `steps` a bump."""
    if count == 1:
        return nearest_cell(shape, steps)
    grid, side = shape.grid, int(shape.side)
    curve = shape.curve(grid.u)
    if not shape.shelf:
        guess = _spread_over(grid, curve, count, side)
        if shape.reach > 2 * NEAR and count > 3 and side == DETECTION:  # one cell for the far tail
            height = curve[np.abs(grid.u) > shape.reach / 2].max() + _FLOOR
            tail = [[np.log(2 * height * shape.reach)], [0.0], [(shape.reach / 1.5) ** 2], [side]]
            guess = np.hstack([_spread_over(grid, curve, count - 1, side), tail])
    elif not steps:
        guess = _spread_over(grid, curve, count + 1, DETECTION)
    elif curve.max() < 1.02 * shape.shelf:  # the curve only falls, or nearly
        guess = _spread_over(grid, curve, count + 1, UPPER_LIMIT)
    else:
        step = [[np.log(shape.shelf)], [0.0], [1.0], [UPPER_LIMIT]]
        guess = np.hstack([_spread_over(grid, curve - shape.shelf, count, DETECTION), step])
    return _refined(grid, guess, curve)


@functools.lru_cache(maxsize=100_000)
def fit_rise(shape: Shape, count: int) -> Fit:
    """`count` steps for a lower limit under a logarithm, less its level at zero flux."""
    curve = shape.curve(shape.grid.u) - (shape.curve(np.array([-np.inf])) if shape.log_step else 0)
    return _refined(shape.grid, _spread_over(shape.grid, curve, count, LOWER_LIMIT), curve.clip(0))


def _spread_over(grid: Grid, curve: np.ndarray, count: int, side: int) -> np.ndarray:
    """A first guess: cells that each take a broad share of the curve's area, or of its fall."""
    mass = curve * grid.widths if side == DETECTION else side * np.gradient(curve)
    mass = mass.clip(0) * grid.relevance
    below = ((np.cumsum(mass) - mass / 2) / mass.sum()).clip(0, 1)
    shares = np.array([(below**k * (1 - below) ** (count - 1 - k)) ** 2 for k in range(count)])
    owned = mass * shares / shares.sum(axis=0)
    weight = owned.sum(axis=1)
    centre = owned @ grid.u / weight
    variance = np.maximum(owned @ grid.u**2 / weight - centre**2, 1e-3)
    return np.array([np.log(weight), centre, variance, np.full(count, side)])


def _refined(grid: Grid, cells: np.ndarray, curve: np.ndarray, rounds: int = _ROUNDS) -> Fit:
    """By Levenberg and Marquardt's method, in each cell's log weight, centre and log sd."""
    floor, side = _FLOOR * curve.max(), cells[3, :, np.newaxis]
    target, weight = np.sqrt(curve + floor), grid.widths * grid.relevance
    weight = np.sqrt(weight / (curve @ weight))

    def misfit(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_weight, centre, log_sd = numbers.reshape(3, -1, 1)
        z = (grid.u - centre) / np.exp(log_sd)
        log_normal = -(z**2 + np.log(2 * np.pi)) / 2
        log_cell = np.where(side == 0, log_normal - log_sd, log_ndtr(side * z))
        slope = np.where(side == 0, -z, side * np.exp(np.minimum(log_normal - log_cell, 10)))
        each = np.exp(log_weight + log_cell)
        root = np.sqrt(each.sum(axis=0) + floor)
        changes = each, -each * slope, -each * (slope * z + (side == 0))
        return 2 * weight * (root - target), np.vstack(changes) * (weight / root)

    numbers, damping = np.concatenate([cells[0], cells[1], np.log(cells[2]) / 2]), 1e-3
    residuals, jacobian = misfit(numbers)
    for _ in range(rounds):
        sds = np.exp(numbers[-len(side) :])  # a centre moves in units of its cell's sd
        units = np.concatenate([np.ones(len(side)), sds, np.ones(len(side))])
        step = np.linalg.solve(
            jacobian @ jacobian.T + damping * np.eye(len(numbers)), jacobian @ residuals
        )
        trial = numbers - units * step / max(1.0, np.abs(step).max())
        left, slopes = misfit(trial)
        gain = residuals @ residuals - left @ left
        if gain > 0:
            numbers, residuals, jacobian, damping = trial, left, slopes, damping / 5
        else:
            damping *= 8
        if abs(gain) < 1e-3 * (residuals @ residuals) + 1e-12:
            break
    log_weight, centre, log_sd = numbers.reshape(3, -1)
    found = np.array([log_weight, centre, np.exp(2 * log_sd), cells[3]])
    return Fit(found, float(np.sqrt(residuals @ residuals)))
