"""The posterior by quadrature."""

from dataclasses import replace

import numpy as np

from lecture_models.core.marginals import Tabulated
from lecture_models.core.problem import Exact
from lecture_models.models.intrinsic_scatter.by_hand.grid import by_grid, has_grid
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.by_hand.sobol import by_sobol
from lecture_models.models.intrinsic_scatter.spec.spec import Spec


def marginals(posterior: Posterior) -> Exact | None:
    """Quantiles good to 0.01 sd (at two standard errors, if by Sobol' points), or else None."""
    found = by_grid(posterior, step=1.0) if has_grid(posterior) else by_sobol(posterior)
    return None if found is None else _without_missing_moments(posterior.spec, found)


def rough_marginals(posterior: Posterior) -> Exact:
    """Quickly, and well enough to see what another prior does."""
    if has_grid(posterior):
        return by_grid(posterior, step=1.0)
    return by_sobol(posterior, rough=True) or {}


def method(posterior: Posterior) -> str:
    if has_grid(posterior):
        return "a grid over the scatter and the priors' precisions, which sees every mode"
    return (
        "quasi-Monte Carlo quadrature around the modes found. It integrates the density that the "
        "hand-written samplers draw from, and so is independent only of PyMC's"
    )


def _without_missing_moments(spec: Spec, found: dict[str, Tabulated]) -> Exact:
    """With very few rows a mean or an sd can be infinite, and a finite sum would hide that."""
    decays = dict(zip(spec.line.labels, [spec.intercept_decay, *spec.slope_decays], strict=True))
    decays["scatter"] = spec.scatter_decay
    for name in found.keys() & decays.keys():
        mean, sd = found[name].moments
        moments = mean if decays[name] > 2 else np.nan, sd if decays[name] > 3 else np.inf
        found[name] = replace(found[name], moments=moments)
    return found
