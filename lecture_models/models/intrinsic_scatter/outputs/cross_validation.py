"""Each row's density given the others, in the table's own units, so that fits can be compared."""

import numpy as np
import xarray as xr
from scipy.special import logsumexp

from lecture_models.core.marginals import UNDERFLOW
from lecture_models.core.scrutiny import LeftOut
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION
from lecture_models.models.intrinsic_scatter.outputs.given_x import blocks, given_x
from lecture_models.models.intrinsic_scatter.outputs.left_out import fit_without, smoothed, to_refit
from lecture_models.models.intrinsic_scatter.outputs.offsets import affordable_points


def left_out_densities(posterior: Posterior, draws: xr.DataTree) -> LeftOut:
    data, count = posterior.spec.data, int(np.clip(2e7 / len(posterior.spec.data), 100, 4000))
    values = posterior.values_of(affordable_points(posterior, draws, count))
    out, within, k = np.empty((3, len(data)))
    for block in _blocks(posterior, len(data), count):
        terms = row_log_densities(posterior, data.take(block), values)
        log_weight, k[block] = smoothed(terms)
        out[block] = logsumexp(terms + log_weight, axis=0)
        within[block] = logsumexp(terms, axis=0) - np.log(len(values))
    for i in to_refit(posterior, k, within - out, np.zeros(len(k))):
        if fit := fit_without(posterior, int(data.position[i])):
            fit = fit.thinned(len(values))
            terms = row_log_densities(posterior, data.take([i]), fit.posterior.values(fit.theta))
            out[i], k[i] = logsumexp(terms[:, 0] + np.log(fit.weight + UNDERFLOW)), 0.0
    return LeftOut(
        np.c_[_as_given(data), np.broadcast_to(data.readings[-1].side, len(k))], out, within, k
    )


def _as_given(data: Measurements) -> np.ndarray:
    y = data.readings[-1]
    return 10**y.value if data.logged[-1] and not y.is_log else y.value


def row_log_densities(posterior: Posterior, data: Measurements, values: np.ndarray) -> np.ndarray:
    """Of shape (draw, row). The errors of y follow their own law."""
    spec, found = posterior.spec, []
    for block in _blocks(posterior, len(data), len(values)):
        terms = spec.of_rows(spec.y_terms, data.take(block))
        each = given_x(posterior, terms.data, values).log_likelihood + terms.log_weight
        found.append(np.logaddexp.reduceat(each, terms.firsts, axis=1))
    return np.hstack(found) + _constant(data)


def _blocks(posterior: Posterior, rows: int, draws: int) -> list[slice]:
    """With groups, each block would need a pass over the whole table."""
    return [slice(None)] if posterior.spec.groups else blocks(posterior, rows, draws)


def _constant(data: Measurements) -> np.ndarray:
    """What the likelihood of a detection lacks of being a density in the table's units."""
    y, found = data.readings[-1], np.zeros(len(data))
    is_seen = np.broadcast_to(y.side == DETECTION, len(data))
    is_curve = is_seen & (y.sd > 0) & (not y.is_normal)
    if data.logged[-1]:
        found[is_seen & ~is_curve] = -np.log(np.log(10) * _as_given(data)[is_seen & ~is_curve])
    curve = y.take(is_curve)
    below_zero = np.minimum(curve.value / curve.sd, 0) if y.is_log else 0.0
    found[is_curve] = -(np.log(2 * np.pi * curve.sd**2) + below_zero**2) / 2
    return found
