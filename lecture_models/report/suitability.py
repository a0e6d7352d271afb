"""A failed model check as tables of text, and the means to the better fit."""

import pandas as pd

from lecture_models.checking.result import Result
from lecture_models.checking.suitability import ModelCheck
from lecture_models.display import digits
from lecture_models.display.shell import changed
from lecture_models.report import recipe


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


def better_fit(result: Result, command: str | None) -> str | None:
    """The command that mends the first failure, or else the code. One misfit often causes more."""
    if not (result.misfits and (options := result.misfits[0].options)):
        return None
    return changed(command, options) if command else recipe.code(result, options)
