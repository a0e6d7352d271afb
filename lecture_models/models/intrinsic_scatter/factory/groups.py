"""The likelihood of each group, with what its rows share integrated out.

A group's offset, and the part of its mean true x that stays unknown, act together as one standard
normal z times a loading for each row.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from lecture_models.models.intrinsic_scatter.factory.data import Data, weights
from lecture_models.models.intrinsic_scatter.factory.priors import Variables
from lecture_models.models.intrinsic_scatter.factory.true_x import GivenX
from lecture_models.models.intrinsic_scatter.spec.groups import Groups
from lecture_models.models.intrinsic_scatter.spec.population import Population


def by_group(
    groups: Groups, population: Population | None, variables: Variables, rows: Data, y: GivenX
) -> Any:
    assert rows.rows.groups is not None
    levels, first, codes = np.unique(rows.rows.groups.codes, return_index=True, return_inverse=True)
    member, scales = (
        pm.Data("group", codes, dims="row"),
        pm.Data("group_scale", groups.scales[levels]),
    )

    def total(terms: Any) -> Any:
        return pt.zeros_like(scales)[member].inc(terms)

    [group_scatter], [(log_x, mean, variance)] = (
        map(variables.declare, groups.parameters),
        y.components,
    )
    loading, log_likelihood = group_scatter * scales[member], 0.0
    if population:
        model = pm.modelcontext(None)
        [x], [[x_var, xy_cov], _], [slope] = rows.x, rows.error_covariance, y.line.slopes
        between, within = (
            variables.declare(population.parameters[-1])[0] ** 2,
            model["x_sd"][0] ** 2,
        )
        of_x = within + x_var
        unknown = 1 / (1 / between + total(1 / of_x))
        apart = unknown * total(
            (x - model["x_mean"][0]) / of_x
        )  # the group's mean less the whole's
        log_likelihood = total(log_x) + (pt.log(unknown / between) + apart**2 / unknown) / 2
        effect = slope - (slope * within + xy_cov) / of_x
        mean, loading = (
            mean + effect * apart[member],
            pt.sqrt(loading**2 + effect**2 * unknown[member]),
        )

    seen = pt.eq(rows.side, 0) if rows.rows.censored else 1.0
    z_variance = 1 / (1 + total(seen * loading**2 / variance))
    z_mean = z_variance * total(seen * loading * (rows.y - mean) / variance)
    at_z_mean = pm.Normal.logp(rows.y, mean + loading * z_mean[member], pt.sqrt(variance))
    log_likelihood += total(seen * at_z_mean) + (pt.log(z_variance) - z_mean**2) / 2

    if rows.rows.censored:
        limits = np.flatnonzero(rows.rows.side)
        limited, place = np.unique(codes[limits], return_inverse=True)
        limits, limited, place = map(
            pm.Data, ["limits", "limited", "limit_group"], [limits, limited, place], strict=True
        )
        points, log_weights = map(
            pm.Data, ["offset_grid", "offset_log_weight"], groups.grid, strict=True
        )
        unit = rows.side / pt.sqrt(variance)
        centre = (unit * (mean + loading * z_mean[member] - rows.y))[limits, None]
        spread = (unit * loading * pt.sqrt(z_variance)[member])[limits, None]
        beyond = pm.Normal.logcdf(centre + spread * points, 0.0, 1.0)
        on_grid = pt.zeros((limited.shape[0], points.shape[0]))[place].inc(beyond)
        log_likelihood = log_likelihood[limited].inc(pt.logsumexp(on_grid + log_weights, axis=1))
    return weights(rows.rows.weight[first]) * log_likelihood
