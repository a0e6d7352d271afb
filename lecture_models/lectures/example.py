"""A worked example: a few lines of code that are both run and shown, and what they found."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lecture_models.lectures.replay import Replay
from lecture_models.samplers import Draws, Expectation

SEED = 1
PREAMBLE = """\
import numpy as np
from arviz_stats.base import array_stats
from scipy import integrate, stats

import lecture_models as lm
from lecture_models import samplers"""
"""All that an example's code may take for granted."""


@dataclass(frozen=True)
class Number:
    """A computed value beside the exact one. `error` is zero if nothing was sampled."""

    label: str
    value: float
    error: float
    exact: float
    wrong: bool = False
    """The method is faulty on purpose, so the value should miss."""

    @classmethod
    def of(cls, label: str, estimate: Expectation, exact: float, wrong: bool = False) -> Number:
        return cls(label, estimate.mean, estimate.standard_error, exact, wrong)

    @classmethod
    def share(cls, label: str, share: float, trials: int, exact: float) -> Number:
        return cls(label, share, np.sqrt(exact * (1 - exact) / trials), exact)

    @classmethod
    def accepted(cls, label: str, draws: Draws, exact: float) -> Number:
        return cls.share(label, draws.acceptance_rate, draws.proposals or 1, exact)

    @property
    def shown(self) -> str:
        """The value and its error, to the error's second digit."""
        if not self.error:
            return f"{self.value:.5g}"
        decimals = max(1 - int(np.floor(np.log10(self.error))), 0)
        return f"{self.value:z.{decimals}f} ± {self.error:.{decimals}f}"


@dataclass(frozen=True)
class Findings:
    """What an example shows. `height` is the figure's, in inches."""

    numbers: Sequence[Number]
    draw: Callable[[Figure], None] | None = None
    height: float = 3.2
    table: pd.DataFrame | None = None
    output: str | None = None
    replays: Sequence[Replay] = ()


@dataclass(frozen=True)
class Example:
    """``code(rng)`` does the work, and `describe` takes the values that it returns."""

    code: Callable[[np.random.Generator], tuple[Any, ...]]
    describe: Callable[..., Findings]

    @property
    def name(self) -> str:
        return self.code.__name__

    @property
    def source(self) -> str:
        """The body of `code`, without the closing return.

        Code that draws starts by seeding `rng` as `run` does, so nothing run earlier changes it.
        """
        text = inspect.getsource(self.code)
        tree = ast.parse(text)
        *_, returned = tree.body[0].body  # type: ignore[attr-defined]
        body = textwrap.dedent("\n".join(text.splitlines()[1 : returned.lineno - 1])).strip()
        names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        return f"rng = np.random.default_rng({SEED})\n\n{body}" if "rng" in names else body

    def run(self) -> Findings:
        return self.describe(*self.code(np.random.default_rng(SEED)))
