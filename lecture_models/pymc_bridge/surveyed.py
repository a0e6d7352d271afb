"""A user's model with the geometry that the factories have: its modes, centre and shape."""

from contextlib import suppress
from functools import cached_property
from itertools import cycle, islice
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from pymc.initial_point import make_initial_point_fn
from pytensor.gradient import NullTypeGradError
from pytensor.graph.replace import graph_replace

from lecture_models.core.draws import scalar_draws
from lecture_models.pymc_bridge.climbing import by_climbing, is_nearly_normal
from lecture_models.pymc_bridge.flat_model import FlatModel
from lecture_models.pymc_bridge.regions import Region, shares, visits
from lecture_models.pymc_bridge.walking import by_walking

FEW = 10
"""Up to this many parameters, methods that need no gradient are the quicker."""
MOST_WALKED, MOST_CLIMBED = 40, 1000
"""Larger models are not searched."""
_WALKS, _CLIMBS = 16, 6  # starts of each kind: from the prior, and far and wide
_SEED = 0x50B7_E111
_REAL_SHARE, _TOO_SELDOM = 0.01, 20


class Surveyed(FlatModel):
    """A discrete variable is a real number here, which the density rounds.

    That leaves its probabilities as they are, and lets any method without a gradient move it.
    """

    def __init__(self, model: pm.Model) -> None:
        super().__init__(model)
        self._survey()

    def take_data(self, other: pm.Model) -> bool:
        if same := super().take_data(other):
            self._survey()
        return same

    def _of_vector(self, outputs: list[Any]) -> tuple[list[Any], Any]:
        graphs, joined = super()._of_vector(outputs)
        if not self.discrete:
            return graphs, joined
        vector = pt.vector(shape=self.start.shape, dtype="float64")
        rounded = pt.switch(self.is_discrete, pt.floor(vector + 0.5), vector).astype(joined.dtype)
        return graph_replace(graphs, {joined: rounded}, strict=False), vector

    def log_density_graph(self) -> tuple[Any, Any]:
        if not self.discrete:
            return super().log_density_graph()
        # A discrete value that its prior rules out may be an index, so it must go no further.
        priors = self.model.logp([self.model[name] for name in self.discrete])
        (prior, whole), vector = self._of_vector([priors, self.model.logp()])
        given = vector.type()
        is_possible = graph_replace(prior, {vector: given}) > -np.inf
        safe = pt.switch(is_possible, given, self.start)
        return pt.switch(is_possible, graph_replace(whole, {vector: safe}), -np.inf), given

    @cached_property
    def has_gradient(self) -> bool:
        with suppress(NotImplementedError, NullTypeGradError):
            return not self.discrete and self.model.dlogp() is not None
        return False

    @cached_property
    def _with_gradient(self) -> Any:
        function = self.model.logp_dlogp_function(ravel_inputs=True, initial_point=self.point)
        return lambda x: function([x], extra_vars={})

    def _survey(self) -> None:
        """The search has a seed of its own, so that it is the same for every method."""
        self.start = self.start.astype(float)
        self.regions: list[Region] = []
        self.shape = None
        size, rng = len(self.start), np.random.default_rng(_SEED)
        with np.errstate(all="ignore"):
            if FEW < size <= MOST_CLIMBED and self.has_gradient:
                density = self._with_gradient
                starts = self._far_starts(_CLIMBS, lambda x: np.isfinite(density(x)[0]), rng)
                self.regions = by_climbing(density, starts)
                if self.regions and is_nearly_normal(density, self.regions[0], rng):
                    self.shape = self.regions[0].shape
            elif size <= MOST_WALKED:
                density, args = self.log_density()
                starts = self._far_starts(_WALKS, lambda x: density(x, *args) > -np.inf, rng)
                self.regions = by_walking(density, args, starts, rng)
                self.shape = self.regions[0].shape if self.regions else None

    def _far_starts(self, count: int, is_valid: Any, rng: np.random.Generator) -> np.ndarray:
        """One near PyMC's own, and others from the prior and from far and wide."""
        reach = np.geomspace(2, 200, count)[:, np.newaxis]
        wide = self.start + reach * rng.normal(size=(count, len(self.start)))
        wide = np.where(self._is_bounded, self.start + np.clip(wide - self.start, -5, 5), wide)
        from_prior: list[np.ndarray] = []
        with suppress(NotImplementedError):  # a prior with no random method
            draws = (self._prior_draw(int(seed)) for seed in rng.integers(2**31, size=count))
            from_prior = [self.to_vector({k: draw[k] for k in self.point}) for draw in draws]
        far = (x.astype(float) for x in (*from_prior, *wide))
        valid = [x for x in far if np.isfinite(x).all() and is_valid(x)]
        if valid and not is_valid(self.start):
            self.start = valid[0]
        return np.array([*super().starts(1, is_valid, rng), *valid])

    @cached_property
    def _is_bounded(self) -> np.ndarray:
        """Where the vector is a logarithm or a logit, and so a few units are already far."""
        model = self.model
        moved = {
            model.rvs_to_values[rv].name for rv in model.free_RVs if model.rvs_to_transforms[rv]
        }
        return self.to_vector({k: np.full(v.shape, k in moved) for k, v in self.point.items()})

    @cached_property
    def _prior_draw(self) -> Any:
        """Flat priors stay at their start."""
        flat = pm.Flat.rv_type, pm.HalfFlat.rv_type
        drawn = {rv: "prior" for rv in self.model.free_RVs if not isinstance(rv.owner.op, flat)}
        return make_initial_point_fn(model=self.model, overrides=drawn)

    def starts(
        self, chains: int, is_valid: Any, rng: np.random.Generator, scales: np.ndarray | float = 1.0
    ) -> np.ndarray:
        """In each mode in turn, so that R-hat shows whether the chains can pass between them."""
        if self.shape is None and len(self.regions) < 2:
            return super().starts(chains, is_valid, rng)
        starts = []
        for region in islice(cycle(self.regions), chains):
            centre, spread = region.shape.centre, region.shape.starts(12, rng)
            nearer = centre + (spread - centre) * np.geomspace(1, 0.03, len(spread))[:, np.newaxis]
            start = next(filter(is_valid, nearer), None)
            starts.append(super().starts(1, is_valid, rng)[0] if start is None else start)
        return np.array(starts)

    def to_tree(self, vectors: np.ndarray, acceptance_rate: float | None = None) -> xr.DataTree:
        tree = super().to_tree(vectors, acceptance_rate)
        if len(self.regions) > 1:
            tree.attrs["mode_shares"] = visits(self.regions, np.concatenate(vectors))
        return tree

    def missed(self, tree: xr.DataTree) -> str | None:
        """In words, a mode of real mass that this run visits far too seldom."""
        if (seen := tree.attrs.get("mode_shares")) is None:
            return None
        for region, due, share in zip(self.regions, shares(self.regions), seen, strict=True):
            if due >= _REAL_SHARE and share < due / _TOO_SELDOM:
                return (
                    f"misses a mode near {self._place(region)}, with very roughly {due:.0%} of the "
                    "mass. Rule it out with a prior or an ordering, or use a sampler for several "
                    "modes, such as pm.sample_smc."
                )
        return None

    def _place(self, region: Region) -> str:
        tree = super().to_tree(region.shape.centre[np.newaxis, np.newaxis])
        values = islice(scalar_draws(tree).items(), 4)
        return ", ".join(f"{label} = {value.item():.3g}" for label, value in values)
