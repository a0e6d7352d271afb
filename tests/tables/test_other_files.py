"""Workbooks and astronomical formats."""

import io
import sys

import numpy as np
import pandas as pd
import pytest

from lecture_models.core.errors import DataError
from lecture_models.tables import labels, limit_flags, numbers, read_table

CLEAN = pd.DataFrame({"name": ["A", "B", "C"], "x": [1.234, np.nan, -3.125], "n": [1, 2, 3]})
JOURNAL = """\
Title: Three stars
Authors: Nobody
Table: Fluxes
================================================================================
Byte-by-byte Description of file: table1.txt
--------------------------------------------------------------------------------
   Bytes Format Units Label Explanations
--------------------------------------------------------------------------------
       1 A1     ---   name  Name
       3 A1     ---   l_x   Limit flag on x
   4-  9 F6.3   mJy   x     ? Flux
      11 I1     ---   n     Number
--------------------------------------------------------------------------------
A < 1.234 1
B         2
C  -3.125 3
"""


def assert_clean(table):
    assert labels(table, "name", "label").tolist() == ["A", "B", "C"]
    np.testing.assert_array_equal(numbers(table, "x", "x").values, CLEAN.x)
    np.testing.assert_array_equal(numbers(table, "n", "n").values, CLEAN.n)


@pytest.fixture
def catalogue():
    return pytest.importorskip("astropy.table").Table.from_pandas(CLEAN)


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_workbook_with_notes_a_title_and_margins(tmp_path, suffix):
    path = tmp_path / f"book.{suffix}"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Our survey"]}).to_excel(book, sheet_name="Notes", index=False)
        rows = [
            ["Survey", None, None, None],
            [None] * 4,
            [None, *CLEAN],
            *([None, *row] for row in CLEAN.to_numpy()),
        ]
        pd.DataFrame(rows).to_excel(book, header=False, index=False, startrow=1)
    table = read_table(path)
    assert_clean(table)
    assert numbers(table, "x", "x").where(1) == "row 2 (line 6)"


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        CLEAN[:2].to_excel(book, sheet_name="Old", index=False)
        CLEAN.to_excel(book, sheet_name="Data", index=False)
    for sheet in "Data", " data", 2, "2":
        table = read_table(path, sheet=sheet)
        assert_clean(table)
        assert table.attrs["sheet"] == sheet
    with pytest.raises(DataError, match=r"2 sheets of data: 'Old', 'Data'.*--sheet"):
        read_table(path)
    with pytest.raises(DataError, match="Did you mean 'Data'"):
        read_table(path, sheet="Date")


@pytest.mark.parametrize("form", ["fits", "votable", "ascii.ecsv", "ascii.mrt"])
def test_astropy_formats(tmp_path, catalogue, form):
    catalogue.write(tmp_path / "table", format=form)
    assert_clean(read_table(tmp_path / "table"))


def test_journal_table_with_limit_flags(catalogue):
    table = read_table(io.StringIO(JOURNAL))
    assert_clean(table)
    limits = limit_flags(table, "l_x", "upper_limit", "<")
    assert (limits.values.tolist(), limits.where(0)) == ([1, 0, 0], "row 1 (line 14)")


def test_array_column_is_refused_only_when_used(tmp_path, catalogue):
    catalogue["spectrum"] = np.ones((3, 4))
    catalogue.write(tmp_path / "table.fits")
    table = read_table(tmp_path / "table.fits")
    assert_clean(table)
    with pytest.raises(DataError, match=r"'spectrum', row 1: .* is not a number"):
        numbers(table, "spectrum", "y")


def test_without_astropy(monkeypatch):
    monkeypatch.setitem(sys.modules, "astropy.io", None)
    with pytest.raises(DataError, match="pip install astropy"):
        read_table(io.StringIO(JOURNAL))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04 cut short", "cannot be unpacked"),
        (b"SIMPLE  = cut short", "FITS table cannot be read"),
        (b'<VOTABLE><STREAM href="rows.bin"/></VOTABLE>', "links to its rows"),
    ],
)
def test_unusable_files(catalogue, content, message):
    with pytest.raises(DataError, match=message):
        read_table(io.BytesIO(content))
