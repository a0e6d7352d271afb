"""What a user chose for the model, apart from its columns."""

from typing import Any, NamedTuple, Self


class Choices(NamedTuple):
    """The arguments of `IntrinsicScatter` of the same names. Of two, only the presence counts."""

    pivot: Any
    prior: str
    scatter_prior: Any
    slope_prior: Any
    intercept_prior: Any
    a0: float | None
    b0: float | None
    components: int | None
    outliers: bool
    bend: Any
    scatter_trend: Any
    group: Any
    label: Any

    @classmethod
    def of(cls, given: object) -> Self:
        return cls(*(getattr(given, name) for name in cls._fields))
