"""The rows as the likelihood reads them: each a weighted sum of terms with normal errors."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lecture_models.models.intrinsic_scatter.data.curves import Curves, runs
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements


class Terms(NamedTuple):
    """Row i's likelihood is the sum of the `counts[i]` terms that stand for it, in order."""

    data: Measurements
    log_weight: np.ndarray
    counts: np.ndarray

    def take(self, rows: np.ndarray, weight: np.ndarray) -> Terms:
        """Those of some rows, each row with a new weight."""
        kept = runs(self.counts, rows)
        data = replace(self.data.take(kept), weight=np.repeat(weight, self.counts[rows]))
        return Terms(data, self.log_weight[kept], self.counts[rows])

    @property
    def most(self) -> int:
        """In any one row."""
        return int(self.counts.max())

    @property
    def owner(self) -> np.ndarray:
        """Each term's row."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @property
    def firsts(self) -> np.ndarray:
        """Each row's first term."""
        return np.cumsum(self.counts) - self.counts

    @property
    def lasts(self) -> np.ndarray:
        return np.cumsum(self.counts) - 1

    def in_layers(self) -> Terms:
        """Each term as a row of its own: every row's first, then every row's second, and so on.

        A row that runs out of terms shares its last one out among the layers that remain.
        """
        layers, last = np.arange(self.most)[:, np.newaxis], self.counts - 1
        places = (self.firsts + np.minimum(layers, last)).ravel()
        copies = np.where(layers < last, 1, len(layers) - last).ravel()
        log_weight = self.log_weight[places] - np.log(copies)
        return Terms(self.data.take(places), log_weight, np.ones(len(places), int))

    def blocks(self, size: int) -> list[Terms]:
        """The rows in turn, in blocks of about so many terms."""
        ends = np.r_[0, np.cumsum(self.counts)]
        edges = np.unique([*np.searchsorted(ends, range(0, ends[-1], size)), len(self.counts)])
        spans = ((slice(a, b), slice(ends[a], ends[b])) for a, b in pairwise(edges))
        return [Terms(self.data.take(t), self.log_weight[t], self.counts[r]) for r, t in spans]


def expand(data: Measurements, blurs: Sequence[float | None] = ()) -> Terms:
    """One term for each combination of a row's cells. A column with no blur keeps its one cell."""
    terms, log_weight, owner = data, np.zeros(len(data)), np.arange(len(data))
    for j, blur in enumerate(blurs):
        if blur is None:
            continue
        is_y = j == len(data.x_names)
        counts, cells = Curves(data.readings[j], steps=is_y).cells(blur)
        old = np.repeat(np.arange(len(owner)), counts[owner])
        new, owner = runs(counts, owner), owner[old]
        terms, log_weight = terms.take(old), log_weight[old] + cells.log_weight[new]
        if is_y:
            terms = replace(
                terms, y=cells.centre[new], y_var=cells.variance[new], side=cells.side[new]
            )
        else:
            terms.x[:, j], terms.x_var[:, j] = cells.centre[new], cells.variance[new]
    return Terms(terms, log_weight, np.bincount(owner))
