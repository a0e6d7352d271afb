"""The NUTS of the package nutpie, where it is installed."""

import numpy as np
import xarray as xr

from lecture_models.core.errors import DataError
from lecture_models.core.settings import Settings
from lecture_models.pymc_bridge.framed import Framed

TARGET_ACCEPT = 0.9


class Nutpie:
    """It starts near the main mode alone, and keeps the data that it was compiled with."""

    def __init__(self, framed: Framed) -> None:
        try:
            import nutpie
        except ImportError:
            raise DataError("Install the package nutpie, or use the method pymc-nuts.") from None
        self.framed, self._sample = framed, nutpie.sample
        self._compiled = nutpie.compile_pymc_model(framed.model, freeze_model=False)

    def __call__(self, settings: Settings, rng: np.random.Generator) -> xr.DataTree:
        found = self._sample(
            self._compiled,
            draws=settings.draws,
            tune=max(settings.tune, 1),
            chains=settings.chains,
            cores=1,
            seed=int(rng.integers(1, 2**53)),
            target_accept=TARGET_ACCEPT,
            save_warmup=False,
            progress_bar=False,
        )
        if found["posterior"].sizes["draw"] < settings.draws:  # it swallows Ctrl-C
            raise KeyboardInterrupt
        stats = found["sample_stats"].to_dataset()
        tree = self.framed.to_tree(
            found["posterior"]["z"].to_numpy(), stats["mean_tree_accept"].mean()
        )
        tree["sample_stats"] = stats[["diverging", "mean_tree_accept", "n_steps"]].drop_attrs()
        return tree
