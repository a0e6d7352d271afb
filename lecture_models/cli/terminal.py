"""Results and errors on the terminal. A user's text is never taken for markup or an escape code."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

    from lecture_models.calibration import Calibration
    from lecture_models.checking.result import Result
    from lecture_models.core.marginals import Estimate

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MOST_UNCHECKED = 4
_COLOURS = {"agree": "green", "disagree": "red", "inconclusive": "yellow"}


def _plain(text: object, style: str = "") -> Text:
    visible = _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))
    encoding = sys.stdout.encoding or "utf-8"
    return Text(visible.encode(encoding, "backslashreplace").decode(encoding), style=style)


def say(text: str, style: str = "") -> None:
    Console().print(_plain(text, style), soft_wrap=True)


def complain(text: str) -> None:
    Console(stderr=True).print(_plain(f"lecture-models: {text}"), soft_wrap=True)


def show_table(frame: pd.DataFrame) -> None:
    columns = (Column(_plain(name), justify="right", overflow="fold") for name in frame.columns)
    table = Table(Column(overflow="fold"), *columns, box=box.SIMPLE_HEAD)
    for row in frame.itertuples():
        table.add_row(*map(_plain, row))
    Console().print(table)


def show_verdict(result: Result | Calibration, *, is_good_news: bool = True) -> None:
    colour = _COLOURS[result.verdict] if is_good_news or result.verdict != "agree" else ""
    say(f"Verdict: {result.verdict}. {result.evidence}", f"bold {colour}")
    for reason in result.reasons:
        say(f"  {reason}")


def show_unchecked(estimates: Mapping[str, Estimate]) -> None:
    from lecture_models.display import digits

    first = islice(estimates.items(), _MOST_UNCHECKED)
    say("Not yet checked: " + "; ".join(f"{k} {digits.with_interval(e)}" for k, e in first), "dim")


def show_fit(result: Result, command: str) -> None:
    """A misfit stands first, and again last, where a long output leaves the eye."""
    from lecture_models.report.tables import runs

    heading = result.account.title, result.account.size, f"seed {result.seed}"
    say(", ".join(filter(None, heading)), "bold")
    if result.misfits:
        _show_misfits(result, command)
    for line in result.lead():
        say(line)
    show_table(result.summary())
    for remark in result.remarks():
        say(remark)
    show_table(runs(result))
    show_verdict(result, is_good_news=not result.misfits)
    if result.misfits:
        say(f"{result.suitability[0]} The cause is above.", "bold red")
    elif result.suitability:
        say(" ".join(result.suitability))


def _show_misfits(result: Result, command: str) -> None:
    from lecture_models.report.suitability import better_fit, side_by_side

    headline, *messages = result.suitability
    say(headline, "bold red")
    for message in messages:
        say(f"  {message}")
    show_table(side_by_side(result, result.misfits[0]))
    if better := better_fit(result, command):
        say("This gives the better fit:")
        say(f"  {better}")
