"""A run that goes wrong loses nothing, leaves nothing behind, and says why in one line."""

import csv
import os
import runpy
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numba
import pandas as pd
import pytest

import lecture_models as lm
from lecture_models.cli import run
from lecture_models.display import shell
from lecture_models.system.files import write_text, write_together
from lecture_models.system.spreadsheet import write_csv

TABLE = "name,x,y\n=1+1,1,1.2\n@SUM(A1),2,1.9\nÅland,3,3.4\n-5,4,3.7\n-2+3,5,5.5\n"
FIT = ["--y", "y", "--y-err", "0.3", "--method", "reference-gibbs", "--draws", "500", "--seed", "1"]
LINE = ["scatter", "t.csv", *FIT]
PATIENCE = 600  # seconds, which only a hang reaches

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def beside_a_table(tmp_path, monkeypatch):
    """The system's temporary files go here too, so that `files` sees any that are left."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("PYTHONDEVMODE", raising=False)
    Path("t.csv").write_text(TABLE, encoding="utf-8")


def files():
    return sorted(path.name for path in Path().iterdir())


def command(arguments, before=""):
    """The real entry point, in a process that first runs the code `before`."""
    script = f"{before}\nfrom lecture_models.cli import main\nmain()"
    return [sys.executable, "-c", script, *arguments]


def finished(words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(words, text=True, errors="replace", timeout=PATIENCE, **options)


def in_place_of_the_fit(code):
    return f"""
import os, signal, time
from pathlib import Path
from lecture_models.cli import commands
from lecture_models.system.files import write_together
from lecture_models.system.parallel import run_jobs

def work():
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep({2 * PATIENCE})

def fit(request, options):
    {code}

commands.run_fit = fit
"""


def assert_one_line(done, status, words):
    assert (done.returncode, done.stderr.count("\n")) == (status, 1), done.stderr
    assert words in done.stderr


# Outputs.


def test_rows_keep_text_as_text_in_a_spreadsheet():
    run([*LINE, "--label", "name", "--rows", "rows.csv"])
    assert Path("rows.csv").read_bytes().startswith(b"\xef\xbb\xbfrow,")
    rows = pd.read_csv("rows.csv")
    assert list(rows["row"]) == ["'=1+1", "'@SUM(A1)", "Åland", "-5", "'-2+3"]
    assert rows["z"].min() < 0


@pytest.mark.parametrize("kind", [object, "str", "category"])
def test_text_is_kept_in_any_column(kind):
    texts = pd.Series(["+A1", " =1", "\tx", "-1.5e-3", "a=b", None], dtype=kind)
    write_csv(pd.DataFrame({"group": texts, "z": -0.5}), "rows.csv")
    with Path("rows.csv").open(encoding="utf-8-sig", newline="") as file:
        _, groups, z = zip(*list(csv.reader(file))[1:], strict=True)
    assert (groups, set(z)) == (("'+A1", "' =1", "'\tx", "-1.5e-3", "a=b", ""), {"-0.5"})


@pytest.mark.parametrize(
    ("table", "output"), [("-", "t.csv"), ("t.csv", "link.csv"), ("~/t.csv", "t.csv")]
)
def test_no_output_replaces_the_table(table, output, monkeypatch, capsys):
    os.link("t.csv", "link.csv")
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(Path.cwd()))
    with Path("t.csv").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert run(["scatter", table, *FIT, "--rows", output]) == 2
    assert "the table itself" in capsys.readouterr().err
    assert Path("t.csv").read_text(encoding="utf-8") == TABLE


def test_two_runs_at_once_keep_both_reports(monkeypatch, capsys):
    def while_another_run_ends(result, path, **options):
        Path("t-scatter.html").write_text("theirs")
        write_text(path, "ours")

    monkeypatch.setattr(lm, "write_report", while_another_run_ends)
    run(LINE)
    assert Path("t-scatter.html").read_text() == "theirs"
    assert Path("t-scatter-2.html").read_text() == "ours"
    assert "Report: t-scatter-2.html" in capsys.readouterr().out


def test_an_output_is_made_in_its_own_folder_as_any_file_is():
    """On Windows it would keep the permissions of a private folder that it was made in."""
    drafts = []
    write_together({Path("a.json"): drafts.append})
    assert drafts[0].parent == Path.cwd()
    assert Path("a.json").stat().st_mode == Path("t.csv").stat().st_mode


@linux
def test_a_latin_1_name_is_read_and_written():
    name = os.fsdecode(b"caf\xe9")
    Path("t.csv").rename(f"{name}.csv")
    outputs = ["--save", f"{name}.nc", "--pdf", f"{name}.pdf", "--json", f"{name}.json"]
    assert run(["scatter", f"{name}.csv", *FIT, *outputs]) == 0
    assert files() == [name + end for end in ("-scatter.html", ".csv", ".json", ".nc", ".pdf")]
    assert "caf" in Path(f"{name}-scatter.html").read_text(encoding="utf-8")


def test_the_repeat_command_is_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    given = {"x": ["a b", "it's", "R&D"], "title": 'a "b" --x c\\', "prior": "normal(0,1)"}
    line = shell.with_options("fit", given)
    rest = '--title "a ""b"" --x c\\\\" --prior "normal(0,1)"'
    assert line == f'fit --x "a b" --x "it\'s" --x "R&D" {rest}'
    assert shell.changed(line, {"x": "y"}) == f"fit {rest} --x y"


@posix
def test_a_changed_command_keeps_its_quotes():
    line = shell.with_options("fit", {"x": "-a b", "title": "it's --x"})
    assert shell.changed(line, {"x": None}) == """fit --title 'it'"'"'s --x'"""


# Signals.


@linux
@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("SIGINT", "group"),
        ("SIGTERM", "group"),
        ("SIGTERM", "parent"),
        ("SIGHUP", "parent"),
        ("SIGKILL", "parent"),
        ("SIGKILL", "worker"),
    ],
)
def test_a_signal_ends_every_worker(name, target):
    code = "write_together({Path('a.html'): lambda path: run_jobs([work, work], cores=2)})"
    number, words = signal.Signals[name], command(LINE, in_place_of_the_fit(code))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, start_new_session=True, preexec_fn=heed, **pipes) as process:
        try:
            worker, _ = int(process.stdout.readline()), process.stdout.readline()
            assert any(name.startswith(".writing-") for name in files())
            os.kill(
                {"group": -process.pid, "parent": process.pid, "worker": worker}[target], number
            )
            _, errors = process.communicate(timeout=PATIENCE)  # once no worker holds the pipes
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    done = subprocess.CompletedProcess(words, process.returncode, "", errors)
    if (name, target) == ("SIGKILL", "parent"):
        assert (done.returncode, errors, Path("a.html").exists()) == (-number, "", False)
        return
    assert_one_line(done, *((4, "died") if target == "worker" else (128 + number, name)))
    assert files() == ["t.csv"]


def heed():
    """The tests may themselves run in the background, with these ignored."""
    for number in signal.SIGINT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)


@posix
def test_ctrl_c_during_the_first_slow_import_gets_one_line():
    before = """
import signal, sys
slow = {"cyclopts", "rich", "numpy", "pandas"}
sys.addaudithook(
    lambda event, args: event == "import" and args[0] in slow and signal.raise_signal(signal.SIGINT)
)"""
    assert_one_line(finished(command(LINE, before), preexec_fn=heed), 130, "Interrupted")
    assert files() == ["t.csv"]


@posix
def test_a_signal_does_not_part_the_outputs():
    before = in_place_of_the_fit("write_together({Path('a'): id, Path('b'): id})")
    before += """
import sys
sys.addaudithook(
    lambda event, args: event == "os.rename" and ".writing-" in str(args[0])
    and signal.raise_signal(signal.SIGTERM)
)"""
    assert_one_line(finished(command(LINE, before)), 143, "SIGTERM")
    assert files() == ["a", "b", "t.csv"]


@posix
def test_nohup_is_respected():
    before = in_place_of_the_fit("signal.raise_signal(signal.SIGHUP)")
    assert finished(["nohup", *command(LINE, before)]).returncode == 0


# Failures of the machine.


def test_lack_of_memory_gets_one_line():
    before = in_place_of_the_fit("run_jobs([lambda: bytes(2**60), int], cores=2)")
    assert_one_line(finished(command(LINE, before)), 4, "not enough memory")
    asked = finished(command(LINE, before), env=os.environ | {"PYTHONDEVMODE": "1"})
    assert "Traceback" in asked.stderr


def test_a_batch_that_an_executor_loses_is_counted_as_failed():
    class LosesTheLast(ThreadPoolExecutor):
        def submit(self, job):
            return super().submit(sys.exit if 11 in job.args[-1] else job)

    coin = lm.BetaBernoulli(successes=6, trials=20)
    with LosesTheLast(1) as executor:
        result = lm.calibrate(coin, replicates=12, rng=1, executor=executor)
    assert (list(result.ranks.index), list(result.failures)) == (list(range(10)), [10, 11])
    assert "worker was lost" in result.failures[10]


def test_a_bug_keeps_its_traceback():
    done = finished(command(LINE, in_place_of_the_fit("1 / 0")))
    assert (done.returncode, files()) == (1, ["t.csv"])
    assert "Traceback" in done.stderr


@posix
def test_a_limit_on_the_size_of_files_gets_one_line_and_changes_nothing():
    Path("a.html").write_text("the last report")
    before = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000,) * 2)"
    arguments = [*LINE[:-4], "--draws", "10000", "--out", "a.html", "--save", "a.nc"]
    assert_one_line(finished(command(arguments, before)), 4, "Cannot write 'a.nc'")
    assert (files(), Path("a.html").read_text()) == (["a.html", "t.csv"], "the last report")


@posix
@pytest.mark.parametrize(("stream", "status", "words"), [(0, 2, "input"), (1, 4, "output")])
def test_a_closed_stream_gets_one_line(stream, status, words):
    done = finished(command(["scatter", "-", *FIT]), preexec_fn=lambda: os.close(stream))
    assert_one_line(done, status, f"Standard {words} is closed")


@linux
def test_output_that_nothing_takes_gets_one_line():
    words = command(LINE, in_place_of_the_fit("commands.terminal.say('the answer')"))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as broken, Path("/dev/full").open("w") as full:
        assert_one_line(finished(words, stdout=broken), 4, "Standard output was closed")
        assert_one_line(finished(words, stdout=full), 4, "No space left")


# Caches. A file stands where a folder is needed, which stops root as permissions would not.

COMPILED = """
from lecture_models.samplers.compiled.jit import jit

@jit
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""


@posix
def test_a_read_only_home_and_install_cost_only_a_compilation():
    Path("toy.py").write_text(COMPILED)
    Path("__pycache__").touch()
    places = "XDG_", "NUMBA_CACHE", "PYTENSOR", "MPL"
    environment = {k: v for k, v in os.environ.items() if not k.startswith(places)}
    before = in_place_of_the_fit("import toy, pytensor.link.numba.cache, matplotlib.figure")
    done = finished(
        command(LINE, before), env=environment | {"HOME": str(Path("t.csv/h").resolve())}
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "42 0\n", "")
    assert files() == ["__pycache__", "t.csv", "toy.py"]


@pytest.mark.parametrize(
    ("ending", "damage"),
    [
        ("nbi", lambda data: data[:40]),
        ("nbc", lambda data: data[: len(data) // 2]),
        ("nbc", lambda data: data[:200] + bytes(500) + data[700:]),
    ],
    ids=["short index", "short code", "hole in the code"],
)
def test_a_damaged_cache_file_costs_one_compilation(ending, damage, monkeypatch, capsys):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(Path("cache").resolve()))
    Path("toy.py").write_text(COMPILED)
    runpy.run_path("toy.py")
    [file] = Path("cache").rglob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    runpy.run_path("toy.py")
    runpy.run_path("toy.py")
    assert capsys.readouterr().out.splitlines() == ["42 0", "42 0", "42 1"]
