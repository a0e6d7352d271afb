"""What a model says about itself and about a fit, for any front end to show."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from lecture_models.core.marginals import Estimate
    from lecture_models.core.problem import Exact


@dataclass(frozen=True)
class Fit:
    """The best answer there is: what a model is given to write its account."""

    draws: xr.DataTree
    estimates: Mapping[str, Estimate]
    exact: Exact | None
    methods: Sequence[str]
    verdict: str
    misfits: Sequence[str] = ()
    """The messages of the model checks that failed, as plain text."""
    caveats: Sequence[str] = ()
    """What qualifies a verdict of "agree", as plain text."""


@dataclass(frozen=True)
class Fact:
    """A number that follows from the fit: `key` and `value` for JSON, the rest for people.

    One with no `text` is only stored.
    """

    key: str
    value: float | tuple[float, float]
    label: str
    text: str


@dataclass(frozen=True)
class Picture:
    """A figure, not yet drawn. `name` is fit for a file; `size` is in inches."""

    name: str
    caption: str
    draw: Callable[[Figure], object]
    size: tuple[float, float] = (6.4, 4.2)
    can_narrow: bool = True
    """False if its text needs all of its width."""

    @property
    def figure(self) -> str:
        """The name without its number, which the pages of one figure share."""
        return self.name.rstrip("0123456789").rstrip("-")


@runtime_checkable
class Chart(Protocol):
    """The `draw` of a model's own picture, which can also take a user's axes and labels."""

    @property
    def predictor(self) -> str | None:
        """The column along the x axis, if that is a predictor."""

    def labelled(self, title: str | None, xlabel: str | None, ylabel: str | None) -> Self:
        """With the labels that are not None, in which text between dollar signs is mathematics."""

    def of_residuals(self) -> Self:
        """The chart whose main panel is this one's residuals, or a refusal if it has none."""

    def draw_on(self, axes: Axes, *, legend: bool = True) -> None:
        """Draw the main panel."""

    def __call__(self, figure: Figure, /) -> None:
        """Draw every panel."""


class Paper(NamedTuple):
    """A fit and its method in LaTeX, ready to paste."""

    latex: str
    methods_text: str


@dataclass(frozen=True)
class Account:
    """Everything here is plain text, but for `equations`, which are LaTeX with no user's text."""

    title: str
    rows: int | None = None
    row_word: str = "rows"
    data_hash: str | None = None
    notes: Sequence[str] = ()
    """What was done to the input, such as rows left out."""
    equations: Sequence[str] = ()
    priors: Mapping[str, str] = field(default_factory=dict)
    other_priors: Mapping[str, Exact] = field(default_factory=dict)
    """The posterior under other reasonable priors, by a description of each."""
    exact_method: str = "given by the model"
    meanings: Mapping[str, str] = field(default_factory=dict)
    """A few words on each estimate, by label."""
    estimates: Mapping[str, Estimate] = field(default_factory=dict)
    """Of what the model integrates out, and works out afterwards from the best run."""
    nuisance: Sequence[str] = ()
    """Labels that are checked like the rest, but are not part of the answer."""
    upper_limits: Sequence[str] = ()
    """Labels of the estimates that the data cannot tell from zero."""
    lead: Sequence[Fact] = ()
    """Facts that are the answer itself, and stand before the estimates."""
    facts: Sequence[Fact] = ()
    pictures: Sequence[Picture] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Tables of text, by caption."""
    notable_rows: pd.DataFrame | None = None
    """A table of text: the rows that are outlying or sway the fit."""
    latex: str | None = None
    methods_text: str | None = None
    paper_at: Callable[[float], Paper] | None = None
    """`latex` and `methods_text` again, with intervals that hold the given probability."""

    @property
    def size(self) -> str:
        """The number of rows in words, or nothing."""
        if self.rows is None:
            return ""
        return "1 row" if self.rows == 1 else f"{self.rows:,} {self.row_word}"


def as_typed(text: str) -> str:
    """A label for a `Chart` in which a dollar sign is a dollar sign."""
    return text.replace("$", r"\$")


def fingerprint(*arrays: np.ndarray) -> str:
    """The SHA-256 of the numbers that were fitted, whatever file form they came in."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, dtype="<f8").data)
    return digest.hexdigest()
