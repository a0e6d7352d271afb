"""The default check of every example table, on twenty seeds."""

from functools import partial
from typing import Any

import lecture_models as lm
from lecture_models.cli.examples import EXAMPLES
from studies.common import print_table, repeated

SEEDS = 20


def problems() -> dict[str, Any]:
    line = {name: name for name in ("x", "y", "y_err")}
    return {example.name: example.problem() for example in EXAMPLES} | {
        "mass-size, x exact": lm.IntrinsicScatter(
            lm.load_example("gama_mass_size"), x="logmstar", y="logrekpc", y_err="logrekpc_err"
        ),
        "bcg, on latitude": lm.IntrinsicScatter(
            lm.load_example("bcg"), x="ablat", y="yi", y_var="vi"
        ),
        "hogg2010": lm.IntrinsicScatter(lm.load_example("hogg2010"), **line),
    }


def _agrees(problem: Any, seed: int) -> bool:
    return lm.check(problem, rng=seed).verdict == "agree"


if __name__ == "__main__":
    rows = ([name, sum(repeated(partial(_agrees, p), SEEDS))] for name, p in problems().items())
    print_table(["Example", f"agree, of {SEEDS} seeds"], rows)
