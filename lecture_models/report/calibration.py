"""The report of a calibration."""

from collections.abc import Sequence
from functools import partial

import arviz_plots as azp
import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from lecture_models.calibration import Calibration
from lecture_models.calibration.ranks import CUTS, RANKED_DRAWS
from lecture_models.core.account import Picture
from lecture_models.core.draws import make_tree
from lecture_models.display.style import ANSWER, MUTED, shortened
from lecture_models.report import page
from lecture_models.report.arviz_axes import collection
from lecture_models.storage import versions_line
from lecture_models.verdict import listed

_MOST_PANELS = 8
_LEAST_DRAWN = 10  # replicates
_BAND = 0.99


def calibration_page(calibration: Calibration, command: str | None, index: str | None) -> str:
    worst = sorted(calibration.p_values, key=calibration.p_values.__getitem__)
    labels = [label for label in calibration.p_values if label in worst[:_MOST_PANELS]]
    caption = (
        "The ECDF of the true values' ranks, less that of a uniform. Right draws stay inside the "
        f"grey band {_BAND:.0%} of the time. A hump means a shift, and a wave a wrong width. "
        + _finding(calibration, labels)
    )
    size = 6.4, 0.4 + 2.0 * -(-len(labels) // 2)
    picture = Picture("ranks", caption, partial(_draw, calibration, labels), size)
    return page.render(
        "calibration.html",
        calibration=calibration,
        summary=calibration.summary().loc[worst[:40]],
        image=page.embed(picture) if len(calibration.ranks) >= _LEAST_DRAWN else None,
        command=command,
        index=index,
        method=calibration.method
        if calibration.method.isidentifier()
        else repr(calibration.method),
        provenance={"seed": calibration.seed, "versions": versions_line()},
    )


def _finding(calibration: Calibration, labels: Sequence[str]) -> str:
    if len(calibration.ranks) < _LEAST_DRAWN:
        return ""
    low, high = calibration.band(_BAND)
    ranks = calibration.ranks[labels].to_numpy().T
    ecdfs = np.mean(ranks[..., np.newaxis] < np.arange(1, RANKED_DRAWS + 1), axis=1)
    outside = [k for k, f in zip(labels, ecdfs, strict=True) if np.any((f < low) | (f > high))]
    if not outside:
        return "Here every line stays inside."
    text = f"Here the line leaves it for {listed(outside)}."
    if not calibration.miscalibrated:
        text += " The verdict's test is stricter about false alarms, and finds no fault."
    return text


def _draw(calibration: Calibration, labels: Sequence[str], figure: Figure) -> None:
    ranks = calibration.ranks[labels].to_numpy().T
    uniforms = (ranks + np.random.default_rng(0).random(ranks.shape)) / (RANKED_DRAWS + 1)
    data = make_tree({f"v{i}": u for i, u in enumerate(uniforms)})["posterior"].to_dataset()
    columns = min(len(labels), 2)
    axes = [
        figure.add_subplot(-(-len(labels) // columns), columns, i + 1) for i in range(len(labels))
    ]
    azp.plot_ecdf_pit(
        xr.DataTree.from_dict({"prior_sbc": data}),
        plot_collection=collection(data, axes),
        visuals={
            "title": False,
            "p_value_text": False,
            "suspicious_points": False,
            "xlabel": False,
            "ylabel": False,
            "remove_axis": False,
            "ecdf_lines": {"color": ANSWER},
        },
    )
    low, high = calibration.band(_BAND)
    for one, label in zip(axes, labels, strict=True):
        one.fill_between(CUTS, low - CUTS, high - CUTS, color=MUTED, alpha=0.2, linewidth=0)
        one.autoscale(axis="y")
        one.set(title=shortened(label, 48 // columns), xlabel="fractional rank")
