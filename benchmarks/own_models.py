"""`check` beside `pm.sample` on a user's model, each as a whole process."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import caches_in, cost
from studies.common import print_table

KINDS = "Income on height, flat priors", "Hierarchical, 85 groups, non-centred"
BUILD = "from studies.published_kinds import built; model, _ = built({!r}); "
RUNS = {
    "check": "import lecture_models as lm; assert lm.check(model, rng=1).verdict == 'agree'",
    "sample": "import pymc as pm; pm.sample(model=model, chains=4, random_seed=1)",
}
ROOT = Path(__file__).parents[1]


def _rows(folder: Path) -> Iterator[list[str]]:
    """Our own kernels are compiled already. The model is compiled in its first run."""
    cost(["-c", BUILD.format("A trend on calendar years") + RUNS["check"]], ROOT)
    for kind in KINDS:
        for run in "first", "second":
            spent = []
            for side, code in RUNS.items():
                flags = caches_in(folder / side)["PYTENSOR_FLAGS"]
                spent.append(
                    cost(["-c", BUILD.format(kind) + code], ROOT, {"PYTENSOR_FLAGS": flags})
                )
                assert spent[-1].status == 0, f"{side} failed on {kind}"
            ours, theirs = (one.seconds for one in spent)
            yield [kind, run, f"{ours:.1f} s", f"{theirs:.1f} s", f"{ours / theirs:.2f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Model", "Run", "`lm.check`", "`pm.sample`", "Ratio"], _rows(Path(folder)))
