"""Outputs that appear whole or not at all."""

import errno
import os
import secrets
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from lecture_models.core.errors import DataError
from lecture_models.system.failures import MachineError
from lecture_models.system.stopping import is_scratch, scratch, uninterrupted

type PathLike = str | os.PathLike[str]

_DISK_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO}


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` if the block ends without an error."""
    if is_scratch(Path(path)):  # whoever made it puts it in place, and knows its real name
        yield Path(path)
        return
    with _draft_of(path) as draft:
        yield draft
        draft.replace(Path(path).resolve())


def write_text(path: PathLike, text: str) -> None:
    """In UTF-8. The bytes of a file's name that are in another encoding are shown as escapes."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_together(
    writers: Mapping[Path, Callable[[Path], object]], *, unnamed: Collection[Path] = ()
) -> dict[Path, Path]:
    """Every file takes its place only once all are complete. Returns where each went.

    An output among `unnamed` replaces nothing: it takes a number if its name is in use by then.
    """
    with ExitStack() as stack:
        drafts = {}
        for path, write in writers.items():
            drafts[path] = stack.enter_context(_draft_of(unused(path) if path in unnamed else path))
            write(drafts[path])
        with uninterrupted():
            places = {path: _claim(path) if path in unnamed else path for path in drafts}
            for path, draft in drafts.items():
                draft.replace(places[path].resolve())
    return places


def unused(path: Path) -> Path:
    """The first of ``a.html``, ``a-2.html`` and so on that is free just now."""
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _claim(path: Path) -> Path:
    """Of two runs that create one name at once, only one succeeds."""
    while True:
        with suppress(FileExistsError):
            (name := unused(path)).touch(exist_ok=False)
            return name


def require_outputs(outputs: Mapping[str, Path]) -> None:
    """By kind, paths that can be written, that end as that kind may, and that all differ."""
    taken = set()
    for kind, path in outputs.items():
        require_writable(path)
        if path.resolve() in taken:
            raise DataError(
                f"Cannot write '{path}': it is given for two outputs. Give another name."
            )
        require_kind(path, kind)
        taken.add(path.resolve())


def require_kind(path: PathLike, kind: str) -> None:
    """Refuse a name whose ending promises another kind of file."""
    ending = Path(path).suffix.lower()[1:]
    if ending in {"html", "pdf", "png", "svg", "jpg", "json", "nc", "csv", "xlsx", "tex"} - {kind}:
        raise DataError(f"Cannot write '{path}': this output is {kind}. End its name in .{kind}.")


def require_writable(path: PathLike) -> None:
    """Refuse now a path that `replacing` would refuse later."""
    with _draft_of(path):
        pass


@contextmanager
def _draft_of(path: PathLike) -> Iterator[Path]:
    """An empty file beside `path`. One from `tempfile` would stay private to its owner."""
    try:
        target = Path(path).resolve()
        mode = _mode_to_keep(path)
        name = f".writing-{secrets.token_hex(8)}{Path(path).suffix}"
        with scratch(target.parent / name) as draft:
            draft.touch(exist_ok=False)
            if mode is not None:
                draft.chmod(mode)
            yield draft
    except OSError as error:
        problem = f"Cannot write '{path}': {error.strerror or error}."
        if error.errno in _DISK_FAULTS:
            raise MachineError(f"{problem} Make room, or write to another disk.") from error
        raise DataError(
            f"{problem} Give a path in a folder that exists, and is yours to write in."
        ) from error


def _mode_to_keep(path: PathLike) -> int | None:
    """That of the file that would be replaced, if there is one and it may be."""
    try:
        mode = Path(path).stat().st_mode
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(mode):
        raise DataError(f"Cannot write '{path}': it is not a plain file. Give a file's name.")
    if not os.access(path, os.W_OK):
        raise DataError(f"Cannot write '{path}': it is read-only. Give another name.")
    return mode
