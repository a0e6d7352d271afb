"""The hand-derived densities against PyMC's, and against direct integration."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import integrate, stats

import lecture_models as lm
from lecture_models.models.beta_bernoulli import reference as bernoulli
from lecture_models.models.detection_limit import reference as detection
from lecture_models.models.intrinsic_scatter.by_hand import links, window
from studies.designs import PARTS


def pymc_log_density(model):
    """Of the named variables themselves, with no transform."""
    model = remove_value_transforms(model)
    function = model.compile_logp(mode="FAST_COMPILE")
    return lambda point: float(function({v.name: point[v.name] for v in model.free_RVs}))


def scatter_problem(predictors, x_errors, limits, components=None, **options):
    rng = np.random.default_rng(3)
    x = rng.exponential(size=(14, predictors)) * [2, 30, 0.1][:predictors] + 1
    y = 3 + x.sum(axis=1) / 9 + rng.normal(size=14) / 2
    if x_errors:
        options["x_err"] = rng.uniform(0.1, 0.4, x.shape) * x.std(axis=0) * [1, 1, 0][:predictors]
    if x_errors == "correlated":
        options["xy_corr"] = rng.uniform(0.5, 0.95, 14)
        if options.get("log_x"):  # correlated errors must be normal on the fitted scale
            options["x_err"] = lm.dex((options["x_err"] / x / np.log(10))[:, 0])
    if limits:
        options |= {"upper_limit": np.arange(14) < 3, "lower_limit": np.arange(14) > 11}
    errors = rng.uniform(0.05, 0.5, 14)
    return lm.IntrinsicScatter(x=x, y=y, y_err=errors, components=components, **options)


def log_slope(theta, form):
    """Of a link, by finite differences."""
    below, above = (links.linked(theta + step, form)[0] for step in (-1e-6, 1e-6))
    return np.log((above - below) / 2e-6)


def scatter_differences(problem, model):
    """PyMC's density is of the variables themselves, and ours is of their links."""
    posterior, theirs = problem.posterior, pymc_log_density(model)
    log_density, args = posterior.target
    differences = []
    for theta in posterior.modes[0].ellipsoid.starts(6, np.random.default_rng(1)):
        point = posterior.variables(theta)
        log_jacobian = sum(map(log_slope, theta, posterior.parameters.forms, strict=True))
        if model["variance"] in model.free_RVs:
            log_jacobian += np.log(point["scatter"])
        differences.append(log_density(theta, *args) - log_jacobian - theirs(point))
    return differences


COMBINATIONS = [
    (predictors, x_errors, limits, components)
    for predictors, x_errors, limits, components in itertools.product(
        [0, 1, 3], [False, True, "correlated"], [False, True], [None, 2]
    )
    if (x_errors or not components)
    and (not x_errors or predictors == 1 or (predictors and x_errors is True))
]


@pytest.mark.parametrize("options", COMBINATIONS, ids=str)
@pytest.mark.parametrize("style", ["default", "lecture, logs, pivot"])
def test_scatter_density_is_pymcs(options, style):
    extra = {}
    if style != "default":
        pivot = [2.0] * options[0] or None
        extra = {
            "prior": "lecture",
            "a0": 2,
            "b0": 0.01,
            "log_x": True,
            "log_y": True,
            "pivot": pivot,
        }
    problem = scatter_problem(*options, **extra)
    assert np.ptp(scatter_differences(problem, problem.build())) < 1e-4


STATED = "normal(0.2, 0.3)", "cauchy(0.2, 0.3)", "half-normal(0.4)", "half-cauchy(0.4)", "flat", 0.2


@pytest.mark.parametrize("prior", STATED)
@pytest.mark.parametrize("role", ["scatter_prior", "slope_prior", "intercept_prior"])
def test_each_stated_prior_is_its_twin(role, prior):
    problem = scatter_problem(1, False, False, pivot=2, **{role: prior})
    assert np.ptp(scatter_differences(problem, problem.build())) < 1e-4


@pytest.mark.parametrize("x_errors", [False, True])
def test_each_slope_can_have_a_prior_of_its_own(x_errors):
    problem = scatter_problem(3, x_errors, False, slope_prior=["half-normal(1)", 0.1, "default"])
    assert np.ptp(scatter_differences(problem, problem.build())) < 1e-4


def test_a_flux_limit_has_the_same_chance_of_selection_in_both():
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 1.2, 40)
    y = rng.normal(10 ** (0.4 + x), 3)
    problem = lm.IntrinsicScatter(x=x[y > 9], y=y[y > 9], y_err=3, log_y=True, selected_above=9)
    assert np.ptp(scatter_differences(problem, problem.build())) < 1e-4


@pytest.mark.parametrize("other", [{"a0": 0.2}, {"slope_prior": "normal(0, 0.1)"}], ids=str)
def test_another_prior_is_told_apart(other):
    problem = scatter_problem(1, False, False, a0=0.1)
    assert np.ptp(scatter_differences(problem, replace(problem, **other).build())) > 1e-2


def test_bernoulli_density_is_pymcs():
    theirs = pymc_log_density(lm.BetaBernoulli(y=[1, 0, 1, 1], a=2, b=3).build())
    mu = np.random.default_rng(1).random(6)
    ours = np.array([bernoulli.log_density(np.log([m / (1 - m)]), 5.0, 4.0) for m in mu])
    differences = ours - [theirs({"mu": m}) for m in mu]
    assert np.ptp(differences - np.log(mu * (1 - mu))) < 1e-9 < np.ptp(differences)


def test_detection_density_is_pymcs():
    problem = lm.DetectionLimit(y=[2, 5, 7], a=2, b=0.3)
    theirs, excess = pymc_log_density(problem.build()), np.random.default_rng(1).exponential(size=6)
    ours = np.array([detection.log_density(np.log([e]), *problem.posterior) for e in excess])
    differences = ours - [theirs({"theta": 7 * (1 + e)}) for e in excess]
    assert np.ptp(differences - np.log(excess)) < 1e-9 < np.ptp(differences)


@pytest.mark.parametrize("components", [1, 2])
def test_true_x_is_integrated_out_correctly(components):
    problem = scatter_problem(1, "correlated", True, components)
    posterior, data, shape = problem.posterior, problem.data, problem.spec.population.mixture
    theta = posterior.modes[0].ellipsoid.starts(1, np.random.default_rng(2))[0]
    v = {name: np.ravel(value)[0] for name, value in posterior.variables(theta).items()}
    true_x = v["x_mean"] + v["x_sd"] * np.linspace(-9, 9, 20_001)
    means, sds = v["x_mean"] + v["x_sd"] * shape.mean, v["x_sd"] * shape.factor[:, 0]
    population = np.exp(shape.log_weight) @ stats.norm.pdf(true_x, means, sds)

    for i, term in enumerate(posterior.unit_terms(theta)):
        xy_cov = data.covariance(0, 1)[i]
        gain, x_error = xy_cov / data.x_var[i, 0], data.x[i, 0] - true_x
        variance = v["variance"] + data.y_var[i] - gain * xy_cov
        y = stats.norm(v["intercept"] + v["slope"] * true_x + gain * x_error, np.sqrt(variance))
        of_y = {-1: y.cdf, 0: y.pdf, 1: y.sf}[data.side[i]](data.y[i])
        of_x = stats.norm.pdf(x_error, 0, np.sqrt(data.x_var[i, 0]))
        assert term == pytest.approx(np.log(integrate.trapezoid(population * of_x * of_y, true_x)))


def test_a_limit_forty_sd_from_the_line():
    assert window.log_ndtr(-40.0) == pytest.approx(-804.61, abs=0.005)


@given(st.floats(-1e4, 30))
def test_log_ndtr_is_scipys(z):
    assert window.log_ndtr(z) == pytest.approx(stats.norm.logcdf(z), rel=1e-10, abs=1e-12)


@given(st.integers(5, 3000), st.floats(0, 6), st.floats(-4, 4), st.booleans())
@settings(max_examples=25)
def test_variance_nodes_give_the_row_by_row_likelihood(rows, decades, log_scatter, some_exact):
    rng = np.random.default_rng(rows)
    x, errors = rng.normal(size=(rows, 2)), 10 ** rng.uniform(-decades / 2, decades / 2, rows)
    errors[: 2 * some_exact] = 0
    y = x @ [1e3, -2] + rng.normal(0, np.hypot(errors, 10**log_scatter))
    posterior = lm.IntrinsicScatter(x=x, y=y, y_err=errors).posterior
    points = posterior.modes[0].ellipsoid.starts(5, rng)
    assert (
        np.ptp([posterior.shortcut().error(posterior.variables(theta)) for theta in points]) < 1e-3
    )


@pytest.mark.parametrize("name", PARTS)
def test_each_parts_density_is_pymcs(name):
    problem = lm.IntrinsicScatter(**PARTS[name](np.random.default_rng(1), 30))
    assert np.ptp(scatter_differences(problem, problem.build())) < 1e-4
