"""The fit as LaTeX, and a paragraph on the method, ready to paste."""

import math
import unicodedata

import numpy as np

from lecture_models.core.account import Fit, Paper
from lecture_models.core.draws import label, scalar_draws
from lecture_models.core.marginals import PROBABILITIES
from lecture_models.display import digits
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.spec.departures import Departure
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

DEFAULT_LEVEL = 0.68

_SPECIALS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma "
    "sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_IN_MATH = dict(zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True)) | {
    "±": "pm", "×": "times", "·": "cdot", "≤": "leq", "≥": "geq", "≈": "approx", "∞": "infty",
    "☉": "odot", "⊙": "odot", "⊕": "oplus", "★": "star", "⋆": "star", "′": "prime", "→": "to",
}  # fmt: skip
_IN_TEXT = {
    "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}",
    "Œ": r"\OE{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "°": r"\ensuremath{^\circ}",
    "−": r"\ensuremath{-}", "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''",
    "£": r"\pounds{}", "€": "EUR",
} | dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True))  # fmt: skip
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def paper(spec: Spec, fit: Fit, level: float, *, scatter_is_limit: bool) -> Paper:
    """With central intervals that hold the probability `level`."""
    return Paper(_equation(spec, fit, level, scatter_is_limit), _methods_text(spec, fit, level))


def _escaped(text: str) -> str:
    """Plain text as LaTeX that pdflatex compiles with no package."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(map(_spelled, text.replace("--", "-\u200c-")))


def _spelled(character: str) -> str:
    """A character that LaTeX's own fonts lack becomes its code point, for the author to replace."""
    if character.isascii() and character.isprintable():
        return _SPECIALS.get(character, character)
    if character == "\u200c":  # it parts two characters that would be joined
        return "{}"
    if character in _IN_MATH:
        return rf"\ensuremath{{\{_IN_MATH[character]}}}"
    if character in _IN_TEXT:
        return _IN_TEXT[character]
    parts = unicodedata.normalize("NFKD", character)
    if len(parts) == 2 and parts[0].isascii() and parts[1] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1]]}{{{_spelled(parts[0])}}}"
    if parts != character and not any(map(unicodedata.combining, parts)):
        script = _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "")
        return f"{script}{{{''.join(map(_spelled, parts))}}}"
    return f"[U+{ord(character):04X}]"


def _name(text: str) -> str:
    return rf"\textrm{{{_escaped(text)}}}"


def _number(value: float, significant: int = 12) -> str:
    """A number with no error, in the shorter of its two forms."""
    plain = f"{value:.{significant}g}"
    return digits.latex(min(plain, np.format_float_scientific(float(plain), trim="-"), key=len))


def _ends(fit: Fit, name: str, level: float) -> tuple[float, float]:
    """Those of the table of answers if it has this level, so that the two cannot differ."""

    def quantile(probability: float) -> float:
        for field, tabulated in PROBABILITIES.items():
            if math.isclose(probability, tabulated):
                return getattr(fit.estimates[name], field)
        if fit.exact and name in fit.exact:
            return float(fit.exact[name].ppf(probability))
        return float(np.quantile(scalar_draws(fit.draws)[name], probability))

    return quantile((1 - level) / 2), quantile((1 + level) / 2)


def _predictor(data: Measurements, j: int, pivot: float) -> str:
    """Predictor j, measured from a `pivot` on the fitted scale."""
    x = _name(data.x_names[j])
    if j >= data.numeric:
        return f"[{x}]"
    if not data.logged[j]:
        return _less(x, pivot) if pivot else x
    unit = _number(10**pivot)
    unit = f"({unit})" if r"\times" in unit else unit
    return rf"\log_{{10}}({x} / {unit})" if pivot else rf"\log_{{10}} {x}"


def _less(x: str, origin: float) -> str:
    return f"({x} {'-' if origin >= 0 else '+'} {_number(abs(origin))})"


def _centred(data: Measurements, departure: Departure) -> list[str]:
    """Each of its predictors less its mean, which is given to a thousandth of its sd."""
    places = zip(departure.places, departure.centre, departure.variance, strict=True)
    return [
        _less(_predictor(data, j, 0), float(digits.rounded(centre, math.sqrt(variance) / 100)))
        for j, centre, variance in places
    ]


def _equation(spec: Spec, fit: Fit, level: float, scatter_is_limit: bool) -> str:
    data, constants = spec.data, spec.constants

    def value(name: str) -> str:
        if name in constants:
            return _number(constants[name])
        return digits.with_errors(fit.estimates[name], _ends(fit, name, level))

    def coefficient(name: str) -> str:
        text = value(name)
        return text if text.startswith("(") else f"({text})"

    terms = [coefficient("intercept")]
    for j, (name, pivot) in enumerate(zip(data.x_names, spec.line.pivot, strict=True)):
        terms.append(rf"{coefficient(label('slope', name))}\,{_predictor(data, j, pivot)}")
    if bend := spec.bend:
        for name, x, variance in zip(bend.names, _centred(data, bend), bend.variance, strict=True):
            terms.append(rf"{coefficient(label('bend', name))}\,[{x}^2 - {_number(variance, 4)}]")
    y = rf"\log_{{10}} {_name(data.y_name)}" if data.logged[-1] else _name(data.y_name)
    scatter = f"= {value('scatter')}"
    if scatter_is_limit:
        scatter = rf"< {digits.latex(digits.upper_limit(fit.estimates['scatter']))}\ (95\%)"
    rest = [rf"$\sigma_\mathrm{{int}} {scatter}$"]
    if trend := spec.scatter_trend:
        pairs = zip(trend.names, _centred(data, trend), strict=True)
        rates = [rf"{coefficient(label('scatter_trend', name))}\,{x}" for name, x in pairs]
        rest[0] += rf" times $\exp[{' + '.join(rates)}]$"
    if data.groups:
        terms.append(f"u_{{{_name(data.groups.name)}}}")
    symbols = {"group_scatter": r"\sigma_u", "outlier_fraction": r"f_\mathrm{out}"}
    rest += [
        f"${symbol} = {value(name)}$" for name, symbol in symbols.items() if name in fit.estimates
    ]
    formulas = ", ".join([f"${y} = {' + '.join(terms)}$", *rest])
    return rf"{formulas} (posterior medians and central {100 * level:.6g}\% intervals)"


def _methods_text(spec: Spec, fit: Fit, level: float) -> str:
    model = "a linear relation" if spec.data.x_names or spec.factors else "an overall mean"
    model = "a curved relation" if spec.bend else model
    scatter = "no intrinsic scatter" if spec.scatter.is_absent else "normal intrinsic scatter"
    if not spec.data.x_names and not spec.factors:
        scatter += f" (a {'common-effect' if spec.scatter.is_absent else 'random-effects'} model)"
    sentences = [
        f"We fitted {model} with {scatter} to {len(spec.data):,} measurements.",
        *spec.words().method,
        f"We give posterior medians and central {100 * level:.6g} per cent intervals, "
        r"computed with \texttt{lecture\_models}.",
        _how_it_was_checked(fit),
    ]
    if fit.misfits:
        sentences += ["THE MODEL DOES NOT SUIT THE DATA.", *map(_escaped, fit.misfits)]
    return "".join(c if c.isascii() else _spelled(c) for c in " ".join(sentences))


def _how_it_was_checked(fit: Fit) -> str:
    if fit.verdict != "agree":
        return f"THE CHECK WAS NOT PASSED: its verdict was `{fit.verdict}'."
    stock = [name.removeprefix("pymc-") for name in fit.methods if name.startswith("pymc-")]
    samplers = [f"PyMC ({', '.join(stock)})"] if stock else []
    if len(stock) < len(fit.methods):
        samplers.append("hand-written code")
    against = "quadrature" if fit.exact else "each other"
    return f"Draws from {' and '.join(samplers)} agreed with {against} within Monte Carlo error."
