"""Three Bayesian models over PyMC, each answered three ways."""
