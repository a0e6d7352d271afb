"""Columns from tables and arrays in memory."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from astropy import units
from astropy.table import MaskedColumn, QTable, Table
from astropy.utils.masked import Masked

from lecture_models.core.errors import DataError
from lecture_models.tables import (
    bounded_numbers,
    complete_rows,
    flags,
    labels,
    limit_flags,
    numbers,
)

GAPPY = [1.0, np.nan, 3.0]
MASKED = np.ma.array([1, 99, 3], mask=[False, True, False], dtype=">i4")
ARRAYS = {
    "list": [1, None, 3],
    "text": ["1", " n/a", "3,0"],
    "big-endian": np.array(GAPPY, dtype=">f4"),
    "masked": MASKED,
    "one-column matrix": np.array([GAPPY]).T,
    "nullable": pd.Series([1, None, 3], dtype="Int64"),
    "categorical": pd.Series([1, None, 3], dtype="category"),
    "Polars": pl.Series([1, None, 3]),
    "Astropy": MaskedColumn(MASKED),
    "quantity": GAPPY * units.km,
    "masked quantity": Masked([1, 99, 3] * units.km, mask=MASKED.mask),
}
TABLES = {
    "dict": {"Mass": GAPPY},
    "pandas": pd.DataFrame({"Mass": GAPPY}),
    "Polars": pl.DataFrame({"Mass": [1, None, 3]}),
    "Astropy": Table({"Mass": MASKED}),
    "Astropy with units": QTable({"Mass": GAPPY * units.kg}),
    "structured": np.array([(value,) for value in GAPPY], dtype=[("Mass", ">f8")]),
}


@pytest.mark.parametrize("kind", ARRAYS)
def test_arrays(kind):
    column = numbers(None, ARRAYS[kind], "y")
    np.testing.assert_array_equal(column.values, np.array(GAPPY), strict=True)
    assert (column.name, column.where(2)) == ("y", "row 3")


@pytest.mark.parametrize("kind", TABLES)
def test_tables(kind):
    column = numbers(TABLES[kind], " mass", "y")
    np.testing.assert_array_equal(column.values, np.array(GAPPY), strict=True)
    assert column.name == "Mass"


def test_values_are_a_copy_and_a_series_keeps_its_name():
    given = np.ones(2)
    assert not np.shares_memory(numbers(None, given, "y").values, given)
    assert numbers(None, pd.Series(given, name="mass"), "y").name == "mass"


def test_exact_name_wins():
    assert numbers({"m": [1], "M": [2]}, "M", "y").values.tolist() == [2]


@pytest.mark.parametrize(
    ("table", "spec", "message"),
    [
        ({"mass": [1]}, "mas", "no column 'mas' for y. Did you mean 'mass'"),
        ({"ab": [1], "AB": [2]}, "Ab", "matches 2 columns"),
        (None, "mass", "there is no table"),
        ("file.csv", "mass", "read_table"),
        (None, 0.1, "one value per row"),
        (None, np.ones((2, 2)), r"shape \(2, 2\)"),
        (None, [[1], [2, 3]], "one value per row"),
        (None, [1, "<2"], "row 2: '<2' is a limit"),
        (None, [1, -np.inf], "row 2: -inf is not finite"),
        (None, [1j], "a mark beside it"),
    ],
)
def test_numbers_are_refused(table, spec, message):
    with pytest.raises(DataError, match=message):
        numbers(table, spec, "y")


def test_require_skips_empty_cells_and_counts_the_rest():
    column = numbers({"err": [1, None, -0.2, -3]}, "err", "y_err")
    with pytest.raises(DataError) as error:
        column.require(column.values >= 0, "is negative", "Fix it.")
    assert str(error.value) == "Column 'err', row 3: -0.2 is negative (and 1 more row). Fix it."


@pytest.mark.parametrize(
    "cells", [[1, 0, None], [True, False, None], ["Yes", " n", ""], ["T", "FALSE", "NA"]]
)
def test_flags(cells):
    np.testing.assert_array_equal(flags(None, cells, "y").values, [1, 0, np.nan])


@pytest.mark.parametrize("cell", [2, 0.5, "maybe", "<"])
def test_flags_are_refused(cell):
    with pytest.raises(DataError, match=r"row 2: .* is neither true nor false"):
        flags(None, [1, cell], "y")


def test_limit_flags():
    cells = ["<", ">", "", "yes", "0", "≤"]
    assert limit_flags(None, cells, "limit", "<").values.tolist() == [1, -1, 0, 1, 0, 1]
    assert limit_flags(None, cells, "limit", ">").values.tolist() == [-1, 1, 0, 1, 0, -1]


def test_bounded_numbers():
    column, sides = bounded_numbers(None, ["<3.2", ">= 1", "≤ −2", "≥.5", 4, None], "y")
    np.testing.assert_array_equal(column.values, [3.2, 1, -2, 0.5, 4, np.nan])
    np.testing.assert_array_equal(sides, np.int8([-1, 1, -1, 1, 0, 0]), strict=True)


@pytest.mark.parametrize("cell", ["<", "<<3", "<NA", "3<"])
def test_sign_without_a_number_is_refused(cell):
    with pytest.raises(DataError, match="is not a number"):
        bounded_numbers(None, [1, cell], "y")


def test_labels():
    assert labels(None, [1.0, 2.5, None], "label").tolist() == ["1", "2.5", ""]
    assert labels(None, np.array([b"M31 ", b"2.0"]), "label").tolist() == ["M31", "2.0"]
    identifiers = np.ma.array([2**62 + 1, 0], mask=[False, True])
    assert labels(None, identifiers, "label").tolist() == [str(2**62 + 1), ""]


def test_complete_rows():
    x, y = numbers(None, [1] + [None] * 25, "x"), numbers(None, [1] * 26, "y")
    keep, (note,) = complete_rows([y, x])
    assert keep.tolist() == [True] + [False] * 25
    assert note.startswith("Left out 25 of 26 rows for an empty cell: row 2, row 3")
    assert note.endswith("row 21 in 'x'; and 5 more.")
    assert complete_rows([y], [x])[1] == ()


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [([1], [1, 2], "same length"), ([], [], "no rows"), ([1, None], [None, 2], "No row is left")],
)
def test_complete_rows_are_refused(x, y, message):
    with pytest.raises(DataError, match=message):
        complete_rows([numbers(None, x, "x"), numbers(None, y, "y")])
