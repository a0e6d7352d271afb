"""What a fit to serial numbers says."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lecture_models.core.account import Account, Fact, Fit, Paper, Picture, fingerprint
from lecture_models.core.marginals import WholeNumbers, whole_bins
from lecture_models.display import digits, latex
from lecture_models.display.style import ACCENT, ANSWER, MUTED
from lecture_models.models.detection_limit.paper import gamma_in_words
from lecture_models.models.detection_limit.serials import ONE_OVER_THETA, Serials
from lecture_models.models.detection_limit.serials.exact import marginal
from lecture_models.models.paper import DEFAULT_LEVEL, ends, methods_text, with_level
from lecture_models.models.pictures import Panels, axis_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 120
_LEAST_BARS = 5  # so that a lone bar is seen to be alone
_MOST_TICKS = 2000


def account(problem: Serials, fit: Fit) -> Account:
    name, y, notes, *_ = problem.data
    (a, b), theta = problem.prior, marginal(problem.posterior)
    scaled = ", scaled to the data" if problem.prior_is_scaled else ""
    gamma = f"Gamma(shape {a:g}, rate {b:.4g}) on whole numbers{scaled}"
    others, default = _other_priors(problem), problem.prior == ONE_OVER_THETA
    if fit.estimates["theta"].q2_5 == fit.estimates["theta"].q97_5:
        notes, others = (*notes, _on_a_single_value(theta, others)), {}
    paper_at = partial(_paper, problem, fit)
    paper = paper_at(DEFAULT_LEVEL)
    return Account(
        title=f"How many there are, from the numbers in {name}",
        rows=len(y),
        data_hash=fingerprint(y),
        notes=notes,
        equations=[
            r"p(y \mid \theta) = (\theta - n)! \, / \, \theta!, \quad \theta \ge \max y",
            r"p(\theta) \propto "
            + (r"1 / \theta" if default else r"\theta^{a - 1} e^{-b \theta}")
            + r", \quad \theta = 1, 2, \ldots",
        ],
        priors={"theta": "1/theta on whole numbers" if default else gamma},
        other_priors={description: {"theta": other} for description, other in others.items()},
        exact_method="a sum over whole numbers",
        meanings={"theta": "how many there are"},
        facts=_facts(problem, theta),
        pictures=[_picture(problem, theta)],
        latex=paper.latex,
        methods_text=paper.methods_text,
        paper_at=paper_at,
    )


def _other_priors(problem: Serials) -> dict[str, WholeNumbers]:
    posterior = problem.posterior
    priors = {
        "the default prior, 1/theta": ONE_OVER_THETA,
        "an exponential prior of mean 10 × max y": (1.0, 1 / (10 * posterior.largest)),
        "a Gamma of shape 2 and mean 2 × max y": (2.0, 1 / posterior.largest),
    }
    return {
        description: marginal(posterior._replace(a=a, b=b))
        for description, (a, b) in priors.items()
        if (a, b) != problem.prior
    }


def _on_a_single_value(theta: WholeNumbers, others: dict[str, WholeNumbers]) -> str:
    """An interval of no width is no scale for a prior's effect, so that is told by probability."""
    value = theta.ppf(0.5)
    least = min(others, key=lambda description: others[description].pmf(value))
    return (
        f"The probability that theta is {value:.0f} is {digits.probability(theta.pmf(value))}. "
        f"Of {len(others)} other priors, {least} gives it the least: "
        f"{digits.probability(others[least].pmf(value))}."
    )


def _facts(problem: Serials, theta: WholeNumbers) -> list[Fact]:
    *_, n, largest = problem.posterior
    following = problem.posterior_predictive()
    low, high = map(int, following.interval(0.95))
    at_largest, passes = float(theta.pmf(largest)), float(following.sf(largest))
    all_seen = "certain, since every lower one has been seen"
    return [
        Fact("largest", int(largest), "Largest serial", f"{largest:.0f}"),
        Fact(
            "p_theta_is_largest",
            at_largest,
            f"Probability that theta is {largest:.0f}",
            digits.probability(at_largest),
        ),
        Fact(
            "next_interval_95",
            (low, high),
            f"The next serial{', if one is left' if n == largest else ''} (95%)",
            f"{low} to {high}",
        ),
        Fact(
            "p_next_above_largest",
            passes,
            "Probability that it is above the largest so far",
            all_seen if n == largest else digits.probability(passes),
        ),
    ]


def _paper(problem: Serials, fit: Fit, level: float) -> Paper:
    median, (low, high) = fit.estimates["theta"].median, ends(fit, "theta", level)
    value = f"{{{median:.0f}}}^{{+{high - median:.0f}}}_{{-{median - low:.0f}}}"
    prior = r"proportional to $1/\theta$"
    if problem.prior != ONE_OVER_THETA:
        words = gamma_in_words(*problem.prior, is_scaled=problem.prior_is_scaled)
        prior = f"proportional, on the whole numbers, to the density of {words}"
    sentences = [
        f"We modelled the serial numbers in {latex.name(problem.data.name)} "
        rf"($n = {len(problem.data.y)}$) as drawn without replacement from $1, \ldots, \theta$.",
        rf"The prior on $\theta$ was {prior}.",
        r"Since $\theta$ is a whole number, an interval holds at least its stated probability.",
    ]
    return Paper(with_level(rf"$\theta = {value}$", level), methods_text(sentences, fit, level))


def _picture(problem: Serials, theta: WholeNumbers) -> Picture:
    name, y, *_ = problem.data
    high = max(theta.ppf(0.995 if len(y) > 5 else 0.95), y.max() + _LEAST_BARS - 1)
    edges = whole_bins(y.max(), high, _MOST_BARS)
    width = edges[1] - edges[0]
    low = max(y.max() - 3 * (high - y.max()), 1.0)
    each = "each value" if width == 1 else f"each run of {width:,.0f} values"
    caption = f"The probability of {each} of theta, with the serials as ticks below."
    if beyond := np.count_nonzero(y < low):
        caption += f" The axis leaves out the lowest {beyond:,} of the {len(y):,}."
    caption += " There cannot be fewer than the largest serial."
    label = f"theta, the highest value of {axis_label(name)}"
    draw = partial(_draw, problem, theta, low, edges)
    return Picture("posterior", caption, Panels(draw, label, "probability"))


def _draw(problem: Serials, theta: WholeNumbers, low: float, edges: np.ndarray, axes: Axes) -> None:
    from matplotlib.ticker import MaxNLocator

    width, mass = edges[1] - edges[0], np.diff(theta.cdf(edges))
    bar_width = 0.8 if width == 1 else width
    axes.bar(edges[:-1] + width / 2, mass, bar_width, color=ANSWER, alpha=0.7, label="posterior")
    x = np.linspace(low, edges[-1], 300)
    prior = problem.posterior._replace(n=0).log_mass(x)
    heights = np.exp(prior - prior.max()) * mass.max() / 3
    axes.plot(x, heights, color=MUTED, linestyle="--", label="shape of the prior")
    shown = np.sort(problem.data.y[problem.data.y >= low])[::-1]
    shown = shown[:: len(shown) // _MOST_TICKS + 1]
    ticks = np.full(len(shown), -0.04 * mass.max())
    axes.plot(shown, ticks, "|", color=ACCENT, markersize=9, label="serials")
    axes.set(xlim=(low - 0.5, edges[-1]), ylim=(-0.08 * mass.max(), 1.1 * mass.max()))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
