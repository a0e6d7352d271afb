"""What a model finds when it is set against the nearest richer models."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from lecture_models.core.marginals import Estimate

CLEAR_LOG_ODDS = float(np.log(10))
"""The data clearly prefer a model whose Bayes factor is above 10."""
GOOD_K = 0.7
"""Importance weights whose tail has a larger Pareto shape cannot be trusted."""
_MOST_NAMED = 8


@dataclass(frozen=True)
class RicherFit:
    """The fit of a model that allows for one thing more."""

    name: str
    subject: str
    """That thing, in a few words: "a bend along x"."""
    estimates: Mapping[str, Estimate]
    log_bayes_factor: float
    is_preferred: bool
    finding: str
    """What is wrong with the simpler model, if this one is preferred."""
    rows: Sequence[str] = ()
    positions: Sequence[int] = ()
    """The rows that are to blame: their names, and for the model's own use their places."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The arguments that give this fit, if there are any."""
    advice: str = ""
    """What to do, if there are none."""


class Influence(NamedTuple):
    """Leaving out `row` moves an estimate by `shift` posterior sd."""

    row: str
    shift: float


@dataclass(frozen=True)
class Scrutiny:
    fits: Sequence[RicherFit] = ()
    unchecked: Sequence[str] = ()
    """The subjects of richer models that cannot be fitted to this table."""
    influence: Influence | None = None
    """Of the row that has the most."""
    names: Mapping[str, str] = field(default_factory=dict)
    """What a message should call an estimate, by its label; and what it should call a "row"."""
    reported: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    """Rising functions that take an estimate to the scale that a message should give it on."""
    spreads: Collection[str] = ()
    """The labels of the estimates that are standard deviations."""


class LeftOut(NamedTuple):
    """For each row, its log predictive density given the other rows, and given all of them."""

    observed: np.ndarray
    """What is predicted, in the table's units."""
    log_density: np.ndarray
    log_density_in_sample: np.ndarray
    pareto_k: np.ndarray


def named(rows: Sequence[str]) -> str:
    more = f", and {len(rows) - _MOST_NAMED:,} more" if len(rows) > _MOST_NAMED else ""
    return "; ".join(rows[:_MOST_NAMED]) + more
