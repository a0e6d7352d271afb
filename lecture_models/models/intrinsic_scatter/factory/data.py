"""The rows as `pm.Data`, each column made when it is first needed."""

from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm

from lecture_models.models.intrinsic_scatter.data.chance import Chance
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements


class Data:
    def __init__(self, rows: Measurements) -> None:
        self.rows, self.y_place = rows, len(rows.x_names)
        self.x = [_column(f"x{j}_data", column) for j, column in enumerate(rows.x.T)]
        self.x_var = [_column(f"x{j}_var", column) for j, column in enumerate(rows.x_var.T)]
        self.y, self.y_var = _column("y_data", rows.y), _column("y_var", rows.y_var)

    @cached_property
    def side(self) -> Any:
        return _column("y_side", self.rows.side)

    @cached_property
    def chance(self) -> Chance:
        """Each of its arrays with steps is here a list of columns."""
        weight, threshold, variance, least, side = Chance.of(self.rows)
        return Chance(
            _columns("y_step_weight", weight),
            _columns("y_threshold", threshold),
            _columns("y_threshold_var", variance),
            _column("y_least_chance", least),
            side,
        )

    @cached_property
    def error_covariance(self) -> list[list[Any]]:
        """Of each noisy predictor, and then y."""
        variances = [*self.x_var, self.y_var]
        matrix = [
            [v if a == b else 0.0 for b in range(len(variances))] for a, v in enumerate(variances)
        ]
        for a, b in self.rows.correlations:
            name = (
                "xy_cov"
                if self.y_place == 1
                else f"x{a}_{'y' if b == self.y_place else f'x{b}'}_cov"
            )
            matrix[a][b] = matrix[b][a] = _column(name, self.rows.covariance(a, b))
        return matrix


def _column(name: str, value: np.ndarray) -> Any:
    return pm.Data(name, np.array(value, float), dims="row")


def _columns(name: str, values: np.ndarray) -> Any:
    return [_column(f"{name}{j or ''}", value) for j, value in enumerate(values)]


def weights(weight: np.ndarray) -> Any:
    """Of the rows or groups in a subset that stands for a larger table."""
    return pm.Data("weight", weight) if (weight != 1).any() else 1.0
