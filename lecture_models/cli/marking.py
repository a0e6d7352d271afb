"""The command that marks a folder of draws."""

import ast
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import lecture_models as lm
from lecture_models.cli import terminal
from lecture_models.cli.commands import NOT_AGREED
from lecture_models.core.errors import DataError
from lecture_models.display.shell import joined, with_options
from lecture_models.system.files import require_outputs, unused, write_together
from lecture_models.system.spreadsheet import write_csv


def mark(
    folder: Path,
    *,
    exact: tuple[str, ...] = (),
    reference: Path | None = None,
    out: Path | None = None,
    table: Path | None = None,
) -> int:
    """Judge each file of draws in a folder, and write a table and a report.

    Parameters
    ----------
    folder
        It holds one file of draws for each student.
    exact
        A variable and its SciPy distribution, as in "theta=beta(3, 9)". Repeat for several.
    reference
        A file of draws that are known to be right.
    out
        The HTML report. The default is a new file here, named after the folder.
    table
        The CSV table. The default is named likewise.
    """
    named = {"html": out, "csv": table}
    paths = {k: path or Path(f"{folder.resolve().name}-marks.{k}") for k, path in named.items()}
    for path in paths.values():
        _require_apart(path, folder, reference)
    require_outputs({kind: named[kind] or unused(path) for kind, path in paths.items()})
    marks = lm.mark(folder, exact=dict(map(_stated, exact)), reference=reference)
    given = {"exact": exact, "reference": reference and reference.name}
    command = with_options(joined(["lecture-models", "mark", marks.folder]), given)
    summary = marks.summary()
    writers: dict[Path, Callable[[Path], object]] = {
        paths["csv"]: partial(write_csv, summary),
        paths["html"]: partial(lm.write_report, marks, command=command),
    }
    places = write_together(writers, unnamed=[paths[kind] for kind in paths if not named[kind]])
    terminal.show_table(summary[["verdict"]])
    terminal.say(f"Table: {places[paths['csv']]}")
    terminal.say(f"Report: {places[paths['html']]}")
    return 0 if (summary["verdict"] == "agree").all() else NOT_AGREED


def _require_apart(path: Path, folder: Path, reference: Path | None) -> None:
    """Within the folder it could replace a student's file, and would be marked next time."""
    is_reference = reference is not None and path.resolve() == reference.expanduser().resolve()
    if is_reference or path.resolve().parent == folder.expanduser().resolve():
        raise DataError(
            f"Cannot write '{path}' among the draws. Give --out and --table in another folder."
        )


def _stated(text: str) -> tuple[str, Any]:
    """The text is parsed, and never run."""
    from scipy import stats

    name, _, typed = text.partition("=")
    try:
        match ast.parse(typed.strip(), mode="eval").body:
            case ast.Call(ast.Name(called), given, named):
                family = getattr(stats, called, None)
                if hasattr(family, "rvs") and callable(family):
                    options = {str(word.arg): _number(word.value) for word in named}
                    return name.strip(), family(*map(_number, given), **options)
    except SyntaxError, ValueError, TypeError, ZeroDivisionError:
        pass
    raise DataError(
        f"--exact {text!r} is not a variable and one of SciPy's distributions. Give one such as "
        '"theta=beta(3, 9)" or "rate=gamma(16, scale=1/5)".'
    )


def _number(node: ast.expr) -> Any:
    match node:
        case ast.BinOp(above, ast.Div(), below):
            return _number(above) / _number(below)
    return ast.literal_eval(node)
