"""PyMC's stock step methods, unchanged, driven by a short loop.

`pm.sample` would start every chain at one unchecked point, swallow Ctrl-C and return the short
trace as if it were whole, and compile the model again for every run.
"""

import numpy as np
import pymc as pm
import xarray as xr

from lecture_models.core.draws import make_tree
from lecture_models.core.settings import Settings
from lecture_models.pymc_bridge.flat_model import FlatModel
from lecture_models.pymc_bridge.stand_in import StandIn

_STEP_FALL = 2.0  # in log density: a normal's at 2 sd, which is about the best step
_LONGEST_STEP = 2**56  # a chain must stay well within 64-bit integers


class StockStep:
    """A sampler that runs one of `pm.Metropolis`, `pm.Slice` and `pm.NUTS` on a model."""

    def __init__(self, flat: FlatModel, name: str) -> None:
        self.flat, self._stand_in = flat, None
        # Blocked, Metropolis and Slice still move one element at a time.
        if name == "NUTS" or flat.discrete:
            self.step = getattr(pm, name)(model=flat.model, initial_point=flat.point, blocked=True)
        else:
            self._stand_in = StandIn(flat.log_density_at, len(flat.start))
            self.step = self._stand_in.step(getattr(pm, name))
        self.untuned = self.step.sampling_state
        self.is_valid(flat.start)  # Numba compiles at the first call

    def is_valid(self, x: np.ndarray) -> bool:
        """Ask the function that the step has compiled already."""
        match self.step:
            case pm.Metropolis():
                near = x + np.where(self.flat.is_discrete, 0, 1e-9).astype(x.dtype)
                return bool(np.isfinite(self.step.delta_logp(x, near)))
            case pm.Slice():
                return bool(np.isfinite(self.step.logp(x)))
        return bool(np.isfinite(self.step._logp_dlogp_func([x], extra_vars={})[0]))

    def _scales(self) -> np.ndarray:
        """The length of Metropolis's first steps in each element.

        A discrete variable has no transform to bring it to a scale of 1, and tuning gains at most
        a factor of ten in 100 steps. So its step is doubled until the density falls on both sides.
        """
        start = self.flat.start
        scales = np.ones(len(start))
        for i in np.flatnonzero(self.flat.is_discrete):
            move = np.zeros_like(start)
            move[i] = 1
            while move[i] < _LONGEST_STEP and any(
                self.step.delta_logp(x, start) > -_STEP_FALL for x in (start + move, start - move)
            ):
                move[i] *= 2
            scales[i] = move[i]
        return scales

    @np.errstate(all="ignore")  # a divergent trajectory overflows, and is counted
    def __call__(self, settings: Settings, rng: np.random.Generator) -> xr.DataTree:
        if self._stand_in:
            self._stand_in.forget()
        scales = self._scales()
        starts = self.flat.starts(settings.chains, self.is_valid, rng, scales)
        vectors = np.empty((settings.chains, settings.draws, starts.shape[1]))
        names = [name for name in self.step.stats_dtypes_shapes if name in _KEPT_STATS]
        stats = {name: np.empty(vectors.shape[:2]) for name in names}
        length = settings.tune + settings.draws
        for chain, stream in enumerate(rng.spawn(settings.chains)):
            self.step.sampling_state = self.untuned
            self.step.setup_chain(stream, settings.tune, settings.draws)
            if self.flat.discrete:
                self.step.scaling = scales
            point = {"x": starts[chain]} if self._stand_in else self.flat.to_point(starts[chain])
            for draw in range(-settings.tune, settings.draws):
                if draw == 0:
                    self.step.stop_tuning()
                point, [step_stats] = self.step.step(point)
                if draw >= 0:
                    vectors[chain, draw] = self.flat.to_vector(point)
                    for name in names:
                        stats[name][chain, draw] = step_stats[name]
                if draw % 100 == 0:
                    settings.progress((chain + (draw + settings.tune) / length) / settings.chains)
        accepted = stats.get("accepted", stats.get("mean_tree_accept"))
        tree = self.flat.to_tree(vectors, None if accepted is None else accepted.mean())
        tree["sample_stats"] = make_tree(stats)["posterior"].to_dataset()
        if "diverging" in stats:  # ArviZ has its own name for the one, and the other is a mask
            tree["sample_stats"] = tree["sample_stats"].to_dataset().rename(tree_size="n_steps")
            tree["sample_stats/diverging"] = tree["sample_stats/diverging"].astype(bool)
        return tree


_KEPT_STATS = {"accepted", "scaling", "nstep_in", "nstep_out"}
_KEPT_STATS |= {"mean_tree_accept", "diverging", "tree_size"}
