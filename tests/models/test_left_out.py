"""Leave-one-out, and the ranking of fits by it."""

import numpy as np
import pytest
from scipy import integrate, stats

import lecture_models as lm
from studies.common import simulated_line


def fit(problem):
    return lm.check(problem, methods="reference-metropolis", draws=2000, rng=1, model_checks=False)


def line(**arguments):
    return fit(lm.IntrinsicScatter(**arguments))


@pytest.mark.parametrize("last", [0.5, 30], ids=["by PSIS", "by a refit"])
@pytest.mark.parametrize("group", [None, np.arange(8) // 2], ids=["plain", "groups"])
def test_each_density_is_a_ratio_of_evidences(last, group):
    y = np.array([0.1, 0.4, 1.3, 1.0, -0.2, 0.2, 0.7, last])
    priors = {"intercept_prior": "normal(0, 2)"}
    priors["scatter_prior"] = "half-cauchy(0.5)" if group is None else 0.3
    result = line(y=y, y_err=0.2, group=group, **priors)
    spec = result.problem.spec
    prior = (spec.groups or spec.scatter).prior
    varies, rest = (np.eye(8), 0.04) if group is None else (group == group[:, None], 0.13)

    def evidence(rows):
        def density(t):
            cov = (4 + rest * np.eye(8) + np.exp(2 * t) * varies)[np.ix_(rows, rows)]
            log_prior = t + stats.halfcauchy.logpdf(np.exp(t), 0, prior.scale)
            return stats.multivariate_normal.logpdf(y[rows], cov=cov) + log_prior

        t = np.linspace(-9, 7, 200)
        values = np.array([*map(density, t)])
        return values.max() + np.log(integrate.trapezoid(np.exp(values - values.max()), t))

    every = np.arange(8)
    expected = np.array([evidence(every) - evidence(np.delete(every, i)) for i in every])
    ours = result.problem.left_out(result.draws)
    assert ours.log_density == pytest.approx(expected, abs=0.15)
    assert ours.log_density_in_sample != pytest.approx(expected, abs=0.15)


def test_the_true_form_ranks_first_even_across_a_logarithm():
    rng = np.random.default_rng(1)
    x = rng.uniform(1, 10, 80)
    for unit in 1e-3, 1e3:  # a missing Jacobian would favour one form in each
        for y, best in (
            (x**2 * rng.lognormal(0, 0.2, 80), "logs"),
            (rng.normal(20 + 9 * x, 3), "plain"),
        ):
            columns = {"x": x, "y": unit * y, "y_err": 0}
            fits = {"plain": line(**columns), "logs": line(**columns, log_x=True, log_y=True)}
            assert lm.compare(fits).index[0] == best


@pytest.mark.parametrize("law", ["percent", "dex", "faint"])
def test_densities_follow_the_errors_own_law(law):
    rng = np.random.default_rng(1)
    true = np.exp(rng.normal(1, 0.5, 40)) if law == "faint" else rng.normal(10, 1, 40)
    laws = {
        "percent": ("30%", lambda v: stats.norm(v, 0.3 * v)),
        "dex": ("0.2dex", lambda v: stats.lognorm(0.2 * np.log(10), scale=v)),
        "faint": (2.0, lambda v: stats.norm(v, 2.0)),
    }
    y_err, measured = laws[law]
    y, is_log = measured(true).rvs(random_state=rng), law == "faint"
    centre, sd = (1 / np.log(10), 0.5 / np.log(10)) if is_log else (10, 1)
    priors = {"intercept_prior": f"normal({centre}, 1e-4)", "scatter_prior": sd}
    result = line(y=y, y_err=y_err, log_y=is_log, **priors)

    grid = stats.norm(centre, sd).ppf((np.arange(4000) + 0.5) / 4000)[:, None]
    expected = np.log(measured(10**grid if is_log else grid).pdf(y).mean(axis=0))
    ours = result.problem.left_out(result.draws)
    assert ours.log_density == pytest.approx(expected, abs=0.1)
    assert ours.observed[:, 0] == pytest.approx(y)


def test_other_models_are_compared_through_pymc():
    y = np.arange(30) < 24
    fits = {a: fit(lm.BetaBernoulli(y=y, a=a, b=20)) for a in (5, 80)}
    table = lm.compare({f"a = {a}": result for a, result in fits.items()})
    exact = 24 * np.log(103 / 129) + 6 * np.log(25 / 129)
    assert list(table.index) == ["a = 80", "a = 5"]
    assert table["elpd"].iloc[0] == pytest.approx(exact, abs=0.05)


def test_fits_of_other_rows_are_refused():
    columns = simulated_line(np.random.default_rng(1), 12)
    whole = line(**columns)
    columns["x"][0] = np.nan
    with pytest.raises(lm.DataError, match="12 rows and 11"):
        lm.compare({"a": whole, "b": line(**columns)})
    with pytest.raises(lm.DataError, match="two or more"):
        lm.compare([whole, whole])
