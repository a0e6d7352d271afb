"""Share the replicates among workers, and gather their ranks."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from itertools import batched
from typing import Any

import cloudpickle
import pandas as pd

from lecture_models.calibration.ranks import RANKED_DRAWS, Calibration
from lecture_models.calibration.replicate import Outcome, Replicator
from lecture_models.checking.methods import Methods
from lecture_models.checking.sample import as_seed
from lecture_models.checking.users_problem import UsersModel, as_problem
from lecture_models.core.errors import DataError, require_count
from lecture_models.core.settings import Seed, Settings
from lecture_models.system.parallel import run_jobs
from lecture_models.system.progress import Bars

MAX_REPLICATES = 100_000
_BATCH = 5  # replicates in one job
_one_at_a_time = threading.Lock()  # a process has one compiled model, which its threads share


def calibrate(
    problem: Any,
    method: str | Callable[..., Any] | None = None,
    *,
    replicates: int = 200,
    draws: int | None = None,
    tune: int | None = None,
    chains: int = 4,
    rng: Seed = None,
    executor: Executor | None = None,
    progressbar: bool = False,
) -> Calibration:
    """Test a sampler on many tables simulated from the model's own priors.

    Parameters
    ----------
    problem
        As for `check`. Its priors and its design (rows, x, errors, limits) are held fixed.
    method
        A name as for `sample`, or a sampler of your own, ``f(problem, settings, rng)``. The
        default is the problem's first reference, or else ``compiled-slice``.
    replicates
        The number of simulated tables.
    draws, tune, chains
        Of the first run on each table. It is made longer until its ESS is about 200.
    rng
        A seed or a NumPy Generator.
    executor
        Any `concurrent.futures.Executor`, such as a Dask client's ``get_executor()``. The default
        is local processes. The result does not depend on it.
    progressbar
        Show progress on standard error.

    Examples
    --------
    >>> import lecture_models as lm
    >>> lm.calibrate(lm.BetaBernoulli(y=[1, 0, 1]), replicates=60, rng=1).verdict
    'agree'
    """
    require_count(1, replicates=replicates)
    if replicates > MAX_REPLICATES:
        raise DataError(f"{replicates:,} replicates are past the limit of {MAX_REPLICATES:,}.")
    problem, seed = as_problem(problem), as_seed(rng)
    methods = Methods(problem)
    if callable(method):
        name, usual = getattr(method, "__name__", "your sampler"), Settings()
    else:
        [name] = methods.chosen(method or next(iter(methods.references), "compiled-slice"))
        method, usual = name, methods.settings(name)
    settings = replace(usual, chains=chains, tune=usual.tune if tune is None else tune)
    settings = replace(settings, draws=usual.draws // 4 if draws is None else draws)
    if settings.chains * settings.draws < RANKED_DRAWS:
        raise DataError(
            f"Each truth is ranked among {RANKED_DRAWS} draws. Ask for at least that many."
        )

    replicator = Replicator(problem, method, settings, seed)  # refuses here, and not in each worker
    if executor is None:
        work = functools.partial(_run, replicator)
    else:
        work = functools.partial(_run_pickled, cloudpickle.dumps((problem, method, settings, seed)))
    with Bars(["replicates"], shown=progressbar) as bars:
        batches = run_jobs(
            [
                functools.partial(work, numbers)
                for numbers in batched(range(replicates), _BATCH, strict=False)
            ],
            executor=executor,
            if_lost=_lost,
            progress=bars.reporter("replicates"),
        )
    outcomes = [outcome for batch in batches for outcome in batch][:replicates]
    ranks = pd.DataFrame.from_dict(
        {i: outcome for i, outcome in enumerate(outcomes) if isinstance(outcome, dict)},
        orient="index",
    )
    failures = {i: outcome for i, outcome in enumerate(outcomes) if isinstance(outcome, str)}
    is_bare = isinstance(problem, UsersModel)
    model = "your PyMC model" if is_bare else type(problem.original).__name__
    return Calibration(model, name, seed, ranks, failures)


def _run(replicator: Replicator, numbers: tuple[int, ...]) -> list[Outcome]:
    return [replicator(number) for number in numbers]


def _lost(error: BaseException) -> list[Outcome]:
    return [f"Its worker was lost: {error!r}."] * _BATCH


def _run_pickled(job: bytes, numbers: tuple[int, ...]) -> list[Outcome]:
    with _one_at_a_time:
        return _run(_unpickled(job), numbers)


@functools.lru_cache(maxsize=1)
def _unpickled(job: bytes) -> Replicator:
    return Replicator(*cloudpickle.loads(job))
