"""Effective draws per CPU second, counted only for draws that are right."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import lecture_models as lm
from lecture_models.checking.methods import Methods
from lecture_models.checking.users_problem import as_problem
from lecture_models.core.problem import Exact


def two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.10g}"


class Rate(NamedTuple):
    per_second: float
    verdict: str

    def text(self, peer: Rate | None = None) -> str:
        """A rate whose draws did not agree is bracketed, and gets no ratio."""
        number = two_digits(self.per_second)
        if self.verdict != "agree":
            return f"[{number}]"
        return f"{number} ({two_digits(self.per_second / peer.per_second)}×)" if peer else number


def rate(
    run: Callable[[int], Any], exact: Exact | None, truth: Any = None, repeats: int = 3
) -> Rate:
    """The median over seeds of the least ESS, bulk or tail, over the CPU time of ``run(seed)``."""
    rates, verdicts = [], []
    for seed in range(repeats):
        start = time.process_time()
        draws = run(seed)
        seconds = time.process_time() - start
        runs = {"run": draws} | ({} if truth is None else {"reference": truth})
        result = lm.check_draws(runs, exact=exact)
        rates.append(np.nan_to_num(result.runs["run"].least_ess) / seconds)
        verdicts.append(result.verdict)
    return Rate(float(np.median(rates)), max(verdicts, key=lambda verdict: verdict != "agree"))


def compiled_once(
    problem: Any, method: str, draws: int, tune: int | None = None
) -> Callable[[int], Any]:
    """What `lm.sample` runs, with the compilation of the PyMC model done beforehand."""
    methods = Methods(as_problem(problem))
    sampler, settings = methods.sampler(method), methods.settings(method, draws=draws, tune=tune)
    sampler(methods.settings(method, draws=2, tune=0), np.random.default_rng(0))
    return lambda seed: sampler(settings, np.random.default_rng(seed))
