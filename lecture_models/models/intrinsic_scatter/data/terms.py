"""The rows as the likelihood reads them: each a weighted sum of terms with normal errors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lecture_models.models.intrinsic_scatter.data.curves import Curves
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements


class Terms(NamedTuple):
    """Row i's likelihood is the sum of the `counts[i]` terms that stand for it, in order."""

    data: Measurements
    log_weight: np.ndarray
    counts: np.ndarray

    def take(self, rows: np.ndarray, weight: np.ndarray) -> "Terms":
        """Those of some rows, given in order, each row with a new weight."""
        kept = np.isin(np.repeat(np.arange(len(self.counts)), self.counts), rows)
        data = replace(self.data.take(kept), weight=np.repeat(weight, self.counts[rows]))
        return Terms(data, self.log_weight[kept], self.counts[rows])


def expand(data: Measurements, blurs: Sequence[float | None] = ()) -> Terms:
    """One term for each combination of a row's cells. A column with no blur keeps its one cell."""
    terms, log_weight, owner = data, np.zeros(len(data)), np.arange(len(data))
    for j, blur in enumerate(blurs):
        if blur is None:
            continue
        is_y = j == len(data.x_names)
        counts, cells = Curves(data.readings[j], steps=is_y).cells(blur)
        old = np.repeat(np.arange(len(owner)), counts[owner])
        within = np.arange(len(old)) - np.searchsorted(old, old)
        owner = owner[old]
        new = (np.cumsum(counts) - counts)[owner] + within
        terms, log_weight = terms.take(old), log_weight[old] + cells.log_weight[new]
        if is_y:
            terms = replace(
                terms, y=cells.centre[new], y_var=cells.variance[new], side=cells.side[new]
            )
        else:
            terms.x[:, j], terms.x_var[:, j] = cells.centre[new], cells.variance[new]
    return Terms(terms, log_weight, np.bincount(owner))
