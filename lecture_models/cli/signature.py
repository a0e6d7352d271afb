"""A model's dataclass as a command: its fields are the options, and its docstring their help."""

import dataclasses
import inspect
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_type_hints

from cyclopts import Parameter

from lecture_models.display.shell import with_options

_FILE_HELP = """file
    The table: CSV or other text, Excel, ODS, FITS, ECSV or VOTable; - for standard input.
sheet
    The sheet of a workbook."""


class Request(NamedTuple):
    """A model, and what the user gave for it."""

    model: Any
    file: str
    sheet: str | None
    arguments: dict[str, Any]

    def command(self, *prefix: str, **options: Any) -> str:
        """The same request for a shell. It names no folder, since a report is for sending on."""
        words = ["lecture-models", *prefix, self.model.command, Path(self.file).name]
        return with_options(shlex.join(words), {"sheet": self.sheet} | self.arguments | options)


def model_command(
    model: Any, options: type, action: Callable[[Request, Any], int]
) -> Callable[..., int]:
    """A function for Cyclopts, that calls ``action(request, options)``."""

    defaults = options()

    def command(
        file: str, *, sheet: str | None = None, options: Any = defaults, **given: Any
    ) -> int:
        return action(Request(model, file, sheet, given), options)

    keyword, hints = inspect.Parameter.KEYWORD_ONLY, get_type_hints(model)
    file_type = Annotated[str, Parameter(allow_leading_hyphen=True)]
    parameters = [
        inspect.Parameter("file", inspect.Parameter.POSITIONAL_ONLY, annotation=file_type)
    ]
    for field in dataclasses.fields(model):
        if field.init and field.kw_only:
            default = (
                inspect.Parameter.empty if field.default is dataclasses.MISSING else field.default
            )
            annotation = field.metadata.get("cli_type", hints[field.name])
            parameters.append(
                inspect.Parameter(field.name, keyword, default=default, annotation=annotation)
            )
    parameters.append(inspect.Parameter("sheet", keyword, default=None, annotation=str))
    flattened = Annotated[options, Parameter(name="*", group="Run and outputs")]  # type: ignore[valid-type]
    parameters.append(inspect.Parameter("options", keyword, default=defaults, annotation=flattened))

    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    help_text = (inspect.getdoc(model) or "").partition("\n\nExamples")[0]
    command.__doc__ = f"{help_text}\n{_FILE_HELP}"
    return command
