"""The model checks: the line again, with outliers, a bend, a trend in the scatter, or clusters."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import xarray as xr

from lecture_models.core.errors import DataError
from lecture_models.core.scrutiny import Influence, RicherFit, Scrutiny
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.checks import free_scatter
from lecture_models.models.intrinsic_scatter.checks.clusters import clusters, repeated_labels
from lecture_models.models.intrinsic_scatter.checks.departures import SUBJECTS, Departures
from lecture_models.models.intrinsic_scatter.checks.evidence import row_names
from lecture_models.models.intrinsic_scatter.checks.outliers import outliers
from lecture_models.models.intrinsic_scatter.outputs.rows import screened_rows

_SPREADS = "scatter", "group_scatter"


def scrutinise(posterior: Posterior, draws: xr.DataTree) -> Scrutiny:
    spec, departures = posterior.spec, Departures(posterior)
    rows = screened_rows(posterior, draws)
    checks: dict[str, Callable[[], RicherFit]] = {}
    if spec.scatter.constants:
        checks[free_scatter.SUBJECT] = partial(free_scatter.free_scatter, posterior)
    if not spec.outliers:
        checks["outliers"] = partial(outliers, posterior, rows)
    for role, subject in SUBJECTS.items():
        if departures.suspects(role):
            checks[subject] = partial(departures.check, role)
    if labels := repeated_labels(spec):
        checks["clusters"] = partial(clusters, spec, labels)

    fits, unchecked = [], []
    for subject, check in checks.items():
        try:
            fits.append(check())
        except DataError:
            unchecked.append(subject)
    most = rows["influence"].argmax()
    position = int(rows["position"].iloc[most])
    influence = Influence(row_names(spec, [position])[0], rows["influence"].iloc[most])
    fits = [_with_caution(fit, departures, position, influence.row) for fit in fits]
    return Scrutiny(_outliers_first(fits, departures), unchecked, influence, spreads=_SPREADS)


def _with_caution(fit: RicherFit, departures: Departures, position: int, name: str) -> RicherFit:
    """A departure may rest on the one row that moves the answer most."""
    is_departure = fit.name in SUBJECTS and fit.is_preferred
    if not is_departure or departures.shows_without(fit.name, [position]):
        return fit
    return replace(fit, rows=[name], advice=f"It is not clear without {name}, so check that row.")


def _outliers_first(fits: list[RicherFit], departures: Departures) -> list[RicherFit]:
    """A parabola can pass through a stray row. One that needs the strays ranks below them."""
    strays = next((fit for fit in fits if fit.name == "outliers" and fit.positions), None)
    if strays is None or not strays.is_preferred:
        return fits

    def is_their_doing(fit: RicherFit) -> bool:
        is_rival = fit.name in SUBJECTS and fit.log_bayes_factor > strays.log_bayes_factor
        return is_rival and not departures.shows_without(fit.name, strays.positions)

    lower = strays.log_bayes_factor - 1
    return [replace(fit, log_bayes_factor=lower) if is_their_doing(fit) else fit for fit in fits]
