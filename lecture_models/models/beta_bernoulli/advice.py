"""The way to the fit that pools the rows' rates partly, in the user's own names."""

from __future__ import annotations

from numbers import Integral
from typing import TYPE_CHECKING

from lecture_models.display.shell import file_name, joined, with_options

if TYPE_CHECKING:
    from lecture_models.models.beta_bernoulli import BetaBernoulli


def partial_pooling(problem: BetaBernoulli) -> str:
    """The command comes last, so that no full stop is copied with it."""
    given = {"measure": "PLO", "xi": problem.successes, "ni": problem.trials}
    if problem.group is not None:
        given["factor"] = problem.group
    typed = {name: value for name, value in given.items() if isinstance(value, str | Integral)}
    arguments = [] if problem.table is None else ["table"]
    arguments += [f"{name}={repr(typed[name]) if name in typed else '...'}" for name in given]
    advice = f"To pool them partly, use lm.MetaAnalysis({', '.join(arguments)})"
    if len(typed) < len(given):
        return f"{advice}."
    noted = getattr(problem.table, "attrs", {})
    command = joined(["lecture-models", "meta", file_name(problem.table) or "FILE"])
    return f"{advice}, or run: {with_options(command, noted.get('options', {}) | typed)}"
