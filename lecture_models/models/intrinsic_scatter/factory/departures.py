"""A bend and a trend in the scatter, as a line and a variance of each row's own.

With x errors, the parabola gives way to the line that fits it best where the row's true x may lie.
"""

from collections.abc import Iterator
from typing import Any

import pytensor.tensor as pt

from lecture_models.models.intrinsic_scatter.factory.data import Data
from lecture_models.models.intrinsic_scatter.factory.priors import Variables
from lecture_models.models.intrinsic_scatter.factory.true_x import Straight
from lecture_models.models.intrinsic_scatter.spec.departures import Bend, Departure, ScatterTrend


def bent(line: Straight, part: Bend, variables: Variables, rows: Data) -> Straight:
    # With skewed x, a bend and a slope can stand in for each other.
    [parameter], height, slopes = part.parameters, line.height, list(line.slopes)
    bend = variables.declare(parameter, given={"slope": pt.stack(line.slopes)})
    for b, (j, centre, variance, true, blur) in enumerate(_true_x(part, variables, rows)):
        at_origin = (true - centre) ** 2 + 2 * (true - centre) * (line.origin[j] - true)
        height += bend[b] * (at_origin + blur - variance)
        slopes[j] += 2 * bend[b] * (true - centre)
    return Straight(height, slopes, line.origin)


def trending(variance: Any, part: ScatterTrend, variables: Variables, rows: Data) -> Any:
    [trend] = map(variables.declare, part.parameters)
    for b, (_, centre, _, true, _) in enumerate(_true_x(part, variables, rows)):
        variance *= pt.exp(2 * trend[b] * (true - centre))
    return variance


def _true_x(part: Departure, variables: Variables, rows: Data) -> Iterator[tuple[Any, ...]]:
    """Each predictor's place, mean and variance; and the mean and variance of each row's true x."""
    centres, variances = variables.numbers(part.centre, part.variance)
    for b, j in enumerate(part.places.tolist()):
        error, centre, variance = rows.x_var[j] if rows.x_var else 0.0, centres[b], variances[b]
        true = (variance * rows.x[j] + error * centre) / (variance + error)
        yield j, centre, variance, true, variance * error / (variance + error)
