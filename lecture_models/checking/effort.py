"""How long each method of a check runs: again and longer, until it is useful or out of budget."""

from dataclasses import dataclass, replace

import numpy as np

from lecture_models.checking.methods import Methods
from lecture_models.checking.sample import MAX_VALUES, stream, timed_draws
from lecture_models.core.settings import MAX_DRAWS, Settings
from lecture_models.system.progress import Bars
from lecture_models.verdict import Run

MAX_GROWTH = 32
"""The budget in draws: this many times a method's first run."""
MAX_WORK = 6e10
"""The default budget, in the units of `Methods.price`: very roughly a minute."""
_LEAST_STEP, _MOST_STEP = 1.5, 6.0  # how much longer one run is than the last
_MARGIN = 1.3  # on the length that a run's ESS calls for, since that is itself an estimate


@dataclass(frozen=True)
class Effort:
    """One method's share of a check: its latest run, and what is left of its budget."""

    name: str
    first: Settings
    seed: int
    seconds: float | None
    """Its budget. Without one it has `MAX_WORK`, and its costs are counted in evaluations."""
    may_grow: bool
    run: Run | None = None
    costs: tuple[float, ...] = ()
    growth: float = 1.0

    @property
    def run_is_useful(self) -> bool:
        return self.run is not None and self.run.shortfall <= 1

    def can_grow(self, methods: Methods) -> bool:
        return self.may_grow and self._room(methods) >= _LEAST_STEP

    def _room(self, methods: Methods) -> float:
        """How many times longer than the latest run the next one may be."""
        assert self.run is not None
        most_growth = min(
            MAX_GROWTH, MAX_DRAWS / self.first.chains / max(self.first.draws, self.first.tune)
        )
        values = self.run.draws["posterior"].nbytes / 8
        left = (self.seconds or MAX_WORK / methods.price(self.name)) - sum(self.costs)
        return min(most_growth / self.growth, MAX_VALUES / 4 / values, left / self.costs[-1])

    def advanced(self, methods: Methods, bars: Bars) -> Effort:
        """Run once, or twice as long as before, and then again until the run is useful."""
        effort = self._after_a_run(min(2, self._room(methods)) if self.run else 1, methods, bars)
        while effort.run and not effort.run_is_useful and effort.can_grow(methods):
            step = np.clip(_MARGIN * effort.run.shortfall, _LEAST_STEP, _MOST_STEP)
            effort = effort._after_a_run(min(step, effort._room(methods)), methods, bars)
        return effort

    def _after_a_run(self, step: float, methods: Methods, bars: Bars) -> Effort:
        """Each run starts afresh."""
        growth = self.growth * step
        draws, tune = int(self.first.draws * growth), int(self.first.tune * growth)
        settings = Settings(draws, tune, self.first.chains, bars.reporter(self.name))
        rng = stream(self.seed, self.name, len(self.costs))
        run = methods.diagnosed(self.name, timed_draws(methods, self.name, settings, rng))
        cost = run.seconds if self.seconds else methods.evaluations(self.name, run, settings)
        return replace(self, run=run, costs=(*self.costs, cost), growth=growth)
