"""Which number in one answer is which in another."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from lecture_models.core.draws import label
from lecture_models.core.errors import DataError
from lecture_models.verdict import Run, listed

type Indices = set[tuple[int, ...]]


def counted_alike(runs: Mapping[str, Run], exact: Sequence[str]) -> dict[str, Run]:
    """Stan counts a vector's elements from 1, and PyMC from 0. The first answer's way is kept."""
    usual, renamed = _vectors(exact), {}
    for method, run in runs.items():
        new: dict[str, str] = {}
        for name, indices in _vectors(run.chains).items():
            shift = _shift(name, indices, usual.setdefault(name, indices), method)
            new |= {label(name, *i): label(name, *_moved(i, shift)) for i in indices}
        renamed[method] = Run(run.draws, {new.get(k, k): c for k, c in run.chains.items()})
    return renamed


def _vectors(labels: Iterable[str]) -> dict[str, Indices]:
    found: dict[str, Indices] = {}
    for match in filter(None, (re.fullmatch(r"(.+)\[(\d+(?:, \d+)*)\]", k) for k in labels)):
        found.setdefault(match[1], set()).add(tuple(map(int, match[2].split(","))))
    return found


def _moved(index: tuple[int, ...], shift: int) -> tuple[int, ...]:
    return tuple(i + shift for i in index)


def _shift(name: str, ours: Indices, usual: Indices, method: str) -> int:
    firsts = min(min(ours)), min(min(usual))
    if sorted(firsts) != [0, 1] or ours <= usual or usual <= ours:
        return 0
    if {_moved(index, firsts[1] - firsts[0]) for index in ours} != usual:
        raise DataError(
            f"{method} counts the elements of {name} from {firsts[0]}, and another answer from "
            f"{firsts[1]}. Give them the same elements."
        )
    return firsts[1] - firsts[0]


def require_shared_names(runs: Mapping[str, Run], exact: Iterable[str]) -> None:
    counts = Counter([*exact, *(k for run in runs.values() for k in run.chains)])
    for name, run in runs.items():
        if len(runs) > 1 and all(counts[k] == 1 for k in run.chains):
            raise DataError(
                f"{name} has {listed(list(run.chains))}, and shares none of these names with the "
                "other answers. Give the variables the same names."
            )


def lacking(runs: Mapping[str, Run], exact: Iterable[str]) -> dict[str, list[str]]:
    """By run, what it lacks that the exact answer, the reference, or two other runs have."""
    moving = {m: [k for k, c in run.chains.items() if not c.is_constant] for m, run in runs.items()}
    counts = Counter(k for labels in moving.values() for k in labels)
    due = dict.fromkeys(
        [*exact, *moving.get("reference", ()), *(k for k in counts if counts[k] > 1)]
    )
    found = {m: [k for k in due if k not in run.chains] for m, run in runs.items()}
    return {method: labels for method, labels in found.items() if labels and method != "reference"}
