"""A scatter that the user has fixed, against one that is fitted."""

from dataclasses import replace

from lecture_models.core.scrutiny import RicherFit
from lecture_models.models.intrinsic_scatter.checks.evidence import Evidence, estimates, quick_fit
from lecture_models.models.intrinsic_scatter.spec.assembly import accepted
from lecture_models.models.intrinsic_scatter.spec.scatter import Scatter
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

SUBJECT = "another scatter"


def free_scatter(spec: Spec) -> RicherFit:
    richer = accepted(replace(spec, scatter=Scatter.scaled_to(spec.scaled, spec.line)))
    evidence, fixed = Evidence.of(richer, "scatter", quick_fit(spec)), spec.constants["scatter"]
    found = estimates(evidence.fit)
    return RicherFit(
        name="scatter",
        subject=SUBJECT,
        estimates=found,
        log_bayes_factor=evidence.log_bayes_factor,
        is_preferred=evidence.is_clear,
        finding=f"The rows differ by {'more' if found['scatter'].median > fixed else 'less'} than "
        f"their errors and a scatter of {fixed:g} would make them.",
        options={"scatter_prior": None},
    )
