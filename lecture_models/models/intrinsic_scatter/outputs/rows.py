"""What the fit says about each row: its residual, its shrunken estimate, and its influence."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtri

from lecture_models.core.marginals import Estimate
from lecture_models.core.problem import Point
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION
from lecture_models.models.intrinsic_scatter.data.terms import expand
from lecture_models.models.intrinsic_scatter.outputs import left_out
from lecture_models.models.intrinsic_scatter.outputs.given_x import (
    at_the_mode,
    blocks,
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
    terms_a_row = posterior.spec.terms.most
    count = int(np.clip(2e7 / len(data) / terms_a_row, 40, max(2000 / terms_a_row, 500)))
    points = affordable_points(posterior, draws, count)
    values = posterior.values_of(points)
    offsets = draw_offsets(posterior, values, data)
    checks = [
        _check(posterior, data.take(block), points, values, offsets.take(block))
        for block in blocks(posterior, len(data), count)
    ]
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
    z, variance = at_the_mode(posterior)
    surprise = np.where(data.side * z < 0, 0.0, z**2)
    reach = 1 + np.sum(posterior.spec.scaled.standardised(data.x) ** 2, axis=1)
    sway = (0.5 + surprise) * reach / variance
    return data.take(
        np.union1d(*(np.argpartition(-s, _SCREENED)[:_SCREENED] for s in (surprise, sway)))
    )


_LATEST: WeakKeyDictionary[Posterior, tuple[xr.DataTree, pd.DataFrame]] = WeakKeyDictionary()


def screened_rows(posterior: Posterior, draws: xr.DataTree) -> pd.DataFrame:
    """The `screened` rows, with their `position`. The checks and the notes both ask."""
    if posterior not in _LATEST or _LATEST[posterior][0] is not draws:
        data = screened(posterior)
        _LATEST[posterior] = draws, row_table(posterior, draws, data).assign(position=data.position)
    return _LATEST[posterior][1]


def notable_rows(posterior: Posterior, draws: xr.DataTree) -> pd.DataFrame:
    """Those that are outlying or sway the fit."""
    table = screened_rows(posterior, draws)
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
    spec, terms = posterior.spec, expand(data)
    given = whole = given_x(posterior, data, values, offsets)
    if whole.y_law is not None:
        terms = spec.of_rows(spec.y_terms, data)
        given = given_x(posterior, terms.data, values, offsets.take(terms.owner))
    owner, side = terms.owner, terms.data.side
    log_joint = given.log_joint - given.log_selected + terms.log_weight
    log_likelihood = np.logaddexp.reduceat(given.log_likelihood + terms.log_weight, terms.firsts, 1)
    log_weight, pareto_k = left_out.smoothed(log_likelihood)
    share = np.exp(log_joint - log_likelihood[:, np.newaxis, owner]) / len(values)

    def expected(of_cells: np.ndarray) -> np.ndarray:
        """Over the draws, and each row's cells and terms."""
        return np.add.reduceat(np.sum(share * of_cells, axis=(0, 1)), terms.firsts)

    # The standardised residual is known for a detection, and a truncated normal for a limit.
    z, limit = given.residual / np.sqrt(given.variance), side != DETECTION
    log_tail = np.where(limit, given.log_joint - given.log_share, 0.0)
    mills = np.exp(-(z**2) / 2 - log_tail) / np.sqrt(2 * np.pi)
    z_mean = np.where(limit, side * mills, z)
    z_variance = np.where(limit, 1 - z_mean * (z_mean - z), 0.0)
    error_mean, error_variance, error_covariance = error_given_x(posterior, given, values)
    sd, gain = np.sqrt(given.variance), error_covariance / given.variance
    true_y = -given.residual - error_mean + (1 - gain) * sd * z_mean  # less the term's y
    true_y += terms.data.y - data.y[owner]
    spread = error_variance - gain**2 * given.variance + ((1 - gain) * sd) ** 2 * z_variance
    shift = expected(true_y)

    # Without a row, the line moves by its covariance with the row's term, over 1 − leverage.
    lines = posterior.lines(values)
    line, wobble = lines.mean(axis=0), given.residual - given.residual.mean(axis=0)
    leverage = expected((1 - z_variance) * wobble**2 / given.variance)
    free = np.ptp(lines, axis=0) > 0
    moves = ((lines - line)[:, free] / lines[:, free].std(axis=0)).T @ log_likelihood / len(values)
    moves /= 1 - np.minimum(leverage, 0.98)
    measured = data.as_measured()
    mean_point = {name: draws.mean(axis=0, keepdims=True) for name, draws in points.items()}
    [fitted] = line_at(spec, mean_point, measured.x) + offsets.of_rows.mean(axis=0)
    found = {
        "y": measured.y,
        "limit": np.array(["upper", "", "lower"])[data.side + 1],
        "residual": measured.y - fitted,
        "shrunken": data.y + shift,
        "shrunken_sd": np.sqrt(expected(spread + (true_y - shift[owner]) ** 2).clip(0)),
        "z": left_out.surprise(whole, log_weight),
        "influence": np.abs(moves).max(axis=0, initial=0),
        "pareto_k": pareto_k,
    }
    if spec.outliers:
        found["p_outlier"] = expected(np.repeat([[0], [1]], share.shape[1] // 2, axis=0))
    return found
