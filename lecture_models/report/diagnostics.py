"""ArviZ's diagnostic plots, each with a sentence on what it shows for this run."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import arviz_plots as azp
import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from lecture_models.account import Picture
from lecture_models.draws import make_tree, spread_points
from lecture_models.report.arviz_axes import Matrix, collection
from lecture_models.result import Result
from lecture_models.style import ANSWER, INK, shortened
from lecture_models.verdict import MAX_R_HAT, MIN_ESS, Chains

HEADINGS = {
    "trace": "Trace",
    "rank": "Ranks",
    "autocorrelation": "Autocorrelation",
    "ess": "Effective sample size",
    "pair": "Pairs",
    "predictive": "Posterior predictive",
}
_MOST_CHAINS = 6
_BARE = {"title": False, "xlabel": False}

type Shown = Mapping[str, Mapping[str, Chains]]


def diagnostics(result: Result, labels: Sequence[str]) -> list[Picture]:
    """The chain plots show the two runs that most need a look: suspects, then the slowest mixers."""
    suspects = {c.method for c in result.judgement.suspicions}
    names = sorted(
        result.runs, key=lambda m: (m not in suspects, np.nan_to_num(result.runs[m].ess_min))
    )[:2]
    shown = {
        m: {k: run.chains[k] for k in labels if k in run.chains}
        for m, run in result.runs.items()
        if m in names
    }
    every = [
        (chains, f"{label} in {method}")
        for method, run in shown.items()
        for label, chains in run.items()
    ]
    size = 6.4, 0.8 + (2.0 if len(labels) == 1 else 1.25 * len(labels))

    def picture(name: str, caption: str, plot: Callable[..., None]) -> Picture:
        return Picture(name, caption, partial(_panels, shown, labels, plot), size)

    if broken := [f"{where} is {chains.defect}" for chains, where in every if chains.defect]:
        pictures = [
            picture(
                "trace",
                f"Each colour is a chain. Here {broken[0]}, so the other chain plots are left out.",
                _trace,
            )
        ]
    else:
        apart, apart_name = max(every, key=lambda item: np.nan_to_num(item[0].r_hat, nan=np.inf))
        slow, slow_name = max(every, key=lambda item: item[0].values.size / item[0].ess)
        least, least_name = min(every, key=lambda item: item[0].ess)
        mixed = (
            "They cover the same range here"
            if apart.r_hat <= MAX_R_HAT
            else f"They do not for {apart_name}"
        )
        pictures = [
            picture(
                "trace",
                f"Each colour is a chain; good chains overlap, with no drift and no long flat stretch. {mixed}: the largest R-hat is {apart.r_hat:.3f}.",
                _trace,
            ),
            picture(
                "rank",
                f"How each chain's ranks among all the draws depart from uniform. Lines that stay near zero mean chains that match; they are furthest apart for {apart_name}, and R-hat finds that {'harmless' if apart.r_hat <= MAX_R_HAT else 'too far'}.",
                _rank,
            ),
            picture(
                "autocorrelation",
                f"How fast a chain forgets where it was. The slowest is {slow_name}, where {slow.values.size / slow.ess:.1f} draws are worth one independent draw.",
                _autocorrelation,
            ),
            picture(
                "ess",
                f"ESS for the bulk (blue) and the tails (orange) should grow in step with the draws. The least is {least.ess:,.0f}, for {least_name}: {'above' if least.ess >= MIN_ESS else 'short of'} the dashed line at {MIN_ESS} that a verdict needs.",
                _ess,
            ),
        ]
    return pictures + _pair(result, labels) + _predictive(result)


def _panels(shown: Shown, labels: Sequence[str], plot: Callable[..., None], figure: Figure) -> None:
    """A column for each method, and a row for each label."""
    grid = figure.subplots(len(labels), len(shown), squeeze=False)
    for column, (method, run) in zip(grid.T, shown.items(), strict=True):
        column[0].set_title(shortened(method, 36))
        if run:
            data = _dataset([chains.values[:_MOST_CHAINS] for chains in run.values()])
            ess = min(chains.ess / len(chains.values) for chains in run.values())
            plot(data, [column[labels.index(label)] for label in run], ess)
        for axes in column:
            axes.locator_params(nbins=4)
            axes.tick_params(labelbottom=axes is column[-1])
    for axes, label in zip(grid[:, 0], labels, strict=True):
        axes.set_ylabel(shortened(label, 18))
    figure.align_ylabels()


def _dataset(arrays: Sequence[np.ndarray]) -> xr.Dataset:
    """ArviZ gets plain names of ours: a user's could clash with a dimension's."""
    return make_tree({f"v{i}": array for i, array in enumerate(arrays)})["posterior"].to_dataset()


def _thinned(data: xr.Dataset, most: float) -> xr.Dataset:
    return data.isel(draw=slice(None, None, int(np.ceil(data.sizes["draw"] / most))))


def _trace(data: xr.Dataset, axes: list[Any], ess: float) -> None:
    data = _thinned(data, 400)
    visuals = _BARE | {"trace": {"width": 0.6, "alpha": 0.8}, "divergence": False}
    azp.plot_trace(
        xr.DataTree.from_dict({"posterior": data}),
        plot_collection=collection(data, axes, "chain"),
        visuals=visuals,
    )
    axes[-1].set_xlabel("draw")


def _rank(data: xr.Dataset, axes: list[Any], ess: float) -> None:
    data = _thinned(data, np.clip(ess, 20, 100))  # its test is for independent draws
    if data.sizes["chain"] == 1:
        data = _dataset([v.to_numpy()[0, v.size % 2 :].reshape(2, -1) for v in data.values()])
    visuals = _BARE | {
        "ecdf_lines": {"width": 1},
        "remove_axis": False,
    }
    azp.plot_rank(data, plot_collection=collection(data, axes, "chain"), visuals=visuals)
    axes[-1].set_xlabel("fractional rank")


def _autocorrelation(data: xr.Dataset, axes: list[Any], ess: float) -> None:
    lags = int(min(np.clip(5 * data.sizes["draw"] / ess, 15, 500), data.sizes["draw"] - 1))
    data = _unit_free(data.isel(draw=slice(20_000)))
    visuals = _BARE | {"lines": {"width": 1}}
    azp.plot_autocorr(
        data, max_lag=lags, plot_collection=collection(data, axes, "chain"), visuals=visuals
    )
    axes[-1].set_xlabel("lag")


def _ess(data: xr.Dataset, axes: list[Any], ess: float) -> None:
    data = _unit_free(data)
    visuals = _BARE | {"ylabel": False}
    points = min(5, max(data.sizes["draw"] // 10, 1))
    azp.plot_ess_evolution(
        data,
        n_points=points,
        min_ess=MIN_ESS,
        plot_collection=collection(data, axes),
        visuals=visuals,
    )
    for one in axes:
        one.set_ylim(bottom=0)
    axes[-1].set_xlabel("draws, over all chains")


def _unit_free(data: xr.Dataset) -> xr.Dataset:
    """ArviZ takes draws that differ by less than 1e-15 for a constant."""
    return (data - data.mean()) / data.std()


def _pair(result: Result, labels: Sequence[str]) -> list[Picture]:
    best = result.runs[result.best_method].chains
    run = {label: best[label] for label in labels if label in best and not best[label].defect}
    if len(run) < 2:
        return []
    correlations = {
        pair: np.mean(run[pair[0]].scores * run[pair[1]].scores) for pair in combinations(run, 2)
    }
    (first, second), r = max(correlations.items(), key=lambda item: abs(item[1]))
    advice = (
        "Their errors are not independent, so propagate them through the draws."
        if abs(r) > 0.5
        else "No pair is strongly tied."
    )
    caption = (
        f"Draws of {result.best_method}, two variables at a time. The closest tie is between "
        f"{first} and {second}, with a rank correlation of {np.clip(r, -1, 1):.2f}. {advice}"
    )
    return [Picture("pair", caption, partial(_draw_pair, run), (6.4, 4.6))]


def _draw_pair(run: Mapping[str, Chains], figure: Figure) -> None:
    data = _dataset([chains.values.ravel() for chains in run.values()])
    data = _thinned(data, 1500)
    matrix = Matrix(data, figure)
    visuals = {
        "scatter": {"size": 5, "alpha": 0.3, "width": 0, "color": ANSWER},
        "xlabel": False,
        "ylabel": False,
        "label": False,
        "divergence": False,
    }
    azp.plot_pair(
        xr.DataTree.from_dict({"posterior": data}),
        plot_matrix=matrix,
        marginal_kind="hist",
        visuals=visuals | {"dist": {"color": ANSWER}},
    )
    grid = matrix.viz["plot"].to_numpy()
    for i, label in enumerate(run):
        grid[-1, i].set_xlabel(shortened(label, 22))
        grid[i, 0].set_ylabel(shortened(label, 18) if i else "")
        for j, axes in enumerate(grid[i]):
            axes.locator_params(nbins=3)
            axes.set_visible(j <= i)
            axes.tick_params(labelleft=j == 0 and i > 0)


def _predictive(result: Result) -> list[Picture]:
    rng = np.random.default_rng(0)
    if result.problem is None or any(
        chains.defect for chains in result.runs[result.best_method].chains.values()
    ):
        return []
    if hasattr(result.problem, "replicate"):
        found = result.problem.replicate(spread_points(result.draws, 200), rng)
    else:
        from lecture_models.engines.describe import replicate

        found = replicate(result.problem, result.draws, rng)
    if found is None:
        return []
    observed, replicates = found
    summary, name = (np.std, "spread") if len(np.unique(observed)) > 2 else (np.mean, "mean")
    share = (
        np.mean(summary(replicates, axis=1) > summary(observed))
        + np.mean(summary(replicates, axis=1) == summary(observed)) / 2
    )
    verdict = (
        "which is unremarkable"
        if 0.025 <= share <= 0.975
        else "so the model may not describe these data"
    )
    caption = (
        "The distribution of the data (black), and of tables simulated from the fit (blue). "
        f"{share:.0%} of the simulated tables have a larger {name} than the real one, {verdict}."
    )
    return [
        Picture(
            "predictive", caption, partial(_draw_predictive, observed, replicates[:25]), (6.4, 3.2)
        )
    ]


def _draw_predictive(observed: np.ndarray, replicates: np.ndarray, figure: Figure) -> None:
    step = len(observed) // 2000 + 1
    simulated = make_tree({"y": replicates[np.newaxis, :, ::step]})["posterior"].to_dataset()
    real = xr.Dataset({"y": ("y_dim_0", observed[::step].astype(float))})
    tree = xr.DataTree.from_dict({"posterior_predictive": simulated, "observed_data": real})
    axes = figure.subplots()
    visuals = {
        "title": False,
        "remove_axis": False,
        "predictive_dist": {"color": ANSWER, "alpha": 0.25},
        "observed_dist": {"color": INK},
    }
    stacked = simulated.stack(sample=("chain", "draw"))
    azp.plot_ppc_dist(
        tree,
        kind="ecdf",
        num_samples=len(replicates),
        plot_collection=collection(stacked, [axes], overlay=["sample"]),
        visuals=visuals,
    )
    axes.set(xlabel="observed value", ylabel="share of rows at or below it")
