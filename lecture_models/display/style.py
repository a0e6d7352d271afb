"""The look of every figure. The colours are Okabe and Ito's, for colour-blind readers."""

from typing import Any

INK = "#1c2430"
MUTED = "#6b7482"
ANSWER = "#0072b2"
ACCENT = "#d55e00"
PALETTE = (ANSWER, ACCENT, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", MUTED)

FONT = "DejaVu Sans"
"""It comes with Matplotlib."""

RC_PARAMS: dict[Any, Any] = {
    "font.family": [FONT],
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,  # a $ in a column's name is a dollar sign
    "text.usetex": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler('color', {list(PALETTE)})",
    "axes.formatter.limits": (-4, 5),
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "pdf.fonttype": 42,
}


def shortened(text: str, width: int) -> str:
    """A user's text on one line that fits an axis."""
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"
