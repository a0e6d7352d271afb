"""Each row's y given its x and the rest of its group, with the nearest normal errors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri_exp

from lecture_models.core.problem import Point
from lecture_models.models.fields import STEPS_RUN_ROWS
from lecture_models.models.intrinsic_scatter.by_hand.cells import (
    background,
    cells,
    conditioned,
)
from lecture_models.models.intrinsic_scatter.by_hand.layout import Places, Rows
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.by_hand.window import through_window
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION
from lecture_models.models.intrinsic_scatter.data.terms import expand
from lecture_models.models.intrinsic_scatter.outputs.offsets import Offsets, draw_offsets
from lecture_models.samplers.compiled.jit import jit


@dataclass(frozen=True, eq=False)
class GivenX:
    """The arrays have the shape (draw, cell, row)."""

    rows: Rows
    log_share: np.ndarray
    log_joint: np.ndarray
    """Of the cell and of what was seen of y, before any selection."""
    residual: np.ndarray
    variance: np.ndarray

    @cached_property
    def log_likelihood(self) -> np.ndarray:
        """Of shape (draw, row)."""
        return np.logaddexp.reduce(self.log_joint - self.log_selected, axis=1)

    @property
    def log_selected(self) -> np.ndarray | float:
        threshold, _, side = self.rows.window
        if not side:
            return 0.0
        return log_ndtr(side * (self.rows.y - self.residual - threshold) / np.sqrt(self.variance))

    def tails(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's probability below y and above it, among the rows that could be selected."""
        z, side = self.residual / np.sqrt(self.variance), self.rows.window.side
        if not side:
            return ndtr(z), ndtr(-z)
        beyond = np.exp(log_ndtr(-side * z) - self.log_selected).clip(max=1)
        # A row just past its threshold is no surprise, however narrowly it passed.
        near = np.maximum(1 - beyond, ndtr(side * z))
        return (near, beyond) if side > 0 else (beyond, near)


def given_x(
    posterior: Posterior, data: Measurements, values: np.ndarray, offsets: Offsets | None = None
) -> GivenX:
    rows, at = Rows.of(posterior.spec, expand(data)), posterior.layout.at
    *_, expected, unknown = offsets or draw_offsets(posterior, values, data)
    count = len(rows.mixture.log_weight) * (2 if posterior.spec.outliers else 1)
    found = np.empty((5, len(values), count, len(data)))
    _fill_cells(found, values, at, rows, np.array([expected, unknown], order="C"))
    exponent, determinant, residual, variance, seen = found
    log_x = exponent - np.log(determinant) / 2
    total = np.logaddexp.reduce(log_x, axis=1, keepdims=True)
    return GivenX(rows, log_x - total, seen - total, residual, variance)


def at_the_mode(posterior: Posterior) -> GivenX:
    centre = posterior.modes[0].ellipsoid.centre
    return given_x(posterior, posterior.spec.data, posterior.values(centre[np.newaxis]))


@jit
def _fill_cells(
    out: np.ndarray, values: np.ndarray, at: Places, rows: Rows, offsets: np.ndarray
) -> None:
    for s in range(len(values)):
        one = cells(values[s], at, rows)
        for k, i in np.ndindex(one.residual.shape):
            one.residual[k, i] -= offsets[0, s, i]
            one.variance[k, i] += offsets[1, s, i]
        arrays = one[0], one[1], one[2], one[3], through_window(one, rows.side)
        for a, array in enumerate(arrays):
            for k, i in np.ndindex(array.shape):
                out[a, s, k, i] = array[k, i]


def error_given_x(posterior: Posterior, given: GivenX, values: np.ndarray) -> np.ndarray:
    """The mean and the variance of the error in y, and its covariance with the residual."""
    found = np.empty((3, *given.residual.shape))
    _fill_errors(found, values, posterior.layout.at, given.rows)
    return found


@jit
def _fill_errors(out: np.ndarray, values: np.ndarray, at: Places, rows: Rows) -> None:
    count = len(rows.mixture.log_weight)
    for s, cell in np.ndindex(out.shape[1:3]):
        line = background(values[s], at, rows) if cell >= count else values[s]
        d, c = conditioned(line, at, rows, cell % count, True)
        for i in range(len(rows.y)):
            out[0, s, cell, i], out[1, s, cell, i] = -d[-1, i], c[-1, -1, i]
            out[2, s, cell, i] = c[-1, -2, i]


def replicate(
    posterior: Posterior, points: Point, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Replicates of y given x. Among the observed, a limit gives way to a draw from beyond it."""
    data, values = posterior.spec.data.thinned(STEPS_RUN_ROWS), posterior.values_of(points)
    given = given_x(posterior, data, values)
    scores = given.log_share + rng.gumbel(size=given.log_share.shape)
    member = np.argmax(scores, axis=1, keepdims=True)
    residual, variance = (
        np.take_along_axis(a, member, 1)[:, 0] for a in (given.residual, given.variance)
    )
    mean, sd = data.y - residual, np.sqrt(variance)
    unseen = _beyond(data.y, data.side, mean[0], sd[0], rng)
    threshold, _, side = given.rows.window
    replicates = _beyond(threshold, side, mean, sd, rng) if side else rng.normal(mean, sd)
    return np.where(data.side == DETECTION, data.y, unseen), replicates


def _beyond(
    bound: np.ndarray,
    side: np.ndarray | int,
    mean: np.ndarray,
    sd: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    log_u = log_ndtr(side * (mean - bound) / sd) - rng.standard_exponential(mean.shape)
    return mean - side * sd * ndtri_exp(log_u)
