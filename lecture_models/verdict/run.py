"""One method's draws, diagnosed."""

from __future__ import annotations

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
        the labels `discrete`. So any other number that is constant or whole is a function of the
        rest, such as a correlation's diagonal or an indicator, and is skipped: it would look stuck.
        """
        scalars = {k: v for k, v in scalar_draws(tree, variables).items() if k not in constants}
        if from_graph and tree["posterior"].sizes["chain"] > 1:
            scalars = {
                k: v for k, v in scalars.items() if k in discrete or _is_continuous(v)
            } or scalars
        run = cls(tree, {label: Chains(values) for label, values in scalars.items()})
        _ = run.ess_min  # now, in the process that sampled
        return run

    def given(self, exact: Exact) -> Run:
        """Diagnosed as discrete wherever the exact answer is."""
        return Run(self.draws, {k: chains.given(exact.get(k)) for k, chains in self.chains.items()})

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
    def r_hat_max(self) -> float:
        return float(np.max([chains.r_hat for chains in self.chains.values()], initial=0))

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {label: chains.estimate for label, chains in self.chains.items()}

    @property
    def shortfall(self) -> float:
        """About how many times longer the run must be to be useful; 0 if length cannot help."""
        defects = {chains.defect for chains in self.chains.values()} - {None}
        if defects or not self.chains:
            return 4.0 if defects == {"stuck"} else 0.0
        tail_ess = np.min([chains.ess for chains in self.chains.values()])
        needs = (
            USEFUL_ESS / self.ess_min,
            MIN_ESS / tail_ess,
            (self.r_hat_max - 1) / (MAX_R_HAT - 1),
        )
        return float(np.nan_to_num(np.max(needs)))

    def __repr__(self) -> str:
        sizes = self.draws["posterior"].sizes
        return f"<Run of {sizes['chain']} × {sizes['draw']} draws, ESS {self.ess_min:.0f}>"


def _is_continuous(values: np.ndarray) -> bool:
    constant = np.ptp(values) <= 1e-14 * abs(values.flat[0])
    return not (constant or ((values % 1 == 0) & (np.abs(values) < 1e12)).all())
