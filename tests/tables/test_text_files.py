"""Each way of saving a table as text gives the clean file's numbers, or a plain refusal."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lecture_models.core.errors import DataError
from lecture_models.tables import complete_rows, flags, labels, limits, numbers, read_table

DATA = Path(__file__).parents[2] / "data"
CLEAN = "name,x,y\nA,1.5,-20.125\nB,2.25,1300.5\nC,3,0.004\n"
X, Y = [1.5, 2.25, 3], [-20.125, 1300.5, 0.004]
HEADER, BODY = CLEAN.split("\n", 1)
SPACED = CLEAN.replace(",", "   ")
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ACCENTED = CLEAN.replace("A", "Müller à Genève")

FORMS = {
    "clean": CLEAN,
    "no final newline": CLEAN.strip(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "semicolons": CLEAN.replace(",", ";"),
    "spaces": SPACED,
    "aligned with tabs": SPACED.replace("   ", "\t\t").replace("name\t", "name"),
    "# header": "#" + SPACED,
    "# header among comments": f'# made by me\n# see "Table 1", and 5"\n# {SPACED}# the end\n',
    "# header with commas": "# " + CLEAN,
    "comment after a row": SPACED.replace("0.004", "0.004  # check this"),
    "long preamble": "# a remark\n" * 500 + CLEAN,
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "quoted decimal commas": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands with points": GERMAN.replace("1300", "1.300"),
    "thousands with spaces": GERMAN.replace("1300", "1\u202f300"),
    "thousands with commas": CLEAN.replace("1300.5", '"1,300.5"'),
    "Excel's hint": "sep=;\n" + GERMAN,
    "title": "Galaxies\n" + CLEAN,
    "title as wide as the table": "Galaxies of the survey, second release, 2020\n" + CLEAN,
    "padded titles": "Galaxies,,\nYear,2020,\n,,\n" + CLEAN,
    "title above spaces": "My galaxy table\n\n" + SPACED,
    "units": f"{HEADER}\n,[kpc],(mag)\n{BODY}",
    "rule": SPACED.replace("y\n", "y\n---- --- ---\n"),
    "footnote": CLEAN + "\nSource: our own data\n",
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "repeated header": CLEAN.replace("C,", f"{HEADER}\nC,"),
    "padding and case": " Name , X ,Y \n" + BODY.replace(",", " , "),
    "trailing separators": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "empty margin": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "unnamed index": CLEAN.removeprefix("name"),
    "Unicode minus": CLEAN.replace("-", "−"),
    "quoted separator and newline": CLEAN.replace("A", '"A, and\nmore"'),
    "row that starts with #": CLEAN.replace("A", "#1").replace("B", "#2"),
    "UTF-8 BOM": ACCENTED.encode("utf-8-sig"),
    "UTF-16": ACCENTED.encode("utf-16"),
    "Windows": ACCENTED.replace("-", "–").encode("cp1252"),
}


def read(content):
    return read_table(io.BytesIO(content.encode() if isinstance(content, str) else content))


def values(table, name):
    return numbers(table, name, name).values.tolist()


def notes(table, name):
    return " ".join(complete_rows([numbers(table, name, name)])[1])


@pytest.mark.parametrize("form", FORMS)
def test_form_gives_the_clean_numbers(form):
    table = read(FORMS[form])
    assert (values(table, "x"), values(table, "y")) == (X, Y)
    assert [dtype.kind for dtype in table.dtypes] == ["O", "f", "f"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_accents_survive(encoding):
    assert labels(read(ACCENTED.encode(encoding)), "name", "label")[0] == "Müller à Genève"


@pytest.mark.parametrize("path", sorted(DATA.glob("*.csv")), ids=lambda path: path.name)
def test_example_tables(path):
    table = read_table(path)
    pd.testing.assert_frame_equal(table.reset_index(drop=True), pd.read_csv(path))
    assert table.attrs["source"] == str(path)


def test_standard_input_and_text_streams(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    assert values(read_table("-"), "y") == Y
    assert values(read_table(io.StringIO("\ufeff" + CLEAN)), "y") == Y


@pytest.mark.parametrize("word", ["", "NA", "n/a", "NaN", "null", "-", "--", "?", "#N/A", "..."])
def test_words_for_missing(word):
    table = read(f"x,y\n{word},1\n2,2\n3,3\n")
    assert notes(table, "x") == "Left out 1 of 3 rows for an empty cell: row 1 (line 2) in 'x'."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("count\n1\n2\n", [1, 2]),
        ("count\n1\n\n2\n\n", [1, np.nan, 2]),
        ("count\n\n1\n", [np.nan, 1]),
        ("count\n1,5\n2,25\n", [1.5, 2.25]),
        ("Serial numbers of tanks\ncount\n1\n2\n", [1, 2]),
        ("# count\n1\n2\n", [1, 2]),
    ],
)
def test_one_column(text, expected):
    np.testing.assert_array_equal(values(read(text), "count"), expected)


@pytest.mark.parametrize("text", ["y\nyes\nno\n", "id,y\na,y\nb,n\n", "No,y\n1,TRUE\n2,FALSE\n"])
def test_tables_of_flags(text):
    assert flags(read(text), "y", "y").values.tolist() == [1, 0]


@pytest.mark.parametrize("header", ["name x y", "# name x y"])
def test_first_row_without_numbers_is_not_the_header(header):
    assert labels(read(f"{header}\nA NA NA\nB 1 2\n"), "name", "label").tolist() == ["A", "B"]


def test_doubtful_lines_are_reported():
    kept = read('n,who,y\n1,A,5\n#2,"B, C",6\n3,D,7\n')
    assert values(kept, "y") == [5, 6, 7]
    assert "despite a leading # (--where can leave a row out): line 3." in notes(kept, "y")
    skipped = read("# n y\n1 5\n#2 6\n3 7\nSource: our own data\n")
    assert values(skipped, "y") == [5, 7]
    assert "not as data: lines 3, 5." in notes(skipped, "y")
    assert "not as data: line 2." in notes(read("x,y\n1,2\n\nx,y,z\n3,4,5\n6,7,8\n"), "y")


def test_rows_keep_their_names():
    table = read('Title\n\nname,x\n"A\na",1\n\nB,2\nC,3\n')
    changed = table[table.x > 1].sort_values("x", ascending=False).assign(z=lambda t: t.x * 2)
    assert numbers(changed, "z", "z").where(0) == "row 3 (line 8)"
    assert numbers(None, changed["x"], "x").where(1) == "row 2 (line 7)"
    assert numbers(changed.reset_index(drop=True), "x", "x").where(0) == "row 1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('x,y\n1,7\n2,"1,234"\n', r"row 2 \(line 3\): '1,234' is ambiguous"),
        ("x;y\n1;1,234\n2;7\n", "'1,234' is ambiguous"),
        ("x;y\n1;1.234\n2;7\n", "'1.234' is ambiguous"),
        ("x;y\n1,5;1.234\n2;7\n", "'1.234' is ambiguous"),
        ("x;y\n1;0,5\n2;0.5\n3;0.7\n", "'0,5' has a different decimal mark"),
        ("x,y\n1,abc\n2,3\n", r"row 1 \(line 2\): 'abc' is not a number"),
        ("x,y\n1,inf\n2,3\n", "inf is not finite"),
        ("y\n#DIV/0!\n2\n3\n", "'#DIV/0!' is not a number"),
        ("y\n1\n#2\n3\n", "'#2' is not a number"),
        ("A,2.5\nB,4.5\n", r"no header: row 1 \(line 1\)"),
        ("83\n135\n", "no header"),
        ("yes\nno\n", "no header"),
        ("y\nn\ny\n", "no header"),
        ("y,y\n1,2\n", "matches 2 columns"),
        ("Tanks\ny\n1\n2\n", r"row 1 \(line 2\) holds that name"),
    ],
)
def test_column_is_refused_only_when_used(text, message):
    table = read(text)
    with pytest.raises(DataError, match=message):
        numbers(table, "y", "y")


def test_other_columns_settle_the_decimal_mark():
    assert values(read("x;y\n0,5;1,234\n"), "y") == [1.234]
    assert values(read("x;y\n0.5;1.234\n"), "y") == [1.234]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows below line 1"),
        ("1,2\n3,4\n", "no header, so its commas"),
        ("x,y\n1,2\n3\n5,6\n", r"Row 2 \(line 3\) has 1 cell "),
        ("x,y\n1,2\n3,4,5\n5,6\n", r"Row 2 \(line 3\) has 3 cells"),
        ("x,y\n1,2.5,3\n4,5.5,6\n", r"Row 1 \(line 2\) has 3 cells"),
        ("x,y,note\n1,2,a\n3,4,5,\n5,6,b\n", r"Row 2 \(line 3\) has 4 cells"),
        ("x y z\n1 2 3\n4   6\n7 8 9\n", r"Row 2 \(line 3\) has 2 cells"),
        ('x,y\n1,2\n"3,4\n5,6\n', "Line 3 cannot be split"),
        (CLEAN + "Total,6.75,1280\n", r"Row 4 \(line 5\) is labelled 'Total'"),
    ],
)
def test_file_is_refused(content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_source_is_refused(tmp_path):
    with pytest.raises(DataError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="is a URL"):
        read_table(tmp_path.as_uri())
    with pytest.raises(DataError, match="no sheet"):
        read_table(io.StringIO(CLEAN), sheet="a")


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_BYTES"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(DataError, match="past the limit of 2"):
        read(CLEAN)


def test_import_is_light():
    code = "import sys, lecture_models.tables; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"astropy", "python_calamine", "pymc", "scipy"} & set(loaded)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(
    rows=st.lists(
        st.tuples(
            st.text("abé ,;\"'|", max_size=6).map("N{}z".format),
            st.none() | st.floats(allow_nan=False, allow_infinity=False),
        ),
        max_size=8,
    ),
    marks=st.sampled_from([",.", ",,", ";.", ";,", "\t.", "\t,", "|.", " ."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Our survey\n\n", "# a comment\n"]),
)
def test_round_trip(rows, marks, encoding, title):
    frame = pd.DataFrame([*rows, ("last", 0.5)], columns=["name", "y"]).astype({"y": float})
    text = title + frame.to_csv(sep=marks[0], decimal=marks[1], index=False, na_rep="NA")
    table = read(text.encode(encoding))
    np.testing.assert_allclose(values(table, "y"), frame.y, rtol=1e-14, atol=1e-300)
    assert labels(table, "name", "label").tolist() == frame.name.tolist()
