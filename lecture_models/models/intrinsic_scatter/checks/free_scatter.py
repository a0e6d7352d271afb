"""A scatter that the user has fixed, against one that is fitted."""

from dataclasses import replace

from lecture_models.core.scrutiny import RicherFit
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.checks.evidence import Evidence, estimates, quick_fit
from lecture_models.models.intrinsic_scatter.spec.assembly import accepted
from lecture_models.models.intrinsic_scatter.spec.scatter import Scatter

SUBJECT = "another scatter"


def free_scatter(posterior: Posterior) -> RicherFit:
    spec = posterior.spec
    richer = accepted(replace(spec, scatter=Scatter.scaled_to(spec.scaled, spec.line)))
    evidence = Evidence.of(richer, "scatter", quick_fit(posterior))
    found, fixed = estimates(evidence.fit), spec.constants["scatter"]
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
