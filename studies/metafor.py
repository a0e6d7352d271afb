"""Our effect sizes against those of metafor's `escalc`. It needs R, with the package metafor."""

import io
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import lecture_models as lm
from studies.common import print_table

STUDIES = 1000
_TWO_BY_TWO, _MEANS = ("ai", "n1i", "ci", "n2i"), ("m1i", "sd1i", "n1i", "m2i", "sd2i", "n2i")
COLUMNS = dict.fromkeys(["RR", "OR", "RD"], _TWO_BY_TWO) | dict.fromkeys(["MD", "SMD"], _MEANS)
COLUMNS |= {"ZCOR": ("ri", "ni"), "PLO": ("xi", "ni")}


def simulated(rng: np.random.Generator) -> pd.DataFrame:
    """Arms of 5 to 50,000, with many cells that are zero."""
    n1, n2, n = np.round(5 * 10 ** rng.uniform(0, 4, (3, STUDIES))).astype(int)
    a, c, x = rng.binomial([n1, n2, n], rng.beta(0.3, 0.5, (3, STUDIES)))
    (m1, m2), (sd1, sd2) = rng.normal(50, 10, (2, STUDIES)), rng.uniform(1, 30, (2, STUDIES))
    counts = {"ai": a, "n1i": n1, "ci": c, "n2i": n2, "xi": x, "ni": n}
    means = {"m1i": m1, "sd1i": sd1, "m2i": m2, "sd2i": sd2}
    return pd.DataFrame(counts | means | {"ri": rng.uniform(-0.99, 0.99, STUDIES)})


def escalc(table: pd.DataFrame, measure: str) -> np.ndarray:
    """Each study's effect size and variance."""
    given = ", ".join(f"{name}={name}" for name in COLUMNS[measure])
    code = (
        f"found <- metafor::escalc('{measure}', {given}, data=read.csv('studies.csv'));"
        "write.csv(found[c('yi', 'vi')], row.names=FALSE)"
    )
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "studies.csv"), index=False)
        text = subprocess.check_output(["Rscript", "-e", code], cwd=folder, text=True)
    return pd.read_csv(io.StringIO(text)).to_numpy()


def _row(table: pd.DataFrame, measure: str) -> list[str]:
    data = lm.MetaAnalysis(table, measure=measure, **{k: k for k in COLUMNS[measure]}).data
    y, y_var = escalc(table, measure).T
    return [
        measure,
        f"{np.abs(data.y - y).max():.0e}",
        f"{np.abs(data.y_var / y_var - 1).max():.0e}",
    ]


if __name__ == "__main__":
    studies = simulated(np.random.default_rng(0))
    header = ["Measure", "Largest difference in an effect", "In a variance, as a share"]
    print_table(header, (_row(studies, measure) for measure in COLUMNS))
