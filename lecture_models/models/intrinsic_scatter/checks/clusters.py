"""Clusters: rows that have the same label, and share an offset."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lecture_models.core.scrutiny import RicherFit, named
from lecture_models.models.categories import Categories
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.checks.evidence import Evidence, estimates, quick_fit
from lecture_models.models.intrinsic_scatter.spec.assembly import assemble
from lecture_models.models.intrinsic_scatter.spec.priors import Fixed
from lecture_models.models.intrinsic_scatter.spec.spec import Spec


def repeated_labels(spec: Spec) -> Categories | None:
    if spec.choices.label is None or spec.data.groups:
        return None
    codes, levels = pd.factorize(np.array(spec.data.names(), object))
    return Categories("label", tuple(levels), codes) if 1 < len(levels) < len(codes) else None


def clusters(spec: Spec, labels: Categories) -> RicherFit:
    """Both fits give each label a mean x of its own, so clusters in x alone count for nothing."""
    column = spec.choices.label
    choices = spec.choices._replace(group=column, outliers=False)  # groups cannot have outliers
    richer = assemble(replace(spec.data, groups=labels), choices)
    assert richer.groups is not None
    no_offsets = replace(richer, groups=replace(richer.groups, prior=Fixed(0.0)))
    evidence = Evidence.of(richer, "groups", quick_fit(Posterior(no_offsets)))
    shared = [labels.levels[i] for i in np.flatnonzero(np.bincount(labels.codes) > 1)]
    return RicherFit(
        name="clusters",
        subject="clusters",
        estimates=estimates(evidence.fit),
        log_bayes_factor=evidence.log_bayes_factor,
        is_preferred=evidence.is_clear,
        finding=f"Rows with the same label are alike, and so are not independent: {named(shared)}.",
        rows=shared,
        options={"group": column} | ({"outliers": False} if spec.outliers else {}),
    )
