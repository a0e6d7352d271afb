"""Three Bayesian models over PyMC, each answered three ways, with the answers compared."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
