"""The population that the true x come from, when the measured x have errors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lecture_models.core.draws import label
from lecture_models.core.errors import DataError, require_count
from lecture_models.models.intrinsic_scatter.data.cell_fit import FAINT
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.data.scaled import Scaled
from lecture_models.models.intrinsic_scatter.data.terms import Terms, expand
from lecture_models.models.intrinsic_scatter.spec.errors import Errors
from lecture_models.models.intrinsic_scatter.spec.line import WIDTH
from lecture_models.models.intrinsic_scatter.spec.mixture import Mixture, fit_mixture, one_normal
from lecture_models.models.intrinsic_scatter.spec.part import Parameter, Part, Truth, Words
from lecture_models.models.intrinsic_scatter.spec.priors import Gamma, HalfNormal, Normal
from lecture_models.models.intrinsic_scatter.spec.within_groups import (
    ShapeInGroups,
    spread_within,
)

MAX_COMPONENTS = 6
_USUAL_COMPONENTS = 3  # the most that are tried unasked
ROWS_A_COMPONENT = 10
_DOUBT = 2.0  # on the variance of a regression that is carried beyond its rows
_MOST_ROWS = 20_000  # that the mixture is fitted to


@dataclass(frozen=True, eq=False)
class Population(Part):
    """The true x are x_mean + L z, where z is from the `mixture`.

    L is lower triangular. Its diagonal is x_sd, and the rest of it, by rows, is x_tilt times that
    row's `spread`.
    """

    centre: np.ndarray
    spread: np.ndarray
    mixture: Mixture
    sd_shape: float
    """The shape of the Gamma prior on x_sd."""
    within: np.ndarray
    """The spread of x within groups, if there are any. Each group's mean is then normal too."""
    is_grouped: bool
    shape_in_groups: ShapeInGroups | None
    """With groups, `mixture` is one normal, and this stands for any other shape."""
    is_shaped: bool
    """Whether more than one normal was tried."""
    is_known: bool = False
    """Whether the rows were simulated from this very shape, which is then not fitted again."""

    @classmethod
    def of(
        cls, scaled: Scaled, errors: Errors, components: int | None, *, departs: bool
    ) -> Self | None:
        """One normal gives an unbiased slope for true x of any shape, in the plainest case."""
        data, rows = scaled.data, scaled.well_measured
        require_count(1, components=components)
        if components and (not data.noisy or components > min(MAX_COMPONENTS, len(data) / 3)):
            raise DataError(
                f"components describes the true x behind x errors, and needs them. Give at most "
                f"{MAX_COMPONENTS}, and at most one for every three rows."
            )
        if not data.noisy:
            return None
        usual = min(_USUAL_COMPONENTS, len(data) // ROWS_A_COMPONENT)
        most = components or (usual if _shape_matters(data, departs=departs) else 1)
        counts, few = range(components or 1, most + 1), rows.thinned(_MOST_ROWS)
        mixture, shape = one_normal(len(data.x_names)), None
        if most > 1 and data.groups is None:
            terms, log_weight, per_row = _placed_by_y(few, expand(few, errors.x_blurs))
            x, x_var = scaled.standardised(terms.x), terms.x_var / scaled.spread**2
            mixture = fit_mixture(x, x_var, log_weight, per_row, counts)
        elif most > 1 and len(data.x_names) == 1:
            shape = ShapeInGroups.of(few, counts)
        in_groups = spread_within(rows)
        within = scaled.spread if in_groups is None else np.array([in_groups])
        sd_shape = _sd_shape(np.max(rows.x_var.mean(axis=0) / within**2))
        return cls(
            centre=scaled.centre,
            spread=scaled.spread,
            mixture=mixture,
            sd_shape=sd_shape,
            within=within,
            is_grouped=bool(data.groups),
            shape_in_groups=shape,
            is_shaped=most > 1,
        )

    @property
    def is_mixture(self) -> bool:
        return len(self.mixture.log_weight) > 1

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        pairs = list(zip(self.centre.tolist(), self.spread.tolist(), strict=True))
        tilts = len(pairs) * (len(pairs) - 1) // 2
        each, resolution = ("predictor",), float(self.within[0]) / 4
        of_groups = (HalfNormal(WIDTH * pairs[0][1]),) if self.is_grouped else ()
        return (
            Parameter("x_mean", tuple(Normal(c, WIDTH * s) for c, s in pairs), each),
            Parameter(
                "x_sd",
                tuple(Gamma(self.sd_shape, s) for s in self.within.tolist()),
                each,
                positive=True,
            ),
            Parameter("x_tilt", (Normal(0.0, WIDTH),) * tilts, ("x_tilt_dim_0",)),
            Parameter("x_group_sd", of_groups, each, positive=True, resolution=resolution),
        )

    @property
    def reported(self) -> tuple[str, ...]:
        return "x_mean", "x_sd", *(["x_group_sd"] if self.is_grouped else [])

    def simulate(self, truth: Truth, rows: Measurements, rng: np.random.Generator) -> Measurements:
        log_weight, mean, factor = self.mixture
        member = rng.choice(len(mean), len(rows), p=np.exp(log_weight))
        z = mean[member] + np.einsum("iab,ib->ia", factor[member], rng.normal(size=rows.x.shape))
        lower = np.diag(truth["x_sd"])
        below = np.tril_indices_from(lower, -1)
        lower[below] = truth["x_tilt"] * self.spread[below[0]]
        means = truth["x_mean"]
        if rows.groups:
            of_groups = rng.normal(means, truth["x_group_sd"], (len(rows.groups.levels), 1))
            means = of_groups[rows.groups.codes]
        return replace(rows, x=means + z @ lower.T)

    def words(self, data: Measurements) -> Words:
        count = len((self.shape_in_groups or self).mixture.log_weight)
        law, kind = r"N(\mu, w^2)", "normal population"
        if count > 1:
            law, kind = (
                rf"\sum_{{k=1}}^{{{count}}} \pi_k N(\mu_k, w_k^2)",
                f"mixture of {count} normals",
            )
        means, sds, _, of_groups = self.parameters
        priors: dict[str, str] = {}
        meanings = {}
        for j, (name, title) in enumerate(zip(data.x_names, data.x_titles, strict=True)):
            mean, sd = label("x_mean", name), label("x_sd", name)
            priors |= {mean: str(means.priors[j]), sd: str(sds.priors[j])}
            meanings[mean] = f"mean of the true {title}"
            meanings[sd] = "its sd, given the predictors before it" if j else "its sd"
        if self.is_grouped:
            law, kind = (
                r"N(\mu_g, w^2), \quad \mu_g \sim N(\mu, w_u^2)",
                f"{kind} with a mean for each group"
                + (", matched row by row with one normal" if count > 1 else ""),
            )
            between = label("x_group_sd", data.x_names[0])
            priors[between], meanings[between] = str(of_groups.priors[0]), "sd of its groups' means"
            meanings[label("x_sd", data.x_names[0])] = "its sd within a group"
        method = f"The true predictors were integrated out over a fitted {kind} (Kelly 2007)."
        return Words([rf"\xi_i \sim {law}"], [method], priors, meanings)

    def alternatives(self) -> dict[str, Self]:
        shape = 1.0 if self.sd_shape > 2 else 3.0
        return {f"a Gamma of shape {shape:g} on x_sd": replace(self, sd_shape=shape)}


def _shape_matters(data: Measurements, *, departs: bool) -> bool:
    """It does when y is seen through a window, or when the errors of x depend on x.

    It does too if the line `departs`, since with skewed x the mean y at a measured x is curved.
    """
    if data.factors:
        return False  # their columns of 0 and 1 would be taken for the shape
    depends = not all(column.is_normal for column in data.readings[:-1])
    return departs or data.censored or data.threshold is not None or depends


def _placed_by_y(rows: Measurements, terms: Terms) -> Terms:
    """A faint reading only bounds the log of x, and would draw a component as far down as it can.

    So its terms are multiplied by what y says of that x, from a regression on the bright rows.
    """
    data, log_weight = terms.data, terms.log_weight.copy()
    x, x_var = data.x.copy(), data.x_var.copy()
    for j, column in enumerate(rows.readings[:-1]):
        is_bright = column.value >= FAINT * column.sd
        if not column.is_log or is_bright.all() or is_bright.sum() < ROWS_A_COMPONENT:
            continue
        design, faint = np.c_[np.ones(len(rows)), rows.y], np.repeat(~is_bright, terms.counts)
        expected = design @ np.linalg.lstsq(design[is_bright], rows.x[is_bright, j])[0]
        variance = _DOUBT * np.var((rows.x[:, j] - expected)[is_bright])
        gap, total = np.repeat(expected, terms.counts) - x[:, j], x_var[:, j] + variance
        log_weight[faint] -= ((np.log(total) + gap**2 / total) / 2)[faint]
        x[faint, j] += (gap * x_var[:, j] / total)[faint]
        x_var[faint, j] *= variance / total[faint]
    return Terms(replace(data, x=x, x_var=x_var), log_weight, terms.counts)


def _sd_shape(noise: float) -> float:
    """The shape of x_sd's prior, when errors are the share `noise` of the measured variance of x.

    Correcting a slope for x errors divides by x_sd², and so overshoots in small samples. A prior
    that rises through the measured sd takes that bias out: in simulations, a shape of 5 did. It
    falls to 1 between shares of a fifth and three quarters, where it would be all there is.
    """
    return float(np.clip(7.5 * (1 - noise) - 1, 1, 5))
