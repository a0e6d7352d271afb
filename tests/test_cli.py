import json
import subprocess
import sys
from pathlib import Path

import arviz as az
import pytest

from lecture_models.cli import run

DATA = Path(__file__).parents[1] / "data"
STORED = Path(__file__).parent / "stored"
COMMAND = [sys.executable, "-m", "lecture_models"]
TULLY_FISHER = [
    "scatter",
    str(DATA / "tully_fisher.csv"),
    "--x",
    "logv",
    "--y",
    "M_K",
    "--y-err",
    "M_K_err",
]
QUICK = ["--method", "reference-metropolis", "--seed", "1"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return sorted(path.name for path in Path().iterdir())


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def keys(record, prefix=""):
    nested = (
        keys(value, f"{prefix}{key}/") for key, value in record.items() if isinstance(value, dict)
    )
    return {prefix + key for key in record}.union(*nested)


def test_a_fit_writes_everything_and_keeps_every_stored_key():
    outputs = ["--json", "fit.json", "--save", "fit.nc", "--rows", "rows.csv", "--seed", "1"]
    done = subprocess.run([*COMMAND, *TULLY_FISHER, *outputs], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Verdict: agree" in done.stdout
    assert files() == ["fit.json", "fit.nc", "rows.csv", "tully_fisher-scatter.html"]
    assert len(Path("rows.csv").read_text(encoding="utf-8").splitlines()) == 56

    record = strict(Path("fit.json").read_text(encoding="utf-8"))
    assert (record["format"], record["verdict"], record["seed"], record["rows"]) == (
        1,
        "agree",
        1,
        55,
    )
    assert record["estimates"]["slope[logv]"]["mean"] == pytest.approx(-9.336, abs=0.003)
    stored_keys = keys(strict((STORED / "format-1.json").read_text(encoding="utf-8")))
    # The priors are in words, and that fit's was on scatter².
    assert keys(record) >= {key.replace("priors/scatter²", "priors/scatter") for key in stored_keys}
    with az.from_netcdf("fit.nc") as saved, az.from_netcdf(STORED / "format-1.nc") as stored:
        assert strict(saved.attrs["summary"]) == record
        assert set(saved["runs"].groups) >= set(stored["runs"].groups)
        for tree in saved, stored:
            assert "slope[logv]" in az.summary(tree).index
            assert set(tree["runs"].children) == set(record["methods"])


def test_too_few_draws_give_status_3_a_report_and_strict_json(capsys):
    assert run([*TULLY_FISHER, *QUICK, "--draws", "3", "--out", "a.html", "--json", "a.json"]) == 3
    assert (
        strict(Path("a.json").read_text(encoding="utf-8"))["methods"]["reference-metropolis"][
            "ess_min"
        ]
        is None
    )
    assert "too few draws" in Path("a.html").read_text(encoding="utf-8")
    assert "inconclusive" in capsys.readouterr().out


def test_an_unnamed_report_never_replaces_another(capsys):
    Path("shuttle_o_rings-bernoulli.html").write_text("mine")
    assert (
        run(["bernoulli", str(DATA / "shuttle_o_rings.csv"), "--y", "O_RING_DAMAGE", *QUICK]) == 0
    )
    assert Path("shuttle_o_rings-bernoulli.html").read_text(encoding="utf-8") == "mine"
    assert files() == ["shuttle_o_rings-bernoulli-2.html", "shuttle_o_rings-bernoulli.html"]
    assert "row 4 (line 5)" in capsys.readouterr().out


def test_a_users_text_stays_text_on_the_terminal(capsys):
    name = "[bold]\x1b[2Jy[/]"
    Path("t.csv").write_text(f"{name},z\n3,1\n5,1\n9,1\n")
    assert run(["detection", "t.csv", "--y", name, *QUICK]) == 0
    assert r"[bold]\x1b[2Jy[/]" in capsys.readouterr().out


def test_calibrate(capsys):
    arguments = ["detection", str(DATA / "draft_lottery_1970.csv"), "--y", "draft_number"]
    assert (
        run(["calibrate", *arguments, "--replicates", "60", "--seed", "1", "--out", "c.html"]) == 0
    )
    assert "60 tables were simulated" in capsys.readouterr().out
    assert "<img" in Path("c.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("cell", "options", "words"),
    [
        ("0.2", ["--x", "mas"], ["'mas'", "'mass'"]),
        ("abc", [], ["'err'", "row 2 (line 3)", "abc"]),
        ("inf", [], ["'err'", "row 2 (line 3)"]),
        ("-0.2", [], ["'err'", "row 2 (line 3)", "negative"]),
        ("0.2", ["--x", "flat"], ["'flat'", "constant"]),
        ("0.2", ["--a0", "-1"], ["a0", "above zero"]),
        ("0.2", ["--prior", "flat"], ["prior", "lecture"]),
        ("0.2", ["--draws", "100000000"], ["limit"]),
        ("0.2", ["--method", "gibbs"], ["reference-gibbs"]),
        ("0.2", ["--out", "nowhere/a.html"], ["nowhere/a.html", "folder"]),
        ("0.2", ["--json", "t.csv"], ["the table itself"]),
        ("0.2", ["--json", "a", "--save", "a"], ["two outputs"]),
        ("0.2", ["--title", "caf\udce9"], ["title", "UTF-8"]),
        ("0.2", ["--colour"], ["--colour"]),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(cell, options, words, capsys):
    Path("t.csv").write_text(f"mass,flat,y,err\n1,7,1,0.2\n2,7,3,{cell}\n3,7,2,0.2\n4,7,5,0.2\n")
    assert run(["scatter", "t.csv", "--y", "y", "--y-err", "err", *options]) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.count("\n"), files()) == ("", 1, ["t.csv"])
    assert [word for word in words if word not in output.err] == []


def test_help_and_refusals_do_not_wait_for_pymc():
    script = f"""
import sys
from lecture_models.cli import run
assert run(["scatter", "--help"]) == 0
assert run({[*TULLY_FISHER, "--x", "nothing"]}) == 2
assert run({[*TULLY_FISHER, "--method", "nothing"]}) == 2
assert not {{"pymc", "matplotlib"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)
