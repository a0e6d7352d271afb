"""One method's draws, diagnosed."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from lecture_models.core.draws import scalar_draws
from lecture_models.core.marginals import Estimate
from lecture_models.core.problem import Exact
from lecture_models.verdict.chains import Chains
from lecture_models.verdict.thresholds import (
    MAX_R_HAT,
    MIN_ESS,
    USEFUL_ESS,
)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One method's draws, and the chains of each number that is compared."""

    draws: xr.DataTree
    chains: Mapping[str, Chains]

    @classmethod
    def of(
        cls,
        tree: xr.DataTree,
        variables: Sequence[str] | None = None,
        constants: Collection[str] = (),
        *,
        from_graph: bool = False,
        discrete: Collection[str] = (),
    ) -> Run:
        """Diagnose `variables`, but for the labels `constants`.

        With `from_graph`, the chains started apart, and every free variable is continuous but for
        the variables `discrete`. So any other number that is constant or whole is a function of
        the rest, such as a correlation's diagonal or an indicator, and is skipped.
        """
        scalars = scalar_draws(tree, variables)
        found = {label: Chains(v) for label, v in scalars.items() if label not in constants}
        if from_graph and tree["posterior"].sizes["chain"] > 1:
            free = scalar_draws(tree, discrete)
            found = {
                k: c
                for k, c in found.items()
                if k in free or not (c.is_constant or c.look_discrete)
            } or found
        run = cls(tree, {label: chains.among([chains]) for label, chains in found.items()})
        _ = run.ess_min  # now, in the process that sampled
        return run

    def given(self, exact: Exact) -> Run:
        """Diagnosed as discrete wherever the exact answer is."""
        known = {k: chains.given(exact[k]) for k, chains in self.chains.items() if k in exact}
        return Run(self.draws, {**self.chains, **known})

    @property
    def diverged(self) -> float | None:
        """The share of the draws that did, or None if the method is not one that can."""
        stats = self.draws.children.get("sample_stats")
        return float(stats["diverging"].mean()) if stats and "diverging" in stats else None

    @property
    def seconds(self) -> float:
        return self.draws.attrs.get("seconds", math.nan)

    @property
    def acceptance_rate(self) -> float:
        return self.draws.attrs.get("acceptance_rate", math.nan)

    @property
    def ess_min(self) -> float:
        """The least bulk ESS."""
        return float(np.min([c.diagnostics[0] for c in self.chains.values()], initial=np.inf))

    @property
    def least_ess(self) -> float:
        """Over the bulk and the tails of every variable: the ESS that the verdict goes by."""
        return float(np.min([chains.ess for chains in self.chains.values()], initial=np.inf))

    @property
    def r_hat_max(self) -> float:
        return float(np.max([chains.r_hat for chains in self.chains.values()], initial=0))

    @property
    def _moving(self) -> list[Chains]:
        """Only the other runs can show whether a constant is stuck, unless all are constant."""
        every = list(self.chains.values())
        return [chains for chains in every if not chains.is_constant] or every

    @property
    def mixed(self) -> bool:
        return all(chains.mixed for chains in self._moving)

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {label: chains.estimate for label, chains in self.chains.items()}

    @property
    def shortfall(self) -> float:
        """About how many times longer the run must be to be useful; 0 if length cannot help."""
        moving = self._moving
        defects = {chains.defect for chains in moving} - {None}
        if defects or not moving:
            return 4.0 if defects == {"stuck"} else 0.0
        needs = [
            (USEFUL_ESS / c.diagnostics[0], MIN_ESS / c.ess, (c.r_hat - 1) / (MAX_R_HAT - 1))
            for c in moving
        ]
        return float(np.nan_to_num(np.max(needs)))

    def __repr__(self) -> str:
        sizes = self.draws["posterior"].sizes
        return f"<Run of {sizes['chain']} × {sizes['draw']} draws, ESS {self.ess_min:.0f}>"
