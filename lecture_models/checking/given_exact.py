"""An exact answer in any of the forms that a user may give it."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from lecture_models.core.draws import label
from lecture_models.core.errors import DataError
from lecture_models.core.grid import Grid
from lecture_models.core.marginals import Tabulated, WholeNumbers, are_whole
from lecture_models.core.problem import Exact, Marginal
from lecture_models.verdict import Chains, listed

type Given = Mapping[Any, Any]
"""Distributions or log densities, each under a label, a vector's name, or a tuple of labels."""

_FOR_MARGINALS, _FOR_PAIRS = 1_000_000, 100_000  # draws from a multivariate distribution
_MOST_TOGETHER = 50
_SEED = 0x0E7A_C701  # not one that a user would pick: it must be independent of their draws


class Answer(NamedTuple):
    marginals: Exact | None
    joint: Mapping[str, Chains]
    """Independent draws of the labels that were given together."""


class Stated:
    """A user's exact answer, checked as far as it can be before there are any draws."""

    def __init__(self, given: Given | None) -> None:
        if given is not None and not isinstance(given, Mapping):
            raise DataError('Give the exact answer by label, as in exact={"x": distribution}.')
        self._parts = {key: _usable(key, part) for key, part in (given or {}).items()}

    @property
    def labels(self) -> list[str]:
        """Those that the columns of a bare array take."""
        return [name for key, part in self._parts.items() for name in _labels(key, part, ())]

    @property
    def marginals(self) -> dict[str, Marginal]:
        """The parts that are known with no draws to start a search from."""
        return {
            _labels(k, part, ())[0]: part for k, part in self._parts.items() if _is_marginal(part)
        }

    def answer(self, draws: Mapping[str, np.ndarray]) -> Answer:
        """The `draws` give a vector's labels, and a place from which to search a log density."""
        marginals: dict[str, Marginal] = {}
        joint: dict[str, Chains] = {}
        for key, part in self._parts.items():
            labels = _labels(key, part, draws)
            if missing := [name for name in labels if name not in draws]:
                raise DataError(
                    f"The exact answer has {listed(missing)}, but the draws have only "
                    f"{listed(list(draws))}. Give them the same names."
                )
            if _is_marginal(part):
                marginals[labels[0]] = part
                continue
            near = [draws[name] for name in labels]
            each, together = _integrated(part, near) if callable(part) else _sampled(part)
            marginals |= zip(labels, each, strict=True)
            for name, values in zip(labels, together, strict=True) if len(labels) > 1 else ():
                joint[name] = Chains(values[:_FOR_PAIRS].reshape(4, -1)).given(marginals[name])
        return Answer(marginals or None, joint)


class _Renamed:
    """One of SciPy's random variables, such as ``stats.Normal()``, under its older names."""

    def __init__(self, new: Any) -> None:
        self.cdf, self.ppf, self.mean, self.std = (
            new.cdf,
            new.icdf,
            new.mean,
            new.standard_deviation,
        )
        self.support, self.logpdf = new.support, new.logpdf
        if hasattr(new, "pmf") and np.all(new.pmf(new.median()) > 0):
            self.pmf, self.logpmf = new.pmf, new.logpmf
            self.cdf = lambda x: new.cdf(np.floor(x))  # its own is smooth between whole numbers


def _is_marginal(part: Any) -> bool:
    return all(hasattr(part, name) for name in ("cdf", "ppf", "mean", "std"))


def _usable(key: Any, part: Any) -> Any:
    if not all(isinstance(name, str) for name in (key if isinstance(key, tuple) else [key])):
        raise DataError(
            f"The exact answer is given under {key!r}. Give it under a variable's name."
        )
    part = _Renamed(part) if hasattr(part, "icdf") else part
    if _is_marginal(part):
        if isinstance(key, str) and not _is_family(part):
            median = part.ppf(0.5)
            if not np.ndim(median) and np.isfinite(median) and not _is_circular(part, median):
                return part
    elif callable(part):
        if not hasattr(part, "rvs"):
            return part
    elif hasattr(part, "rvs") and 0 < _size(part) <= _MOST_TOGETHER:
        return part
    raise DataError(
        f"The exact answer for {key} cannot be used. Give a distribution with valid parameters, "
        f"such as scipy.stats.norm(0, 1), a multivariate one of up to {_MOST_TOGETHER} numbers, "
        "or a function for the log density of one or two."
    )


def _is_circular(part: Any, median: float) -> bool:
    """SciPy's von Mises has a CDF that goes on rising, turn after turn."""
    return hasattr(part, "support") and part.cdf(median + 100.0) > 1 + 1e-6


def _is_family(part: Any) -> bool:
    """As ``stats.norm`` is, before it has been given its parameters."""
    if not callable(part):
        return False
    from scipy import stats

    return bool(getattr(part, "numargs", 0)) or getattr(stats, str(part.name), None) is part


def _size(multivariate: Any) -> int:
    return np.size(multivariate.rvs(random_state=0))


def _labels(key: Any, part: Any, known: Iterable[str]) -> list[str]:
    if _is_marginal(part):
        return [key]
    is_name = isinstance(key, str)
    labels = [name for name in known if name.startswith(f"{key}[")] if is_name else list(key)
    if callable(part):
        if len(labels) > 2:
            raise DataError(
                f"The exact answer for {key} is a log density of more than two numbers."
            )
        return labels or [key]
    labels = labels or [label(key, i) for i in range(_size(part))]
    if len(labels) != _size(part):
        raise DataError(f"The exact answer for {key} has {_size(part)} numbers, not {len(labels)}.")
    return labels


def _sampled(multivariate: Any) -> tuple[list[Marginal], Sequence[np.ndarray]]:
    """SciPy has no general way to a marginal, and a million draws give one to 0.001 sd."""
    from scipy import stats

    draws = multivariate.rvs(_FOR_MARGINALS, random_state=np.random.default_rng(_SEED))
    columns = np.reshape(draws, (_FOR_MARGINALS, -1)).T.astype(float)
    if (alpha := getattr(multivariate, "alpha", None)) is not None:  # with the Dirichlet's bounds
        return [stats.beta(a, alpha.sum() - a) for a in alpha], list(columns)
    marginals = [_from_draws(values) for values in columns]
    for i, values in enumerate(columns):
        if _stops_at_zero(multivariate, i, values):
            marginals[i] = _FromZero(marginals[i])
    return marginals, list(columns)


class _FromZero:
    """A marginal that rules out negative draws."""

    def __init__(self, inner: Marginal) -> None:
        self.cdf, self.ppf, self.mean, self.std = inner.cdf, inner.ppf, inner.mean, inner.std
        self.support = lambda: (0, np.inf)
        if isinstance(inner, WholeNumbers):
            self.pmf = inner.pmf


def _stops_at_zero(multivariate: Any, element: int, values: np.ndarray) -> bool:
    """As a count or a variance does. The distribution's own density is asked."""
    if values.min() < 0:
        return False
    point = np.array(multivariate.rvs(random_state=0))
    point.flat[element] = -1
    with suppress(ValueError):
        log_density = getattr(multivariate, "logpmf", None) or multivariate.logpdf
        return not np.isfinite(log_density(point)).all()
    return True


def _from_draws(values: np.ndarray) -> Marginal:
    if not are_whole(values):
        return Tabulated.from_masses(np.sort(values), np.ones(len(values)))
    counts = np.bincount((values - values.min()).astype(int))
    return WholeNumbers(values.min() - 1 + np.arange(len(counts) + 1), counts / len(values))


def _integrated(
    log_density: Callable[..., Any], near: Sequence[np.ndarray]
) -> tuple[list[Marginal], Sequence[np.ndarray]]:
    if any(are_whole(values) and np.ptp(values) for values in near):
        raise DataError(
            "The draws are whole numbers, and a log density is taken as continuous. Give the exact "
            "answer as scipy.stats.rv_discrete(values=(numbers, probabilities))."
        )
    grid = Grid.of(_of_arrays(log_density, len(near)), near)
    draws = grid.draws(_FOR_PAIRS, np.random.default_rng(_SEED))
    return [grid.marginal(axis) for axis in range(len(near))], draws


def _of_arrays(given: Callable[..., Any], count: int) -> Callable[..., np.ndarray]:
    """It may take two numbers or one pair, and may or may not work on arrays."""
    try:
        inspect.signature(given).bind(*range(count))
        function = given
    except TypeError:

        def function(*point: Any) -> Any:
            return given(np.array(point))

    def at_one(*point: float) -> float:
        try:
            return np.asarray(function(*point), float).item()
        except ValueError, ArithmeticError:  # as from math.log(-1)
            return -np.inf
        except TypeError as error:
            raise DataError(
                f"The exact log density must take only its variables ({error})."
            ) from None

    def at_many(*axes: np.ndarray) -> np.ndarray:
        some = slice(None, None, len(axes[0]) // 5 + 1)
        one_by_one = np.vectorize(at_one, otypes=[float])
        with suppress(Exception):  # whatever it raises, one point at a time will show again
            values = np.asarray(function(*axes), float).reshape(len(axes[0]))
            expected = one_by_one(*(axis[some] for axis in axes))
            if np.allclose(values[some], expected, equal_nan=True):
                return values
        return one_by_one(*axes)

    return at_many
