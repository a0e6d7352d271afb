"""One observed column in PyMC: a normal or a mixture of normals, perhaps censored or weighted."""

from functools import partial, reduce
from typing import Any

import pymc as pm
import pytensor.tensor as pt


def observe(
    name: str,
    value: Any,
    log_weights: list[Any],
    means: list[Any],
    variances: list[Any],
    weight: Any = None,
    **bounds: Any,
) -> None:
    """The lists have one entry a component. `bounds` are pm.Censored's `lower` and `upper`."""
    sds = [pt.sqrt(variance) for variance in variances]
    parameters = *log_weights, *means, *sds, *bounds.values()
    logp, dist = partial(_logp, tuple(bounds)), partial(_mixture, tuple(bounds))
    if weight is not None:
        pm.Potential(name, weight * logp(value, *parameters))
    elif len(means) > 1:
        pm.CustomDist(name, *parameters, dist=dist, logp=logp, observed=value, dims="row")
    elif bounds:
        pm.Censored(
            name, pm.Normal.dist(means[0], sds[0]), **_both(bounds), observed=value, dims="row"
        )
    else:
        pm.Normal(name, means[0], sds[0], observed=value, dims="row")


def _both(bounds: dict[str, Any]) -> dict[str, Any]:
    return {"lower": None, "upper": None} | bounds


def _unpack(
    sides: tuple[str, ...], parameters: tuple[Any, ...]
) -> tuple[list[Any], dict[str, Any]]:
    """A (log weight, mean, sd) for each component, and the bounds."""
    count = (len(parameters) - len(sides)) // 3
    components = [parameters[k : 3 * count : count] for k in range(count)]
    return components, dict(zip(sides, parameters[3 * count :], strict=True))


def _mixture(sides: tuple[str, ...], *parameters_and_size: Any) -> Any:
    components, bounds = _unpack(sides, parameters_and_size[:-1])
    shares = pt.special.softmax(pt.stack([w for w, _, _ in components], axis=-1), axis=-1)
    parts = [pm.Normal.dist(mean, sd) for _, mean, sd in components]
    if bounds:
        parts = [pm.Censored.dist(part, **_both(bounds)) for part in parts]
    return pm.Mixture.dist(shares, parts, size=parameters_and_size[-1])


def _logp(sides: tuple[str, ...], value: Any, *parameters: Any) -> Any:
    """That of `_mixture`, but several times faster: tails are computed only for the limits."""
    components, bounds = _unpack(sides, parameters)
    total = _log_sum([w + pm.Normal.logp(value, mean, sd) for w, mean, sd in components])
    for side, bound in bounds.items():
        tail = pm.Normal.logcdf if side == "lower" else pm.Normal.logccdf
        [rows] = pt.nonzero(pt.eq(value, bound))
        limits = [[pt.broadcast_to(part, value.shape)[rows] for part in one] for one in components]
        total = total[rows].set(
            _log_sum([w + tail(value[rows], mean, sd) for w, mean, sd in limits])
        )
    return total - _log_sum([w for w, _, _ in components])


def _log_sum(terms: list[Any]) -> Any:
    top = reduce(pt.maximum, terms)
    return top + pt.log(sum(pt.exp(term - top) for term in terms)) if len(terms) > 1 else top
