"""Every sampling method of the lectures, on plain functions and SciPy distributions."""

# Imported eagerly: a submodule that loaded later would replace the function of the same name.
from lecture_models.samplers.envelope import find_log_k
from lecture_models.samplers.inverse_cdf import inverse_cdf
from lecture_models.samplers.markov_chain import MarkovChain, coin_die
from lecture_models.samplers.mcmc import gibbs, metropolis_hastings, slice_sample
from lecture_models.samplers.monte_carlo import Expectation, expectation, predictive
from lecture_models.samplers.proposals import Proposal, independent, log_walk, random_walk
from lecture_models.samplers.quantiles import invert_cdf, pseudo_inverse
from lecture_models.samplers.rejection import rejection
from lecture_models.samplers.result import ChainDraws, Draws
from lecture_models.samplers.truncation import truncated, truncated_quantile
from lecture_models.samplers.updates import metropolis_update, slice_update

__all__ = [
    "ChainDraws",
    "Draws",
    "Expectation",
    "MarkovChain",
    "Proposal",
    "coin_die",
    "expectation",
    "find_log_k",
    "gibbs",
    "independent",
    "inverse_cdf",
    "invert_cdf",
    "log_walk",
    "metropolis_hastings",
    "metropolis_update",
    "predictive",
    "pseudo_inverse",
    "random_walk",
    "rejection",
    "slice_sample",
    "slice_update",
    "truncated",
    "truncated_quantile",
]
