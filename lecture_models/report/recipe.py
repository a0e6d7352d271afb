"""The Python code that repeats a run."""

import dataclasses
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from lecture_models.problem import BareModel
from lecture_models.result import Result


def source(result: Result) -> str | None:
    """The name of the table's file, without the folders: a report is for sending on."""
    path = getattr(getattr(result.problem, "table", None), "attrs", {}).get("source")
    return path and Path(path).name


def code(result: Result) -> str:
    problem = result.problem
    if problem is None:
        runs = ", ".join(f"{name!r}: ..." for name in result.runs)
        return f"lm.check_draws({{{runs}}}{', exact=...' * bool(result.exact)})"
    lines, subject = (
        ["import lecture_models as lm", ""],
        "model" if isinstance(problem, BareModel) else "problem",
    )
    if type(problem).__module__.startswith("lecture_models.models"):
        fields = [f for f in dataclasses.fields(problem) if f.init and f.kw_only]  # type: ignore[arg-type]
        given = {
            f.name: value for f in fields if _is_set(value := getattr(problem, f.name), f.default)
        }
        table = getattr(problem, "table", None)
        if table is not None:
            sheet = getattr(table, "attrs", {}).get("sheet")
            read = f"lm.read_table({source(result)!r}{f', sheet={sheet!r}' * (sheet is not None)})"
            lines.append(f"table = {read if source(result) else '...'}")
        arguments = ["table"] * (table is not None) + _keywords(given)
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
    if isinstance(value, str | Real):
        return repr(value.item() if isinstance(value, np.generic) else value)
    if (
        isinstance(value, list | tuple)
        and len(value) <= 20
        and (len(value) < 3 or any(isinstance(v, str) for v in value))
    ):
        return f"[{', '.join(map(_literal, value))}]"
    return "..."
