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
def through_window(cells: Cells, side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell and row, the density of a detection or the probability of a limit.

    It is exp(the first) × the second, so that a row's cells can share one logarithm.
    """
    exponent, factor = np.empty_like(cells.exponent), np.empty_like(cells.exponent)
    residual, variance, determinant = cells.residual, cells.variance, cells.determinant
    for k in range(len(exponent)):
        for i in range(len(side)):  # with no branch, this loop is vectorised
            exponent[k, i] = cells.exponent[k, i] - residual[k, i] ** 2 / variance[k, i] / 2
            factor[k, i] = 1 / np.sqrt(2 * np.pi * variance[k, i] * determinant[k, i])
    for i in range(len(side)):
        for k in range(len(exponent) if side[i] else 0):
            beyond = log_ndtr(-side[i] * residual[k, i] / np.sqrt(variance[k, i]))
            exponent[k, i] = cells.exponent[k, i] + beyond
            factor[k, i] = 1 / np.sqrt(determinant[k, i])
    return exponent, factor


@inner
def divide_by_selection(
    factor: np.ndarray, cells: Cells, intrinsic: np.ndarray, rows: Rows
) -> None:
    """Multiply it by the mean of 1 / P(selected | the line at the true x), given the row.

    What is left of a cell's variance without the `intrinsic` one and y's error is the line's.
    """
    for k in range(len(factor)):
        for i in range(len(rows.y)):
            residual, variance = cells.residual[k, i], cells.variance[k, i]
            line = rows.y[i] - residual
            if not len(rows.x_var):
                factor[k, i] /= _chance_at(line, intrinsic[i], rows.chance, i)
                continue
            of_line = max(variance - intrinsic[i] - rows.y_var[i], 0.0)
            gain = of_line / variance if rows.side[i] == 0 else 0.0
            centre, spread = line + gain * residual, np.sqrt(of_line * (1 - gain))
            mean = 0.0
            for j in range(len(_POINTS)):
                at_point = centre + spread * _POINTS[j]
                mean += _WEIGHTS[j] / _chance_at(at_point, intrinsic[i], rows.chance, i)
            factor[k, i] *= mean


@inner
def _chance_at(line: float, intrinsic: float, chance: Chance, i: int) -> float:
    total = chance.least[i]
    for j in range(len(chance.weight)):
        short = chance.side * (chance.threshold[j, i] - line)
        sd = np.sqrt(intrinsic + chance.variance[j, i])
        total += chance.weight[j, i] * math.erfc(short / sd / np.sqrt(2)) / 2
    return total
