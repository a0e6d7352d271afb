"""The slope's bias and coverage for each part of the line, and for errors tied to the values."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import lecture_models as lm
from studies.common import print_table, repeated
from studies.designs import PARTS, REPORTED, TIES, TUNING, Design, World, tied

TABLES = {30: 600, 300: 300}
"""By the number of rows."""
TIED_TABLES = 100


def trial(design: Design, world: World, rows: int, seed: int) -> tuple[float, float, bool]:
    """The slope's error, its posterior sd, and whether its 90% interval holds the truth."""
    rng = np.random.default_rng([seed, rows])
    try:
        problem = lm.IntrinsicScatter(**design(rng, rows, world))
    except lm.DataError:
        return np.nan, np.nan, False
    draws = lm.sample(problem, "reference-metropolis", draws=500, tune=300, chains=2, rng=rng)
    errors = draws["posterior"]["slope"].to_numpy()[..., 0] - world.slope
    low, median, high = np.quantile(errors, [0.05, 0.5, 0.95])
    return median, (high - low) / 3.29, low < 0 < high


def cell(design: Design, world: World, rows: int, tables: int) -> str:
    found = np.array(repeated(partial(trial, design, world, rows), tables))
    refused = np.isnan(found[:, 0])
    error, sd, covered = found[~refused].mean(axis=0)
    return f"{error / sd:+.2f}, {covered:.0%}" + (
        f" ({refused.sum()} refused)" if refused.any() else ""
    )


def _as_known(design: Design, rng: np.random.Generator, rows: int, world: World) -> dict[str, Any]:
    """The same table with its errors taken as known, and carried through logs to first order."""
    columns = design(rng, rows, world)
    kept = (columns["x"] > 0) & (columns["y"] > 0) | (not columns["log_y"])
    for axis in "xy":
        value, error = (
            columns[axis][kept],
            np.broadcast_to(columns.get(f"{axis}_err", 0), rows)[kept],
        )
        if columns[f"log_{axis}"]:
            value, error = np.log10(value), error / value / np.log(10)
        columns |= {axis: value, f"{axis}_err": lm.bars(error, error)}  # in which no tie is sought
    return columns | {"log_x": False, "log_y": False}


def _tied_rows(world: World) -> Iterator[list[str]]:
    for name, error_of in TIES.items():
        for axis, log, honest in (
            ("y", False, False),
            ("y", True, False),
            ("x", False, False),
            ("y", False, True),
        ):
            design = partial(tied, axis, error_of, log=log, honest=honest)
            where = f"{axis}{', logs' if log else ''}{', from the true value' if honest else ''}"
            yield [
                name,
                where,
                *(cell(d, world, 300, TIED_TABLES) for d in (design, partial(_as_known, design))),
            ]


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["parts", "ties"]
    world = TUNING if "tuning" in chosen else REPORTED
    if "parts" in chosen:
        cells = ([k, *(cell(d, world, *size) for size in TABLES.items())] for k, d in PARTS.items())
        print_table(["Design", "30 rows", "300 rows"], cells)
    if "ties" in chosen:
        print_table(["Errors", "In", "Default", "Taken as known"], _tied_rows(world))
