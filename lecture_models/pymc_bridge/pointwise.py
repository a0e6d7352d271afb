"""ArviZ's groups for the observed variables of a PyMC model."""

import logging

import pymc as pm
import xarray as xr
from arviz_base import dict_to_dataset

from lecture_models.pymc_bridge.describe import observed


def observed_data(model: pm.Model) -> xr.Dataset:
    coords = {dim: list(labels) for dim, labels in model.coords.items() if labels is not None}
    dims = {name: list(dims) for name, dims in model.named_vars_to_dims.items()}
    return dict_to_dataset(observed(model), dims=dims, coords=coords, sample_dims=[])


def has_every_variable(model: pm.Model, posterior: xr.Dataset) -> bool:
    return all(rv.name in posterior for rv in model.free_RVs)


def log_likelihood(model: pm.Model, posterior: xr.Dataset) -> xr.Dataset:
    return pm.compute_log_likelihood(
        _free(model, posterior), model=model, extend_inferencedata=False, progressbar=False
    )


def posterior_predictive(model: pm.Model, posterior: xr.Dataset) -> xr.Dataset | None:
    """None where PyMC cannot draw them, or would ignore a part of the density."""
    if model.potentials:
        return None
    log = logging.getLogger("pymc")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        tree = pm.sample_posterior_predictive(
            _free(model, posterior), model, random_seed=0, progressbar=False
        )
    except NotImplementedError:  # a density with no random method
        return None
    finally:
        log.setLevel(level)
    return tree["posterior_predictive"].to_dataset()


def _free(model: pm.Model, posterior: xr.Dataset) -> xr.DataTree:
    """The free variables in their own types, since draws are all kept as floats."""
    free = {rv.name: posterior[rv.name].astype(rv.dtype) for rv in model.free_RVs}
    return xr.DataTree.from_dict({"posterior": xr.Dataset(free)})
