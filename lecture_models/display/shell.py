"""Python's arguments as the command's options."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def file_name(table: Any) -> str | None:
    """That of a table from `read_table`, without the folders: a report is for sending on."""
    path = getattr(table, "attrs", {}).get("source")
    return None if path in (None, "-", "<stream>", "<stdin>") else Path(path).name


def with_options(command: str, arguments: Mapping[str, Any]) -> str:
    """Quoted for a shell.

    Examples
    --------
    >>> with_options("fit", {"x": ["a b", "c"], "log_y": True, "pivot": -1, "group": None})
    "fit --x 'a b' --x c --log-y --pivot=-1"
    """
    words = []
    for name, value in arguments.items():
        flag = _flag(name)
        for item in value if isinstance(value, list | tuple) else [value]:
            if item is True:
                words.append(flag)
            elif isinstance(item, tuple):
                words += [flag, *item]
            elif item is not None and item is not False:
                words += [f"{flag}={item}"] if str(item).startswith("-") else [flag, str(item)]
    return " ".join([command, *map(shlex.quote, words)])


def changed(command: str, arguments: Mapping[str, Any]) -> str:
    """With these options in place of any of the same names. None and False only take one away.

    Examples
    --------
    >>> changed("fit --bend a --outliers --pivot=-1 --seed 1", {"bend": "b", "outliers": False})
    'fit --pivot=-1 --seed 1 --bend b'
    """
    flags, kept, is_dropped = {_flag(name) for name in arguments}, [], False
    for word in shlex.split(command):
        if word.startswith("--"):
            is_dropped = word.partition("=")[0] in flags
        if not is_dropped:
            kept.append(word)
    return with_options(shlex.join(kept), arguments)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
