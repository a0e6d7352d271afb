"""The intrinsic scatter of the true y about the line."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lecture_models.core.errors import DataError
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.scaled import Scaled
from lecture_models.models.intrinsic_scatter.spec.line import Line, cautious_width
from lecture_models.models.intrinsic_scatter.spec.part import Parameter, Part, Truth, Words
from lecture_models.models.intrinsic_scatter.spec.priors import (
    Fixed,
    Flat,
    HalfCauchy,
    HalfNormal,
    InvGammaOnSquare,
    Prior,
)

DEFAULT_A0 = 0.1
DEFAULT_B0 = 0.01
"""As a share of the variance of a typical residual."""


@dataclass(frozen=True, eq=False)
class Scatter(Part):
    """One normal, whose sd has the `prior`."""

    prior: Prior
    resolution: float = 0.0

    @classmethod
    def stated(cls, scaled: Scaled, prior: Prior) -> Self:
        return cls(prior, min(scaled.scatter_resolution, prior.width))

    @classmethod
    def scaled_to(cls, scaled: Scaled, line: Line) -> Self:
        """A half-Cauchy that is still nearly flat at the most scatter that the residuals allow."""
        rows = scaled.well_measured.detections
        residuals, freedom = line.least_squares(rows, np.ones(len(line.names), bool))
        variance = residuals @ residuals / freedom + np.median(rows.y_var)
        # Most rows can be exact and on a line, while others are not.
        sd = float(np.sqrt(variance or scaled.residual_variance))
        return cls.stated(scaled, HalfCauchy(cautious_width(scaled, line.priors) * sd))

    @classmethod
    def inv_gamma(cls, scaled: Scaled, a0: float | None, b0: float | None) -> Self:
        a0, b0 = float(a0 or DEFAULT_A0), float(b0 or DEFAULT_B0 * scaled.residual_variance)
        if not (a0 < 1e10 and 1e-150 < b0 < 1e150):
            raise DataError(f"a0 = {a0:g} and b0 = {b0:g} are too extreme to compute with.")
        return cls(InvGammaOnSquare(a0, b0))

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (Parameter("scatter", (self.prior,), positive=True, resolution=self.resolution),)

    @property
    def reported(self) -> tuple[str, ...]:
        return ("scatter",)

    @property
    def constants(self) -> dict[str, float]:
        return {"scatter": self.prior.value} if isinstance(self.prior, Fixed) else {}

    @property
    def is_absent(self) -> bool:
        return self.prior == Fixed(0.0)

    def simulate(self, truth: Truth, rows: Measurements, rng: np.random.Generator) -> Measurements:
        return replace(
            rows, y=rng.normal(rows.y, truth["scatter"] * truth.get("scatter_factor", 1))
        )

    def words(self, data: Measurements) -> Words:
        prior, text = self.prior, str(self.prior)
        on_square = isinstance(prior, InvGammaOnSquare)
        if not (prior.positive or isinstance(prior, Fixed)):
            text += ", above zero"
        subject = "intrinsic variance" if on_square else "intrinsic standard deviation"
        return Words(
            equations=[r"\eta_i \sim N(m_i, \sigma^2)"],
            method=[] if self.is_absent else [prior.sentence(f"the {subject}")],
            priors={"scatter²" if on_square else "scatter": text},
            meanings={
                "scatter": "intrinsic sd" if data.x_names else "τ, the sd of the true values"
            },
        )

    def alternatives(self) -> dict[str, Self]:
        others: dict[str, Prior] = {"a prior that is flat in the scatter": Flat()}
        match self.prior:
            case Fixed() | Flat():
                return {}
            case HalfCauchy(scale):
                others["a half-normal of the same scale on the scatter"] = HalfNormal(scale)
        return {name: replace(self, prior=prior) for name, prior in others.items()}
