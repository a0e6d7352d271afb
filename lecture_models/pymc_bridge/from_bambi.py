"""The PyMC model within a Bambi model."""

from contextlib import ExitStack
from copy import copy
from typing import Any

import pymc as pm
import pytensor.tensor as pt


def from_bambi(given: Any) -> pm.Model:
    """Bambi samples an intercept at the mean predictors, and reports it at zero. Both are kept."""
    own, parts = copy(given), given.conditional_parameters
    centred = [k for k, part in parts.items() if part.intercept_term and part.common_terms]
    names = {k: _name(parts[k].intercept_term) for k in centred if given.center_predictors}
    with ExitStack() as stack:  # the copy shares its terms with the user's model
        for key, name in names.items():
            term = parts[key].intercept_term
            stack.callback(setattr, term, "__dict__", dict(vars(term)))
            term.alias = f"{name}_centered"
        own.build()
    with own.backend.model as model:
        for key, name in names.items():
            at_mean = model[f"{name}_centered"]
            means = own.backend.distributional_components[key].design_matrix_without_intercept.mean(
                0
            )
            each = (model[_name(term)] for term in parts[key].common_terms.values())
            slopes = pt.concatenate([slope.reshape((-1, at_mean.size)) for slope in each])
            at_zero = at_mean - (means @ slopes).reshape(at_mean.shape)
            pm.Deterministic(name, at_zero, dims=model.named_vars_to_dims.get(at_mean.name))
    return model


def _name(term: Any) -> str:
    return term.alias or term.name
