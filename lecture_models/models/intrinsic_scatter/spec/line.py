"""The line itself: a height and a slope for each predictor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtrit

from lecture_models.core.draws import label
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.scaled import Scaled
from lecture_models.models.intrinsic_scatter.spec.part import Parameter, Part, Truth, Words
from lecture_models.models.intrinsic_scatter.spec.priors import Cauchy, Fixed, Flat, Normal, Prior

WIDTH = 2.5
"""The scale of the default priors, in sd of the data."""
FREE_OFFSET = 25.0
"""The sd of the prior on the offset of a factor's level, in sd of y."""
_UNDER_SELECTION = 1.0  # in place of WIDTH
_FAR = 4.0  # a pivot this many sd from the data was probably meant as a logarithm


def cautious_width(scaled: Scaled, coefficients: Sequence[Prior | None]) -> float:
    """`WIDTH`, times the ratio of Student's 95% interval to the normal's.

    A spread that is measured on two or three rows is often far too small. Priors of that scale
    would cut off the tails that an interval needs.

    Under selection, a steeper line that lies ever farther past the threshold, with ever more
    scatter, fits a small table nearly as well. Wide priors would put their weight on that ridge.
    """
    freedom = len(scaled.well_measured.detections)
    freedom -= sum(not isinstance(prior, Fixed) for prior in coefficients)
    width = _UNDER_SELECTION if scaled.data.threshold else WIDTH
    return width * float(stdtrit(freedom, 0.975) / ndtri(0.975))


@dataclass(frozen=True, eq=False)
class Line(Part):
    """The `height` is the line at x = `origin`. The intercept is the line at x = `pivot`."""

    names: tuple[str, ...]
    pivot: np.ndarray
    origin: np.ndarray
    height_is_intercept: bool
    height: Prior
    slopes: tuple[Prior, ...]

    @classmethod
    def of(
        cls,
        scaled: Scaled,
        pivot: np.ndarray,
        intercept: Prior | None,
        slopes: Sequence[Prior | None],
        width: float,
    ) -> Self:
        """A prior that is not stated is a Cauchy, `width` times as wide as the data."""
        y, numeric = scaled.well_measured.detections.y, scaled.data.numeric
        scale = width * scaled.y_spread
        defaults: list[Prior] = [Cauchy(0.0, scale / sd) for sd in scaled.spread[:numeric].tolist()]
        defaults += [Normal(0.0, FREE_OFFSET * scaled.y_spread) for _ in scaled.spread[numeric:]]
        return cls(
            names=scaled.data.x_names,
            pivot=pivot,
            origin=pivot if intercept else scaled.centre,
            height_is_intercept=intercept is not None or not len(pivot),
            height=intercept or Cauchy(float(y.mean()), scale),
            slopes=tuple(a or b for a, b in zip(slopes, defaults, strict=True)),
        )

    @property
    def priors(self) -> tuple[Prior, ...]:
        return self.height, *self.slopes

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return Parameter("height", (self.height,)), Parameter("slope", self.slopes, ("predictor",))

    @property
    def reported(self) -> tuple[str, ...]:
        return "intercept", "slope"

    @property
    def labels(self) -> list[str]:
        return ["intercept", *(label("slope", name) for name in self.names)]

    @property
    def constants(self) -> dict[str, float]:
        pairs = zip(self.labels, self.priors, strict=True)
        return {name: prior.value for name, prior in pairs if isinstance(prior, Fixed)}

    @property
    def blocks(self) -> dict[str, list[int]]:
        """Slopes of unlike families cannot be one PyMC variable: each family's name and places."""
        found: dict[str, list[int]] = {}
        for j, prior in enumerate(self.slopes):
            found.setdefault(f"slope_{type(prior).__name__.lower()}", []).append(j)
        return found if len(found) > 1 else {}

    def least_squares(self, rows: Measurements, columns: np.ndarray) -> tuple[np.ndarray, int]:
        """The residuals and degrees of freedom of an unweighted fit of the free coefficients.

        Only the predictors marked in `columns` are fitted.
        """
        fixed = np.array([isinstance(prior, Fixed) for prior in self.slopes], bool)
        x, y = rows.x - self.origin, rows.y
        y = y - x[:, fixed] @ [prior.value for prior in self.slopes if isinstance(prior, Fixed)]
        x = x[:, columns & ~fixed]
        if isinstance(self.height, Fixed):
            y, freedom = y - self.height.value, len(y)
        else:
            x, y, freedom = x - x.mean(axis=0), y - y.mean(), len(y) - 1
        x = x / np.maximum(np.abs(x).max(axis=0), 1e-300)
        slopes, _, rank, _ = np.linalg.lstsq(x, y)
        return y - x @ slopes, freedom - int(rank)

    def simulate(self, truth: Truth, rows: Measurements, rng: np.random.Generator) -> Measurements:
        truth["intercept"] = truth["height"] + (self.pivot - self.origin) @ truth["slope"]
        truth["line"] = truth["height"] + (rows.x - self.origin) @ truth["slope"]
        return replace(rows, y=truth["line"])

    def words(self, data: Measurements) -> Words:
        at_pivot = self.height_is_intercept
        height = (
            "intercept"
            if at_pivot
            else f"the line at {_at(data, self.origin, '.4g') or 'the mean level'}"
        )
        firsts = [factor.title(factor.levels[0]) for factor in data.factors]
        where = ", ".join(filter(None, [_at(data, self.pivot), *firsts]))
        meanings = [f"at {where}" if self.names else "the overall mean"]
        meanings += [f"per unit of {title}" for title in data.x_titles[: data.numeric]]
        for factor, first in zip(data.factors, firsts, strict=True):
            meanings += [f"its offset from {first}" for _ in factor.levels[1:]]
        slope = ("", r" + \beta_1 \xi_i", r" + \beta \cdot \xi_i")[min(len(self.names), 2)]
        return Words(
            equations=[rf"m_i = \beta_0{slope if data.noisy else slope.replace(r'\xi', 'x')}"],
            method=self._sentences(),
            priors=dict(zip([height, *self.labels[1:]], map(str, self.priors), strict=True)),
            meanings=dict(zip(self.labels, meanings, strict=True)),
            notes=self._pivot_notes(data),
        )

    def _sentences(self) -> list[str]:
        if not self.names:
            return [self.height.sentence("the mean")]
        height = "the intercept" if self.height_is_intercept else "the line's height at the mean x"
        several = len(self.slopes) > 1
        if several and len(set(self.slopes)) == 1:
            return [self.height.sentence(height), self.slopes[0].sentence("each slope")]
        slopes = (f"slope {j + 1}" if several else "the slope" for j in range(len(self.slopes)))
        return [p.sentence(name) for p, name in zip(self.priors, [height, *slopes], strict=True)]

    def _pivot_notes(self, data: Measurements) -> list[str]:
        if not (any(data.logged[:-1]) and self.pivot.any()):
            return []
        where = _at(data, self.pivot)
        notes = [f"The pivot was read in the table's units: the intercept is at {where}."]
        if (np.abs(self.pivot - data.x.mean(axis=0)) > _FAR * data.x.std(axis=0)).any():
            notes.append("That is far outside the data. If you gave a log, give 10 to that power.")
        return notes

    def alternatives(self) -> dict[str, Self]:
        height, *slopes = wider = tuple(prior.widened(10) for prior in self.priors)
        if wider == self.priors:
            return {}
        name = "priors on the line that are ten times as wide"
        return {name: replace(self, height=height, slopes=tuple(slopes))}

    def flat(self) -> Self:
        """With no prior on any coefficient that is free."""
        height, *slopes = (p if isinstance(p, Fixed) else Flat() for p in self.priors)
        return replace(self, height=height, slopes=tuple(slopes))


def _at(data: Measurements, point: np.ndarray, style: str = ".6g") -> str:
    pairs = zip(data.x_titles[: data.numeric], point, strict=False)
    return ", ".join(f"{title} = {value:{style}}" for title, value in pairs)
