"""Selection with errors in x: the bias of the fits that can get "agree", and of the others."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import lecture_models as lm
from lecture_models.checking.shared import too_rough
from studies.common import POPULATIONS, print_table, repeated

TRUTH = {"slope": 0.8, "intercept": 1.0, "scatter": 0.3}
Y_ERR = 0.2
X_ERRORS = 0.15, 0.3, 0.5, 0.8
TABLES = {100: 120, 1000: 40}
"""By the number of rows. They are shared equally among the `X_ERRORS`."""
THRESHOLDS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "One for all": lambda _, n: np.full(n, 1.2),
    "Two surveys": lambda rng, n: rng.choice([0.5, 1.6], n),
    "A flux limit": lambda rng, n: 2.6 - rng.exponential(0.7, n),
}
"""A flux limit makes the least luminosity grow with distance, and most of a volume is far away."""


def table(rng: np.random.Generator, rows: int, x_err: float, cut: str) -> dict[str, Any]:
    size = 30 * rows
    true = POPULATIONS[rng.choice(["normal", "log-normal"])](rng, size)
    line = TRUTH["intercept"] + TRUTH["slope"] * true
    y, threshold = rng.normal(line, np.hypot(TRUTH["scatter"], Y_ERR)), THRESHOLDS[cut](rng, size)
    kept = np.flatnonzero(y > threshold)[:rows]
    errors = x_err * rng.uniform(0.5, 1.5, size)
    columns = {"x": rng.normal(true, errors), "x_err": errors, "y": y, "selected_above": threshold}
    return {name: v[kept] for name, v in columns.items()} | {"y_err": Y_ERR}


def trial(cut: str, components: int | None, rows: int, seed: int) -> list[float]:
    """Whether the fit is too rough, and then each error in posterior sd."""
    rng = np.random.default_rng([seed, rows])
    x_err = X_ERRORS[seed * len(X_ERRORS) // TABLES[rows]]
    problem = lm.IntrinsicScatter(**table(rng, rows, x_err, cut), components=components)
    draws = lm.sample(problem, "reference-metropolis", draws=200, tune=200, chains=2, rng=rng)
    errors = [draws["posterior"][name].to_numpy() - value for name, value in TRUTH.items()]
    return [bool(too_rough(problem.approximations())), *(np.median(e) / e.std() for e in errors)]


def _cells(errors: np.ndarray) -> list[str]:
    biases = ", ".join(f"{bias:+.1f}" for bias in errors.mean(axis=0)) if len(errors) else "–"
    return [str(len(errors)), biases]


def row(cut: str, components: int | None, rows: int) -> list[str]:
    found = np.array(repeated(partial(trial, cut, components, rows), TABLES[rows]))
    is_rough, errors = found[:, 0] > 0, found[:, 1:]
    name = f"{cut}, `components={components}`" if components else cut
    return [name, f"{rows:,}", *_cells(errors[~is_rough]), *_cells(errors[is_rough])]


if __name__ == "__main__":
    cases = [*((cut, None) for cut in THRESHOLDS), ("One for all", 1)]
    header = ["Thresholds", "Rows", "Passed", "Their bias", "inconclusive", "Their bias"]
    print_table(header, (row(*case, rows) for case in cases for rows in TABLES))
