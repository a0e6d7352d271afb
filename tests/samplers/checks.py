"""Comparisons whose tolerance is the Monte Carlo error."""

import numpy as np

Z = 4.5  # a right estimate is further than this from the truth once in 150,000 times


def assert_estimates(estimate, exact, *, unlike):
    """The estimate agrees with `exact`, and is sharp enough to rule out `unlike`."""
    assert abs(estimate.mean - exact) < Z * estimate.standard_error
    assert abs(estimate.mean - unlike) > Z * estimate.standard_error


def fits(values, states, probabilities):
    """Whether independent draws take each state as often as they should."""
    p = np.asarray(probabilities)
    shares = (np.ravel(values)[:, None] == np.asarray(states)).mean(axis=0)
    return bool((np.abs(shares - p) <= Z * np.sqrt(p * (1 - p) / np.size(values))).all())
