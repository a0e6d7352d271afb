"""The fit as LaTeX, and a paragraph on the method, ready to paste."""

import math

import numpy as np

from lecture_models.core.account import Fit, Paper
from lecture_models.core.draws import label
from lecture_models.display import digits, latex
from lecture_models.models.intrinsic_scatter.data.measurements import Measurements
from lecture_models.models.intrinsic_scatter.spec.departures import Departure
from lecture_models.models.intrinsic_scatter.spec.spec import Spec
from lecture_models.models.paper import ends, methods_text, with_level


def paper(spec: Spec, fit: Fit, level: float, *, scatter_is_limit: bool) -> Paper:
    """With central intervals that hold the probability `level`."""
    return Paper(_equation(spec, fit, level, scatter_is_limit), _methods_text(spec, fit, level))


def _number(value: float, significant: int = 12) -> str:
    """A number with no error, in the shorter of its two forms."""
    plain = f"{value:.{significant}g}"
    return digits.latex(min(plain, np.format_float_scientific(float(plain), trim="-"), key=len))


def _predictor(data: Measurements, j: int, pivot: float) -> str:
    """Predictor j, measured from a `pivot` on the fitted scale."""
    x = latex.name(data.x_names[j])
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
        return digits.with_errors(fit.estimates[name], ends(fit, name, level))

    def coefficient(name: str) -> str:
        text = value(name)
        return text if text.startswith("(") else f"({text})"

    terms = [coefficient("intercept")]
    for j, (name, pivot) in enumerate(zip(data.x_names, spec.line.pivot, strict=True)):
        terms.append(rf"{coefficient(label('slope', name))}\,{_predictor(data, j, pivot)}")
    if bend := spec.bend:
        for name, x, variance in zip(bend.names, _centred(data, bend), bend.variance, strict=True):
            terms.append(rf"{coefficient(label('bend', name))}\,[{x}^2 - {_number(variance, 4)}]")
    y = rf"\log_{{10}} {latex.name(data.y_name)}" if data.logged[-1] else latex.name(data.y_name)
    scatter = f"= {value('scatter')}"
    if scatter_is_limit:
        scatter = rf"< {digits.latex(digits.upper_limit(fit.estimates['scatter']))}\ (95\%)"
    rest = [rf"$\sigma_\mathrm{{int}} {scatter}$"]
    if trend := spec.scatter_trend:
        pairs = zip(trend.names, _centred(data, trend), strict=True)
        rates = [rf"{coefficient(label('scatter_trend', name))}\,{x}" for name, x in pairs]
        rest[0] += rf" times $\exp[{' + '.join(rates)}]$"
    if data.groups:
        terms.append(f"u_{{{latex.name(data.groups.name)}}}")
    symbols = {"group_scatter": r"\sigma_u", "outlier_fraction": r"f_\mathrm{out}"}
    rest += [
        f"${symbol} = {value(name)}$" for name, symbol in symbols.items() if name in fit.estimates
    ]
    return with_level(", ".join([f"${y} = {' + '.join(terms)}$", *rest]), level)


def _methods_text(spec: Spec, fit: Fit, level: float) -> str:
    model = "a linear relation" if spec.data.x_names or spec.factors else "an overall mean"
    model = "a curved relation" if spec.bend else model
    scatter = "no intrinsic scatter" if spec.scatter.is_absent else "normal intrinsic scatter"
    if not spec.data.x_names and not spec.factors:
        scatter += f" (a {'common-effect' if spec.scatter.is_absent else 'random-effects'} model)"
    sentences = [
        f"We fitted {model} with {scatter} to {len(spec.data):,} measurements.",
        *spec.words().method,
    ]
    return methods_text(sentences, fit, level)
