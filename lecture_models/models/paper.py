"""What every model's text for a paper has: its intervals, and how it was checked."""

import math
from collections.abc import Sequence

import numpy as np

from lecture_models.core.account import Fit
from lecture_models.core.draws import scalar_draws
from lecture_models.core.marginals import PROBABILITIES
from lecture_models.display import latex

DEFAULT_LEVEL = 0.68


def ends(fit: Fit, name: str, level: float) -> tuple[float, float]:
    """Those of the table of answers if it has this level, so that the two cannot differ."""

    def quantile(probability: float) -> float:
        for field, tabulated in PROBABILITIES.items():
            if math.isclose(probability, tabulated):
                return getattr(fit.estimates[name], field)
        if fit.exact and name in fit.exact:
            return float(fit.exact[name].ppf(probability))
        return float(np.quantile(scalar_draws(fit.draws)[name], probability))

    return quantile((1 - level) / 2), quantile((1 + level) / 2)


def with_level(formulas: str, level: float) -> str:
    return rf"{formulas} (posterior medians and central {100 * level:.6g}\% intervals)"


def methods_text(on_the_model: Sequence[str], fit: Fit, level: float) -> str:
    """The model's own sentences are LaTeX."""
    sentences = [
        *on_the_model,
        f"We give posterior medians and central {100 * level:.6g} per cent intervals, "
        r"computed with \texttt{lecture\_models}.",
        _how_it_was_checked(fit),
        *map(latex.escaped, fit.caveats),
    ]
    if fit.misfits:
        sentences += ["THE MODEL DOES NOT SUIT THE DATA.", *map(latex.escaped, fit.misfits)]
    return latex.in_ascii(" ".join(sentences))


def _how_it_was_checked(fit: Fit) -> str:
    if fit.verdict != "agree":
        return f"THE CHECK WAS NOT PASSED: its verdict was `{fit.verdict}'."
    stock = [name.removeprefix("pymc-") for name in fit.methods if name.startswith("pymc-")]
    samplers = [f"PyMC ({', '.join(stock)})"] if stock else []
    if len(stock) < len(fit.methods):
        samplers.append("hand-written code")
    against = "the exact posterior" if fit.exact else "each other"
    return f"Draws from {' and '.join(samplers)} agreed with {against} within Monte Carlo error."
