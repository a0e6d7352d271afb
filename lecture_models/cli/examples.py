"""The demo: a report for each example table, the illustrated lectures, and an index."""

from pathlib import Path
from typing import Any, NamedTuple

import lecture_models as lm
from lecture_models.cli import terminal
from lecture_models.cli.commands import exit_status
from lecture_models.cli.signature import Request
from lecture_models.core.errors import DataError
from lecture_models.system.files import require_writable, write_text
from lecture_models.tables import TableOptions

SEED = 1
_INDEX = "index.html"


class Example(NamedTuple):
    name: str
    title: str
    text: str
    model: Any
    table: str
    arguments: dict[str, Any]
    wording: tuple[tuple[str, str], ...] = ()

    def problem(self) -> Any:
        return self.model(lm.load_example(self.table), **self.arguments)


_CREDITS = {
    "shuttle_o_rings": "Dalal, Fowlkes & Hoadley 1989",
    "draft_lottery_1970": "US Selective Service",
    "tully_fisher": "Obreschkow & Meyer 2013, by way of hyperfit",
    "gama_mass_size": "Lange et al. 2015, by way of hyperfit",
    "bcg": "Colditz et al. 1994",
    "hogg2010": "Hogg, Bovy & Lang 2010",
    "simulated_sites": "simulated",
}
_HOGG = {"x": "x", "y": "y", "y_err": "y_err"}
_TULLY_FISHER = {"x": "logv", "y": "M_K", "y_err": "M_K_err"}

EXAMPLES = (
    Example(
        "o-rings",
        "Beta-Bernoulli: the shuttle's O-rings",
        "How likely is damage on the next flight, given the 23 known before it?",
        lm.BetaBernoulli,
        "shuttle_o_rings",
        {"y": "o_ring_damage"},
    ),
    Example(
        "draft-lottery",
        "Detection limit: the 1970 draft lottery",
        "How high do the numbers go, given January's? The truth is 366.",
        lm.DetectionLimit,
        "draft_lottery_1970",
        {"y": "draft_number"},
    ),
    Example(
        "tully-fisher",
        "Intrinsic scatter: the Tully-Fisher relation",
        "Brightness against rotation speed for 55 galaxies, under the default priors.",
        lm.IntrinsicScatter,
        "tully_fisher",
        _TULLY_FISHER,
    ),
    Example(
        "tully-fisher-lecture",
        "The same, under the lecture's priors",
        "Cauchy(0, 1) on the raw coefficients, and Inv-Gamma(1, 0.1) on the variance.",
        lm.IntrinsicScatter,
        "tully_fisher",
        _TULLY_FISHER | {"prior": "lecture", "a0": 1, "b0": 0.1},
        (("title", "M_K against logv, under the lecture's priors"),),
    ),
    Example(
        "mass-size",
        "Errors on x: galaxy mass and size",
        "1,854 galaxies, with the true masses integrated out. A straight line does not suit them.",
        lm.IntrinsicScatter,
        "gama_mass_size",
        {
            "x": "logmstar",
            "y": "logrekpc",
            "x_err": "logmstar_err",
            "y_err": "logrekpc_err",
            "pivot": 10.5,
            "bend": "logmstar",
            "scatter_trend": "logmstar",
        },
    ),
    Example(
        "bcg",
        "Meta-analysis: the BCG vaccine",
        "The pooled risk ratio of 13 trials, from their counts, and how much they differ.",
        lm.MetaAnalysis,
        "bcg",
        {
            "measure": "RR",
            "ai": "tpos",
            "bi": "tneg",
            "ci": "cpos",
            "di": "cneg",
            "label": "author",
        },
        (("title", "The BCG vaccine and the risk of tuberculosis"),),
    ),
    Example(
        "hogg",
        "A model that does not suit",
        "Twenty points, among them a few outliers. The computation is right, and the slope is not.",
        lm.IntrinsicScatter,
        "hogg2010",
        _HOGG,
    ),
    Example(
        "hogg-outliers",
        "The same table, with outliers allowed for",
        "The fit that the failed check points to.",
        lm.IntrinsicScatter,
        "hogg2010",
        _HOGG | {"outliers": True},
        (("title", "y against x, with outliers"),),
    ),
    Example(
        "groups",
        "Groups: one slope at six sites",
        "Each site has an offset of its own. The true slope is 1.",
        lm.IntrinsicScatter,
        "simulated_sites",
        {"x": "x", "y": "y", "y_err": "y_err", "group": "site"},
    ),
)


def write_demo(folder: Path) -> int:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DataError(
            f"Cannot make the folder '{folder}': {error.strerror}. Give another."
        ) from error
    require_writable(folder / _INDEX)
    from lecture_models.lectures import write_lectures
    from lecture_models.report.page import render

    entries = []
    for example in EXAMPLES:
        result = lm.check(example.problem(), rng=SEED, progressbar=True)
        request = Request(example.model, f"{example.table}.csv", TableOptions(), example.arguments)
        link, credit = f"{example.name}.html", f"Data: {_CREDITS[example.table]}."
        wording, where = dict(example.wording), "The table is in the project's folder data."
        command = request.command(seed=SEED, **wording)
        lm.write_report(
            result,
            folder / link,
            command=command,
            credit=f"{credit} {where}",
            index=_INDEX,
            **wording,
        )
        misfit = result.suitability[0] if result.misfits else ""
        terminal.say(f"{result.verdict:12} {folder / link} {misfit}".rstrip())
        found = {"link": link, "credit": credit, "verdict": result.verdict, "suitability": misfit}
        entries.append(example._asdict() | found)
    links = {entry["title"]: entry["link"] for entry in entries}
    write_lectures(folder / "lectures.html", links, index=_INDEX)
    write_text(folder / _INDEX, render("index.html", entries=entries, lectures="lectures.html"))
    terminal.say(f"Open {folder / _INDEX}")
    return max(exit_status(entry["verdict"]) for entry in entries)
