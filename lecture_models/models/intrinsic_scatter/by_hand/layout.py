"""A `Spec` as plain arrays, so that one compiled density serves every table and every prior."""

from typing import NamedTuple, Self

import numpy as np

from lecture_models.models.intrinsic_scatter.by_hand.parameters import Parameters
from lecture_models.models.intrinsic_scatter.data.chance import Chance
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.terms import Terms
from lecture_models.models.intrinsic_scatter.spec.departures import Departure
from lecture_models.models.intrinsic_scatter.spec.mixture import Mixture, one_normal
from lecture_models.models.intrinsic_scatter.spec.spec import Spec


class Places(NamedTuple):
    """Where each parameter starts among the values. One that the model lacks is at −1."""

    height: int
    scatter: int
    slope: int = -1
    x_mean: int = -1
    x_sd: int = -1
    x_tilt: int = -1
    x_group_sd: int = -1
    group_scatter: int = -1
    outlier_odds: int = -1
    bend: int = -1
    scatter_trend: int = -1


class Layout(NamedTuple):
    """From theta to the *values* that the likelihood reads: the elements, on standardised x.

    values = constant + matrix @ (theta, through its links). The height is then the line at
    the data's centre, and the slopes follow it.
    """

    forms: np.ndarray
    constant: np.ndarray
    matrix: np.ndarray
    at: Places
    scratch: np.ndarray
    """Room for the values, since making an array takes a quarter of the plain density's time."""

    @classmethod
    def of(cls, spec: Spec, parameters: Parameters) -> Self:
        centre, spread, span = spec.scaled.centre, spec.scaled.spread, parameters.elements
        factors, shift = np.ones(len(parameters.fixed)), np.zeros(len(parameters.fixed))
        if spec.population:
            for name in span.keys() & {"x_mean", "x_sd", "x_group_sd"}:
                factors[span[name]] = 1 / spread
            shift[span["x_mean"]] = -centre / spread
        matrix = np.diag(factors)
        if len(spread):
            matrix[span["slope"], span["slope"]] = np.diag(spread)
            matrix[span["height"], span["slope"]] = centre - spec.line.origin
        return cls(
            parameters.forms,
            shift + matrix @ parameters.fixed,
            np.ascontiguousarray(matrix[:, parameters.free]),
            Places(**{name: where.start for name, where in span.items()}),
            np.empty(len(shift)),
        )


class Grouping(NamedTuple):
    """Each row's group, each group's `Groups.scales`, and the `Groups.grid`. All may be empty."""

    member: np.ndarray
    scales: np.ndarray
    points: np.ndarray
    log_weights: np.ndarray


class Departures(NamedTuple):
    """Arrays of shape (parameter, term), which may be empty.

    A unit of bend b adds `rise[b]` to a term's height, and with x errors `tilt[b]` to its slope on
    the predictor `bent[b]`. That is the regression of the parabola on the true x, given the term's.
    A unit of trend t adds `along[t]` to the log of its scatter.
    """

    bent: np.ndarray
    rise: np.ndarray
    tilt: np.ndarray
    along: np.ndarray

    @classmethod
    def of(cls, spec: Spec, data: Measurements) -> Self:
        def from_centre(part: Departure) -> tuple[np.ndarray, np.ndarray]:
            error = data.x_var[:, part.places] if data.noisy else 0.0
            kept = part.variance / (part.variance + error)
            return kept * (data.x[:, part.places] - part.centre), kept * error

        rise = tilt = along = np.empty((len(data), 0))
        if spec.bend:
            mean, blur = from_centre(spec.bend)
            rise = (blur - mean**2 if data.noisy else mean**2) - spec.bend.variance
            tilt = 2 * mean * spec.scaled.spread[spec.bend.places]
        if spec.scatter_trend:
            along = from_centre(spec.scatter_trend)[0]
        bent = spec.bend.places if spec.bend else np.empty(0, int)
        return cls(bent, *(np.ascontiguousarray(array.T) for array in (rise, tilt, along)))


class Rows(NamedTuple):
    """`Terms` with x standardised. The last axis of the first eight arrays is the term."""

    x: np.ndarray
    y: np.ndarray
    x_var: np.ndarray
    y_var: np.ndarray
    xy_cov: np.ndarray
    xx_cov: np.ndarray
    """For predictors a > b, at a (a − 1) / 2 + b."""
    side: np.ndarray
    log_weight: np.ndarray
    counts: np.ndarray
    weight: np.ndarray
    """Of each unit whose likelihood is independent of the others': a row, or a group."""
    mixture: Mixture
    log_unit: float
    """The log of the volume that one unit of the noisy predictors has in the table."""
    background: tuple[float, float]
    """The mean and the sd of an outlier's true y."""
    chance: Chance
    grouping: Grouping
    departures: Departures

    @classmethod
    def of(cls, spec: Spec, terms: Terms) -> Self:
        data, n, q = terms.data, len(terms.data), terms.data.x_var.shape[1]
        spread, y = spec.scaled.spread[:q], len(data.x_names)
        pairs = [(a, b) for a in range(q) for b in range(a)]
        xy_cov = [data.covariance(a, y) / spread[a] for a in range(q)]
        xx_cov = [data.covariance(a, b) / spread[a] / spread[b] for a, b in pairs]

        weight = data.weight[terms.lasts]
        grouping = Grouping(np.empty(0, int), np.empty(0), np.empty(0), np.empty(0))
        if spec.groups and data.groups:
            levels, first, member = np.unique(
                data.groups.codes, return_index=True, return_inverse=True
            )
            grouping = Grouping(member, spec.groups.scales[levels], *spec.groups.grid)
            weight = weight[first]
        return cls(
            x=np.ascontiguousarray(spec.scaled.standardised(data.x).T),
            y=np.array(data.y),
            x_var=np.ascontiguousarray((data.x_var / spread**2).T),
            y_var=np.array(data.y_var),
            xy_cov=np.reshape(xy_cov, (q, n)),
            xx_cov=np.reshape(xx_cov, (len(pairs), n)),
            side=np.array(data.side),
            log_weight=terms.log_weight,
            counts=terms.counts,
            weight=weight,
            mixture=spec.population.mixture if spec.population else one_normal(0),
            log_unit=float(np.log(spread).sum()),
            background=(spec.outliers.centre, spec.outliers.sd) if spec.outliers else (0.0, 0.0),
            chance=Chance.of(data),
            grouping=grouping,
            departures=Departures.of(spec, data),
        )
