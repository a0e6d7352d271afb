"""What the Beta-Bernoulli model says about a fit."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import stats

from lecture_models.core.account import Account, Fact, Fit, Picture, fingerprint
from lecture_models.display.digits import rounded
from lecture_models.display.style import ACCENT
from lecture_models.models.beta_bernoulli.exact import posterior
from lecture_models.models.pictures import Panels, axis_label, prior_and_posterior

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lecture_models.models.beta_bernoulli import BetaBernoulli

_OTHER_PRIORS = {
    "a flat prior": (1.0, 1.0),
    "Jeffreys' prior": (0.5, 0.5),
    "Beta(2, 2)": (2.0, 2.0),
}


def account(problem: BetaBernoulli, fit: Fit) -> Account:
    data = problem.data
    successes, failures = data.totals
    tally = f"{successes:,.0f} of {successes + failures:,.0f}"
    before, after = problem.prior_predictive(), problem.posterior_predictive()
    evidence = problem.log_marginal_likelihood()
    fine = fit.estimates["mu"].sd / 10
    share = f" The triangle is the observed share, {tally}." if successes + failures else ""
    return Account(
        title=f"The probability of {data.name}",
        rows=len(data.trials),
        data_hash=fingerprint(data.successes, data.trials),
        notes=data.notes,
        equations=[
            r"y_i \mid \mu \sim \mathrm{Bernoulli}(\mu), \quad \mu \sim \mathrm{Beta}(a, b)",
            r"P(y_\mathrm{new} = 1 \mid y) = E[\mu \mid y] = \frac{a + s}{a + b + n}",
        ],
        priors={"mu": f"Beta({problem.a:g}, {problem.b:g})"},
        other_priors={
            name: posterior(successes, failures, *shapes)
            for name, shapes in _OTHER_PRIORS.items()
            if shapes != (problem.a, problem.b)
        },
        exact_method="the conjugate Beta posterior",
        meanings={"mu": f"the probability of {data.name}"},
        facts=[
            Fact("successes", successes, f"Count of {data.name}", tally),
            Fact("posterior_predictive", after, f"P({data.name}) next time", rounded(after, fine)),
            Fact("prior_predictive", before, f"P({data.name}) before the data", f"{before:.4g}"),
            Fact("log_marginal_likelihood", evidence, "Log marginal likelihood", f"{evidence:.3f}"),
        ],
        pictures=[
            Picture(
                "posterior",
                f"The prior and posterior of mu, the probability of {data.name}.{share}",
                Panels(
                    partial(_draw, problem),
                    f"mu, the probability of {axis_label(data.name)}",
                    "density",
                ),
            )
        ],
    )


def _draw(problem: BetaBernoulli, axes: Axes) -> None:
    after = problem.exact()["mu"]
    low, high = after.ppf([1e-4, 1 - 1e-4])
    margin = max(high - low, 1e-9)
    edges = np.linspace(max(low - margin, 0), min(high + margin, 1), 400)
    prior_and_posterior(axes, stats.beta(problem.a, problem.b), after, edges)
    successes, failures = problem.data.totals
    if successes + failures:
        share = successes / (successes + failures)
        axes.plot(share, 0, "^", color=ACCENT, markersize=9, clip_on=False, label="observed share")
