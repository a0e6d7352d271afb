"""Judge each file of draws in a folder by itself, as a teacher marks a class."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lecture_models.checking.check_draws import check_draws
from lecture_models.checking.given_draws import given_tree
from lecture_models.checking.given_exact import Given, Stated
from lecture_models.checking.result import Result
from lecture_models.core.errors import DataError

MOST_FILES = 2000
RUN = "draws"
"""What each file's run is called."""


@dataclass(frozen=True, eq=False)
class Marks:
    """Each file's `Result`, or why it could not be judged."""

    folder: str
    outcomes: dict[str, Result | str]

    def summary(self) -> pd.DataFrame:
        """A row for each file. The verdict of one that could not be judged is "unreadable"."""
        rows = {name: _row(outcome) for name, outcome in self.outcomes.items()}
        columns = ["verdict", "draws", "least ESS", "resolution", "reason"]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
        return table.astype({"draws": "Int64", "least ESS": "Int64"}).rename_axis("file")

    def __repr__(self) -> str:
        return self.summary().drop(columns="reason").to_string()


def _row(outcome: Result | str) -> tuple[Any, ...]:
    if isinstance(outcome, str):
        return "unreadable", None, None, np.nan, outcome
    run = outcome.runs[RUN]
    size, ess = max(c.values.size for c in run.chains.values()), np.floor(run.least_ess)
    resolution = round(outcome.judgement.resolution, 3) if outcome.verdict == "agree" else np.nan
    reasons = (reason.removeprefix(f"{RUN}: ") for reason in outcome.reasons)
    return outcome.verdict, size, ess, resolution, " ".join(reasons)


def mark(folder: str | Path, *, exact: Given | None = None, reference: Any = None) -> Marks:
    """Compare each file in a folder with the exact answer, or with reference draws.

    No file bears on another's verdict. Hidden files are passed over; `exact` and `reference` are
    as for `check_draws`. The result has a `summary()`, and `write_report` takes it.
    """
    labels, folder = Stated(exact).labels, Path(folder).expanduser()
    if not labels and reference is None:
        raise DataError("Give an exact answer, or draws as the reference, to mark against.")
    if not folder.is_dir():
        raise DataError(f"There is no folder '{folder}'. Check the path.")
    files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    if not 0 < len(files) <= MOST_FILES:
        raise DataError(f"The folder has {len(files):,} files. Give from 1 to {MOST_FILES:,}.")
    benchmark = {}
    if reference is not None:
        benchmark["reference"] = given_tree(reference, labels)
        labels = labels or list(check_draws(benchmark).compared)

    def outcome(path: Path) -> Result | str:
        try:
            return check_draws({RUN: given_tree(path, labels)} | benchmark, exact=exact)
        except DataError as error:  # a report is for sending on, so it names no folder
            return str(error).replace(str(path), path.name)

    return Marks(folder.resolve().name, {path.name: outcome(path) for path in files})
