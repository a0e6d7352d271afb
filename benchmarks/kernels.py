"""Our compiled kernels beside PyMC's stock steps, on the same models."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pymc as pm

import lecture_models as lm
from benchmarks.measure import compiled_once, rate
from studies.common import print_table, simulated_line
from studies.hard_models import eight_schools


def _logistic(rng: np.random.Generator) -> pm.Model:
    x = rng.normal(size=(60, 2)) @ [[1, 0.6], [0, 0.8]] + 1
    with pm.Model() as model:
        beta = pm.Normal("beta", 0, 2.5, shape=3)
        y = rng.random(60) < 1 / (1 + np.exp(1 - x @ [1, 0.5]))
        pm.Bernoulli("y", logit_p=beta[0] + beta[1] * x[:, 0] + beta[2] * x[:, 1], observed=y)
    return model


def _growth(rng: np.random.Generator) -> pm.Model:
    t = np.linspace(0.5, 10, 30)
    with pm.Model() as model:
        top, speed = pm.LogNormal("top", 1, 1), pm.LogNormal("speed", -1, 1)
        y = rng.normal(3 * (1 - np.exp(-0.3 * t)), 0.2)
        pm.Normal("y", top * (1 - pm.math.exp(-speed * t)), pm.HalfNormal("noise", 1), observed=y)
    return model


def _gamma(rng: np.random.Generator) -> pm.Model:
    with pm.Model() as model:
        shape, rate = pm.Exponential("shape", 0.2), pm.Exponential("rate", 0.2)
        pm.Gamma("y", shape, rate, observed=rng.gamma(4, 0.5, 40))
    return model


def _models() -> dict[str, Any]:
    rng = np.random.default_rng(2027)
    return {
        "Beta-Bernoulli": lm.BetaBernoulli(y=rng.random(40) < 0.3),
        "Detection limit": lm.DetectionLimit(y=rng.uniform(0, 9, 40)),
        "Intrinsic scatter": lm.IntrinsicScatter(**simulated_line(rng, 50)),
        "Logistic regression": _logistic(rng),
        "Growth curve": _growth(rng),
        "Gamma shape and rate": _gamma(rng),
        "Eight schools, non-centred": eight_schools(centred=False),
    }


def _rows() -> Iterator[list[str]]:
    for name, problem in _models().items():
        exact = problem.exact() if hasattr(problem, "exact") else None
        truth = None if exact else lm.sample(problem, "compiled-slice", draws=20_000, rng=99)
        cells = [name]
        for kernel, draws in ("metropolis", 20_000), ("slice", 10_000):
            stock = rate(
                compiled_once(problem, f"pymc-{kernel}", draws // 2, 500), exact, truth, repeats=1
            )
            ours = rate(compiled_once(problem, f"compiled-{kernel}", draws, 1000), exact, truth)
            cells += [stock.text(), ours.text(stock)]
        yield cells


def main() -> None:
    print_table(
        ["Model", "pymc-metropolis", "compiled-metropolis", "pymc-slice", "compiled-slice"], _rows()
    )
