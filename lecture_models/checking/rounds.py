"""The course of a check: run every method, judge, and run the suspects again at greater length."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import xarray as xr

from lecture_models.checking.check_draws import answer_for, divergences, judged
from lecture_models.checking.effort import Effort
from lecture_models.checking.given_exact import Answer, Stated
from lecture_models.checking.matching import counted_alike
from lecture_models.checking.methods import Methods, is_on_pymc
from lecture_models.checking.result import Result
from lecture_models.checking.setting_aside import set_aside
from lecture_models.core.marginals import Estimate
from lecture_models.core.scrutiny import Scrutiny
from lecture_models.system.parallel import run_jobs
from lecture_models.system.progress import Bars
from lecture_models.verdict import Facts, Run

type Preview = Callable[[Mapping[str, Estimate]], object]


@dataclass
class Rounds:
    """Workers sample the PyMC model, while this process does all that need not wait for them."""

    methods: Methods
    efforts: dict[str, Effort]
    reserves: Callable[[], Iterable[Effort]]
    """Methods to call in if the others do not mix."""
    given: Mapping[str, Run]
    stated: Callable[[], Stated]
    may_grow: bool
    with_checks: bool
    preview: Preview | None
    _answer: Answer | None = None
    _scrutinised: tuple[xr.DataTree, Scrutiny | None] | None = None

    def result(self, cores: int | None, bars: Bars) -> Result:
        pending = list(self.efforts)
        while pending:
            self._advance(pending, cores, bars)
            result = self._judged()
            if result.judgement.disagreements:
                break
            suspects = {k for c in result.judgement.suspicions for k in (c.method, c.against)}
            pending = [
                k for k, one in self.efforts.items() if k in suspects and one.can_grow(self.methods)
            ]
            if result.judgement.unmixed:
                called = {one.name: one for one in self.reserves() if one.name not in self.efforts}
                self.efforts |= called
                pending += called
        spent = [k for k, effort in self.efforts.items() if not effort.run_is_useful]
        return replace(result, budget_spent=spent if self.may_grow else [])

    def scrutiny(self, draws: xr.DataTree) -> Scrutiny | None:
        """The model checks, which may have been made on these very draws already."""
        if not self.with_checks:
            return None
        if self._scrutinised is None or self._scrutinised[0] is not draws:
            self._scrutinised = draws, self.methods.problem.scrutinise(draws)
        return self._scrutinised[1]

    def _advance(self, names: Sequence[str], cores: int | None, bars: Bars) -> None:
        on_pymc = [name for name in names if is_on_pymc(name)]
        jobs = [partial(self.efforts[name].advanced, self.methods, bars) for name in on_pymc]
        meanwhile = partial(self._by_hand, [name for name in names if name not in on_pymc], bars)
        found = run_jobs(jobs, cores, bars.draw, meanwhile=meanwhile)
        self.efforts |= dict(zip(on_pymc, found, strict=True))

    def _by_hand(self, names: Sequence[str], bars: Bars) -> None:
        mixed = []
        for name in names:
            self.efforts[name] = effort = self.efforts[name].advanced(self.methods, bars)
            if effort.run and effort.run.mixed and name != "reference":  # a user's may be partial
                mixed.append(effort.run)
                self._show(effort.run.estimates, bars)
        marginals = self.stated().marginals
        if self.preview and marginals:
            self._show({label: Estimate.of(d) for label, d in marginals.items()}, bars)
        if mixed:  # the best of them will, as a rule, be the best of all
            self.scrutiny(max(mixed, key=lambda run: run.least_ess).draws)

    def _show(self, estimates: Mapping[str, Estimate], bars: Bars) -> None:
        preview, self.preview = self.preview, None
        if preview:
            with bars.hidden():
                preview(estimates)

    def _judged(self) -> Result:
        runs = {name: effort.run for name, effort in self.efforts.items() if effort.run}
        runs = counted_alike(runs | dict(self.given), self.stated().labels)
        self._answer = answer = self._answer or answer_for(runs, self.stated())
        facts = Facts(divergences(runs), missed=self.methods.missed(runs))
        if self.may_grow:
            aside = set_aside(runs, facts.partial, has_exact=bool(answer.marginals))
            facts = replace(facts, aside=aside)
        return judged(runs, answer, facts)
