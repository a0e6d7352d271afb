"""Factors, groups, outliers, correlated errors and selection."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lecture_models as lm
from lecture_models.cli import run
from lecture_models.testing import assert_agrees
from studies.common import simulated_line
from studies.designs import PARTS, correlated, grouped, selected, with_outliers

TABLES = Path(__file__).parents[1] / "simulated"


def by_hand(*table, **arguments):
    problem = lm.IntrinsicScatter(*table, **arguments)
    return lm.check(problem, methods="reference-metropolis", draws=1000, rng=1)


def a_draw(problem):
    """One draw, as numbers, and our log likelihood there."""
    draws = lm.sample(problem, "reference-metropolis", draws=1, chains=1, rng=1)["posterior"]
    point = {name: values.to_numpy()[0] for name, values in draws.items()}
    return {name: np.squeeze(value) for name, value in point.items()}, problem.log_likelihood(
        point
    )[0]


def test_text_and_categoricals_are_factors():
    table = lm.read_table(TABLES / "cat.csv")
    result = assert_agrees(
        lm.check(lm.IntrinsicScatter(table, x="status", y="yi", y_err="sei"), rng=1)
    )
    assert result.estimates["slope[status=unpublished]"].median == pytest.approx(-0.40, abs=0.01)
    means = result.predict()["line"]
    assert means["unpublished"] - means["published"] == pytest.approx(-0.40, abs=0.02)

    table["dose"] = pd.Categorical([2, 1, 3, 1, 2, 3, 3], categories=[3, 1, 2])
    assert lm.IntrinsicScatter(table, x="dose", y="yi", y_err="sei").data.x_names == (
        "dose=1",
        "dose=2",
    )
    table["dose"] = table["dose"].astype(int)
    assert lm.IntrinsicScatter(table, x="dose", y="yi", y_err="sei").data.x_names == ("dose",)
    assert len(lm.IntrinsicScatter(table, factor="dose", y="yi", y_err="sei").data.x_names) == 2


def test_a_factor_of_many_levels_matches_least_squares():
    columns = grouped(np.random.default_rng(1), 600, role="factor")
    result = assert_agrees(by_hand(**columns, scatter_prior=0.3))
    design = np.c_[np.ones(600), columns["x"], np.eye(120)[columns["factor"]][:, 1:]]
    weighted = design.T / (0.09 + columns["y_err"] ** 2)
    covariance = np.linalg.inv(weighted @ design)
    best, sds = covariance @ weighted @ columns["y"], np.sqrt(covariance.diagonal())
    for label, j in ("slope[x]", 1), ("slope[factor=1]", 2), ("slope[factor=119]", 120):
        found = result.estimates[label]
        # 4,000 draws give a mean to 0.03 sd. The prior on the height moves it as much again.
        assert (found.mean, found.sd) == pytest.approx((best[j], sds[j]), abs=0.15 * sds[j])
    at = result.predict({"x": 0, "factor": [0, 119]})["line"].to_numpy()
    assert at[1] - at[0] == pytest.approx(best[120], abs=0.15 * sds[120])


@pytest.mark.parametrize("x_err", [0, 0.3])
def test_a_groups_likelihood_is_the_multivariate_normals(x_err):
    columns = grouped(np.random.default_rng(1), 20, x_err=x_err)
    columns |= {"x_err": x_err} if x_err else {}
    v, ours = a_draw(lm.IntrinsicScatter(**columns))
    same, eye = columns["group"] == columns["group"][:, np.newaxis], np.eye(20)

    def expected(same):
        of_y = (
            v["scatter"] ** 2 * eye
            + np.diag(columns["y_err"] ** 2)
            + v["group_scatter"] ** 2 * same
        )
        if not x_err:
            return stats.multivariate_normal.logpdf(
                columns["y"], v["intercept"] + v["slope"] * columns["x"], of_y
            )
        true = v["x_sd"] ** 2 * eye + v["x_group_sd"] ** 2 * same
        joint = np.block(
            [
                [true + x_err**2 * eye, v["slope"] * true],
                [v["slope"] * true, v["slope"] ** 2 * true + of_y],
            ]
        )
        mean = np.repeat([v["x_mean"], v["intercept"] + v["slope"] * v["x_mean"]], 20)
        return stats.multivariate_normal.logpdf(np.r_[columns["x"], columns["y"]], mean, joint)

    assert ours == pytest.approx(expected(same), abs=1e-8)
    assert ours != pytest.approx(expected(eye), abs=0.1)


def test_a_groups_limits_share_its_offset():
    columns = grouped(np.random.default_rng(1), 20, limits=True)
    v, ours = a_draw(lm.IntrinsicScatter(**columns))
    u = np.linspace(-9, 9, 6001)[:, np.newaxis]
    y = stats.norm(
        v["intercept"] + v["slope"] * columns["x"] + v["group_scatter"] * u,
        np.hypot(v["scatter"], columns["y_err"]),
    )
    each = np.where(columns["upper_limit"], y.cdf(columns["y"]), y.pdf(columns["y"]))
    weight = stats.norm.pdf(u[:, 0]) / stats.norm.pdf(u).sum()
    by_group = [weight @ each[:, columns["group"] == g].prod(axis=1) for g in range(4)]
    assert ours == pytest.approx(np.log(by_group).sum(), abs=2e-3)
    assert ours != pytest.approx(np.log(weight @ each).sum(), abs=0.1)


def test_the_offsets_of_groups_are_calibrated():
    rng = np.random.default_rng(1)
    offsets, member = rng.normal(0, 0.5, 500), np.arange(1500) % 500
    result = by_hand(y=rng.normal(offsets[member], 0.5), y_err=0.4, group=member)
    rows = result.rows()[:500]
    z = (rows["offset"] - offsets) / rows["offset_sd"]
    assert rows["group"].tolist() == list(map(str, range(500)))
    # The error of the overall mean is common to all, and is about twice the sampling error.
    assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=4 * np.sqrt(4 / 500))
    assert "200 largest of 500" in list(result.account.tables)[-1]


def test_thousands_of_groups_become_a_weighted_subset():
    result = by_hand(**grouped(np.random.default_rng(1), 12_000))
    assert "subset" in result.shortcut.description
    assert result.shortcut.passed
    assert result.estimates["group_scatter"].median == pytest.approx(0.5, abs=0.04)


def test_clustered_studies_widen_the_mean():
    columns = {"table": lm.read_table(TABLES / "clustered.csv"), "y": "yi", "y_err": "sei"}
    result = assert_agrees(lm.check(lm.IntrinsicScatter(**columns, group="study"), rng=1))
    assert (
        result.estimates["intercept"].q2_5
        < 0
        < lm.IntrinsicScatter(**columns).exact()["intercept"].ppf(0.025)
    )
    assert r"\sigma_u" in result.account.latex


def test_hoggs_outliers():
    problem = lm.IntrinsicScatter(
        lm.load_example("hogg2010"), x="x", y="y", y_err="y_err", outliers=True
    )
    result = assert_agrees(lm.check(problem, rng=1))
    slope = result.estimates["slope[x]"]
    assert (slope.median, slope.spread) == pytest.approx((2.25, 0.16), abs=0.02)
    assert np.flatnonzero(result.rows()["p_outlier"] > 0.9).tolist() == [1, 2, 3]


def test_the_probability_of_an_outlier_is_the_mixtures():
    columns = with_outliers(np.random.default_rng(1), 40)
    result = by_hand(**columns)
    v, back = result.draws["posterior"].to_dataset().squeeze(), result.problem.spec.outliers
    x, y, errors = (columns[name][:, np.newaxis, np.newaxis] for name in ("x", "y", "y_err"))
    f, intercept, slope, scatter = (
        v[k].to_numpy() for k in ("outlier_fraction", "intercept", "slope", "scatter")
    )
    off = f * stats.norm.pdf(y, back.centre, np.hypot(back.sd, errors))
    on = (1 - f) * stats.norm.pdf(y, intercept + slope * x, np.hypot(scatter, errors))
    assert result.rows()["p_outlier"].to_numpy() == pytest.approx(
        (off / (on + off)).mean(axis=(1, 2)), abs=0.02
    )


def test_correlated_errors_are_the_multivariate_normals():
    columns = correlated(np.random.default_rng(1), 20)
    problem = lm.IntrinsicScatter(**columns)
    v, ours = a_draw(problem)
    lower = np.diag(v["x_sd"])
    lower[1, 0] = v["x_tilt"] * problem.spec.population.spread[1]
    true = np.vstack([np.eye(2), v["slope"]]) @ lower
    mean = np.r_[v["x_mean"], v["intercept"] + v["slope"] @ v["x_mean"]]

    def expected(errors):
        covariance = true @ true.T + 0.09 * np.array(errors) + np.diag([0, 0, v["scatter"] ** 2])
        return stats.multivariate_normal.logpdf(
            np.c_[columns["x"], columns["y"]], mean, covariance
        ).sum()

    assert ours == pytest.approx(expected([[1, 0.4, -0.7], [0.4, 1, 0], [-0.7, 0, 1]]))
    assert ours != pytest.approx(expected([[1, 0.4, 0], [0.4, 1, -0.7], [0, -0.7, 1]]), abs=0.1)


@pytest.mark.parametrize("x_err", [0, 0.3])
def test_selection_divides_by_the_chance_of_passing(x_err):
    columns = selected(np.random.default_rng(1), 20, x_err=x_err)
    v, ours = a_draw(lm.IntrinsicScatter(**columns, components=1 if x_err else None))
    true, of_x = columns["x"][np.newaxis], 1.0
    if x_err:
        true = np.linspace(-3, 8, 11_001)[:, np.newaxis]
        of_x = (
            1e-3
            * stats.norm.pdf(true, v["x_mean"], v["x_sd"])
            * stats.norm.pdf(columns["x"], true, columns["x_err"])
        )
    y = stats.norm(v["intercept"] + v["slope"] * true, np.hypot(v["scatter"], columns["y_err"]))
    passed = np.exp(y.logpdf(columns["y"]) - y.logsf(columns["selected_above"]))
    assert ours == pytest.approx(np.log((of_x * passed).sum(axis=0)).sum(), abs=5e-3)
    assert ours != pytest.approx(np.log((of_x * y.pdf(columns["y"])).sum(axis=0)).sum(), abs=1)


def test_selection_below_mirrors_selection_above_and_removes_its_bias():
    columns = selected(np.random.default_rng(1), 1000)
    threshold = columns.pop("selected_above")
    above = by_hand(**columns, selected_above=threshold)
    below = by_hand(**columns | {"y": -columns["y"]}, selected_below=-threshold).estimates[
        "slope[x]"
    ]
    slope, ignored = above.estimates["slope[x]"], lm.IntrinsicScatter(**columns).exact()["slope[x]"]
    assert below.median == pytest.approx(-slope.median, abs=0.02 * slope.sd)
    assert abs(slope.median - 1) < 3.5 * slope.sd < 1 - ignored.mean()
    assert above.rows()["outlying"].sum() <= 1


@pytest.mark.parametrize("correlation", [None, 0.5])
def test_skewed_x_within_groups_leaves_no_bias_beside_limits(correlation):
    rng, rows, group = np.random.default_rng(1), 2500, np.arange(2500) // 5
    true = rng.exponential(size=rows) + rng.normal(0, 0.3, 500)[group]
    u, v = rng.normal(size=(2, rows))
    error = 0.2 * ((correlation or 0) * u + np.sqrt(1 - (correlation or 0) ** 2) * v)
    y = rng.normal(true + rng.normal(0, 0.3, 500)[group], 0.2) + error
    columns = {"x": true + 0.4 * u, "y": np.maximum(y, 0.7), "upper_limit": y < 0.7}
    columns |= {"x_err": 0.4, "y_err": 0.2, "xy_corr": correlation, "group": group}

    def misses(components):
        problem = lm.IntrinsicScatter(**columns, components=components)
        slope = lm.sample(problem, "reference-metropolis", draws=200, tune=200, chains=2, rng=1)
        slope = slope["posterior"]["slope"]
        return abs(slope.mean() - 1) / slope.std()

    assert misses(None) < 2.5 < misses(1)


def test_the_correlation_and_the_perpendicular_scatter():
    result = by_hand(
        **simulated_line(np.random.default_rng(1), 2000, slope=2, scatter=1, x_err=0.5)
    )
    facts = {fact.key: fact.value for fact in result.account.facts}
    assert facts["correlation"] == pytest.approx(2 / np.sqrt(5), abs=0.03)
    assert facts["perpendicular_scatter"] == pytest.approx(1 / np.sqrt(5), abs=0.07)


@pytest.mark.parametrize("name", PARTS)
def test_each_part_has_its_outputs(name):
    problem = lm.IntrinsicScatter(**PARTS[name](np.random.default_rng(1), 30))
    draws = lm.sample(problem, "reference-metropolis", draws=500, rng=1)
    rows = problem.rows(draws).select_dtypes("number")
    assert len(rows) == 30
    assert np.isfinite(rows.to_numpy()).all()
    assert 0.5 < rows["z"].std() < 1.6
    at = problem.predict(draws, [3] * problem.data.numeric).iloc[0]
    assert at["new_q2_5"] < at["line_q2_5"] < at["line"] < at["line_q97_5"] < at["new_q97_5"]


X = np.arange(1.0, 9)
PAIRS = list("aabbccdd")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": PAIRS, "outliers": True}, "groups and outliers"),
        ({"group": PAIRS, "selected_above": 0}, "groups and selection"),
        ({"outliers": True, "selected_above": 0}, "outliers and selection"),
        ({"upper_limit": X < 2, "selected_above": 0}, "limits and selection"),
        ({"x_err": 0.1, "xy_corr": 0.5, "selected_above": 0}, "selection and correlated"),
        ({"selected_above": 0, "selected_below": 99}, "Give one"),
        ({"selected_above": 2}, "row 1.*below its threshold"),
        ({"group": PAIRS, "x": [X, X**2], "x_err": [0.1, 0.1]}, "one predictor"),
        ({"group": PAIRS, "log_y": True, "y_err": 2}, "nearly normal"),
        ({"group": list("abcdefgh")}, "as label"),
        ({"group": list("aaaaaaaa")}, "'a' in every row"),
        ({"factor": list("aAbbccdd")}, "'[aA]' and '[aA]'"),
        ({"x": ["1", "2", "three", "4", "5", "6", "7", "8"]}, "row 3"),
        ({"outliers": True, "slope_prior": "flat"}, "improper"),
        ({"err_corr": ("x", "y", 0.5)}, "x_err"),
        ({"x_err": 0.1, "err_corr": ("x", "z", 0.5)}, "no fitted column 'z'"),
        ({"x_err": 0.1, "xy_corr": 0.1, "err_corr": ("y", "x", 0.5)}, "twice"),
        (
            {
                "x": [X, X**2],
                "x_err": [0.1, 0.1],
                "err_corr": [("x1", "y", 0.9), ("x2", "y", np.where(X == 4, 0.9, 0.1))],
            },
            "row 4 cannot all hold",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(options, message):
    with pytest.raises(lm.DataError, match=message):
        lm.IntrinsicScatter(**{"x": X, "y": X + np.sin(9 * X), "y_err": 0.3} | options)


def test_a_factor_has_a_limit_on_its_levels():
    with pytest.raises(lm.DataError, match=r"201 levels.*as a group"):
        lm.IntrinsicScatter(y=np.arange(603), y_err=1, factor=np.arange(603) % 201)


def test_the_parts_on_the_command_line(tmp_path):
    table = Path(__file__).parents[2] / "data" / "hogg2010.csv"
    options = "--x x --x-err x_err --y y --y-err y_err --err-corr x y -0.3 --outliers"
    rest = f"--method reference-metropolis --method pymc-slice --out {tmp_path / 'a.html'}"
    rest += f" --seed 1 --rows {tmp_path / 'a.csv'}"
    assert run(["scatter", str(table), *options.split(), *rest.split()]) == 0
    assert "--err-corr x y -0.3" in (tmp_path / "a.html").read_text()
    assert "p_outlier" in pd.read_csv(tmp_path / "a.csv")
