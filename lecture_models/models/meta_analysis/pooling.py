"""What a meta-analysis reports of its fit, on the scale of the analysis."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from lecture_models.core.account import Fit
from lecture_models.core.draws import spread_points
from lecture_models.core.marginals import Estimate
from lecture_models.core.problem import Point
from lecture_models.display import digits
from lecture_models.models.categories import Categories
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.outputs.heterogeneity import typical_variance
from lecture_models.models.intrinsic_scatter.outputs.left_out import without_each
from lecture_models.models.intrinsic_scatter.outputs.prediction import line_at, predict
from lecture_models.models.intrinsic_scatter.outputs.rows import row_table
from lecture_models.models.meta_analysis.measures import Scale

_WEIGHT_DRAWS = 400


class Interval(NamedTuple):
    """A median or an estimate, and the ends of its 95% interval."""

    middle: float
    low: float
    high: float

    @classmethod
    def of(cls, estimate: Estimate) -> Self:
        return cls(estimate.median, estimate.q2_5, estimate.q97_5)

    def reported(self, scale: Scale) -> Interval:
        with np.errstate(over="ignore"):
            return Interval(*map(float, scale.back(self)))

    def texts(self) -> list[str]:
        """With the digits that the shorter bar supports, and never an end rounded to zero."""
        spread = min(self.middle - self.low, self.high - self.middle)
        sizes = (abs(value) if self.low > 0 else np.inf for value in self)
        return [digits.rounded(v, min(spread, size)) for v, size in zip(self, sizes, strict=True)]

    def __str__(self) -> str:
        return "{} (95%: {} to {})".format(*self.texts())


class Pooled(NamedTuple):
    """The mean effect of all the studies or of one subgroup, and the true effect of a new study."""

    level: str | None
    mean: Interval
    new: Interval


@dataclass(frozen=True, eq=False)
class Pooling:
    posterior: Posterior
    fit: Fit
    scale: Scale

    @property
    def data(self) -> Measurements:
        return self.posterior.spec.data

    @property
    def subgroups(self) -> Categories | None:
        """The first factor."""
        return next(iter(self.posterior.spec.factors), None)

    @property
    def where(self) -> str:
        """The values of the other moderators at which effects are pooled, or nothing."""
        places = [f"{name} = {mean:.4g}" for name, mean in self._means.items()]
        places += [factor.title(factor.levels[0]) for factor in self.posterior.spec.factors[1:]]
        return f" at {', '.join(places)}" if places else ""

    @cached_property
    def pooled(self) -> list[Pooled]:
        """One, or one for each subgroup."""
        levels = {self.subgroups.name: self.subgroups.levels} if self.subgroups else {}
        table = predict(self.posterior, self.fit.draws, {**self._means, **levels} or None)

        def intervals(name: str) -> list[Interval]:
            return [*map(Interval._make, table[[name, f"{name}_q2_5", f"{name}_q97_5"]].to_numpy())]

        means = intervals("line")
        if not (levels or self._means) and "intercept" in self.fit.estimates:
            means = [Interval.of(self.fit.estimates["intercept"])]
        names = self.subgroups.levels if self.subgroups else [None]
        return [*map(Pooled, names, means, intervals("new"), strict=True)]

    def chances_below(self, reported: float) -> dict[str | None, float]:
        """Of each pooled effect, by its subgroup's title. A factor of many levels has none."""
        value, exact, factor = self.scale.forward(reported), self.fit.exact or {}, self.subgroups
        if not (self._means or factor) and "intercept" in exact:
            return {None: float(exact["intercept"].cdf(value))}
        if factor is None:
            return {None: float(np.mean(self._effect(self._points) < value))}
        titles = map(factor.title, factor.levels) if factor is not self.data.groups else []
        return {
            title: float(np.mean(self._effect(self._points, title) < value)) for title in titles
        }

    @property
    def residuals(self) -> np.ndarray:
        return self._rows["residual"].to_numpy()

    @cached_property
    def tau(self) -> Interval | None:
        """The sd of the true effects, between and within groups together. None if it is fixed."""
        if self.groups:
            return Interval.of(Estimate.of(np.hypot(self._points["scatter"], self._between)))
        return (
            Interval.of(self.fit.estimates["scatter"]) if "scatter" in self.fit.estimates else None
        )

    @property
    def i2(self) -> Interval | None:
        """The per cent of a typical study's variance that is heterogeneity."""
        typical = typical_variance(self.data.y_var)
        return self.tau and Interval(*(100 * t**2 / (t**2 + typical) for t in self.tau))

    @cached_property
    def weights(self) -> np.ndarray:
        """Each row's share of the precision of a mean, averaged over the heterogeneity."""
        data, trend, total = self.data, self.posterior.spec.scatter_trend, np.zeros(len(self.data))
        for draw in range(0, len(self._between), len(self._between) // _WEIGHT_DRAWS + 1):
            within, between = self._points["scatter"][draw], self._between[draw]
            if trend:
                within = within * trend.factor(self._points["scatter_trend"][draw], data.x)
            own = (1 - self.p_outlier) / (data.y_var + within**2)
            if between and data.groups:
                own /= 1 + between**2 * np.bincount(data.groups.codes, own)[data.groups.codes]
            total += own / own.sum()
        return total / total.sum()

    @cached_property
    def p_outlier(self) -> np.ndarray:
        if self.posterior.spec.outliers is None:
            return np.zeros(len(self.data))
        return self._rows["p_outlier"].to_numpy().clip(0, 1)

    @property
    def groups(self) -> Categories | None:
        """The studies, if each has several effects."""
        return self.data.groups if "group_scatter" in self.fit.estimates else None

    @property
    def has_heterogeneity(self) -> bool:
        return self.tau is not None or not self.posterior.spec.scatter.is_absent

    @cached_property
    def without_each(self) -> pd.DataFrame:
        """The pooled effect's `Interval` without each study, by name. A group is one study."""
        levels = 0.5, 0.025, 0.975
        found = without_each(self.posterior, self.fit.draws, self._effect, levels)
        names = self.data.groups.levels if self.data.groups else self.data.names()
        return pd.DataFrame(found, index=list(names), columns=Interval._fields)

    def _effect(self, points: Point, subgroup: str | None = None) -> np.ndarray:
        x = [self._means.get(name, float(name == subgroup)) for name in self.data.x_names]
        return line_at(self.posterior.spec, points, np.array(x))

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return row_table(self.posterior, self.fit.draws)

    @cached_property
    def _means(self) -> dict[str, float]:
        names = self.data.x_names[: self.data.numeric]
        return dict(zip(names, self.data.x.mean(axis=0), strict=False))

    @cached_property
    def _points(self) -> Point:
        return spread_points(self.fit.draws, 20_000)

    @property
    def _between(self) -> np.ndarray:
        return self._points["group_scatter"] if self.groups else 0 * self._points["scatter"]
