"""Time and peak memory from file to report, as the rows grow, through the command and the API."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.processes import CLI, cost, save
from studies.common import print_table, simulated_line

SIZES = 10, 60, 100_000, 1_000_000
API = """import lecture_models as lm
problem = lm.{model}(lm.read_table("table.csv"), **{{name: name for name in {names}}})
result = lm.check(problem, rng=1)
lm.write_report(result, "report.html")
raise SystemExit(result.verdict != "agree")"""
MODELS = {
    "bernoulli": "BetaBernoulli",
    "detection": "DetectionLimit",
    "scatter": "IntrinsicScatter",
}

CASES: dict[str, tuple[str, Callable[[np.random.Generator, int], dict[str, np.ndarray]]]] = {
    "Bernoulli": ("bernoulli", lambda rng, n: {"y": rng.binomial(1, 0.3, n)}),
    "Detection": ("detection", lambda rng, n: {"y": rng.uniform(0, 40, n)}),
    "Scatter": ("scatter", simulated_line),
    "Meta-analysis": (
        "scatter",
        lambda rng, n: {k: v for k, v in simulated_line(rng, n).items() if k != "x"},
    ),
    "x errors": ("scatter", lambda rng, n: simulated_line(rng, n, x_err=0.3, correlation=0.4)),
    "Limits": ("scatter", lambda rng, n: simulated_line(rng, n, censored=0.3)),
    "Both, skewed x": (
        "scatter",
        lambda rng, n: simulated_line(rng, n, x_err=0.3, censored=0.3, population="skewed"),
    ),
}


def _rows(folder: Path) -> Iterator[list[str]]:
    for name, (command, simulate) in CASES.items():

        def run(
            rows: int, api: bool = False, command: str = command, simulate: Callable = simulate
        ) -> str:
            columns = simulate(np.random.default_rng([2027, rows]), rows)
            options = [*save(columns, folder / "table.csv"), "--seed", "1", "--out", "report.html"]
            script = API.format(model=MODELS[command], names=list(columns))
            arguments = ["-c", script] if api else [*CLI, command, "table.csv", *options]
            if not api and rows in SIZES[:3]:
                cost(
                    [*arguments, "--draws", "10"], folder
                )  # fills the caches for this kind of model
            spent = cost(arguments, folder)
            text = f"{spent.seconds:.1f} s, {spent.megabytes / 1000:.1f} GB"
            return text if spent.status == 0 else f"[{text}]"

        most = SIZES[-1] if name != "Both, skewed x" else SIZES[-2]
        cells = [run(rows) if rows <= most else "–" for rows in SIZES]
        yield [name, *cells, run(60, api=True), run(most, api=True) if most == SIZES[-1] else "–"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        header = ["Rows", *(f"{rows:,}" for rows in SIZES), "API, 60", "API, 1,000,000"]
        print_table(header, _rows(Path(folder)))
