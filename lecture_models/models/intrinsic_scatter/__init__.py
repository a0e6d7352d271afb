"""A line with intrinsic scatter: scaling relations, meta-analysis and meta-regression."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from lecture_models.core.problem import Point, Simulator
from lecture_models.models.fields import altered, assign, column, derived, text
from lecture_models.models.intrinsic_scatter.data.error_forms import ErrorForm
from lecture_models.models.intrinsic_scatter.data.reading import read_measurements
from lecture_models.models.intrinsic_scatter.outputs import simulation
from lecture_models.models.intrinsic_scatter.problem import LineProblem
from lecture_models.models.intrinsic_scatter.spec.assembly import assemble
from lecture_models.models.intrinsic_scatter.spec.choices import Choices
from lecture_models.models.intrinsic_scatter.spec.priors import Prior
from lecture_models.models.intrinsic_scatter.spec.spec import Spec
from lecture_models.tables import ColumnLike

type ErrorLike = ColumnLike | float | ErrorForm
type PriorLike = str | float | Prior


@dataclass(frozen=True, eq=False)
class IntrinsicScatter(LineProblem):
    """Fit a line whose points scatter by more than their errors.

    Parameters
    ----------
    table
        The table that holds the columns.
    x
        A predictor; repeat for several. A column of text is a factor. With no predictor, the fit
        is a random-effects meta-analysis.
    y
        The response. Cells typed as <3.2 or >3.2 are limits.
    y_err
        The standard errors of y: a column, or one number for all rows. Also 10%, percent(COL),
        0.2dex, dex(COL), bars(MINUS, PLUS), interval(LOW, HIGH) or interval(LOW, HIGH, 0.68).
    y_var
        The variances of y, in place of its standard errors.
    x_err
        The errors of x in the same forms, one for each predictor. Give 0 for an exact one.
    x_var
        The variances of x, in place of its standard errors.
    xy_corr
        The correlation of each row's x and y errors, for one predictor.
    err_corr
        Two fitted columns, and the correlation of their errors: a column or a number. Repeatable.
    factor
        A column whose levels each have a free offset, even if they are numbers. Repeatable.
    group
        A column whose levels have offsets that are drawn from one normal.
    outliers
        Let each row belong either to the line or to a broad background.
    bend
        A predictor along which the line may bend, as a parabola. Repeatable.
    scatter_trend
        A predictor along which the scatter may grow or shrink, exponentially. Repeatable.
    selected_above
        The table holds only rows whose measured y is above this: a column or a number.
    selected_below
        The table holds only rows whose measured y is below this.
    upper_limit
        Flags, true where y is an upper limit; or COL=VALUE, for any other mark.
    lower_limit
        Flags, true where y is a lower limit.
    label
        Names for the rows.
    log_x
        Fit against log10 of every numeric predictor. Errors stay in the table's units.
    log_y
        Fit log10 of y.
    log
        Take log10 of this column only. Repeatable.
    pivot
        The x at which the intercept is given, in the table's units; one for each predictor.
    prior
        The priors that you do not state. "scaled" is Cauchy on the line and half-Cauchy on the
        scatter, scaled to the data so that units and origin do not matter. "lecture" is
        Cauchy(0, 1) on the raw coefficients, and Inv-Gamma on scatter².
    scatter_prior
        half-normal(scale), half-cauchy(scale), normal(location, scale), cauchy(location, scale),
        flat, or a number that fixes the scatter: 0 gives a common effect.
    slope_prior
        The same, for all the slopes or for each in turn. "default" leaves one unstated.
    intercept_prior
        The same, for the line at x = 0 or at the pivot.
    a0
        Use an Inv-Gamma prior on scatter², with this shape. With b0 alone, it is 0.1.
    b0
        Its scale. With a0 alone, it is 0.01 of the residual variance.
    components
        The number of normals in the population of true x. The default is one, or where the shape
        matters the best of one to three.

    Examples
    --------
    >>> import lecture_models as lm
    >>> table = lm.load_example("tully_fisher")
    >>> problem = IntrinsicScatter(table, x="logv", y="M_K", y_err="M_K_err")
    >>> round(problem.exact()["slope[logv]"].mean(), 1)
    -9.3
    """

    command: ClassVar[str] = "scatter"

    table: Any = field(default=None, repr=False)
    _: KW_ONLY
    x: ColumnLike | Sequence[ColumnLike] | None = column(many=True)
    y: ColumnLike = column(required=True)
    y_err: ErrorLike | None = column()
    y_var: ColumnLike | float | None = column()
    x_err: ErrorLike | Sequence[ErrorLike] | None = column(many=True)
    x_var: ColumnLike | float | Sequence[ColumnLike | float] | None = column(many=True)
    xy_corr: ColumnLike | float | None = column()
    err_corr: Sequence[Any] | None = field(
        default=None, repr=False, metadata={"cli_type": list[tuple[str, str, str]]}
    )
    factor: ColumnLike | Sequence[ColumnLike] | None = column(many=True)
    group: ColumnLike | None = column()
    outliers: bool = False
    bend: str | Sequence[str] | None = text(many=True)
    scatter_trend: str | Sequence[str] | None = text(many=True)
    selected_above: ColumnLike | float | None = column()
    selected_below: ColumnLike | float | None = column()
    upper_limit: ColumnLike | None = column()
    lower_limit: ColumnLike | None = column()
    label: ColumnLike | None = column()
    log_x: bool = False
    log_y: bool = False
    log: str | Sequence[str] | None = text(many=True)
    pivot: float | Sequence[float] | None = field(default=None, metadata={"cli_type": list[float]})
    prior: Literal["scaled", "lecture"] = "scaled"
    scatter_prior: PriorLike | None = text()
    slope_prior: PriorLike | Sequence[PriorLike] | None = text(many=True)
    intercept_prior: PriorLike | None = text()
    a0: float | None = None
    b0: float | None = None
    components: int | None = None
    spec: Spec = derived()

    def __post_init__(self) -> None:
        assign(self, spec=assemble(read_measurements(self), Choices.of(self)))

    def simulator(self) -> Simulator:
        simulation.require_proper_priors(self.spec)
        return self.simulate

    def simulate(self, rng: np.random.Generator) -> tuple[Point, IntrinsicScatter]:
        truth, spec = simulation.simulate(self.spec, rng)
        return truth, altered(self, **simulation.as_arguments(spec), spec=spec)
