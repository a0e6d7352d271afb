"""Every method's draws over the exact answer."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lecture_models.checking.result import Result
from lecture_models.core.account import Picture
from lecture_models.core.marginals import whole_bins
from lecture_models.display.style import MUTED, PALETTE, shortened

_BINS = 30


def overlay(result: Result, labels: Sequence[str]) -> Picture:
    over = " over the exact posterior, in grey" if result.exact else ""
    caption = f"A histogram of each method's draws{over}. {_finding(result, labels)}"
    size = 6.4, 0.7 + (2.3 if len(labels) == 1 else 1.25 * _grid(len(labels))[0])
    return Picture("overlay", caption, partial(_draw, result, labels), size)


def _finding(result: Result, labels: Sequence[str]) -> str:
    """Of these histograms alone: a fault in a correlation or in a shortcut does not show here."""
    judgement = result.judgement
    if judgement.verdict == "agree":
        which = "Those that mixed" if judgement.facts.aside else "They"
        return f"{which} differ by no more than Monte Carlo error."
    for c in judgement.disagreements:
        if len(c.labels) == 1 and c.labels[0] in labels:
            return f"For {c.labels[0]}, {c.method} differs by more than Monte Carlo error."
    if judgement.disagreements:
        return "The disagreement is in how the variables move together, which these do not show."
    return "They could not be shown to agree."


def _grid(panels: int) -> tuple[int, int]:
    return (panels, 1) if panels < 4 else (-(-panels // 2), 2)


def _draw(result: Result, labels: Sequence[str], figure: Figure) -> None:
    handles: dict[str, Artist] = {}
    for index, label in enumerate(labels):
        axes = figure.add_subplot(*_grid(len(labels)), index + 1)
        runs = {name: run.chains[label] for name, run in result.runs.items() if label in run.chains}
        ends = [
            (e.q2_5, e.q97_5)
            for e in (result.estimates[label], *(c.estimate for c in runs.values()))
        ]
        low, high = np.nan_to_num(
            [np.fmin.reduce(ends, axis=None), np.fmax.reduce(ends, axis=None)], posinf=0, neginf=0
        )
        margin = max((high - low) / 3, 1e-12 * abs(high), 1e-300)
        # Stop at a bound of the support, so that it falls on the edge of a bin.
        values = np.concatenate([chains.values.ravel() for chains in runs.values()])
        low = max(low - margin, np.fmin(low, np.fmin.reduce(values)))
        high = max(min(high + margin, np.fmax(high, np.fmax.reduce(values))), low + margin)
        edges = np.linspace(low, high, _BINS + 1)
        if is_whole := result.estimates[label].is_whole:
            edges = whole_bins(np.floor(low), np.ceil(high), _BINS)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if result.exact and label in result.exact:
            fine = edges if is_whole else np.linspace(low, high, 201)
            density = np.diff(result.exact[label].cdf(fine)) / np.diff(fine)
            middles = (fine[1:] + fine[:-1]) / 2
            handles["exact"] = (
                axes.bar(middles, density, 0.9 * np.diff(fine), color=MUTED, alpha=0.3)[0]
                if is_whole
                else axes.fill_between(middles, density, color=MUTED, alpha=0.3, linewidth=0)
            )
        for name, colour in zip(result.runs, cycle(PALETTE)):
            if name in runs:
                counts = np.histogram(runs[name].values, edges)[0] / runs[name].values.size
                handles[name] = axes.stairs(
                    counts / np.diff(edges), edges, color=colour, baseline=None
                )
        axes.set(xlabel=shortened(label, 40 if len(labels) < 4 else 24), yticks=[], ylim=(0, None))
        axes.locator_params(axis="x", nbins=5 if len(labels) < 4 else 3)
        axes.spines["left"].set_visible(False)
    names = [shortened(name, 24) for name in handles]
    figure.legend(handles.values(), names, loc="outside upper center", ncols=2)
