"""Our Metropolis and slice kernels, compiled against a PyMC model's own log density."""

import numpy as np
import xarray as xr

from lecture_models.core.settings import Settings
from lecture_models.pymc_bridge.flat_model import FlatModel
from lecture_models.samplers.compiled import adaptive_metropolis, adaptive_slice


class CompiledKernel:
    """A sampler that runs the "Metropolis" or the "Slice" kernel on a model."""

    def __init__(self, flat: FlatModel, name: str) -> None:
        self.flat, self.name = flat, name
        self(Settings(draws=1, tune=30, chains=1), np.random.default_rng(0))  # compiles

    def __call__(self, settings: Settings, rng: np.random.Generator) -> xr.DataTree:
        log_density, args = self.flat.log_density()
        starts = self.flat.starts(settings.chains, lambda x: log_density(x, *args) > -np.inf, rng)
        run = log_density, args, starts, settings, rng, self.flat.shape
        if self.name == "Slice":
            return self.flat.to_tree(adaptive_slice(*run))
        return self.flat.to_tree(*adaptive_metropolis(*run))
