"""Whether the allowance for selection is close enough, on this table and at its fitted line.

The fit takes errors that are not normal as sums of a few normals. A deep cut rests on their far
tails, and a large table adds up their small errors. Every sampler shares those sums, so here they
are set against a direct integral over each row's true y.
"""

import numpy as np
from scipy.special import log_ndtr, log_softmax, logsumexp

from lecture_models.core.problem import Approximation
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.readings import Readings
from lecture_models.models.intrinsic_scatter.data.terms import Terms, expand
from lecture_models.models.intrinsic_scatter.outputs.given_x import GivenX, given_x

_MOST_ROWS, _BLOCK = 100_000, 500  # a few rows can make most of the error, so nearly all are read
_POINTS = 150
_EXACT = 1e-3  # a row whose error is this small a share of the residuals has no law to speak of


def of(posterior: Posterior) -> Approximation | None:
    cut = posterior.spec.data.threshold
    if cut is None or cut.is_normal:
        return None
    return Approximation(
        "the allowance for selection with these errors in y",
        shift(posterior),
        "Fit log y with errors in dex, if they are factors. If the cut is deep, leave out the rows "
        "whose y was expected far short of the threshold, choosing them by x.",
    )


def shift(posterior: Posterior) -> float:
    """In sd, how far the direct integrals would move the main mode, to first order."""
    spec, (centre, factor) = posterior.spec, posterior.modes[0].ellipsoid
    values = posterior.values(centre + np.vstack([factor.T, -factor.T]))
    terms = expand(spec.data, [*(None for _ in spec.data.x_names), spec.errors.y_blur])
    some = spec.data.thinned(_MOST_ROWS)
    rows = some.take(some.y_var > _EXACT**2 * spec.scaled.residual_variance)
    errors = np.zeros(len(values))
    for first in range(0, len(rows), _BLOCK):
        block = rows.take(slice(first, first + _BLOCK))
        by_sums = _by_sums(posterior, spec.of_rows(terms, block), values)
        errors += np.sum(by_integrals(posterior, block, values) - by_sums, axis=1)
    ahead, behind = len(spec.data) / len(some) * errors.reshape(2, -1)
    return float(np.linalg.norm(ahead - behind) / 2)


def _by_sums(posterior: Posterior, terms: Terms, values: np.ndarray) -> np.ndarray:
    """The log density of each y given its x, as the fit has it. The shape is (draw, row)."""
    each = given_x(posterior, terms.data, values, rough=True).log_likelihood + terms.log_weight
    return np.logaddexp.reduceat(each, terms.firsts, axis=1)


def by_integrals(posterior: Posterior, rows: Measurements, values: np.ndarray) -> np.ndarray:
    """The same from the errors' own law, but for a constant in each row."""
    law, cut = rows.readings[-1], rows.threshold
    assert cut is not None
    given = given_x(posterior, rows, values, rough=True)
    near_y, near_cut = (_grid(place, given) for place in (rows.y, cut.on_fitted_scale))
    seen = _log_means(_log_density(law, near_y), near_y, given)
    passing = log_ndtr(-cut.side * law.showing(cut.value).noise(near_cut))
    return logsumexp(given.log_share + seen - _log_means(passing, near_cut, given), axis=1)


def _grid(place: np.ndarray, given: GivenX) -> np.ndarray:
    """True y, of shape (point, row): dense within the error of `place`, and out past every cell."""
    mean, width = given.rows.y - given.residual, 3 * np.sqrt(given.rows.y_var)
    reach = np.max(np.abs(mean - place) + 9 * np.sqrt(given.variance), axis=(0, 1))
    end = np.arcsinh(reach / width)
    return place + width * np.sinh(np.linspace(-end, end, _POINTS))


@np.errstate(divide="ignore", invalid="ignore")
def _log_density(law: Readings, true: np.ndarray) -> np.ndarray:
    """Of the readings, from how fast the noise that gives them grows with their value."""
    below, above = (law.showing(law.value + step * law.sd).noise(true) for step in (-1e-4, 1e-4))
    found = np.log(above - below) - ((above + below) / 2) ** 2 / 2
    return np.where(np.isfinite(found), found, -np.inf)


def _log_means(log_curve: np.ndarray, true: np.ndarray, given: GivenX) -> np.ndarray:
    """Of a curve under each cell's normal, which is kept wide enough for the grid to follow."""
    gaps, found = np.gradient(true, axis=0), np.empty_like(given.variance)
    for at in np.ndindex(found.shape[:2]):
        variance = np.maximum(given.variance[at] - given.rows.y_var, gaps**2 / 2)
        squares = (true - given.rows.y + given.residual[at]) ** 2 / variance
        log_weight = log_softmax(np.log(gaps / np.sqrt(variance)) - squares / 2, axis=0)
        found[at] = logsumexp(log_curve + log_weight, axis=0)
    return found
