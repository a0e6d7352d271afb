"""A model's dataclass as a command: its fields are the options, and its docstring their help."""

import dataclasses
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_type_hints

from cyclopts import Parameter

from lecture_models.display.shell import joined, with_options
from lecture_models.tables import TableOptions, read_table

_FILE_HELP = """file
    The table: text, a workbook, or an astronomical format; - for standard input."""


class Request(NamedTuple):
    """A model, and what the user gave for it."""

    model: Any
    file: str
    reading: TableOptions
    arguments: dict[str, Any]

    def problem(self) -> Any:
        return self.model(read_table(self.file, **self.reading.given), **self.arguments)

    def command(self, *prefix: str, **options: Any) -> str:
        """The same request for a shell. It names no folder, since a report is for sending on."""
        words = ["lecture-models", *prefix, self.model.command, Path(self.file).name]
        return with_options(joined(words), self.reading.given | self.arguments | options)


def model_command(
    model: Any, options: type, action: Callable[[Request, Any], int]
) -> Callable[..., int]:
    """A function for Cyclopts, that calls ``action(request, options)``."""

    defaults, as_found = options(), TableOptions()

    def command(
        file: str, *, reading: Any = as_found, options: Any = defaults, **given: Any
    ) -> int:
        return action(Request(model, file, reading, given), options)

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
    of_table = Annotated[TableOptions, Parameter(name="*", group="Reading the table")]
    parameters.append(inspect.Parameter("reading", keyword, default=as_found, annotation=of_table))
    flattened = Annotated[options, Parameter(name="*", group="Run and outputs")]  # type: ignore[valid-type]
    parameters.append(inspect.Parameter("options", keyword, default=defaults, annotation=flattened))

    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    help_text = (inspect.getdoc(model) or "").partition("\n\nExamples")[0]
    command.__doc__ = f"{help_text}\n{_FILE_HELP}"
    return command
