"""What `write_draws` stores is all that ArviZ needs."""

import arviz as az
import numpy as np
import pymc as pm
import pytest
import xarray as xr
from scipy import stats

import lecture_models as lm
from lecture_models.checking import pointwise

HOGG = {"x": "x", "y": "y", "y_err": "y_err"}
PROBLEMS = {
    "coin": lambda: lm.BetaBernoulli(successes=[3, 5, 4, 6, 2], trials=[10, 12, 9, 11, 10]),
    "limit": lambda: lm.DetectionLimit(y=[2, 5, 7, 3, 6.5]),
    "serials": lambda: lm.DetectionLimit(y=[2, 15, 7, 30, 21], serials=True),
    "line": lambda: lm.IntrinsicScatter(lm.load_example("hogg2010"), **HOGG),
    "groups": lambda: lm.IntrinsicScatter(lm.load_example("simulated_sites"), **HOGG, group="site"),
    "meta": lambda: lm.MetaAnalysis(
        lm.load_example("bcg"), measure="RR", ai="tpos", bi="tneg", ci="cpos", di="cneg"
    ),
}

pytestmark = pytest.mark.filterwarnings("ignore:Estimated shape parameter")


@pytest.fixture
def saved(tmp_path):
    def save_and_open(result):
        lm.write_draws(result, tmp_path / "draws.nc")
        with az.from_netcdf(tmp_path / "draws.nc") as tree:
            return tree.load()

    return save_and_open


def fit(problem):
    method = next(iter(problem.references()))
    return lm.check(problem, methods=method, draws=500, rng=1, model_checks=False)


@pytest.mark.parametrize("name", PROBLEMS)
def test_arviz_takes_a_built_in_model(name, saved):
    result = fit(PROBLEMS[name]())
    tree = saved(result)
    loo = az.loo(tree)
    ours = lm.compare({"a": result, "b": result}).iloc[0]
    assert loo.n_data_points == result.account.rows
    # In the sample, since `compare` refits the rows that importance sampling cannot leave out.
    assert loo.elpd + loo.p == pytest.approx(ours["elpd"] + ours["p"], abs=0.2)
    assert "y" in az.plot_ppc_dist(tree, kind="ecdf", backend="matplotlib").viz["plot"]
    assert az.plot_trace(tree, backend="matplotlib").viz["trace"]
    assert "left_out" not in tree.attrs


def test_the_lines_densities_belong_to_the_draws_beside_them(saved):
    table = lm.load_example("hogg2010")
    tree = saved(fit(lm.IntrinsicScatter(table, **HOGG)))
    draw = tree["posterior"].to_dataset().isel(chain=2, draw=77)
    mean = draw["intercept"].item() + draw["slope"].item() * table["x"]
    law = stats.norm(mean, np.hypot(draw["scatter"].item(), table["y_err"]))
    assert tree["log_likelihood/y"][2, 77].values == pytest.approx(law.logpdf(table["y"]))


def test_arviz_takes_a_users_model_under_nuts(saved):
    heights = np.array([1.0, 2.5, 0.3, 1.8])
    with pm.Model(coords={"tree": list("abcd")}) as model:
        mu = pm.Normal("mu")
        pm.Normal("height", mu, observed=heights, dims="tree")
        pm.Normal("width", mu, 2, observed=[0.5, 1.5, 3.0])
    tree = saved(lm.check(model, methods="pymc-nuts", draws=100, tune=100, rng=1))
    mu = tree["posterior/mu"].values[..., np.newaxis]
    assert tree["log_likelihood/height"].values == pytest.approx(stats.norm(mu).logpdf(heights))
    assert az.loo(tree, var_name="width").n_data_points == 3
    plots = az.plot_ppc_dist(tree, backend="matplotlib").viz["plot"]
    assert set(plots.data_vars) == {"height", "width"}
    for run in tree, tree["runs/pymc-nuts"]:
        assert run["sample_stats/diverging"].dtype == bool
        assert az.plot_trace(run, backend="matplotlib").viz["trace"]


def test_a_model_with_no_rows_says_so(saved):
    with pm.Model() as model:
        pm.Normal("mu")
    tree = saved(lm.check(model, methods="pymc-slice", draws=50, tune=50, rng=1))
    assert "no observed variable" in tree.attrs["left_out"]


def test_a_large_table_says_what_is_left_out(saved, monkeypatch):
    result = fit(PROBLEMS["line"]())
    monkeypatch.setattr(pointwise, "MOST_VALUES", 20 * 500)
    tree = saved(result)
    assert "one draw in 4" in tree.attrs["left_out"]
    assert tree["log_likelihood"]["draw"].values.tolist() == list(range(0, 500, 4))
    assert (tree["posterior"].sizes["draw"], az.loo(tree, reff=1).n_data_points) == (500, 20)

    monkeypatch.setattr(pointwise, "MOST_VALUES", 10 * pointwise.LEAST_DRAWS)
    tree = saved(result)
    assert "no log_likelihood: 20 rows are past the limit of 10" in tree.attrs["left_out"]
    assert set(tree.children) == {"posterior", "posterior_predictive", "observed_data", "runs"}


def test_every_run_survives_whatever_its_name(saved):
    rng = np.random.default_rng(1)
    runs = {name: {"x": rng.normal(size=(4, 100))} for name in ("a/b", "a_b", "a_b_", "/", "..")}
    stored = saved(lm.check_draws(runs))["runs"].children
    assert stored["a_b"].attrs["name"] == "a_b"
    assert {run.attrs["name"]: run["posterior/x"].values.tolist() for run in stored.values()} == {
        name: draws["x"].tolist() for name, draws in runs.items()
    }


@pytest.mark.parametrize("container", [dict, xr.Dataset], ids=["mapping", "dataset"])
def test_a_variables_name_may_have_a_slash(container, saved, tmp_path):
    values = np.random.default_rng(1).normal(size=(4, 1000))
    draws = container({"M/L": xr.DataArray(values, dims=("chain", "draw"))})
    result = lm.check_draws({"mine": draws}, exact={"M/L": stats.norm()})
    assert (result.verdict, list(result.estimates)) == ("agree", ["M/L"])
    assert (saved(result)["posterior"]["M\N{DIVISION SLASH}L"].values == values).all()
    lm.write_report(result, tmp_path / "report.html")
    assert "M/L" in (tmp_path / "report.html").read_text(encoding="utf-8")
