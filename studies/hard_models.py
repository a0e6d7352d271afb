"""`check` on models that are known to fool samplers."""

from collections.abc import Iterator

import numpy as np
import pymc as pm

import lecture_models as lm
from studies.common import print_table

SEEDS = 2


def eight_schools(*, centred: bool) -> pm.Model:
    """Rubin's (1981) data. posteriordb's posterior means are 4.41 for mu and 3.60 for tau."""
    effects, errors = [28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]
    with pm.Model(coords={"school": list("ABCDEFGH")}) as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        if centred:
            theta = pm.Normal("theta", mu, tau, dims="school")
        else:
            theta = pm.Deterministic(
                "theta", mu + tau * pm.Normal("z", dims="school"), dims="school"
            )
        sd = pm.Data("errors", np.array(errors, float), dims="school")
        pm.Normal("y", theta, sd, observed=np.array(effects, float), dims="school")
    return model


def funnel() -> pm.Model:
    """Neal's (2003): v is N(0, 3²)."""
    with pm.Model() as model:
        v = pm.Normal("v", 0, 3)
        pm.Normal("x", 0, pm.math.exp(v / 2), shape=9)
    return model


def _rows() -> Iterator[list[str]]:
    cases = {
        "Neal's funnel": (funnel(), ["v"]),
        "Eight schools, centred": (eight_schools(centred=True), ["mu", "tau"]),
        "Eight schools, non-centred": (eight_schools(centred=False), ["mu", "tau"]),
    }
    for name, (model, labels) in cases.items():
        results = [lm.check(model, rng=seed) for seed in range(SEEDS)]
        means = (f"{k} " + ", ".join(f"{r.estimates[k].mean:.2f}" for r in results) for k in labels)
        yield [name, ", ".join(result.verdict for result in results), "; ".join(means)]


if __name__ == "__main__":
    print_table(["Model", "Verdicts", "Posterior means"], _rows())
