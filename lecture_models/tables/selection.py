"""Which cells and rows of a table count: codes for missing values, a condition, and totals."""

import re
import shlex

import numpy as np
import pandas as pd

from lecture_models.core.errors import DataError
from lecture_models.tables import notation
from lecture_models.tables.frame import settled
from lecture_models.tables.kinds import numbers
from lecture_models.tables.layout import SAMPLE_ROWS
from lecture_models.tables.lookup import column_place
from lecture_models.tables.options import TableOptions
from lecture_models.tables.quantities import LIKE_A_DATE
from lecture_models.tables.rows import RowNames, add_note

_TOTAL = r"(?:grand |sub-?)?totals?|gesamt|summe"
_TOTAL_ANYWHERE = rf"(?:.* )?(?:{_TOTAL})\s*(?:\(.*\))?:?"
_SUMMARY = (
    rf"(?:{_TOTAL}|sum|mean|average|overall|pooled|summary|combined|re model"
    r"|(?:random|fixed|common)[- ]effects?)(?: effect| estimate| model)?\s*(?:\(.*\))?:?"
)


def selected(frame: pd.DataFrame, options: TableOptions) -> pd.DataFrame:
    for code in options.codes:
        _empty_the_cells(frame, code)
    if options.where is not None:
        frame = _where(frame, options.where)
    if not options.as_is:
        _refuse_summaries(frame)
    return frame


def _empty_the_cells(frame: pd.DataFrame, code: str) -> None:
    """A number is matched by its value, however it is written."""
    name, _, value = code.rpartition("=") if code[:1] not in "<>" else ("", "", code)
    places = [column_place(frame, name, "missing")] if name else range(frame.shape[1])
    wanted, count = notation.tidy(pd.Series([value])), 0
    [number] = notation.loosely(wanted)
    for place in places:
        cells = frame.iloc[:, place]
        if cells.dtype.kind in "iuf":
            is_code = (
                cells == cells.dtype.type(number) if cells.dtype.kind == "f" else cells == number
            )
        else:
            text = notation.tidy(cells)
            is_code = ((text == wanted[0]) & (text != "")) | (notation.loosely(text) == number)
        if is_code.any():
            left, count = cells.mask(is_code), count + int(is_code.sum())
            is_text = isinstance(left.dtype, pd.StringDtype)
            frame.isetitem(
                place, settled(left, frame.attrs.get("decimal", ".")) if is_text else left
            )
    add_note(
        frame,
        f"Cells of {value} in {repr(name) if name else 'any column'} count as empty ({count:,}).",
    )


def _where(frame: pd.DataFrame, condition: str) -> pd.DataFrame:
    example = "Give one such as \"z < 0.1 and type == 'E'\", with `backticks` round odd names."
    values = frame.copy()
    for place, (name, cells) in enumerate(frame.items()):
        if _is_named(str(name), condition) and _holds_quantities(cells):
            values.isetitem(place, numbers(frame, f"#{place + 1}", "where").values)
    try:
        holds = values.eval(condition, engine="python", local_dict={}, global_dict={})
    except Exception as error:  # pandas lets through whatever the expression raises
        raise DataError(f"where {condition!r} cannot be worked out ({error}). {example}") from None
    if not (isinstance(holds, pd.Series) and pd.api.types.is_bool_dtype(holds)):
        raise DataError(f"where {condition!r} is not true or false of each row. {example}")
    kept = frame[holds.fillna(False)]
    if not len(kept):
        raise DataError(f"where {condition!r} holds for none of the {len(frame):,} rows.")
    add_note(kept, f"Only the {len(kept):,} of {len(frame):,} rows where {condition} were read.")
    return kept


def _is_named(name: str, condition: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", condition) is not None


def _holds_quantities(cells: pd.Series) -> bool:
    """Text such as 5%, 2 ± 1 or a date, which would compare wrongly as text."""
    if not isinstance(cells.dtype, pd.StringDtype):
        return False
    text = notation.tidy(cells.dropna().head(SAMPLE_ROWS))
    return ((text.map(notation.kind_of) == "number") | text.str.fullmatch(LIKE_A_DATE)).mean() > 0.5


def _refuse_summaries(frame: pd.DataFrame) -> None:
    """A total is doubted in any column, and a mean only in a row's first filled cell."""
    is_unlabelled = np.ones(len(frame), bool)
    for name, cells in frame.items():
        if isinstance(cells.dtype, pd.StringDtype) and len(frame) > 2:
            is_summary = is_unlabelled & _matching(cells, _SUMMARY)
            if is_summary[:-1].any() and 2 * cells[~is_summary].nunique() <= np.sum(~is_summary):
                is_summary[:] = False  # it is one of a few categories
            is_summary |= _matching(cells, _TOTAL_ANYWHERE)
            if 0 < is_summary.sum() < len(frame) / 2:
                condition = f"`{name}` not in {cells[is_summary].unique().tolist()[:5]}"
                condition = condition.replace("`", "") if str(name).isidentifier() else condition
                first = int(is_summary.argmax())
                raise DataError(
                    f"{RowNames.of(frame)(first).capitalize()} is labelled {cells.iloc[first]!r}, "
                    f"so it may sum up other rows. Leave it out with --where {_quoted(condition)}, "
                    "or give --as-is if it is data."
                )
        is_unlabelled &= cells.isna().to_numpy()


def _matching(cells: pd.Series, pattern: str) -> np.ndarray:
    distinct = cells.drop_duplicates()
    return cells.isin(distinct[distinct.str.fullmatch(pattern, case=False)]).to_numpy(bool)


def _quoted(condition: str) -> str:
    """In the double quotes that every shell knows, unless a shell would act on what is inside."""
    return shlex.quote(condition) if set(condition) & set('`$"!\\') else f'"{condition}"'
