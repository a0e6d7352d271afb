"""The posterior-predictive check: do tables simulated from the fit look like the real one?"""

from collections.abc import Callable
from functools import partial
from typing import Any

import arviz_plots as azp
import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from lecture_models.checking.result import Result
from lecture_models.core.account import Picture
from lecture_models.core.draws import make_tree, spread_points
from lecture_models.display.style import ANSWER, INK
from lecture_models.report.arviz_axes import collection

_SIZE = 6.4, 3.0
_MOST_CURVES = 25
_MOST_ROWS = 2000


def predictive(result: Result) -> list[Picture]:
    rng, best = np.random.default_rng(0), result.runs[result.best_method]
    if result.problem is None or any(chains.defect for chains in best.chains.values()):
        return []
    found = result.problem.replicate(spread_points(result.draws, 400), rng)
    if found is None:
        return []
    observed, replicates = found
    summary: Callable[..., Any]
    if len(np.unique(observed)) > 2 and len(observed) > 4:
        drawn = replicates[:: len(replicates) // _MOST_CURVES + 1]
        step = len(observed) // _MOST_ROWS + 1
        subject, summary, name, count = "The distribution", np.std, "spread", len(drawn)
        if step > 1:
            subject += f", by one row in {step},"
        draw = partial(_distributions, observed[::step], drawn[:, ::step])
    else:
        subject, summary, name, count = "The mean", np.mean, "mean", len(replicates)
        draw = partial(_means, observed, replicates)
    share = (1 + np.mean(np.sign(summary(replicates, axis=1) - summary(observed)))) / 2
    among = "these" if count == len(replicates) else f"{len(replicates)} such tables"
    caption = (
        f"{subject} of the data (black), and of {count} tables simulated from the fit (blue). "
        f"Of {among}, {share:.0%} have a larger {name} than the real one, so "
        f"the model {'reproduces' if 0.025 <= share <= 0.975 else 'may not reproduce'} its {name}."
    )
    return [Picture("predictive", caption, draw, _SIZE)]


def _distributions(observed: np.ndarray, replicates: np.ndarray, figure: Figure) -> None:
    axes = figure.subplots()
    simulated = make_tree({"y": replicates[np.newaxis]})["posterior"].to_dataset()
    real = xr.Dataset({"y": ("y_dim_0", observed.astype(float))})
    azp.plot_ppc_dist(
        xr.DataTree.from_dict({"posterior_predictive": simulated, "observed_data": real}),
        kind="ecdf",
        num_samples=len(replicates),
        plot_collection=collection(
            simulated.stack(sample=("chain", "draw")), [axes], overlay=["sample"]
        ),
        visuals={
            "title": False,
            "remove_axis": False,
            "predictive_dist": {"color": ANSWER, "alpha": 0.25},
            "observed_dist": {"color": INK},
        },
    )
    axes.set(xlabel="observed value", ylabel="share of rows at or below it")


def _means(observed: np.ndarray, replicates: np.ndarray, figure: Figure) -> None:
    axes = figure.subplots()
    means = make_tree({"mean": replicates.mean(axis=1)})["posterior"].to_dataset()
    hidden = ["title", "remove_axis", "credible_interval", "point_estimate", "point_estimate_text"]
    visuals = dict.fromkeys(hidden, False) | {"dist": {"color": ANSWER}}
    azp.plot_dist(means, kind="ecdf", plot_collection=collection(means, [axes]), visuals=visuals)
    axes.axvline(observed.mean(), color=INK)
    axes.set(xlabel="mean of a table", ylabel="share of tables at or below it")
