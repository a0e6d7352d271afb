"""A folder for all that the libraries write during one command, and do not keep."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lecture_models.system.stopping import scratch


@contextmanager
def workspace() -> Iterator[None]:
    """It takes temporary files, which PyTensor never removes, and the caches of a read-only home.

    It changes the process for good, and must be entered before PyTensor or Matplotlib is imported.
    """
    name = f"lecture-models-{os.urandom(8).hex()}"
    with scratch(Path(tempfile.gettempdir(), name)) as folder:
        folder.mkdir(mode=0o700)
        tempfile.tempdir = str(folder)
        if not _can_write_at_home(".pytensor"):
            settings = folder / "pytensorrc"
            settings.write_text(f"[global]\nbase_compiledir = {folder}\n", encoding="locale")
            users = os.environ.get("PYTENSORRC", "~/.pytensorrc")
            os.environ["PYTENSORRC"] = f"{settings}{os.pathsep}{users}"  # the later one wins
        if not _can_write_at_home(".cache"):
            os.environ.setdefault("MPLCONFIGDIR", str(folder))
        yield


def _can_write_at_home(name: str) -> bool:
    folder = Path.home() / name
    return os.access(folder if os.access(folder, os.F_OK) else folder.parent, os.W_OK)
