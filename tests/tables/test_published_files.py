"""Tables as they are published, and the options that overrule each guess."""

import bz2
import gzip
import io
import lzma
import re
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

import lecture_models as lm
from lecture_models.cli import run
from lecture_models.tables import complete_rows, labels, numbers

FILES = Path(__file__).parents[1] / "simulated" / "files"
K = {"x": "logV", "y": "logM", "y_err": "e_logM"}
TF = {"x": "logv", "y": "M_K", "y_err": "M_K_err"}
LOG_M = [9.21, 9.88, 9.79, 10.41, 10.42, 10.95, 10.98, 11.52]
DELUXE = r"""\begin{deluxetable}{lcc}
\tablecaption{Masses \label{t}}
\tablehead{
\colhead{Name} & \colhead{x} &
\colhead{y} \\
\colhead{} & \colhead{(km/s)} & \colhead{(mag)}
}
\startdata
A\tablenotemark{a} & $-1.5$ & $2.0 \pm 0.1$ \\
B & \phn2 & \nodata \\ % a remark
C & 3 & $4.0^{+0.2}_{-0.3}$
\enddata
\end{deluxetable}
"""


def read(content, **options):
    if isinstance(content, str) and "\n" not in content:
        return lm.read_table(FILES / content, **options)
    return lm.read_table(
        io.BytesIO(content.encode() if isinstance(content, str) else content), **options
    )


def values(table, name):
    return numbers(table, name, name).values


def assert_values(table, name, expected):
    np.testing.assert_allclose(values(table, name), expected)


def median(table, label="slope", **columns):
    exact = lm.IntrinsicScatter(table, **columns).exact()
    return next(d.ppf(0.5) for name, d in exact.items() if name.startswith(label))


@pytest.mark.parametrize(
    "name",
    [
        "vizier_tab.tsv",
        "journal_title.txt",
        "ipac.tbl",
        "latex.tex",
        "r_write_table.txt",
        "mrt_null.txt",
    ],
)
def test_each_gives_the_clean_fit(name):
    assert median(read(name), **K) == pytest.approx(3.97, abs=0.02)
    np.testing.assert_array_equal(values(read(name), "logM")[:8], LOG_M)


@pytest.mark.parametrize("separator", [";", "|", ","])
def test_vizier_with_any_separator_keeps_its_units(separator):
    table = read((FILES / "vizier_tab.tsv").read_text().replace("\t", separator))
    assert (values(table, "logM").tolist(), table.attrs["units"]["logV"]) == (LOG_M, "km/s")


def test_a_comment_that_describes_a_column_is_no_header():
    assert_values(read("sextractor.cat"), "MAG_AUTO", LOG_M)
    with pytest.raises(lm.DataError, match="no header"):
        values(read("# column 2 mass\n1 2 3\n4 5 6\n"), "mass")


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("table", content)
    return file.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
@pytest.mark.parametrize("name", ["ipac.tbl", "tf_scaled.fits"])
def test_compressed(pack, name):
    packed = pack((FILES / name).read_bytes())
    pd.testing.assert_frame_equal(read(packed), read(name))
    with pytest.raises(lm.DataError, match="cannot be unpacked"):
        read(packed[:-30])


def test_a_cds_file_with_its_readme(tmp_path):
    lines = (FILES / "tf_mrt.txt").read_text().replace("t.txt", "table?.dat").splitlines(True)
    (tmp_path / "ReadMe").write_text("".join(lines[:12]))
    (tmp_path / "table1.dat.gz").write_bytes(gzip.compress("".join(lines[12:]).encode()))
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    assert_values(
        lm.read_table(tmp_path / "table1.dat.gz"), "M_K", values(read("tf_mrt.txt"), "M_K")
    )
    assert_values(lm.read_table(tmp_path / "other.csv"), "b", [2])
    fit = ["scatter", str(tmp_path / "table1.dat.gz"), "--y", "M_K", "--y-err", "0.1"]
    assert run([*fit, "--out", str(tmp_path / "ReadMe")]) == 2
    assert (tmp_path / "ReadMe").read_text() == "".join(lines[:12])


def test_a_very_small_number_is_not_zero():
    assert_values(read("x,y\n1,0.00000000000000001234\n"), "y", [1.234e-17])


def test_levels_that_differ_in_case_are_two_if_the_user_says_so():
    text = "arm,y\n" + "a,1\nA,0\n" * 3
    with pytest.raises(lm.DataError, match="--as-is"):
        lm.BetaBernoulli(read(text), y="y", group="arm")
    model = lm.BetaBernoulli(read(text, as_is=True), y="y", group="arm")
    assert set(model.exact()) >= {"mu[a]", "mu[A]"}


def test_a_deluxetable():
    table = read(DELUXE)
    y = numbers(table, "y", "y")
    assert (labels(table, "Name", "label").tolist(), values(table, "x").tolist()) == (
        list("ABC"),
        [-1.5, 2, 3],
    )
    np.testing.assert_array_equal(
        [y.values, *y.bars], [[2, np.nan, 4], [0.1, np.nan, 0.3], [0.1, np.nan, 0.2]]
    )


@pytest.mark.parametrize("name", ["tf_scaled.fits", "tf_mrt.txt"])
def test_nulls_are_not_numbers(name):
    assert median(read(name), **TF) == pytest.approx(-9.35, abs=0.1)
    assert np.isnan(values(read(name), "M_K")).any()


@pytest.mark.parametrize(
    "name", ["ascii_float_tnull_nan.fits", "ascii_int_tnull_blank.fits", "logical_null.fits"]
)
def test_fits_nulls_in_text_and_logical_columns(name):
    assert read(name).isna().sum().sum() == 1


def test_fits_nulls_are_compared_before_scaling():
    columns = [
        fits.Column("unsigned", "I", bzero=32768, null=32767, array=np.array([32767, 65535], "u2")),
        fits.Column("plain", "J", null=5, array=[5, 6]),
    ]
    fits.BinTableHDU.from_columns(columns).writeto(file := io.BytesIO())
    table = read(file.getvalue())
    assert_values(table, "unsigned", [32767, np.nan])
    assert_values(table, "plain", [np.nan, 6])


@pytest.mark.parametrize("cell", ["#REF!", "#N/A", "=B2>1"])
def test_a_spreadsheets_error_is_no_detection(cell):
    book = Workbook()
    for row in [
        ["x", "y", "limit"],
        *([i, i % 3, cell if i == 4 else i // 6] for i in range(1, 7)),
    ]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    with pytest.raises(lm.DataError, match=r"'limit', row 4 \(line 5\)"):
        lm.IntrinsicScatter(read(file.getvalue()), x="x", y="y", y_err=1, upper_limit="limit")


def test_the_sample_workbooks():
    columns = {"x": "x", "y": "y", "y_err": "e", "lower_limit": "lim"}
    assert median(read("tf_flags.xlsx"), **columns) == pytest.approx(-9.86, abs=0.05)
    with pytest.raises(lm.DataError, match="spreadsheet's error"):
        lm.IntrinsicScatter(read("tf_flags_errors.xlsx"), **columns)


def test_a_subtotal_is_refused_with_the_options_that_settle_it():
    with pytest.raises(lm.DataError, match=r"Row 4 \(line 5\).*--as-is") as refusal:
        read("subtotal_mid.csv")
    [condition] = shlex.split(re.search("--where (.*), or give", str(refusal.value))[1])
    assert (
        len(read("subtotal_mid.csv", where=condition)),
        len(read("subtotal_mid.csv", as_is=True)),
    ) == (6, 7)
    assert len(read("arm,y\n" + "single,1\ncombined,2\nnone,3\n" * 3)) == 9


@pytest.mark.parametrize("code", ["99.0", "-99", "9999.99", "-1000"])
def test_a_code_is_refused_until_it_is_settled(code):
    text, columns = (
        (FILES / "mag_99.csv").read_text().replace("99.0", code),
        {"x": "x", "y": "mag", "y_err": 0.1},
    )
    with pytest.raises(lm.DataError, match=f"--missing mag={float(code):g}"):
        lm.IntrinsicScatter(read(text), **columns)
    assert median(read(text, missing=float(code)), "scatter", **columns) == pytest.approx(
        0.23, abs=0.03
    )
    assert median(read(text, as_is=True), "scatter", **columns) > 30


def test_zero_with_no_error_is_refused_until_it_is_settled():
    with pytest.raises(lm.DataError, match=r"row 7 .*--missing yi=0"):
        lm.IntrinsicScatter(read("zero_var.csv"), y="yi", y_var="vi")
    with pytest.raises(lm.DataError, match=r"row 7 .*--missing vi=0"):
        lm.IntrinsicScatter(read("zero_var.csv").replace({"yi": {0: 0.1}}), y="yi", y_var="vi")
    pooled = median(read("zero_var.csv", missing="vi=0"), "intercept", y="yi", y_var="vi")
    assert pooled == pytest.approx(0.485, abs=0.01)


@pytest.mark.parametrize(
    ("cell", "bars"),
    [
        ("9.21 ± 0.08", (0.08, 0.08)),
        ("9,21+/-0,08", (0.08, 0.08)),
        (r"$9.21\pm.08$", (0.08, 0.08)),
        ("9.21$^{+0.08}_{-0.15}$", (0.15, 0.08)),
        ("9.21_{−0.15}^{+0.08}", (0.15, 0.08)),
        ("9.21 +0.08/-0.15", (0.15, 0.08)),
    ],
)
def test_a_cell_gives_its_value_and_its_error(cell, bars):
    y = numbers(read(f"name;y\nA;{cell}\nB;{cell}\n"), "y", "y")
    assert (y.values[0], tuple(y.bars[:, 0])) == (9.21, bars)


def test_errors_in_cells_are_fitted():
    assert median(read("plusminus.csv"), x="logV", y="logM") == median(read("ipac.tbl"), **K)
    cells, columns = read("supsub.csv"), read("ipac.tbl")
    ours = lm.IntrinsicScatter(cells, x="logV", y="logM").data
    theirs = lm.IntrinsicScatter(columns, x="logV", y="logM", y_err=lm.bars(0.15, "e_logM")).data
    assert (ours.y, ours.y_var) == (pytest.approx(theirs.y), pytest.approx(theirs.y_var))


@pytest.mark.parametrize(
    "style", ["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", None]
)
def test_dates_are_years(style):
    table = read("dates.csv")
    dates = pd.to_datetime(table["date"])
    table["date"] = dates.dt.strftime(style) if style else dates
    assert median(table, x="date", y="y", y_err="e") == pytest.approx(1.02, abs=0.01)
    assert "in years" in complete_rows([numbers(table, "date", "x")])[1][0]


def test_percentages_are_in_per_cent_unless_they_are_a_share_of_the_value():
    data = lm.IntrinsicScatter(read("percent.csv"), y="prev", y_err="se").data
    assert (data.y[0], data.y_var[0], data.units["prev"]) == (12.1, 1.5**2, "%")
    shares = lm.IntrinsicScatter(read("y,e\n10,5%\n20,10%\n30,5%\n"), y="y", y_err="e").data
    assert shares.readings[0].sd.tolist() == [0.5, 2, 1.5]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("3-5", "a range"),
        ("3.2 km", "a unit"),
        ("~3", "uncertain"),
        ("9.21(8)", "brackets"),
        ("12:30:01", "sexagesimal"),
        ("1.2 × 10^5", "power of ten"),
        ("5%", "other cells are not"),
        ("abc", "not a number"),
    ],
)
def test_another_cell_is_refused_for_its_own_cause(cell, cause):
    text = f"name;y\nA;1\nB;{cell}\nC;3\n"
    with pytest.raises(lm.DataError, match=f"row 2.*{cause}"):
        values(read(text), "y")
    assert_values(read(text, missing=cell), "y", [1, np.nan, 3])


def test_a_date_that_could_be_either_is_refused():
    with pytest.raises(lm.DataError, match="day or the month"):
        values(read("t,y\n01/02/2020,1\n03/02/2020,2\n"), "t")


def test_a_hash_within_quotes_is_no_comment():
    assert read("multiline_hash.csv")["note"].iloc[0] == "first\n# of cases unclear"


def test_encodings():
    with pytest.raises(lm.DataError, match="--encoding"):
        read("cp1250.csv")
    assert read("cp1250.csv", encoding="cp1250")["study"].iloc[0].isalpha()
    russian = "name,y\nВега,1\n".encode("cp1251")
    assert "--encoding" in read(russian).attrs["notes"][0]
    assert read(russian, encoding="windows-1251")["name"].iloc[0] == "Вега"


@pytest.mark.parametrize(
    ("text", "options", "name", "expected"),
    [
        ("x:y\n1:2\n3:4\n", {"sep": ":"}, "y", [2, 4]),
        ("x;y\n1;1.234\n2;7\n", {"decimal": ","}, "y", [1234, 7]),
        ("x;y\n1;1.234\n2;7\n", {"decimal": "."}, "y", [1.234, 7]),
        ("x;y\n1;1,234\n2;0,5\n", {"decimal": ","}, "y", [1.234, 0.5]),
        ("Totals\n2019,2020\n1,2\n3,4\n", {"header": 2}, "2020", [2, 4]),
        ("a,b\n1,2\n", {"header": 0, "sep": ",", "missing": "b"}, "col2", [np.nan, 2]),
        ("1,2\n3,4\n", {"names": "x, y"}, "y", [2, 4]),
        ("1 2\n3 4\n", {}, "col2", [2, 4]),
        ("y,y\n1,2\n3,4\n", {}, "#2", [2, 4]),
        ("y,y\n1,2\n3,4\n", {"names": ["a", "b"]}, "b", [2, 4]),
        ("x  y\n-- --\n    2\n3   4\n", {"format": "fixed_width_two_line"}, "x", [np.nan, 3]),
        ("k,y\nE,1\nS,2\nE,3\n", {"where": "k == 'E' and y > 1"}, "y", [3]),
    ],
)
def test_each_guess_can_be_overruled(text, options, name, expected):
    assert_values(read(text, **options), name, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "y = 2"}, "not true or false"),
        ({"where": "z > 2"}, "'z' is not defined"),
        ({"where": "y > 9"}, "none of the 2 rows"),
        ({"names": "a"}, "1 names for the table's 2"),
        ({"header": 9}, "past the end"),
        ({"format": "parquet"}, "no format 'parquet'"),
        ({"sep": "::"}, "one character"),
        ({"encoding": "klingon"}, "no encoding"),
        ({"missing": "z=0"}, "no column 'z'"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(lm.DataError, match=message):
        read("x,y\n1,2\n3,4\n", **options)


def test_the_report_says_how_the_file_was_read(tmp_path):
    given = f"scatter {FILES / 'vizier_tab.tsv'} --x logV --y logM --y-err e_logM --missing 9.88"
    options = [
        "--where",
        "logV > 2",
        "--method",
        "reference-gibbs",
        "--out",
        str(tmp_path / "a.html"),
    ]
    assert run([*given.split(), *options]) == 0
    html = (tmp_path / "a.html").read_text()
    for text in (
        "text with tabs between cells, the header on line 15",
        "logV in km/s",
        "Only the 7 of 8 rows where logV &gt; 2",
        "row 2 (line 19) in &#39;logM&#39;",
        "--missing 9.88 --where &#39;logV &gt; 2&#39;",
        "where=&#39;logV &gt; 2&#39;",
    ):
        assert text in html


@pytest.mark.parametrize(
    "body",
    [
        r"n & x & y \\ \hline a & 1 & 2 \\ \hline b & 3 & 4 \\ \hline",
        r"\toprule n & x & y \\ (1) & (2) & (3) \\[2pt] a & {\bf 1} & $\mathbf{2}$ \\ b & 3 & 4",
        "n & x & y \\\\\n & s$^{-1}$ & mag \\\\\n\\cmidrule(lr){2-3}\na & 1\n & 2 \\\\ b & 3 & 4",
        r"n & x & y \\ \multicolumn{3}{c}{Spirals} \\ a & $\sim$1 & \num{2} \\ b & 3 & 4 \\",
        r"a & 1 & 2 \\ b & 3 & 4 \\",
        r"n & x & y \\ 1 & 2 & 3 \\ a & 1 & 2 \\ b & 3 & 4 \\",
    ],
)
def test_latex_loses_no_row(body):
    table = f"\\begin{{tabular*}}{{5cm}}{{l@{{}}rr}}\n{body}\n\\end{{tabular*}}\n"
    assert_values(read(table), "col3", [2, 4])
    with pytest.raises(lm.DataError, match="--sheet"):
        read(table * 2)
    assert_values(read(DELUXE + table, sheet=2), "col3", [2, 4])


def test_numbered_columns_are_not_units():
    table = read("x,y,e\n(1),(2),(3)\n1,2,1\n2,3,1\n3,5,1\n")
    assert len(lm.IntrinsicScatter(table, y="y", y_err="e").data.y) == 3


def test_a_decimal_mark_makes_no_thousands_of_decimals():
    book = Workbook()
    for cell in "y", 1.234, 2.5, "3,5":
        book.active.append([cell])
    book.save(file := io.BytesIO())
    assert_values(read(file.getvalue(), decimal=","), "y", [1.234, 2.5, 3.5])
    assert_values(read("x;y\n1;1,5\n2;2.5\n3;1.250\n", decimal=","), "y", [1.5, 2.5, 1.25])
    assert_values(read("x;y\n1;1.234±56\n2;7,5±1\n", decimal=","), "y", [1234, 7.5])


def test_names_take_no_row_for_the_header():
    text = "a,1,2,\nb,2,3,ok\nc,3,4,ok\nd,4,5,ok\n"
    with pytest.raises(lm.DataError, match="--header 0"):
        read(text, names="n,x,y,e")
    assert_values(read(text, names=np.array([*"nxye"]), header=0), "y", [2, 3, 4, 5])
    assert "--header 0" in read(text).attrs["notes"][0]


@pytest.mark.parametrize("row", ["A,Subtotal (95% CI)", "4,Total", "A,A Total"])
def test_a_total_is_doubted_in_any_column(row):
    with pytest.raises(lm.DataError, match=r"Row 3.*sum up"):
        read(f"group,study,y\nA,a,1\nA,b,2\n{row},3\nB,c,4\nB,d,5\n")


@pytest.mark.parametrize("codes", [["99", "99.99"], ["-99999999"], ["-2147483648"] * 2])
def test_codes_do_not_hide_each_other_and_the_advice_removes_them(codes):
    text, missing = "\n".join(["y", *(f"{15 + i / 3:.2f}" for i in range(12)), *codes, ""]), []
    for _ in set(codes):
        with pytest.raises(lm.DataError, match="--missing") as refusal:
            lm.IntrinsicScatter(read(text, missing=missing), y="y", y_err=1)
        missing.append(re.search(r"--missing (\S+)", str(refusal.value))[1])
    assert len(lm.IntrinsicScatter(read(text, missing=missing), y="y", y_err=1).data.y) == 12


@pytest.mark.parametrize(
    "text",
    [
        "|    y |\n|double|\n|      |\n|  -99 |\n -99.00 \n   2.00 \n",
        '<VOTABLE version="1.2"><RESOURCE><TABLE><FIELD name="y" datatype="int"/><DATA><TABLEDATA>'
        "<TR><TD/></TR><TR><TD>2</TD></TR></TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>\n",
    ],
)
def test_declared_and_empty_nulls(text):
    assert_values(read(text), "y", [np.nan, 2])


def test_a_cds_null_after_the_mark_of_a_note():
    text = (FILES / "tf_mrt.txt").read_text()
    assert_values(read(text.replace("?=0", "*?=0")), "M_K", values(read(text), "M_K"))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("1.2±0.1e-5\n2.2±0.1e-5", "power of ten"),
        ("120\\pm5%\n130\\pm5%", "error in per cent"),
        ("01-02-2020\n02-01-2020", "day or the month"),
        ("2020-01-02\n9999-12-31", "no date"),
    ],
)
def test_cells_with_two_readings_are_refused(cells, cause):
    with pytest.raises(lm.DataError, match=cause):
        values(read(f"y\n{cells}\n", header=1), "y")


def test_where_compares_values_and_not_text():
    assert_values(read("k,y\na,5%\nb,10%\nc,30%\n", where="y > 20"), "y", [30])
    assert len(read("t,y\n14/02/2019,1\n13/01/2020,2\n", where="t > 2020")) == 1
    with pytest.raises(lm.DataError, match="is a limit"):
        read("k,y\na,<2\nb,3\nc,4\n", where="y != 3")


ASTROPY = (
    "fits",
    "votable",
    *(
        f"ascii.{f}"
        for f in [
            "ecsv",
            "csv",
            "tab",
            "basic",
            "commented_header",
            "ipac",
            "mrt",
            "latex",
            "aastex",
        ]
    ),
)
PANDAS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: frame.to_csv(path, sep=";", decimal=","),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "ods": lambda frame, path: frame.to_excel(path, index=False),
    "tex": lambda frame, path: frame.to_latex(path, index=False, float_format="%.4f"),
}


@pytest.mark.parametrize("form", [*ASTROPY, *PANDAS])
@settings(derandomize=True, max_examples=6, deadline=None, database=None)
@given(seed=st.integers(0, 2**32), kind=st.sampled_from(["i2", "i8", "u1", "u2", "u4"]))
def test_tables_with_nulls_come_back_as_they_were_written(tmp_path_factory, form, seed, kind):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("written") / f"table.{form}"
    columns = {"x": rng.normal(0, 300, 9).round(4), "n": rng.integers(0, 60, 9).astype(kind)}
    if form == "votable":  # it has no unsigned type above a byte
        columns["n"] = columns["n"].astype(np.promote_types(kind, "i2"))
    gaps = {name: rng.random(9) < 0.25 for name in columns}
    table = Table({"name": [f"N{i}" for i in range(9)]})
    table.update({name: MaskedColumn(column, mask=gaps[name]) for name, column in columns.items()})
    if form in PANDAS:
        PANDAS[form](table.to_pandas(), path)
    else:
        table.write(path, format=form)
    for name, column in columns.items():
        assert_values(lm.read_table(path), name, np.where(gaps[name], np.nan, column))
