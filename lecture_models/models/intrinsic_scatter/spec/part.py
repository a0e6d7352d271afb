"""What every part of the line has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.spec.priors import Fixed, Prior

type Truth = dict[str, np.ndarray]
"""The parameters of a simulation. A part adds what follows from them."""


class Parameter(NamedTuple):
    """A number, or a vector along `dims`, with a prior for each element."""

    name: str
    priors: tuple[Prior, ...]
    dims: tuple[str, ...] = ()
    positive: bool = False
    """Whether it is above zero by its nature. Any prior is then cut off at zero."""
    resolution: float = 0.0
    """About the least value that the data could tell from zero. It guides samplers, no more."""

    @property
    def log_prior_total(self) -> float:
        """What its priors' forms lack of being densities. A positive one's must start from zero."""
        free = [prior for prior in self.priors if not isinstance(prior, Fixed)]
        halves = 0 if self.positive else len(free)
        return sum(prior.form().log_half_total for prior in free) + halves * np.log(2)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        values = []
        for prior in self.priors:
            value = prior.draw(rng)
            while self.positive and value < 0:
                value = prior.draw(rng)
            values.append(value)
        return np.array(values if self.dims else values[0], float)


@dataclass(frozen=True)
class Words:
    """What a part says of itself."""

    equations: Sequence[str] = ()
    """LaTeX, with none of the user's text."""
    method: Sequence[str] = ()
    """Sentences for a paper, in LaTeX."""
    priors: Mapping[str, str] = field(default_factory=dict)
    """Each prior, by what it is a prior of."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """A few words on each estimate, by label."""
    notes: Sequence[str] = ()


class Part:
    """One step in how a row arises. It holds no density: each derivation has its own."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return ()

    @property
    def reported(self) -> tuple[str, ...]:
        """The variables that are compared and shown."""
        return ()

    @property
    def constants(self) -> dict[str, float]:
        """The values that the user has fixed, by label."""
        return {}

    def simulate(self, truth: Truth, rows: Measurements, rng: np.random.Generator) -> Measurements:
        """Take the rows through this step, at the parameters `truth`."""
        raise NotImplementedError

    def words(self, data: Measurements) -> Words:
        raise NotImplementedError

    def alternatives(self) -> dict[str, Self]:
        """The part under priors that another careful person might have chosen."""
        return {}
