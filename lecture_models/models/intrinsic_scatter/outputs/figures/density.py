"""A large table's rows, counted in the cells of a grid over the view."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_FINE = 130, 90  # cells across and up: each is about as large as a point
_COARSE = 48, 20  # each is about as large as an arrow
_PALEST = 0.22  # the opacity of a cell with one row, which must still show in print


def draw_density(axes: Any, places: np.ndarray, codes: np.ndarray, palette: Sequence[str]) -> None:
    """A cell has the mean colour of its rows, and darkens with the logarithm of their number."""
    from matplotlib.colors import to_rgba_array

    (across, up), cells = _FINE, _cells(axes, places, _FINE)
    tally = np.bincount(cells * len(palette) + codes, minlength=across * up * len(palette))
    by_colour = tally.reshape(up, across, len(palette))
    counts = by_colour.sum(axis=2)
    image = by_colour @ to_rgba_array(list(palette)) / counts.clip(1)[..., np.newaxis]
    darkness = np.log(counts.clip(1)) / np.log(max(int(counts.max()), 2))
    image[..., 3] *= _PALEST + (0.9 - _PALEST) * darkness
    extent = *axes.get_xbound(), *axes.get_ybound()
    style = {"origin": "lower", "aspect": "auto", "interpolation": "none", "zorder": 1.5}
    axes.imshow(image.clip(0, 1), extent=extent, **style)
    label = f"rows, up to {counts.max():,} a cell"
    axes.plot([], [], "s", color="0.45", markeredgewidth=0, label=label)


def one_in_each_cell(axes: Any, places: np.ndarray) -> np.ndarray:
    """Whether each row is the one whose mark stands for all of those around it."""
    chosen = np.zeros(len(places), bool)
    chosen[np.unique(_cells(axes, places, _COARSE), return_index=True)[1]] = True
    return chosen


def _cells(axes: Any, places: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The number of each row's cell, counted across from the lower left."""
    low, high = np.transpose([axes.get_xbound(), axes.get_ybound()])
    column, row = (
        ((places - low) / (high - low) * shape).clip(0, np.subtract(shape, 1)).astype(int).T
    )
    return row * shape[0] + column
