"""The Metropolis and slice kernels, compiled, and fitted to the posterior's shape during warm-up.

The chains share what warm-up learns. It is frozen before the first draw is kept, so each chain
is then an ordinary Markov chain.
"""

from lecture_models.samplers.compiled.ellipsoid import Ellipsoid
from lecture_models.samplers.compiled.metropolis import adaptive_metropolis
from lecture_models.samplers.compiled.slice import adaptive_slice

__all__ = ["Ellipsoid", "adaptive_metropolis", "adaptive_slice"]
