"""Effective draws per CPU second on the scatter model, with warm-up counted and compilation not."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pymc as pm

import lecture_models as lm
from benchmarks import peers
from benchmarks.measure import Rate, compiled_once, rate
from studies.common import print_table, simulated_line

SEED = 2027


def _line_only(problem: Any) -> dict[str, Any]:
    return {label: d for label, d in problem.exact().items() if not label.startswith("x_")}


def _through_sample(columns: dict[str, Any], method: str, draws: int, seed: int) -> Any:
    """The problem's set-up is timed too."""
    return lm.sample(lm.IntrinsicScatter(**columns), method, draws=draws, tune=peers.TUNE, rng=seed)


def _against_nutpie() -> Iterator[list[str]]:
    cases = [
        (70, 0, 1000),
        (3000, 0, 1000),
        (70, 0.3, 1000),
        (3000, 0.3, 1000),
        (70, 0, 20_000),
        (3000, 0, 20_000),
        (3000, 0.3, 20_000),
    ]
    for rows, x_err, draws in cases:
        columns = simulated_line(np.random.default_rng([SEED, rows]), rows, x_err=x_err)
        columns["x"] += 5
        problem = lm.IntrinsicScatter(**columns)
        exact = _line_only(problem)
        peer = rate(peers.nutpie_run(problem, draws), exact, repeats=5 if draws == 1000 else 1)
        cells = [
            "–"
            if x_err or draws > 1000
            else rate(peers.emcee_run(problem, 5000), exact, repeats=1).text(peer)
        ]
        for method in "reference-gibbs", "reference-metropolis":
            if method in problem.references():
                run = partial(_through_sample, columns, method, draws)
                run(0)
                cells.append(rate(run, exact, repeats=5).text(peer))
            else:
                cells.append("–")
        yield [f"{rows:,}{' with x errors' * bool(x_err)}", f"4 × {draws:,}", peer.text(), *cells]


def _by_pm_sample(model: pm.Model, step: str) -> Any:
    def run(seed: int) -> Any:
        options = {"chains": 4, "cores": 1, "quiet": True, "compute_convergence_checks": False}
        return pm.sample(
            2000, tune=1000, step=steps.pop(), model=model, random_seed=seed, **options
        )

    steps = [getattr(pm, step)(model=model) for _ in range(4)]
    run(0)
    return run


def _against_the_slide() -> Iterator[list[str]]:
    table, priors = lm.load_example("tully_fisher"), {"prior": "lecture", "a0": 1, "b0": 0.1}
    problem = lm.IntrinsicScatter(table, x="logv", y="M_K", y_err="M_K_err", **priors)
    exact = problem.exact()
    for step in "Metropolis", "Slice":
        slide = rate(_by_pm_sample(peers.from_the_slide(problem), step), exact)
        factory = rate(_by_pm_sample(problem.build(), step), exact)
        ours = rate(compiled_once(problem, f"pymc-{step.lower()}", 2000, 1000), exact)
        peer = Rate(slide.per_second, "agree")
        yield [f"pm.{step}", slide.text(), factory.text(peer), ours.text(peer)]


def main() -> None:
    print_table(
        ["Rows", "Draws", "nutpie, whitened", "emcee", "reference-gibbs", "reference-metropolis"],
        _against_nutpie(),
    )
    print_table(
        [
            "Tully-Fisher",
            "Typed from the lecture",
            "Our factory, `pm.sample`",
            "Our factory, `lm.sample`",
        ],
        _against_the_slide(),
    )
