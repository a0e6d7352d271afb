"""The fit as LaTeX, and a paragraph on the method, ready to paste."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lecture_models.core.account import Fit, Paper
from lecture_models.display import digits, latex
from lecture_models.models.paper import ends, methods_text, with_level

if TYPE_CHECKING:
    from lecture_models.models.detection_limit import DetectionLimit


def paper(problem: DetectionLimit, fit: Fit, level: float) -> Paper:
    """With central intervals that hold the probability `level`."""
    value = digits.with_errors(fit.estimates["theta"], ends(fit, "theta", level))
    prior = gamma_in_words(*problem.prior, is_scaled=problem.b is None)
    sentences = [
        f"We modelled the readings of {latex.name(problem.data.name)} "
        rf"($n = {len(problem.data.y)}$) as independent and uniform between 0 and a limit "
        r"$\theta$.",
        rf"The prior on $\theta$ was {prior}.",
    ]
    return Paper(with_level(rf"$\theta = {value}$", level), methods_text(sentences, fit, level))


def gamma_in_words(a: float, b: float, *, is_scaled: bool) -> str:
    shape, rate = (digits.latex(f"{number:.4g}") for number in (a, b))
    scaled = ", which puts its mean at ten times the largest value" if is_scaled else ""
    return f"a Gamma distribution of shape ${shape}$ and rate ${rate}${scaled}"
