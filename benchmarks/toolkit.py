"""Inverse CDF and rejection, timed beside `scipy.stats.sampling`. Set-up is included in both."""

import timeit
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace

import numpy as np
from scipy import special, stats
from scipy.stats import sampling

from benchmarks.measure import two_digits
from lecture_models import samplers
from studies.common import print_table

SIZES = 1000, 1_000_000
REPEATS = 3

EXPONENTIAL = SimpleNamespace(pdf=lambda x: np.exp(-x), support=lambda: (0, np.inf))
NORMAL = SimpleNamespace(
    pdf=lambda x: np.exp(-x * x / 2), dpdf=lambda x: -x * np.exp(-x * x / 2), cdf=special.ndtr
)
BINOMIAL = stats.binom(20, 0.3)


def _ratio_of_uniforms() -> sampling.RatioUniforms:
    reach = np.sqrt(2 / np.e)
    return sampling.RatioUniforms(NORMAL.pdf, umax=1, vmin=-reach, vmax=reach)


_normal_by_rejection = partial(samplers.rejection, lambda x: -x * x / 2, stats.laplace())

CASES: dict[str, tuple[Callable, Callable]] = {
    "inverse CDF, exponential by formula": (
        partial(samplers.inverse_cdf, lambda u: -np.log1p(-u)),
        lambda: sampling.NumericalInversePolynomial(EXPONENTIAL),
    ),
    "inverse CDF, normal from its CDF": (
        partial(samplers.inverse_cdf, samplers.invert_cdf(NORMAL.cdf)),
        lambda: sampling.NumericalInversePolynomial(NORMAL),
    ),
    "inverse CDF, binomial from its CDF": (
        partial(samplers.inverse_cdf, samplers.pseudo_inverse(BINOMIAL.cdf)),
        lambda: sampling.DiscreteGuideTable(BINOMIAL.pmf(np.arange(21))),
    ),
    "rejection, normal with k given": (
        partial(_normal_by_rejection, log_k=np.log(2) + 0.5),
        _ratio_of_uniforms,
    ),
    "rejection, normal with k found": (
        _normal_by_rejection,
        lambda: sampling.TransformedDensityRejection(NORMAL),
    ),
}


def rows() -> list[dict]:
    """The best of `REPEATS` times for each case and size. A ratio above 1 means ours is slower."""
    return [_row(name, *pair, size) for name, pair in CASES.items() for size in SIZES]


def _row(name: str, ours: Callable, generator: Callable, size: int) -> dict:
    seconds, scipy_seconds = (
        min(timeit.repeat(job, number=1, repeat=REPEATS))
        for job in (lambda: ours(size, rng=1), lambda: generator().rvs(size))
    )
    return {
        "case": name,
        "draws": size,
        "seconds": seconds,
        "scipy": type(generator()).__name__,
        "scipy_seconds": scipy_seconds,
        "ratio": two_digits(seconds / scipy_seconds),
    }


def main() -> None:
    cells = "{case}|{draws:,}|{scipy}|{ratio}"
    header = ["Case", "Draws", "SciPy's generator", "Our time ÷ SciPy's"]
    print_table(header, (cells.format(**row).split("|") for row in rows()))
