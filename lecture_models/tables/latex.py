"""LaTeX's tabular and AASTeX's deluxetable. Astropy finds the cells, which are read as typed.

Astropy takes a row to be a line, and drops any line that starts with a rule. So it is given
the rows alone, one to a line.
"""

import re
from collections.abc import Iterator

import pandas as pd

from lecture_models.tables.astro import through_astropy
from lecture_models.tables.body import collect_body
from lecture_models.tables.frame import build_frame
from lecture_models.tables.layout import Layout, Record
from lecture_models.tables.notation import kind_of
from lecture_models.tables.options import TableOptions
from lecture_models.tables.sheets import choose_sheet

_INSIDE = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*"  # of braces, nested three deep
_GROUP = rf"\s*\{{{_INSIDE}\}}"
_TABLE = re.compile(
    rf"\\begin\{{(?:tabular[*x]?|longtable)\}}(?:\[\w\])?(?:\{{{_INSIDE}\}}){{1,2}}"
    r"(?P<rows>.*?)\\end\{(?:tabular|longtable)"
    rf"|(?:\\tablehead\s*\{{(?P<head>{_INSIDE})\}}.*?)?\\startdata(?P<data>.*?)\\enddata",
    re.DOTALL,
)
_NO_ROW = re.compile(
    r"\\(?:hline|tableline|(?:top|mid|bottom)rule|addlinespace|end(?:first|last)?(?:head|foot))"
    r"(?:\[.*?\])?|\\(?:noalign|cline|cmidrule(?:\(.*?\))?|cutinhead|sidehead|caption|label)"
    rf"{_GROUP}|\A\*?\[[-.\d]+\s*[a-z]{{2}}\]"
)
_SPAN = re.compile(rf"\\multicolumn\s*\{{(\d\d?)\}}{_GROUP}\s*\{{({_INSIDE})\}}")
_UNSEEN = re.compile(r"\\(?:phantom|tablenotemark)\{[^{}]*\}|\\ph[nds](?![a-z])|\\[,;!]|\$")
_FONT = re.compile(
    r"(?:\\(?:math(?:rm|bf)|text(?:bf|it)?|num|colhead)\{|\{\\(?:bf|it|rm) )([^{}]*)\}"
)
_PART_OF_A_UNIT = re.compile(r"\^\{?[-\d]+|\(.*\)|\[.*\]")


def read_latex(text: str, options: TableOptions) -> pd.DataFrame:
    with through_astropy("LaTeX"):
        from astropy.io import ascii

        tables = list(_TABLE.finditer(re.sub(r"(?<!\\)%.*", "", text)))
        numbers = [str(number) for number in range(1, len(tables) + 1)]
        rows = dict(_rows(tables[choose_sheet(numbers, options.sheet)]))
        width = max(len(re.findall(r"(?<!\\)&", row)) for row in rows.values()) + 1
        lines = [" & ".join(f"c{i}" for i in range(width)), *rows.values()]
        lines = [r"\begin{tabular}{}", *(rf"{line} \\" for line in lines), r"\end{tabular}"]
        table = ascii.read(
            lines, format="latex", guess=False, converters={"*": str}, fill_values=[]
        )
    records = [
        Record(i, [*map(_plain, row)]) for i, row in zip(rows, table.iterrows(), strict=True)
    ]
    if len(records) > 1 and options.header != 0 and _is_units(records[1]):
        records[1] = Record(records[1].line, [f"({c})" if c else "" for c in records[1].cells])
    layout = Layout.of(records, options.header)
    return build_frame(layout, collect_body(records, layout), options, "LaTeX")


def _rows(table: re.Match[str]) -> Iterator[tuple[int, str]]:
    """Each row on one line, with the number of the line on which it ends."""
    last = 0
    for part in filter(table.group, ("rows", "head", "data")):
        line = table.string.count("\n", 0, table.start(part)) + 1
        for typed in re.split(r"\\\\|\\tabularnewline", table[part]):
            row = _NO_ROW.sub("", " ".join(typed.split())).strip()
            span = _SPAN.fullmatch(row)
            if row and not (span and kind_of(_plain(span[2])) == "text"):  # a section's heading
                last = max(last + 1, line + typed.rstrip().count("\n"))
                yield last, _SPAN.sub(lambda span: span[2] + " &" * (int(span[1]) - 1), row)
            line += typed.count("\n")


def _is_units(record: Record) -> bool:
    """Without brackets. A row of data has digits, or else nothing but its label."""
    has_words = any(kind_of(cell) != "missing" for cell in record.cells[1:])
    has_digits = any(re.search(r"\d", _PART_OF_A_UNIT.sub("", cell)) for cell in record.cells)
    return has_words and not has_digits and not record.is_units


def _plain(cell: str) -> str:
    cell = _FONT.sub(r"\1", _UNSEEN.sub("", re.sub(r"\A\\(?:bf|it|rm) ", "", str(cell))))
    cell = re.sub(r"\\([%&_#])", r"\1", cell.replace(r"\leq", "≤").replace(r"\geq", "≥"))
    return re.sub(r"\\[lc]?dots(\{\})?", "...", cell).replace("~", " ").strip()
