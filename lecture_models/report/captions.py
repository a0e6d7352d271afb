"""What each plot of the chains shows, in words that its panels and the table of runs bear out."""

import re
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lecture_models.verdict import Chains
from lecture_models.verdict.chains import Runs
from lecture_models.verdict.thresholds import MAX_R_HAT, MIN_ESS

MOST_CHAINS = 6
"""Of one run in one panel: each needs a colour."""
RANK_ALPHA = 0.01
_FORGOTTEN = 0.1  # an autocorrelation


def place(label: str, method: str) -> str:
    """The name of a panel, which is also the label of its axes."""
    return f"{label} in {method}"


def _by_place(runs: Runs) -> dict[str, Chains]:
    return {place(label, name): run[label] for name, run in runs.items() for label in run}


def fault(shown: Runs) -> str | None:
    """The trace's caption, if some draws are such that no other plot can be made of them."""
    for where, chains in _by_place(shown).items():
        if chains.defect or np.isnan(chains.ess):
            return f"Each colour is a chain. Here {where} is {chains.defect or 'nearly constant'}."
    return None


def trace(shown: Runs, every: Runs) -> str:
    here, anywhere = _by_place(shown), _by_place(every)
    where, worst = (_worst(found, lambda chains: chains.r_hat) for found in (here, anywhere))
    r_hat, largest = here[where].r_hat, anywhere[worst].r_hat
    text = "Each colour is a chain"
    if any(len(chains.values) > MOST_CHAINS for chains in here.values()):
        text += f", and a run's first {MOST_CHAINS} are drawn"
    text += (
        ". Good chains overlap, with no drift and no long flat stretch. In these panels the "
        f"largest R-hat is {r_hat:.3f}, for {where}: "
        f"{'within' if r_hat <= MAX_R_HAT else 'beyond'} the {MAX_R_HAT} that a verdict allows."
    )
    if any(chains.may_rest for chains in here.values()):
        text += " One value holds nearly all of the posterior, so here a flat chain is right."
    if round(largest, 3) > round(r_hat, 3):
        text += f" The table's {largest:.3f} is for {worst}, which is not drawn."
    return text


def ess(shown: Runs, every: Runs) -> str:
    here, anywhere = _by_place(shown), _by_place(every)
    where, worst = (_worst(found, lambda chains: -chains.ess) for found in (here, anywhere))
    ending, least = here[where].ess, anywhere[worst].ess
    part = "bulk" if ending == here[where].diagnostics[0] else "tails"
    text = (
        "ESS for the bulk (blue) and the tails (orange) should grow in step with the draws. "
        f"In these panels it ends lowest at {ending:,.0f}, for the {part} of {where}: "
        f"{'above' if ending >= MIN_ESS else 'short of'} the dashed line at {MIN_ESS} that a "
        "verdict needs."
    )
    if broken := ties(shown):
        text += f"{broken} The verdict takes the lower ESS, with the ties or without."
    if np.round(least) < np.round(ending):
        text += f" The table's {least:,.0f} is for {worst}, which is not drawn."
    return text


def ties(shown: Runs) -> str:
    """A sentence to add, if any panel is of a discrete variable."""
    if any(chains.discrete for chains in _by_place(shown).values()):
        return " Ties between equal draws are broken at random in this plot."
    return ""


def _worst(chains: Mapping[str, Chains], badness: Callable[[Chains], float]) -> str:
    return max(chains, key=lambda where: np.nan_to_num(badness(chains[where]), nan=-np.inf))


RANK = (
    "How each chain's ranks among all the draws depart from uniform: lines near zero mean chains "
    "that match. Each p is from ArviZ's test that they do, and well-mixed chains give a p below "
    f"α = {RANK_ALPHA} in about one panel in {1 / RANK_ALPHA:.0f}."
)


def read_ranks(figure: Figure) -> str:
    reach = {where: np.abs(_heights(axes)).max() for where, axes in _panels(figure)}
    widest = max(reach, key=reach.__getitem__)
    p_values = {
        where: float(found[1])
        for where, axes in _panels(figure)
        for text in axes.texts
        if (found := re.match(r"p=([\d.]+)", text.get_text()))
    }
    text = f"The lines stray furthest, by {reach[widest]:.2f}, for {widest}."
    if p_values:
        least = min(p_values, key=p_values.__getitem__)
        text += f" The least p is {p_values[least]:.2f}, for {least}."
        if p_values[least] <= RANK_ALPHA:
            text += " Any dots mark where the chains part. The verdict goes by R-hat, not by p."
    return text


AUTOCORRELATION = "How fast a chain forgets where it was."


def read_autocorrelation(figure: Figure) -> str:
    curves = {where: _heights(axes).mean(axis=0) for where, axes in _panels(figure)}
    lags = {where: np.append(c < _FORGOTTEN, True).argmax() for where, c in curves.items()}
    slowest = max(lags, key=lambda where: (lags[where], curves[where][1:2].sum()))
    course = (
        f"falls below {_FORGOTTEN} at lag {lags[slowest]}"
        if lags[slowest] < len(curves[slowest])
        else f"is still above {_FORGOTTEN} at the last lag drawn"
    )
    return f"Of these panels the slowest is {slowest}, where the chains' average {course}."


def _panels(figure: Figure) -> Iterator[tuple[str, Axes]]:
    return ((str(axes.get_label()), axes) for axes in figure.axes if axes.lines)


def _heights(axes: Axes) -> np.ndarray:
    """A row for each chain's line. A rule across the panel has only its two ends."""
    lines = [np.asarray(line.get_ydata()) for line in axes.lines]
    longest = max(map(len, lines))
    return np.array([line for line in lines if len(line) == longest])
