"""What can be said of a model from its PyMC graph alone."""

import logging

import arviz_stats as azs
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from pymc.printing import str_for_dist
from scipy.special import logsumexp

from lecture_models.core.account import Account, fingerprint
from lecture_models.core.draws import make_tree
from lecture_models.core.errors import DataError
from lecture_models.core.problem import Point
from lecture_models.core.scrutiny import LeftOut
from lecture_models.pymc_bridge.flat_model import LARGEST_DETERMINISTIC, is_noisy

_THINNING = 10  # PyMC's replicates are slow, and a tenth of them is enough for a plot


def observed(model: pm.Model) -> dict[str, np.ndarray]:
    values = {rv.name: model.rvs_to_values[rv] for rv in model.observed_RVs}
    return {name: np.asarray(v.eval(mode="FAST_COMPILE")) for name, v in values.items()}


def describe(model: pm.Model, title: str) -> Account:
    data = list(observed(model).values())
    large = [
        v.name
        for v in model.deterministics
        if pt.as_tensor(v, allow_xtensor_conversion=True).size.eval(mode="FAST_COMPILE")
        > LARGEST_DETERMINISTIC
    ]
    noisy = [value.name for value in model.unobserved_value_vars if is_noisy(value)]
    left_out = {
        f"of more than {LARGEST_DETERMINISTIC} numbers": large,
        "with a random term of their own, which pm.sample_posterior_predictive can draw,": noisy,
    }
    return Account(
        title=title,
        rows=len(np.atleast_1d(data[0])) if data else None,
        data_hash=fingerprint(*data) if data else None,
        priors={rv.name: str_for_dist(rv).partition(" ~ ")[2] for rv in model.basic_RVs},
        notes=[
            f"Deterministics {kind} were not recorded: {', '.join(names)}."
            for kind, names in left_out.items()
            if names
        ],
    )


def left_out(model: pm.Model, draws: xr.DataTree) -> LeftOut:
    """Of every observed value, by Pareto-smoothed importance sampling."""
    if not (data := observed(model)):
        raise DataError("The model has no observed variable, so it has no row to leave out.")
    by_name = pm.compute_log_likelihood(
        draws, model=model, extend_inferencedata=False, progressbar=False
    )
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
    if not data or model.potentials or any(rv.name not in points for rv in model.free_RVs):
        return None
    name = next(iter(data))
    free = {rv.name: points[rv.name][np.newaxis, ::_THINNING] for rv in model.free_RVs}
    few = make_tree(free, dims=model.named_vars_to_dims, coords=model.coords)
    log = logging.getLogger("pymc")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        tree = pm.sample_posterior_predictive(
            few, model, var_names=[name], random_seed=rng, progressbar=False
        )
    except NotImplementedError:  # a density with no random method
        return None
    finally:
        log.setLevel(level)
    replicates = tree["posterior_predictive"][name].to_numpy()[0]
    return data[name].ravel(), replicates.reshape(len(replicates), -1)
