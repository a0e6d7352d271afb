"""All that a `Problem` offers, for any model that is a line."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from lecture_models.core.problem import Approximation, Exact, Point, Problem, Sampler, Shortcut
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

if TYPE_CHECKING:
    import pandas as pd
    import pymc as pm
    import xarray as xr

    from lecture_models.core.account import Account, Fit
    from lecture_models.core.scrutiny import LeftOut, Scrutiny
    from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior


class LineProblem(Problem):
    """A subclass turns its own arguments into the `spec`."""

    has_geometry: ClassVar[bool] = True
    spec: Spec

    @property
    def data(self) -> Measurements:
        return self.spec.data

    @property
    def variables(self) -> tuple[str, ...]:
        return self.spec.reported

    @property
    def constants(self) -> Collection[str]:
        return self.spec.constants

    @cached_property
    def posterior(self) -> Posterior:
        """The hand-derived posterior. It is made on first use, since it loads Numba.

        Its own spec is the one that is fitted: y may have refined the shape of the true x.
        """
        from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
        from lecture_models.models.intrinsic_scatter.by_hand.reshaping import reshaped

        return reshaped(Posterior(self.spec))

    def build(self) -> pm.Model:
        from lecture_models.models.intrinsic_scatter.factory.model import build

        posterior = self.posterior
        spec = replace(posterior.spec, groups=posterior.working.spec.groups)  # with its grid
        return build(spec, posterior.outline())

    def build_for_steps(self) -> pm.Model:
        from lecture_models.models.intrinsic_scatter.factory.model import build

        return build(self.posterior.working.spec, self.posterior.outline(), for_steps=True)

    def references(self) -> dict[str, Sampler]:
        from lecture_models.models.intrinsic_scatter.by_hand.reference import samplers

        return samplers(self.posterior)

    def exact(self) -> Exact | None:
        from lecture_models.models.intrinsic_scatter.by_hand.exact import marginals

        return marginals(self.posterior)

    @property
    def density_size(self) -> float:
        return (20 + 2 * len(self.data.x_names)) * self.posterior.working.cost

    def shortcut(self) -> Shortcut | None:
        return self.posterior.shortcut()

    def approximations(self) -> list[Approximation]:
        from lecture_models.models.intrinsic_scatter.checks import allowance, selected_x

        found = allowance.of(self.posterior), selected_x.of(self.posterior)
        return [approximation for approximation in found if approximation]

    def account(self, fit: Fit) -> Account:
        from lecture_models.models.intrinsic_scatter.outputs.account import account

        return account(self.posterior, fit)

    def scrutinise(self, draws: xr.DataTree) -> Scrutiny:
        from lecture_models.models.intrinsic_scatter.checks import scrutinise

        return scrutinise(self.posterior, draws)

    def left_out(self, draws: xr.DataTree) -> LeftOut:
        from lecture_models.models.intrinsic_scatter.outputs.cross_validation import (
            left_out_densities,
        )

        return left_out_densities(self.posterior, draws)

    def row_log_density(self) -> Callable[[Point], np.ndarray]:
        """Of y in the table's units, given the row's x and the rest of its group."""
        from lecture_models.models.intrinsic_scatter.outputs.cross_validation import (
            row_log_densities,
        )

        posterior = self.posterior
        return lambda points: row_log_densities(posterior, self.data, posterior.values_of(points))

    def predict(self, draws: xr.DataTree, x: Any = None) -> pd.DataFrame:
        """The line, and the true y of a new object, at true `x` in the table's units."""
        from lecture_models.models.intrinsic_scatter.outputs.prediction import predict

        return predict(self.posterior, draws, x)

    def rows(self, draws: xr.DataTree) -> pd.DataFrame:
        """Each row's residual, shrunken estimate, and whether it is outlying or sways the fit."""
        from lecture_models.models.intrinsic_scatter.outputs.rows import row_table

        return row_table(self.posterior, draws)

    def replicate(self, points: Point, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        from lecture_models.models.intrinsic_scatter.outputs.given_x import replicate

        return replicate(self.posterior, points, rng)

    def log_likelihood(self, points: Point) -> np.ndarray:
        posterior = self.posterior
        return np.array([posterior.unit_terms(theta).sum() for theta in posterior.theta(points)])
