"""The script to beat: the slide's model, both stock steps, ArviZ's summary and four plots each."""

import sys

import arviz as az
import pandas as pd
import pymc as pm

table = pd.read_csv(sys.argv[1])
x, y, y_err = (table[name].to_numpy() for name in ("x", "y", "y_err"))
with pm.Model():
    intercept, slope = pm.Cauchy("intercept", 0, 1), pm.Cauchy("slope", 0, 1)
    variance = pm.InverseGamma("variance", 1, 0.1)
    pm.Normal("y", intercept + slope * x, (y_err**2 + variance) ** 0.5, observed=y)
    for step in pm.Metropolis, pm.Slice:
        draws = pm.sample(2000, chains=4, step=step(), random_seed=1, progressbar=False)
        print(az.summary(draws))
        for plot in az.plot_trace, az.plot_rank, az.plot_autocorr, az.plot_pair:
            plot(draws).savefig(f"{step.name}-{plot.__name__}.png")
