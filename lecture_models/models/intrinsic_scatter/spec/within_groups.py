"""The true x within groups: their spread, and their shape.

Integrating a group's offset out needs one normal for its true x. So the shape goes into the
measurements, by one step of expectation propagation (Minka 2001): each x and its error give way to
those with which that normal yields the mean and variance that a fitted mixture gives the true x.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from lecture_models.models.intrinsic_scatter.data.measurements import Measurements, within_levels
from lecture_models.models.intrinsic_scatter.spec.mixture import Mixture, fit_mixture, one_normal

_LEAST_FREEDOM = 3  # to measure a spread within groups
_MOST_LEFT = 0.95  # of a true x's variance, once it is measured: so its new error is finite


def spread_within(rows: Measurements) -> float | None:
    """The sd of the measured x about their groups' means, and at least a typical error."""
    if rows.groups is None:
        return None
    freedom = len(rows) - len(np.unique(rows.groups.codes))
    if freedom < _LEAST_FREEDOM:
        return None
    deviations = within_levels(rows.x[:, 0], rows.groups.codes)
    return float(np.sqrt(max(deviations @ deviations / freedom, rows.x_var.mean())))


@dataclass(frozen=True, eq=False)
class ShapeInGroups:
    """The true x about what the rest of their group says of them. The two spreads are variances."""

    centre: float
    within: float
    between: float
    mixture: Mixture

    @classmethod
    def of(cls, rows: Measurements, counts: range) -> Self | None:
        """None if one normal is best."""
        noise, whole = float(rows.x_var.mean()), float(rows.x.var())
        measured = (spread_within(rows) or np.sqrt(whole)) ** 2
        within, between = max(measured - noise, measured / 4), max(whole - measured, 0.0)
        normal = cls(float(rows.x.mean()), within, between, one_normal(1))
        mean, sd = (v[:, np.newaxis] for v in normal._given_its_group(rows))
        x, x_var, ones = (rows.x - mean) / sd, rows.x_var / sd**2, np.ones(len(rows), int)
        mixture = fit_mixture(x, x_var, np.zeros(len(rows)), ones, counts)
        return replace(normal, mixture=mixture) if len(mixture.log_weight) > 1 else None

    def folded_into(self, data: Measurements) -> Measurements:
        """A row whose error is wider than the population says too little of its x to change."""
        [old], [old_var], (mean, sd) = data.x.T, data.x_var.T, self._given_its_group(data)
        first, second = self._moments((old - mean) / sd, old_var / sd**2)
        new = np.where(old_var < sd**2, mean + sd * first / (1 - second), old)
        new_var = np.where(old_var < sd**2, sd**2 * second / (1 - second), old_var)
        changed = replace(data, x=new[:, np.newaxis], x_var=new_var[:, np.newaxis])
        if not data.correlations:
            return changed

        # The part of y's error that follows x's error must follow the new one.
        tie = data.covariance(0, 1) / np.maximum(old_var, 1e-300)
        y, y_var = data.y + tie * (new - old), data.y_var + tie**2 * (new_var - old_var)
        correlation = tie * np.sqrt(new_var / np.maximum(y_var, 1e-300))
        return replace(changed, y=y, y_var=y_var, correlations={(0, 1): correlation})

    def _moments(self, x: np.ndarray, x_var: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of each standardised true x, under the mixture."""
        log_weight, centre, factor = self.mixture
        total = factor[:, 0] ** 2 + x_var
        misfit, gain = np.log(total) + (x - centre) ** 2 / total, 1 - x_var / total
        share = softmax(log_weight[:, np.newaxis] - misfit / 2, axis=0)
        true = centre + gain * (x - centre)
        mean = np.sum(share * true, axis=0)
        return mean, np.sum(share * (gain * x_var + (true - mean) ** 2), axis=0).clip(0, _MOST_LEFT)

    def _given_its_group(self, data: Measurements) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the sd of each true x, given the other x of its group."""
        assert data.groups is not None
        codes, weight = data.groups.codes, 1 / (self.within + data.x_var[:, 0])
        pull = weight * (data.x[:, 0] - self.centre)
        weights, pulls = (np.bincount(codes, own)[codes] - own for own in (weight, pull))
        unknown = self.between / (1 + self.between * weights)
        return self.centre + unknown * pulls, np.sqrt(self.within + unknown)
