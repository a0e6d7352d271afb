"""The threshold on the measured y that a row had to pass to be in the table."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lecture_models import tables
from lecture_models.core.errors import DataError
from lecture_models.models.fields import numbers_or_constant
from lecture_models.models.intrinsic_scatter.data.readings import LOWER_LIMIT, UPPER_LIMIT, Readings
from lecture_models.tables import Column

if TYPE_CHECKING:
    from lecture_models.models.intrinsic_scatter import IntrinsicScatter

_MOST_SHARE = 0.15  # as an error under a cut. At 20%, the slope of 200 simulated rows was 1 sd high


@dataclass(frozen=True, eq=False)
class Cut(Readings):
    """Each row's threshold, as a limit with the law of its y.

    The flags are those of the whole table, so that every block or subset of it is treated alike.
    """

    is_skewed: bool = False
    is_steep: bool = False
    """Whether the errors grow fast with y."""

    @property
    def needs_normals(self) -> bool:
        """Whether y's errors must be taken as their nearest normals.

        Under a lower cut, symmetric errors keep their own law. With any others, a line could gain
        by leaving all the rows behind.
        """
        return self.side != LOWER_LIMIT or self.is_skewed or (self.is_steep and not self.is_log)

    @property
    def has_steps(self) -> bool:
        """Under a lower cut on a logarithm, several steps can follow the chance of passing.

        Not if the errors are steep: a bright row's likelihood would outlast the steps, and a line
        far below the cut would gain.
        """
        return self.is_log and not (self.needs_normals or self.is_steep)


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

    def as_limit(self, kept: np.ndarray, y: Readings, *, is_log: bool) -> Cut:
        """A row is selected with the probability that this limit has."""
        if is_log:
            remedy = "Under a logarithm, give a threshold above zero."
            self.column.require(~kept | (self.column.values > 0), "has no logarithm", remedy)
        value = self.column.values[kept]
        is_logged_already = is_log and not y.is_log
        value = np.log10(value) if is_logged_already else value
        share = y.far_share if y.is_log else np.abs(y.share)
        return Cut(
            **vars(replace(y, value=value, side=self.side)),
            is_skewed=bool(np.any(y.skew)),
            is_steep=bool(np.median(share) > _MOST_SHARE),
        )
