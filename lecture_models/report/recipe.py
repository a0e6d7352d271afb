"""What repeats a run: the Python code, where to run it, and how to know the same data."""

import dataclasses
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from lecture_models.checking.result import Result
from lecture_models.checking.users_problem import UsersModel
from lecture_models.display.shell import file_name
from lecture_models.storage import versions_line

_MOST_UNITS = 12


def _of_table(result: Result, key: str) -> Any:
    """What `read_table` noted of the file, if the table came from one."""
    table = None if result.problem is None else result.problem.table
    return getattr(table, "attrs", {}).get(key)


def source(result: Result) -> str | None:
    return file_name(result.problem and result.problem.table)


def where(result: Result) -> str:
    """Where to run the command or the code, or what to give it."""
    if name := source(result):
        return f"Run this in the folder that holds {name}."
    if _of_table(result, "source") == "-":
        return "The table came on standard input. Give this the same one."
    if isinstance(result.problem, UsersModel):
        return "Run this in Python, after the code that builds your model."
    return "Run this in Python, with your own data where it leaves them out."


def provenance(result: Result) -> dict[str, object]:
    name = source(result) or "the input"
    units = [f"{k} in {unit}" for k, unit in (_of_table(result, "units") or {}).items() if unit]
    found = {
        "seed": result.seed,
        "read as": _of_table(result, "form"),
        "units in the file": ", ".join(units[:_MOST_UNITS]) + ", …" * (len(units) > _MOST_UNITS)
        or None,
        f"SHA-256 of {name}": _of_table(result, "sha256"),
        "SHA-256 of the fitted numbers, whatever file they came in": result.account.data_hash,
        "versions": versions_line(),
    }
    return {label: value for label, value in found.items() if value is not None}


def code(result: Result, changes: Mapping[str, Any] | None = None) -> str:
    """With any `changes` to the model's arguments."""
    problem = result.problem
    if problem is None:
        runs = ", ".join(f"{name!r}: ..." for name in result.runs)
        return f"lm.check_draws({{{runs}}}{', exact=...' if result.exact else ''})"
    lines, subject = (
        ["import lecture_models as lm", ""],
        "model" if isinstance(problem, UsersModel) else "problem",
    )
    if type(problem).__module__.startswith("lecture_models.models"):
        fields = [f for f in dataclasses.fields(problem) if f.init and f.kw_only]  # type: ignore[arg-type]
        given = {
            f.name: value for f in fields if _is_set(value := getattr(problem, f.name), f.default)
        }
        given, table = given | dict(changes or {}), problem.table
        if table is not None:
            stated = "".join(
                f", {k}={v!r}" for k, v in (_of_table(result, "options") or {}).items()
            )
            read = f"lm.read_table({source(result)!r}{stated})"
            lines.append(f"table = {read if source(result) else '...'}")
        arguments = _keywords(given) if table is None else ["table", *_keywords(given)]
        lines.append(f"problem = lm.{type(problem).__name__}({', '.join(arguments)})")
    options = {
        k: v for k, v in result.arguments.items() if _is_set(v, 4 if k == "chains" else None)
    }
    lines.append(
        f"result = lm.check({', '.join([subject, *_keywords(options | {'rng': result.seed})])})"
    )
    return "\n".join(lines)


def _is_set(value: Any, default: Any) -> bool:
    return value is not default and not (isinstance(value, str | Real) and value == default)


def _keywords(arguments: dict[str, Any]) -> list[str]:
    return [f"{name}={_literal(value)}" for name, value in arguments.items()]


def _literal(value: Any) -> str:
    """Names and settings are written out. Data are not, so that a report gives away no table."""
    if type(value).__module__.startswith("lecture_models."):  # our own values print themselves
        return repr(value)
    if isinstance(value, str | Real):
        return repr(value.item() if isinstance(value, np.generic) else value)
    if (
        isinstance(value, list | tuple)
        and len(value) <= 20
        and (len(value) < 3 or any(isinstance(v, str) for v in value))
    ):
        return f"[{', '.join(map(_literal, value))}]"
    return "..."
