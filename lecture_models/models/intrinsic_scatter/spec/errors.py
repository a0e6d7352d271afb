"""The errors of measurement, which take a row's true values to those in the table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lecture_models.models.intrinsic_scatter.data.correlations import correlation_matrices
from lecture_models.models.intrinsic_scatter.data.curves import ACCURACY, Curves
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.readings import Readings
from lecture_models.models.intrinsic_scatter.data.scaled import Scaled
from lecture_models.models.intrinsic_scatter.spec.part import Part, Truth, Words

_ROWS_FOR_A_BLUR = 10  # fewer say too little of the scatter to count on it
_CAUTION = 0.5  # the share of a rough variance that is counted on
_NARROWEST = 1 / 16  # of the variance of x: what one component of its population may have


@dataclass(frozen=True, eq=False)
class Errors(Part):
    """Each column's likelihood is a curve over its true value, which a normal often matches."""

    blurs: tuple[float | None, ...] = ()
    """For each reading: None if one normal stands for it, or else the variance that smooths it."""
    compromise: float = 0.0
    """The largest error of a normal that has to stand for a curve, in the log likelihood."""

    @classmethod
    def of(cls, scaled: Scaled, scatter: float | None = None) -> Self:
        """`scatter` is the least that it can be, if the rough fit is not to be believed."""
        data = scaled.data
        if all(column.is_normal for column in data.readings):
            return cls()
        blurs: list[float | None] = []
        compromise, correlated = 0.0, {j for pair in data.correlations for j in pair}
        for j, blur in enumerate(_blurs(scaled, scatter)):
            column, is_y = data.readings[j], j == len(data.x_names)
            error = 0.0 if column.is_normal else Curves(column, steps=is_y).error_of_nearest(blur)
            is_cut = is_y and data.threshold is not None and data.threshold.needs_normals
            must_be_normal = data.groups is not None or j in correlated or is_cut
            compromise = max(compromise, error if must_be_normal else 0.0)
            blurs.append(None if must_be_normal or error <= ACCURACY else blur)
        return cls(tuple(blurs), compromise)

    @property
    def are_normal(self) -> bool:
        return all(blur is None for blur in self.blurs)

    @property
    def x_blurs(self) -> tuple[float | None, ...]:
        return self.blurs[:-1]

    @property
    def are_normal_in_x(self) -> bool:
        return all(blur is None for blur in self.x_blurs)

    @property
    def y_blur(self) -> float | None:
        return self.blurs[-1] if self.blurs else None

    def simulate(self, truth: Truth, rows: Measurements, rng: np.random.Generator) -> Measurements:
        noise = rng.standard_normal((len(rows), len(rows.readings)))
        if rows.correlations:
            sizes, axes = np.linalg.eigh(correlation_matrices(rows))
            noise = np.einsum("iab,ib->ia", axes, np.sqrt(sizes.clip(0)) * noise)
        columns = zip(rows.readings, [*rows.x.T, rows.y], noise.T, strict=True)
        return rows.reread([column.measuring(true, z) for column, true, z in columns])

    def words(self, data: Measurements) -> Words:
        y, x = data.readings[-1], data.readings[:-1]
        equations = [_law("y", r"\eta", r"\sigma", y)]
        equations += dict.fromkeys(_law("x", r"\xi", "s", c) for c in x if c.sd.any())
        is_skewed = any(np.any(column.skew) for column in data.readings)
        method = [
            f"The measurement errors were taken as {'' if is_skewed else 'normal and '}known."
        ]
        if any(column.is_log for column in data.readings):
            method.append("They were normal in the table's own units, not in the logarithm.")
        if any(np.any(column.share) for column in data.readings):
            method.append("An error that depends on the value was evaluated at the true value.")
        if is_skewed:
            method.append("Unequal error bars were given a shifted log-normal likelihood.")
        if data.correlations:
            equations.append(r"\text{the errors of row } i \text{ have the correlations } \rho_i")
            method.append("The correlations of each row's errors were allowed for.")
        return Words(equations, method)


def _law(measured: str, true: str, sd: str, column: Readings) -> str:
    value = f"10^{{{true}_i}}" if column.is_log else f"{true}_i"
    if np.any(column.skew):
        return rf"{value} - {measured}_i \sim \text{{shifted log-normal}}"
    spread = f"{sd}_i({value})" if np.any(column.share) else f"{sd}_i"
    return rf"{measured}_i \sim N({value}, {spread}^2)"


def _blurs(scaled: Scaled, scatter: float | None) -> list[float]:
    """For each reading, about the variance of its true value given the rest of its row."""
    beyond_y_errors = scaled.residual_variance - scaled.error_variance
    of_x_errors = scaled.row_error_variance - scaled.error_variance
    if scatter is not None or len(scaled.data) < _ROWS_FOR_A_BLUR:
        beyond_y_errors = (scatter or 0.0) ** 2
    about_line = _CAUTION * (max(beyond_y_errors - of_x_errors, 0) + scaled.error_variance)
    slopes = scaled.rough_nodes.baseline[1:] / scaled.spread
    of_x = about_line / (slopes**2 + about_line / (_NARROWEST * scaled.spread**2) + 1e-300)
    return [*of_x.tolist(), _CAUTION * beyond_y_errors]
