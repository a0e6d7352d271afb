"""Progress bars that samplers can advance from this process or from a forked one."""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from lecture_models.core.settings import no_progress


class Bars:
    """One bar a method, on standard error. No thread draws them, so forking stays safe."""

    def __init__(self, names: Sequence[str], *, shown: bool) -> None:
        console = Console(stderr=True)
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            console=console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not (shown and (console.is_terminal or console.is_jupyter)),
        )
        self._tasks = {name: self._progress.add_task(name, total=1.0) for name in names}
        self._done = {name: multiprocessing.RawValue("d", 0.0) for name in names}
        self._owner, self._drawn_at = os.getpid(), 0.0

    def __enter__(self) -> Self:
        if not self._progress.disable:
            self._progress.start()
            self._progress.console.show_cursor()  # or a signal would leave it hidden
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._progress.disable:
            self._progress.stop()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """So that other text can be printed."""
        self.__exit__()
        yield
        self.__enter__()

    def reporter(self, name: str) -> Callable[[float], None]:
        if name not in self._done:  # a method that was called in late
            return no_progress

        def report(done: float) -> None:
            self._done[name].value = done
            self.draw()

        return report

    def draw(self) -> None:
        if os.getpid() == self._owner and time.monotonic() > self._drawn_at + 0.08:
            for name, task in self._tasks.items():
                self._progress.update(task, completed=self._done[name].value)
            self._progress.refresh()
            self._drawn_at = time.monotonic()
