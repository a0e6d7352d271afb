"""The groups' offsets, which the fit integrates out, drawn given the parameters."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from lecture_models.core.draws import label, spread_points
from lecture_models.core.marginals import Estimate
from lecture_models.core.problem import Point
from lecture_models.display import digits
from lecture_models.models.intrinsic_scatter.by_hand.cells import cells
from lecture_models.models.intrinsic_scatter.by_hand.offsets import by_group
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements

_MOST_WORK = 4e7  # draws × the cost of one
_MOST_SHOWN = 200


class Offsets(NamedTuple):
    of_groups: np.ndarray
    """Of shape (draw, group). The rest have the shape (draw, row)."""
    of_rows: np.ndarray
    """All that a row's group adds to its mean."""
    expected: np.ndarray
    unknown: np.ndarray
    """The mean and the variance of that, given the group's other rows. A limit has a draw."""

    def take(self, rows: slice | np.ndarray) -> Offsets:
        return Offsets(self.of_groups, *(array[:, rows] for array in self[1:]))


def affordable_count(posterior: Posterior, most: int) -> int:
    """Fewer draws, if each needs a pass over a large table."""
    return int(np.clip(_MOST_WORK / posterior.cost, 40, most)) if posterior.spec.groups else most


def affordable_points(posterior: Posterior, draws: xr.DataTree, most: int) -> Point:
    return spread_points(draws, affordable_count(posterior, most))


def draw_offsets(posterior: Posterior, values: np.ndarray, rows: Measurements) -> Offsets:
    """For a group that has limits, they come from the normal with the right mean and variance."""
    if posterior.spec.groups is None:
        none = np.broadcast_to(0.0, (len(values), len(rows)))
        return Offsets(np.empty((len(values), 0)), none, none, none)
    whole, at, rng = posterior.rows, posterior.layout.at, np.random.default_rng(0)
    member, scales = whole.grouping.member, whole.grouping.scales
    wanted, sizes = (
        np.searchsorted(posterior.spec.data.position, rows.position),
        np.bincount(member),
    )
    group, is_seen = member[wanted], whole.side[wanted] == 0
    found = Offsets(np.empty((len(values), len(scales))), *np.empty((3, len(values), len(rows))))
    for s, draw in enumerate(values):
        own = cells(draw, at, whole)
        _, mean, variance, shift, loading = by_group(own, draw, at, whole)
        z, sd = rng.normal(mean, np.sqrt(variance)), draw[at.group_scatter] * scales
        # With x errors, a part of z is the group's unknown mean x.
        usual = np.bincount(member, loading) / sizes
        share = np.divide(sd, usual, out=np.ones(len(sd)), where=usual > 0).clip(max=1)
        found.of_groups[s] = sd * rng.normal(share * z, np.sqrt(1 - share**2))

        # A detection's own normal is divided out of z's, which leaves at least z's prior.
        shift, loading = shift[wanted], loading[wanted]
        gain, prior = loading / own.variance[0, wanted], 1 / np.maximum(variance[group], 1e-300)
        precision = np.maximum(prior - gain * loading, 1)
        others = (prior * mean[group] - gain * (own.residual[0, wanted] - shift)) / precision
        found.of_rows[s] = shift + loading * z[group]
        found.expected[s] = shift + loading * np.where(is_seen, others, z[group])
        found.unknown[s] = is_seen * loading**2 / precision
    return found


def group_offsets(posterior: Posterior, points: Point) -> np.ndarray:
    no_rows = posterior.spec.data.take(slice(0))
    return draw_offsets(posterior, posterior.values_of(points), no_rows).of_groups


def offset_estimates(posterior: Posterior, draws: xr.DataTree) -> dict[str, Estimate]:
    """A factor's are labelled as slopes. Its first level has none."""
    groups, part = posterior.spec.data.groups, posterior.spec.groups
    if groups is None or part is None:
        return {}
    offsets = group_offsets(posterior, affordable_points(posterior, draws, 8000))
    name, first = ("slope", 1) if part.is_factor else ("offset", 0)
    pairs = list(zip(groups.levels, offsets.T, strict=True))[first:]
    return {label(name, groups.title(level)): Estimate.of(values) for level, values in pairs}


def offset_table(estimates: dict[str, Estimate]) -> tuple[str, pd.DataFrame]:
    """A caption, and the offsets as text. Of very many, those that are farthest from zero."""
    caption, names = "Each group's offset from the line", list(estimates)
    if len(names) > _MOST_SHOWN:
        caption += f": the {_MOST_SHOWN} largest of {len(names):,}"
        names = sorted(names, key=lambda name: -abs(estimates[name].median))[:_MOST_SHOWN]
    texts = {"median": [digits.with_interval(estimates[name]) for name in names]}
    return caption, pd.DataFrame(texts, index=names)
