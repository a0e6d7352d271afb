"""A row's likelihood in PyMC: a mixture of normals, perhaps censored or selected."""

from functools import reduce
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from lecture_models.models.intrinsic_scatter.data.readings import LOWER_LIMIT, UPPER_LIMIT
from lecture_models.models.intrinsic_scatter.data.terms import Terms
from lecture_models.models.intrinsic_scatter.factory.data import Data
from lecture_models.models.intrinsic_scatter.factory.true_x import Component
from lecture_models.pymc_bridge.wrapper import Wrapper, WrapperRV

_SELECTION_POINTS = 9  # of the Gauss-Hermite rule over the line at a row's true x


def observe(rows: Data, components: list[Component], *, is_normal: bool) -> None:
    """y as an observed variable: drawn given x, with a density that includes a noisy x's."""
    if is_normal:
        [(_, mean, variance)] = components
        pm.Normal("y", mean, pt.sqrt(variance), observed=rows.y, dims="row")
        return
    side = rows.side if rows.rows.censored else pt.zeros_like(rows.y)
    numbers = [number for component in components for number in component]
    draws = _censored_mixture(rows.y, side, components)
    _CensoredMixture("y", draws, rows.y, side, *numbers, observed=rows.y, dims="row")


def _censored_mixture(threshold: Any, side: Any, components: list[Component]) -> Any:
    """PyMC's own distribution, for drawing replicates."""
    lower = pt.where(pt.eq(side, UPPER_LIMIT), threshold, -np.inf)
    upper = pt.where(pt.eq(side, LOWER_LIMIT), threshold, np.inf)
    parts = [pm.Normal.dist(c.mean, pt.sqrt(c.variance), shape=side.shape) for c in components]
    parts = [pm.Censored.dist(part, lower, upper) for part in parts]
    if len(parts) == 1:
        return parts[0]
    shares = pt.special.softmax(pt.stack([c.log_weight for c in components], axis=-1), axis=-1)
    return pm.Mixture.dist(shares, parts, shape=side.shape)


class CensoredMixtureRV(WrapperRV):
    _print_name = "CensoredMixture", r"\operatorname{CensoredMixture}"


class _CensoredMixture(Wrapper):
    rv_type = CensoredMixtureRV

    def logp(value: Any, draws: Any, threshold: Any, side: Any, *numbers: Any) -> Any:
        """A value that has been changed to the near side of its threshold is a detection."""
        components = [Component(*numbers[k : k + 3]) for k in range(0, len(numbers), 3)]
        return _log_density(value, side * (side * (value - threshold) >= 0), components)


def log_density(rows: Data, components: list[Component]) -> Any:
    """A faint flux has a term like a limit's, even in a table with no limits."""
    return _log_density(rows.y, rows.side if rows.rows.censored else None, components)


def _log_density(value: Any, side: Any, components: list[Component]) -> Any:
    """Several times faster than PyMC's own, since it computes only the limits' tails."""
    normals = [(w, mean, pt.sqrt(variance)) for w, mean, variance in components]
    total = _log_sum([w + pm.Normal.logp(value, mean, sd) for w, mean, sd in normals])
    if side is None:
        return total
    [rows] = pt.nonzero(side)
    limits = [[pt.broadcast_to(part, value.shape)[rows] for part in one] for one in normals]
    beyond = [(w, side[rows] * (mean - value[rows]) / sd) for w, mean, sd in limits]
    return total[rows].set(_log_sum([w + pm.Normal.logcdf(z, 0.0, 1.0) for w, z in beyond]))


def selected(
    components: list[Component], rows: Data, variance: Any, *, is_noisy: bool
) -> list[Component]:
    """Weight each by 1 / P(selected | the line at the true x), averaged over that given the row."""
    *steps, least, side = rows.chance
    points, weights = np.polynomial.hermite_e.hermegauss(_SELECTION_POINTS if is_noisy else 1)

    def chance_at(line: Any) -> Any:
        return least + sum(
            weight * pm.math.invprobit(side * (line - threshold) / pt.sqrt(variance + of_step))
            for weight, threshold, of_step in zip(*steps, strict=True)
        )

    def log_boost(component: Component) -> Any:
        line, sd = component.mean, 0.0
        if is_noisy:
            before = pt.maximum(component.variance - variance - rows.y_var, 1e-300)
            precision = pt.eq(rows.side, 0) / (variance + rows.y_var)  # a faint row says little
            after = before / (1 + before * precision)
            line, sd = line + after * precision * (rows.y - line), pt.sqrt(after)
        shares = zip(weights / weights.sum(), points, strict=True)
        return pt.log(sum(share / chance_at(line + sd * z) for share, z in shares))

    return [c._replace(log_weight=c.log_weight + log_boost(c)) for c in components]


def by_row(log_terms: Any, terms: Terms) -> Any:
    """Add up the terms of each row."""
    if len(terms.counts) == len(terms.log_weight):
        return log_terms
    log_terms = log_terms + pm.Data("term_log_weight", terms.log_weight, dims="row")
    owner = pm.Data("term_owner", terms.owner, dims="row")
    # Taken relative to a row's broadest term, none of the others can be large enough to overflow.
    breadth = terms.data.y_var + terms.data.x_var.sum(axis=1) + np.where(terms.data.side, np.inf, 0)
    in_order = np.lexsort([breadth, terms.owner])
    top = log_terms[pm.Data("broadest_term", in_order[terms.lasts])]
    ratios = pt.exp(pt.minimum(log_terms - top[owner], 600))
    return top + pt.log(pt.zeros_like(top)[owner].inc(ratios))


def _log_sum(terms: list[Any]) -> Any:
    top = reduce(pt.maximum, terms)
    return top + pt.log(sum(pt.exp(term - top) for term in terms)) if len(terms) > 1 else top
