"""Files in, checked columns out."""

from lecture_models.tables.column import Column, complete_rows
from lecture_models.tables.kinds import bounded_numbers, flags, labels, limit_flags, numbers
from lecture_models.tables.limits import MAX_BYTES, MAX_ROWS
from lecture_models.tables.lookup import ColumnLike
from lecture_models.tables.options import TableOptions
from lecture_models.tables.read import read_table

__all__ = [
    "MAX_BYTES",
    "MAX_ROWS",
    "Column",
    "ColumnLike",
    "TableOptions",
    "bounded_numbers",
    "complete_rows",
    "flags",
    "labels",
    "limit_flags",
    "numbers",
    "read_table",
]
