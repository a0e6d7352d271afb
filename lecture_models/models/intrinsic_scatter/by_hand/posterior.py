"""The hand-derived posterior: a compiled density of theta, and theta as named variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from lecture_models.core.draws import make_tree
from lecture_models.core.problem import Point, Shortcut
from lecture_models.models.intrinsic_scatter.by_hand import density
from lecture_models.models.intrinsic_scatter.by_hand.layout import Layout, Rows
from lecture_models.models.intrinsic_scatter.by_hand.modes import (
    LogDensity,
    Mode,
    distinct,
    find_modes,
    guided_climb,
)
from lecture_models.models.intrinsic_scatter.by_hand.parameters import Parameters
from lecture_models.models.intrinsic_scatter.by_hand.starts import starts
from lecture_models.models.intrinsic_scatter.by_hand.summaries import (
    by_leverage,
    coreset,
    fine_enough,
    summary_in_words,
    with_finest_grid,
)
from lecture_models.models.intrinsic_scatter.by_hand.weighted_fit import WeightedFit
from lecture_models.models.intrinsic_scatter.spec.spec import Spec
from lecture_models.samplers.compiled.jit import at_many_points

_MAIN_MODE = 5.0  # in log mass below the heaviest: about 1%
_SEARCHED, _GUIDING = 1000, 4000  # rows
_BLOCK = 8000  # terms
_ROUGH_ERROR = 0.05  # in the log likelihood


@dataclass(frozen=True, eq=False)
class Posterior:
    spec: Spec
    is_summary: bool = False
    """Whether it stands for another already, and needs no summary of its own."""

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.spec.parameters)

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.spec, self.parameters)

    @cached_property
    def rows(self) -> Rows:
        return Rows.of(self.spec, self.spec.terms)

    @cached_property
    def weighted_fit(self) -> WeightedFit:
        return WeightedFit(self.spec.scaled.rough_nodes, self.parameters, self.layout)

    # The density.

    @cached_property
    def whole_target(self) -> tuple[Any, tuple[Any, ...]]:
        if self.spec.is_plain:
            return density.log_density_by_nodes, (self.layout, self.spec.scaled.nodes)
        return self.target_without_nodes

    @property
    def target_without_nodes(self) -> tuple[Any, tuple[Any, ...]]:
        by_units = (
            density.log_density_by_groups if self.spec.groups else density.log_density_by_rows
        )
        return by_units, (self.layout, self.rows)

    @property
    def target(self) -> tuple[Any, tuple[Any, ...]]:
        """A compiled ``log_density(theta, *args)`` of the `working` rows, and its `args`."""
        return self.working.whole_target

    @cached_property
    def _blocks(self) -> list[Rows]:
        """A large table is several times quicker in blocks, whose work stays in the CPU's cache."""
        if self.spec.groups or len(self.spec.terms.log_weight) <= 2 * _BLOCK:
            return [self.rows]
        return [Rows.of(self.spec, block) for block in self.spec.terms.blocks(_BLOCK)]

    @property
    def log_density(self) -> LogDensity:
        """Of all the rows."""
        kernel, args = self.whole_target
        if self.spec.is_plain or len(self._blocks) == 1:
            return at_many_points(kernel, args)
        weightless = Rows.of(self.spec, self.spec.terms.take(np.arange(1), np.zeros(1)))
        log_prior, first, *rest = (
            at_many_points(kernel, (self.layout, rows)) for rows in (weightless, *self._blocks)
        )

        @np.errstate(invalid="ignore")
        def total(points: np.ndarray) -> np.ndarray:
            prior = np.nan_to_num(log_prior(points))
            return sum((block(points) - prior for block in rest), first(points))

        return total

    @property
    def cost(self) -> int:
        """About how many normal densities one evaluation takes."""
        if self.spec.is_plain:
            return len(self.spec.scaled.nodes.rows)
        rows, spec = self.rows, self.spec
        cells = len(rows.y) * len(rows.mixture.log_weight) * (2 if spec.outliers else 1)
        on_grids = 2 * np.count_nonzero(rows.side) * len(rows.grouping.points)
        return int(cells * (10 if spec.selection and spec.population else 1) + on_grids)

    def values(self, theta: np.ndarray) -> np.ndarray:
        """From theta of shape (..., dimension)."""
        points = np.array(theta, order="C").reshape(-1, theta.shape[-1])
        return density.values_at(points, self.layout).reshape(*theta.shape[:-1], -1)

    def lines(self, values: np.ndarray) -> np.ndarray:
        """The height and the slopes among `values`, of shape (draw, coefficient)."""
        return values[:, self.layout.at.height :][:, : 1 + len(self.spec.data.x_names)]

    def values_of(self, points: Point) -> np.ndarray:
        return self.values(self.theta(points))

    def unit_terms(self, theta: np.ndarray) -> np.ndarray:
        """The log likelihood of each row or, with groups, of each group."""
        terms = density.group_terms if self.spec.groups else density.row_terms
        values = self.values(theta)
        return np.concatenate([terms(values, self.layout, block) for block in self._blocks])

    @cached_property
    def modes(self) -> list[Mode]:
        """In a large table they are sought on some of the rows, and then moved to fit them all."""
        spec, log_density = self.spec, self.log_density
        if spec.is_plain or spec.groups or len(spec.data) < 2 * _SEARCHED:
            return find_modes(log_density, starts(spec, self.weighted_fit, log_density))
        rough = self._thinned(_SEARCHED)
        found = find_modes(rough, starts(spec, self.weighted_fit, rough))
        if len(spec.data) < 2 * _GUIDING:
            return find_modes(log_density, [mode.ellipsoid for mode in found])
        guide = self._thinned(_GUIDING, kept=self._likely_outliers(found[0], _GUIDING // 4))
        return distinct([guided_climb(log_density, guide, mode.ellipsoid) for mode in found])

    def _thinned(self, rows: int, kept: Sequence[int] = ()) -> LogDensity:
        """The density, roughly, from about so many rows and those that are `kept`."""
        return Posterior(by_leverage(self.spec, rows, kept)).log_density

    def _likely_outliers(self, mode: Mode, count: int) -> Sequence[int]:
        """The rows that gain most from greater odds. A sample by chance would miss rare ones."""
        if not self.spec.outliers:
            return ()
        centre, greater = mode.ellipsoid.centre, mode.ellipsoid.centre.copy()
        greater[self.parameters.entries("outlier_odds")] += 1
        gain = self.unit_terms(greater) - self.unit_terms(centre)
        return np.argpartition(-gain, count)[:count].tolist()

    @property
    def main_modes(self) -> list[Mode]:
        return [m for m in self.modes if m.log_mass > self.modes[0].log_mass - _MAIN_MODE]

    def starts(self, chains: int, rng: np.random.Generator) -> np.ndarray:
        """Chains start in every mode that matters, so that R-hat shows it if they cannot cross."""
        modes = self.main_modes
        return np.vstack([modes[c % len(modes)].ellipsoid.starts(1, rng) for c in range(chains)])

    def outline(self) -> Point:
        """A few points with the mean and covariance of the main mode: a hint for PyMC's steps."""
        return self.variables(self.modes[0].ellipsoid.outline())

    @cached_property
    def working(self) -> Posterior:
        """The posterior that is sampled: this one, or one that is as right and costs less."""
        if self.spec.is_plain or self.is_summary:
            return self
        spec = coreset(self, fine_enough(self))
        return self if spec is self.spec else Posterior(spec, is_summary=True)

    def under(self, other: Spec) -> Posterior:
        """With the priors of `other`; on the same subset, unless they move it out of its reach."""
        whole = Posterior(other.with_rows_of(self.spec))
        if len(self.working.spec.data) == len(self.spec.data):
            return whole
        quick = Posterior(other.with_rows_of(self.working.spec))
        points = np.vstack([mode.ellipsoid.outline() for mode in quick.modes])
        error = np.ptp(quick.log_density(points) - whole.log_density(points))
        return quick if error < _ROUGH_ERROR else whole

    def shortcut(self) -> Shortcut | None:
        description = summary_in_words(self.spec, self.working.spec)
        if description is None:
            return None
        summary, args = self.target
        whole, all_rows = Posterior(with_finest_grid(self.spec)).target_without_nodes

        def error(point: Point) -> float:
            theta = self.theta(point)
            return summary(theta, *args) - whole(theta, *all_rows)

        return Shortcut(description, error)

    # Named variables.

    @cached_property
    def to_pivot(self) -> np.ndarray:
        return self.spec.line.pivot - self.spec.line.origin

    def variables(self, theta: np.ndarray) -> dict[str, np.ndarray]:
        """The factory's variables, from theta of shape (..., dimension)."""
        point = self.parameters.point(theta)
        height, odds = point.pop("height"), point.get("outlier_odds")
        slopes = point.get("slope", np.empty((*height.shape, 0)))
        return {
            "intercept": height + slopes @ self.to_pivot,
            **point,
            "coefficients": np.concatenate([height[..., np.newaxis], slopes], axis=-1),
            "variance": point["scatter"] ** 2,
            **{name: slopes[..., places] for name, places in self.spec.line.blocks.items()},
            **({} if odds is None else {"outlier_fraction": odds / (1 + odds)}),
        }

    def theta(self, point: Point) -> np.ndarray:
        """The inverse of `variables`."""
        rise = point["slope"] @ self.to_pivot if len(self.to_pivot) else 0.0
        return self.parameters.theta({**point, "height": np.asarray(point["intercept"] - rise)})

    def tree(self, theta: np.ndarray, acceptance_rate: float | None = None) -> xr.DataTree:
        dims, coords = self.parameters.dims | {"coefficients": ("coefficient",)}, self.spec.coords
        variables = self.variables(theta)
        return make_tree(variables, dims=dims, coords=coords, acceptance_rate=acceptance_rate)
