"""What is seen of a cell: a detection or a limit, and perhaps only if it passed a threshold."""

import math

import numpy as np

from lecture_models.models.intrinsic_scatter.by_hand.cells import Cells
from lecture_models.models.intrinsic_scatter.by_hand.layout import Rows
from lecture_models.models.intrinsic_scatter.data.chance import Chance
from lecture_models.samplers.compiled.jit import inner, jit

_POINTS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


@jit
def log_ndtr(z: float) -> float:
    """log Φ(z), by its asymptotic series where Φ itself would underflow."""
    if z > -30:
        return np.log(math.erfc(-z / np.sqrt(2)) / 2)
    w = 1 / z**2
    return -(z**2 + np.log(2 * np.pi * z**2)) / 2 + np.log1p(-w * (1 - 3 * w * (1 - 5 * w)))


@inner
def through_window(cells: Cells, side: np.ndarray) -> np.ndarray:
    """For each cell and row, the log density of a detection or the log probability of a limit."""
    terms = np.empty_like(cells.exponent)
    for k in range(len(terms)):
        for i in range(len(side)):
            residual, variance = cells.residual[k, i], cells.variance[k, i]
            if side[i] == 0:
                volume = 2 * np.pi * variance * cells.determinant[k, i]
                seen = -(residual**2 / variance + np.log(volume)) / 2
            else:
                seen = log_ndtr(-side[i] * residual / np.sqrt(variance))
                seen -= np.log(cells.determinant[k, i]) / 2
            terms[k, i] = cells.exponent[k, i] + seen
    return terms


@inner
def divide_by_selection(terms: np.ndarray, cells: Cells, intrinsic: np.ndarray, rows: Rows) -> None:
    """Multiply each term by the mean of 1 / P(selected | the line at the true x), given the row.

    What is left of a cell's variance without the `intrinsic` one and y's error is the line's.
    """
    for k in range(len(terms)):
        for i in range(len(rows.y)):
            residual, variance = cells.residual[k, i], cells.variance[k, i]
            line = rows.y[i] - residual
            if not len(rows.x_var):
                terms[k, i] -= np.log(_chance_at(line, intrinsic[i], rows.chance, i))
                continue
            of_line = max(variance - intrinsic[i] - rows.y_var[i], 0.0)
            gain = of_line / variance if rows.side[i] == 0 else 0.0
            centre, spread = line + gain * residual, np.sqrt(of_line * (1 - gain))
            mean = 0.0
            for j in range(len(_POINTS)):
                at_point = centre + spread * _POINTS[j]
                mean += _WEIGHTS[j] / _chance_at(at_point, intrinsic[i], rows.chance, i)
            terms[k, i] += np.log(mean)


@inner
def _chance_at(line: float, intrinsic: float, chance: Chance, i: int) -> float:
    total = chance.least[i]
    for j in range(len(chance.weight)):
        short = chance.side * (chance.threshold[j, i] - line)
        sd = np.sqrt(intrinsic + chance.variance[j, i])
        total += chance.weight[j, i] * math.erfc(short / sd / np.sqrt(2)) / 2
    return total
