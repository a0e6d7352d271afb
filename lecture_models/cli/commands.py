"""What the commands do: accept the input, run, write, and show."""

import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import lecture_models as lm
from lecture_models.cli import terminal
from lecture_models.cli.signature import Request
from lecture_models.core.account import Picture
from lecture_models.core.errors import DataError, require_count
from lecture_models.core.problem import Problem
from lecture_models.system.files import replacing, require_kind, require_writable
from lecture_models.system.parallel import when_idle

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
    out = options.out or _new_name(request.file, request.model.command)
    outputs = {
        "html": out,
        "json": options.json,
        "nc": options.save,
        "pdf": options.pdf,
        "csv": options.rows,
    }
    problem = _accept(request, outputs)

    with _interruptible(), when_idle(_prepare_to_draw):
        result = lm.check(
            problem,
            methods=options.method or None,
            draws=options.draws,
            rng=options.seed,
            progressbar=True,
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
        options.rows: lambda path: result.rows().to_csv(path),
    }
    _write_all({path: write for path, write in writers.items() if path})
    terminal.show_fit(shown, command)
    terminal.say(f"Report: {out}")
    return exit_status(result.verdict)


def _accept_wording(request: Request, options: FitOptions) -> dict[str, Any]:
    """The arguments for `presented` that were given."""
    given = {name: getattr(options, name) for name in ("title", "xlabel", "ylabel", "level")}
    given = {name: value for name, value in given.items() if value not in (None, ())}
    if given:  # the import is slow, and other refusals need not wait for it
        from lecture_models.report.presentation import require_presentable

        require_presentable(**given)
    predictors = [name for role in ("x", "factor") for name in request.arguments.get(role) or ()]
    if len(options.xlabel) > max(len(predictors), 1):
        raise DataError("There are more of --xlabel than predictors. Give one for each, at most.")
    return given


def _prepare_to_draw() -> None:
    """The first figure pays for Matplotlib's imports and fonts."""
    from lecture_models.report.page import embed

    embed(Picture("blank", "", lambda figure: figure.subplots(), (2, 2)))


def run_calibration(request: Request, options: CalibrationOptions) -> int:
    out = options.out or _new_name(request.file, "calibration")
    problem = _accept(request, {"html": out})
    with _interruptible():
        result = lm.calibrate(
            problem,
            options.method,
            replicates=options.replicates,
            rng=options.seed,
            progressbar=True,
        )
    command = request.command(
        "calibrate", method=result.method, replicates=result.replicates, seed=result.seed
    )
    lm.write_report(result, out, command=command)
    terminal.show_table(result.summary())
    terminal.show_verdict(result)
    terminal.say(f"Report: {out}")
    return exit_status(result.verdict)


def exit_status(verdict: str) -> int:
    return 0 if verdict == "agree" else NOT_AGREED


def _new_name(file: str, kind: str) -> Path:
    """A report that the user did not name never replaces an earlier one."""
    stem = f"{'stdin' if file == '-' else Path(file).stem}-{kind}"
    names = (Path(f"{stem}-{n}.html" if n > 1 else f"{stem}.html") for n in count(1))
    return next(name for name in names if not name.exists())


def _accept(request: Request, outputs: Mapping[str, Path | None]) -> Any:
    """The problem, once it is known that every output can be written and would destroy no input."""
    taken = [Path(request.file)]
    for kind, path in outputs.items():
        if path is None:
            continue
        require_writable(path)
        for other in taken:
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                role = "the table itself" if other is taken[0] else "given for two outputs"
                raise DataError(f"Cannot write '{path}': it is {role}. Give another name.")
        require_kind(path, kind)
        taken.append(path)
    return request.model(lm.read_table(request.file, sheet=request.sheet), **request.arguments)


def _write_all(writers: Mapping[Path, Callable[[Path], Any]]) -> None:
    """Every file takes its place only once all are complete."""
    with ExitStack() as stack, _interruptible():
        for path, write in writers.items():
            write(stack.enter_context(replacing(path)))


@contextmanager
def _interruptible() -> Iterator[None]:
    """Ctrl-C ends the block with KeyboardInterrupt, even if a library swallows or disguises it."""
    heard = []

    def hear(*_: Any) -> None:
        heard.append(True)
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGINT, hear)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if heard:
            raise KeyboardInterrupt
