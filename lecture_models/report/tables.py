"""The tables of a report, as frames of text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lecture_models.checking.result import Result


def worst_first(result: Result) -> list[str]:
    """Labels by how they fared: those that differ, then those that mix worst."""
    suspected = [label for c in result.judgement.suspicions for label in c.labels]
    ess = dict.fromkeys(result.compared, np.inf)
    for run in result.runs.values():
        for label, chains in run.chains.items():
            ess[label] = min(ess[label], np.nan_to_num(chains.ess))
    return list(dict.fromkeys([*suspected, *sorted(ess, key=ess.__getitem__)]))


def chosen(result: Result, most: int) -> list[str]:
    """Every label in its own order or, if they are too many, the worst."""
    return list(result.compared) if len(result.compared) <= most else worst_first(result)[:most]


def _text(value: float, style: str) -> str:
    return format(value, style) if np.isfinite(value) else "–"


def runs(result: Result) -> pd.DataFrame:
    rows = {
        name: {
            "draws": "{chain}\u00a0×\u00a0{draw:,}".format_map(run.draws["posterior"].sizes),
            "least ESS": _text(run.least_ess, ",.0f"),
            "R-hat": _text(run.r_hat_max, ".3f"),
            "accepted": _text(run.acceptance_rate, ".0%"),
            "seconds": _text(run.seconds, ".2f" if run.seconds > 0.1 else ".3f"),
        }
        for name, run in result.runs.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def differences(result: Result, labels: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame("–", index=list(labels), columns=list(result.runs))
    for c in sorted(result.judgement.comparisons, key=lambda c: abs(c.z)):
        if len(c.labels) == 1 and c.labels[0] in labels:
            kind = f" ({c.statistic})" if abs(c.z) > 4 else ""
            table.loc[c.labels[0], c.method] = _text(c.z, "+.1f") + kind
    return table
