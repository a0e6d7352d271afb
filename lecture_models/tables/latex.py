"""LaTeX's tabular and AASTeX's deluxetable. Astropy finds the cells, which are read as typed."""

from __future__ import annotations

import re

import pandas as pd

from lecture_models.tables.astro import through_astropy
from lecture_models.tables.body import collect_body
from lecture_models.tables.frame import build_frame
from lecture_models.tables.layout import Layout, Record
from lecture_models.tables.notation import kind_of
from lecture_models.tables.options import TableOptions

_UNSEEN = re.compile(r"\\(?:phantom|tablenotemark)\{[^{}]*\}|\\ph[nds](?![a-z])|\\[,;!]|\$")
_FONT = re.compile(r"\\(?:mathrm|textbf|textit|text|colhead)\{([^{}]*)\}")
_HEAD = re.compile(r"\\tablehead\s*\{(.*)\}(?=[^}]*\\startdata)", re.DOTALL)


def read_latex(text: str, form: str, options: TableOptions) -> pd.DataFrame:
    if head := _HEAD.search(text):  # Astropy wants its first row alone, and on one line
        names = " ".join(head[1].partition(r"\\")[0].split())
        text = rf"{text[: head.start()]}\tablehead{{{names}}}{text[head.end() :]}"
    with through_astropy("LaTeX"):
        from astropy.io import ascii

        lines = text.split("\n")
        table = ascii.read(lines, format=form, guess=False, converters={"*": str}, fill_values=[])
    rows = [table.colnames, *table.iterrows()]
    records = [Record(number, [*map(_plain, row)]) for number, row in enumerate(rows, 1)]
    if len(records) > 1 and _is_units(records[1].cells):
        records[1] = Record(2, [f"({cell})" if cell else "" for cell in records[1].cells])
    layout = Layout.of(records, header=1)
    frame = build_frame(layout, collect_body(records, layout), options, "LaTeX")
    frame.attrs.update(form="LaTeX", lines="[]", notes=())  # the file's own lines are not known
    return frame


def _is_units(cells: list[str]) -> bool:
    """A row of data with nothing but its label is not."""
    has_words = any(kind_of(cell) != "missing" for cell in cells[1:])
    return has_words and not any(re.match(r"[-+<>≤≥.\d]", cell) for cell in cells)


def _plain(cell: str) -> str:
    cell = _FONT.sub(r"\1", _UNSEEN.sub("", str(cell)))
    cell = re.sub(r"\\([%&_#])", r"\1", cell.replace(r"\leq", "≤").replace(r"\geq", "≥"))
    return re.sub(r"\\[lc]?dots(\{\})?", "...", cell).replace("~", " ").strip()
