"""The samplers that a problem can be run with, by name."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from lecture_models.problem import DataError, Problem, Sampler, Settings

if TYPE_CHECKING:
    import pymc as pm

    from lecture_models.engines.graph import FlatModel


class _Engine(NamedTuple):
    module: str
    sampler: str
    kernel: str
    settings: Settings  # as a rule, long enough for an ESS of 1,000


_ENGINES = {
    "pymc-metropolis": _Engine("pymc_steps", "StockStep", "Metropolis", Settings(1600, 200)),
    "pymc-slice": _Engine("pymc_steps", "StockStep", "Slice", Settings(500, 100)),
    "pymc-nuts": _Engine("pymc_steps", "StockStep", "NUTS", Settings(600, 400)),
    "compiled-metropolis": _Engine("compiled", "CompiledKernel", "metropolis", Settings()),
    "compiled-slice": _Engine("compiled", "CompiledKernel", "slice", Settings()),
}


class Methods:
    """A problem's samplers. PyMC is imported and compiled only for those that need it."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.references = dict(problem.references())
        self._prepared: dict[str, Sampler] = {}

    def chosen(self, names: str | Sequence[str] | None) -> list[str]:
        """Check `names`, or give the default: both stock steps, and hand-written samplers."""
        if not names:
            by_hand = self.references or ["compiled-metropolis", "compiled-slice"]
            return ["pymc-metropolis", "pymc-slice", *by_hand]
        names = [names] if isinstance(names, str) else names
        known = [*_ENGINES, *self.references]
        for name in names:
            if name not in known:
                nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
                raise DataError(
                    f"There is no method {name!r} for this model. Did you mean {nearest!r}? "
                    f"The methods are {', '.join(known)}."
                )
        return list(dict.fromkeys(names))

    def settings(self, name: str, **given: Any) -> Settings:
        default = Settings() if name in self.references else _ENGINES[name].settings
        return replace(default, **{key: value for key, value in given.items() if value is not None})

    def build(self) -> pm.Model:
        """The quicker model, unless a subclass has replaced the `build` that it stands for."""
        for cls in type(self.problem).__mro__:
            for name in "build_for_steps", "build":
                if name in vars(cls):
                    return getattr(self.problem, name)()
        return self.problem.build()

    @cached_property
    def flat(self) -> FlatModel:
        from lecture_models.engines.graph import FlatModel

        return FlatModel(self.build())

    def sampler(self, name: str) -> Sampler:
        """The sampler, compiled and ready."""
        if name in self.references:
            return self.references[name]
        if name not in self._prepared:
            module, sampler, kernel, _ = _ENGINES[name]
            make = getattr(import_module(f"lecture_models.engines.{module}"), sampler)
            self._prepared[name] = make(self.flat, kernel)
        return self._prepared[name]

    def switch_to(self, problem: Problem) -> None:
        """Sample another problem, keeping compiled code if only the data differ.

        This overwrites the data of the model that was built for the former problem.
        """
        self.problem, self.references = problem, dict(problem.references())
        if self._prepared and not self.flat.take_data(self.build()):
            del self.flat
            self._prepared.clear()
