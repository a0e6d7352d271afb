"""What can be said of a model from its PyMC graph alone."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.printing import str_for_dist

from lecture_models.core.account import Account, fingerprint
from lecture_models.pymc_bridge.flat_model import LARGEST_DETERMINISTIC, is_noisy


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
