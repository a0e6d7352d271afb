"""Time and peak memory from file to report, for every model and part, as the rows grow."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.processes import CLI, Cost, options, save, warm_cost
from lecture_models.models import MODELS
from studies import designs
from studies.common import print_table, simulated_line

BY_COMMAND = 10, 120, 2000, 100_000
"""PyMC's steps get a subset above 120 rows and nodes above 2,000, so those are the worst sizes."""
BY_API = 400, 10_000
MILLION = 1_000_000
API = """import lecture_models as lm
result = lm.check(lm.{model}(lm.read_table("table.csv"), **{arguments!r}), rng=1)
lm.write_report(result, "report.html")
raise SystemExit(result.verdict != "agree")"""


class Case(NamedTuple):
    simulate: Callable[[np.random.Generator, int], dict[str, Any]]
    command: str = "scatter"


def _with(simulate: Callable[..., dict[str, Any]], **more: Any) -> Case:
    return Case(lambda rng, rows: simulate(rng, rows) | more)


def _in_levels(rng: np.random.Generator, rows: int) -> dict[str, Any]:
    columns, level = simulated_line(rng, rows), np.arange(rows) % 3
    return columns | {"y": columns["y"] + level, "factor": level}


def _trials(rng: np.random.Generator, rows: int) -> dict[str, Any]:
    treated, control = rng.binomial(200, [0.2, 0.3] * rng.uniform(0.7, 1.3, (rows, 2))).T
    sizes = np.full(rows, 200)
    return {"measure": "RR", "ai": treated, "n1i": sizes, "ci": control, "n2i": sizes}


def _unequal_bars(rng: np.random.Generator, rows: int) -> dict[str, Any]:
    columns = designs.unequal_bars(rng, rows)
    minus, plus = columns["y_err"].columns
    return columns | {"y_err": "bars(_minus, _plus)", "_minus": minus, "_plus": plus}


def _arms(rng: np.random.Generator, rows: int) -> dict[str, Any]:
    arm = np.arange(rows) % 3
    return {"y": rng.binomial(1, 0.3 + 0.1 * arm), "group": arm}


def _serials(rng: np.random.Generator, rows: int) -> dict[str, Any]:
    return {"y": 1 + rng.choice(20 * rows, rows, replace=False), "serials": True}


PLAIN = "Plain line"
MODEL_CASES = {
    PLAIN: Case(simulated_line),
    "Bernoulli": Case(lambda rng, n: {"y": rng.binomial(1, 0.3, n)}, "bernoulli"),
    "Detection limit": Case(lambda rng, n: {"y": rng.uniform(0, 40, n)}, "detection"),
}
CASES = MODEL_CASES | {
    "Bernoulli, three arms": Case(_arms, "bernoulli"),
    "Serial numbers": Case(_serials, "detection"),
    "Meta-analysis": Case(_trials, "meta"),
    "Correlated x errors": Case(partial(simulated_line, x_err=0.3, correlation=0.4)),
    "Limits": Case(partial(simulated_line, censored=0.3)),
    "x errors, limits, skewed x": Case(
        partial(simulated_line, x_err=0.3, censored=0.3, population="skewed")
    ),
    "30% errors in y": Case(partial(designs.typed_percent, "y")),
    "30% errors in x": Case(partial(designs.typed_percent, "x")),
    "Errors in dex": _with(designs.in_dex, y_err="0.1dex"),
    "Unequal bars": Case(_unequal_bars),
    "Logs of faint fluxes": Case(designs.faint),
    "A factor": Case(_in_levels),
    "Groups": Case(designs.grouped),
    "Outliers": Case(designs.with_outliers),
    "Selection": Case(designs.selected),
    "A bend and a trend": _with(simulated_line, bend="x", scatter_trend="x"),
}


def _cost(case: Case, rows: int, folder: Path) -> Cost:
    arguments = save(case.simulate(np.random.default_rng([2028, rows]), rows), folder / "table.csv")
    if rows in BY_API:
        [model] = [model.__name__ for model in MODELS if model.command == case.command]
        return warm_cost(["-c", API.format(model=model, arguments=arguments)], folder)
    words = [case.command, "table.csv", *options(arguments), "--seed", "1", "--out", "report.html"]
    return warm_cost([*CLI, *words], folder)


def _text(spent: Cost, plain: Cost) -> str:
    time = f"{spent.seconds:.1f} s" if spent is plain else f"{spent.seconds / plain.seconds:.1f}×"
    text = f"{time}, {spent.megabytes / 1000:.1f}"
    return text if spent.status == 0 else f"[{text}]"


def main() -> None:
    """A size at a time, so that each case runs soon after the plain line that it is set against."""
    sizes, cells = sorted([*BY_COMMAND, *BY_API, MILLION]), {}
    with tempfile.TemporaryDirectory() as folder:
        for rows in sizes:
            costs = {}
            for name, case in (MODEL_CASES if rows == MILLION else CASES).items():
                costs[name] = _cost(case, rows, Path(folder))
                cells[name, rows] = _text(costs[name], costs[PLAIN])
                print(f"{name}, {rows:,} rows: {cells[name, rows]}", file=sys.stderr)
    header = ["Rows", *(f"{rows:,}{', API' * (rows in BY_API)}" for rows in sizes)]
    print_table(header, ([name, *(cells.get((name, n), "–") for n in sizes)] for name in CASES))
