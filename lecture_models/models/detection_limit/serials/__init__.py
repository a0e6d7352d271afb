"""The German tank problem: serial numbers from 1 to theta, drawn without replacement."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lecture_models.core.errors import DataError
from lecture_models.core.problem import Exact, Point, Problem, Sampler, Shortcut
from lecture_models.models.fields import STEPS_RUN_ROWS

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr

    from lecture_models.core.account import Account, Fit
    from lecture_models.core.marginals import WholeNumbers
    from lecture_models.core.scrutiny import Scrutiny
    from lecture_models.models.detection_limit import Readings
    from lecture_models.models.detection_limit.serials.density import Posterior

ONE_OVER_THETA = 0.0, 0.0
"""The default prior, as the shape and the rate of a Gamma's density."""
_MOST_COUNTED = 2**62  # NumPy draws from 64-bit integers


@dataclass(frozen=True, eq=False)
class Serials(Problem):
    """What `DetectionLimit` hands its work to when its readings are serials."""

    data: Readings
    prior: tuple[float, float]
    prior_is_scaled: bool

    @property
    def posterior(self) -> Posterior:
        from lecture_models.models.detection_limit.serials.density import Posterior

        return Posterior(*self.prior, len(self.data.y), float(self.data.y.max()))

    def build(self) -> pm.Model:
        from lecture_models.models.detection_limit.serials.factory import build

        return build(self.data.y, *self.prior)

    def build_for_steps(self) -> pm.Model:
        from lecture_models.models.detection_limit.serials.factory import build_for_steps

        return build_for_steps(self.data.y, *self.prior)

    def references(self) -> dict[str, Sampler]:
        from lecture_models.models.detection_limit.serials.reference import samplers

        return samplers(self.posterior)

    def exact(self) -> Exact:
        from lecture_models.models.detection_limit.serials.exact import marginal

        return {"theta": marginal(self.posterior)}

    def posterior_predictive(self) -> WholeNumbers:
        from lecture_models.models.detection_limit.serials.exact import next_serial

        return next_serial(self.posterior, self.data.y)

    def shortcut(self) -> Shortcut:
        y = self.data.y

        def error(point: Point) -> float:
            left = point["theta"] - np.arange(len(y))
            by_row = np.where(y <= point["theta"], -np.log(left), -np.inf)
            return float(self.log_likelihood(point) - by_row.sum())

        return Shortcut("the count and the largest of the serials", error)

    def account(self, fit: Fit) -> Account:
        from lecture_models.models.detection_limit.serials.account import account

        return account(self, fit)

    def scrutinise(self, draws: xr.DataTree) -> Scrutiny | None:
        from lecture_models.models.detection_limit.serials.checks import scrutinise

        return scrutinise(self.data, self.posterior)

    def replicate(self, points: Point, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        y = self.data.y[:: len(self.data.y) // STEPS_RUN_ROWS + 1]
        return y, np.array([_drawn(theta, len(y), rng) for theta in points["theta"]])

    def log_likelihood(self, points: Point) -> np.ndarray:
        from lecture_models.models.detection_limit.serials.density import log_ways

        theta, (*_, n, largest) = points["theta"], self.posterior
        return np.where(theta >= largest, -log_ways(np.maximum(theta, largest), int(n)), -np.inf)

    def require_proper_prior(self) -> None:
        if self.prior == ONE_OVER_THETA:
            raise DataError(
                "Calibration draws theta from its prior, and 1/theta has no finite sum to draw "
                "from. Give a Gamma prior by a and b."
            )

    def draw_from_prior(self, rng: np.random.Generator) -> tuple[float, np.ndarray]:
        """Theta, given only that it is enough for this many serials, and then the serials."""
        from lecture_models.models.detection_limit.serials.exact import marginal

        self.require_proper_prior()
        rows = len(self.data.y)
        theta = marginal(self.posterior._replace(n=0, largest=rows)).rvs(random_state=rng)
        return theta, _drawn(theta, rows, rng)


def _drawn(theta: float, rows: int, rng: np.random.Generator) -> np.ndarray:
    return 1.0 + rng.choice(int(min(theta, _MOST_COUNTED)), rows, replace=False)
