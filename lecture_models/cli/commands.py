"""What the commands do: accept the input, run, write, and show."""

import os
import sys
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import lecture_models as lm
from lecture_models.cli import terminal
from lecture_models.cli.signature import Request
from lecture_models.core.account import Picture
from lecture_models.core.errors import DataError, require_count
from lecture_models.core.marginals import Estimate
from lecture_models.core.problem import Problem
from lecture_models.system.files import require_outputs, unused, write_together
from lecture_models.system.spreadsheet import write_csv
from lecture_models.tables.astro import readme_beside

NOT_AGREED = 3


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """How to run a fit, and what to write.

    Parameters
    ----------
    out
        The HTML report. The default is a new file in this folder, named after the table.
    json
        Also write the verdict and the estimates as JSON.
    save
        Also write all the draws, as netCDF that ArviZ opens.
    pdf
        Also write the figures as a PDF.
    rows
        Also write each row's residual and shrunken estimate as CSV, if the model has them.
    seed
        Makes the run repeatable. The default is a new one, which the outputs record.
    method
        A sampler to run; repeat for several. The default is both stock steps and all references.
    draws
        Draws in each of the four chains. The default is as many as a useful precision takes.
    title
        The title of the report, and of the model's own figures.
    xlabel
        The label of their x axis; repeat for several predictors. $...$ is mathematics.
    ylabel
        The label of their y axis.
    level
        The probability that the intervals in the LaTeX hold. The default is 0.68, or 0.95 for meta.
    """

    out: Path | None = None
    json: Path | None = None
    save: Path | None = None
    pdf: Path | None = None
    rows: Path | None = None
    seed: int | None = None
    method: tuple[str, ...] = ()
    draws: int | None = None
    title: str | None = None
    xlabel: tuple[str, ...] = ()
    ylabel: str | None = None
    level: float | None = None


@dataclass(frozen=True, kw_only=True)
class CalibrationOptions:
    """How to run a calibration.

    Parameters
    ----------
    out
        The HTML report. The default is a new file in this folder, named after the table.
    seed
        Makes the run repeatable.
    method
        The sampler to test. The default is the model's first reference.
    replicates
        The number of simulated tables.
    """

    out: Path | None = None
    seed: int | None = None
    method: str | None = None
    replicates: int = 200


def run_fit(request: Request, options: FitOptions) -> int:
    require_count(0, seed=options.seed)
    require_count(1, draws=options.draws)
    if options.rows and request.model.rows is Problem.rows:
        raise DataError("This model has no results row by row. Leave out --rows.")
    wording = _accept_wording(request, options)
    out = options.out or _default_name(request.file, request.model.command)
    outputs = {
        "html": options.out or unused(out),
        "json": options.json,
        "nc": options.save,
        "pdf": options.pdf,
        "csv": options.rows,
    }
    problem = _accept(request, outputs)

    result = lm.check(
        problem,
        methods=options.method or None,
        draws=options.draws,
        rng=options.seed,
        progressbar=True,
        preview=_while_checking,
    )
    from lecture_models.report.presentation import presented

    shown = presented(result, **wording)
    command = request.command(
        seed=result.seed, method=options.method, draws=options.draws, **wording
    )
    writers: dict[Path | None, Callable[[Path], Any]] = {
        out: partial(lm.write_report, shown, command=command),
        options.json: partial(lm.write_json, result),
        options.save: partial(lm.write_draws, result),
        options.pdf: partial(lm.write_figures, shown),
        options.rows: lambda path: write_csv(result.rows(), path),
    }
    wanted = {path: write for path, write in writers.items() if path}
    out = write_together(wanted, unnamed=[] if options.out else [out])[out]
    terminal.show_fit(shown, command)
    terminal.say(f"Report: {out}")
    return exit_status(result.verdict)


def _accept_wording(request: Request, options: FitOptions) -> dict[str, Any]:
    """The arguments for `presented` that were given."""
    given = {name: getattr(options, name) for name in ("title", "xlabel", "ylabel", "level")}
    given = {name: value for name, value in given.items() if value not in (None, ())}
    texts = options.title or "", options.ylabel or "", *options.xlabel
    if any(unicodedata.category(character) == "Cs" for text in texts for character in text):
        raise DataError("A title or label has bytes that are not UTF-8. Type it in UTF-8.")
    if given:  # the import is slow, and other refusals need not wait for it
        from lecture_models.report.presentation import require_presentable

        require_presentable(**given)
    predictors = [name for role in ("x", "factor") for name in request.arguments.get(role) or ()]
    if len(options.xlabel) > max(len(predictors), 1):
        raise DataError("There are more of --xlabel than predictors. Give one for each, at most.")
    return given


def _while_checking(estimates: Mapping[str, Estimate]) -> None:
    """Show the estimates, and use the wait: the first figure pays for imports and fonts."""
    terminal.show_unchecked(estimates)
    from lecture_models.report.page import embed

    embed(Picture("blank", "", lambda figure: figure.subplots(), (2, 2)))


def run_calibration(request: Request, options: CalibrationOptions) -> int:
    out = options.out or _default_name(request.file, "calibration")
    problem = _accept(request, {"html": options.out or unused(out)})
    result = lm.calibrate(
        problem, options.method, replicates=options.replicates, rng=options.seed, progressbar=True
    )
    command = request.command(
        "calibrate", method=result.method, replicates=result.replicates, seed=result.seed
    )
    write = partial(lm.write_report, result, command=command)
    out = write_together({out: write}, unnamed=[] if options.out else [out])[out]
    terminal.show_table(result.summary())
    terminal.show_verdict(result)
    terminal.say(f"Report: {out}")
    return exit_status(result.verdict)


def exit_status(verdict: str) -> int:
    return 0 if verdict == "agree" else NOT_AGREED


def _default_name(file: str, kind: str) -> Path:
    return Path(f"{'stdin' if file == '-' else Path(file).stem}-{kind}.html")


def _accept(request: Request, outputs: Mapping[str, Path | None]) -> Any:
    """The problem, once it is known that every output can be written and would destroy no input."""
    wanted = {kind: path for kind, path in outputs.items() if path}
    readme = readme_beside(request.file)
    for path in wanted.values():
        if _is_the_table(path, request.file):
            raise DataError(f"Cannot write '{path}': it is the table itself. Give another name.")
        if readme and _is_the_table(path, str(readme.path)):
            raise DataError(f"Cannot write '{path}': it describes the table. Give another name.")
    require_outputs(wanted)
    return request.problem()


def _is_the_table(path: Path, file: str) -> bool:
    """Under any of its names, and also if the shell has opened it as standard input."""
    with suppress(OSError):  # there is no such file
        is_stdin = file == "-" and sys.stdin is not None
        table = os.fstat(sys.stdin.fileno()) if is_stdin else Path(file).expanduser().stat()
        return os.path.samestat(table, path.stat())
    return False
