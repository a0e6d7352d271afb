"""A user's own PyMC model, or own class, as a `Problem`."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from lecture_models.core.account import Account, Fit
from lecture_models.core.errors import DataError
from lecture_models.core.problem import Exact, Point, Problem, Sampler, Simulator

if TYPE_CHECKING:
    import pymc as pm


def as_problem(thing: Any) -> Problem:
    if isinstance(thing, Problem):
        return thing
    if all(hasattr(thing, name) for name in ("build", "references", "exact")):
        return UsersClass(thing)
    if hasattr(thing, "formula") and hasattr(thing, "backend"):  # Bambi's
        from lecture_models.pymc_bridge.from_bambi import from_bambi

        return UsersModel(from_bambi(thing))
    if hasattr(thing, "free_RVs"):
        return UsersModel(thing)
    raise DataError(
        f"A {type(thing).__name__} cannot be sampled. Give a pm.Model, or an object with "
        "build(), references() and exact()."
    )


class _FromGraph(Problem):
    """A problem that is described and replicated from its PyMC graph."""

    def __init__(self, given: Any, title: str) -> None:
        self._given, self.title = given, title

    @property
    def original(self) -> Any:
        return self._given

    def account(self, fit: Fit) -> Account:
        from lecture_models.pymc_bridge.describe import describe

        return describe(self.build(), self.title)

    def replicate(
        self, points: Point, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray] | None:
        from lecture_models.pymc_bridge.pointwise import replicate

        return replicate(self.build(), points, rng)


class UsersModel(_FromGraph):
    """A bare `pm.Model`, with no references and no exact answer."""

    def __init__(self, model: pm.Model) -> None:
        super().__init__(model, model.name or "Your PyMC model")

    def build(self) -> pm.Model:
        return self.original

    def simulator(self) -> Simulator:
        from lecture_models.pymc_bridge.simulation import PriorPredictive

        prior = PriorPredictive(self.original)

        def simulate(rng: np.random.Generator) -> tuple[Point, Problem]:
            truth, data = prior.draw(rng)
            return truth, UsersModel(prior.observing(data))

        return simulate


class UsersClass(_FromGraph):
    """An object with `build`, `references` and `exact`.

    It may also have `variables`, `log_likelihood(points)` and `simulate(rng)`.
    """

    def __init__(self, given: Any) -> None:
        super().__init__(given, type(given).__name__)

    def build(self) -> pm.Model:
        return self.original.build()

    def references(self) -> Mapping[str, Sampler]:
        return self.original.references()

    def exact(self) -> Exact | None:
        return self.original.exact()

    @property
    def variables(self) -> Sequence[str] | None:
        return getattr(self.original, "variables", None)

    def log_likelihood(self, points: Point) -> np.ndarray | None:
        own = getattr(self.original, "log_likelihood", None)
        return None if own is None else own(points)

    def simulator(self) -> Simulator:
        own = getattr(self.original, "simulate", None) or self._by_its_fields()

        def simulate(rng: np.random.Generator) -> tuple[Point, Problem]:
            truth, problem = own(rng)
            return truth, as_problem(problem)

        return simulate

    def _by_its_fields(self) -> Simulator:
        """Draw from the PyMC model, and put each observed variable into the field of its name."""
        from lecture_models.pymc_bridge.simulation import PriorPredictive

        given, prior = self.original, PriorPredictive(self.build())
        fields = dataclasses.fields(given) if dataclasses.is_dataclass(given) else ()
        if not {field.name for field in fields} >= set(prior.observed):
            raise DataError(
                f"To take simulated data, {self.title} must be a dataclass with a field for each "
                f"observed variable ({', '.join(prior.observed)}), or have a simulate(rng) method."
            )

        def simulate(rng: np.random.Generator) -> tuple[Point, Any]:
            truth, data = prior.draw(rng)
            return truth, dataclasses.replace(self.original, **data)

        return simulate
