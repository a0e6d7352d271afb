"""A richer line, against the same line without one part."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

from lecture_models.core.marginals import Estimate
from lecture_models.core.scrutiny import CLEAR_LOG_ODDS
from lecture_models.models.intrinsic_scatter.by_hand.importance import Refit, refit
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.spec.spec import Spec

CHANCE = 0.004
"""A bend, a trend or a lone outlier is clear if the model itself would show it this seldom."""
_WORK = 6e6  # normal densities for one fit: about a twentieth of a second
_MORE_WORK = 6e7  # for a fit that is the likelier, and so may be shown


def quick_fit(posterior: Posterior) -> Refit:
    return refit(posterior, _WORK)


def estimates(fit: Refit) -> dict[str, Estimate]:
    """Those that are part of the answer."""
    marginals = fit.marginals().items()
    return {name: Estimate.of(d) for name, d in marginals if not name.startswith("x_")}


def row_names(spec: Spec, positions: Sequence[int]) -> list[str]:
    """A label that repeats gets its row's number."""
    counts = Counter(spec.data.names() if positions and spec.choices.label is not None else ())
    pairs = zip(map(spec.data.name_at, positions), positions, strict=True)
    return [f"{name} (row {i + 1})" if counts[name] > 1 else name for name, i in pairs]


class Evidence(NamedTuple):
    fit: Refit
    log_bayes_factor: float

    @classmethod
    def of(cls, richer: Spec, role: str, simpler: Refit) -> Self:
        """The two have the same priors, but for those of the part `role`."""
        posterior = Posterior(richer)
        lacking = _log_prior_total(simpler.posterior.spec, role) - _log_prior_total(richer, role)
        for work in _WORK, _MORE_WORK:
            fit = refit(posterior, work)
            if (log_odds := fit.log_evidence - simpler.log_evidence + lacking) < 0:
                break
        return cls(fit, float(log_odds))

    @property
    def is_clear(self) -> bool:
        return self.log_bayes_factor > CLEAR_LOG_ODDS


def _log_prior_total(spec: Spec, role: str) -> float:
    part = spec.parts.get(role)
    return sum(parameter.log_prior_total for parameter in part.parameters) if part else 0.0
