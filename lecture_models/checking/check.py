"""Answer a problem in every way there is, and compare the answers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from lecture_models.checking.check_draws import answer_for, divergences, judged
from lecture_models.checking.effort import Effort
from lecture_models.checking.given_draws import given_tree
from lecture_models.checking.given_exact import Given, Stated
from lecture_models.checking.matching import counted_alike
from lecture_models.checking.methods import Methods
from lecture_models.checking.result import Result, finished
from lecture_models.checking.sample import as_seed
from lecture_models.checking.setting_aside import set_aside
from lecture_models.checking.users_problem import as_problem
from lecture_models.core.errors import require_count, require_positive
from lecture_models.core.settings import Seed
from lecture_models.system.parallel import run_jobs, when_idle
from lecture_models.system.progress import Bars
from lecture_models.verdict import Facts

DEFAULT_BUDGET = 60.0
"""Seconds for each method."""


def check(
    problem: Any,
    *,
    methods: str | Sequence[str] | None = None,
    exact: Given | None = None,
    reference: Any = None,
    draws: int | None = None,
    tune: int | None = None,
    chains: int = 4,
    rng: Seed = None,
    budget: float = DEFAULT_BUDGET,
    model_checks: bool = True,
    cores: int | None = None,
    progressbar: bool = False,
) -> Result:
    """Fit a model with several samplers, and compare them with each other and the exact answer.

    Parameters
    ----------
    problem
        One of the models, a `pm.Model`, a Bambi model, or an object with `build`, `references`
        and `exact`.
    methods
        Names as for `sample`. The default is both stock steps and the problem's references, or
        the compiled kernels if it has none. A model of yours with many parameters gets NUTS.
    exact
        Distributions by label, such as ``{"mu": scipy.stats.norm(0, 1)}``, or any other
        form that `check_draws` takes. It replaces the problem's own.
    reference
        One more run to compare: draws as `check_draws` takes them, or a sampler
        ``f(settings, rng)``.
    draws, tune
        Draws kept, and warm-up draws dropped, in each chain. Without `draws`, each method is run
        again at greater length until its ESS is 1,000 or its budget is spent.
    chains
        The number of chains.
    rng
        A seed or a NumPy Generator.
    budget
        Seconds for each method: no longer run is started that would end past it.
    model_checks
        Whether to fit the nearest richer models too, and say if this one `suits` the table.
    cores
        How many methods run at once. The draws do not depend on it.
    progressbar
        Show progress on standard error.

    Examples
    --------
    >>> import lecture_models as lm
    >>> lm.check(lm.BetaBernoulli(y=[1, 0, 1]), rng=1).verdict
    'agree'
    """
    require_positive(budget=budget)
    require_count(1, cores=cores)
    problem, seed = as_problem(problem), as_seed(rng)
    available = Methods(problem)
    names = available.chosen(methods)
    if callable(reference):
        available.references["reference"] = reference
        names.append("reference")
    options = {"draws": draws, "tune": tune, "chains": chains}
    first = {name: available.settings(name, **options) for name in names}
    if set(names) - set(available.references):
        _ = available.flat  # build, or refuse, once and before any fork
    stated = cache(lambda: Stated(problem.exact() if exact is None else exact))
    if exact is not None:
        stated()  # refuses before any sampling
    given = {}
    if reference is not None and not callable(reference):
        given["reference"] = available.diagnosed(
            "reference", given_tree(reference, stated().labels)
        )
    may_grow = draws is None
    efforts = {name: Effort(name, first[name], seed, budget * may_grow) for name in names}

    pending, answer = list(names), None
    with Bars(names, shown=progressbar) as bars, when_idle(stated):
        while pending:
            jobs = [partial(efforts[name].advanced, available, bars) for name in pending]
            efforts |= dict(zip(pending, run_jobs(jobs, cores, bars.draw), strict=True))
            runs = {name: effort.run for name, effort in efforts.items() if effort.run} | given
            runs = counted_alike(runs, stated().labels)
            answer = answer or answer_for(runs, stated())
            facts = Facts(divergences(runs), missed=available.missed(runs))
            if may_grow:
                aside = set_aside(runs, facts.partial, has_exact=bool(answer.marginals))
                facts = replace(facts, aside=aside)
            result = judged(runs, answer, facts)
            if result.judgement.disagreements:
                break
            suspects = {k for c in result.judgement.suspicions for k in (c.method, c.against)}
            pending = [k for k in efforts if k in suspects and efforts[k].can_grow]
            if result.judgement.unmixed and may_grow and not methods:  # NUTS may do better
                for name in (k for k in available.nuts if k not in efforts):
                    efforts[name] = Effort(name, available.settings(name, **options), seed, budget)
                    pending.append(name)
    spent = [k for k, effort in efforts.items() if may_grow and not effort.run_is_useful]
    arguments: dict[str, Any] = {"methods": methods, **options}
    if budget != DEFAULT_BUDGET:
        arguments["budget"] = budget
    if not model_checks:
        arguments["model_checks"] = False
    result = replace(result, problem=problem, seed=seed, arguments=arguments, budget_spent=spent)
    if available.is_unsurveyed and not result.exact:
        result = replace(result, caveats=["Other modes could not be looked for in this model."])
    return finished(result, with_checks=model_checks)
