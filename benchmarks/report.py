"""From a new 60-row file to a report, beside a plain PyMC script."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.processes import CLI, caches_in, cost, options, save
from studies.common import print_table, simulated_line

SCRIPT = str(Path(__file__).with_name("plain_script.py"))


def _pair(folder: Path, seed: int, same_file_for_script: bool) -> tuple[float, float]:
    """Each side has caches of its own in `folder`."""
    seconds = []
    for side in "ours", "script":
        rng = np.random.default_rng(
            [2027, 0 if side == "script" and same_file_for_script else seed]
        )
        words = options(save(simulated_line(rng, 60), folder / "table.csv"))
        arguments = (
            [*CLI, "scatter", "table.csv", *words] if side == "ours" else [SCRIPT, "table.csv"]
        )
        spent = cost(arguments, folder, caches_in(folder / side))
        assert spent.status == 0, f"{side} ended with status {spent.status}"
        seconds.append(spent.seconds)
    return seconds[0], seconds[1]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = {"Cold caches": [_pair(folder, 0, True)]}
        cases["Warm; the script reruns its file"] = [
            _pair(folder, seed, True) for seed in (1, 2, 3)
        ]
        cases["Warm; a new file for both"] = [_pair(folder, seed, False) for seed in (4, 5, 6)]
    medians = {case: np.median(pairs, axis=0) for case, pairs in cases.items()}
    rows = ([case, f"{a:.1f} s", f"{b:.1f} s", f"{a / b:.2f}"] for case, (a, b) in medians.items())
    print_table(["", "`lecture-models scatter`", "Plain script", "Ratio"], rows)
