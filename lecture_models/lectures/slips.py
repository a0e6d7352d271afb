"""Where the slides slip, each with the computation that shows it."""

from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import integrate, stats

import lecture_models as lm
from lecture_models import samplers
from lecture_models.lectures.example import Example, Findings, Number
from lecture_models.samplers import Draws, Expectation, expectation


def inverse_gamma_power(rng: np.random.Generator) -> tuple:
    a0, b0 = 5, 4

    def area(power: float) -> float:
        return integrate.quad(lambda v: v**power * np.exp(-b0 / v), 0, np.inf)[0]

    printed, right = (area(power + 1) / area(power) for power in (-(a0 - 1), -(a0 + 1)))
    return printed, right, stats.invgamma(a0, scale=b0).mean()


def _inverse_gamma_power(printed: float, right: float, exact: float) -> Findings:
    return Findings(
        [
            Number("Mean, with the power −(a₀ − 1)", printed, 0, exact, wrong=True),
            Number("Mean, with the power −(a₀ + 1)", right, 0, exact),
        ]
    )


def high_acceptance(rng: np.random.Generator) -> tuple:
    runs = [
        samplers.metropolis_hastings(lambda x: -(x**2) / 2, 0.0, 1000, step=step, rng=rng)
        for step in (0.005, 2.4)
    ]
    ess = [array_stats.ess(run.values, method="bulk") for run in runs]
    return runs, ess


def _high_acceptance(runs: list[Any], ess: list[float]) -> Findings:
    names = [f"step {run.step}" for run in runs]
    numbers = [
        Number.of(f"E[x²], {name}", expectation(np.square, run), 1, wrong=run is runs[0])
        for name, run in zip(names, runs, strict=True)
    ]
    columns = {
        "accepted": [f"{run.acceptance_rate:.1%}" for run in runs],
        "ESS of 4,000 draws": [f"{value:.0f}" for value in ess],
    }
    return Findings(numbers, table=pd.DataFrame(columns, names))


def repeats(rng: np.random.Generator) -> tuple:
    run = samplers.metropolis_hastings(lambda x: -(x**2) / 2, 0.0, 60_000, chains=1, rng=rng)
    chain = run.values[0]
    right = samplers.expectation(np.square, chain)
    moves_only = samplers.expectation(np.square, chain[1:][np.diff(chain) != 0])
    return moves_only, right


def _repeats(moves_only: Expectation, right: Expectation) -> Findings:
    return Findings(
        [
            Number.of("E[x²], accepted values only", moves_only, 1, wrong=True),
            Number.of("E[x²], with the repeats", right, 1),
        ]
    )


def variances(rng: np.random.Generator) -> tuple:
    copied = rng.normal(2, 2, size=10_000)
    right = rng.normal(2, np.sqrt(2), size=10_000)
    return copied, right


def _variances(copied: np.ndarray, right: np.ndarray) -> Findings:
    too_wide, as_meant = (expectation(lambda x: (x - 2) ** 2, Draws(x)) for x in (copied, right))
    return Findings(
        [
            Number.of("Variance of normal(2, 2)", too_wide, 2, wrong=True),
            Number.of("Variance of normal(2, √2)", as_meant, 2),
        ]
    )


def truncation_ratio(rng: np.random.Generator) -> tuple:
    proposal = stats.gamma(5 - 3)  # a = 5, b = 1, and three readings
    all_kept = samplers.truncated(proposal, 4000, lower=0, rng=rng)
    right = samplers.truncated(proposal, 4000, lower=7, rng=rng)

    usual = lm.DetectionLimit(y=[2, 5, 7], a=2, b=1)  # a − n = −1: no such Gamma
    theta = lm.sample(usual, "reference-rejection", rng=rng).posterior["theta"]
    return proposal, all_kept, right, usual, Draws(theta.values.ravel())


def _truncation_ratio(
    proposal: Any, all_kept: Draws, right: Draws, usual: Any, other: Draws
) -> Findings:
    mean = proposal.expect(lb=7, conditional=True)
    usual_mean = usual.exact()["theta"].mean()
    return Findings(
        [
            Number.of("Mean, keeping θ ≥ 0", expectation(np.asarray, all_kept), mean, wrong=True),
            Number.of("Mean, keeping θ ≥ 7", expectation(np.asarray, right), mean),
            Number.accepted("Its acceptance rate", right, proposal.sf(7)),
            Number.of(
                "Mean for a = 2, another envelope", expectation(np.asarray, other), usual_mean
            ),
        ]
    )


def die_arithmetic(rng: np.random.Generator) -> tuple:
    printed = np.array([0, 3 / 8, 0, 3 / 8, 0, 3 / 8])
    right = samplers.coin_die().marginals(start=1, steps=3)[-1]
    unwrapped = (np.eye(6, k=1) + np.eye(6, k=-1)) / 2
    return printed, right, unwrapped


def _die_arithmetic(printed: np.ndarray, right: np.ndarray, unwrapped: np.ndarray) -> Findings:
    return Findings(
        [
            Number("Total of step 3, as printed", printed.sum(), 0, 1, wrong=True),
            Number("Total of step 3, recomputed", right.sum(), 0, 1),
            Number("P(4) at step 3, recomputed", right[3], 0, 1 / 4),
            Number("Total of moves from 1, unwrapped", unwrapped[0].sum(), 0, 1, wrong=True),
        ]
    )


def die_convergence(rng: np.random.Generator) -> tuple:
    chain = samplers.coin_die()
    r_hat = array_stats.rhat(chain.simulate(1, 1000, chains=4, rng=rng).values)
    plain, lazy = (c.marginals(1, steps=1000)[-1] for c in (chain, chain.lazy()))
    return r_hat, plain, lazy


def _die_convergence(r_hat: float, plain: np.ndarray, lazy: np.ndarray) -> Findings:
    numbers = [
        Number("P(1) at step 1,000", plain[0], 0, 1 / 6, wrong=True),
        Number("P(1) at step 1,000, lazy", lazy[0], 0, 1 / 6),
    ]
    return Findings(numbers, output=f"R-hat of four plain chains: {r_hat:.3f}")


def stray_expectation(rng: np.random.Generator) -> tuple:
    mu = samplers.inverse_cdf(stats.beta(9, 6), 10_000, rng=rng)
    terms = stats.bernoulli.pmf(1, mu.values)  # plain numbers: no expectation is taken
    return (Draws(terms),)


def _stray_expectation(terms: Draws) -> Findings:
    average = expectation(np.asarray, terms)
    return Findings([Number.of("Average of the terms", average, stats.beta(9, 6).mean())])


EXAMPLES = (
    Example(inverse_gamma_power, _inverse_gamma_power),
    Example(high_acceptance, _high_acceptance),
    Example(repeats, _repeats),
    Example(variances, _variances),
    Example(truncation_ratio, _truncation_ratio),
    Example(die_arithmetic, _die_arithmetic),
    Example(die_convergence, _die_convergence),
    Example(stray_expectation, _stray_expectation),
)
