"""The samplers that a problem can be run with, by name."""

from __future__ import annotations

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from lecture_models.core.errors import DataError
from lecture_models.core.marginals import are_whole
from lecture_models.core.problem import Problem, Sampler
from lecture_models.core.settings import Settings

if TYPE_CHECKING:
    import xarray as xr

    from lecture_models.pymc_bridge.flat_model import FlatModel
    from lecture_models.pymc_bridge.framed import Framed
    from lecture_models.verdict import Run


class _OnPyMC(NamedTuple):
    """A method that samples the PyMC model."""

    maker: Literal["pymc", "nutpie", "ours"]
    algorithm: str
    settings: Settings  # as a rule, long enough for an ESS of 1,000
    evaluations: float
    """Of the density, for each parameter in a draw; or, for NUTS, in each of its leapfrog steps."""
    overhead: float
    """What the method's own code adds to an evaluation, in the units of `Methods.price`."""


_ON_PYMC = {
    "pymc-metropolis": _OnPyMC("pymc", "Metropolis", Settings(1600, 200), 1, 50_000),
    "pymc-slice": _OnPyMC("pymc", "Slice", Settings(500, 100), 7, 8000),
    "pymc-nuts": _OnPyMC("pymc", "NUTS", Settings(600, 400), 3, 25_000),
    "nutpie": _OnPyMC("nutpie", "NUTS", Settings(1000, 400), 3, 1000),
    "compiled-metropolis": _OnPyMC("ours", "Metropolis", Settings(), 1, 200),
    "compiled-slice": _OnPyMC("ours", "Slice", Settings(), 5, 100),
}
_FOR_DISCRETE = "pymc-metropolis"
"""The only method that moves a built-in model's discrete variable."""
_MANY = 70
"""From this many parameters, only NUTS is quick enough."""
_SWEEPS_OF_A_LARGE_MODEL = Settings(1000, 500)


def is_on_pymc(name: str) -> bool:
    return name in _ON_PYMC


def family(name: str) -> str:
    """Two random walks, or two slice samplers, fail alike. NUTS has its divergences to warn us."""
    algorithm = _ON_PYMC[name].algorithm if name in _ON_PYMC else "NUTS"
    return name if algorithm == "NUTS" else algorithm


class Methods:
    """A problem's samplers. PyMC is imported and compiled only for those that need it."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.references = dict(problem.references())
        self._prepared: dict[str, Sampler] = {}

    @cached_property
    def nuts(self) -> list[str]:
        """The methods that follow the gradient, if a user's model has one; the quickest first."""
        if not getattr(self.flat, "has_gradient", False):
            return []
        return ["nutpie", "pymc-nuts"] if find_spec("nutpie") else ["pymc-nuts"]

    @property
    def _is_large(self) -> bool:
        from lecture_models.pymc_bridge.surveyed import FEW

        return not self.problem.has_geometry and len(self.flat.start) > FEW

    def usual(self) -> str:
        """The method for draws alone."""
        if self.problem.has_geometry:
            return _FOR_DISCRETE if self.flat.discrete else "pymc-slice"
        return self.nuts[0] if self._is_large and self.nuts else "compiled-slice"

    def _defaults(self) -> list[str]:
        if self.problem.has_geometry and self.flat.discrete:
            return [_FOR_DISCRETE, *self.references]
        if self._is_large and self.nuts:
            has_rival = len(self.nuts) > 1 and len(self.flat.start) >= _MANY
            return [*self.nuts, *(self.references or ([] if has_rival else ["compiled-slice"]))]
        stock = ["pymc-metropolis"] if self._is_large else ["pymc-metropolis", "pymc-slice"]
        return [*stock, *(self.references or ["compiled-metropolis", "compiled-slice"])]

    def _cannot_move(self, name: str) -> str | None:
        if name not in _ON_PYMC or name == _FOR_DISCRETE:
            return None
        needs_gradient = _ON_PYMC[name].algorithm == "NUTS"
        if self.flat.discrete and (needs_gradient or self.problem.has_geometry):
            return f"a discrete variable ({', '.join(self.flat.discrete)})"
        if needs_gradient and not (self.problem.has_geometry or self.nuts):
            return "a model that has no gradient"
        return None

    def chosen(self, names: str | Sequence[str] | None) -> list[str]:
        """Check `names`, or give the default: methods that suit, and hand-written samplers."""
        if not names:
            return self._defaults()
        names = [names] if isinstance(names, str) else names
        known = [*_ON_PYMC, *self.references]
        for name in names:
            if name not in known:
                nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
                raise DataError(
                    f"There is no method {name!r} for this model. Did you mean {nearest!r}? "
                    f"The methods are {', '.join(known)}."
                )
            if what := self._cannot_move(name):
                raise DataError(
                    f"The method {name!r} cannot move {what}. "
                    f"Use {' or '.join([_FOR_DISCRETE, *self.references])}."
                )
        return list(dict.fromkeys(names))

    def settings(self, name: str, **given: Any) -> Settings:
        default = Settings() if name in self.references else _ON_PYMC[name].settings
        if name == "compiled-slice" and self._is_large:
            default = _SWEEPS_OF_A_LARGE_MODEL
        return replace(default, **{key: value for key, value in given.items() if value is not None})

    @cached_property
    def flat(self) -> FlatModel:
        from lecture_models.pymc_bridge.flat_model import FlatModel
        from lecture_models.pymc_bridge.surveyed import Surveyed

        kind = FlatModel if self.problem.has_geometry else Surveyed
        return kind(self.problem.build_for_steps())

    @cached_property
    def _framed(self) -> Framed:
        from lecture_models.pymc_bridge.framed import Framed

        return Framed(self.flat)

    def missed(self, runs: Mapping[str, Run]) -> dict[str, str]:
        """By method, and in words, a mode that the survey found and its run did not."""
        found = {k: self.flat.missed(run.draws) for k, run in runs.items() if k in _ON_PYMC}
        return {name: mode for name, mode in found.items() if mode}

    @property
    def is_unsurveyed(self) -> bool:
        """Whether a user's model was sampled with no knowledge of its modes."""
        return "flat" in vars(self) and getattr(self.flat, "regions", None) == []

    def sampler(self, name: str) -> Sampler:
        """The sampler, compiled and ready."""
        if name in self.references:
            return self.references[name]
        if name not in self._prepared:
            self._prepared[name] = self._prepare(_ON_PYMC[name])
        return self._prepared[name]

    def _prepare(self, method: _OnPyMC) -> Sampler:
        from lecture_models.pymc_bridge.compiled_kernels import CompiledKernel
        from lecture_models.pymc_bridge.nutpie_run import Nutpie
        from lecture_models.pymc_bridge.stock_steps import StockStep

        if method.maker == "ours":
            return CompiledKernel(self.flat, method.algorithm)
        if method.maker == "nutpie":
            return Nutpie(self._framed)
        return StockStep(self.flat if self.problem.has_geometry else self._framed, method.algorithm)

    def diagnosed(self, name: str, tree: xr.DataTree) -> Run:
        """One method's draws, with the diagnostics of each number that is compared."""
        from lecture_models.verdict import Run

        problem, from_graph = self.problem, name in _ON_PYMC
        discrete = self.flat.discrete if from_graph else ()
        run = Run.of(
            tree, problem.variables, problem.constants, from_graph=from_graph, discrete=discrete
        )
        if any(are_whole(chains.values) for chains in run.chains.values()):
            exact = self.problem.exact() or {}  # which can be slow, and only whole numbers need
            return run.given({label: d for label, d in exact.items() if hasattr(d, "ppf")})
        return run

    def evaluations(self, name: str, run: Run, settings: Settings) -> float:
        """About how often a run has asked for the density. Unlike its time, a seed repeats this."""
        iterations = settings.chains * (settings.tune + settings.draws)
        if name in self.references:
            return iterations * max(len(run.chains), 1)
        method, steps = _ON_PYMC[name], float(len(self.flat.start))
        if method.algorithm == "NUTS":
            steps = max(float(run.draws["sample_stats"]["n_steps"].mean()), 1)
        return iterations * steps * method.evaluations

    def price(self, name: str) -> float:
        """The work of one evaluation: about how many numbers it computes."""
        if name in self.references:
            return self.problem.density_size
        return _ON_PYMC[name].overhead + self.flat.density_size

    def switch_to(self, problem: Problem) -> None:
        """Sample another problem, keeping compiled code if only the data differ.

        This overwrites the data of the model that was built for the former problem.
        """
        self.problem, self.references = problem, dict(problem.references())
        if "flat" in vars(self) and not self.flat.take_data(self.problem.build_for_steps()):
            del self.flat
            vars(self).pop("_framed", None)
            self._prepared.clear()
        elif "_framed" in vars(self):
            self._framed.follow()
            self._prepared.pop("nutpie", None)
