"""Python's arguments as the command's options."""

import shlex
from collections.abc import Mapping
from typing import Any


def with_options(command: str, arguments: Mapping[str, Any]) -> str:
    """Quoted for a shell.

    Examples
    --------
    >>> with_options("fit", {"x": ["a b", "c"], "log_y": True, "pivot": -1, "group": None})
    "fit --x 'a b' --x c --log-y --pivot=-1"
    """
    words = []
    for name, value in arguments.items():
        flag = f"--{name.replace('_', '-')}"
        for item in value if isinstance(value, list | tuple) else [value]:
            if item is True:
                words.append(flag)
            elif isinstance(item, tuple):
                words += [flag, *item]
            elif item is not None:
                words += [f"{flag}={item}"] if str(item).startswith("-") else [flag, str(item)]
    return " ".join([command, *map(shlex.quote, words)])
