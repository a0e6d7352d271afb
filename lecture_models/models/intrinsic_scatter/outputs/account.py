"""What the line says about a fit."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from lecture_models.core.account import Account, Fit, fingerprint
from lecture_models.display import digits
from lecture_models.models.intrinsic_scatter.by_hand import exact
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.outputs import paper
from lecture_models.models.intrinsic_scatter.outputs.figures.captions import pictures
from lecture_models.models.intrinsic_scatter.outputs.heterogeneity import heterogeneity
from lecture_models.models.intrinsic_scatter.outputs.offsets import offset_estimates, offset_table
from lecture_models.models.intrinsic_scatter.outputs.relation import relation, signs
from lecture_models.models.intrinsic_scatter.outputs.rows import notable_rows
from lecture_models.models.intrinsic_scatter.outputs.scatter_limit import scatter_is_a_limit
from lecture_models.models.intrinsic_scatter.spec.assembly import other_priors
from lecture_models.models.intrinsic_scatter.spec.spec import Spec
from lecture_models.models.paper import DEFAULT_LEVEL

IS_A_LIMIT = "The data cannot tell the scatter from zero, so it is given as a 95% upper limit."
_MOST_NOTABLE = 20
_MOST_NAMED = 5


def account(posterior: Posterior, fit: Fit) -> Account:
    spec, data = posterior.spec, posterior.spec.data
    is_limit, notable = scatter_is_a_limit(posterior), notable_rows(posterior, fit.draws)
    words = spec.words()
    offsets = offset_estimates(posterior, fit.draws)
    tables: dict[str, pd.DataFrame] = {}
    if offsets and not spec.factors[len(data.factors) :]:
        tables.update([offset_table(offsets)])
        offsets = {}
    is_pooled = not data.x_names and not spec.factors
    facts = (
        heterogeneity(posterior, fit, is_limit=is_limit)
        if is_pooled
        else relation(spec, fit.draws, is_limit=is_limit)
    )
    # It is often the good rows that sway a model which does not suit.
    blame = _named(notable.assign(sways=False) if fit.misfits else notable)
    paper_at = partial(paper.paper, spec, fit, scatter_is_limit=is_limit)
    latex, methods_text = paper_at(DEFAULT_LEVEL)
    covariances = [data.covariance(*pair) for pair in data.correlations] or [np.zeros(len(data))]
    extras = [data.groups.codes] if data.groups else []
    extras += [data.threshold.value] if data.threshold else []
    extras += [law for c in data.readings for law in (c.share, c.skew) if np.any(law)]
    return Account(
        title=_title(spec),
        rows=len(data),
        data_hash=fingerprint(
            data.x, data.y, data.x_var, data.y_var, *covariances, data.side, *extras
        ),
        notes=[*data.notes, *_notes(posterior, is_limit), *words.notes, *blame],
        equations=words.equations,
        priors=words.priors,
        other_priors={
            name: exact.rough_marginals(posterior.under(other))
            for name, other in other_priors(spec).items()
        },
        exact_method=exact.method(posterior),
        meanings=words.meanings,
        nuisance=[name for name in fit.estimates if name.startswith("x_")],
        estimates=offsets,
        upper_limits=["scatter"] if is_limit else [],
        facts=[*signs(spec, fit, is_pooled=is_pooled), *facts],
        pictures=pictures(posterior, fit, notable),
        tables=tables,
        notable_rows=_as_text(notable) if len(notable) else None,
        latex=latex,
        methods_text=methods_text,
        paper_at=paper_at,
    )


def _title(spec: Spec) -> str:
    data = spec.data
    if against := [*data.x_titles[: data.numeric], *(factor.name for factor in spec.factors)]:
        return f"{data.y_title} against {', '.join(against)}"
    kind = "a common effect" if spec.scatter.is_absent else "random effects"
    return f"{data.y_title} pooled, with {kind}"


def _notes(posterior: Posterior, is_limit: bool) -> Iterator[str]:
    if len(posterior.main_modes) > 1:
        yield (
            "The posterior has more than one peak. One interval hides that, and samplers may fail "
            "to cross between them: see the histograms."
        )
    if is_limit:
        yield IS_A_LIMIT
    data = posterior.spec.data
    if (vague := ~posterior.spec.scaled.is_well_measured(data)).any():
        names = _listed(data.take(np.flatnonzero(vague)[: _MOST_NAMED + 1]).names())
        yield f"Fitted, but with errors too large to set the priors' scales or the axes: {names}."
    for name, value in posterior.spec.constants.items():
        yield f"{name} is fixed at {value:.12g}."


def _named(notable: pd.DataFrame) -> Iterator[str]:
    for column, heading in ("outlying", "Outlying"), ("sways", "Sways the fit"):
        if names := list(notable.index[notable[column]]):
            yield f"{heading}: {_listed(names)}."


def _listed(names: list[str]) -> str:
    return "; ".join(names[:_MOST_NAMED]) + (", and more" if len(names) > _MOST_NAMED else "")


def _as_text(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.sort_values("z", key=np.abs, ascending=False).head(_MOST_NOTABLE)
    spreads = rows["residual"].abs() / rows["z"].abs().clip(1)

    def column(name: str) -> list[str]:
        return [
            digits.rounded(value, spread) for value, spread in zip(rows[name], spreads, strict=True)
        ]

    table = pd.DataFrame(
        {
            "y": rows["limit"].map({"upper": "< ", "lower": "> ", "": ""}) + column("y"),
            "residual": column("residual"),
            "shrunken": column("shrunken"),
            "surprise, in sd": rows["z"].map("{:+.1f}".format),
            "moves the line, in sd": rows["influence"].map("{:.1f}".format),
        }
    )
    if "p_outlier" in rows:
        table["P(outlier)"] = rows["p_outlier"].map("{:.2f}".format)
    return table
