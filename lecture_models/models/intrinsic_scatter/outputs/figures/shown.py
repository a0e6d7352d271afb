"""What every figure of one fit reads. Each part is worked out when it is first drawn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from lecture_models.models.categories import Categories
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.outputs.figures.marks import MOST_POINTS, Marks
from lecture_models.models.intrinsic_scatter.outputs.offsets import affordable_points, group_offsets
from lecture_models.models.intrinsic_scatter.outputs.rows import row_table, screened


@dataclass(frozen=True, eq=False)
class Shown:
    posterior: Posterior
    draws: xr.DataTree
    notable: pd.DataFrame
    """From `notable_rows`."""

    @cached_property
    def data(self) -> Measurements:
        """Every row, where the table has it."""
        return self.posterior.spec.data.as_measured()

    @cached_property
    def table(self) -> pd.DataFrame:
        """The `row_table` of every row. It is too slow for a figure of a large table."""
        return row_table(self.posterior, self.draws)

    @property
    def colours(self) -> Categories | None:
        """Rows of one group, or else of one level of the first factor, have one colour."""
        data = self.posterior.spec.data
        return data.groups or next(iter(data.factors), None)

    @cached_property
    def level_offsets(self) -> np.ndarray:
        """What a factor that is integrated out adds to each row, against its first level."""
        spec, groups = self.posterior.spec, self.data.groups
        if not (groups and spec.groups and spec.groups.is_factor):
            return np.zeros(len(self.data))
        points = affordable_points(self.posterior, self.draws, 200)
        return group_offsets(self.posterior, points).mean(axis=0)[groups.codes]

    @property
    def outlying(self) -> np.ndarray:
        return self._flags[0]

    def marks(
        self,
        x: np.ndarray,
        y: np.ndarray,
        x_err: np.ndarray | None = None,
        y_err: np.ndarray | None = None,
        *,
        sideways: bool = False,
    ) -> Marks:
        """Every row, at the given places."""
        outlying, sways = self._flags
        no_bars = np.zeros(len(x))
        return Marks(
            places=np.c_[x, y],
            bars=np.c_[no_bars if x_err is None else x_err, no_bars if y_err is None else y_err],
            side=self.data.side,
            sets_view=self.posterior.spec.scaled.is_well_measured(self.data),
            outlying=outlying,
            notable=outlying | sways,
            levels=self.colours,
            sideways=sideways,
        )

    @cached_property
    def _flags(self) -> np.ndarray:
        """Whether each row is outlying, and whether it sways the fit."""
        data, columns = self.data, ["outlying", "sways"]
        flags = np.zeros((2, len(data)), bool)
        if self.notable.empty:
            return flags
        may_be_many = self.posterior.spec.outliers and len(data) <= MOST_POINTS
        if may_be_many and len(screened(self.posterior)) < len(data):
            return self.table[columns].to_numpy().T
        rows = np.searchsorted(data.position, self.notable["position"])
        flags[:, rows] = self.notable[columns].to_numpy().T
        return flags
