"""One run's draws of one number: how well they mix, and where they fall in a benchmark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtri

from lecture_models.core.marginals import Estimate, are_whole, flushed, is_discrete
from lecture_models.core.problem import Marginal
from lecture_models.verdict.rounding import decimal_step, rounding_range, snapped
from lecture_models.verdict.thresholds import (
    CONSTANT_WITHIN,
    CROSSING_RATE,
    ECHO_LEAST_DRAWS,
    ECHO_LEAST_REPEATS,
    ECHO_RISE,
    FAR_TAIL,
    LEAST_DRAWS,
    MAX_R_HAT,
    MAX_SCORE,
    MIN_ESS,
    MOST_MISSED_MOVES,
    R_HAT_CHAINS,
    TAIL,
    TAIL_ESS_QUANTILES,
    TRUSTED_ESS,
    TRUSTED_R_HAT,
)

_SPREAD_SEED = 0x5B7E_AD01  # not one that a user would pick: it must be independent of their draws


@dataclass(frozen=True, eq=False)
class Chains:
    """One run's (chain, draw) draws of one number, with ArviZ's diagnostics."""

    values: np.ndarray
    discrete: bool = False
    may_rest: bool = False
    """One value holds so much of the posterior that a right chain need never leave it."""

    def given(self, exact: Marginal) -> Chains:
        """The exact answer can tell a chain that is stuck from a value that is certain."""
        if not is_discrete(exact):
            return self._known(discrete=False, elsewhere=1.0)
        below, upto = exact.cdf(np.concatenate(rounding_range(np.array([exact.ppf(0.5)]))))
        chains = self if are_whole(self.values) else Chains(snapped(exact, self.values))
        return chains._known(discrete=True, elsewhere=1 - (upto - below))

    def among(self, every: Sequence[Chains]) -> Chains:
        """Without one, so can `every` run of the number, if some chain returns to that value."""
        discrete = all(chains.look_discrete for chains in every)
        returned_to = [chains.atom for chains in every if chains.atom is not None]
        if not returned_to:
            return self._known(discrete=discrete, elsewhere=1.0)
        elsewhere = np.mean([np.mean(chains.values != returned_to[0]) for chains in every])
        return self._known(discrete=discrete, elsewhere=float(elsewhere))

    def _known(self, *, discrete: bool, elsewhere: float) -> Chains:
        may_rest = elsewhere <= TAIL and elsewhere * self.values.shape[1] <= MOST_MISSED_MOVES
        is_same = (discrete, may_rest) == (self.discrete, self.may_rest)
        return self if is_same else Chains(self.values, discrete, bool(may_rest))

    @cached_property
    def look_discrete(self) -> bool:
        """Large floats are whole whatever they stand for."""
        return are_whole(self.values) and bool(np.abs(self.values).max(initial=0) < 1e12)

    @cached_property
    def is_constant(self) -> bool:
        values = self.values
        return bool(
            np.isfinite(values).all() and np.ptp(values) <= CONSTANT_WITHIN * abs(values.max())
        )

    @cached_property
    def atom(self) -> float | None:
        """A value that holds a tail's worth of the draws, and that a chain has come back to."""
        step = max(int(TAIL * self.values.size), 1)
        for value in np.unique(self._sorted[step:][self._sorted[step:] == self._sorted[:-step]]):
            is_there = np.pad(self.values == value, ((0, 0), (1, 0)))
            if (np.sum(is_there[:, 1:] & ~is_there[:, :-1], axis=1) > 1).any():
                return float(value)
        return None

    @cached_property
    def step(self) -> float:
        """What each draw of a continuous variable was rounded to, if that could show."""
        return 0.0 if self.discrete else decimal_step(self._sorted)

    @property
    def has_ties(self) -> bool:
        return self.discrete or self.may_rest or self.atom is not None

    @cached_property
    def defect(self) -> Literal["not finite", "too short", "stuck", "copied", "interleaved"] | None:
        if not np.isfinite(self.values).all():
            return "not finite"
        if self.values.shape[1] < max(LEAST_DRAWS, len(self.values)):
            return "too short"
        if not self.may_rest and (np.ptp(flushed(self.values), axis=1) == 0).any():
            return "stuck"
        moving = [chain.tobytes() for chain in self.values if not self.may_rest]
        if len(set(moving)) < len(moving):
            return "copied"
        return "interleaved" if len(self.values) == 1 and _echoes(self.values[0]) else None

    @cached_property
    def diagnostics(self) -> tuple[float, float, float]:
        """Bulk ESS, tail ESS and R-hat. NaN for defective draws, which ArviZ would flatter."""
        if self.defect:
            return np.nan, np.nan, np.nan
        if not self.has_ties:
            return _diagnosed(self.values)
        # Ties can leave a figure undefined, and breaking them can hide slow mixing: take the worse.
        bulk, tail, r_hat = zip(_diagnosed(self.values), _diagnosed(self.scores), strict=True)
        return float(np.nanmin(bulk)), float(np.nanmin(tail)), float(np.nanmax(r_hat))

    @property
    def ess(self) -> float:
        return float(np.min(self.diagnostics[:2]))

    @cached_property
    def crossings(self) -> float:
        """How often steps of this length could diffuse to the furthest draws.

        A random walk seldom visits a heavy tail, and its ESS cannot show a visit never made.
        """
        low, middle, high = np.quantile(self.values, [FAR_TAIL, 0.5, 1 - FAR_TAIL])
        reach = max(middle - low, high - middle)
        if self.has_ties or not reach > 0:
            return np.inf
        with np.errstate(over="ignore"):
            return float(CROSSING_RATE * np.sum((np.diff(self.values) / reach) ** 2))

    @property
    def r_hat(self) -> float:
        return self.diagnostics[2]

    @property
    def mixed(self) -> bool:
        return self.ess >= MIN_ESS and self.r_hat <= MAX_R_HAT

    @property
    def trusted(self) -> bool:
        return self.ess >= TRUSTED_ESS and self.r_hat <= TRUSTED_R_HAT

    @cached_property
    def estimate(self) -> Estimate:
        return Estimate.of(self.values, discrete=self.discrete)

    @cached_property
    def _sorted(self) -> np.ndarray:
        return np.sort(self.values, axis=None)

    def cdf(self, x: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._sorted, x, side="right") / self.values.size

    @cached_property
    def scores(self) -> np.ndarray:
        """Normal scores of the draws' own ranks."""
        return normal_scores(uniforms(self.values, self))


def as_several(values: np.ndarray) -> np.ndarray:
    """A lone chain as its two halves, since R-hat needs two."""
    return values[0, values.size % 2 :].reshape(2, -1) if len(values) == 1 else values


def _diagnosed(values: np.ndarray) -> tuple[float, float, float]:
    values = as_several(values)
    joined, each = values, len(values) // R_HAT_CHAINS
    if each > 1:
        joined = values[: each * R_HAT_CHAINS].reshape(R_HAT_CHAINS, -1)
    with np.errstate(all="ignore"):
        return (
            float(array_stats.ess(values, method="bulk")),
            float(array_stats.ess(values, method="tail", prob=TAIL_ESS_QUANTILES)),
            float(array_stats.rhat(joined)),
        )


def ess_of_mean(values: np.ndarray) -> float:
    return float(array_stats.ess(values.astype(float), method="mean"))


def _echoes(chain: np.ndarray) -> bool:
    """Whether draws resemble far ones more than near ones, as when walkers are flattened into one.

    ESS sums the autocorrelation only until it first dies away, so it would miss the echo.
    """
    if len(chain) < ECHO_LEAST_DRAWS:
        return False
    with np.errstate(all="ignore"):
        by_lag = array_stats.autocorr(1.0 * (chain > np.median(chain)))
    near, far = by_lag[1:3], by_lag[4 : len(chain) // ECHO_LEAST_REPEATS]
    return bool(far.max() > np.abs(near).max() + ECHO_RISE)


type Runs = Mapping[str, Mapping[str, Chains]]
"""Chains by method, then by label."""


def uniforms(values: np.ndarray, benchmark: Marginal | Chains, step: float = 0.0) -> np.ndarray:
    """F(x), spread evenly over any jump of F, as at a bound that draws are rounded onto."""
    ends = [(np.round(values / step) + half) * step for half in (-0.5, 0.5) if step]
    below, upto = map(benchmark.cdf, ends or rounding_range(values))
    return below + (upto - below) * np.random.default_rng(_SPREAD_SEED).random(values.shape)


def normal_scores(u: np.ndarray) -> np.ndarray:
    return np.clip(ndtri(u), -MAX_SCORE, MAX_SCORE)
