"""Run the examples, and set them in one page with the words of text.toml."""

import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files

from markupsafe import Markup, escape

from lecture_models.core.account import Picture
from lecture_models.lectures import diagnostics, die, expectations, independent, mcmc, slips
from lecture_models.lectures.example import PREAMBLE
from lecture_models.report.page import embed_all, math, render
from lecture_models.system.files import PathLike, replacing

CHAPTERS = {
    "Averages in place of integrals": expectations.EXAMPLES,
    "Independent draws": independent.EXAMPLES,
    "Markov chain Monte Carlo": die.EXAMPLES + mcmc.EXAMPLES,
    "Judging a chain": diagnostics.EXAMPLES,
}
EXAMPLES = (*(example for chapter in CHAPTERS.values() for example in chapter), *slips.EXAMPLES)

_PACKAGE = "lecture_models.lectures"
_WIDTH = 5.2  # inches: the labels can still be read on a phone


def write_lectures(path: PathLike, reports: Mapping[str, str], *, index: str | None = None) -> None:
    """Write the illustrated lectures as one HTML file that needs no network.

    Parameters
    ----------
    path
        Where to write. The file appears whole or not at all.
    reports
        Relative links to the models' reports, by title, for the closing section.
    index
        A relative link to the page that lists the reports, shown above the title.

    Examples
    --------
    >>> write_lectures("lectures.html", {"Detection limit": "detection.html"})  # doctest: +SKIP
    """
    with replacing(path) as scratch:
        text = tomllib.loads((files(_PACKAGE) / "text.toml").read_text(encoding="utf-8"))
        findings = {example.name: example.run() for example in EXAMPLES}
        pictures = [
            Picture(name, text[name]["caption"], found.draw, (_WIDTH, found.height))
            for name, found in findings.items()
            if found.draw
        ]
        page = render(
            "lectures.html",
            _PACKAGE,
            chapters=CHAPTERS,
            slips=slips.EXAMPLES,
            findings=findings,
            images=embed_all(pictures),
            text=text,
            typeset=typeset,
            preamble=PREAMBLE,
            reports=reports,
            index=index,
        )
        scratch.write_text(page, encoding="utf-8")


def typeset(paragraph: str) -> Markup:
    """Text as HTML, with $LaTeX$ as mathematics and `names` as code."""
    marks = {"$": math, "`": Markup("<code>{}</code>").format}
    pieces = re.split(r"(\$.+?\$|`.+?`)", " ".join(paragraph.split()))
    return Markup().join(
        marks[piece[0]](piece[1:-1]) if i % 2 else escape(piece) for i, piece in enumerate(pieces)
    )
