"""Judge draws that were made anywhere."""

from collections.abc import Mapping
from typing import Any

from lecture_models.checking.given_draws import given_tree
from lecture_models.checking.given_exact import Answer, Given, Stated
from lecture_models.checking.matching import counted_alike, lacking, require_shared_names
from lecture_models.checking.result import Result
from lecture_models.core.errors import DataError
from lecture_models.verdict import Facts, Run, judge


def check_draws(draws: Mapping[str, Any], *, exact: Given | None = None) -> Result:
    """Compare draws from any samplers with an exact answer, or with each other.

    Parameters
    ----------
    draws
        Runs by name. Each is a DataTree, a result of `lecture_models.samplers`, a data frame, a
        file's path, a mapping from variable names to (chain, draw, ...) arrays, or a bare array:
        (draw,), (chain, draw), or (chain, draw, variable) with the variables in the order of
        `exact`.
    exact
        By label, a SciPy distribution, or a function for an unnormalised log density. A
        multivariate one goes under its vector's name, or under a tuple of labels.

    Examples
    --------
    >>> import numpy as np, scipy.stats, lecture_models as lm
    >>> mine = np.random.default_rng(1).normal(0, 2, (4, 1000))
    >>> lm.check_draws({"mine": mine}, exact={"x": scipy.stats.norm(0, 2**0.5)}).verdict
    'disagree'
    """
    stated = Stated(exact)
    if (
        not isinstance(draws, dict)
        or not draws
        or (len(draws) > 1 and draws.keys() == set(stated.labels))
    ):
        raise DataError('Give each run under a name of its own: check_draws({"mine": draws}).')
    runs = {str(name): Run.of(given_tree(d, stated.labels)) for name, d in draws.items()}
    runs = counted_alike(runs, stated.labels)
    answer = answer_for(runs, stated)
    return judged(runs, answer, Facts(divergences(runs), lacking(runs, answer.marginals or ())))


def answer_for(runs: Mapping[str, Run], stated: Stated) -> Answer:
    return stated.answer({k: c.values for run in runs.values() for k, c in run.chains.items()})


def divergences(runs: Mapping[str, Run]) -> dict[str, float]:
    return {name: share for name, run in runs.items() if (share := run.diverged) is not None}


def judged(runs: Mapping[str, Run], answer: Answer, facts: Facts) -> Result:
    require_shared_names(runs, answer.marginals or ())
    chains = {name: run.chains for name, run in runs.items()}
    judgement = judge(chains, *answer, facts)
    as_judged = {name: Run(run.draws, judgement.runs[name]) for name, run in runs.items()}
    return Result(as_judged, judgement, answer.marginals)
