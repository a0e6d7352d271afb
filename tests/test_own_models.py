"""Users' own PyMC models: their geometry, their modes, and the methods that suit them."""

import warnings

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from scipy import stats

import lecture_models as lm
from lecture_models.checking.methods import Methods
from lecture_models.checking.setting_aside import set_aside
from lecture_models.checking.users_problem import as_problem
from lecture_models.core.draws import make_tree
from lecture_models.pymc_bridge.graph_size import graph_size
from lecture_models.testing import assert_agrees
from lecture_models.verdict import Run
from studies.false_alarms import autoregressive
from studies.faults import square_root

COMPILED = ["compiled-metropolis", "compiled-slice"]


def regression(x, rng):
    """With flat priors on the coefficients and on log sd, each coefficient is a Student-t."""
    design = np.c_[np.ones(len(x)), x]
    y = rng.normal(1300 * design[:, 1] - 6e4, 19_000)
    fit, [squares], size, _ = np.linalg.lstsq(design, y)
    sd = np.sqrt(np.linalg.inv(design.T @ design).diagonal() * squares / (len(y) - size))
    with pm.Model() as model:
        pm.Normal(
            "y", design @ pm.Flat("b", shape=int(size)), np.exp(pm.Flat("log_sd")), observed=y
        )
    return model, {f"b[{i}]": stats.t(len(y) - size, fit[i], sd[i]) for i in range(size)}


def test_the_stock_steps_follow_an_uncentred_predictor():
    rng = np.random.default_rng(1)
    model, exact = regression(rng.normal(2000, 4, 200), rng)
    before = list(model.named_vars), dict(model.rvs_to_transforms)
    result = assert_agrees(lm.check(model, exact=exact, rng=1))
    assert set(result.verdicts.values()) == {"agree"}
    assert {"pymc-metropolis", "pymc-slice"} < result.verdicts.keys()
    assert (list(model.named_vars), model.rvs_to_transforms) == before
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert_agrees(lm.sample(model, rng=1), exact)
    with pytest.warns(UserWarning, match="has not mixed"):
        lm.sample(model, draws=20, rng=1)


def test_a_start_is_found_where_pymcs_own_is_impossible():
    with pm.Model() as model:
        pm.Uniform("y", 0, pm.Gamma("theta", 2, 1), observed=[50.0])
    exact = lm.DetectionLimit(y=[50], a=2, b=1).exact()
    assert_agrees(lm.check(model, methods=COMPILED, exact=exact, rng=1))


def test_many_parameters_get_nuts():
    rng = np.random.default_rng(1)
    model, exact = regression(rng.normal(50, 4, (300, 12)), rng)
    result = assert_agrees(lm.check(model, exact=exact, rng=1))
    assert result.verdicts == dict.fromkeys(["nutpie", "pymc-nuts", "compiled-slice"], "agree")


def test_both_modes_are_sampled_or_the_verdict_is_not_agree():
    result = lm.check(square_root(1.0), budget=1, rng=1)
    estimate = result.estimates["m"]
    right = pytest.approx(0.74, abs=4 * estimate.sd / np.sqrt(400))
    assert result.verdict != "agree" or estimate.mean == right
    alone = lm.check(square_root(0.1), methods=COMPILED, chains=1, rng=1)
    assert alone.verdict == "inconclusive"
    assert "misses a mode near m = " in alone.reasons[0]


def test_a_mode_is_found_among_many_parameters_unless_it_has_no_mass():
    def modes(prior_sd):
        with pm.Model() as model:
            pm.Normal("y", pm.Normal("m", 5, prior_sd) ** 2, 1, observed=25.0)
            pm.Normal("others", shape=15)
        return sorted(round(r.shape.centre[0]) for r in Methods(as_problem(model)).flat.regions)

    assert (modes(10), modes(1)) == ([-5, 5], [5])


@pytest.mark.parametrize("others", [pm.Normal, pm.Laplace])
def test_a_run_that_misses_a_known_mode_is_never_believed(others):
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("m", 3, 10) ** 2, 1, observed=25.0)
        others("others", 0, 1, shape=10)
    result = lm.check(model, methods=["nutpie", "compiled-slice"], budget=1, rng=1)
    assert (result.verdict, result.best_method) == ("inconclusive", "compiled-slice")
    assert result.reasons[0].startswith("nutpie: misses a mode near m = -5")


def test_a_discrete_index_matches_its_sum(tmp_path):
    means, y = np.array([0.0, 1, 2.5]), 1.4
    with pm.Model() as model:
        which = pm.Categorical("which", [0.5, 0.3, 0.2])
        pm.Normal("y", pm.math.constant(means)[which] + pm.Normal("shift"), 1, observed=y)
    prior = np.array([0.5, 0.3, 0.2])
    mass = prior * stats.norm.pdf(y, means, 2**0.5)
    right, wrong = (
        {"which": stats.rv_discrete(values=(range(3), p / p.sum()))} for p in (mass, prior)
    )
    result = assert_agrees(lm.check(model, exact=right, rng=1))
    assert lm.check_draws({"ours": result.draws}, exact=wrong).verdict == "disagree"
    lm.write_report(result, tmp_path / "a.html")
    assert "Posterior predictive" in (tmp_path / "a.html").read_text()


def test_awkward_deterministics_and_coordinates(tmp_path):
    with pm.Model(coords={"county": ["Washington", "Lake", "Washington"]}) as model:
        m = pm.Normal("m", [0, 5, 10], 0.2, dims="county")
        pm.Deterministic("new", m[0] + pm.Normal.dist())
        pm.Deterministic("loss", pm.math.maximum(m[0] - 0.55, 0))
    result = assert_agrees(lm.check(model, methods=COMPILED, rng=1))
    medians = {label: round(e.median) for label, e in result.estimates.items()}
    assert medians == {"m[Washington]": 0, "m[Lake]": 5, "m[Washington (2)]": 10, "loss": 0}
    assert "not recorded: new" in result.account.notes[0]
    lm.write_report(result, tmp_path / "a.html")


@pytest.mark.filterwarnings("ignore:.*experimental")
def test_a_model_with_named_dimensions(tmp_path):
    import pymc.dims as pmd

    with pm.Model(coords={"site": ["a", "b"]}) as model:
        rate = pmd.Gamma("rate", 2, 1, dims="site")
        pmd.Deterministic("total", rate.sum("site"))
        pmd.Normal("y", 0 * rate, 1, observed=pmd.Data("seen", np.zeros(2), dims="site"))
    exact = {"rate[b]": stats.gamma(2), "total": stats.gamma(4)}
    lm.write_report(assert_agrees(lm.check(model, exact=exact, rng=1)), tmp_path / "a.html")


def test_a_bambi_model_has_bambis_intercept():
    bambi, rng = pytest.importorskip("bambi"), np.random.default_rng(1)
    table = pd.DataFrame({"x": rng.normal(50, 5, 200), "k": rng.choice(list("abc"), 200)})
    table["y"] = rng.normal(3 + 2 * table["x"])
    model = bambi.Model("y ~ x + k", table)
    found = assert_agrees(lm.check(model, methods=COMPILED, rng=1)).estimates["Intercept"]
    design = np.c_[np.ones(200), table["x"], table["k"] == "b", table["k"] == "c"]
    least_squares = np.linalg.lstsq(design, table["y"])[0][0]
    assert found.mean == pytest.approx(least_squares, abs=4 * found.sd / np.sqrt(1000))
    assert "Intercept_centered" not in str(model)


def test_a_method_is_set_aside_only_if_two_kinds_remain_and_it_saw_nothing_new():
    rng = np.random.default_rng(1)

    def aside(kept, poor, name="pymc-metropolis"):
        runs = {method: rng.normal(size=(4, 1000)) for method in kept} | {name: poor}
        return set_aside({k: Run.of(make_tree({"x": v})) for k, v in runs.items()}, has_exact=False)

    slow = autoregressive(rng, 0.99, 1000)
    assert aside(COMPILED, slow) == ["pymc-metropolis"]
    assert aside(["pymc-slice", "compiled-slice"], slow) == []
    assert aside(COMPILED, slow - [[0], [0], [0], [9]]) == []
    assert aside(COMPILED, slow, "reference") == []


def test_slice_does_not_wander_where_the_density_is_undefined():
    with pm.Model() as model:
        a = pm.Normal("a", 0, 3, initval=1.0)
        pm.Potential("gamma", pt.log(a) - a)
    assert lm.sample(model, "pymc-slice", draws=1000, rng=1)["posterior"]["a"].min() > 0


def test_the_work_of_a_density_is_read_without_running_it():
    def size(rows, through=lambda mean: mean):
        with pm.Model() as model:
            pm.Normal("y", through(pm.Normal("m")), observed=pm.Data("data", np.zeros(rows)))
        return graph_size(model.logp(), 1)

    @pytensor.wrap_py([pt.dscalar], [pt.dscalar])
    def black_box(mean):
        raise AssertionError

    assert size(10_000) == pytest.approx(10 * size(1000), rel=0.1)
    assert size(10, black_box) > 100 * size(10)
