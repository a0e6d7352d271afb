"""What the fit says about each row: its residual, its shrunken estimate, and its influence."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtri

from lecture_models.core.marginals import Estimate
from lecture_models.core.problem import Point
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION
from lecture_models.models.intrinsic_scatter.outputs import left_out
from lecture_models.models.intrinsic_scatter.outputs.given_x import (
    at_the_mode,
    error_given_x,
    given_x,
)
from lecture_models.models.intrinsic_scatter.outputs.offsets import (
    Offsets,
    affordable_points,
    draw_offsets,
)
from lecture_models.models.intrinsic_scatter.outputs.prediction import line_at

OUTLYING_CHANCE = 0.05
"""The chance that a table which follows the model has any row called outlying."""
SWAYS = 1.0
"""A row sways the fit if leaving it out moves the line's height or a slope by this many sd."""
_SCREENED = 200  # rows of a large table, for surprise and as many again for influence


def row_table(
    posterior: Posterior, draws: xr.DataTree, data: Measurements | None = None
) -> pd.DataFrame:
    """For the rows `data`, or for all. A large table is averaged over fewer draws."""
    data = posterior.spec.data if data is None else data
    count = int(np.clip(2e7 / len(data), 40, 2000))
    points = affordable_points(posterior, draws, count)
    values = posterior.values_of(points)
    offsets, size = draw_offsets(posterior, values, data), max(200_000 // count, 1)
    checks = []
    for block in (slice(i, i + size) for i in range(0, len(data), size)):
        of_block = Offsets(offsets.of_groups, *(array[:, block] for array in offsets[1:]))
        checks.append(_check(posterior, data.take(block), points, values, of_block))
    found = {name: np.concatenate([check[name] for check in checks]) for name in checks[0]}
    _mend_by_refits(posterior, data, values, found)
    found["outlying"] = np.abs(found["z"]) > -ndtri(OUTLYING_CHANCE / 2 / len(posterior.spec.data))
    found["sways"] = found["influence"] > SWAYS
    if posterior.spec.outliers:
        found["outlying"] |= found["p_outlier"] > 1 / 2
    if data.groups:
        found["group"] = np.array(data.groups.levels, object)[data.groups.codes]
        found["offset"] = offsets.of_groups.mean(axis=0)[data.groups.codes]
        found["offset_sd"] = offsets.of_groups.std(axis=0)[data.groups.codes]
    return pd.DataFrame(found, index=pd.Index(data.names(), name="row"))


def screened(posterior: Posterior) -> Measurements:
    """The rows of a small table. Of a large one, those that may be outlying or sway the fit."""
    data = posterior.spec.data
    if len(data) <= 2 * _SCREENED:
        return data
    given = at_the_mode(posterior)
    residual, variance = given.residual[0, 0], given.variance[0, 0]
    surprise = np.where(data.side * residual < 0, 0.0, residual**2 / variance)
    sway = (0.5 + surprise) * (1 + np.sum(given.rows.x**2, axis=0)) / variance
    return data.take(
        np.union1d(*(np.argpartition(-s, _SCREENED)[:_SCREENED] for s in (surprise, sway)))
    )


def notable_rows(posterior: Posterior, draws: xr.DataTree) -> pd.DataFrame:
    """The rows that are outlying or sway the fit, each with its `position`."""
    data = screened(posterior)
    table = row_table(posterior, draws, data).assign(position=data.position)
    return table[table["outlying"] | table["sways"]]


def _mend_by_refits(
    posterior: Posterior, data: Measurements, values: np.ndarray, found: dict[str, np.ndarray]
) -> None:
    ours = [Estimate.of(line) for line in posterior.lines(values).T]
    for i in left_out.to_refit(posterior, found["pareto_k"], found["z"], found["influence"]):
        if refitted := left_out.by_refit(posterior, int(data.position[i])):
            [found["z"][i]], medians = refitted
            pairs = zip(ours, medians, strict=True)
            shifts = [abs(median - e.median) / e.spread for e, median in pairs if e.spread]
            found["influence"][i], found["pareto_k"][i] = max(shifts, default=0.0), 0.0


def _check(
    posterior: Posterior, data: Measurements, points: Point, values: np.ndarray, offsets: Offsets
) -> dict[str, np.ndarray]:
    given = given_x(posterior, data, values, offsets)
    log_joint, log_likelihood = given.log_joint - given.log_selected, given.log_likelihood
    z, limit = given.residual / np.sqrt(given.variance), data.side != DETECTION
    log_weight, pareto_k = left_out.smoothed(log_likelihood)

    # The standardised residual is known for a detection, and a truncated normal for a limit.
    log_tail = np.where(limit, given.log_joint - given.log_share, 0.0)
    mills = np.exp(-(z**2) / 2 - log_tail) / np.sqrt(2 * np.pi)
    z_mean = np.where(limit, data.side * mills, z)
    z_variance = np.where(limit, 1 - z_mean * (z_mean - z), 0.0)
    error_mean, error_variance, error_covariance = error_given_x(posterior, given, values)
    sd, gain = np.sqrt(given.variance), error_covariance / given.variance
    true_y = -given.residual - error_mean + (1 - gain) * sd * z_mean  # less the row's y
    spread = error_variance - gain**2 * given.variance + ((1 - gain) * sd) ** 2 * z_variance
    share = np.exp(log_joint - log_likelihood[:, np.newaxis]) / len(values)
    shift = np.sum(share * true_y, axis=(0, 1))

    # Without a row, the line moves by its covariance with the row's term, over 1 − leverage.
    lines = posterior.lines(values)
    line, wobble = lines.mean(axis=0), given.residual - given.residual.mean(axis=0)
    leverage = np.sum(share * (1 - z_variance) * wobble**2 / given.variance, axis=(0, 1))
    free = np.ptp(lines, axis=0) > 0
    moves = ((lines - line)[:, free] / lines[:, free].std(axis=0)).T @ log_likelihood / len(values)
    moves /= 1 - np.minimum(leverage, 0.98)
    measured = data.as_measured()
    mean_point = {name: draws.mean(axis=0, keepdims=True) for name, draws in points.items()}
    [fitted] = line_at(posterior.spec, mean_point, measured.x) + offsets.of_rows.mean(axis=0)
    found = {
        "y": measured.y,
        "limit": np.array(["upper", "", "lower"])[data.side + 1],
        "residual": measured.y - fitted,
        "shrunken": data.y + shift,
        "shrunken_sd": np.sqrt(
            np.sum(share * (spread + (true_y - shift) ** 2), axis=(0, 1)).clip(0)
        ),
        "z": left_out.surprise(given, log_weight),
        "influence": np.abs(moves).max(axis=0, initial=0),
        "pareto_k": pareto_k,
    }
    if posterior.spec.outliers:
        found["p_outlier"] = share[:, share.shape[1] // 2 :].sum(axis=(0, 1))
    return found
