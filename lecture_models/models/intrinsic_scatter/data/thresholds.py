"""The threshold on the measured y that a row had to pass to be in the table."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lecture_models import tables
from lecture_models.core.errors import DataError
from lecture_models.models.fields import numbers_or_constant
from lecture_models.models.intrinsic_scatter.data.readings import LOWER_LIMIT, UPPER_LIMIT, Readings
from lecture_models.tables import Column

if TYPE_CHECKING:
    from lecture_models.models.intrinsic_scatter import IntrinsicScatter


class Threshold(NamedTuple):
    """`side` is that of the limit which says the same: a row selected above has a lower limit."""

    column: Column
    side: int

    @classmethod
    def read(cls, given: IntrinsicScatter, y: Column) -> Threshold | None:
        if given.selected_above is not None and given.selected_below is not None:
            raise DataError("selected_above and selected_below cannot be combined. Give one.")
        is_above = given.selected_above is not None
        role, spec = (
            ("selected_above", given.selected_above)
            if is_above
            else ("selected_below", given.selected_below)
        )
        if spec is None:
            return None
        column = numbers_or_constant(given.table, spec, role, len(y.values))
        tables.complete_rows([y], [column])
        side = LOWER_LIMIT if is_above else UPPER_LIMIT
        y.require(
            ~(side * (y.values - column.values) < 0),
            f"is {'below' if is_above else 'above'} its threshold, so it was not selected",
            f"{role} means that the table holds only rows {'above' if is_above else 'below'} the "
            "threshold, which is in the table's units.",
        )
        return cls(column, side)

    def as_limit(self, kept: np.ndarray, y: Readings, *, is_log: bool) -> Readings:
        """A row is selected with the probability that this limit has."""
        if is_log:
            remedy = "Under a logarithm, give a threshold above zero."
            self.column.require(~kept | (self.column.values > 0), "has no logarithm", remedy)
        value = self.column.values[kept]
        is_logged_already = is_log and not y.is_log
        value = np.log10(value) if is_logged_already else value
        return replace(y, value=value, side=self.side)
