"""Python's arguments as the command's options."""

import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")  # with its quotes, of either shell
_PLAIN_ON_WINDOWS = re.compile(r"[\w+=:./-]+")


def file_name(table: Any) -> str | None:
    """That of a table from `read_table`, without the folders: a report is for sending on."""
    path = getattr(table, "attrs", {}).get("source")
    return None if path in (None, "-", "<stream>", "<stdin>") else Path(path).name


def joined(words: Iterable[str]) -> str:
    """Quoted for this platform's shell."""
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, words))


def _for_windows(word: str) -> str:
    """Its Command Prompt knows only double quotes. Backslashes before one must be doubled."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    inner = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return f'"{inner}"'


def with_options(command: str, arguments: Mapping[str, Any]) -> str:
    """Quoted for a shell.

    Examples
    --------
    >>> with_options("fit", {"x": ["a", "b"], "log_y": True, "pivot": -1, "group": None})
    'fit --x a --x b --log-y --pivot=-1'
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
    return f"{command} {joined(words)}".rstrip()


def changed(command: str, arguments: Mapping[str, Any]) -> str:
    """With these options in place of any of the same names. None and False only take one away.

    Examples
    --------
    >>> changed("fit --bend a --outliers --pivot=-1 --seed 1", {"bend": "b", "outliers": False})
    'fit --pivot=-1 --seed 1 --bend b'
    """
    flags, kept, is_dropped = {_flag(name) for name in arguments}, [], False
    for word in _WORD.findall(command):
        if (bare := word.lstrip("'\"")).startswith("--"):
            is_dropped = bare.partition("=")[0] in flags
        if not is_dropped:
            kept.append(word)
    return with_options(" ".join(kept), arguments)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
