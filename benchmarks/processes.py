"""Whole processes: their wall time, and the peak memory of their largest member."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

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


def save(columns: Mapping[str, np.ndarray], path: Path) -> list[str]:
    """Write a table, and return the options that name its columns."""
    pd.DataFrame(columns).to_csv(path, index=False, float_format="%.7g")
    return [word for name in columns for word in (f"--{name.replace('_', '-')}", name)]
