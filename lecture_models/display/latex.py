"""Plain text as LaTeX that pdflatex compiles with no package."""

import unicodedata

_SPECIALS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma "
    "sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_IN_MATH = dict(zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True)) | {
    "±": "pm", "×": "times", "·": "cdot", "≤": "leq", "≥": "geq", "≈": "approx", "∞": "infty",
    "☉": "odot", "⊙": "odot", "⊕": "oplus", "★": "star", "⋆": "star", "′": "prime", "→": "to",
}  # fmt: skip
_IN_TEXT = {
    "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}",
    "Œ": r"\OE{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "°": r"\ensuremath{^\circ}",
    "−": r"\ensuremath{-}", "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''",
    "£": r"\pounds{}", "€": "EUR",
} | dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True))  # fmt: skip
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def escaped(text: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(map(_spelled, text.replace("--", "-\u200c-")))


def in_ascii(latex: str) -> str:
    """LaTeX whose own commands stay as they are."""
    return "".join(c if c.isascii() else _spelled(c) for c in latex)


def _spelled(character: str) -> str:
    """A character that LaTeX's own fonts lack becomes its code point, for the author to replace."""
    if character.isascii() and character.isprintable():
        return _SPECIALS.get(character, character)
    if character == "\u200c":  # it parts two characters that would be joined
        return "{}"
    if character in _IN_MATH:
        return rf"\ensuremath{{\{_IN_MATH[character]}}}"
    if character in _IN_TEXT:
        return _IN_TEXT[character]
    parts = unicodedata.normalize("NFKD", character)
    if len(parts) == 2 and parts[0].isascii() and parts[1] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1]]}{{{_spelled(parts[0])}}}"
    if parts != character and not any(map(unicodedata.combining, parts)):
        script = _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "")
        return f"{script}{{{''.join(map(_spelled, parts))}}}"
    return f"[U+{ord(character):04X}]"


def name(text: str) -> str:
    return rf"\textrm{{{escaped(text)}}}"
