"""The model checks: the line again, with outliers, a bend, a trend in the scatter, or clusters."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import xarray as xr

from lecture_models.core.errors import DataError
from lecture_models.core.scrutiny import Influence, RicherFit, Scrutiny
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.checks.clusters import clusters, repeated_labels
from lecture_models.models.intrinsic_scatter.checks.departures import SUBJECTS, Departures
from lecture_models.models.intrinsic_scatter.checks.outliers import outliers
from lecture_models.models.intrinsic_scatter.outputs.rows import row_table, screened


def scrutinise(posterior: Posterior, draws: xr.DataTree) -> Scrutiny:
    spec, data, departures = posterior.spec, screened(posterior), Departures(posterior)
    rows = row_table(posterior, draws, data)
    checks: dict[str, Callable[[], RicherFit]] = {}
    if not spec.outliers:
        checks["outliers"] = partial(outliers, posterior, data, rows["z"].to_numpy())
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
    influence = Influence(rows.index[most], rows["influence"].iloc[most])
    return Scrutiny(_outliers_first(fits, departures), unchecked, influence)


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
