"""The whole model: its rows, and its parts."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from lecture_models.models.categories import Categories
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION
from lecture_models.models.intrinsic_scatter.data.scaled import Scaled
from lecture_models.models.intrinsic_scatter.data.terms import Terms, expand
from lecture_models.models.intrinsic_scatter.spec.choices import Choices
from lecture_models.models.intrinsic_scatter.spec.departures import Bend, ScatterTrend
from lecture_models.models.intrinsic_scatter.spec.errors import Errors
from lecture_models.models.intrinsic_scatter.spec.groups import Groups
from lecture_models.models.intrinsic_scatter.spec.line import Line
from lecture_models.models.intrinsic_scatter.spec.outliers import Outliers
from lecture_models.models.intrinsic_scatter.spec.part import Parameter, Part, Words
from lecture_models.models.intrinsic_scatter.spec.population import Population
from lecture_models.models.intrinsic_scatter.spec.priors import Fixed, Flat, Prior
from lecture_models.models.intrinsic_scatter.spec.scatter import Scatter
from lecture_models.models.intrinsic_scatter.spec.window import Limits, Selection


@dataclass(frozen=True, eq=False)
class Spec:
    """The parts stand in the order in which a row arises. One that is None is not in the model."""

    scaled: Scaled
    choices: Choices
    population: Population | None
    line: Line
    bend: Bend | None
    groups: Groups | None
    scatter_trend: ScatterTrend | None
    scatter: Scatter
    outliers: Outliers | None
    errors: Errors
    limits: Limits | None
    selection: Selection | None
    inherited_terms: Terms | None = None
    """A row's terms depend a little on its table, so a subset keeps those of the whole."""

    @property
    def data(self) -> Measurements:
        return self.scaled.data

    @cached_property
    def parts(self) -> dict[str, Part]:
        members = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: part for name, part in members.items() if isinstance(part, Part)}

    @cached_property
    def terms(self) -> Terms:
        if self.inherited_terms is not None:
            return self.inherited_terms
        shape = self.population and self.population.shape_in_groups
        return expand(shape.folded_into(self.data) if shape else self.data, self.errors.blurs)

    @cached_property
    def x_terms(self) -> Terms:
        """With y's errors as their nearest normals."""
        return self.terms if self.errors.y_blur is None else expand(self.data, self.errors.x_blurs)

    @cached_property
    def y_terms(self) -> Terms:
        """With those of x as theirs; and y's by their own law, even where one normal serves."""
        blur = None if self.data.readings[-1].is_normal else self.errors.y_blur or 0.0
        return expand(self.data, [*(None for _ in self.data.x_names), blur])

    def of_rows(self, terms: Terms, rows: Measurements) -> Terms:
        """Those among the table's `terms` that stand for some of its `rows`."""
        return terms.take(np.searchsorted(self.data.position, rows.position), rows.weight)

    @property
    def factors(self) -> list[Categories]:
        """Those that are predictors, and then any that is integrated out."""
        is_factor = self.groups is not None and self.groups.is_factor
        return [*self.data.factors, *([self.data.groups] if self.data.groups and is_factor else [])]

    @property
    def is_plain(self) -> bool:
        """Whether it is the lecture's likelihood, which is normal in the coefficients."""
        return self.parts.keys() == {"line", "scatter", "errors"} and self.errors.are_normal

    @property
    def _line_first(self) -> list[str]:
        others = (role for role in self.parts if role != "population")
        return list(dict.fromkeys(["line", "scatter", *others, *self.parts]))

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [p for role in self._line_first for p in self.parts[role].parameters]

    @property
    def reported(self) -> tuple[str, ...]:
        return tuple(name for role in self._line_first for name in self.parts[role].reported)

    @property
    def constants(self) -> dict[str, float]:
        return {k: value for part in self.parts.values() for k, value in part.constants.items()}

    @property
    def coords(self) -> dict[str, list[Any]]:
        """The labels along each dimension. One with no names of its own is numbered."""
        names = self.data.x_names
        numbered: dict[str, list[Any]] = {
            d: list(range(len(p.priors))) for p in self.parameters for d in p.dims if p.priors
        }
        numbered |= {f"{k}_dim_0": list(range(len(v))) for k, v in self.line.blocks.items()}
        for departure in filter(None, (self.bend, self.scatter_trend)):
            numbered |= departure.coords
        coefficients = ["height", *(f"slope {name}" for name in names)]
        return numbered | {"predictor": list(names), "coefficient": coefficients}

    @property
    def scatter_decay(self) -> float:
        """Far out, the scatter's posterior falls as this power of it."""
        if self.scatter.constants:
            return np.inf
        # With outliers, every row may be one, and the likelihood then ignores the line.
        detections = 0 if self.outliers else int(np.count_nonzero(self.data.side == DETECTION))
        return detections - self.line.priors.count(Flat()) + self.scatter.prior.form().decay

    @property
    def slope_decays(self) -> list[float]:
        """The same for each slope. With a flat prior it has the scatter's tail.

        With x errors it has another, since as x_sd falls, a slope of 1 / x_sd fits as well.
        """
        decays = []
        for j, prior in enumerate(self.line.slopes):
            decay = self.scatter_decay - 1
            if self.population and self.data.x_var[:, j].all():
                from_x_sd = self.population.sd_shape - isinstance(self.line.height, Flat)
                decay = min(decay, from_x_sd)
            decays.append(decay + _own_decay(prior))
        return decays

    @property
    def intercept_decay(self) -> float:
        of_height = self.scatter_decay - 1 + _own_decay(self.line.height)
        return of_height if self.line.height_is_intercept else min(of_height, *self.slope_decays)

    def words(self) -> Words:
        """The equations follow the rows' story. The rest lead with the line."""
        story = {role: part.words(self.data) for role, part in self.parts.items()}
        told = [story[role] for role in self._line_first]
        return Words(
            equations=[text for words in story.values() for text in words.equations],
            method=[text for words in told for text in words.method],
            priors={k: text for words in told for k, text in words.priors.items()},
            meanings={k: text for words in told for k, text in words.meanings.items()},
            notes=[text for words in told for text in words.notes],
        )

    def on(self, data: Measurements) -> Self:
        """The same model and priors, on other rows."""
        return replace(self, scaled=self.scaled.on(data), inherited_terms=None)

    def subset(self, rows: np.ndarray, weight: np.ndarray) -> Self:
        """On some rows, given in order, whose log likelihoods count `weight` times."""
        fewer = self.on(replace(self.data.take(rows), weight=weight))
        return replace(fewer, inherited_terms=self.terms.take(rows, weight))

    def with_rows_of(self, other: Spec) -> Self:
        """On the rows of a model with the same errors and groups, whose terms are known already."""
        return replace(self, scaled=other.scaled, inherited_terms=other.terms)


def _own_decay(prior: Prior) -> float:
    """What a coefficient's prior adds. A flat one adds 1, since it was counted against the rows."""
    return np.inf if isinstance(prior, Fixed) else max(prior.form().decay, 1)
