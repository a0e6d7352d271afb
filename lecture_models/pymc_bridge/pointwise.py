"""The rows of a PyMC model: their values, densities and replicates."""

import logging

import arviz_stats as azs
import numpy as np
import pymc as pm
import xarray as xr
from arviz_base import dict_to_dataset
from scipy.special import logsumexp

from lecture_models.core.draws import make_tree
from lecture_models.core.errors import DataError
from lecture_models.core.problem import Point
from lecture_models.core.scrutiny import LeftOut
from lecture_models.core.settings import Seed
from lecture_models.pymc_bridge.describe import observed

_THINNING = 10  # PyMC's replicates are slow, and a tenth of them is enough for a plot


def observed_data(model: pm.Model) -> xr.Dataset:
    coords = {dim: list(labels) for dim, labels in model.coords.items() if labels is not None}
    dims = {name: list(dims) for name, dims in model.named_vars_to_dims.items()}
    return dict_to_dataset(observed(model), dims=dims, coords=coords, sample_dims=[])


def has_every_variable(model: pm.Model, posterior: xr.Dataset | Point) -> bool:
    return all(rv.name in posterior for rv in model.free_RVs)


def log_likelihood(model: pm.Model, posterior: xr.Dataset) -> xr.Dataset:
    return pm.compute_log_likelihood(
        _free(model, posterior), model=model, extend_inferencedata=False, progressbar=False
    )


def posterior_predictive(
    model: pm.Model, posterior: xr.Dataset, seed: Seed = 0, names: list[str] | None = None
) -> xr.Dataset | None:
    """None where PyMC cannot draw them, or would ignore a part of the density."""
    if model.potentials:
        return None
    log = logging.getLogger("pymc")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        tree = pm.sample_posterior_predictive(
            _free(model, posterior), model, var_names=names, random_seed=seed, progressbar=False
        )
    except NotImplementedError:  # a density with no random method
        return None
    finally:
        log.setLevel(level)
    return tree["posterior_predictive"].to_dataset()


def left_out(model: pm.Model, draws: xr.DataTree) -> LeftOut:
    """Of every observed value, by Pareto-smoothed importance sampling."""
    if not (data := observed(model)):
        raise DataError("The model has no observed variable, so it has no row to leave out.")
    by_name = log_likelihood(model, draws["posterior"].to_dataset())
    shape = by_name.sizes["chain"], by_name.sizes["draw"], -1
    terms = np.concatenate([by_name[name].to_numpy().reshape(shape) for name in data], axis=-1)
    groups = {
        "posterior": draws["posterior"],
        "log_likelihood": make_tree({"y": terms})["posterior"],
    }
    loo = azs.loo(
        xr.DataTree.from_dict({k: v.to_dataset() for k, v in groups.items()}), pointwise=True
    )
    in_sample = logsumexp(terms, axis=(0, 1)) - np.log(shape[0] * shape[1])
    values = np.concatenate([array.ravel() for array in data.values()])
    return LeftOut(values, loo.elpd_i.to_numpy(), in_sample, loo.pareto_k.to_numpy())


def replicate(
    model: pm.Model, points: Point, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray] | None:
    """The first observed variable, and replicates of it; None where PyMC cannot draw them."""
    data = observed(model)
    if not data or not has_every_variable(model, points):
        return None
    name = next(iter(data))
    free = {rv.name: points[rv.name][np.newaxis, ::_THINNING] for rv in model.free_RVs}
    few = make_tree(free, dims=model.named_vars_to_dims, coords=model.coords)["posterior"]
    if (drawn := posterior_predictive(model, few.to_dataset(), rng, [name])) is None:
        return None
    replicates = drawn[name].to_numpy()[0]
    return data[name].ravel(), replicates.reshape(len(replicates), -1)


def _free(model: pm.Model, posterior: xr.Dataset) -> xr.DataTree:
    """The free variables in their own types, since draws are all kept as floats."""
    free = {rv.name: posterior[rv.name].astype(rv.dtype) for rv in model.free_RVs}
    return xr.DataTree.from_dict({"posterior": xr.Dataset(free)})
