"""End the command at once on a signal, and leave no scratch file behind.

The handler does not raise, since libraries swallow an exception or disguise it as another. Workers
need no word from it: they end with their parent.
"""

import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

SIGNALLED = 128
"""As in a shell, the exit status is this plus the signal's number."""
_ENDING = {"SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGBREAK"}

_scratch: set[Path] = set()
_postponed: list[list[int]] = []  # the signals heard in each `uninterrupted` block


def stop_on_signals() -> None:
    """A signal that was ignored, as under `nohup`, stays so."""
    for number in signal.Signals:
        if number.name in _ENDING and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, partial(_stop, os.getpid()))


@contextmanager
def scratch(path: Path) -> Iterator[Path]:
    """Whatever is at `path` is removed when the block ends, or when a signal ends the command."""
    _scratch.add(path)
    try:
        yield path
    finally:
        _remove(path)
        _scratch.remove(path)


def is_scratch(path: Path) -> bool:
    return path in _scratch


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal waits for the end of this block, which must be short."""
    _postponed.append([])
    try:
        yield
    finally:
        for number in _postponed.pop():
            signal.raise_signal(number)


def _stop(command_pid: int, number: int, _frame: object) -> None:
    if _postponed:
        _postponed[-1].append(number)
        return
    if os.getpid() == command_pid:  # a forked worker inherits this handler
        _postponed.append([])  # a second signal must not cut this short
        for path in list(_scratch):
            _remove(path)
        start = "\n" if os.isatty(2) else ""  # below a progress bar
        line = f"{start}lecture-models: Interrupted by {signal.Signals(number).name}.\n"
        with suppress(OSError):  # after a hang-up there is no terminal
            os.write(2, line.encode())
    os._exit(SIGNALLED + number)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
