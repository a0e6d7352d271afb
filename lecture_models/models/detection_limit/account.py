"""What the detection limit says about a fit."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import stats

from lecture_models.core.account import Account, Fact, Fit, Picture, fingerprint
from lecture_models.core.problem import Marginal
from lecture_models.display import digits
from lecture_models.display.style import ACCENT
from lecture_models.models.detection_limit import DEFAULT_MEAN, DEFAULT_SHAPE
from lecture_models.models.detection_limit.density import TruncatedGamma
from lecture_models.models.detection_limit.exact import marginals
from lecture_models.models.detection_limit.paper import paper
from lecture_models.models.paper import DEFAULT_LEVEL
from lecture_models.models.pictures import Panels, axis_label, prior_and_posterior

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lecture_models.models.detection_limit import DetectionLimit

_TICK_PLACES = 2000  # finer than print, so readings that share a place look like one tick anyway
_MOST_BINS = 40


def account(problem: DetectionLimit, fit: Fit) -> Account:
    name, y, notes, *_ = problem.data
    (a, b), largest = problem.prior, float(y.max())
    others = {
        "the default prior": (DEFAULT_SHAPE, DEFAULT_SHAPE / (DEFAULT_MEAN * largest)),
        "an exponential prior of mean 10 × max y": (1.0, 1 / (10 * largest)),
        "a Gamma of shape 2 and mean 2 × max y": (2.0, 1 / largest),
    }
    scaled = ", scaled to the data" if problem.b is None else ""
    text = paper(problem, fit, DEFAULT_LEVEL)
    return Account(
        title=f"The upper limit of {name}",
        rows=len(y),
        data_hash=fingerprint(y),
        notes=notes,
        equations=[
            r"y_i \mid \theta \sim \mathrm{Uniform}(0, \theta)",
            r"\theta \sim \mathrm{Gamma}(a, b)",
            r"p(\theta \mid y) \propto \theta^{a - n - 1} e^{-b \theta}, \quad \theta \ge \max y",
        ],
        priors={"theta": f"Gamma(shape {a:g}, rate {b:.4g}){scaled}"},
        other_priors={
            description: marginals(TruncatedGamma(shape - len(y), rate, largest))
            for description, (shape, rate) in others.items()
            if (shape, rate) != (a, b)
        },
        exact_method="quadrature of the truncated Gamma",
        meanings={"theta": "the limit"},
        facts=_facts(problem),
        pictures=[_picture(problem)],
        latex=text.latex,
        methods_text=text.methods_text,
        paper_at=partial(paper, problem, fit),
    )


def _facts(problem: DetectionLimit) -> list[Fact]:
    largest, following = float(problem.data.y.max()), problem.posterior_predictive()
    (low, high), passes = map(float, following.interval(0.95)), float(following.sf(largest))
    return [
        Fact("largest", largest, "Largest reading", f"{largest:.10g}"),
        Fact(
            "next_interval_95",
            (low, high),
            "The next reading (95%)",
            digits.interval(low, high, low),
        ),
        Fact(
            "p_next_above_largest",
            passes,
            "Probability that it is above the largest so far",
            digits.probability(passes),
        ),
    ]


def _picture(problem: DetectionLimit) -> Picture:
    name, y, *_ = problem.data
    after = problem.exact()["theta"]
    high = after.ppf(0.995 if len(y) > 5 else 0.95)
    low = max(y.max() - 12 * (high - y.max()), 0.0)
    caption = "The prior and the posterior of theta, with the readings as ticks below."
    if beyond := np.count_nonzero(y < low):
        caption += (
            f" The axis leaves out the lowest {beyond:,}, so the inset counts all {len(y):,}."
        )
    caption += " No limit under the largest reading is possible."
    label = axis_label(name, problem.data.unit)
    draw = partial(_draw, problem, after, low, high)
    return Picture("posterior", caption, Panels(draw, f"theta, the limit of {label}", "density"))


def _draw(problem: DetectionLimit, after: Marginal, low: float, high: float, axes: Axes) -> None:
    (a, b), y = problem.prior, problem.data.y
    prior_and_posterior(axes, stats.gamma(a, scale=1 / b), after, np.linspace(low, high, 600))
    shown = y[y >= low]
    places = np.round((shown - low) / (high - low) * _TICK_PLACES)
    shown = shown[np.unique(places, return_index=True)[1]]
    ticks = np.full(len(shown), axes.get_ylim()[0] / 2)
    axes.plot(shown, ticks, "|", color=ACCENT, markersize=9, label="readings")
    if y.min() < low:
        inset = axes.inset_axes((0.12, 0.55, 0.5, 0.33))  # the posterior is at the far right
        bins = min(int(np.sqrt(len(y))) + 1, _MOST_BINS)
        inset.stairs(*np.histogram(y, bins, (0, y.max())), fill=True, color=ACCENT, alpha=0.6)
        inset.set_title(f"all {len(y):,} readings", fontsize="small")
        inset.tick_params(labelsize="small")
