"""A row's y given its measured x.

The true x are integrated out as a Kalman filter does it, so that no row needs a variable.
"""

from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from lecture_models.models.intrinsic_scatter.factory.data import Data
from lecture_models.models.intrinsic_scatter.factory.priors import Variables
from lecture_models.models.intrinsic_scatter.spec.population import Population
from lecture_models.models.intrinsic_scatter.spec.spec import Spec


class Straight(NamedTuple):
    height: Any
    slopes: list[Any]
    origin: list[Any]

    def at(self, x: list[Any]) -> Any:
        return self.height + _dot(self.slopes, [a - b for a, b in zip(x, self.origin, strict=True)])


class Component(NamedTuple):
    """One normal of a row's y. Its weight is the joint density of the component and the row's x."""

    log_weight: Any
    mean: Any
    variance: Any


class GivenX(NamedTuple):
    components: list[Component]
    line: Straight


class _Belief(NamedTuple):
    """A normal belief about a row's true x, the errors in its x, and last the error in its y."""

    log_weight: Any
    mean: list[Any]
    cov: list[list[Any]]

    def of_y(self, line: Straight, variance: Any) -> Component:
        q = len(line.slopes)
        terms = [*line.slopes, *np.zeros(q), 1.0]
        variance = variance + _dot(terms, [_dot(terms, row) for row in self.cov])
        return Component(self.log_weight, line.at(self.mean[:q]) + self.mean[-1], variance)

    def after(self, j: int, measured: Any) -> _Belief:
        """Once predictor j, which is its true value plus its error, is measured."""
        error = len(self.mean) // 2 + j
        shared = [a + b for a, b in zip(self.cov[j], self.cov[error], strict=True)]
        total, surprise = shared[j] + shared[error], measured - self.mean[j] - self.mean[error]
        return _Belief(
            self.log_weight - (pt.log(2 * np.pi * total) + surprise**2 / total) / 2,
            [old + s * surprise / total for old, s in zip(self.mean, shared, strict=True)],
            [
                [old - r * s / total for old, s in zip(row, shared, strict=True)]
                for row, r in zip(self.cov, shared, strict=True)
            ],
        )


def given_x(spec: Spec, variables: Variables, rows: Data, line: Straight, variance: Any) -> GivenX:
    sources = [(0.0, line, variance)]
    if spec.outliers:
        [odds] = map(variables.declare, spec.outliers.parameters)
        fraction = pm.Deterministic("outlier_fraction", odds / (1 + odds))
        centre, sd = variables.numbers(spec.outliers.centre, spec.outliers.sd)
        background = line._replace(height=centre, slopes=list(np.zeros(len(line.slopes))))
        sources = [(pt.log1p(-fraction), line, variance), (pt.log(fraction), background, sd**2)]
    if spec.population is None:
        return GivenX([Component(w, s.at(rows.x), rows.y_var + v) for w, s, v in sources], line)

    beliefs = _before_any_row(spec.population, variables, rows.error_covariance)
    for j, measured in enumerate(rows.x):
        beliefs = [belief.after(j, measured) for belief in beliefs]
    found = [(w, belief.of_y(source, v)) for w, source, v in sources for belief in beliefs]
    return GivenX([c._replace(log_weight=c.log_weight + w) for w, c in found], line)


def _before_any_row(
    population: Population, variables: Variables, errors: list[list[Any]]
) -> list[_Belief]:
    """One for each component of the population."""
    q, (of_mean, of_sd, of_tilt, _) = len(population.centre), population.parameters
    x_mean = variables.declare(of_mean)
    # A skewed mixture's mean and sd are closely tied.
    x_sd = variables.declare(of_sd, given={"x_mean": x_mean} if population.is_mixture else None)
    spread, log_weights, means, factors = variables.numbers(population.spread, *population.mixture)
    lower = [[x_sd[a] if a == b else 0.0 for b in range(q)] for a in range(q)]
    if q > 1:
        x_tilt = variables.declare(of_tilt)
        for i, (a, b) in enumerate(zip(*np.tril_indices(q, -1), strict=True)):
            lower[a][b] = spread[a] * x_tilt[i]

    beliefs = []
    for k in range(len(population.mixture.log_weight)):
        root = [
            [_dot(row, [factors[k, c, b] for c in range(q)]) for b in range(q)] for row in lower
        ]
        cov = [[*(_dot(u, v) for v in root), *np.zeros(q + 1)] for u in root]
        cov += [[*np.zeros(q), *row] for row in errors]
        centres = [x_mean[a] + _dot(lower[a], [means[k, b] for b in range(q)]) for a in range(q)]
        beliefs.append(_Belief(log_weights[k], [*centres, *np.zeros(q + 1)], cov))
    return beliefs


def _dot(left: list[Any], right: list[Any]) -> Any:
    """Terms that are known to be zero are left out, which keeps the graph small."""
    pairs = zip(left, right, strict=True)
    return sum((a * b for a, b in pairs if not (_is_zero(a) or _is_zero(b))), 0.0)


def _is_zero(number: Any) -> bool:
    return isinstance(number, float) and number == 0
