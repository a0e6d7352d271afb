"""Diagnostic plots, mostly ArviZ's, each with a sentence on what it shows for this run."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import arviz_plots as azp
import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtr

from lecture_models.checking.result import Result
from lecture_models.core.account import Picture
from lecture_models.core.draws import make_tree
from lecture_models.core.marginals import whole_bins
from lecture_models.display.style import ANSWER, shortened
from lecture_models.report import captions
from lecture_models.report.arviz_axes import collection
from lecture_models.report.page import ReadPicture
from lecture_models.verdict import Chains
from lecture_models.verdict.chains import Runs, as_several
from lecture_models.verdict.thresholds import MIN_ESS, TAIL_ESS_QUANTILES

HEADINGS = {
    "trace": "Trace",
    "rank": "Ranks",
    "autocorrelation": "Autocorrelation",
    "ess": "Effective sample size",
    "pair": "Pairs",
}
_MOST_DOTS = 1500
_BARE = {"title": False, "xlabel": False}


def diagnostics(result: Result, labels: Sequence[str]) -> list[Picture]:
    """The plots of the chains, for the two runs that most need a look, and of the best's pairs."""
    every = result.judgement.runs
    names = _most_in_need(result)[:2]
    shown = {
        name: {label: run[label] for label in labels if label in run}
        for name, run in every.items()
        if name in names
    }
    size = 6.4, 0.8 + (1.8 if len(labels) == 1 else 1.1 * len(labels))
    trace, rank, autocorrelation, ess = (
        partial(_panels, shown, labels, plot) for plot in (_trace, _rank, _autocorrelation, _ess)
    )
    if fault := captions.fault(shown):
        return [Picture("trace", fault, trace, size), *_pair(result, labels)]
    return [
        Picture("trace", captions.trace(shown, every), trace, size),
        ReadPicture("rank", captions.RANK, rank, size, read=captions.read_ranks),
        ReadPicture(
            "autocorrelation",
            captions.AUTOCORRELATION + captions.ties(shown),
            autocorrelation,
            size,
            read=captions.read_autocorrelation,
        ),
        Picture("ess", captions.ess(shown, every), ess, size),
        *_pair(result, labels),
    ]


def _most_in_need(result: Result) -> list[str]:
    """Suspects, then the runs with the least ESS and with the largest R-hat, then the rest."""
    runs = result.runs
    by_ess = sorted(runs, key=lambda name: np.nan_to_num(runs[name].least_ess))
    apart = max(runs, key=lambda name: np.nan_to_num(runs[name].r_hat_max, nan=np.inf))
    suspects = [name for name in by_ess if name in result.judgement.suspects]
    return list(dict.fromkeys([*suspects, by_ess[0], apart, *by_ess]))


def _panels(shown: Runs, labels: Sequence[str], plot: Callable[..., None], figure: Figure) -> None:
    """A column for each method, and a row for each label."""
    grid = figure.subplots(len(labels), len(shown), squeeze=False)
    for column, (method, run) in zip(grid.T, shown.items(), strict=True):
        column[0].set_title(shortened(method, 48 // len(shown)))
        if run:
            most = None if plot is _ess else captions.MOST_CHAINS  # ESS has no line for each chain
            data = _dataset([_plotted(chains, plot)[:most] for chains in run.values()])
            ess = min(chains.ess / len(chains.values) for chains in run.values())
            plot(data, [column[labels.index(label)] for label in run], ess)
        for axes, label in zip(column, labels, strict=True):
            axes.set_label(captions.place(label, method))
            if plot is _trace and label in run and run[label].discrete:
                axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.locator_params(nbins=3)
            axes.tick_params(labelbottom=axes is column[-1])
    if plot is _rank:  # on one scale, so that the widest panel looks it
        reach = max(axes.get_ylim()[1] for axes in grid.flat if axes.lines)
        for axes in grid.flat:
            axes.set_ylim(-reach, reach)
    for axes, label in zip(grid[:, 0], labels, strict=True):
        axes.set_ylabel(shortened(label, 14))
    figure.align_ylabels()


def _plotted(chains: Chains, plot: Callable[..., None]) -> np.ndarray:
    """A discrete chain may be constant, and has no autocorrelation until its ties are broken."""
    return chains.scores if chains.has_ties and plot in (_autocorrelation, _ess) else chains.values


def _dataset(arrays: Sequence[np.ndarray]) -> xr.Dataset:
    """ArviZ gets plain names of ours: a user's could clash with a dimension's."""
    return make_tree({f"v{i}": array for i, array in enumerate(arrays)})["posterior"].to_dataset()


def _thinned(data: xr.Dataset, most: float) -> xr.Dataset:
    return data.isel(draw=slice(None, None, int(np.ceil(data.sizes["draw"] / most))))


def _several_chains(data: xr.Dataset) -> xr.Dataset:
    """A lone chain as its two halves, which is how it is diagnosed."""
    return _dataset([as_several(variable.to_numpy()) for variable in data.values()])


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
    data = _thinned(data, 100)  # its test allows for autocorrelation, but needs over 20 draws
    # ArviZ ranks tied draws in the order of their chains. Scores break ties at random.
    data = _dataset([Chains(variable.to_numpy()).scores for variable in data.values()])
    data = _several_chains(data)
    visuals = _BARE | {
        "ecdf_lines": {"width": 1},
        "remove_axis": False,
    }
    azp.plot_rank(
        data,
        envelope_prob=1 - captions.RANK_ALPHA,
        plot_collection=collection(data, axes, "chain"),
        visuals=visuals,
    )
    axes[-1].set_xlabel("fractional rank")


def _autocorrelation(data: xr.Dataset, axes: list[Any], ess: float) -> None:
    lags = int(min(np.clip(5 * data.sizes["draw"] / ess, 15, 500), data.sizes["draw"] - 1))
    data = _unit_free(data.isel(draw=slice(20_000)))
    visuals = _BARE | {"lines": {"width": 1}, "credible_interval": False}
    azp.plot_autocorr(
        data, max_lag=lags, plot_collection=collection(data, axes, "chain"), visuals=visuals
    )
    axes[-1].set_xlabel("lag")


def _ess(data: xr.Dataset, axes: list[Any], ess: float) -> None:
    data = _unit_free(_several_chains(data))
    visuals = _BARE | {"ylabel": False}
    points = min(5, max(data.sizes["draw"] // 10, 1))
    azp.plot_ess_evolution(
        data,
        n_points=points,
        min_ess=MIN_ESS,
        stats={"ess_tail": {"prob": TAIL_ESS_QUANTILES}},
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
    ranks = {label: ndtr(chains.scores).ravel() for label, chains in run.items()}
    correlations = {(a, b): np.corrcoef(ranks[a], ranks[b])[0, 1] for a, b in combinations(run, 2)}
    (first, second), r = max(correlations.items(), key=lambda item: abs(item[1]))
    advice = (
        "Their errors are not independent, so propagate them through the draws."
        if abs(r) > 0.5
        else "None of these pairs is strongly tied."
    )
    caption = (
        f"Draws of {result.best_method}, two variables at a time. The closest tie is between "
        f"{first} and {second}, with a rank correlation of {r:.2f}. {advice}"
    )
    return [Picture("pair", caption, partial(_draw_pair, run), (6.4, 4.1))]


def _draw_pair(run: Mapping[str, Chains], figure: Figure) -> None:
    """A histogram of each variable on the diagonal, and each pair's draws below it."""
    draws = [chains.values.ravel() for chains in run.values()]
    every = int(np.ceil(len(draws[0]) / _MOST_DOTS))
    dots = [values[::every] for values in draws]
    grid = figure.subplots(len(run), len(run), sharex="col", squeeze=False)
    for (row, column), axes in np.ndenumerate(grid):
        if column > row:
            axes.set_visible(False)
        elif column == row:
            # Edges, since NumPy refuses to count out bins among draws that differ only by rounding.
            edges = np.linspace(dots[row].min(), dots[row].max(), 31)
            if list(run.values())[row].discrete:
                edges = whole_bins(dots[row].min(), dots[row].max(), 30)
            axes.stairs(np.histogram(draws[row], edges)[0], edges, color=ANSWER, fill=True)
            axes.set_yticks([])
            axes.spines["left"].set_visible(False)
        else:
            axes.scatter(dots[column], dots[row], s=5, color=ANSWER, alpha=0.3, linewidths=0)
            axes.locator_params(nbins=3)
            axes.tick_params(labelleft=column == 0)
    for index, label in enumerate(run):
        grid[-1, index].locator_params(axis="x", nbins=3)
        grid[-1, index].set_xlabel(shortened(label, 48 // len(run)))
        if index > 0:
            grid[index, 0].set_ylabel(shortened(label, 42 // len(run)))
    figure.align_ylabels()
