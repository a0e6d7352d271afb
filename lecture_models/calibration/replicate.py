"""One replicate: draw from the prior, simulate, refit, thin, and rank."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from lecture_models.calibration.ranks import RANKED_DRAWS
from lecture_models.checking.methods import Methods
from lecture_models.checking.sample import stream, timed_draws
from lecture_models.core.draws import make_tree, scalar_draws, spread_points
from lecture_models.core.problem import Point, Problem
from lecture_models.core.settings import Settings

_GROWTHS = 1, 4, 16, 64

type Outcome = dict[str, int] | str
"""Ranks by label, or why the replicate failed."""


class Replicator:
    """Runs replicates in one process, and keeps compiled code from each for the next."""

    def __init__(self, problem: Problem, method: Any, settings: Settings, seed: int) -> None:
        self.method, self.settings, self.seed = method, settings, seed
        self.methods = Methods(problem)
        self.simulate = problem.simulator()

    def __call__(self, number: int) -> Outcome:
        rng = stream(self.seed, "replicate", number)
        try:
            with np.errstate(all="ignore"):
                return self._rank(*self.simulate(rng), rng)
        except MemoryError:  # which says nothing of the sampler
            raise
        except Exception as error:  # whatever went wrong is counted, and shown
            return f"{type(error).__name__}: {error}"

    def _rank(self, truth: Point, problem: Problem, rng: np.random.Generator) -> Outcome:
        self.methods.switch_to(problem)
        name = self.method
        if callable(self.method):
            name = "reference"
            self.methods.references[name] = partial(self.method, problem.original)
        [name] = self.methods.chosen(name)
        for growth in _GROWTHS:
            longer = replace(
                self.settings, draws=self.settings.draws * growth, tune=self.settings.tune * growth
            )
            tree = timed_draws(self.methods, name, longer, rng)
            run = self.methods.diagnosed(name, tree)
            if not run.chains:
                return "The sampler must return its draws by the names of the model's variables."
            if run.ess_min >= 2 * RANKED_DRAWS:
                break
        else:
            return f"No mixing: ESS {run.ess_min:.0f} from chains of {longer.draws:,} draws."

        thinned = spread_points(tree, RANKED_DRAWS)
        truth = {name: np.asarray(truth[name])[np.newaxis] for name in thinned if name in truth}
        if odd := [name for name in truth if truth[name].shape[1:] != thinned[name].shape[1:]]:
            return (
                f"The draws of {odd[0]} need the shape (chain, draw) + {truth[odd[0]].shape[1:]}."
            )
        true, drawn = (_labelled(points, tree) for points in (truth, thinned))
        pairs = {label: (true[label], drawn[label]) for label in run.chains if label in true}
        with suppress(KeyError):  # a sampler need not record all that the likelihood reads
            at_truth, at_draws = problem.log_likelihood(truth), problem.log_likelihood(thinned)
            if at_truth is not None and at_draws is not None:
                pairs["log likelihood"] = at_truth, at_draws
        if not pairs:
            return "The draws share no variable's name with the model."
        return {
            k: int(np.sum(d < t) + rng.integers(np.sum(d == t) + 1)) for k, (t, d) in pairs.items()
        }


def _labelled(points: Point, like: xr.DataTree) -> dict[str, np.ndarray]:
    posterior = like["posterior"].to_dataset().transpose("chain", "draw", ...)
    dims = {name: [str(dim) for dim in posterior[name].dims[2:]] for name in points}
    coords = {dim: posterior[dim].to_numpy() for names in dims.values() for dim in names}
    one_chain = {name: values[np.newaxis] for name, values in points.items()}
    return scalar_draws(make_tree(one_chain, dims=dims, coords=coords))
