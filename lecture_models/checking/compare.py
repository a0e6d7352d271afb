"""Rank several fits of one table by how well each predicts a row that it has not seen."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import arviz_stats as azs
import numpy as np
import xarray as xr

from lecture_models.checking.result import Result
from lecture_models.checking.shared import too_rough
from lecture_models.core.errors import DataError
from lecture_models.core.scrutiny import GOOD_K, LeftOut

if TYPE_CHECKING:
    import pandas as pd


def compare(results: Mapping[str, Result]) -> pd.DataFrame:
    """Rank fits of one table by leave-one-out cross-validation, with `arviz.compare`.

    Parameters
    ----------
    results
        Two or more results of `check`, by name. They must have fitted the same rows of one column,
        or of its logarithm.

    Examples
    --------
    >>> import lecture_models as lm
    >>> table, columns = lm.load_example("hogg2010"), {"x": "x", "y": "y", "y_err": "y_err"}
    >>> def fit(**options):
    ...     problem = lm.IntrinsicScatter(table, **columns, **options)
    ...     return lm.check(problem, methods="reference-metropolis", rng=1)
    >>> list(lm.compare({"plain": fit(), "outliers": fit(outliers=True)}).index)
    ['outliers', 'plain']
    """
    are_results = isinstance(results, Mapping) and all(
        isinstance(result, Result) for result in results.values()
    )
    if not are_results or len(results) < 2:
        raise DataError('Give two or more results by name: compare({"plain": a, "bent": b}).')
    found = {name: _left_out(name, result) for name, result in results.items()}
    (first, ours), *others = found.items()
    for name, other in others:
        is_alike = ours.observed.shape == other.observed.shape
        if not (is_alike and np.allclose(ours.observed, other.observed, rtol=1e-9, atol=0)):
            raise DataError(
                f"'{first}' and '{name}' did not fit the same values, with the same limits "
                f"({len(ours.observed):,} rows and {len(other.observed):,}). Give both one table, "
                "with no empty cell in a column that only one of them reads."
            )
    return azs.compare({name: _as_elpd(rows) for name, rows in found.items()}, round_to="none")


def _left_out(name: str, result: Result) -> LeftOut:
    if result.problem is None:
        raise DataError(f"'{name}' has draws but no model, so it cannot predict a row.")
    if result.verdict == "disagree":
        raise DataError(f"The verdict of '{name}' is disagree. Find the cause before comparing it.")
    if reasons := too_rough(result.approximations):
        raise DataError(f"'{name}' is too rough to compare. {reasons[0]}")
    if own := result.problem.left_out(result.draws):
        return own
    from lecture_models.pymc_bridge.pointwise import left_out

    return left_out(result.problem.build(), result.draws)


def _as_elpd(rows: LeftOut) -> Any:
    density, count = rows.log_density, len(rows.log_density)
    return azs.ELPDData(
        elpd=float(density.sum()),
        se=float(np.sqrt(count * density.var())),
        p=float(np.sum(rows.log_density_in_sample - density)),
        n_samples=0,  # which `compare` does not read
        n_data_points=count,
        scale="log",
        warning=bool(np.any(rows.pareto_k > GOOD_K)),
        good_k=GOOD_K,
        elpd_i=xr.DataArray(density, dims="row"),
        pareto_k=xr.DataArray(rows.pareto_k, dims="row"),
    )
