"""Numbers as text, with only the digits that their uncertainty supports."""

import math
from decimal import Decimal

from lecture_models.core.marginals import Estimate

_PLAIN_POWERS = range(-4, 6)  # a number of any other size is written with an exponent


def rounded(value: float, spread: float) -> str:
    """`value` to the second significant digit of `spread`, at any scale. An `int` is exact.

    Examples
    --------
    >>> rounded(1234.56, 5.0), rounded(9.797e-13, 1e-13), rounded(0.0026, 0.5)
    ('1234.6', '9.8e-13', '0.00')
    >>> rounded(10, 0.5)
    '10'
    """
    if isinstance(value, int):
        return str(value)
    if not math.isfinite(value):
        return "undefined"
    last = _last_place(value, spread)
    if round(value, -last) == 0:
        return f"{0:.{-last}f}" if _PLAIN_POWERS.start - 1 <= last < 0 else "0"
    value = round(value, -last)
    size = max(_power(value), last)
    if size in _PLAIN_POWERS or (size >= 0 and last <= 0):
        return f"{value:.{max(-last, 0)}f}"
    mantissa, exponent = f"{value:.{size - last}e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def _last_place(value: float, spread: float) -> int:
    """The power of ten of the last digit to show. With no usable spread, four digits are shown."""
    has_spread = 0 < spread < math.inf
    if value == 0:
        return _power(spread) - 1 if has_spread else 0
    return max(_power(spread) - 1, _power(value) - 15) if has_spread else _power(value) - 3


def _power(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def precision(estimate: Estimate) -> float:
    """The spread that sets an estimate's digits: its shorter error bar, within reason."""
    shorter = min(estimate.median - estimate.q16, estimate.q84 - estimate.median)
    return max(shorter, estimate.spread / 10)


def interval(low: float, high: float, spread: float) -> str:
    return " to ".join(_ends(low, high, spread))


def _ends(low: float, high: float, spread: float) -> tuple[str, str]:
    """In a very skewed posterior `spread` is tiny, so the interval's own width caps the digits.

    But the end that is nearer zero keeps the digits of `spread`, if it would lose them all.
    """
    coarse = max(spread, (high - low) / 100)
    first, second = (rounded(end, max(min(coarse, 10 * abs(end)), spread)) for end in (low, high))
    return first, second


def with_interval(estimate: Estimate) -> str:
    """The median, followed by the 95% interval."""
    spread = precision(estimate)
    ends = interval(estimate.q2_5, estimate.q97_5, spread)
    return f"{rounded(estimate.median, spread)} (95%: {ends})"


def upper_limit(estimate: Estimate) -> str:
    """The 95% upper limit."""
    return rounded(estimate.q95, min(estimate.q95, 3 * estimate.spread))


def in_brief(estimate: Estimate, *, is_limit: bool) -> str:
    """The median and its 95% interval, or the 95% upper limit."""
    return f"below {upper_limit(estimate)}" if is_limit else with_interval(estimate)


def probability(value: float) -> str:
    """Never 0 or 1, which no finite sample or grid can show.

    Examples
    --------
    >>> probability(0.5), probability(0.996), probability(1.0)
    ('0.50', '0.996', 'above 0.999')
    """
    if value > 0.999:
        return "above 0.999"
    if value < 0.001:
        return "below 0.001"
    return f"{value:.2f}" if 0.01 <= value <= 0.99 else f"{value:.3f}"


def with_errors(estimate: Estimate, ends: tuple[float, float] | None = None) -> str:
    """The median and its error bars in LaTeX. They reach to `ends`, or over the 68% interval.

    The bars are differences of rounded numbers, so that they add up to the printed interval.
    """
    spread = precision(estimate)
    numbers = estimate.median, *(ends or (estimate.q16, estimate.q84))
    if not all(map(math.isfinite, numbers)):
        return r"\textrm{undefined}"
    texts = rounded(numbers[0], spread), *_ends(*numbers[1:], spread)
    median, low, high = map(Decimal, texts)
    largest = max(texts, key=lambda text: abs(Decimal(text)))
    power = int(largest.partition("e")[2] or 0)
    places = max(power - _last_place(float(largest), spread), 0)
    middle, above, below = (
        f"{number.scaleb(-power):.{places}f}"
        for number in (median, max(high - median, Decimal()), max(median - low, Decimal()))
    )
    text = rf"{middle} \pm {above}" if above == below else f"{{{middle}}}^{{+{above}}}_{{-{below}}}"
    return rf"({text}) \times 10^{{{power}}}" if power else text


def latex(number: str) -> str:
    mantissa, _, exponent = number.partition("e")
    if not exponent:
        return mantissa
    power = f"10^{{{int(exponent)}}}"
    return power if mantissa == "1" else rf"{mantissa} \times {power}"
