"""Whether the scatter is measured, or only bounded from above."""

from dataclasses import replace

import numpy as np

from lecture_models.models.intrinsic_scatter.by_hand.modes import climb
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.spec.assembly import with_default_priors
from lecture_models.models.intrinsic_scatter.spec.priors import Flat
from lecture_models.models.intrinsic_scatter.spec.scatter import Scatter
from lecture_models.samplers.compiled import Ellipsoid

DETECTED = 2.0
"""Scatter is detected if it raises the log likelihood by this much: two standard deviations."""
_NEXT_TO_NONE = 10.0  # in the log, below the sd of a typical residual


def scatter_is_a_limit(posterior: Posterior) -> bool:
    """Compare the likelihood with scatter and with next to none, all else integrated out.

    Integrating, by Laplace's method, allows for the fitted coefficients as REML does.
    """
    if posterior.spec.scatter.constants:
        return False
    typical = np.log(posterior.spec.scaled.residual_variance) / 2
    usual = with_default_priors(posterior.spec)
    usual = replace(usual, scatter=Scatter(usual.scatter.prior))  # theta then holds its plain log
    fitted = posterior.under(usual)
    flat = replace(usual, line=usual.line.flat(), scatter=Scatter(Flat()))
    # The climbs may be on a subset. Their heights are the rows' own, as no subset holds near zero.
    quick, whole = (Posterior(flat.with_rows_of(one.spec)) for one in (fitted.working, posterior))
    guide, log_density = quick.log_density, whole.log_density
    [entry], mode = whole.parameters.entries("scatter"), fitted.modes[0].ellipsoid
    centre, held = mode.holding(entry)
    rest = np.arange(len(centre)) != entry

    def log_likelihood(log_scatter: float) -> float:
        peak = Ellipsoid(np.where(rest, centre, log_scatter), held)
        if rest.any():
            peak = climb(guide, peak).ellipsoid
        height = log_density(peak.centre[np.newaxis])[0]
        return height - log_scatter + np.linalg.slogdet(peak.factor[rest])[1]

    sd = np.linalg.norm(mode.factor[entry])
    best = max(map(log_likelihood, (centre[entry], centre[entry] - sd / 2, typical)))
    return bool(best - log_likelihood(typical - _NEXT_TO_NONE) < DETECTED)
