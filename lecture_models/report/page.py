"""What every page is made of: templates, mathematics, and figures, all inside the one file."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import jinja2
import matplotlib.style
from latex2mathml.converter import convert
from markupsafe import Markup
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter
from PIL import Image as Bitmap

from lecture_models.core.account import Picture
from lecture_models.display.style import RC_PARAMS
from lecture_models.report.fonts import key_to, make_legible
from lecture_models.system.parallel import run_jobs, usable_cores

DPI = 170
WIDEST = 4.8
"""In inches, of a figure on a page. Across a phone's 390 px, its 9-point labels are then 10 px."""
_CRAMPED, _ROOMY = 1.3, 2.2  # inches that the names of its rows leave for a plot


@dataclass(frozen=True)
class ReadPicture(Picture):
    """A picture whose caption ends with what `read` finds in the drawn figure."""

    read: Callable[[Figure], str] = field(kw_only=True)


class Image(NamedTuple):
    """A drawn `Picture`, for the `figure` macro of parts.html."""

    uri: str
    width: int
    height: int
    caption: str

    @property
    def overflow(self) -> float:
        """Its width over that of `WIDEST`. Above 1, it scrolls on a phone and does not shrink."""
        return self.width / round(WIDEST * DPI)


def math(latex: str, display: str = "inline") -> Markup:
    """Our own LaTeX as MathML, which browsers typeset with no script. Never pass a user's text."""
    markup = convert(latex, display=display).replace("<mi>&#x0007E;</mi>", "<mo>∼</mo>")
    return Markup(markup.replace(' xmlns="http://www.w3.org/1998/Math/MathML"', ""))


def render(template: str, package: str = "lecture_models.report", **context: Any) -> str:
    """Fill a template from the `templates` folder of `package`. It may extend base.html."""
    loaders = [jinja2.PackageLoader(name) for name in (package, "lecture_models.report")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["math"] = math
    return environment.get_template(template).render(context)


@contextmanager
def styled() -> Iterator[None]:
    """Our style, for as long as figures are drawn and saved."""
    with matplotlib.style.context(["default", RC_PARAMS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")
        # ArviZ is given thinned draws. The captions have the ESS of the whole run.
        warnings.filterwarnings("ignore", "At least one parameter has an ESS below", module="arviz")
        yield


def drawn(picture: Picture, widest: float = float("inf")) -> Figure:
    """The picture on a figure of its own. pyplot's state is left alone."""
    width, height = picture.size
    width = min(width, widest) if picture.can_narrow else width
    figure = Figure(figsize=(width, height), dpi=DPI, layout="constrained")
    picture.draw(figure)
    return figure


def _make_room(figure: Figure) -> None:
    """Widen a figure in which long names of rows, as in a forest plot, crowd out the plot."""
    for axes in figure.axes:
        if not isinstance(axes.yaxis.get_major_formatter(), ScalarFormatter) and (
            whole := axes.get_tightbbox()
        ):
            names = (whole.width - axes.bbox.width) / DPI
            if figure.get_figwidth() - names < _CRAMPED:
                figure.set_figwidth(names + _ROOMY)


def embed(picture: Picture) -> Image:
    caption = picture.caption
    with styled():
        figure = drawn(picture, WIDEST)
        if isinstance(picture, ReadPicture):
            caption += f" {picture.read(figure)}"
        if stand_ins := make_legible(figure):
            caption += f" {key_to(stand_ins)}"
        canvas = FigureCanvasAgg(figure)
        _make_room(figure)
        pixels, size = canvas.print_to_buffer()
    file, bitmap = io.BytesIO(), Bitmap.frombuffer("RGBA", size, pixels)
    bitmap.convert("RGB").save(file, "WEBP", quality=82, method=1)
    uri = "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode()
    return Image(uri, *bitmap.size, caption)


def embed_all(pictures: Sequence[Picture]) -> dict[str, Image]:
    """Images by name, drawn on as many cores as there are."""
    cores = usable_cores()
    shares = [pictures[first::cores] for first in range(min(cores, len(pictures)))]
    images = run_jobs([partial(_embed_each, share) for share in shares])
    found = {name: image for share in images for name, image in share.items()}
    return {picture.name: found[picture.name] for picture in pictures}


def _embed_each(pictures: Sequence[Picture]) -> dict[str, Image]:
    return {picture.name: embed(picture) for picture in pictures}
