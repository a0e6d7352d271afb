"""Every example in the docs runs, its assertions hold, and it prints what the page says."""

import doctest
import importlib
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lecture_models as lm
from lecture_models.cli import make_app, run
from lecture_models.models import MODELS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda p: p.name
)
def test_python_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    names = {"lm": lm, "__name__": "__main__"}
    for block in blocks(page, "python"):
        run_example(block, names)


def run_example(block, names):
    """A comment after a `print` must be part of what it prints."""

    def checked_print(*values):
        _, _, said = block.splitlines()[sys._getframe(1).f_lineno - 1].partition("  # ")
        assert said in " ".join(map(str, values))

    names["print"] = checked_print
    exec(compile(block, "example", "exec"), names)


def shows(printed, expected):
    """Whether the lines are the same, but for spacing, rules, and what three dots stand for."""

    def plain(text):
        lines = (" ".join(line.replace("─", "").split()) for line in text.splitlines())
        return "\n".join(filter(None, lines))

    pattern = ".*".join(map(re.escape, plain(expected).split("...")))
    return re.fullmatch(pattern, plain(printed), re.DOTALL) is not None


@pytest.mark.parametrize(
    "block",
    [block for page in PAGES for block in blocks(page, "console")],
    ids=lambda block: block.split()[2],
)
def test_commands_print_what_the_page_shows(block, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    command, _, expected = block.partition("\n")
    assert run(shlex.split(command)[2:]) == 0
    printed = capsys.readouterr().out
    assert shows(printed, expected), printed
    assert printed.startswith("Not yet checked: ")


def test_a_page_that_misquotes_is_caught():
    assert shows("a\nslope   1.25\nb", "...\nslope 1.25\n...")
    assert not shows("a\nslope   1.25\nb", "...\nslope 1.26\n...")
    with pytest.raises(AssertionError):
        run_example("print(1 + 1)  # 3", {})


def test_shell_examples_are_accepted(monkeypatch):
    """Their options parse, and their tables and columns make a valid problem."""
    monkeypatch.chdir(ROOT)
    text = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", "")
    lines = re.findall(r"lecture-models (.* data/.*)", text)
    assert len(lines) > 5
    for line in lines:
        words = shlex.split(line)
        [model] = [model for model in MODELS if model.command in words[:2]]
        _, bound, _ = make_app().parse_args(words)
        given = {name: value for name, value in bound.kwargs.items() if name != "options"}
        assert model(lm.read_table(*bound.args), **given).references()


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_docstring_examples():
    skipped = "lecture_models.samplers", "lecture_models.__main__"  # the toolkit tests its own
    names = [m.name for m in pkgutil.walk_packages(lm.__path__, "lecture_models.")]
    outcomes = [
        doctest.testmod(importlib.import_module(n)) for n in names if not n.startswith(skipped)
    ]
    assert sum(outcome.failed for outcome in outcomes) == 0 < sum(o.attempted for o in outcomes)


def test_the_recipe_for_a_prior_family_is_all_that_it_takes():
    """In a process of its own, since a family cannot be taken away again."""
    family, twin = blocks(ROOT / "docs" / "development.md", "py")
    script = f"""
import pymc as pm, lecture_models as lm
from lecture_models.models.intrinsic_scatter.factory.priors import TWINS
from lecture_models.models.intrinsic_scatter.spec import priors

exec({family!r}, vars(priors))
priors.FAMILIES += (priors.Exponential,)
TWINS |= {{{twin}}}
problem = lm.IntrinsicScatter(y=[1, 3, 2], y_err=0.5, scatter_prior="exponential(0.5)")
result = lm.check(problem, methods=["pymc-slice", *problem.references()], rng=1)
assert (result.verdict, result.account.priors["scatter"]) == ("agree", "exponential(0.5)")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
