"""When a method that cannot mix may be left out, so that it does not veto those that agree."""

from collections.abc import Collection, Mapping

import numpy as np

from lecture_models.checking.methods import family, is_on_pymc
from lecture_models.verdict import Run
from lecture_models.verdict.thresholds import MOST_BEYOND


def set_aside(
    runs: Mapping[str, Run], partial: Collection[str] = (), *, has_exact: bool
) -> list[str]:
    """The unmixed runs of the PyMC model, and those known to be `partial`: all, or else none."""
    kept = {name: run for name, run in runs.items() if run.mixed and name not in partial}
    poor = [name for name in runs if name not in kept]
    is_safe = (
        any(map(is_on_pymc, kept))
        and len(set(map(family, kept))) + has_exact >= 2
        and all(is_on_pymc(name) and _shows_nothing_new(runs[name], kept) for name in poor)
    )
    return poor if is_safe else []


def _shows_nothing_new(run: Run, kept: Mapping[str, Run]) -> bool:
    """A chain may be stuck in a neck or a mode that the others never found."""
    for label, chains in run.chains.items():
        theirs = [other.chains[label].values for other in kept.values() if label in other.chains]
        low, high = min(map(np.min, theirs), default=0), max(map(np.max, theirs), default=0)
        if np.mean((low <= chains.values) & (chains.values <= high)) < 1 - MOST_BEYOND:
            return False
    return True
