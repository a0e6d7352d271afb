"""What a meta-analysis says about a fit: the line's account, in the field's own words."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from lecture_models.core.account import Account, Fact, Fit
from lecture_models.core.draws import label
from lecture_models.display import digits
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.outputs.account import IS_A_LIMIT
from lecture_models.models.intrinsic_scatter.outputs.account import account as of_the_line
from lecture_models.models.meta_analysis.figures import pictures
from lecture_models.models.meta_analysis.paper import LEVEL, paper
from lecture_models.models.meta_analysis.pooling import Interval, Pooling
from lecture_models.models.meta_analysis.studies import Studies, correction_note


def account(posterior: Posterior, studies: Studies, fit: Fit, threshold: float | None) -> Account:
    line, scale, spec = of_the_line(posterior, fit), studies.scale, posterior.spec
    pooling, data = Pooling(posterior, fit, scale), spec.data
    moderators = [*data.x_names[: data.numeric], *(factor.name for factor in spec.factors)]
    meanings = {"scatter": f"τ, the sd of the true {scale.analysed} between studies"}
    if pooling.groups:
        meanings = {"scatter": "τ within a study", "group_scatter": "τ between studies"}
    if not moderators:
        meanings["intercept"] = f"the pooled {scale.analysed}"
    kind = "Common-effect" if spec.scatter.is_absent and not data.groups else "Random-effects"
    by = f", by {' and '.join(moderators)}" if moderators else ""
    paper_at = partial(paper, pooling, studies)
    latex, methods_text = paper_at(LEVEL)
    notes = [
        note.replace(f"in {scale.analysed!r}", f"in {studies.sources or repr(scale.analysed)}")
        for note in line.notes
        if note != IS_A_LIMIT
    ]
    slopes = [fact for fact in line.facts if fact.key.startswith(("p_slope", "p_mean"))]
    return replace(
        line,
        title=f"{kind} meta-analysis of {'the ' if scale.is_named else ''}{scale.name}{by}",
        row_word="effects" if pooling.groups else "studies",
        lead=[*_pooled(pooling), *_heterogeneity(pooling), *_chances(pooling, threshold)],
        facts=slopes if moderators else [],
        notes=[*correction_note(studies, data.names(), data.position), *notes],
        upper_limits=[],
        meanings={**line.meanings, **meanings},
        pictures=pictures(pooling, studies, line.pictures),
        latex=latex,
        methods_text=methods_text,
        paper_at=paper_at,
    )


def _facts(key: str, heading: str, interval: Interval, *level: str) -> Iterator[Fact]:
    """The interval is shown with the median, and stored beside it."""
    yield Fact(label(key, *level), interval.middle, heading, str(interval))
    yield Fact(label(f"{key}_interval", *level), (interval.low, interval.high), heading, "")


def _pooled(pooling: Pooling) -> Iterator[Fact]:
    scale, factor = pooling.scale, pooling.subgroups
    for name, mean, new in pooling.pooled:
        level = [factor.title(name)] if factor and name is not None else []
        of = "".join(f" for {title}" for title in level) + pooling.where
        yield from _facts("pooled", f"Pooled {scale.name}{of}", mean.reported(scale), *level)
        if pooling.has_heterogeneity:
            ends = new.reported(scale)
            text = "" if level else "{1} to {2}".format(*ends.texts())
            yield Fact(
                label("prediction_interval", *level), ends[1:], "95% prediction interval", text
            )


def _heterogeneity(pooling: Pooling) -> Iterator[Fact]:
    if pooling.tau is None or pooling.i2 is None:
        return
    kind = "Residual heterogeneity" if pooling.subgroups or pooling.where else "Heterogeneity"
    unit = f", in {pooling.scale.analysed}" if pooling.scale.is_transformed else ""
    yield from _facts("tau", f"{kind} τ{unit}", pooling.tau)
    yield Fact("tau2", pooling.tau.middle**2, "τ²", "")
    yield from _facts("i2_percent", "I², in per cent", pooling.i2)


def _chances(pooling: Pooling, threshold: float | None) -> Iterator[Fact]:
    scale = pooling.scale
    if "intercept" in pooling.posterior.spec.constants and not pooling.where:
        return
    for key, value in ("null", scale.null), ("threshold", threshold):
        for title, below in ({} if value is None else pooling.chances_below(value)).items():
            of = (f" for {title}" if title else "") + pooling.where
            heading, text = f"P({scale.name} < {value:g}){of}", digits.probability(below)
            if key == "null" and scale.compares_arms:  # only the user knows which way is a benefit
                heading = f"Probability of benefit{of}"
                text += f" if lower is better; {digits.probability(1 - below)} if higher is"
            yield Fact(label(f"p_below_{key}", *filter(None, [title])), below, heading, text)
