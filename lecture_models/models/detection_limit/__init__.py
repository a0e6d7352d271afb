"""The detection limit: the unknown upper end of a uniform distribution."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from lecture_models import tables
from lecture_models.core.errors import DataError, require_positive
from lecture_models.core.problem import Exact, Point, Problem, Sampler, Shortcut, Simulator
from lecture_models.models.detection_limit.density import TruncatedGamma
from lecture_models.models.detection_limit.serials import ONE_OVER_THETA, Serials
from lecture_models.models.detection_limit.serials.reading import (
    require_serials,
    require_usable_prior,
)
from lecture_models.models.fields import (
    STEPS_RUN_ROWS,
    altered,
    assign,
    column,
    derived,
    kept_names,
)
from lecture_models.tables import ColumnLike
from lecture_models.tables.rows import RowNames

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr

    from lecture_models.core.account import Account, Fit
    from lecture_models.core.scrutiny import Scrutiny

DEFAULT_SHAPE = 0.1
DEFAULT_MEAN = 10.0
"""The default prior's mean, in units of max y. Around max y the prior is close to 1/theta."""


class Readings(NamedTuple):
    name: str
    y: np.ndarray
    notes: tuple[str, ...] = ()
    row_name: Callable[[int], str] = RowNames()
    unit: Any = None


@dataclass(frozen=True, eq=False)
class DetectionLimit(Problem):
    """Estimate the limit theta from readings that are uniform between 0 and theta.

    Parameters
    ----------
    table
        The table that holds the column.
    y
        The readings, none below zero.
    a
        The Gamma prior's shape. The default is 0.1.
    b
        The Gamma prior's rate. The default puts the prior's mean at ten times the largest y, so
        that the fit does not depend on units.
    serials
        The readings are serial numbers from 1 to theta, each drawn at most once. The prior is then
        1/theta, unless a or b is given.

    Examples
    --------
    >>> round(DetectionLimit(y=[2, 5, 7], a=2, b=1).exact()["theta"].mean(), 3)
    7.81
    """

    command: ClassVar[str] = "detection"
    has_geometry: ClassVar[bool] = True
    variables: ClassVar[tuple[str, ...]] = ("theta",)

    table: Any = field(default=None, repr=False)
    _: KW_ONLY
    y: ColumnLike = column(required=True)
    a: float | None = None
    b: float | None = None
    serials: bool = False
    data: Readings = derived()
    prior: tuple[float, float] = derived()

    def __post_init__(self) -> None:
        require_positive(a=self.a, b=self.b)
        y = tables.numbers(self.table, self.y, "y")
        y.require_no_code()
        if self.serials:
            require_serials(y)
        y.require(y.values >= 0, "is negative", "Readings lie between 0 and the limit.")
        kept, notes = tables.complete_rows([y])
        largest = y.values[kept].max()
        if not 1e-100 < largest < 1e100:
            raise DataError(
                f"The largest value in column '{y.name}' is {largest:g}, which sets no usable "
                "scale for the limit. It must lie between 1e-100 and 1e100."
            )
        a = float(self.a or DEFAULT_SHAPE)
        b = float(self.b or a / (DEFAULT_MEAN * largest))
        if b * largest > 1e12:
            raise DataError(
                f"With the rate b = {b:g}, the prior is 10¹² e-folds down at the largest y, "
                f"{largest:g}. Give b in the inverse of y's units, or leave it out."
            )
        if self.serials:
            if self.a is None and self.b is None:
                a, b = ONE_OVER_THETA
            require_usable_prior(a, b, int(kept.sum()))
        assign(
            self,
            data=Readings(y.name, y.values[kept], notes, kept_names(y, kept), y.unit),
            prior=(a, b),
        )

    @property
    def _as_serials(self) -> Serials:
        return Serials(self.data, self.prior, prior_is_scaled=self.b is None)

    @property
    def posterior(self) -> TruncatedGamma:
        if self.serials:
            raise DataError("The posterior of serials is no Gamma. Use exact()['theta'].")
        a, b = self.prior
        return TruncatedGamma(a - len(self.data.y), b, float(self.data.y.max()))

    def build(self) -> pm.Model:
        if self.serials:
            return self._as_serials.build()
        from lecture_models.models.detection_limit.factory import build

        return build(self.data.y, *self.prior)

    def build_for_steps(self) -> pm.Model:
        if self.serials:
            return self._as_serials.build_for_steps()
        from lecture_models.models.detection_limit.factory import build_for_steps

        return build_for_steps(self.data.y, *self.prior)

    def references(self) -> dict[str, Sampler]:
        if self.serials:
            return self._as_serials.references()
        from lecture_models.models.detection_limit.reference import samplers

        return samplers(self.posterior)

    def exact(self) -> Exact:
        if self.serials:
            return self._as_serials.exact()
        from lecture_models.models.detection_limit.exact import marginals

        return marginals(self.posterior)

    def posterior_predictive(self) -> Any:
        """The distribution of the next reading, with `cdf`, `sf`, `ppf`, `interval` and `rvs`.

        The next serial is one that has not been seen, given that there is such a one.

        Examples
        --------
        >>> round(float(DetectionLimit(y=[2, 5, 7], a=2, b=1).posterior_predictive().sf(7)), 3)
        0.095
        """
        if self.serials:
            return self._as_serials.posterior_predictive()
        from lecture_models.models.detection_limit.exact import next_reading

        return next_reading(self.posterior)

    def shortcut(self) -> Shortcut:
        if self.serials:
            return self._as_serials.shortcut()
        y = self.data.y

        def error(point: Point) -> float:
            by_row = np.where(y <= point["theta"], -np.log(point["theta"]), -np.inf)
            return float(self.log_likelihood(point) - by_row.sum())

        return Shortcut("the count and the largest of the readings", error)

    def account(self, fit: Fit) -> Account:
        if self.serials:
            return self._as_serials.account(fit)
        from lecture_models.models.detection_limit.account import account

        return account(self, fit)

    def scrutinise(self, draws: xr.DataTree) -> Scrutiny | None:
        if self.serials:
            return self._as_serials.scrutinise(draws)
        from lecture_models.models.detection_limit.checks import scrutinise

        return scrutinise(self.data, *self.prior)

    def replicate(self, points: Point, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if self.serials:
            return self._as_serials.replicate(points, rng)
        y = self.data.y[:: len(self.data.y) // STEPS_RUN_ROWS + 1]
        return y, points["theta"][:, None] * rng.random((len(points["theta"]), len(y)))

    def log_likelihood(self, points: Point) -> np.ndarray:
        if self.serials:
            return self._as_serials.log_likelihood(points)
        theta = points["theta"]
        return np.where(theta >= self.posterior.lower, -len(self.data.y) * np.log(theta), -np.inf)

    def simulator(self) -> Simulator:
        if self.serials:
            self._as_serials.require_proper_prior()
        return self.simulate

    def simulate(self, rng: np.random.Generator) -> tuple[Point, DetectionLimit]:
        a, b = self.prior
        if self.serials:
            theta, y = self._as_serials.draw_from_prior(rng)
        else:
            theta = rng.gamma(a, 1 / b)
            y = rng.uniform(0, theta, len(self.data.y))
        data = Readings("simulated", y)
        return {"theta": np.asarray(theta)}, altered(
            self, table=None, y=data.y, a=a, b=b, data=data
        )
