"""Errors as they are given: percentages, dex, bars, intervals, logarithms, and ties."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import lecture_models as lm
from lecture_models.cli import run
from lecture_models.models.intrinsic_scatter.data.cell_fit import Shape, fit_cells
from lecture_models.testing import assert_agrees
from studies.common import simulated_line
from studies.designs import TIES, tied

TABLES = Path(__file__).parents[1] / "simulated"
X = np.array([1.0, 2, 3, 4, 6, 9])
Y = np.array([2.3, 3.6, 7.1, 7.7, 13.4, 17.2])
LOGS = {"log_x": True, "log_y": True}


def lognormal_bars(minus, plus):
    """The likelihood that falls to exp(−½) at both ends, and is normal in log(v − origin)."""
    origin = minus * plus / (plus - minus)

    def law(y, v):
        ratio = np.maximum(1 + (v - y) / origin, 1e-300)
        return stats.norm.pdf(np.log(ratio) / np.log(plus / minus))

    return law


LAWS = {
    "percent": ({"y_err": "20%"}, lambda y, v: stats.norm.pdf(y, v, 0.2 * np.abs(v) + 1e-9)),
    "percent, logs": ({"y_err": "20%", **LOGS}, lambda y, v: stats.norm.pdf(y, v, 0.2 * v)),
    "logs": ({"y_err": 1.5, **LOGS}, lambda y, v: stats.norm.pdf(y, v, 1.5)),
    "dex": ({"y_err": "0.1dex"}, lambda y, v: stats.norm.pdf(np.log10(v.clip(1e-99) / y), 0, 0.1)),
    "bars": ({"y_err": "bars(-0.8, 1.2)"}, lognormal_bars(0.8, 1.2)),
    "bars, logs": ({"y_err": lm.bars(1.0, 0.7), **LOGS}, lognormal_bars(1.0, 0.7)),
}


def by_quadrature(problem, law, y, points):
    """The log likelihood at each of some draws, integrating over each row's true y."""
    x, z = problem.data.x[:, 0], np.linspace(-8, 8, 4001)[:, np.newaxis]
    found = []
    for intercept, [slope], scatter in zip(
        *map(points.get, ("intercept", "slope", "scatter")), strict=True
    ):
        true = intercept + slope * x + scatter * z
        likelihood = law(y, 10**true if problem.log_y else true)
        found.append(np.log(integrate.trapezoid(likelihood * stats.norm.pdf(z), axis=0)).sum())
    return np.array(found)


def some_draws(problem):
    draws = lm.sample(problem, "reference-metropolis", draws=200, chains=1, rng=1)["posterior"]
    return {name: values.to_numpy()[0] for name, values in draws.items()}


def assert_is_the_likelihood(problem, law, y):
    """An rms error of 0.1 in the log likelihood moves the posterior by 0.1 sd at most."""
    points = some_draws(problem)
    ours = problem.log_likelihood(points)
    assert np.std(ours - by_quadrature(problem, law, y, points)) < 0.1
    assert np.std(ours - by_quadrature(problem, lambda y, v: law(y, 1.1 * v), y, points)) > 0.2


@pytest.mark.parametrize("name", LAWS)
def test_each_law_is_the_likelihood_that_it_states(name):
    options, law = LAWS[name]
    assert_is_the_likelihood(lm.IntrinsicScatter(x=X, y=Y, **options), law, Y)


def test_a_flux_of_zero_or_below_is_a_measurement_like_any_other():
    x, y = np.r_[X, 0.1, 0.2, 0.3], np.r_[Y, -0.3, 0.0, 1.1]
    problem = lm.IntrinsicScatter(x=x, y=y, y_err=0.8, **LOGS)
    assert (len(problem.data), problem.data.notes) == (9, ())
    assert_is_the_likelihood(problem, lambda y, v: stats.norm.pdf(y, v, 0.8), y)


def test_a_limit_under_a_logarithm_is_in_the_tables_units():
    y, is_limit = np.r_[Y, 3.0, 3.0], np.arange(8) > 5
    problem = lm.IntrinsicScatter(x=[*X, 1.5, 2], y=y, y_err=1, upper_limit=is_limit, **LOGS)

    def law(y, v):
        return np.where(is_limit, stats.norm.cdf(y, v), stats.norm.pdf(y, v))

    assert_is_the_likelihood(problem, law, y)


def test_a_percentage_on_x_is_integrated_over_the_true_x():
    problem = lm.IntrinsicScatter(x=X, y=Y, x_err="15%", y_err=0.5, components=1)
    points, true = some_draws(problem), np.linspace(0.2, 30, 6001)[:, np.newaxis]
    names = "intercept", "slope", "scatter", "x_mean", "x_sd"

    def expected(share):
        for a, [b], s, [mean], [sd] in zip(*map(points.get, names), strict=True):
            of_x = stats.norm.pdf(X, true, share * true) * stats.norm.pdf(true, mean, sd)
            yield np.log(
                (of_x * stats.norm.pdf(Y, a + b * true, np.hypot(s, 0.5))).sum(axis=0)
            ).sum()

    right, wrong = (np.std(problem.log_likelihood(points) - list(expected(f))) for f in (0.15, 0.1))
    assert right < 0.1 < wrong


@pytest.mark.parametrize(
    ("name", "options", "slope", "sd"),
    [
        ("yerr_20pct", {}, 2.00, 0.04),
        ("xerr_10pct", {"x_err": "xe"}, 2.0, 0.045),
        ("logy_consterr", LOGS, 0.767, 0.022),  # the likelihood's peak, by direct quadrature
        ("log_large_errors", LOGS | {"y_err": "sy"}, 1.0, 0.015),
    ],
)
def test_tables_that_first_order_errors_got_wrong(name, options, slope, sd):
    problem = lm.IntrinsicScatter(
        lm.read_table(TABLES / f"{name}.csv"), **{"x": "x", "y": "y", "y_err": "ye"} | options
    )
    slopes = lm.sample(problem, "reference-metropolis", draws=300, rng=1)["posterior"]["slope"]
    assert slopes.median() == pytest.approx(slope, abs=0.5 * sd)
    assert slopes.std() == pytest.approx(sd, rel=0.2)


def test_a_percentage_is_checked_three_ways():
    assert_agrees(lm.check(lm.IntrinsicScatter(x=X, y=Y, y_err="20%"), rng=1))


@given(st.floats(0.02, 0.4), st.floats(-3, 6), st.sampled_from(["{:.2g}", "{:.4g}", "{:.9e}"]))
@settings(max_examples=25)
def test_a_constant_multiple_is_found_to_within_its_rounding(share, log_unit, style):
    def typed(values, style):
        return np.array([float(style.format(value)) for value in values])

    y = Y * 10**log_unit
    data = lm.IntrinsicScatter(x=X, y=typed(y, "{:.4g}"), y_err=typed(share * y, style)).data
    assert data.readings[-1].share == pytest.approx(share, rel=0.05)
    assert "share of the true values" in data.notes[0]


@pytest.mark.parametrize(
    "errors", [[0.3] * 6, [0.2, 0.2, 0.3, 0.3, 0.3, 0.3], 0.1 * Y[::-1]], ids=str
)
def test_other_errors_are_not_taken_for_a_percentage(errors):
    assert lm.IntrinsicScatter(x=X, y=2.5 + Y / 20, y_err=errors).spec.is_plain


@pytest.mark.parametrize("name", ["A percentage that varies", "√counts"])
def test_errors_computed_from_the_measured_values_do_not_bend_the_line(name):
    columns = tied("y", TIES[name], np.random.default_rng(1), 3000, log=False)

    def error_at_the_centre(errors):
        problem = lm.IntrinsicScatter(**columns | {"y_err": errors}, pivot=5)
        height = lm.sample(problem, "reference-metropolis", draws=100, rng=1)["posterior"][
            "intercept"
        ]
        return abs(height.mean() - 8) / height.std()

    assert (
        error_at_the_centre(columns["y_err"])
        < 3.5
        < error_at_the_centre(lm.bars(*[columns["y_err"]] * 2))
    )


@pytest.mark.parametrize("name", ["√counts", "A percentage plus a floor"])
def test_a_tie_follows_its_curve_and_not_the_tangent(name):
    columns = tied("y", TIES[name], np.random.default_rng(1), 300, log=False)
    row = lm.IntrinsicScatter(**columns).data.readings[-1].take(np.argsort(columns["y"])[[150]])
    u, (share, bow) = np.linspace(-3, 3, 13), row.about_the_value()
    true = row.value + row.sd * u
    expected = stats.norm.logpdf(row.value, true, TIES[name](true, None))
    by_curve, by_tangent = (
        np.ptp(np.log(Shape(0, 1, share, bend, 0, 0).curve(u)) - expected) for bend in (bow, 0)
    )
    assert by_curve < 0.001 < 0.1 < by_tangent


def test_errors_that_are_unrelated_to_the_values_are_left_alone():
    for seed in range(30):
        columns = simulated_line(np.random.default_rng(seed), 40)
        assert lm.IntrinsicScatter(**columns | {"y": np.exp(columns["y"])}).spec.is_plain


def has_a_tie(**columns):
    return bool(np.any(lm.IntrinsicScatter(**columns).data.readings[-1].share))


@pytest.mark.parametrize("role", ["factor", "group"])
def test_a_level_with_larger_values_and_larger_errors_is_no_tie(role):
    rng = np.random.default_rng(1)
    x, level = rng.random(300), rng.integers(2, size=300)
    y_err = (2 + 3 * level) * rng.uniform(0.8, 1.2, 300)
    columns = {"x": x, "y": rng.normal(10 + 20 * x + 15 * level, y_err), "y_err": y_err}
    assert not has_a_tie(**columns, **{role: level})
    assert has_a_tie(**columns)


def test_one_error_for_all_and_a_zero_are_no_tie():
    columns = simulated_line(np.random.default_rng(1), 40)
    assert not has_a_tie(**columns | {"y_err": 0.3 * (np.arange(40) != 3)})


def test_one_odd_row_does_not_hide_a_tie():
    columns = tied("y", TIES["A percentage that varies"], np.random.default_rng(1), 300, log=False)
    first = np.arange(300) == 0
    assert has_a_tie(**columns, upper_limit=first)
    assert has_a_tie(**columns | {"y": np.where(first, -0.1, columns["y"])})
    assert not has_a_tie(**columns, upper_limit=np.arange(300) < 100)


def test_a_tie_is_found_in_values_of_both_signs():
    rng = np.random.default_rng(1)
    x = rng.random(300)
    y = rng.normal(6 * x - 2, 0.5)
    assert has_a_tie(x=x, y=y, y_err=np.hypot(0.1, 0.2 * y))
    assert not has_a_tie(x=x, y=y, y_err=np.hypot(0.1, 0.2 * (6 * x - 2)))


@pytest.mark.parametrize("origin", [0.1, 0.25, 0.5, 0.9])
def test_a_faint_flux_with_a_tied_error_has_a_likelihood(origin):
    for count in 2, 3, 4:
        assert fit_cells(Shape(1.0, origin, 0.5, 0.0, 0.0, 0), count, True).error < 0.1


def test_precise_columns_and_an_index_are_not_taken_for_dex():
    table = {"index": Y, "index_err": 0.1 + X / 100, "period": 10 * X, "e": X[::-1] / 300}
    problem = lm.IntrinsicScatter(
        table, x="period", x_err="e", y="index", y_err="index_err", **LOGS
    )
    assert problem.data.y == pytest.approx(np.log10(Y), abs=0.01)


def test_small_errors_under_a_logarithm_keep_the_fast_path():
    def references(errors):
        x = np.geomspace(1, 30, 40)
        y = x * 10 ** np.random.default_rng(1).normal(0, 0.1, 40)
        return lm.IntrinsicScatter(x=x, y=y, y_err=errors, **LOGS).references()

    assert "reference-gibbs" in references("5%")
    assert "reference-gibbs" not in references("30%")


def test_forms_that_mean_the_same_give_the_same_rows():
    def rows(errors, **options):
        data = lm.IntrinsicScatter(
            {"x": X, "y": Y, "10%": Y * 0 + 0.5}, x="x", y="y", y_err=errors, **options
        ).data
        return np.r_[data.y, data.y_var]

    half = 0.5 * stats.norm.ppf(0.975)
    for same in "10%", "bars(10%, 10%)", lm.interval(Y - half, Y + half), lm.bars(-0.5, 0.5):
        assert rows(same) == pytest.approx(rows(0.5))  # a column of exactly that name comes first
    assert rows("12 %") == pytest.approx(rows(lm.percent(np.full(6, 12))))
    factor = 10 ** (0.1 * stats.norm.ppf(0.84))
    by_a_factor = lm.interval(Y / factor, Y * factor, 0.68)
    assert rows(by_a_factor, log_y=True) == pytest.approx(rows("dex(0.1)", log_y=True), rel=2e-3)


def test_logs_of_only_some_predictors():
    other = np.array([3.0, -1, 2, 0, 1, -2])
    table = {"a": X, "b": other, "y": Y}
    data = lm.IntrinsicScatter(table, x=["a", "b"], y="y", y_err=1, log="A", pivot=[10, -1]).spec
    assert data.data.x == pytest.approx(np.c_[np.log10(X), other])
    assert (data.data.x_titles, data.line.pivot.tolist()) == (["log10 a", "b"], [1, -1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": 1e11 * X, "x_err": 0.24, "log_x": True}, r"0\.24dex.*bars\(0\.24, 0\.24\)"),
        ({"y": 1e-14 * Y, "y_err": 0.2, "log_y": True}, r"0\.2dex"),
        ({"y_err": "80%"}, "past the limit of 50%"),
        ({"y": Y - 2.3, "y_err": "10%"}, "row 1.*percentage"),
        ({"y": Y - 3, "y_err": "0.1dex"}, "row 1.*logarithm"),
        ({"y_err": lm.interval(Y + 1, Y - 1)}, "row 1.*not between"),
        ({"y_err": "bars(1)"}, r"bars\(MINUS, PLUS\)"),
        ({"y_err": "interval(0, 99, 68)"}, "between 0 and 1"),
        ({"y_err": None, "y_var": "10%"}, "plain variances"),
        ({"log": "z"}, "no fitted column 'z'"),
        ({"upper_limit": [0, 0, 0, 0, 0, -1]}, "row 6.*=-1"),
    ],
    ids=str,
)
def test_refusals(options, message):
    with pytest.raises(lm.DataError, match=message):
        lm.IntrinsicScatter(**{"x": X, "y": Y, "y_err": 0.5} | options)


def test_an_archives_signed_bars_and_signed_flags(tmp_path, capsys):
    columns = {"x": "pl_rade", "y": "pl_bmasse", "y_err": "bars(pl_bmasseerr2, pl_bmasseerr1)"}
    table = lm.read_table(TABLES / "exo.csv")
    for marks in (
        {"upper_limit": "pl_bmasselim"},
        {"upper_limit": "pl_bmasselim=1", "lower_limit": "pl_bmasselim=-1"},
    ):
        assert lm.IntrinsicScatter(table, **columns, **marks).data.side.tolist()[-3:] == [0, -1, 1]
    options = [word for k, v in columns.items() for word in (f"--{k.replace('_', '-')}", v)]
    options += [
        "--method",
        "reference-metropolis",
        "--seed",
        "1",
        "--out",
        str(tmp_path / "a.html"),
    ]
    assert run(["scatter", str(TABLES / "exo.csv"), "--upper-limit", "pl_bmasselim", *options]) == 0
    assert "Upper limits: 1. Lower limits: 1." in capsys.readouterr().out


def test_faint_x_do_not_draw_the_population_down():
    rng = np.random.default_rng(0)
    true = 10 ** np.r_[np.full(5, 0.1), rng.uniform(0, 2, 35)]
    x = np.r_[-1.5, -1.0, -0.8, -0.5, 0.2, rng.normal(true[5:], 1.5)]
    y = rng.normal(2 * np.log10(true), 0.11)
    problem = lm.IntrinsicScatter(x=x, x_err=1.5, y=y, y_err=0.05, log_x=True)
    slope = lm.sample(problem, "reference-metropolis", draws=1000, rng=1)["posterior"]["slope"]
    assert abs(slope.mean() - 2) < 3 * slope.std()
