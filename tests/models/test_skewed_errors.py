"""Errors that are far from normal, in what the fit says of each row and in the model checks."""

import numpy as np
import pytest
from scipy import integrate, stats

import lecture_models as lm
from lecture_models.checking.shared import too_rough
from lecture_models.core.draws import spread_points
from lecture_models.models.intrinsic_scatter.by_hand.posterior import Posterior
from lecture_models.models.intrinsic_scatter.checks import allowance
from lecture_models.models.intrinsic_scatter.checks.departures import Departures
from lecture_models.models.intrinsic_scatter.data.chance import Chance, nearest_threshold
from lecture_models.models.intrinsic_scatter.data.readings import Readings
from lecture_models.models.intrinsic_scatter.data.terms import expand
from lecture_models.models.intrinsic_scatter.outputs.cross_validation import row_log_densities
from lecture_models.models.intrinsic_scatter.outputs.z_of_readings import z_of_readings
from studies.designs import faint, selected, typed_percent

ROWS = 1000


def rows_of(problem):
    return problem.rows(lm.sample(problem, "reference-metropolis", draws=100, tune=100, rng=1))


def percent_table(axis):
    """With the true y."""
    rng = np.random.default_rng(1)
    x = 1 + rng.gamma(2, 2, ROWS)
    columns = {"x": x, "y": (true := rng.normal(3 + x, 0.6)), "y_err": 0.5}
    columns["y"] = rng.normal(true, 0.5) if axis == "x" else true
    columns[axis] = columns[axis] * rng.normal(1, 0.3, ROWS)
    return columns | {f"{axis}_err": "30%"}, true


@pytest.mark.parametrize("axis", "xy")
def test_ordinary_rows_have_normal_scores_and_honest_shrunken_estimates(axis):
    columns, true = percent_table(axis)
    rows = rows_of(lm.IntrinsicScatter(**columns))
    for scores in rows["z"], (true - rows["shrunken"]) / rows["shrunken_sd"]:
        assert stats.kstest(scores, "norm").pvalue > 0.001
        assert np.sum(np.abs(scores) > 3) <= stats.binom(ROWS, 0.0027).ppf(0.999)
        assert np.abs(scores).max() < stats.norm.isf(0.001 / 2 / ROWS)


def test_replicates_follow_the_errors_law_and_the_observed_values_are_the_tables():
    columns, _ = percent_table("y")
    problem = lm.IntrinsicScatter(**columns)
    draws = lm.sample(problem, "reference-metropolis", draws=100, tune=100, rng=1)
    observed, replicates = problem.replicate(spread_points(draws, 20), np.random.default_rng(0))
    assert observed == pytest.approx(columns["y"])
    assert stats.ks_2samp(observed, replicates.ravel()).pvalue > 0.001
    assert stats.ks_2samp(problem.data.y, replicates.ravel()).pvalue < 0.001  # the nearest normals


@pytest.mark.parametrize("axis", "xy")
def test_a_stray_among_them_is_still_outlying(axis):
    columns, _ = percent_table(axis)
    columns["x"][7], columns["y"][7] = 3.0, 30.0
    assert rows_of(lm.IntrinsicScatter(**columns))["outlying"].iloc[7]


@pytest.mark.parametrize(
    ("law", "mean", "sd", "values"),
    [
        ({"share": 0.3}, 10, 0.6, [0.2, 4, 10, 15, 25]),
        ({"share": 0.05}, 10, 2.0, [3, 9, 18]),
        ({"share": 0.25, "is_log": True}, 1, 0.8, [0.03, 1, 12, 3000]),
        ({"floor": 3.0, "is_log": True}, 1, 0.15, [-4, 2, 20, 45]),
    ],
)
def test_a_readings_z_gives_its_tail_probability(law, mean, sd, values):
    """The method is of first order. These laws' curvature costs it up to a tenth of an sd."""
    values, u = np.array(values, float), np.linspace(-9, 9, 20_001)[:, np.newaxis]
    true = 10 ** (mean + sd * u) if law.get("is_log") else mean + sd * u
    error = np.abs(law.get("floor", 0) + law.get("share", 0) * true)
    below = integrate.trapezoid(stats.norm.pdf(u) * stats.norm.cdf(values, true, error), u, axis=0)
    centre = np.log10(values.clip(0.01)) if law.get("is_log") else values
    z = z_of_readings(Readings(values, **law), np.full(len(values), float(mean)), sd, centre)
    assert z == pytest.approx(stats.norm.ppf(below), abs=0.15)


def test_with_a_normal_error_z_is_the_residual_in_sd():
    values = np.array([-30, -3, 0.5, 1, 8])
    for error, sd in (3.0, 4.0), (5.0, 0.0), (0.0, 5.0), (1e-4, 5.0):
        z = z_of_readings(Readings(values, error), np.ones(5), sd, values)
        assert z == pytest.approx((values - 1) / 5, abs=0.005)


def test_layers_and_blocks_keep_each_rows_terms():
    spec = lm.IntrinsicScatter(**faint(np.random.default_rng(0), 50)).spec
    terms = expand(spec.data, spec.errors.blurs)
    assert len(set(terms.counts)) > 1
    layers, blocks = terms.in_layers(), terms.blocks(40)
    moment = np.add.reduceat(np.exp(terms.log_weight) * terms.data.y, terms.firsts)
    in_layers = (np.exp(layers.log_weight) * layers.data.y).reshape(-1, 50).sum(axis=0)
    in_blocks = [np.add.reduceat(np.exp(b.log_weight) * b.data.y, b.firsts) for b in blocks]
    assert len(blocks) > 2
    assert in_layers == pytest.approx(moment)
    assert np.concatenate(in_blocks) == pytest.approx(moment)


def test_a_precise_y_shapes_the_population_so_that_the_line_shows_no_false_trend():
    def alarms(posterior_of):
        tables = (typed_percent("x", np.random.default_rng(seed), 300) for seed in range(4))
        posteriors = (posterior_of(lm.IntrinsicScatter(**table)) for table in tables)
        return sum(Departures(one).check("scatter_trend").is_preferred for one in posteriors)

    assert alarms(lambda problem: problem.posterior) == 0
    assert alarms(lambda problem: Posterior(problem.spec)) > 0


def test_a_table_simulated_for_calibration_keeps_the_shape_that_it_came_from():
    table = typed_percent("x", np.random.default_rng(0), 100)
    priors = {"slope_prior": "normal(1, 0.1)", "scatter_prior": "normal(0.5, 0.1)"}
    problem = lm.IntrinsicScatter(**table, **priors)
    _, simulated = problem.simulate(np.random.default_rng(0))
    assert problem.posterior.spec.population.mixture is not problem.spec.population.mixture
    assert simulated.posterior.spec.population.mixture is problem.spec.population.mixture


@pytest.mark.parametrize(
    "law",
    [{"floor": 1.0, "share": 0.2}, {"floor": 2.0, "is_log": True}, {"floor": 1.4, "skew": 0.7}],
)
def test_noise_undoes_measuring(law):
    true, noise = np.full(5, 1.2), np.linspace(-2, 2, 5)
    assert Readings(true, **law).measuring(true, noise).noise(true) == pytest.approx(noise)


def test_with_an_error_in_dex_the_noise_is_the_ratio_in_its_units():
    y = np.array([2.0, 9, 30, 4])
    [law] = lm.IntrinsicScatter(y=y, y_err="0.2dex").data.readings
    assert law.noise(np.full(4, 10.0)) == pytest.approx(np.log10(y / 10) / 0.2)


@pytest.mark.parametrize("axis", "xy")
def test_a_row_by_itself_has_the_density_that_it_has_among_the_others(axis):
    posterior = lm.IntrinsicScatter(**typed_percent(axis, np.random.default_rng(2), 60)).posterior
    data = posterior.spec.data
    values = posterior.values(posterior.modes[0].ellipsoid.centre[np.newaxis])
    alone = np.hstack([row_log_densities(posterior, data.take([i]), values) for i in range(60)])
    assert alone == pytest.approx(row_log_densities(posterior, data, values))


def two_predictors(rng, second, second_error):
    first = 1 + rng.gamma(2, 2, len(second))
    x = np.c_[first, second] * rng.normal(1, [0.3, second_error], (len(second), 2))
    y, errors = rng.normal(3 + first + second, 0.6), ["30%", f"{second_error:.0%}"]
    return lm.IntrinsicScatter(x=x, y=y, y_err=0, x_err=errors if second_error else ["30%", 0])


def test_a_mixture_in_two_noisy_predictors_stays_a_covariance():
    rng = np.random.default_rng(0)
    factors = two_predictors(rng, 1 + rng.gamma(2, 2, 150), 0.3).spec.population.mixture.factor
    assert np.all(np.linalg.det(factors) > 0)


def test_no_component_collapses_onto_an_exact_predictors_value():
    rng = np.random.default_rng(0)
    problem = two_predictors(rng, rng.integers(2, size=100), 0)
    before, after = (one.spec.population.mixture.factor for one in (problem, problem.posterior))
    assert after[:, 1, 1].min() > before[:, 1, 1].min() / 3


def cut_table(side, error, rows=400, seed=0):
    """The true slope is 1."""
    rng = np.random.default_rng(seed)
    x, noise = rng.uniform(1, 12, rows), rng.normal(size=rows)
    true, log = rng.normal(3 + x, 0.5), {}
    if isinstance(error, float):  # one error for all, under a logarithm
        x = rng.uniform(0, 1.2, rows)
        y, log = 10 ** rng.normal(0.4 + x, 0.05) + error * noise, {"log_y": True}
    elif error.endswith("%"):
        y = true * (1 + float(error[:-1]) / 100 * noise)
    else:
        y = true * 10 ** (float(error[:-3]) * noise)
    seen = (y > 9) == (side == "above")
    return {"x": x[seen], "y": y[seen], "y_err": error, f"selected_{side}": 9, **log}


@pytest.mark.parametrize(
    ("side", "error"),
    [("above", e) for e in ("15%", "0.05dex", 2.0)] + [("below", e) for e in ("5%", "0.03dex")],
)
def test_selection_with_such_errors_finds_the_line(side, error):
    problem = lm.IntrinsicScatter(**cut_table(side, error))
    slope = lm.sample(problem, "reference-metropolis", draws=300, rng=1)["posterior"]["slope"]
    assert abs(slope.mean() - 1) < 3.3 * slope.std() < 0.5


@pytest.mark.parametrize("error", [1.8, 3.5])
def test_the_chance_of_passing_a_flux_limit_is_close_enough_for_a_large_table(error):
    """An error of 1% in the chance moves the slope by about as much."""
    data = lm.IntrinsicScatter(**cut_table("above", error)).data
    weight, threshold, variance, least, _ = Chance.of(data)
    true = np.linspace(0.5, 1.4, 50)[:, np.newaxis]
    exact = stats.norm.sf(9, 10**true, error)
    by_steps = stats.norm.cdf(true, threshold[:, 0], np.sqrt(variance[:, 0])) @ weight[:, 0]
    place, spread = nearest_threshold(data)
    by_one = stats.norm.cdf(true, place[0], np.sqrt(spread[0]))
    assert np.abs(by_steps + least[0] - exact.ravel()).max() < 0.01 < np.abs(by_one - exact).max()


def test_a_large_table_cut_at_three_errors_gives_the_true_slope():
    problem = lm.IntrinsicScatter(**cut_table("above", 3.0, 40_000))
    outline = problem.posterior.modes[0].ellipsoid.outline()
    slope = problem.posterior.variables(outline)["slope"]
    assert abs(slope.mean() - 1) < 3 * slope.std() < 0.013  # one step makes it 0.015 low


@pytest.mark.parametrize("error", ["12%", 3.0])
def test_rows_have_the_likelihood_that_the_fit_gives_them_under_selection(error):
    posterior = lm.IntrinsicScatter(**cut_table("above", error, 60)).posterior
    thetas = posterior.modes[0].ellipsoid.starts(3, np.random.default_rng(0))
    by_row = row_log_densities(posterior, posterior.spec.data, posterior.values(thetas))
    in_the_fit = np.array([posterior.unit_terms(theta) for theta in thetas])
    assert np.ptp(by_row - in_the_fit, axis=0).max() < 0.1 < np.ptp(by_row, axis=0).max()


def flux_table(rows, threshold, error_at, low=0.0, high=1.5, scatter=0.1):
    """Of a parent with so many rows. The true slope is 1."""
    rng = np.random.default_rng(0)
    x = rng.uniform(low, high, rows)
    true = 10 ** rng.normal(x, scatter)
    y = rng.normal(true, error_at(true))
    columns = {"x": x, "y": y, "y_err": error_at(y), "selected_above": threshold + 0 * y}
    return {name: v[y > threshold] for name, v in columns.items()} | {"log_y": True}


def one_exact_row():
    table = flux_table(1000, 9, lambda v: 3 + 0 * v)
    table["y_err"][3] = 0
    return table


@pytest.mark.parametrize(
    "table",
    [
        lambda: flux_table(30_000, 12, lambda v: np.sqrt(abs(v)), high=1.3),
        lambda: flux_table(12_000, 12, lambda v: np.hypot(3, 0.05 * v), high=1.1),
        lambda: flux_table(6000, np.where(np.arange(6000) % 4, 8, 0.01), lambda v: 3 + 0 * v),
        lambda: flux_table(400, 9, lambda v: 0.005 + 0 * v) | {"y_err": lm.bars(0.005, 0.005)},
        one_exact_row,
    ],
    ids=["counts", "a weak tie", "some rows hardly cut", "tiny errors", "one exact row"],
)
def test_a_flux_limit_gives_the_true_line_and_is_not_too_rough(table):
    problem = lm.IntrinsicScatter(**table())
    found = problem.posterior.variables(problem.posterior.modes[0].ellipsoid.outline())
    for name, truth in ("slope", 1), ("intercept", 0), ("scatter", 0.1):
        assert abs(found[name].mean() - truth) < 3.3 * found[name].std() < 0.4
    assert not too_rough(problem.approximations())


def test_a_cut_that_leaves_mostly_noise_is_never_agreed():
    table = flux_table(400_000, 15, lambda v: 3 + 0 * v, high=0.95, scatter=0.05)
    result = lm.check(
        lm.IntrinsicScatter(**table), methods="reference-metropolis", model_checks=False, rng=1
    )
    assert result.estimates["slope[x]"].q97_5 < 0.9  # which is wrong
    assert (result.judgement.verdict, result.verdict) == ("agree", "inconclusive")
    assert "allowance for selection" in result.reasons[0]


@pytest.mark.parametrize(("side", "error"), [("above", "0.05dex"), ("below", "10%")])
def test_the_direct_integrals_are_level_at_the_truth_where_the_fit_is_not(side, error):
    """By chance, a slope in three dimensions is under 3.7 for each sd, 997 times in 1,000."""
    problem = lm.IntrinsicScatter(**cut_table(side, error, 60_000))
    posterior, axes = problem.posterior, problem.posterior.modes[0].ellipsoid.factor.T
    truth = posterior.theta({"intercept": 3.0, "slope": np.ones(1), "scatter": np.array(0.5)})
    points = truth + np.vstack([axes, -axes])
    direct = allowance.by_integrals(posterior, problem.data, posterior.values(points)).sum(axis=1)
    steepness = [np.linalg.norm(v[:3] - v[3:]) / 2 for v in (direct, posterior.log_density(points))]
    assert steepness[0] < 3.7 < steepness[1]
    assert too_rough(problem.approximations())


@pytest.mark.parametrize("x_err", [0, 0.3])
def test_with_normal_errors_the_direct_integrals_move_nothing(x_err):
    problem = lm.IntrinsicScatter(**selected(np.random.default_rng(0), 2000, x_err=x_err))
    assert allowance.shift(problem.posterior) < 0.02


def test_the_direct_integrals_follow_a_relation_much_tighter_than_its_range():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 3000)
    y = rng.normal(x, np.hypot(0.005, 0.005))
    problem = lm.IntrinsicScatter(x=x[y > 4], y=y[y > 4], y_err=0.005, selected_above=4)
    assert allowance.shift(problem.posterior) < 0.02


def test_any_rows_of_a_table_keep_its_form_of_the_chance_of_selection():
    """Two surveys, of which the first would by itself have one step, and the second four."""
    table = flux_table(400, 9, lambda v: 0.1 * v)
    first = np.arange(len(table["y"])) < 0.4 * len(table["y"])
    data = lm.IntrinsicScatter(**table | {"y_err": lm.percent(np.where(first, 20, 10))}).data
    whole = Chance.of(data)
    for rows in first, ~first:
        assert Chance.of(data.take(rows)).threshold == pytest.approx(whole.threshold[:, rows], 1e-3)


def test_replicates_of_a_selected_table_start_at_its_threshold():
    problem = lm.IntrinsicScatter(**cut_table("above", 3.0))
    draws = lm.sample(problem, "reference-metropolis", draws=100, tune=100, rng=1)
    observed, replicates = problem.replicate(spread_points(draws, 20), np.random.default_rng(0))
    assert observed == pytest.approx(np.log10(problem.y))
    assert replicates.min() == pytest.approx(np.log10(9), abs=0.005)


def test_rows_are_judged_by_a_ties_curve():
    rng = np.random.default_rng(0)
    x = rng.uniform(-15, 15, 3000)
    true = rng.normal(x, 0.3)
    y = rng.normal(true, np.hypot(1, 0.25 * true))
    z = rows_of(lm.IntrinsicScatter(x=x, y=y, y_err=np.hypot(1, 0.25 * y)))["z"]
    assert np.sum(np.abs(z) > 3) <= stats.binom(3000, 0.0027).ppf(0.999)


@pytest.mark.parametrize("error", ["15%", 3.0])
def test_a_small_selected_table_has_no_false_line_beyond_its_threshold(error):
    for seed in range(12):
        problem = lm.IntrinsicScatter(**cut_table("above", error, 40, seed))
        slope = lm.sample(problem, "reference-metropolis", draws=300, rng=1)["posterior"]["slope"]
        assert abs(slope.median() - 1) < 4 * slope.std()


@pytest.mark.parametrize(
    ("side", "error"), [("above", "30%"), ("above", 4.0), ("below", "0.1dex"), ("below", 2.0)]
)
def test_selection_that_would_give_a_false_line_is_refused(side, error):
    with pytest.raises(lm.DataError, match=r"this selection|too faint"):
        lm.IntrinsicScatter(**cut_table(side, error))
