"""Answer a problem in every way there is, and compare the answers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from lecture_models.checking.effort import Effort
from lecture_models.checking.given_draws import given_tree
from lecture_models.checking.given_exact import Given, Stated
from lecture_models.checking.methods import Methods
from lecture_models.checking.result import Result, finished
from lecture_models.checking.rounds import Preview, Rounds
from lecture_models.checking.sample import as_seed
from lecture_models.checking.users_problem import as_problem
from lecture_models.core.errors import require_count, require_positive
from lecture_models.core.settings import Seed
from lecture_models.system.progress import Bars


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
    budget: float | None = None,
    model_checks: bool = True,
    cores: int | None = None,
    progressbar: bool = False,
    preview: Preview | None = None,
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
        Seconds for each method: no longer run is started that would end past it. By default the
        budget is counted in work, so that the result does not depend on the machine's speed.
    model_checks
        Whether to fit the nearest richer models too, and say if this one `suits` the table.
    cores
        How many methods sample the PyMC model at once. The draws do not depend on it.
    progressbar
        Show progress on standard error.
    preview
        A function to call with the estimates by label, as soon as a hand-written sampler or the
        exact answer has them. They have not been checked by then.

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
    may_grow = draws is None

    def effort(name: str) -> Effort:
        return Effort(name, available.settings(name, **options), seed, budget, may_grow)

    efforts = {name: effort(name) for name in names}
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
    rounds = Rounds(
        available,
        efforts=efforts,
        reserves=lambda: map(effort, available.nuts if may_grow and not methods else []),
        given=given,
        stated=stated,
        may_grow=may_grow,
        with_checks=model_checks,
        preview=preview,
    )
    with Bars(names, shown=progressbar) as bars:
        result = rounds.result(cores, bars)
    arguments: dict[str, Any] = {"methods": methods, **options}
    if budget is not None:
        arguments["budget"] = budget
    if not model_checks:
        arguments["model_checks"] = False
    result = replace(result, problem=problem, seed=seed, arguments=arguments)
    if available.is_unsurveyed and not result.exact:
        result = replace(result, caveats=["Other modes could not be looked for in this model."])
    return finished(result, rounds.scrutiny(result.draws))
