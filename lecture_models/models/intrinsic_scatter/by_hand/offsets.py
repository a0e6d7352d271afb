"""Integrate out what the rows of a group share.

That is the group's offset and, with x errors, the part of its mean true x that its measured x leave
unknown. Both move a row's y, so they are taken as one standard normal z times the row's *loading*.
This is exact unless the x errors differ within a group, and then right to first order in that.
"""

from typing import NamedTuple

import numpy as np

from lecture_models.models.intrinsic_scatter.by_hand.cells import Cells, slopes_on
from lecture_models.models.intrinsic_scatter.by_hand.layout import Places, Rows
from lecture_models.models.intrinsic_scatter.by_hand.window import log_ndtr
from lecture_models.samplers.compiled.jit import inner, jit


class Integrated(NamedTuple):
    """For each group its log likelihood, and the posterior of its z. For each row, how it moves."""

    log_likelihood: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    shift: np.ndarray
    """What the group's measured x add to the row's mean."""
    loading: np.ndarray


@jit
def by_group(cells: Cells, values: np.ndarray, at: Places, rows: Rows) -> Integrated:
    """There is one cell a row."""
    member, scales, points, log_weights = rows.grouping
    total, shift, loading = _given_the_groups_x(values, at, rows)
    residual, variance = cells.residual[0] - shift, cells.variance[0]

    # The detections leave z normal.
    precision, pull = np.ones(len(scales)), np.zeros(len(scales))
    for i, g in enumerate(member):
        volume = cells.determinant[0, i]
        total[g] += cells.exponent[0, i]
        if rows.side[i] == 0:
            volume *= 2 * np.pi * variance[i]
            total[g] -= residual[i] ** 2 / variance[i] / 2
            precision[g] += loading[i] ** 2 / variance[i]
            pull[g] += loading[i] * residual[i] / variance[i]
        total[g] -= np.log(volume) / 2
    mean, sd = pull / precision, 1 / np.sqrt(precision)
    total += pull * mean / 2 + np.log(sd)

    # The limits are averaged over that normal, on a grid.
    on_grid = np.zeros((len(scales) if rows.side.any() else 0, len(points)))
    has_limits = np.zeros(len(scales), np.bool_)
    for i, g in enumerate(member):
        if rows.side[i] == 0:
            continue
        has_limits[g], unit = True, -rows.side[i] / np.sqrt(variance[i])
        for j in range(len(points)):
            on_grid[g, j] += log_ndtr(
                unit * (residual[i] - loading[i] * (mean[g] + sd[g] * points[j]))
            )
    spread = sd**2
    for g in np.flatnonzero(has_limits):
        top, mass, first, second = np.max(on_grid[g] + log_weights), 0.0, 0.0, 0.0
        for j, point in enumerate(points):
            weight = np.exp(on_grid[g, j] + log_weights[j] - top)
            mass, first, second = mass + weight, first + weight * point, second + weight * point**2
        total[g] += top + np.log(mass)
        mean[g] += sd[g] * first / mass
        spread[g] *= max(second / mass - (first / mass) ** 2, 0.0)
    return Integrated(total, mean, spread, shift, loading)


@inner
def _given_the_groups_x(
    values: np.ndarray, at: Places, rows: Rows
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What each group's mean x adds to its log likelihood; and each row's shift and loading."""
    member, scales = rows.grouping.member, rows.grouping.scales
    total, shift, loading = np.zeros(len(scales)), np.zeros(len(member)), np.empty(len(member))
    for i, g in enumerate(member):
        loading[i] = values[at.group_scatter] * scales[g]
    if not len(rows.x_var):
        return total, shift, loading
    slopes = slopes_on(0, values, at, rows)
    within, between = values[at.x_sd] ** 2, values[at.x_group_sd] ** 2
    precision, pull = np.zeros(len(scales)), np.zeros(len(scales))
    for i, g in enumerate(member):
        precision[g] += 1 / (within + rows.x_var[0, i])
        pull[g] += (rows.x[0, i] - values[at.x_mean]) / (within + rows.x_var[0, i])
    unknown = between / (1 + between * precision)
    for i, g in enumerate(member):
        effect = (slopes[i] * rows.x_var[0, i] - rows.xy_cov[0, i]) / (within + rows.x_var[0, i])
        shift[i] = effect * unknown[g] * pull[g]
        loading[i] = np.sqrt(loading[i] ** 2 + effect**2 * unknown[g])
    return (unknown * pull**2 - np.log1p(between * precision)) / 2, shift, loading
