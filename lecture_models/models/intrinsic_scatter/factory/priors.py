"""Each prior's twin in PyMC, as a free variable whose posterior is whitened."""

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from lecture_models.core.problem import Point
from lecture_models.models.intrinsic_scatter.spec import priors
from lecture_models.models.intrinsic_scatter.spec.part import Parameter
from lecture_models.pymc_bridge.transforms import Geometry, Whiten, WhitenBentLog, WhitenLog
from lecture_models.pymc_bridge.whitening import as_tensors, whitened

TWINS: dict[type[priors.Prior], Callable[..., Any]] = {
    priors.Cauchy: pm.Cauchy.dist,
    priors.Normal: pm.Normal.dist,
    priors.HalfCauchy: pm.HalfCauchy.dist,
    priors.HalfNormal: pm.HalfNormal.dist,
    priors.Flat: pm.Flat.dist,
    priors.Gamma: lambda k, scale, **options: pm.Gamma.dist(k, 1 / scale, **options),
    priors.InvGammaOnSquare: pm.InverseGamma.dist,
}
"""Each takes the prior's fields in order."""


@dataclass(frozen=True)
class Variables:
    """Declares the current model's variables. `outline` is a few points that span the posterior.

    It sets where the chains start and how they move, and so cannot change the posterior.
    """

    outline: Point
    shared: bool
    inflation: Any = None
    """A row's variance over its usual value. Spreads that follow it leave no funnel to sample."""
    earlier: dict[str, Any] | None = None
    """The variables declared so far, if each new one is to be whitened given them all."""

    def numbers(self, *arrays: Any) -> list[Any]:
        return as_tensors(*arrays, shared=self.shared)

    def declare(
        self, parameter: Parameter, shift: Any = None, given: Mapping[str, Any] | None = None
    ) -> Any:
        """A parameter whose priors are of one family.

        `shift` is added to a Cauchy's location. It is whitened `given` some more variables.
        """
        name, stated, dims, positive, resolution = parameter
        shape = (len(stated),) if dims else ()
        fields = [np.reshape(one, shape) for one in zip(*map(astuple, stated), strict=True)]
        if isinstance(stated[0], priors.Fixed):
            return pm.Data(name, fields[0], shape=shape, dims=dims or None)

        is_positive = positive or stated[0].positive
        transform = WhitenBentLog() if resolution else WhitenLog() if is_positive else Whiten()
        points = transform.link(self.outline[name], resolution)
        geometry = self._geometry(points, resolution, {**(self.earlier or {}), **(given or {})})
        numbers = self.numbers(*fields) if fields else []
        if self.inflation is not None and not is_positive:
            scales = [prior.width for prior in stated]
            geometry = self._inflated(geometry, *self.numbers(np.reshape(scales, shape)))
        if shift is not None:
            numbers[0] += shift
        prior = TWINS[type(stated[0])](*numbers, shape=shape)
        if positive and not stated[0].positive:
            is_flat = isinstance(stated[0], priors.Flat)
            prior = pm.HalfFlat.dist(shape=shape) if is_flat else pm.Truncated.dist(prior, lower=0)
        variable = whitened(name, prior, geometry, transform, dims=dims or None)
        if self.earlier is not None:
            self.earlier[name] = variable
        return variable

    def _inflated(self, geometry: Geometry, prior_scale: Any) -> Geometry:
        """The data's share of the precision falls with the inflation, and the prior's stays."""
        factor = geometry.factor
        variance = (factor**2).sum(axis=1) if factor.ndim else factor**2
        from_prior = pt.minimum(variance / prior_scale**2, 1)
        stretch = ((1 - from_prior) / self.inflation + from_prior) ** -0.5
        return geometry._replace(
            factor=stretch[:, None] * factor if factor.ndim else stretch * factor
        )

    def _geometry(self, points: np.ndarray, anchor: float, given: Mapping[str, Any]) -> Geometry:
        """About the points' regression on the `given` variables, some of which may be fixed."""
        centre = points.mean(axis=0)
        if not given:
            return Geometry(*self.numbers(centre, _spread(points - centre), anchor))
        others = np.column_stack([self.outline[name] for name in given])
        mean, is_free = others.mean(axis=0), np.ptp(others, axis=0) > 0
        sizes = np.where(is_free, np.abs(others - mean).max(axis=0), np.inf)
        gains = np.linalg.lstsq((others - mean) / sizes, points - centre)[0].T / sizes
        spread = _spread(points - centre - (others - mean) @ gains.T)
        centre, spread, mean, gains, anchor = self.numbers(centre, spread, mean, gains, anchor)
        variables = pt.concatenate([pt.atleast_1d(variable) for variable in given.values()])
        return Geometry(centre + (gains * (variables - mean)).sum(axis=-1), spread, anchor)


def _spread(deviations: np.ndarray) -> np.ndarray:
    """The sd of a scalar, or a vector's Cholesky factor, without squaring its condition number."""
    if deviations.ndim == 1:
        return deviations.std()
    upper = np.linalg.qr(deviations / np.sqrt(len(deviations)), mode="r")
    return upper.T * np.sign(upper.diagonal())
