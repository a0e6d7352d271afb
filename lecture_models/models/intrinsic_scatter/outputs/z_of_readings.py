"""How far out a reading lies, as a normal's z, when its error is far from normal.

A reading comes from two standard normal numbers: one for the true value, and one for the noise. Its
z is taken as the length of the shortest pair that gives it (Hasofer and Lind 1974). That is exact
for a normal error, and holds far into the tails of the others.
"""

import numpy as np

from lecture_models.models.intrinsic_scatter.data.readings import Readings

_FURTHEST = 40.0  # a normal's tail underflows here
_HALVINGS = 12


@np.errstate(divide="ignore", over="ignore", invalid="ignore")
def z_of_readings(
    readings: Readings, mean: np.ndarray, sd: np.ndarray, centre: np.ndarray
) -> np.ndarray:
    """The true values are N(`mean`, `sd`²). With no noise they would be near `centre`."""
    noise_alone = readings.noise(mean)
    sign, reach = np.sign(noise_alone), np.minimum(np.abs(noise_alone), _FURTHEST)

    def squared_length(u: np.ndarray) -> np.ndarray:
        return u**2 + np.maximum(sign * readings.noise(mean + sign * sd * u), 0) ** 2

    # Either number alone may nearly explain the reading, so the search first tries both ends.
    best, least = np.zeros_like(mean), noise_alone**2
    trials = [np.fmin(np.abs(centre - mean) / sd, reach)]
    for step in 0.5 ** np.arange(1, _HALVINGS + 2):
        for u in trials:
            length = squared_length(u)
            best, least = np.where(length < least, u, best), np.minimum(length, least)
        trials = [best - step * reach, best + step * reach]
    return sign * np.minimum(np.sqrt(least), _FURTHEST)
