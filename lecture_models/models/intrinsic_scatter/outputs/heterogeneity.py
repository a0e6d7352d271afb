"""The figures of a meta-analysis: how much the studies differ, and where a new one would lie."""

from collections.abc import Iterator
from dataclasses import astuple

import numpy as np

from lecture_models.core.account import Fact, Fit
from lecture_models.core.marginals import Estimate
from lecture_models.display import digits
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.outputs.prediction import predict


def heterogeneity(posterior: Posterior, fit: Fit, *, is_limit: bool) -> Iterator[Fact]:
    def fact(key: str, name: str, of_tau: np.ndarray) -> Fact:
        estimate = Estimate(*of_tau)  # a rising function of τ carries its quantiles with it
        text = digits.in_brief(estimate, is_limit=is_limit)
        return Fact(key, estimate.median, name, f"{text} (95%)" if is_limit else text)

    spec = posterior.spec
    if not spec.scatter.constants and not spec.groups:
        tau2 = np.array(astuple(fit.estimates["scatter"])) ** 2
        yield fact("tau2", "τ²", tau2)
        if (variances := spec.data.detections.y_var).all():
            yield fact(
                "i2_percent", "I², in per cent", 100 / (1 + typical_variance(variances) / tau2)
            )
    if spec.groups or not spec.scatter.is_absent:
        new = predict(posterior, fit.draws, None).iloc[0]
        spread = (new["new_q84"] - new["new_q16"]) / 2
        ends = float(new["new_q2_5"]), float(new["new_q97_5"])
        text = digits.interval(*ends, spread)
        yield Fact("prediction_interval", ends, "95% prediction interval", text)


def typical_variance(variances: np.ndarray) -> float:
    """Higgins and Thompson's typical variance within a study."""
    w = variances.min() / variances
    return variances.min() * (len(w) - 1) * w.sum() / (w.sum() ** 2 - w @ w)
