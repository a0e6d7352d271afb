"""Whole processes: their wall time, and the peak memory of their largest member."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

CLI = "-m", "lecture_models"


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    status: int


def cost(arguments: list[str], folder: Path, environment: Mapping[str, str] | None = None) -> Cost:
    """Run Python with `arguments`, with BLAS as a user has it."""
    variables = {k: v for k, v in os.environ.items() if k != "OPENBLAS_NUM_THREADS"}
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        env=variables | dict(environment or {}),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return Cost(time.perf_counter() - start, usage.ru_maxrss / unit, process.returncode)


def caches_in(folder: Path) -> dict[str, str]:
    """The environment in which compiled code is kept in this folder."""
    return {
        "NUMBA_CACHE_DIR": str(folder / "numba"),
        "PYTENSOR_FLAGS": f"base_compiledir={folder / 'pytensor'}",
    }


def warm_cost(arguments: list[str], folder: Path) -> Cost:
    """A run that had to compile something is run again."""

    def compiled() -> set[Path]:
        return set(folder.rglob("*.nbc"))

    before, spent = compiled(), cost(arguments, folder, caches_in(folder))
    return spent if compiled() == before else cost(arguments, folder, caches_in(folder))


def save(arguments: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """Write a model's array arguments as a table, and return the arguments that read it.

    A name that starts with an underscore is a column that another argument refers to.
    """
    columns = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
    pd.DataFrame(columns).to_csv(path, index=False, float_format="%.7g")
    return {k: k if k in columns else v for k, v in arguments.items() if not k.startswith("_")}


def options(arguments: Mapping[str, Any]) -> list[str]:
    """The same arguments, for the command line."""
    words = []
    for name, value in arguments.items():
        option = f"--{name.replace('_', '-')}"
        words += [option] * value if isinstance(value, bool) else [option, str(value)]
    return words
