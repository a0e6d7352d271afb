"""Every threshold that decides a verdict."""

from lecture_models.core.marginals import Estimate

# One run's chains.

LEAST_DRAWS = 10
"""A shorter chain has too few draws in each half for R-hat and ESS."""
R_HAT_CHAINS = 4
"""R-hat rises with the number of chains at a given ESS, and `MAX_R_HAT` is set for this many."""
TAIL_ESS_QUANTILES = 0.05, 0.95
"""The usual ones, so that the tail ESS is the one that ArviZ's users know."""
ECHO_RISE = 0.25
"""A lone chain is several interleaved if a far lag's autocorrelation tops the near ones by this."""
ECHO_LEAST_DRAWS = 1000
"""In a shorter chain, noise alone could rise by `ECHO_RISE`."""
ECHO_LEAST_REPEATS = 8
"""Only lags that fit into the chain this often are searched, since longer ones are noisy."""
MOST_MISSED_MOVES = 10
"""A discrete chain may rest on one value if the exact answer expects this few draws off it."""
CONSTANT_WITHIN = 1e-12
"""A number whose draws differ by less than this share is a constant, but for rounding."""
STORED_WITHIN = 1e-5
"""The share by which a number may be off after it was stored to six digits, as Stan does."""
MAX_DIVERGED = 1e-3
"""With a larger share of divergent draws, NUTS alone cannot agree."""
MIN_ESS = 400
"""Below this bulk or tail ESS, or above `MAX_R_HAT`, a run cannot agree."""
MAX_R_HAT = 1.01
USEFUL_ESS = 1000
"""`check` samples on until every run has this bulk ESS."""
TRUSTED_ESS = 100
"""Below this ESS, or above `TRUSTED_R_HAT`, a run's error is too unsure to accuse it."""
TRUSTED_R_HAT = 1.05

# Comparisons.

MAX_SCORE = 3.5
"""Normal scores are clipped here, so that no single draw decides."""
TAIL = 0.025
"""The probability in each tail that is compared: what a 95% interval leaves out."""
CELLS, FINE_CELLS, PAIR_CELLS = 20, 128, 4
"""Equally probable cells: for any variable, again for a discrete one, and each way for a pair."""
LEAST_IN_A_CELL = 5
"""The independent draws that a cell must be due, for a chi-square to hold."""
CELL_TOLERANCE = 0.02
"""The cells' shares may be off by this fraction, in root mean square: quadrature's may be."""
FAR_TAIL, CROSSING_RATE = 0.001, 6
"""How far out a walk must go; and a factor with which a normal's crossings are about its ESS."""
MAX_ROUNDED = 1 - TAIL
"""If more of a posterior than this rounds to one float, not even a tail of it can be compared."""
MAX_PAIRED = 10
"""Correlations are compared among this many variables, since pairs grow as the square."""
NOTABLE_CORRELATION, MOST_SEARCHED_FOR_PAIRS = 0.3, 300
"""Other pairs are compared if so correlated, which chance cannot be, among this many variables."""
PAIR_ESS_RATIO = 3
"""A correlation's ESS is believed up to this many times its variables': products mix faster."""
CORRELATION_SD = 0.2
"""What `TOLERANCE` is a share of for a correlation, which so may differ by 0.002."""
LEAST_CORRELATION_ERROR = 1e-9
"""A variable that is a function of another has a correlation with no error, but for rounding."""
FALSE_ALARM = 1e-5
"""The nominal chance that right draws disagree, over all comparisons. We promise 1e-3."""
SUSPICION = 1e-3
"""A difference this unlikely is not yet a disagreement, but calls for more draws."""
POWER = 0.99
"""The chance of seeing a shift as large as the stated resolution."""
TOLERANCE = 0.01
"""Differences up to this many sd are allowed, since quadrature promises no better."""
MOST_BEYOND = 0.02
"""A run is not set aside if a larger share of its draws lies beyond all of the others'."""

# Shortcuts, priors and richer models.

SHORTCUT_TOLERANCE = 0.01
"""How much a shortcut's log-likelihood may vary against the row-by-row one, between draws."""
SHORTCUT_DRAWS = 6
"""Few, since each is a pass over every row."""
PLAIN_SHIFT = 1.0
"""An answer differs if a median moves by this many sd, or a width changes by `PLAIN_STRETCH`."""
PLAIN_STRETCH = 2.0

# Approximations that all the answers share.

APPROXIMATION_MAX_SHIFT = 1.0
"""In posterior sd, of all of them together. Beyond it, the verdict cannot be "agree"."""
APPROXIMATION_TOLD_SHIFT = 0.2
"""Beyond it, the shift is stated beside the verdict."""

# Calibration.

CALIBRATION_FALSE_ALARM = 1e-3
"""The chance that a right sampler fails calibration, over all its variables."""
CALIBRATION_MAX_FAILED = 0.02
"""With a larger share of failed replicates, calibration cannot pass."""
CALIBRATION_LEAST_REPLICATES = 50
"""With fewer, even a gross fault can leave the ranks looking uniform, so they cannot pass."""
CALIBRATION_NULL_SIMULATIONS = 40_000
"""Sets of uniform ranks behind a p-value: 40 of them lie past `CALIBRATION_FALSE_ALARM`."""


def differs(ours: Estimate, other: Estimate, *, upper_limit: bool = False) -> bool:
    """Whether another prior, or a richer model, gives a plainly different answer."""
    if upper_limit:
        return not 1 / PLAIN_STRETCH < other.q95 / ours.q95 < PLAIN_STRETCH
    narrow, wide = sorted([ours.spread, other.spread])
    return (
        abs(other.median - ours.median) > PLAIN_SHIFT * ours.spread or wide > PLAIN_STRETCH * narrow
    )
