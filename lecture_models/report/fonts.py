"""Text in any script: in an installed font that has it, or else as a numbered stand-in."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text
from matplotlib.ticker import Formatter, FuncFormatter, ScalarFormatter

from lecture_models.display.style import FONT

_UNREADABLE = OSError, RuntimeError, ValueError  # a font file that is gone, broken or a bitmap


def make_legible(figure: Figure) -> dict[str, str]:
    """Leave no character that would be drawn as a box. Returns what each stand-in stands for."""
    texts = figure.findobj(Text)
    # Tick labels are written afresh at each drawing, so it is their formatters that must change.
    named = [a for a in figure.findobj(Axis) if not isinstance(a.major.formatter, ScalarFormatter)]
    strings = [text.get_text() for text in texts]
    for axis in named:
        strings += axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
    unusual = frozenset("".join(strings)) - {"\n"}
    unusual -= _drawn_by(_file_of(FONT), unusual)
    if not unusual:
        return {}

    families, missing = _fonts_for(unusual)
    for text in texts:
        if text.get_parse_math() and is_math_text(text.get_text()):  # it falls back on no font
            missing |= unusual & set(text.get_text())
        text.set_fontfamily([*text.get_fontfamily(), *families])
    if not missing:
        return {}

    one = f"[{re.escape(''.join(missing))}]"
    phrase = re.compile(f"{one}(?: *{one})*")
    phrases = dict.fromkeys(found for string in strings for found in phrase.findall(string))
    stand_ins = {found: f"‹{number}›" for number, found in enumerate(phrases, 1)}
    substitute = partial(phrase.sub, lambda match: stand_ins[match[0]])
    for text in texts:
        text.set_text(substitute(text.get_text()))
    for axis in named:
        axis.set_major_formatter(_followed_by(axis.get_major_formatter(), substitute))
    return {stand_in: found for found, stand_in in stand_ins.items()}


def key_to(stand_ins: dict[str, str]) -> str:
    """A sentence for a reader, whose browser or PDF viewer has fonts of its own."""
    meanings = "; ".join(f"{stand_in} is {text}" for stand_in, text in stand_ins.items())
    return f"Numbers stand in for text that no font had where this was drawn: {meanings}."


def _followed_by(formatter: Formatter, change: Callable[[str], str]) -> Formatter:
    return FuncFormatter(lambda value, position: change(formatter(value, position)))


def _file_of(family: str) -> str:
    return findfont(FontProperties(family=[family]), fallback_to_default=False)


def _drawn_by(file: str, characters: frozenset[str]) -> frozenset[str]:
    try:
        font = get_font(file)
    except _UNREADABLE:
        return frozenset()
    return frozenset(c for c in characters if font.get_char_index(ord(c)))


@cache
def _fonts_for(characters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Families that draw these characters, the fullest first, and the characters that none has."""
    offers = [(_drawn_by(file, characters), family) for file, family in _installed().items()]
    families = []
    for offer, family in sorted(offers, key=lambda pair: (-len(pair[0]), pair[1])):
        # Matplotlib picks a family's face itself, and it may not be the one that made the offer.
        if offer & characters and (drawn := _drawn_by(_file_of(family), characters)):
            families.append(family)
            characters -= drawn
    return families, characters


@cache
def _installed() -> dict[str, str]:
    """Families by file, with any that were installed after Matplotlib cached its list."""
    for file in set(font_manager.findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(*_UNREADABLE):
            fontManager.addfont(file)
    # A "last resort" font claims every character, and draws each as a box.
    fonts = (f for f in fontManager.ttflist if "lastresort" not in f.name.lower().replace(" ", ""))
    return {font.fname: font.name for font in fonts}
