"""An assertion for your own test suite."""

from typing import Any

from lecture_models.checking.check_draws import check_draws
from lecture_models.checking.given_exact import Given
from lecture_models.checking.result import Result
from lecture_models.core.errors import DataError, require_positive


def assert_agrees(
    draws: Any,
    exact: Given | None = None,
    *,
    reference: Any = None,
    resolution: float | None = None,
) -> Result:
    """Fail unless the draws have mixed and match the exact answer or the reference draws.

    Right draws are said to disagree on at most 1 seed in 1,000. They fail as inconclusive if they
    are too few: aim for a bulk and a tail ESS of 2,000.

    Parameters
    ----------
    draws
        One run, in any form that `check_draws` takes, or a `Result`.
    exact
        Distributions by label, such as ``{"x": scipy.stats.norm()}``.
    reference
        Draws that are known to be right.
    resolution
        Fail too unless a shift of this many posterior sd would have been seen.

    Examples
    --------
    >>> import numpy as np, scipy.stats
    >>> draws = np.random.default_rng(1).gamma(3, 1 / 2, 4000)
    >>> _ = assert_agrees(draws, {"x": scipy.stats.gamma(3, scale=1 / 2)})
    """
    __tracebackhide__ = True
    require_positive(resolution=resolution)
    if isinstance(draws, Result):
        if exact is not None or reference is not None:
            raise DataError("A Result is judged already. Give exact or reference to check().")
        result = draws
    elif reference is None:
        result = check_draws({"draws": draws}, exact=exact)
    else:
        result = check_draws({"draws": draws, "reference": reference}, exact=exact)
    if result.verdict != "agree":
        lines = [f"The verdict is {result.verdict}. {result.evidence}", *result.reasons]
        raise AssertionError("\n  ".join(lines))
    if resolution is not None and (reached := result.judgement.resolution) > resolution:
        raise AssertionError(
            f"The draws agree, but only to {reached:.2g} posterior sd, and not {resolution:g}. "
            f"That takes about {(reached / resolution) ** 2:.2g} times as many."
        )
    return result
