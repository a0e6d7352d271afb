"""Find the regions of a posterior by short slice chains. They need no gradient."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lecture_models.pymc_bridge.regions import Region, weighty
from lecture_models.samplers.compiled import Ellipsoid
from lecture_models.samplers.compiled.jit import at_many_points
from lecture_models.samplers.compiled.slice import surveying

_SWEEPS = 200
_MOST_ROUNDS = 12
_GAIN = 0.5  # in log mass, for which another round is worth while
_CHAINS = 4
_LEVELS = 40  # draws of a chain whose log density is averaged


def by_walking(
    log_density: Any, args: tuple[Any, ...], starts: np.ndarray, rng: np.random.Generator
) -> list[Region]:
    at_many = at_many_points(log_density, args)

    def settled(x: np.ndarray, shape: Ellipsoid | None, known: Sequence[Region]) -> Region | None:
        """Walk on for as long as the region grows; None on reaching a `known` one."""
        mass = -np.inf
        for _ in range(_MOST_ROUNDS):
            for fitted, window in surveying(log_density, args, x, _SWEEPS, rng, shape):
                height = log_density(x[0], *args)
                if any(region.holds(x[0], height) for region in known):
                    return None
                shape, draws = fitted, window
            assert shape is not None
            region = Region(shape, at_many(np.concatenate(draws[:, -_LEVELS:])).mean())
            if not region.log_mass > mass + _GAIN:
                break
            mass = region.log_mass
        return region if np.isfinite(region.log_mass) else None

    found: list[Region] = []
    for start in starts:
        x = start[np.newaxis].copy()
        try:
            if (rough := settled(x, None, found)) is None:
                continue
            if any(region is rough for region in weighty([*found, rough])):  # worth more care
                rough = settled(np.repeat(x, _CHAINS, axis=0), rough.shape, ()) or rough
            found.append(rough)
        except np.linalg.LinAlgError:  # the chain ran off to infinity, or into a point
            continue
    return weighty(found)
