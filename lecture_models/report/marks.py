"""The report on a folder of draws."""

from dataclasses import replace

from lecture_models.checking.marking import Marks
from lecture_models.report import page, tables
from lecture_models.report.overlay import overlay
from lecture_models.storage import versions_line

MOST_PICTURES = 100


def marks_page(marks: Marks, command: str | None) -> str:
    summary = marks.summary()
    doubted = summary[summary["verdict"] != "agree"]
    pictures = [
        replace(overlay(result, tables.chosen(result, 3)), name=name)
        for name in doubted.index[:MOST_PICTURES]
        if not isinstance(result := marks.outcomes[name], str)
    ]
    return page.render(
        "marks.html",
        folder=marks.folder,
        counts=summary["verdict"].value_counts().items(),
        table=summary.drop(columns="reason").astype(object).fillna("–"),
        doubted=doubted[["verdict", "reason"]].itertuples(),
        images=page.embed_all(pictures),
        command=command,
        provenance={"versions": versions_line()},
    )
