"""Departures from a straight line with one scatter: a bend, and a scatter that changes along x."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lecture_models.core.draws import label
from lecture_models.core.errors import DataError
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.scaled import Scaled
from lecture_models.models.intrinsic_scatter.spec.line import WIDTH
from lecture_models.models.intrinsic_scatter.spec.part import Parameter, Part, Truth, Words
from lecture_models.models.intrinsic_scatter.spec.priors import Cauchy, Normal, Prior
from lecture_models.tables.lookup import match_name

_LEAST_TRUE_SHARE = 0.25  # of the measured variance of x, however large its errors


def has_a_middle(x: np.ndarray) -> bool:
    """Two values show no bend."""
    return bool(np.any((x.min() < x) & (x < x.max())))


@dataclass(frozen=True, eq=False)
class Departure(Part):
    """It has a parameter for each of the predictors at `places`."""

    places: np.ndarray
    names: tuple[str, ...]
    centre: np.ndarray
    variance: np.ndarray
    """The mean of each true x, and its variance, roughly. They only say where a row lies."""
    y_spread: float

    @classmethod
    def of(cls, scaled: Scaled, given: Any, role: str) -> Self | None:
        data, names = scaled.data, [given] if isinstance(given, str) else given
        if names is None or names is False or (isinstance(names, Sequence) and not names):
            return None
        numeric = data.x_names[: data.numeric]
        if not numeric:
            raise DataError(f"The fit has no numeric predictor, so it takes no {role}.")
        if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
            raise DataError(f"Give {role} as the name of a predictor, such as {numeric[0]!r}.")
        places = np.unique([match_name(n, numeric, "predictor", f" for {role}") for n in names])
        noise = scaled.well_measured.x_var.mean(axis=0)[places] if data.noisy else 0.0
        measured = scaled.spread[places] ** 2
        variance = np.maximum(measured - noise, _LEAST_TRUE_SHARE * measured)
        names = tuple(numeric[j] for j in places)
        return cls(places, names, scaled.centre[places], variance, scaled.y_spread)

    @property
    def reported(self) -> tuple[str, ...]:
        return (self.parameters[0].name,)

    @property
    def coords(self) -> dict[str, list[str]]:
        return {self.parameters[0].dims[0]: list(self.names)}

    def _words(self, data: Measurements, equation: str, method: str, meaning: str) -> Words:
        [(name, priors, *_)] = self.parameters
        labels = [label(name, predictor) for predictor in self.names]
        places = zip(labels, self.places, self.centre, self.variance, strict=True)
        return Words(
            equations=[equation],
            method=[method, *(prior.sentence("its coefficient") for prior in priors)],
            priors=dict(zip(labels, map(str, priors), strict=True)),
            meanings={
                key: meaning.format(x=data.x_titles[j], centre=centre, variance=variance)
                for key, j, centre, variance in places
            },
        )


class Bend(Departure):
    """The line gains bend · ((x − centre)² − variance), which has no mean and no slope there."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        scales = (WIDTH * self.y_spread / self.variance).tolist()
        priors: tuple[Prior, ...] = tuple(Cauchy(0.0, scale) for scale in scales)
        return (Parameter("bend", priors, ("bent_predictor",)),)

    def rise(self, bend: np.ndarray, x: np.ndarray) -> np.ndarray:
        """At true x of shape (..., predictor)."""
        return bend @ ((x[..., self.places] - self.centre) ** 2 - self.variance).T

    def simulate(self, truth: Truth, rows: Measurements, rng: np.random.Generator) -> Measurements:
        truth["line"] = truth["line"] + self.rise(truth["bend"], rows.x)
        return replace(rows, y=truth["line"])

    def words(self, data: Measurements) -> Words:
        x = r"\xi" if data.noisy else "x"
        return self._words(
            data,
            rf"m_i \text{{ gains }} \gamma \, (({x}_i - \bar{{x}})^2 - s_x^2)",
            "The relation had a quadratic term, so that the slope is that at the mean predictor.",
            "per unit of ({x} − {centre:.6g})² − {variance:.4g}",
        )


class ScatterTrend(Departure):
    """The scatter is multiplied by exp(scatter_trend · (x − centre))."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        priors: tuple[Prior, ...] = tuple(Normal(0.0, v**-0.5) for v in self.variance.tolist())
        return (Parameter("scatter_trend", priors, ("trend_predictor",)),)

    def factor(self, trend: np.ndarray, x: np.ndarray) -> np.ndarray:
        """At true x of shape (..., predictor)."""
        return np.exp(trend @ (x[..., self.places] - self.centre).T)

    def simulate(self, truth: Truth, rows: Measurements, rng: np.random.Generator) -> Measurements:
        truth["scatter_factor"] = self.factor(truth["scatter_trend"], rows.x)
        return rows

    def words(self, data: Measurements) -> Words:
        x = r"\xi" if data.noisy else "x"
        return self._words(
            data,
            rf"\sigma \text{{ is multiplied by }} e^{{\kappa ({x}_i - \bar{{x}})}}",
            "The logarithm of the intrinsic scatter changed linearly along the relation, and the "
            "scatter is given at the mean predictor.",
            "in ln scatter, per unit of {x} from {centre:.6g}",
        )
