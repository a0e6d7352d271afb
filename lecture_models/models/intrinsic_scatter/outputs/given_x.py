"""Each row's y given its x and the rest of its group: a mixture of normal cells.

There is a cell for each term of the row's x and each component of the true x, and with outliers as
many again for the background. The error in y is the nearest normal one.
"""

from dataclasses import dataclass, replace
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
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION, Readings
from lecture_models.models.intrinsic_scatter.data.terms import expand
from lecture_models.models.intrinsic_scatter.outputs.offsets import Offsets, draw_offsets
from lecture_models.models.intrinsic_scatter.outputs.z_of_readings import z_of_readings
from lecture_models.samplers.compiled.jit import jit

_BLOCK = 200_000  # draws × terms at once


@dataclass(frozen=True, eq=False)
class GivenX:
    """The arrays have the shape (draw, cell, row)."""

    rows: Rows
    terms: Rows
    """Those of x, in layers."""
    y_law: Readings | None
    """If no normal comes near it."""
    log_share: np.ndarray
    log_joint: np.ndarray
    """Of the cell and of what was seen of y, before any selection."""
    residual: np.ndarray
    variance: np.ndarray

    @cached_property
    def log_likelihood(self) -> np.ndarray:
        """Of shape (draw, row)."""
        return log_sum_of_cells(self.log_joint - self.log_selected)

    @cached_property
    def log_selected(self) -> np.ndarray | float:
        *steps, least, side = self.rows.chance
        if not side:
            return 0.0
        mean, of_truth = self.rows.y - self.residual, np.maximum(self.variance - self.rows.y_var, 0)
        chances = (
            weight * ndtr(side * (mean - threshold) / np.sqrt(of_truth + variance))
            for weight, threshold, variance in zip(*steps, strict=True)
        )
        return np.log(sum(chances, least))

    @property
    def z(self) -> np.ndarray:
        """How far out y lies in each cell, by the law that its errors follow."""
        if self.y_law is None:
            return self.residual / np.sqrt(self.variance)
        sd = np.sqrt(np.maximum(self.variance - self.rows.y_var, 0))
        return z_of_readings(self.y_law, self.rows.y - self.residual, sd, self.rows.y)

    def tails(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's probability below y and above it, among the rows that could be selected."""
        z, side = self.z, self.rows.chance.side
        if not side:
            return ndtr(z), ndtr(-z)
        beyond = np.exp(log_ndtr(-side * z) - self.log_selected).clip(max=1)
        # A row just past its threshold is no surprise, however narrowly it passed.
        near = np.maximum(1 - beyond, ndtr(side * z))
        return (near, beyond) if side > 0 else (beyond, near)


def given_x(
    posterior: Posterior,
    data: Measurements,
    values: np.ndarray,
    offsets: Offsets | None = None,
    *,
    rough: bool = False,
) -> GivenX:
    """With `rough`, each x has one term, its nearest normal, which does not hold in the tails."""
    spec, at = posterior.spec, posterior.layout.at
    rows = terms = Rows.of(spec, expand(data))
    if not (rough or spec.errors.are_normal_in_x):
        of_x = spec.of_rows(spec.x_terms, data)
        with_y = replace(data.take(of_x.owner), x=of_x.data.x, x_var=of_x.data.x_var)
        terms = Rows.of(spec, of_x._replace(data=with_y).in_layers())
    *_, expected, unknown = offsets or draw_offsets(posterior, values, data)
    of_groups = np.tile([expected, unknown], len(terms.y) // len(data))
    count = len(rows.mixture.log_weight) * (2 if spec.outliers else 1)
    found = np.empty((5, len(values), count, len(terms.y)))
    _fill_cells(found, values, at, terms, np.ascontiguousarray(of_groups))
    exponent, determinant, residual, variance, seen = found.reshape(5, len(values), -1, len(data))
    log_x = exponent - np.log(determinant) / 2
    total = log_sum_of_cells(log_x)[:, np.newaxis]
    y_law = None if spec.errors.y_blur is None else data.readings[-1]
    return GivenX(rows, terms, y_law, log_x - total, seen - total, residual, variance)


def blocks(posterior: Posterior, rows: int, draws: int) -> list[slice]:
    """Of so many rows, each small enough for `given_x` to hold."""
    size = max(_BLOCK // draws // posterior.spec.terms.most, 1)
    return [slice(first, first + size) for first in range(0, rows, size)]


def log_sum_of_cells(log_terms: np.ndarray) -> np.ndarray:
    """As SciPy's `logsumexp` over axis 1, in a fraction of the time."""
    top = log_terms.max(axis=1, keepdims=True)
    return top[:, 0] + np.log(np.exp(log_terms - top).sum(axis=1))


def at_the_mode(posterior: Posterior) -> np.ndarray:
    """Every row's z and variance about the line itself, with no background of outliers."""
    data, centre = posterior.spec.data, posterior.modes[0].ellipsoid.centre
    found, values = np.empty((2, len(data))), posterior.values(centre[np.newaxis])
    for block in blocks(posterior, len(data), 1):
        given = given_x(posterior, data.take(block), values)
        line = slice(given.log_share.shape[1] // (2 if posterior.spec.outliers else 1))
        z, log_share = given.z[:, line], given.log_share[:, line]
        log_share = log_share - log_sum_of_cells(log_share)
        share = np.exp(log_share)
        sign = np.where(np.sum(share * z, axis=1) < 0, -1, 1)
        log_tail = log_sum_of_cells(log_share + log_ndtr(-sign * z))
        found[0, block] = -sign * ndtri_exp(log_tail)
        found[1, block] = np.sum(share * given.variance[:, line], axis=1)
    return found


@jit
def _fill_cells(
    out: np.ndarray, values: np.ndarray, at: Places, rows: Rows, offsets: np.ndarray
) -> None:
    for s in range(len(values)):
        one = cells(values[s], at, rows)
        for k, i in np.ndindex(one.residual.shape):
            one.residual[k, i] -= offsets[0, s, i]
            one.variance[k, i] += offsets[1, s, i]
        seen, factor = through_window(one, rows.side)
        for k, i in np.ndindex(seen.shape):
            seen[k, i] += np.log(factor[k, i])
        for a, array in enumerate((one[0], one[1], one[2], one[3], seen)):
            for k, i in np.ndindex(array.shape):
                out[a, s, k, i] = array[k, i]


def error_given_x(posterior: Posterior, given: GivenX, values: np.ndarray) -> np.ndarray:
    """The mean and the variance of the error in y, and its covariance with the residual."""
    found = np.empty((3, *given.residual.shape))
    by_term = found.reshape(3, len(values), -1, len(given.terms.y))
    _fill_errors(by_term, values, posterior.layout.at, given.terms)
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
    given = given_x(posterior, data, values, rough=True)
    scores = given.log_share + rng.gumbel(size=given.log_share.shape)
    member = np.argmax(scores, axis=1, keepdims=True)
    residual, variance = (
        np.take_along_axis(a, member, 1)[:, 0] for a in (given.residual, given.variance)
    )
    mean, sd = data.y - residual, np.sqrt(variance)
    if cut := data.threshold:
        return data.as_measured().y, _beyond(cut.on_fitted_scale, cut.side, mean, sd, rng)
    unseen = _beyond(data.y, data.side, mean[0], sd[0], rng)
    if given.y_law is None or given.y_law.is_log:  # a flux below zero would have no logarithm
        replicates = rng.normal(mean, sd)
    else:
        true = rng.normal(mean, np.sqrt(np.maximum(variance - data.y_var, 0)))
        replicates = given.y_law.measuring(true, rng.standard_normal(true.shape)).value
    return np.where(data.side == DETECTION, data.as_measured().y, unseen), replicates


def _beyond(
    bound: np.ndarray,
    side: np.ndarray | int,
    mean: np.ndarray,
    sd: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    log_u = log_ndtr(side * (mean - bound) / sd) - rng.standard_exponential(mean.shape)
    return mean - side * sd * ndtri_exp(log_u)
