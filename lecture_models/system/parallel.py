"""Run jobs on several cores where a process can safely fork, in turn elsewhere, or on an executor.

A job takes about a second, and so does importing PyMC: a spawned process would gain nothing.
"""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import closing
from multiprocessing.connection import Connection, wait
from typing import Any

from lecture_models.core.settings import no_progress
from lecture_models.system.failures import MachineError

type Jobs[T] = Sequence[Callable[[], T]]
type Finished[T] = Generator[tuple[int, T]]
"""Each job's index and result, as it ends. Closing it stops the rest."""

_PR_SET_PDEATHSIG = 1  # from <linux/prctl.h>


def usable_cores(wanted: int | None = None) -> int:
    """How many jobs `run_jobs` would run at once."""
    # macOS's system libraries break in a forked child, as can any lock that another thread holds.
    alone = threading.active_count() == 1 and multiprocessing.parent_process() is None
    if sys.platform != "linux" or not alone:
        return 1
    return wanted or min(len(os.sched_getaffinity(0)), 4)


def run_jobs[T](
    jobs: Jobs[T],
    cores: int | None = None,
    tick: Callable[[], None] = lambda: None,
    *,
    meanwhile: Callable[[], object] = lambda: None,
    executor: Executor | None = None,
    if_lost: Callable[[BaseException], T] | None = None,
    progress: Callable[[float], None] = no_progress,
) -> list[T]:
    """The jobs' results, in order. A worker keeps what one job has compiled for its next.

    This process does `meanwhile` once the forked workers have started, or else first of all. Then
    it calls `tick` ten times a second while they run, and `progress` with the share of the jobs
    that have ended. A job's exception, a lost worker or Ctrl-C stops every job, but `if_lost` may
    stand in for a result that the executor could not get.
    """
    cores = usable_cores(cores)
    if executor is None and cores > 1 and len(jobs) > 1:
        finished = _forked(jobs, cores, tick, meanwhile)
    else:
        meanwhile()
        in_turn = ((index, job()) for index, job in enumerate(jobs))
        finished = in_turn if executor is None else _submitted(jobs, executor, if_lost)
    results = {}
    with closing(finished):
        for index, result in finished:
            results[index] = result
            progress(len(results) / len(jobs))
    return [results[index] for index in range(len(jobs))]


def _submitted[T](
    jobs: Jobs[T], executor: Executor, if_lost: Callable[[BaseException], T] | None
) -> Finished[T]:
    futures = {executor.submit(job): index for index, job in enumerate(jobs)}
    try:
        for future in as_completed(futures):
            error = future.exception()
            yield futures[future], if_lost(error) if error and if_lost else future.result()
    finally:
        for future in futures:
            future.cancel()


def _forked[T](
    jobs: Jobs[T], cores: int, tick: Callable[[], None], meanwhile: Callable[[], object]
) -> Finished[T]:
    waiting = list(reversed(range(len(jobs))))
    workers: dict[Any, Any] = {}  # the process at the far end of each pipe
    try:
        while waiting and len(workers) < cores:
            pipe, process = _start(jobs, waiting.pop())
            workers[pipe] = process
        meanwhile()
        while workers:
            for ready in wait(list(workers), timeout=0.1):
                following = waiting.pop() if waiting else None
                yield _exchange(ready, following)
                if following is None:
                    workers.pop(ready).join()
            tick()
    finally:
        for process in workers.values():
            process.kill()
            process.join()


def _start(jobs: Jobs[Any], first: int) -> tuple[Connection, Any]:
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(jobs, first, theirs, os.getpid()), daemon=True)
    # Python counts the idle threads of BLAS and of allocators, which prepare for a fork themselves.
    with theirs, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        process.start()
    return ours, process


def _work(jobs: Jobs[Any], index: int | None, pipe: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # however the parent ends, so do we
    while index is not None and os.getppid() == parent:  # it may have ended before that call
        try:
            pipe.send((index, jobs[index](), None))
        except Exception as error:
            error.add_note(traceback.format_exc())
            pipe.send((index, None, error))
        index = pipe.recv()


def _exchange(pipe: Any, following: int | None) -> tuple[int, Any]:
    """Take a worker's result, and give it the index of its next job, or None to let it go."""
    try:
        index, result, error = pipe.recv()
        pipe.send(following)
    except EOFError, OSError:
        raise MachineError(
            "A worker process died, perhaps for lack of memory. Free some, or ask for fewer draws."
        ) from None
    if error is not None:
        raise error
    return index, result
