"""VOTable, and the text formats that describe their own columns, through Astropy."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lecture_models.core.errors import DataError
from lecture_models.tables.frame import stated_names
from lecture_models.tables.limits import require_few_rows
from lecture_models.tables.lookup import as_series
from lecture_models.tables.options import TableOptions
from lecture_models.tables.rows import number_rows
from lecture_models.tables.sheets import Sheet, choose_sheet

SEARCHED_CHARACTERS = 100_000
SIGNATURES = {
    "votable": r"(?s)\A\s*<.*VOTABLE",
    "ecsv": r"\A# %ECSV",
    "cds": r"(?mi)^Byte-by-byte Desc",
    "sextractor": r"\A# +1 [A-Z]\w*(?: .*)?\n# +\d+ [A-Z]\w*\s",
    "ipac": r"(?i)\A(?:\\.*\n|\s*\n)*\|.*\n\|[- ]*"
    r"(?:char|double|real|float|int|long|date|[cdrfil])[- ]*\|.*\n(?:\|.*\n)*[^|]",
    "aastex": r"(?m)^\s*\\startdata",
    "latex": r"(?m)^\s*(?:\\.*)?\\begin\{(?:tabular[*x]?|longtable)\}",
}
_TITLES = {"cds": "a CDS table", "ecsv": "ECSV", "ipac": "IPAC", "sextractor": "SExtractor"}
_NULLS = [("-" * length, "0") for length in range(10)]


class ReadMe(NamedTuple):
    """A CDS catalogue's description, and the name that it knows one of its files by."""

    path: Path
    file: str


def readme_beside(path: str | None) -> ReadMe | None:
    """If there is one that describes this file."""
    if path is None:
        return None
    readme, file = (
        Path(path).expanduser().parent / "ReadMe",
        re.sub(r"\.(gz|bz2|xz)$", "", Path(path).name),
    )
    with suppress(OSError):
        for names in re.findall(
            r"(?mi)^Byte-by-byte Description of file: (.+)", readme.read_text("latin-1")
        ):
            if any(Path(file).match(name) for name in re.split("[, ]+", names.strip()) if name):
                return ReadMe(readme, file)
    return None


def format_of(text: str, readme: ReadMe | None) -> str:
    """Astropy's name for the format whose signature the text has, or else "text"."""
    top = text[:SEARCHED_CHARACTERS]
    found = (form for form, signature in SIGNATURES.items() if re.search(signature, top))
    return next(found, "cds" if readme else "text")


def read_votable(text: str, sheet: Sheet) -> pd.DataFrame:
    """Read the given table, or the only one."""
    if re.search(r"<(?:\w+:)?STREAM\b.{0,500}?\bhref\s*=", text, re.DOTALL):
        raise DataError("The VOTable links to its rows. Download it with the rows inside the file.")
    with through_astropy("VOTable"):
        from astropy.io import votable

        undeclared = re.sub(r"\A(\s*<\?xml[^>]*?) encoding=\S+?(?=[\s?])", r"\1", text)
        # Before version 1.3, Astropy reads an empty cell of whole numbers as 0.
        recent = re.sub(r"""(VOTABLE[^>]*\sversion=["']v?)1\.[012]""", r"\g<1>1.3", undeclared)
        file = votable.parse(io.BytesIO(recent.encode()), verify="ignore")
        table = chosen(list(file.iter_tables()), sheet).to_table(use_names_over_ids=True)
        return as_frame(table, "VOTable")


def read_ascii(text: str, form: str, readme: ReadMe | None) -> pd.DataFrame:
    """Read text in any of Astropy's formats."""
    with through_astropy(form):
        from astropy.io import ascii

        if form not in (known := ascii.core.FORMAT_CLASSES):
            raise DataError(
                f"There is no format {form!r} for this file. Give text, excel, fits, votable, or "
                f"one of {', '.join(name for name in known if not name.startswith('fast'))}."
            )
        lines = text.rstrip("\n").split("\n")
        table = (
            _read_with_nulls(lines, form, readme)
            if form in ("cds", "ipac")
            else ascii.read(lines, format=form, guess=False)
        )
        used = [i for i, line in enumerate(lines, 1) if line.strip() and not line.startswith("#")]
        has_lines = form in SIGNATURES  # in these, the rows are the last lines
        return as_frame(
            table, form, np.array(used[len(used) - len(table) :], int) if has_lines else None
        )


def _read_with_nulls(lines: list[str], form: str, readme: ReadMe | None) -> Any:
    """Astropy takes a column's null as text, so that ?=0 would miss 0.000; and it misses *?=0."""
    from astropy.io import ascii
    from astropy.table import MaskedColumn

    described = form == "cds" and not re.search(SIGNATURES["cds"], "\n".join(lines[:1000]))
    apart = {"readme": str(readme.path)} if readme and described else {}
    reader = ascii.get_reader(ascii.core.FORMAT_CLASSES[form], fill_values=list(_NULLS), **apart)
    reader.data.table_name = readme and readme.file
    table = reader.read(lines)
    nulls = {name: null for null, _, *names in reader.data.fill_values for name in names}
    for column in reader.header.cols:
        noted = re.match(r"\*\S*?\?=(\S+)", getattr(column, "description", ""))
        with suppress(ValueError):
            null = float(noted[1] if noted else nulls.get(column.name, ""))
            table[column.name] = MaskedColumn(table[column.name])
            table[column.name].mask |= np.asarray(table[column.name]) == null
    return table


def renamed(frame: pd.DataFrame, options: TableOptions) -> pd.DataFrame:
    names = stated_names(options, frame.shape[1]) or list(frame)
    frame.attrs["units"] = dict(zip(names, frame.attrs["units"].values(), strict=True))
    return frame.set_axis(names, axis=1)


@contextmanager
def through_astropy(form: str) -> Iterator[None]:
    """Turn Astropy's absence, and its many kinds of error, into plain messages."""
    try:
        with warnings.catch_warnings(action="ignore"):  # they concern units and metadata
            yield
    except ImportError:
        raise DataError(
            f"Reading {form} tables needs Astropy, which is the 'astro' extra. "
            "Install it with: pip install astropy"
        ) from None
    except DataError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise DataError(
            f"The {form} table cannot be read ({cause}). If it is another kind, give --format."
        ) from error


def chosen(tables: list[Any], sheet: Sheet) -> Any:
    if not tables:
        raise DataError("The file holds no table. Give a catalogue, not an image.")
    names = [table.name or str(number) for number, table in enumerate(tables, 1)]
    return tables[choose_sheet(names, sheet)]


def as_frame(table: Any, form: str, lines: np.ndarray | None = None) -> pd.DataFrame:
    require_few_rows(len(table))
    frame = pd.DataFrame({name: _series(table[name], name) for name in table.colnames})
    frame.attrs["units"] = {name: getattr(table[name], "unit", None) for name in table.colnames}
    frame.attrs["form"] = _TITLES.get(form, form)
    return number_rows(frame, lines)


def _series(column: Any, name: str) -> pd.Series:
    """Arrays and objects such as coordinates become text, to be refused only if they are used."""
    if isinstance(column, np.ndarray) and column.size == len(column):
        return as_series(column.reshape(-1), name)
    return pd.Series([str(cell) for cell in column])
