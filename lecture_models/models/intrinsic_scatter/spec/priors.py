"""Priors, as values that print themselves and can be read from text."""

import re
from dataclasses import astuple, dataclass, fields, replace
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import betaln, gammaln

from lecture_models.core.errors import DataError

_EXTREME = 1e75  # so that squares of a prior's numbers, and their ratios, stay within floats


class Form(NamedTuple):
    """A log density as the hand derivation reads it. With u = (value − location) / scale, it is

    power · log|u| − weight · |u|^exponent − tail · log(1 + u²), up to a constant.
    """

    location: float = 0.0
    scale: float = 1.0
    power: float = 0.0
    weight: float = 0.0
    exponent: float = 2.0
    tail: float = 0.0

    @property
    def decay(self) -> float:
        """Far out, the density falls as this power of the value."""
        return np.inf if self.weight and self.exponent > 0 else 2 * self.tail - self.power

    @property
    def log_half_total(self) -> float:
        """The log of the integral over u > 0, if it has a `weight` or a `tail` but not both."""
        rise = self.power + 1
        if self.tail:
            return float(np.log(self.scale / 2) + betaln(rise / 2, self.tail - rise / 2))
        shape = rise / self.exponent
        size = np.log(self.scale / abs(self.exponent))
        return float(size + gammaln(shape) - shape * np.log(self.weight))


@dataclass(frozen=True)
class Prior:
    """The prior of one number. A family is a subclass, whose fields are what a user types."""

    name: ClassVar[str]
    positive: ClassVar[bool] = False
    """Whether it allows only values above zero."""

    def form(self) -> Form:
        raise NotImplementedError

    def draw(self, rng: np.random.Generator) -> float:
        raise NotImplementedError

    @property
    def width(self) -> float:
        """Its field called `scale`, or infinity if it has none."""
        return getattr(self, "scale", np.inf)

    def widened(self, factor: float) -> Self:
        changes: dict[str, Any] = {"scale": factor * self.width}
        return replace(self, **changes) if self.width < np.inf else self

    def sentence(self, subject: str) -> str:
        return f"The prior of {subject} was {self}."

    def __str__(self) -> str:
        numbers = ", ".join(f"{number:.4g}" for number in astuple(self))
        return f"{self.name}({numbers})" if numbers else self.name


@dataclass(frozen=True)
class Cauchy(Prior):
    name = "Cauchy"
    location: float
    scale: float

    def form(self) -> Form:
        return Form(self.location, self.scale, tail=1)

    def draw(self, rng: np.random.Generator) -> float:
        return self.location + self.scale * rng.standard_cauchy()


@dataclass(frozen=True)
class Normal(Prior):
    name = "normal"
    location: float
    scale: float

    def form(self) -> Form:
        return Form(self.location, self.scale, weight=1 / 2)

    def draw(self, rng: np.random.Generator) -> float:
        return rng.normal(self.location, self.scale)


@dataclass(frozen=True)
class HalfCauchy(Prior):
    name, positive = "half-Cauchy", True
    scale: float

    def form(self) -> Form:
        return Form(scale=self.scale, tail=1)

    def draw(self, rng: np.random.Generator) -> float:
        return self.scale * abs(rng.standard_cauchy())


@dataclass(frozen=True)
class HalfNormal(Prior):
    name, positive = "half-normal", True
    scale: float

    def form(self) -> Form:
        return Form(scale=self.scale, weight=1 / 2)

    def draw(self, rng: np.random.Generator) -> float:
        return abs(rng.normal(0, self.scale))


@dataclass(frozen=True)
class Flat(Prior):
    """It has no total, and so cannot be drawn from."""

    name = "flat"

    def form(self) -> Form:
        return Form()


@dataclass(frozen=True)
class Gamma(Prior):
    name, positive = "Gamma", True
    shape: float
    scale: float

    def form(self) -> Form:
        return Form(scale=self.scale, power=self.shape - 1, weight=1, exponent=1)

    def draw(self, rng: np.random.Generator) -> float:
        return rng.gamma(self.shape, self.scale)

    def __str__(self) -> str:
        return f"Gamma({self.shape:.2g}, rate {1 / self.scale:.3g})"


@dataclass(frozen=True)
class InvGammaOnSquare(Prior):
    """The lecture's prior: the square of the value has the density v^(−a0 − 1) exp(−b0 / v)."""

    name, positive = "Inv-Gamma", True
    a0: float
    b0: float

    def form(self) -> Form:
        return Form(scale=np.sqrt(self.b0), power=-2 * self.a0 - 1, weight=1, exponent=-2)

    def draw(self, rng: np.random.Generator) -> float:
        return float(np.sqrt(np.divide(self.b0, rng.gamma(self.a0))))


@dataclass(frozen=True)
class Fixed(Prior):
    """The number is known, and is not fitted."""

    value: float

    def draw(self, rng: np.random.Generator) -> float:
        return self.value

    def __str__(self) -> str:
        return f"fixed at {self.value:.12g}"

    def sentence(self, subject: str) -> str:
        return f"{subject[0].upper()}{subject[1:]} was {self}."


FAMILIES: tuple[type[Prior], ...] = Normal, Cauchy, HalfNormal, HalfCauchy, Flat
"""Those that a user can state."""


def read_prior(given: Any, role: str) -> Prior | None:
    """A prior from text such as ``normal(0, 4)``, or from a number. None stands for the default."""
    if given is None or isinstance(given, Prior):
        return given
    text = str(given).replace("−", "-").strip()
    if text.lower() == "default":
        return None
    if not isinstance(given, bool) and (isinstance(given, Real) or re.match(r"[-+.\d]", text)):
        return Fixed(_number(text, text, role))
    families = {_letters(family.name): family for family in FAMILIES}
    match = re.fullmatch(r"([^()]*)(?:\((.*)\))?", text)
    if not match or _letters(match[1]) not in families:
        raise DataError(
            f"{role} is {given!r}. Give {', '.join(map(_usage, FAMILIES))}, or a number to fix it."
        )
    family, words = families[_letters(match[1])], match[2].split(",") if match[2] else []
    if len(words) != len(fields(family)):
        raise DataError(f"{role} is {given!r}. Write it as {_usage(family)}, with decimal points.")
    prior = family(*(_number(word, text, role) for word in words))
    for name, value in vars(prior).items():
        if name != "location" and not value > 1 / _EXTREME:
            raise DataError(f"{role} is {given!r}. Its {name} must be above zero.")
    return prior


def _letters(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).lower()


def _usage(family: type[Prior]) -> str:
    names = ", ".join(field.name for field in fields(family))
    return f"{family.name.lower()}({names})" if names else family.name


def _number(word: str, text: str, role: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = np.nan
    if not abs(number) < _EXTREME:
        raise DataError(
            f"{role} is {text!r}, in which {word.strip()!r} is not a usable number. Give a plain "
            f"number, with a decimal point, below {_EXTREME:g}."
        )
    return number
