"""The report of one check."""

from dataclasses import replace
from typing import Any

from lecture_models.calibration import Calibration
from lecture_models.checking.marking import Marks
from lecture_models.checking.result import Result
from lecture_models.core.account import Picture
from lecture_models.core.errors import DataError
from lecture_models.report import page, priors, recipe, suitability, tables
from lecture_models.report.calibration import calibration_page
from lecture_models.report.diagnostics import HEADINGS, diagnostics
from lecture_models.report.fonts import key_to, make_legible
from lecture_models.report.marks import marks_page
from lecture_models.report.overlay import overlay
from lecture_models.report.predictive import predictive
from lecture_models.report.presentation import presented
from lecture_models.system.files import PathLike, replacing, require_kind, write_text

_NEXT_STEPS = {
    "agree": "The computation can be trusted.",
    "disagree": "Find the cause before you use the answer.",
    "inconclusive": "The answer is not verified yet.",
}
_SEE_THE_NOTE = (
    "Numbers such as ‹1› stand for text that no installed font has, and this page's note gives it."
    "\nTo draw the text itself, install a font for its script, such as one of the Noto family."
)


def _pictures(result: Result) -> list[Picture]:
    own = [replace(picture, name=f"model-{picture.name}") for picture in result.account.pictures]
    labels = tables.chosen(result, 3)
    if result.verdict == "agree" and len(result.compared) <= 6:
        labels = list(result.compared)[:3]
    compared = overlay(result, tables.chosen(result, 6))
    return [*own, *predictive(result), compared, *diagnostics(result, labels)]


def write_report(
    result: Result | Calibration | Marks,
    path: PathLike,
    *,
    command: str | None = None,
    credit: str | None = None,
    index: str | None = None,
    **wording: Any,
) -> None:
    """Write a result as one HTML file that needs no network.

    Parameters
    ----------
    result
        From `check`, `check_draws`, `calibrate` or `mark`.
    path
        The file to write. It appears whole or not at all.
    command
        The shell command that repeats the run, if there is one.
    credit
        A sentence on where the data come from.
    index
        The path, relative to the report, of a page of reports to link back to.
    title, xlabel, ylabel
        Your own title for the page, and labels for the model's own figures.
    level
        The probability that the intervals in the LaTeX hold. The default is 0.68.
    """
    if not isinstance(result, Result | Calibration | Marks):
        raise DataError("Give the result of a check first, and then the path.")
    require_kind(path, "html")
    if isinstance(result, Calibration):
        write_text(path, calibration_page(result, command, index))
        return
    if isinstance(result, Marks):
        write_text(path, marks_page(result, command))
        return
    result = presented(result, **wording)
    account = result.account
    images = page.embed_all(_pictures(result))
    labels = tables.chosen(result, 6)
    summary = result.summary().loc[[*tables.chosen(result, 24), *account.estimates]]
    html = page.render(
        "fit.html",
        result=result,
        account=account,
        source=recipe.source(result),
        credit=credit,
        index=index,
        answers=summary.drop(list(account.nuisance), errors="ignore"),
        nuisance=summary[summary.index.isin(account.nuisance)],
        shown=len(summary),
        next_step=_NEXT_STEPS[result.verdict],
        side_by_side=[suitability.side_by_side(result, check) for check in result.misfits[:1]],
        better_fit=suitability.better_fit(result, command),
        lead=[(fact.label, fact.text) for fact in account.lead if fact.text],
        facts=[(fact.label, fact.text) for fact in account.facts if fact.text],
        images=images,
        diagnostics={name: heading for name, heading in HEADINGS.items() if name in images},
        benchmark="the exact answer" if result.exact else result.best_method,
        differences=tables.differences(result, labels),
        runs=tables.runs(result),
        sensitivity=priors.sensitivity(result),
        recipes=[text for text in (command, recipe.code(result)) if text],
        where=recipe.where(result),
        provenance=recipe.provenance(result),
    )
    write_text(path, html)


def write_figures(result: Result, path: PathLike, **wording: Any) -> None:
    """Write the report's figures as one vector PDF, a page each, the model's own first.

    It takes `title`, `xlabel` and `ylabel` as `write_report` does.
    """
    from matplotlib.backends.backend_pdf import PdfPages

    require_kind(path, "pdf")
    result = presented(result, **wording)
    with page.styled(), replacing(path) as scratch, PdfPages(scratch) as pdf:
        for picture in _pictures(result):
            figure = page.drawn(picture)
            if stand_ins := make_legible(figure):
                figure.supxlabel(_SEE_THE_NOTE, size="small")
                pdf.attach_note(key_to(stand_ins), positionRect=[2, 2, 18, 18])
            pdf.savefig(figure)
