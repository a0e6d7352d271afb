"""Meta-analysis: the line, from the numbers that studies report and in that field's words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from lecture_models.core.errors import DataError
from lecture_models.core.problem import Simulator
from lecture_models.models.fields import assign, column, derived, text
from lecture_models.models.intrinsic_scatter import ErrorLike, IntrinsicScatter, PriorLike
from lecture_models.models.intrinsic_scatter.problem import LineProblem
from lecture_models.models.intrinsic_scatter.spec.spec import Spec
from lecture_models.models.meta_analysis.measures import SCALES
from lecture_models.models.meta_analysis.studies import Studies, read_studies
from lecture_models.tables import ColumnLike

if TYPE_CHECKING:
    import xarray as xr

    from lecture_models.core.account import Account, Fit
    from lecture_models.core.scrutiny import Scrutiny

_OF_THE_LINE = (
    "x", "factor", "group", "label", "outliers", "bend", "scatter_trend", "pivot",
    "scatter_prior", "slope_prior", "intercept_prior",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class MetaAnalysis(LineProblem):
    """Pool the effects of several studies, from their counts, means, correlations or estimates.

    Parameters
    ----------
    table
        The table that holds the columns, with a row for each effect.
    measure
        RR, OR or RD from 2 × 2 counts; MD or SMD from means; ZCOR from correlations; PLO from
        proportions; HR, RR or OR from ratios with their limits. Leave it out for y as it stands.
    ai
        The events in the treated arm.
    bi
        Those in the treated arm with no event, in place of n1i.
    ci
        The events in the control arm.
    di
        Those in the control arm with no event, in place of n2i.
    n1i
        The size of the treated arm.
    n2i
        The size of the control arm.
    m1i
        The mean of the treated arm.
    sd1i
        Its standard deviation.
    m2i
        The mean of the control arm.
    sd2i
        Its standard deviation.
    ri
        The correlations, with ni.
    xi
        The events in a single arm, with ni.
    ni
        The size of each sample.
    y
        The estimates, if the studies give them.
    y_err
        Their standard errors, or their 95% confidence limits as interval(LOW, HIGH).
    y_var
        Their variances, in place of y_err.
    x
        A moderator; repeat for several. A column of text is a factor.
    factor
        A column of subgroups, even if they are numbers. Repeatable.
    group
        The study that each row is from, if a study has several effects.
    label
        Names for the rows.
    threshold
        An effect that would matter, such as a risk ratio of 0.8. The report gives the probability
        of each side of it.
    outliers
        Let each study belong either with the rest or to a broad background.
    bend
        A moderator along which the effect may bend. Repeatable.
    scatter_trend
        A moderator along which the heterogeneity may grow or shrink. Repeatable.
    pivot
        The value of each moderator at which the intercept is given.
    scatter_prior
        The prior of the heterogeneity τ, such as half-normal(0.5). 0 gives a common effect.
    slope_prior
        The prior of the moderators' slopes, such as normal(0, 1).
    intercept_prior
        The prior of the pooled effect, on the scale of the analysis: normal(0, 4), or flat.

    Examples
    --------
    >>> import lecture_models as lm
    >>> counts = {"ai": "tpos", "bi": "tneg", "ci": "cpos", "di": "cneg"}
    >>> problem = MetaAnalysis(lm.load_example("bcg"), measure="RR", **counts)
    >>> round(problem.exact()["intercept"].mean(), 1)  # the log of the risk ratio
    -0.7
    """

    command: ClassVar[str] = "meta"

    table: Any = field(default=None, repr=False)
    _: KW_ONLY
    measure: str | None = text()
    ai: ColumnLike | None = column()
    bi: ColumnLike | None = column()
    ci: ColumnLike | None = column()
    di: ColumnLike | None = column()
    n1i: ColumnLike | int | None = column()
    n2i: ColumnLike | int | None = column()
    m1i: ColumnLike | None = column()
    sd1i: ColumnLike | float | None = column()
    m2i: ColumnLike | None = column()
    sd2i: ColumnLike | float | None = column()
    ri: ColumnLike | None = column()
    xi: ColumnLike | None = column()
    ni: ColumnLike | int | None = column()
    y: ColumnLike | None = column()
    y_err: ErrorLike | None = column()
    y_var: ColumnLike | float | None = column()
    x: ColumnLike | Sequence[ColumnLike] | None = column(many=True)
    factor: ColumnLike | Sequence[ColumnLike] | None = column(many=True)
    group: ColumnLike | None = column()
    label: ColumnLike | None = column()
    threshold: float | None = None
    outliers: bool = False
    bend: str | Sequence[str] | None = text(many=True)
    scatter_trend: str | Sequence[str] | None = text(many=True)
    pivot: float | Sequence[float] | None = field(default=None, metadata={"cli_type": list[float]})
    scatter_prior: PriorLike | None = text()
    slope_prior: PriorLike | Sequence[PriorLike] | None = text(many=True)
    intercept_prior: PriorLike | None = text()
    studies: Studies = derived()
    line: IntrinsicScatter = derived()
    spec: Spec = derived()

    def __post_init__(self) -> None:
        studies = read_studies(self)
        if self.threshold is not None:
            with np.errstate(all="ignore"):
                is_number = isinstance(self.threshold, Real)
                is_possible = is_number and np.isfinite(studies.scale.forward(self.threshold))
            if not is_possible or (studies.scale == SCALES["RD"] and abs(self.threshold) >= 1):
                raise DataError(f"threshold is {self.threshold!r}. Give a {studies.scale.name}.")
        shared = {name: getattr(self, name) for name in _OF_THE_LINE}
        line = IntrinsicScatter(self.table, **studies.arguments, **shared)
        if (is_exact := line.data.y_var == 0).any():
            raise DataError(
                f"The error of {line.data.take(is_exact).names()[0]} is 0, but no study is exact. "
                "If that stands for a missing one, give --missing."
            )
        assign(self, studies=studies, line=line, spec=line.spec)

    def scrutinise(self, draws: xr.DataTree) -> Scrutiny:
        from lecture_models.models.meta_analysis.checks import scrutinise

        return scrutinise(self.posterior, self.studies, draws)

    def account(self, fit: Fit) -> Account:
        from lecture_models.models.meta_analysis.account import account

        return account(self.posterior, self.studies, fit, self.threshold)

    def simulator(self) -> Simulator:
        return self.line.simulator()
