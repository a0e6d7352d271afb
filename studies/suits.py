"""How often the model checks fail on tables from the model itself, and on tables that are not."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import lecture_models as lm
from lecture_models.checking.suitability import model_checks
from lecture_models.core.draws import scalar_draws
from lecture_models.core.marginals import Estimate
from studies.common import POPULATIONS, print_table, repeated, simulated_line

type Columns = dict[str, Any]
type Table = Callable[[np.random.Generator, int], Columns]

TABLES = {5: 200, 10: 200, 30: 200, 100: 100, 1000: 50, 10_000: 20}
"""By the number of rows."""
MISFIT_TABLES = {10: 150, 30: 200, 100: 200, 1000: 60}
MOVED = 3.0
"""In posterior sd."""


def suits(problem: Any, rng: np.random.Generator) -> tuple[bool, dict[str, Estimate]]:
    """As `check` finds it, without comparing samplers."""
    draws = lm.sample(problem, "reference-metropolis", draws=500, tune=300, rng=rng)
    ours = {k: Estimate.of(v) for k, v in scalar_draws(draws, problem.variables).items()}
    return all(check.passed for check in model_checks(problem.scrutinise(draws), ours)), ours


# Tables from the models.


def _line(rng: np.random.Generator, rows: int, **options: Any) -> Columns:
    """The scatter is anything from a sixth of the errors to five times them."""
    return simulated_line(rng, rows, scatter=0.05 * 30 ** rng.random(), **options)


def _studies(rng: np.random.Generator, rows: int) -> Columns:
    """With labels that repeat, but mean nothing."""
    columns = _line(rng, rows, slope=0.0)
    return columns | {"x": None, "label": rng.permutation(np.arange(rows) // 2)}


def _counts(rng: np.random.Generator, rows: int) -> Columns:
    trials = rng.integers(2, 200, rows)
    return {"successes": rng.binomial(trials, rng.random()), "trials": trials}


RIGHT: dict[str, tuple[Any, Table]] = {
    "A line": (lm.IntrinsicScatter, _line),
    "x errors": (lm.IntrinsicScatter, partial(_line, x_err=0.3)),
    "Limits": (lm.IntrinsicScatter, partial(_line, censored=0.2)),
    "x errors and limits": (lm.IntrinsicScatter, partial(_line, x_err=0.3, censored=0.2)),
    "Skewed x with errors": (lm.IntrinsicScatter, partial(_line, x_err=0.3, population="skewed")),
    "A mean, with labels in pairs": (lm.IntrinsicScatter, _studies),
    "A meta-analysis": (
        lm.MetaAnalysis,
        lambda rng, rows: _line(rng, rows, slope=0.0) | {"x": None},
    ),
    "Bernoulli counts": (lm.BetaBernoulli, _counts),
    "Detection limit": (lm.DetectionLimit, lambda rng, rows: {"y": rng.random(rows)}),
}


def _alarm(name: str, rows: int, first: int, seed: int) -> bool:
    rng, (model, table) = np.random.default_rng([first + seed, rows, *name.encode()]), RIGHT[name]
    return not suits(model(**table(rng, rows)), rng)[0]


def _alarm_rows(first: int) -> Iterator[list[str]]:
    for name in RIGHT:
        found = [sum(repeated(partial(_alarm, name, n, first), k)) for n, k in TABLES.items()]
        cells = (
            f"{alarms} of {count}" for alarms, count in zip(found, TABLES.values(), strict=True)
        )
        yield [name, *cells, f"{sum(found) / sum(TABLES.values()):.1%}"]


# Tables that are not. The true slope is 1 at the mean x, and the true mean is 2.


def _strays(rng: np.random.Generator, rows: int) -> Columns:
    """Up to a tenth of the rows, at the largest x, are too low by 3 to 30 residual sd."""
    columns = simulated_line(rng, rows)
    last = np.argsort(-columns["x"])[: rng.integers(1, rows // 10 + 1)]
    columns["y"][last] -= 1.5 * 10 ** rng.random() * rng.uniform(0.7, 1.3, len(last))
    return columns


def _wrong_x(rng: np.random.Generator, rows: int) -> Columns:
    """Up to a twentieth of the x are 3 to 100 too high, and so mask each other."""
    columns = simulated_line(rng, rows)
    columns["x"][: rng.integers(1, rows // 20 + 2)] += 3 * 33 ** rng.random()
    return columns


def _bent(rng: np.random.Generator, rows: int) -> Columns:
    """The bend is 1 to 30 of its standard errors. Only with skewed x does it move the slope."""
    columns = simulated_line(rng, rows, population="skewed")
    x, size = columns["x"], 0.25 / np.sqrt(rows) * 30 ** rng.random()
    return columns | {"y": columns["y"] + size * (x - x.mean()) ** 2}


def _fanned(rng: np.random.Generator, rows: int) -> Columns:
    """The scatter grows 1.3 to 3 times for each sd of skewed x."""
    x = POPULATIONS["skewed"](rng, rows)
    scatter = 0.4 * np.exp(rng.uniform(0.25, 1.1) * x)
    return {"x": x, "y": rng.normal(2 + x, np.hypot(scatter, 0.1)), "y_err": 0.1}


def _clustered(rng: np.random.Generator, rows: int) -> Columns:
    """Five or more rows a label. The labels' offsets have an sd of 0.3 to 3 residual sd."""
    label = np.arange(rows) // max(5, rows // 20)
    offsets = rng.normal(0, 0.15 * 10 ** rng.random(), label.max() + 1)
    return {"y": rng.normal(2 + offsets[label], 0.5), "y_err": 0.3, "label": label}


def _own_rates(rng: np.random.Generator, rows: int) -> Columns:
    """The rates have a mean of 0.3, and an sd of 0.015 to 0.14."""
    weight, trials = 10 * 100 ** rng.random(), rng.integers(20, 400, rows)
    rates = rng.beta(0.3 * weight, 0.7 * weight, rows)
    return {"successes": rng.binomial(trials, rates), "trials": trials}


def _typo(rng: np.random.Generator, rows: int) -> Columns:
    """One reading is ten times too large."""
    return {"y": rng.random(rows) * np.r_[10, np.ones(rows - 1)]}


WRONG: dict[str, tuple[Any, Table, str, float]] = {
    "Outliers in y": (lm.IntrinsicScatter, _strays, "slope[x]", 1.0),
    "Outliers in x": (lm.IntrinsicScatter, _wrong_x, "slope[x]", 1.0),
    "A bend": (lm.IntrinsicScatter, _bent, "slope[x]", 1.0),
    "Scatter that grows": (lm.IntrinsicScatter, _fanned, "slope[x]", 1.0),
    "Clusters": (lm.IntrinsicScatter, _clustered, "intercept", 2.0),
    "Rates that differ": (lm.BetaBernoulli, _own_rates, "mu", 0.3),
    "A typo among readings": (lm.DetectionLimit, _typo, "theta", 1.0),
}


def _caught(name: str, rows: int, first: int, seed: int) -> bool | None:
    """None if the estimate was not moved far from the truth."""
    rng = np.random.default_rng([first + seed, rows, *name.encode()])
    model, table, label, truth = WRONG[name]
    passed, ours = suits(model(**table(rng, rows)), rng)
    return not passed if abs(ours[label].median - truth) > MOVED * ours[label].spread else None


def _power_rows(first: int) -> Iterator[list[str]]:
    for name in WRONG:
        found = (repeated(partial(_caught, name, n, first), k) for n, k in MISFIT_TABLES.items())
        moved = [[caught for caught in cell if caught is not None] for cell in found]
        cells = (f"{sum(cell)} of {len(cell)}" for cell in moved)
        yield [name, *cells, f"{sum(map(sum, moved)) / sum(map(len, moved)):.0%}"]


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["right", "wrong"]
    first_seed = 10**6 if "tuning" in chosen else 0
    if "right" in chosen:
        print_table(["Table", *(f"{n:,} rows" for n in TABLES), "All"], _alarm_rows(first_seed))
    if "wrong" in chosen:
        header = ["Misfit", *(f"{n:,} rows" for n in MISFIT_TABLES), "All"]
        print_table(header, _power_rows(first_seed))
