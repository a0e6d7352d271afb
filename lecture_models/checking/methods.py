"""The samplers that a problem can be run with, by name."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from lecture_models.core.errors import DataError
from lecture_models.core.marginals import are_whole, is_discrete
from lecture_models.core.problem import Exact, Problem, Sampler
from lecture_models.core.settings import Settings

if TYPE_CHECKING:
    import xarray as xr

    from lecture_models.pymc_bridge.flat_model import FlatModel
    from lecture_models.verdict import Run


class _OnPyMC(NamedTuple):
    """A method that samples the PyMC model: one of PyMC's steps, or one of our compiled kernels."""

    is_stock: bool
    algorithm: str
    settings: Settings  # as a rule, long enough for an ESS of 1,000

    def prepare(self, flat: FlatModel) -> Sampler:
        if self.is_stock:
            from lecture_models.pymc_bridge.stock_steps import StockStep

            return StockStep(flat, self.algorithm)
        from lecture_models.pymc_bridge.compiled_kernels import CompiledKernel

        return CompiledKernel(flat, self.algorithm)


_ON_PYMC = {
    "pymc-metropolis": _OnPyMC(True, "Metropolis", Settings(1600, 200)),
    "pymc-slice": _OnPyMC(True, "Slice", Settings(500, 100)),
    "pymc-nuts": _OnPyMC(True, "NUTS", Settings(600, 400)),
    "compiled-metropolis": _OnPyMC(False, "metropolis", Settings()),
    "compiled-slice": _OnPyMC(False, "slice", Settings()),
}
_FOR_DISCRETE = "pymc-metropolis"
"""The only method on the PyMC model that moves a discrete variable."""


class Methods:
    """A problem's samplers. PyMC is imported and compiled only for those that need it."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.references = dict(problem.references())
        self._prepared: dict[str, Sampler] = {}

    def chosen(self, names: str | Sequence[str] | None) -> list[str]:
        """Check `names`, or give the default: stock steps that suit, and hand-written samplers."""
        if not names:
            if self.flat.discrete:
                return [_FOR_DISCRETE, *self.references]
            by_hand = self.references or ["compiled-metropolis", "compiled-slice"]
            return ["pymc-metropolis", "pymc-slice", *by_hand]
        names = [names] if isinstance(names, str) else names
        known = [*_ON_PYMC, *self.references]
        for name in names:
            if name not in known:
                nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
                raise DataError(
                    f"There is no method {name!r} for this model. Did you mean {nearest!r}? "
                    f"The methods are {', '.join(known)}."
                )
            if name in _ON_PYMC and name != _FOR_DISCRETE and self.flat.discrete:
                raise DataError(
                    f"The method {name!r} cannot move a discrete variable "
                    f"({', '.join(self.flat.discrete)}). "
                    f"Use {' or '.join([_FOR_DISCRETE, *self.references])}."
                )
        return list(dict.fromkeys(names))

    def settings(self, name: str, **given: Any) -> Settings:
        default = Settings() if name in self.references else _ON_PYMC[name].settings
        return replace(default, **{key: value for key, value in given.items() if value is not None})

    @cached_property
    def flat(self) -> FlatModel:
        from lecture_models.pymc_bridge.flat_model import FlatModel

        flat = FlatModel(self.problem.build_for_steps())
        if unknown := [name for name in flat.discrete if not is_discrete(self._exact().get(name))]:
            raise DataError(
                f"The model has discrete variables ({', '.join(unknown)}), which can be checked "
                "only in a problem whose exact() gives their distributions. Sum them out, for "
                "example with pm.Mixture."
            )
        return flat

    def _exact(self) -> Exact:
        return self.problem.exact() or {}

    def sampler(self, name: str) -> Sampler:
        """The sampler, compiled and ready."""
        if name in self.references:
            return self.references[name]
        if name not in self._prepared:
            self._prepared[name] = _ON_PYMC[name].prepare(self.flat)
        return self._prepared[name]

    def diagnosed(self, name: str, tree: xr.DataTree) -> Run:
        """One method's draws, with the diagnostics of each number that is compared."""
        from lecture_models.verdict import Run

        problem, from_graph = self.problem, name in _ON_PYMC
        discrete = self.flat.discrete if from_graph else ()
        run = Run.of(
            tree, problem.variables, problem.constants, from_graph=from_graph, discrete=discrete
        )
        if any(are_whole(chains.values) for chains in run.chains.values()):
            return run.given(self._exact())  # which can be slow, and only whole numbers need
        return run

    def switch_to(self, problem: Problem) -> None:
        """Sample another problem, keeping compiled code if only the data differ.

        This overwrites the data of the model that was built for the former problem.
        """
        self.problem, self.references = problem, dict(problem.references())
        if "flat" in vars(self) and not self.flat.take_data(self.problem.build_for_steps()):
            del self.flat
            self._prepared.clear()
