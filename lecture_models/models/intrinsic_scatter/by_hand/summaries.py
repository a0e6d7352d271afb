"""How little work a density can be given: the fewest rows, and the coarsest grid over an offset."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lecture_models.core.settings import Settings
from lecture_models.models.intrinsic_scatter.by_hand.coreset import UnitTerms, choose_units
from lecture_models.models.intrinsic_scatter.spec.groups import STEPS
from lecture_models.models.intrinsic_scatter.spec.spec import Spec
from lecture_models.samplers.compiled import adaptive_metropolis

if TYPE_CHECKING:
    from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior

CORESET_ABOVE = 120
"""More rows or groups than this give way to a weighted subset, if that saves a third of them."""
_PILOT = Settings(draws=150, tune=120)
_GRID_ERROR = 0.002  # in the log likelihood, across the posterior


def _has_a_grid(spec: Spec) -> bool:
    return spec.groups is not None and spec.data.censored


def with_finest_grid(spec: Spec) -> Spec:
    if spec.groups is None or not _has_a_grid(spec):
        return spec
    return replace(spec, groups=replace(spec.groups, step=STEPS[-1] / 2, reach=8.0))


def fine_enough(posterior: Posterior) -> Spec:
    """With the first grid that gives what the finest does, around the posterior's peak."""
    spec = posterior.spec
    if spec.groups is None or not _has_a_grid(spec):
        return spec
    centre, factor = posterior.modes[0].ellipsoid
    points = centre + 2.5 * np.vstack([factor.T, -factor.T])

    def totals(other: Spec) -> np.ndarray:
        return replace(posterior, spec=other.with_rows_of(spec)).log_density(points)

    best = totals(with_finest_grid(spec))
    for step in STEPS:
        trial = replace(spec, groups=replace(spec.groups, step=step))
        if np.ptp(totals(trial) - best) < _GRID_ERROR:
            break
    return trial


def by_leverage(spec: Spec, count: int, kept: Sequence[int] = ()) -> Spec:
    """On a weighted sample of about `count` rows, the `kept`, and any that a slope rests on."""
    data = spec.data
    design = np.c_[np.ones(len(data)), spec.scaled.standardised(data.x)]
    design /= np.sqrt(data.y_var + spec.scaled.residual_variance)[:, np.newaxis]
    leverage = np.sum(np.linalg.qr(design)[0] ** 2, axis=1)
    chance = np.minimum(count * (leverage / leverage.sum() + 1 / len(data)) / 2, 1)
    chance[list(kept)] = 1
    rows = np.flatnonzero(np.random.default_rng(0).random(len(data)) < chance)
    return spec.subset(rows, data.weight[rows] / chance[rows])


def coreset(posterior: Posterior, spec: Spec) -> Spec:
    """`spec`, on a weighted subset of its rows or groups if they are many."""
    rows, count = posterior.rows, len(posterior.rows.weight)
    if count <= CORESET_ABOVE or (rows.weight != 1).any():
        return spec
    unit = np.arange(count) if spec.data.groups is None else rows.grouping.member

    def subset(units: np.ndarray, weight: np.ndarray) -> Spec:
        members = np.flatnonzero(np.isin(unit, units))
        return spec.subset(members, weight[np.searchsorted(units, unit[members])])

    def terms_of(units: np.ndarray) -> UnitTerms:
        return replace(posterior, spec=subset(units, np.ones(len(units)))).unit_terms

    modes = [mode.ellipsoid for mode in posterior.modes]

    def draws_of(units: np.ndarray, weight: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        target = replace(posterior, spec=subset(units, weight)).whole_target
        starts = posterior.starts(_PILOT.chains, rng)
        return np.concatenate(adaptive_metropolis(*target, starts, _PILOT, rng, modes[0])[0])

    whole = posterior if spec is posterior.spec else replace(posterior, spec=spec)
    chosen = choose_units(whole.unit_terms, terms_of, draws_of, modes, most=2 * count // 3)
    return subset(*chosen) if chosen else spec


def summary_in_words(spec: Spec, working: Spec) -> str | None:
    rows, found = f"{len(spec.data):,} rows reduced to", []
    if spec.is_plain:
        count = len(spec.scaled.nodes.rows)
        found.append(
            f"{rows} {count} weighted {'nodes' if count > 1 else 'node'} in their error variance"
        )
    if len(working.data) < len(spec.data):
        found.append(f"{rows} a weighted subset of {len(working.data):,}")
    if working.groups and _has_a_grid(spec):
        found.append(f"each group's offset summed over {len(working.groups.grid[0])} points")
    return "; ".join(found) or None
