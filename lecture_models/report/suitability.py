"""A failed model check as tables of text, and the means to the better fit."""

from typing import Any

import pandas as pd

from lecture_models.checking.result import Result
from lecture_models.checking.suitability import ModelCheck
from lecture_models.display import digits


def side_by_side(result: Result, check: ModelCheck) -> pd.DataFrame:
    """Each median and its 95% interval, in this fit and in the richer one."""
    sides = {"this fit": result.compared, f"allowing for {check.subject}": check.estimates}
    cells = {
        name: [
            digits.with_interval(estimates[label]).replace("95%: ", "")
            if label in estimates
            else "–"
            for label in check.estimates
        ]
        for name, estimates in sides.items()
    }
    return pd.DataFrame(cells, index=list(check.estimates))


def better_options(result: Result) -> dict[str, Any]:
    """Those of the first failure. One misfit often makes the other checks fail too."""
    return dict(result.misfits[0].options) if result.misfits else {}
