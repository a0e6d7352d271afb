"""The stored forms of a result: JSON, and netCDF with the draws. See docs/formats.md."""

import json
import math
from collections.abc import Collection
from dataclasses import asdict
from importlib.metadata import version
from platform import python_version
from typing import Any

import xarray as xr

from lecture_models.checking.pointwise import pointwise
from lecture_models.checking.result import Result
from lecture_models.system.files import PathLike, replacing, write_text

FORMAT = 1
"""Keys may be added within a format. Any other change needs a new number and a migration."""


def versions() -> dict[str, str]:
    names = "lecture-models", "pymc", "pytensor", "arviz-stats", "numba", "numpy", "scipy"
    return {"python": python_version()} | {name: version(name) for name in names}


def versions_line() -> str:
    return ", ".join(f"{name} {number}" for name, number in versions().items())


def as_json(result: Result) -> str:
    account = result.account
    record = {
        "format": FORMAT,
        "model": account.title,
        "verdict": result.verdict,
        "reasons": result.reasons,
        "suits": result.suits,
        "model_checks": [
            {
                "name": check.name,
                "passed": check.passed,
                "message": check.message,
                "rows": check.rows,
                "estimates": {label: asdict(e) for label, e in check.estimates.items()},
            }
            for check in result.model_checks
        ],
        "warnings": result.warnings,
        "notes": account.notes,
        "seed": result.seed,
        "rows": account.rows,
        "data_sha256": account.data_hash,
        "priors": account.priors,
        "source": result.source,
        "resolution_sd": result.judgement.resolution,
        "approximations_sd": {one.subject: one.shift for one in result.approximations},
        "estimates": {label: asdict(e) for label, e in result.estimates.items()},
        "upper_limits": {label: result.estimates[label].q95 for label in account.upper_limits},
        "derived": {fact.key: fact.value for fact in (*account.lead, *account.facts)},
        "methods": {
            name: {
                "chains": run.draws["posterior"].sizes["chain"],
                "draws": run.draws["posterior"].sizes["draw"],
                "seconds": run.seconds,
                "ess_min": run.ess_min,
                "r_hat_max": run.r_hat_max,
                "acceptance_rate": run.acceptance_rate,
                "estimates": {label: asdict(e) for label, e in run.estimates.items()},
            }
            for name, run in result.runs.items()
        },
        "versions": versions(),
    }
    return json.dumps(_strict(record), indent=2, allow_nan=False)


def _strict(value: Any) -> Any:
    """JSON has no NaN or infinity: they become null."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(result: Result, path: PathLike) -> None:
    """Write the verdict, the estimates and each method's diagnostics as strict JSON."""
    write_text(path, as_json(result) + "\n")


def write_draws(result: Result, path: PathLike) -> None:
    """Write netCDF that ArviZ opens: the best run at the root, and every run under ``/runs``."""
    tree = result.draws.copy()
    groups, left_out = pointwise(result)
    for name, group in groups.items():
        tree[name] = xr.DataTree(group)
    runs = {}
    for name, stored in _stored_names(result.runs).items():
        runs[stored] = result.runs[name].draws.copy()
        runs[stored].attrs["name"] = name
    tree["runs"] = xr.DataTree(children=runs)
    tree.attrs.update(format=FORMAT, summary=as_json(result))
    if left_out:
        tree.attrs["left_out"] = " ".join(left_out)
    contents = tree.to_netcdf(engine="h5netcdf")  # in memory, since HDF5 crashes if a write fails
    with replacing(path) as draft:
        draft.write_bytes(contents)


def _stored_names(names: Collection[str]) -> dict[str, str]:
    """A group's name cannot read as a path, so a slash becomes an underscore. No two may clash."""
    stored: dict[str, str] = {}
    for name in names:
        group = name.replace("/", "_")
        while (
            not group.strip(".") or group in stored.values() or (group != name and group in names)
        ):
            group += "_"
        stored[name] = group
    return stored
