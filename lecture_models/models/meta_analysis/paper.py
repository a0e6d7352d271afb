"""A meta-analysis as a sentence of results, and a paragraph on the method, in LaTeX."""

from lecture_models.core.account import Paper
from lecture_models.display import digits, latex
from lecture_models.models.intrinsic_scatter.outputs import paper as of_the_line
from lecture_models.models.meta_analysis.pooling import Interval, Pooling
from lecture_models.models.meta_analysis.studies import Studies
from lecture_models.models.paper import ends, methods_text

LEVEL = 0.95


def paper(pooling: Pooling, studies: Studies, level: float) -> Paper:
    """With moderators, the results are the line's equation."""
    spec, fit = pooling.posterior.spec, pooling.fit
    results = of_the_line.paper(spec, fit, level, scatter_is_limit=False).latex
    if not (pooling.subgroups or pooling.where) and "intercept" in fit.estimates:
        results = _results(pooling, level)
    return Paper(results, methods_text(_method(pooling, studies), fit, level))


def _results(pooling: Pooling, level: float) -> str:
    fit, scale = pooling.fit, pooling.scale

    def interval(name: str) -> Interval:
        return Interval(fit.estimates[name].median, *ends(fit, name, level))

    def text(numbers: Interval, style: str = "{} ({} to {})") -> str:
        return style.format(*(f"${digits.latex(number)}$" for number in numbers.texts()))

    with_level = rf"{{}} ({100 * level:.6g}\% credible interval {{}} to {{}})"
    pooled = text(interval("intercept").reported(scale), with_level)
    sentences = [f"The pooled {latex.escaped(scale.name)} was {pooled}."]
    symbols = {"scatter": r"\tau"}
    if "group_scatter" in fit.estimates:
        symbols = {"group_scatter": r"\tau_\mathrm{between}", "scatter": r"\tau_\mathrm{within}"}
    if taus := [f"${s}$ = {text(interval(k))}" for k, s in symbols.items() if k in fit.estimates]:
        unit = f", in {latex.escaped(scale.analysed)}," if scale.is_transformed else ""
        sentences.append(f"The heterogeneity{unit} was {' and '.join(taus)}.")
    if pooling.i2:
        share = text(pooling.i2, r"{}\% (95\% interval {} to {})")
        new = text(pooling.pooled[0].new.reported(scale), "{1} to {2}")
        sentences.append(rf"$I^2$ was {share}, and the 95\% prediction interval was {new}.")
    return " ".join(sentences)


def _method(pooling: Pooling, studies: Studies) -> list[str]:
    spec, data = pooling.posterior.spec, pooling.data
    kind = "common-effect" if spec.scatter.is_absent and not data.groups else "random-effects"
    analysis = "meta-regression" if pooling.subgroups or pooling.where else "meta-analysis"
    sentences = [
        f"We pooled {len(data):,} estimates of {'the ' if pooling.scale.is_named else ''}"
        f"{latex.escaped(pooling.scale.analysed)} in a Bayesian {kind} {analysis}."
    ]
    if zeros := studies.has_zero(data.position).sum():
        sentences.append(
            f"We added 0.5 to every cell of the studies with a zero count ({zeros:,})."
        )
    of_model = " ".join(spec.words().method).replace("measurement errors", "sampling errors")
    return [*sentences, of_model.replace("intrinsic standard deviation", r"heterogeneity $\tau$")]
