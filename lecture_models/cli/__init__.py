"""The `lecture-models` command.

Nothing slow is imported until signals are handled, and nothing heavy until the input is accepted.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lecture_models.system.failures import MachineError
from lecture_models.system.stopping import stop_on_signals

if TYPE_CHECKING:
    from cyclopts import App

BAD_INPUT = 2
MACHINE_FAILED = 4


def make_app() -> App:
    from lecture_models.cli import app

    return app.make_app()


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    from cyclopts import CycloptsError, UnusedCliTokensError

    from lecture_models.cli import terminal
    from lecture_models.core.errors import DataError

    try:
        return make_app()(list(arguments)) or 0
    except UnusedCliTokensError as error:
        terminal.complain(f"{error} An option takes one value: repeat it, as in --x a --x b.")
    except (DataError, CycloptsError) as error:
        terminal.complain(str(error))
    return BAD_INPUT


def main() -> None:
    """A failure of the machine gets one line. Any other exception is a bug, with its traceback."""
    stop_on_signals()
    gc.set_threshold(200_000)  # importing PyMC makes a million objects, and next to no garbage
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would slow our workers
    try:
        status = _run_as_a_process()
    except (MachineError, MemoryError, OSError) as error:
        if sys.flags.dev_mode:
            raise
        print("lecture-models:", *_in_words(error).split(), file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or what is unsent fails again at the exit
        status = MACHINE_FAILED
    gc.freeze()  # so that they are not all examined once more on the way out
    sys.exit(status)


def _run_as_a_process() -> int:
    from lecture_models.system.workspace import workspace

    if sys.stdout is None:
        raise MachineError(f"Standard output is closed. Send it to a file, or to {os.devnull}.")
    try:
        with workspace():
            return run(sys.argv[1:])
    except SystemExit as leaving:
        if isinstance(leaving.__context__, BrokenPipeError):  # Rich would exit with 1, as for a bug
            raise MachineError("Standard output was closed before all was shown.") from None
        raise


def _in_words(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory. Free some, or ask for fewer draws."
    return f"The system reports: {error}." if isinstance(error, OSError) else str(error)
