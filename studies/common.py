"""Simulated tables, and the running and printing that the studies share."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from lecture_models.system.parallel import run_jobs, usable_cores

POPULATIONS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.exponential(size=n) - 1,
    "log-normal": lambda rng, n: (rng.lognormal(0, 0.5, n) - 1.133) / 0.604,
    "two-humped": lambda rng, n: (rng.choice([-2, 2], n) + rng.normal(0, 0.7, n)) / np.sqrt(4.49),
}
"""Of true x, each with mean 0 and sd 1."""


def simulated_line(
    rng: np.random.Generator,
    rows: int,
    *,
    slope: float = 1.0,
    scatter: float = 0.4,
    y_err: float = 0.3,
    x_err: float = 0.0,
    correlation: float = 0.0,
    censored: float = 0.0,
    population: str = "normal",
) -> dict[str, np.ndarray]:
    """Arguments for `IntrinsicScatter`. Each row's errors are 0.5 to 1.5 times those given."""
    true_x = POPULATIONS[population](rng, rows)
    sx, sy = np.array([[x_err], [y_err]]) * rng.uniform(0.5, 1.5, (2, rows))
    u, v, w = rng.normal(size=(3, rows))
    y = 2 + slope * true_x + scatter * w + sy * (correlation * u + np.sqrt(1 - correlation**2) * v)
    columns = {"x": true_x + sx * u, "y": y, "y_err": sy}
    if x_err:
        columns["x_err"] = sx
    if correlation:
        columns["xy_corr"] = np.full(rows, correlation)
    if censored:
        limit = np.quantile(y, censored)
        columns |= {"y": np.maximum(y, limit), "upper_limit": y < limit}
    return columns


def repeated[T](trial: Callable[[int], T], count: int) -> list[T]:
    """``trial(seed)`` for each seed below `count`, on every core."""
    cores = usable_cores()
    first = trial(0)  # compiles, so that the workers need not

    def share(start: int) -> dict[int, T]:
        return {seed: trial(seed) for seed in range(1 + start, count, cores)}

    parts = run_jobs([partial(share, start) for start in range(cores)])
    found = {seed: value for part in parts for seed, value in part.items()}
    return [first, *(found[seed] for seed in range(1, count))]


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """As Markdown, each row as soon as it is known."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
