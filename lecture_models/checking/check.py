"""Answer a problem in every way there is, and compare the answers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from lecture_models.checking.effort import Effort
from lecture_models.checking.methods import Methods
from lecture_models.checking.result import Result, finished
from lecture_models.checking.sample import as_seed
from lecture_models.checking.users_problem import as_problem
from lecture_models.core.draws import as_tree
from lecture_models.core.errors import DataError, require_count, require_positive
from lecture_models.core.problem import Exact
from lecture_models.core.settings import Seed
from lecture_models.system.parallel import run_jobs, when_idle
from lecture_models.system.progress import Bars
from lecture_models.verdict import Judgement, Run, judge, listed

DEFAULT_BUDGET = 60.0
"""Seconds for each method."""


def check(
    problem: Any,
    *,
    methods: str | Sequence[str] | None = None,
    exact: Exact | None = None,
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
        One of the models, a continuous `pm.Model`, or an object with `build`, `references` and
        `exact`.
    methods
        Names as for `sample`. The default is both stock steps and the problem's references, or
        the compiled kernels if it has none.
    exact
        Distributions by label, such as ``{"mu": scipy.stats.norm(0, 1)}``, in place of the
        problem's own.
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
    exact = _usable(exact)
    benchmark = cache(lambda: _usable(problem.exact()) if exact is None else exact)
    given = {}
    if reference is not None and not callable(reference):
        tree = as_tree(reference, list(benchmark() or ()))
        given["reference"] = available.diagnosed("reference", tree)

    with Bars(names, shown=progressbar) as bars, when_idle(benchmark):
        efforts = {
            name: Effort(name, settings, seed, budget if draws is None else 0.0)
            for name, settings in first.items()
        }
        pending = names
        while pending:
            jobs = [partial(efforts[name].advanced, available, bars) for name in pending]
            efforts |= dict(zip(pending, run_jobs(jobs, cores, bars.draw), strict=True))
            runs = {name: effort.run for name, effort in efforts.items() if effort.run} | given
            judgement = _judge(runs, benchmark())
            suspects = {name for c in judgement.suspicions for name in (c.method, c.against)}
            pending = [name for name in names if name in suspects and efforts[name].can_grow]
            if judgement.disagreements:
                break
    spent = [name for name in names if draws is None and not efforts[name].run_is_useful]
    arguments: dict[str, Any] = {"methods": methods, **options}
    if budget != DEFAULT_BUDGET:
        arguments["budget"] = budget
    if not model_checks:
        arguments["model_checks"] = False
    result = Result(runs, judgement, benchmark(), problem, seed, arguments, spent)
    return finished(result, with_checks=model_checks)


def check_draws(draws: Mapping[str, Any], *, exact: Exact | None = None) -> Result:
    """Compare draws from any samplers with an exact answer, or with each other.

    Parameters
    ----------
    draws
        Runs by name. Each is a DataTree, a result of `lecture_models.samplers`, a mapping from
        variable names to (chain, draw, ...) arrays, or a bare array: (draw,), (chain, draw), or
        (chain, draw, variable) with the variables in the order of `exact`.
    exact
        Distributions by label, each with `cdf`, `ppf`, `mean` and `std`, as SciPy's have.

    Examples
    --------
    >>> import numpy as np, scipy.stats, lecture_models as lm
    >>> mine = np.random.default_rng(1).normal(0, 2, (4, 1000))
    >>> lm.check_draws({"mine": mine}, exact={"x": scipy.stats.norm(0, 2**0.5)}).verdict
    'disagree'
    """
    exact = _usable(exact)
    if (
        not isinstance(draws, dict)
        or not draws
        or (len(draws) > 1 and draws.keys() == (exact or {}).keys())
    ):
        raise DataError('Give each run under a name of its own: check_draws({"mine": draws}).')
    runs = {str(name): Run.of(as_tree(d, list(exact or ()))) for name, d in draws.items()}
    return Result(runs, _judge(runs, exact), exact)


def _usable(exact: Exact | None) -> Exact | None:
    if exact is not None and not isinstance(exact, Mapping):
        raise DataError('Give the exact answer by label, as in exact={"x": distribution}.')
    for label, distribution in (exact or {}).items():
        usable = all(hasattr(distribution, name) for name in ("cdf", "ppf", "mean", "std"))
        median = distribution.ppf(0.5) if usable and not callable(distribution) else np.nan
        if np.ndim(median) or not np.isfinite(median):
            raise DataError(
                f"The exact answer for {label} is not the distribution of one number. Give one "
                "with valid parameters, such as scipy.stats.norm(0, 1)."
            )
    return exact


def _judge(runs: Mapping[str, Run], exact: Exact | None) -> Judgement:
    """Refuse answers whose names have nothing in common, and judge the rest."""
    labels = [label for run in runs.values() for label in run.chains]
    if missing := [label for label in exact or () if label not in labels]:
        raise DataError(
            f"The exact answer has {listed(missing)}, but the draws have only "
            f"{listed(list(dict.fromkeys(labels)))}. Give them the same names."
        )
    shared = {label for label, count in Counter([*labels, *(exact or ())]).items() if count > 1}
    for name, run in runs.items():
        if len(runs) > 1 and not shared & run.chains.keys():
            raise DataError(
                f"{name} has {listed(list(run.chains))}, and shares none of these names with the "
                "other answers. Give the variables the same names."
            )
    return judge({name: run.chains for name, run in runs.items()}, exact)
