"""The windows through which a row's measured y is seen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from lecture_models.core.errors import DataError
from lecture_models.models.intrinsic_scatter.data.chance import LEAST_CHANCE
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.readings import LOWER_LIMIT, Readings
from lecture_models.models.intrinsic_scatter.spec.part import Part, Truth, Words

_MOST_TRIES = 20_000
_HOPELESS = "The priors drew a row with next to no chance of being selected. State narrower ones."


@dataclass(frozen=True, eq=False)
class Limits(Part):
    """A row that is a limit in `marked` shows only that value, if its y falls on that side."""

    marked: Readings

    @classmethod
    def of(cls, data: Measurements) -> Self | None:
        return cls(data.readings[-1]) if data.censored else None

    def simulate(self, truth: Truth, rows: Measurements, rng: np.random.Generator) -> Measurements:
        *x, y = rows.readings
        beyond = self.marked.side * (y.value - self.marked.value) > 0
        value = np.where(beyond, self.marked.value, y.value)
        return rows.reread([*x, replace(y, value=value, side=self.marked.side * beyond)])

    def words(self, data: Measurements) -> Words:
        if not (count := np.count_nonzero(self.marked.side)):
            return Words()
        return Words(
            equations=[r"\text{limits: } P(y_i < L_i \mid x_i) \text{ or } P(y_i > L_i \mid x_i)"],
            method=[f"The limits ({count:,} rows) entered as censored observations."],
        )


class Selection(Part):
    """Only rows whose measured y passed their threshold are in the table.

    Each row's likelihood is divided by its chance of passing, given its true x. So the population
    of true x is that of the selected rows, and nothing is assumed of the rows that are missing.
    """

    def simulate(self, truth: Truth, rows: Measurements, rng: np.random.Generator) -> Measurements:
        """Draw each y again from the line, given that it passes."""
        (*x, y), threshold, line = rows.readings, rows.threshold, truth["line"]
        scatter = truth["scatter"] * truth.get("scatter_factor", np.ones(len(rows)))
        assert threshold is not None
        side, value = threshold.side, y.value.copy()
        if y.is_normal:
            sd = np.hypot(scatter, y.sd)
            log_chance = log_ndtr(side * (line - threshold.value) / sd)
            if log_chance.min() < np.log(100 * LEAST_CHANCE):
                raise DataError(_HOPELESS)
            value = line - side * sd * ndtri_exp(log_chance - rng.standard_exponential(len(rows)))
        for _ in range(_MOST_TRIES):
            if not (failed := side * (value - threshold.value) < 0).any():
                return rows.reread([*x, replace(y, value=value)])
            true, noise = (
                rng.normal(line[failed], scatter[failed]),
                rng.standard_normal(failed.sum()),
            )
            value[failed] = y.take(failed).measuring(true, noise).value
        raise DataError(_HOPELESS)

    def words(self, data: Measurements) -> Words:
        assert data.threshold is not None
        sign, word = (">", "above") if data.threshold.side == LOWER_LIMIT else ("<", "below")
        return Words(
            equations=[rf"\text{{selection: divide by }} P(y_i {sign} T_i \mid m_i)"],
            method=[
                f"Only rows whose measured response was {word} a threshold were selected, and each "
                "row's likelihood was divided by its probability of selection."
            ],
        )
