"""A bend, and a trend in the scatter. Each is fitted along the predictor that is most suspect."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lecture_models.core.draws import label
from lecture_models.core.errors import DataError
from lecture_models.core.scrutiny import RicherFit
from lecture_models.models.intrinsic_scatter.by_hand.importance import Refit
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.by_hand.reshaping import reshaped
from lecture_models.models.intrinsic_scatter.checks.evidence import (
    CHANCE,
    Evidence,
    estimates,
    quick_fit,
)
from lecture_models.models.intrinsic_scatter.outputs.given_x import at_the_mode
from lecture_models.models.intrinsic_scatter.spec.assembly import accepted, without
from lecture_models.models.intrinsic_scatter.spec.departures import Bend, ScatterTrend, has_a_middle
from lecture_models.models.intrinsic_scatter.spec.population import Population

SUBJECTS = {"bend": "a bend", "scatter_trend": "a trend in the scatter"}
_FINDINGS = {
    "bend": ("The relation curves down along {}.", "The relation curves up along {}."),
    "scatter_trend": ("The scatter shrinks with {}.", "The scatter grows with {}."),
}
_LEAST_GAIN = 3.0  # in the peak's log density. It guards a posterior that is far from normal


@dataclass(frozen=True, eq=False)
class Departures:
    posterior: Posterior

    def suspects(self, role: str) -> list[int]:
        """The places of the predictors that could have this departure, and do not."""
        spec, data = self.posterior.spec, self.posterior.spec.data
        free = [j for j in range(data.numeric) if data.x_names[j] not in self._taken(role)]
        if role == "bend":
            return [j for j in free if has_a_middle(data.x[:, j])]
        return [] if spec.scatter.is_absent else free

    def check(self, role: str) -> RicherFit:
        spec, places = self._simpler.posterior.spec, self.suspects(role)
        j = places[int(np.argmax(self._scores(role, places)))] if len(places) > 1 else places[0]
        chosen = [*self._taken(role), spec.data.x_names[j]]
        part: Any = (Bend if role == "bend" else ScatterTrend).of(spec.scaled, chosen, role)
        richer = accepted(replace(spec, **{role: part}).with_rows_of(spec))
        fit, log_odds = Evidence.of(richer, role, self._simpler)
        below = float(fit.marginals()[label(role, chosen[-1])].cdf(0.0))
        gain = fit.posterior.modes[0].height - self._simpler.posterior.modes[0].height
        return RicherFit(
            name=role,
            subject=SUBJECTS[role],
            estimates=estimates(fit),
            log_bayes_factor=log_odds,
            is_preferred=2 * min(below, 1 - below) < CHANCE / len(places) and gain > _LEAST_GAIN,
            finding=_FINDINGS[role][below < 1 / 2].format(spec.data.x_titles[j]),
            options={role: chosen},
        )

    def shows_without(self, role: str, positions: Sequence[int]) -> bool:
        try:
            rest = Departures(Posterior(without(self._simpler.posterior.spec, positions)))
            return bool(rest.suspects(role)) and rest.check(role).is_preferred
        except DataError:
            return False

    def _taken(self, role: str) -> Sequence[str]:
        return getattr(self.posterior.spec.parts.get(role), "names", ())

    @cached_property
    def _simpler(self) -> Refit:
        """The same line, with the population of true x that a departure needs."""
        spec = self.posterior.spec
        if spec.population is None or spec.population.is_shaped:
            return quick_fit(self.posterior)
        population = Population.of(spec.scaled, spec.errors, spec.choices.components, departs=True)
        return quick_fit(reshaped(Posterior(replace(spec, population=population))))

    def _scores(self, role: str, places: list[int]) -> np.ndarray:
        """How closely the residuals follow each predictor's square, or their squares follow it."""
        spec, (z, _) = self.posterior.spec, at_the_mode(self.posterior)
        x = spec.scaled.standardised(spec.data.x)
        patterns = x[:, places]
        if role == "bend":
            line = np.c_[np.ones(len(x)), x]
            patterns = patterns**2 - line @ np.linalg.lstsq(line, patterns**2)[0]
        else:
            z = z**2 - np.mean(z**2)
        return np.abs(z @ patterns) / (np.linalg.norm(patterns, axis=0) + 1e-300)
