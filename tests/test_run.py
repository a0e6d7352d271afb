import itertools
import os
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import lecture_models as lm
from lecture_models.core.problem import Problem
from lecture_models.testing import assert_agrees
from studies.hard_models import eight_schools, funnel

LIMIT = lm.DetectionLimit(y=[2, 5, 7], a=2, b=1)


def theta(draws):
    return draws["posterior"]["theta"].to_numpy()


@pytest.mark.parametrize("method", ["pymc-nuts", "compiled-metropolis", "compiled-slice"])
def test_methods_on_request_are_right(method):
    assert_agrees(lm.check(LIMIT, methods=method, rng=1))


@pytest.mark.parametrize("method", ["pymc-metropolis", "pymc-slice", *LIMIT.references()])
def test_a_seed_repeats_a_run_and_no_other_does(method):
    runs = [theta(lm.sample(LIMIT, method, draws=20, rng=seed)) for seed in (0, 0, 2**32, None)]
    assert (runs[0] == runs[1]).all()
    assert len({run.tobytes() for run in runs}) == 3
    assert len({chain.tobytes() for chain in runs[0]}) == 4


def test_a_generator_is_advanced():
    rng = np.random.default_rng(1)
    first, second = (theta(lm.sample(LIMIT, "reference-rejection", rng=rng)) for _ in range(2))
    assert (first != second).all()


def test_draws_depend_on_neither_cores_nor_the_other_methods():
    """In a process of its own, since one that has threads does not fork."""
    script = """
import lecture_models as lm
problem = lm.DetectionLimit(y=[2, 5, 7])
one, two = (lm.check(problem, draws=100, rng=5, cores=cores).runs for cores in (1, 2))
for name in one:
    alone = lm.sample(problem, name, draws=100, rng=5)["posterior"]
    assert alone.equals(one[name].draws["posterior"]) and alone.equals(two[name].draws["posterior"])
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_references_and_exact_answers_never_load_pymc():
    script = """
import sys, lecture_models as lm
problem = lm.IntrinsicScatter(x=[1, 2, 3, 4], y=[1, 3, 2, 5], y_err=0.3)
lm.check(problem, methods=list(problem.references()))
assert not {"pymc", "pytensor"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


class Slow:
    """A right sampler that repeats each draw, so that its first run is too short."""

    def __init__(self, repeats):
        self.repeats = repeats

    build = LIMIT.build
    exact = LIMIT.exact

    def references(self):
        def slow(settings, rng):
            fresh = LIMIT.exact()["theta"].ppf(
                rng.random((settings.chains, settings.draws // self.repeats + 2))
            )
            return {"theta": np.repeat(fresh, self.repeats, axis=1)[:, : settings.draws]}

        return {"reference-slow": slow}


def test_check_samples_on_unless_told_how_long():
    longer = assert_agrees(lm.check(Slow(60), methods="reference-slow", rng=1))
    assert longer.runs["reference-slow"].ess_min >= 1000
    fixed = lm.check(Slow(60), methods="reference-slow", draws=4000, rng=1)
    assert (fixed.verdict, theta(fixed.draws).shape) == ("inconclusive", (4, 4000))


def test_a_spent_budget_is_reported():
    result = lm.check(Slow(60), methods="reference-slow", budget=1e-9, rng=1)
    assert result.verdict == "inconclusive"
    assert "budget" in result.reasons[-1]


def test_a_slow_machine_changes_the_draws_only_under_a_budget_in_seconds(monkeypatch):
    def draws(**options):
        return theta(lm.check(Slow(60), methods="reference-slow", rng=1, **options).draws)

    quiet = draws()
    clock = SimpleNamespace(perf_counter=partial(next, itertools.count(step=1000.0)))
    monkeypatch.setattr("lecture_models.checking.sample.time", clock)
    assert np.array_equal(draws(), quiet)
    assert draws(budget=60).size < quiet.size


def test_the_default_budget_stops_a_method_whose_density_is_costly(monkeypatch):
    monkeypatch.setattr(Problem, "density_size", 1e9)
    result = lm.check(Slow(60), methods="reference-slow", rng=1)
    assert (result.verdict, result.budget_spent) == ("inconclusive", ["reference-slow"])


@pytest.mark.parametrize("method", ["reference-metropolis", "pymc-slice"])
def test_the_preview_comes_once_from_a_reference_or_the_exact_answer(method):
    seen = []
    result = lm.check(LIMIT, methods=method, rng=1, preview=seen.append)
    source = result.runs[method] if method.startswith("reference") else result
    assert seen == [source.estimates]


def test_a_users_model_with_dims_data_and_a_deterministic():
    result = assert_agrees(lm.check(eight_schools(centred=False), rng=1))
    assert "density was not checked" in result.evidence
    for label, mean in ("mu", 4.41), ("tau", 3.60):
        estimate, ess = result.estimates[label], result.runs[result.best_method].chains[label].ess
        assert estimate.mean == pytest.approx(mean, abs=4 * estimate.sd * np.sqrt(1 / ess + 1e-4))
    assert "theta[H]" in result.estimates


def test_the_funnel_does_not_agree():
    assert (
        lm.check(funnel(), methods=["pymc-metropolis", "pymc-slice"], budget=2, rng=1).verdict
        != "agree"
    )


def test_a_users_exact_answer_and_reference_are_used():
    with pm.Model() as model:
        x = pm.Gamma("x", 3, 2)
        pm.Deterministic("fixed", pm.math.ones(2) / 3 + 0 * x)
        pm.Deterministic("rare", x > 6)
    right, wrong = stats.gamma(3, scale=1 / 2), stats.gamma(3, scale=2)
    options = {"methods": "pymc-slice", "rng": 1}
    assert list(assert_agrees(lm.check(model, exact={"x": right}, **options)).estimates) == ["x"]
    assert lm.check(model, exact={"x": wrong}, **options).verdict == "disagree"
    assert (
        lm.check(model, reference={"x": wrong.rvs((4, 1000), 1)}, **options).verdict == "disagree"
    )
    assert_agrees(
        lm.check(
            model, reference=lambda s, rng: {"x": right.rvs((s.chains, s.draws), rng)}, **options
        )
    )


def test_nuts_on_a_discrete_variable_and_impossible_starts_are_refused():
    with pm.Model() as discrete:
        pm.Poisson("count", 3)
    with pytest.raises(lm.DataError, match=r"discrete variable \(count\)"):
        lm.check(discrete, methods="pymc-nuts")
    with pm.Model() as impossible:
        pm.Uniform("y", 0, pm.Beta("theta", 2, 1), observed=[50.0])
    with pytest.raises(lm.DataError, match=r"impossible \(see y\)"):
        lm.sample(impossible, "pymc-metropolis")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "pymc-slise"}, "Did you mean 'pymc-slice'"),
        ({"draws": 0}, "1 or more"),
        ({"draws": 10**9}, "past the limit"),
        ({"rng": -1}, "0 or more"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(lm.DataError, match=message):
        lm.check(LIMIT, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_jobs_run_in_other_processes_and_their_errors_come_back():
    script = f"""
import os, pytest
from lecture_models.system.parallel import run_jobs
assert len({{{os.getpid()}, os.getpid(), *run_jobs([os.getpid] * 3, cores=2)}}) == 4
with pytest.raises(ZeroDivisionError):
    run_jobs([lambda: 1 / 0, os.getpid], cores=2)
with pytest.raises(RuntimeError, match="died"):
    run_jobs([lambda: os._exit(1), os.getpid], cores=2)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_subclass_is_sampled_through_its_own_build():
    class Mistaken(lm.BetaBernoulli):
        def build(self):
            return lm.BetaBernoulli(y=self.y, a=50).build()

    assert lm.check(Mistaken(y=[1, 0, 0]), methods="pymc-slice", rng=1).verdict == "disagree"


def test_a_reference_needs_only_the_reported_variables():
    problem = lm.IntrinsicScatter(lm.load_example("bcg"), y="yi", y_var="vi")
    theirs = lm.sample(problem, "reference-gibbs", rng=2)["posterior"].to_dataset()[
        ["intercept", "scatter"]
    ]
    result = assert_agrees(lm.check(problem, methods="reference-gibbs", reference=theirs, rng=1))
    assert len(result.rows()) == 13
