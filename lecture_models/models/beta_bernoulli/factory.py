"""The Beta-Bernoulli model in PyMC."""

import numpy as np
import pymc as pm
from scipy.special import digamma, polygamma

from lecture_models.models.beta_bernoulli.data import Outcomes
from lecture_models.models.fields import STEPS_RUN_ROWS
from lecture_models.pymc_bridge.transforms import Geometry, WhitenLogit
from lecture_models.pymc_bridge.whitening import as_tensors, whitened


def build(data: Outcomes, a: float, b: float, *, for_steps: bool = False) -> pm.Model:
    successes, trials, arm = data.successes, data.trials, data.arm_of_row
    wins, tries = np.bincount(arm, successes), np.bincount(arm, trials)
    if for_steps and len(trials) > STEPS_RUN_ROWS:
        successes, trials, arm = wins, tries, np.arange(len(wins))
    yes, no = a + wins, b + (tries - wins)
    centre = np.clip(digamma(yes) - digamma(no), -20, 20)  # further out, mu would round to 1
    sd = np.sqrt(polygamma(1, yes) + polygamma(1, no))
    outline = (centre, np.diag(sd)) if data.group else (centre[0], sd[0])
    alpha, beta, *geometry = as_tensors(a, b, *outline, shared=for_steps)
    prior = pm.Beta.dist(alpha, beta, shape=np.shape(outline[0]))

    coords = {"arm": data.arms, "other_arm": data.arms[1:]} if data.group else None
    with pm.Model(coords=coords) as model:
        dims = "arm" if data.group else None
        mu = whitened("mu", prior, Geometry(*geometry), WhitenLogit(), dims=dims)
        rate = mu
        if data.group:
            pm.Deterministic("difference", mu[1:] - mu[0], dims="other_arm")
            pm.Deterministic("ratio", mu[1:] / mu[0], dims="other_arm")
            rate = mu[pm.Data("arm_of_row", arm.astype("int64"), dims="row")]
        observed = pm.Data("successes", successes.astype("int64"), dims="row")
        if (trials == 1).all():
            pm.Bernoulli("y", rate, observed=observed, dims="row")
        else:
            n = pm.Data("trials", trials.astype("int64"), dims="row")
            pm.Binomial("y", n, rate, observed=observed, dims="row")
    return model
