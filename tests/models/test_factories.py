"""Each factory gives a plain model that PyMC's own functions accept."""

from dataclasses import replace

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from pymc.model.transform.conditioning import remove_value_transforms

import lecture_models as lm
from lecture_models.models.intrinsic_scatter.by_hand.modes import climb
from lecture_models.models.intrinsic_scatter.outputs.scatter_limit import scatter_is_a_limit
from lecture_models.pymc_bridge.transforms import Whiten, WhitenBentLog, WhitenLog, WhitenLogit
from lecture_models.samplers.compiled.jit import at_many_points
from lecture_models.testing import assert_agrees
from lecture_models.verdict.thresholds import SHORTCUT_TOLERANCE
from studies.common import simulated_line
from studies.designs import PARTS


def line(rows=30, components=None, **options):
    columns = simulated_line(np.random.default_rng(1), rows, **options)
    return lm.IntrinsicScatter(**columns | {"x": columns["x"] + 50}, components=components)


PROBLEMS = {
    "bernoulli": lambda: lm.BetaBernoulli(y=[1, 0, 1]),
    "detection": lambda: lm.DetectionLimit(y=[20, 50, 70], a=2, b=1),
    "scatter": line,
    "everything": lambda: line(components=2, x_err=0.3, correlation=0.9, censored=0.3),
}
every_problem = pytest.mark.parametrize("name", PROBLEMS)


@every_problem
def test_the_start_is_inside_the_posterior(name):
    problem = PROBLEMS[name]()
    model = problem.build()
    assert type(model) is pm.Model
    start = model.initial_point()
    assert np.concatenate([np.ravel(z) for z in start.values()]) == pytest.approx(0, abs=1e-6)
    assert np.isfinite(model.compile_logp(mode="FAST_COMPILE")(start))


@every_problem
@pytest.mark.filterwarnings("error::pymc.exceptions.ImplicitFreezeWarning")
def test_predictive_sampling_and_log_likelihood_work(name):
    problem, quick = PROBLEMS[name](), {"compile_kwargs": {"mode": "FAST_COMPILE"}}
    draws = lm.sample(problem, "reference-metropolis", draws=5, rng=1)
    frozen = {"freeze_vars": ["theta"]} if name == "detection" else {}
    with problem.build():
        prior = pm.sample_prior_predictive(5, random_seed=1, **quick)
        replicates = pm.sample_posterior_predictive(
            draws, random_seed=1, progressbar=False, **quick, **frozen
        )
        pm.compute_log_likelihood(draws, progressbar=False, **quick)
    rows = len(prior["observed_data"]["y"])
    assert prior["prior_predictive"]["y"].shape == (1, 5, rows)
    assert replicates["posterior_predictive"]["y"].shape == (4, 5, rows)
    theirs = sum(terms.sum("row") for terms in draws["log_likelihood"].values()).to_numpy().ravel()
    points = {k: v.to_numpy().reshape(20, *v.shape[2:]) for k, v in draws["posterior"].items()}
    assert theirs == pytest.approx(problem.log_likelihood(points), abs=1e-8)


@pytest.mark.parametrize("name", ["detection", "scatter"])
def test_a_users_own_pm_sample_is_right(name):
    problem = PROBLEMS[name]()
    with problem.build():
        draws = pm.sample(
            800, tune=200, step=pm.Slice(), chains=4, cores=1, random_seed=1, quiet=True
        )
    assert_agrees(draws, problem.exact())


def test_x_errors_with_correlation_limits_and_a_mixture_agree():
    result = assert_agrees(lm.check(PROBLEMS["everything"](), rng=1))
    assert list(result.runs) == ["pymc-metropolis", "pymc-slice", "reference-metropolis"]


def subset_errors(problem):
    """Of the subset's log density against the whole table's, at 200 posterior draws."""
    draws = lm.sample(problem, "reference-metropolis", draws=500, rng=1)["posterior"]
    few = draws.to_dataset().isel(draw=slice(None, None, 10)).stack(point=["chain", "draw"])
    error = problem.shortcut().error
    return [error({k: v.to_numpy() for k, v in few.isel(point=i).items()}) for i in range(200)]


@pytest.mark.parametrize(
    ("design", "rows"),
    [
        ("30% errors in x", 1000),  # its terms depend on the table that a row is in
        ("30% errors in y", 140),  # its scatter has a long tail towards zero
        ("Outliers", 400),
        ("Selection", 9000),
    ],
)
def test_a_small_subset_holds_across_the_posterior(design, rows):
    problem = lm.IntrinsicScatter(**PARTS[design](np.random.default_rng(0), rows))
    subset = problem.posterior.working.spec.data
    assert len(subset) < min(rows, 150)
    assert subset.weight.min() > 0
    assert np.ptp(subset_errors(problem)) < SHORTCUT_TOLERANCE


def test_another_prior_is_not_tried_on_a_subset_that_was_made_for_elsewhere():
    problem = line(500, x_err=0.5)
    pinned = replace(problem, slope_prior="normal(3, 0.01)", scatter_prior="half-normal(0.01)")
    result = lm.check(pinned, methods="reference-metropolis", model_checks=False, rng=1)
    found, right = (
        one["slope[x]"]
        for one in (result.account.other_priors["the default priors"], problem.exact())
    )
    assert found.mean() == pytest.approx(right.mean(), abs=0.1 * right.std())


def test_a_strong_prior_does_not_make_a_clear_scatter_a_limit():
    columns = simulated_line(np.random.default_rng(0), 400, x_err=0.3, scatter=0.4)
    for slope in "default", "normal(3, 0.02)":
        assert not scatter_is_a_limit(lm.IntrinsicScatter(**columns, slope_prior=slope).posterior)
    columns = simulated_line(np.random.default_rng(0), 400, x_err=0.3, scatter=0)
    assert scatter_is_a_limit(lm.IntrinsicScatter(**columns).posterior)


@pytest.mark.parametrize("rows", [2100, 9000])
def test_a_predictor_that_two_rows_have_is_fitted_in_a_large_table(rows):
    columns, rare = simulated_line(np.random.default_rng(0), rows, x_err=0.3), np.zeros(rows)
    rare[1:3] = 1
    columns |= {"x": np.c_[columns["x"], rare], "x_err": np.c_[columns["x_err"], np.zeros(rows)]}
    posterior = lm.IntrinsicScatter(**columns).posterior
    scatter = posterior.variables(posterior.modes[0].ellipsoid.outline())["scatter"]
    assert scatter.mean() == pytest.approx(0.4, abs=4 * scatter.std())
    assert scatter.std() < 0.03


def test_a_users_reference_for_one_variable_leaves_the_model_checks_to_ours():
    problem = line(50)
    exact = problem.exact()["scatter"]

    def independent(settings, rng):
        return {"scatter": exact.ppf(rng.random((settings.chains, settings.draws)))}

    assert lm.check(problem, methods="reference-metropolis", reference=independent, rng=1).suits


def with_strays(count):
    columns = simulated_line(np.random.default_rng(3), 20_000)
    columns["y"][:count] += 5
    return lm.IntrinsicScatter(**columns, outliers=True)


@pytest.mark.parametrize("options", [{"x_err": 0.3}, {"log_y": True, "selected_above": 3}])
def test_a_large_tables_density_in_blocks_is_that_of_its_rows(options):
    columns = simulated_line(np.random.default_rng(3), 20_000)
    posterior = lm.IntrinsicScatter(**columns | {"y": columns["y"] + 10}, **options).posterior
    points = posterior.modes[0].ellipsoid.outline()
    whole = at_many_points(*posterior.whole_target)(points)
    assert posterior.log_density(points) == pytest.approx(whole, abs=1e-6)


@pytest.mark.parametrize("strays", [None, 0, 3, 2000])
def test_a_guided_climb_finds_the_peak_that_newtons_method_does(strays):
    posterior = (line(20_000, x_err=0.5) if strays is None else with_strays(strays)).posterior
    [guided] = posterior.modes
    plain = climb(at_many_points(*posterior.whole_target), guided.ellipsoid)
    assert np.linalg.norm(plain.ellipsoid.whitened(guided.ellipsoid.centre)) < 0.2
    assert guided.log_mass == pytest.approx(plain.log_mass, abs=0.3)


def test_a_weighted_subset_stands_for_a_large_table():
    problem = line(20_000, x_err=0.5)
    result = assert_agrees(lm.check(problem, methods=["pymc-slice", "reference-metropolis"], rng=1))
    assert "subset" in result.shortcut.description
    slope = result.estimates["slope[x]"]
    assert slope.median == pytest.approx(1, abs=4 * slope.sd)
    ignoring = lm.IntrinsicScatter(x=problem.x, y=problem.y, y_err=problem.y_err).exact()[
        "slope[x]"
    ]
    assert ignoring.mean() < 1 - 10 * slope.sd


def test_a_wrong_shortcut_is_caught():
    problem = line(5000)
    problem.spec.scaled.nodes.rows[:] *= 1.01  # every answer shares the nodes, and so agrees
    result = lm.check(problem, methods="reference-gibbs", rng=1)
    assert (result.judgement.verdict, result.verdict) == ("agree", "disagree")
    assert "shortcut" in result.reasons[0]


def test_a_skewed_population_with_limits_gets_a_mixture():
    def components(**options):
        return len(
            line(500, x_err=0.3, population="skewed", **options).spec.population.mixture.mean
        )

    assert components() == 1 < components(censored=0.3)


@pytest.mark.parametrize(
    "make",
    [
        *PROBLEMS.values(),
        lambda: lm.BetaBernoulli(y=np.arange(5000) % 3 == 0),
        lambda: lm.DetectionLimit(y=np.arange(5000)),
        lambda: line(5000),
        lambda: line(5000, censored=0.3),
    ],
)
def test_the_model_for_the_steps_has_the_factorys_density(make):
    problem = make()
    models = map(remove_value_transforms, (problem.build(), problem.build_for_steps()))
    full, quick = (model.compile_logp(mode="FAST_COMPILE") for model in models)
    draws = lm.sample(problem, "reference-metropolis", draws=1, rng=1)["posterior"]
    names = [variable.name for variable in problem.build().free_RVs]
    points = [{name: draws[name].to_numpy()[chain, 0] for name in names} for chain in range(4)]
    assert np.ptp([full(point) - quick(point) for point in points]) < 1e-3


@pytest.mark.parametrize("transform", [Whiten(), WhitenLog(), WhitenLogit(), WhitenBentLog()])
@pytest.mark.parametrize("factor", [0.2, [[0.2, 0], [0.1, 0.3]]], ids=["scalar", "vector"])
def test_a_transform_is_undone_and_has_the_jacobian_that_it_says(transform, factor):
    shape = np.shape(factor)[:1]
    z, at = pt.tensor(shape=shape), np.full(shape, -0.7)
    inputs = None, None, *(pt.as_tensor(np.array(a)) for a in (at / 2, factor, 0.6))
    value = transform.backward(z, *inputs)
    graphs = [transform.forward(value, *inputs), transform.log_jac_det(z, *inputs), value]
    evaluate = pytensor.function([z], graphs, mode="FAST_COMPILE")
    back, log_jacobian, _ = evaluate(at)
    steps = 1e-5 * np.eye(at.size).reshape(-1, *shape)
    slopes = [(evaluate(at + step)[2] - evaluate(at - step)[2]) / 2e-5 for step in steps]
    assert back == pytest.approx(at)
    assert log_jacobian == pytest.approx(np.linalg.slogdet(np.atleast_2d(slopes))[1])
