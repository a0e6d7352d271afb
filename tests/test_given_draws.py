"""Draws and exact answers in the forms that people have them."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from scipy import stats

import lecture_models as lm
from lecture_models.cli import run
from lecture_models.testing import assert_agrees
from studies.false_alarms import autoregressive
from studies.faults import FAULTS

FILES = Path(__file__).parent / "simulated" / "files"
NORMAL = {"x": stats.norm()}
COVARIANCE = np.array([[1, 0.8], [0.8, 4]])


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def z(rng):
    return rng.normal(size=(4, 1000))


def verdict(draws, exact):
    return lm.check_draws({"mine": draws}, exact=exact).verdict


def tidy(z):
    chain, draw = np.indices(z.shape).reshape(2, -1)
    return pd.DataFrame({"chain": chain, "draw": draw, "x": z.ravel()})


@pytest.mark.parametrize("name", ["stan_1.csv", "draws_long.csv"])
def test_the_sample_files(name):
    right, wrong = ({"theta": stats.beta(a, 9)} for a in (3, 5))
    assert (verdict(FILES / name, right), verdict(str(FILES / name), wrong)) == (
        "agree",
        "disagree",
    )


@pytest.mark.parametrize(
    "form",
    [
        tidy,
        lambda z: tidy(z).sample(frac=1, random_state=0),
        lambda z: tidy(z).rename(columns={"chain": ".chain", "draw": ".iteration"}),
        lambda z: tidy(z).melt(["chain", "draw"]),
        lambda z: tidy(z).set_index(["chain", "draw"])["x"],
        lambda z: pl.DataFrame(tidy(z).to_dict("list")),
        lambda z: [pd.DataFrame({"x": chain}) for chain in z],
        lambda z: xr.DataArray(z, dims=("chain", "draw")),
    ],
)
def test_frames_give_the_same_chains(z, form):
    np.testing.assert_array_equal(
        assert_agrees(form(z), NORMAL).runs["draws"].chains["x"].values, z
    )


def test_a_series_and_unequal_chains_lose_no_draw(z):
    uneven = np.split(z.ravel(), [300, 1900, 2800])
    for form in pd.Series(z.ravel()), uneven, {"x": uneven}:
        found = assert_agrees(form, NORMAL).runs["draws"].chains["x"].values
        np.testing.assert_array_equal(found.ravel(), z.ravel())
    assert verdict([uneven[0] + 3, *uneven[1:]], NORMAL) != "agree"


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.txt", lambda path, z: np.savetxt(path, z.ravel())),
        ("a.npy", np.save),
        ("a.npz", lambda path, z: np.savez(path, x=z)),
        ("a.csv", lambda path, z: tidy(z).to_csv(path, sep=";", decimal=",")),
        ("a.nc", lambda path, z: lm.write_draws(assert_agrees(z, NORMAL), path)),
    ],
)
def test_files_of_any_kind(tmp_path, z, name, write):
    write(tmp_path / name, z)
    assert list(assert_agrees(tmp_path / name, NORMAL).estimates) == ["x"]


@pytest.mark.parametrize(
    "draws", [None, object(), [], {}, "no-such.csv", {"x": "text"}, pd.DataFrame({"x": ["a"]})]
)
def test_anything_else_is_refused(draws):
    with pytest.raises(lm.DataError):
        verdict(draws, NORMAL)


def test_stans_vectors_are_matched_and_its_warm_up_is_dropped(tmp_path, rng):
    paths = [tmp_path / f"{chain}.csv" for chain in range(4)]
    for path in paths:
        rows = "".join(f"0,0,{a},{b}\n" for a, b in rng.normal([0, 5], 1, (1000, 2)))
        head = "# Stan\nlp__,divergent__,beta.1,beta.2\n" + "0,1,99,99\n" * 200
        path.write_text(f"{head}# Adaptation terminated\n# Step size = 1\n{rows}# Elapsed\n")
    pymc = {"beta": rng.normal([0, 5], 1, (4, 1000, 2))}
    assert_agrees(paths, reference=pymc)
    assert_agrees(pymc, reference=paths)
    assert (
        lm.check_draws({"a": paths, "b": {"beta": pymc["beta"][..., ::-1]}}).verdict == "disagree"
    )
    with pytest.raises(lm.DataError, match="counts the elements"):
        assert_agrees(paths, reference={"beta[0]": pymc["beta"][..., 0]})


@pytest.mark.parametrize(
    ("exact", "truth"),
    [
        (stats.Normal(mu=1, sigma=2), stats.norm(1, 2)),
        (stats.Mixture([stats.Uniform(a=0, b=1), stats.Uniform(a=1, b=2)]), stats.uniform(0, 2)),
        (stats.Binomial(n=10, p=0.3), stats.binom(10, 0.3)),
        (stats.rv_histogram(([1, 1], [0, 1, 2])), stats.uniform(0, 2)),
        (stats.rv_discrete(values=([0, 1], [0.7, 0.3])), stats.bernoulli(0.3)),
        (lambda x: 2 * np.log(x) + 8 * np.log1p(-x), stats.beta(3, 9)),
        (lambda x: -0.5 * np.log(x * (1 - x)), stats.beta(0.5, 0.5)),
        (lambda x: -math.log(1 + x * x), stats.cauchy()),
        (lambda x: -x if x > 5 else -math.inf, stats.expon(5)),
        (lambda x: -(((x - 1e6) / 1e-3) ** 2) / 2, stats.norm(1e6, 1e-3)),
    ],
)
def test_an_exact_answer_of_any_kind(rng, exact, truth):
    u = rng.random((4, 2000))
    found = assert_agrees(truth.ppf(u), {"x": exact}).exact["x"]
    quantiles = truth.ppf([0.01, 0.2, 0.5, 0.9])
    np.testing.assert_allclose(found.cdf(quantiles), truth.cdf(quantiles), atol=3e-4)
    assert verdict(truth.ppf(u**1.3), {"x": exact}) == "disagree"


def test_a_log_density_sees_a_mode_that_the_draws_missed(z):
    def two_modes(centre, sd):
        return lambda x: np.log(stats.norm.pdf(x) + stats.norm.pdf(x, centre, sd))

    for mode in (400, 1), (30, 0.05), (5, 0.01):
        assert verdict(z, {"x": two_modes(*mode)}) == "disagree"
    with pytest.raises(lm.DataError, match="no finite integral"):
        verdict(z, {"x": lambda x: -x})


@pytest.mark.parametrize(
    "exact",
    [
        {"x": stats.multivariate_normal([0, 0], COVARIANCE)},
        {("x[0]", "x[1]"): lambda a, b: -(4 * a * a - 1.6 * a * b + b * b) / 6.72},
        {"x": lambda x: -x @ np.linalg.solve(COVARIANCE, x) / 2},
    ],
)
def test_a_joint_answer_tests_the_correlation(rng, exact):
    right, apart = (
        rng.multivariate_normal([0, 0], c, (4, 1000)) for c in (COVARIANCE, np.diag([1, 4]))
    )
    assert assert_agrees({"x": right}, exact).estimates["x[1]"].sd == pytest.approx(2, abs=0.01)
    assert "wrongly correlated" in lm.check_draws({"mine": {"x": apart}}, exact=exact).reasons[0]


def test_any_close_pair_of_a_joint_answer_is_tested(rng):
    covariance = np.eye(11)
    covariance[9, 10] = covariance[10, 9] = 0.95
    exact = {"x": stats.multivariate_normal(cov=covariance)}
    assert_agrees(rng.multivariate_normal(np.zeros(11), covariance, (4, 1000)), exact)
    assert verdict(rng.normal(size=(4, 1000, 11)), exact) == "disagree"


def test_a_negative_count_of_a_multinomial_is_impossible(rng):
    exact, counts = {"n": stats.multinomial(10, [0.2, 0.8])}, rng.multinomial(10, [0.2, 0.8], 4000)
    assert_agrees(counts, exact)
    counts[::400, 0] = -50
    assert verdict(counts, exact) == "disagree"


def test_a_column_called_step_may_be_a_variable(z):
    mine, right = (pd.DataFrame({"x": z.ravel(), "step": z[::-1].ravel() + k}) for k in (9, 0))
    assert lm.check_draws({"mine": mine, "reference": right}).verdict == "disagree"


def test_draws_may_be_stored_with_few_digits(rng):
    draws, others = rng.normal(1215.67, 0.02, (2, 4, 1000))
    assert_agrees(draws.round(2), {"x": stats.norm(1215.67, 0.02)})
    assert_agrees(others, reference=draws.round(2))
    assert verdict(draws.round(2), {"x": stats.norm(1215.68, 0.02)}) == "disagree"
    sevenths = stats.rv_discrete(values=(np.arange(1, 4) / 7, [0.2, 0.3, 0.5]))
    assert_agrees(sevenths.ppf(rng.random((4, 1000))).round(6), {"x": sevenths})


def test_chains_with_one_seed_are_not_independent(z):
    assert "own seed" in lm.check_draws({"mine": z[[0, 0, 0, 0]]}, exact=NORMAL).reasons[0]


@pytest.mark.parametrize("exact", [{"x": lambda x, y: x}, {0: abs}, {"x": stats.vonmises(2)}])
def test_an_exact_answer_that_cannot_serve_is_refused(z, exact):
    with pytest.raises(lm.DataError, match="exact"):
        verdict(z, exact)


def test_a_dirichlet(rng):
    exact = {"w": stats.dirichlet([1, 2, 3])}
    assert_agrees(rng.dirichlet([1, 2, 3], (4, 1000)), exact)
    assert verdict(rng.dirichlet([2, 4, 6], (4, 1000)), exact) == "disagree"


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ("A die", "of the wrong shape"),
        ("Only even", "of the wrong shape"),
        ("Twenty", "impossible in 20 of its draws"),
        ("A variable left", "lacks tau"),
    ],
)
def test_new_kinds_of_fault_are_named(start, words):
    [make] = (make for name, make in FAULTS.items() if name.startswith(start))
    assert words in make(0).reasons[0]


def test_constants_are_passed_over_unless_they_differ(z):
    ones = np.ones((2, 1000))
    runs = {"a": {"x": z[:2], "one": ones}, "b": {"x": z[2:], "one": ones - 1e-16 * (z[2:] > 0)}}
    assert "constant: one" in assert_agrees(lm.check_draws(runs)).evidence
    for other in 2 * ones, z[:2, ::-1]:
        assert lm.check_draws(runs | {"b": {"x": z[2:], "one": other}}).verdict == "inconclusive"


@pytest.mark.parametrize("cut", [0, 2.9])
def test_a_value_that_often_recurs_is_no_stuck_chain(rng, cut, tmp_path):
    a, b = np.maximum(rng.normal(size=(2, 4, 1000)) - cut, 0)
    lm.write_report(assert_agrees(a, reference=b), tmp_path / "a.html")
    assert (
        lm.check_draws({"a": a, "b": np.maximum(rng.normal(1, 1, a.shape), 0)}).verdict != "agree"
    )


def test_a_run_that_has_not_mixed_is_never_accused(z, rng):
    mine = {"x": z + 1, "y": autoregressive(rng, 0.999, 1000)}
    assert verdict(mine, NORMAL) == "inconclusive"
    assert verdict({"x": z + 1}, NORMAL) == "disagree"


@pytest.mark.parametrize(("step", "words"), [(1000, "far too long"), (0.03, "far too short")])
def test_the_advice_follows_the_acceptance_rate(rng, step, words):
    x, draws = rng.normal(size=4), np.empty((4, 8000))
    for s in range(8000):
        trial = rng.normal(x, step)
        x = draws[:, s] = np.where(rng.exponential(size=4) > (trial**2 - x**2) / 2, trial, x)
    assert words in lm.check_draws({"mine": draws}, exact=NORMAL).reasons[0]


def test_the_advice_names_a_ridge(z, rng):
    slow = autoregressive(rng, 0.99, 1000)
    assert "ridge with" in lm.check_draws({"mine": {"x": slow, "y": z / 20 - slow}}).reasons[0]


def test_two_runs_of_nuts_cannot_vouch_for_each_other_if_they_diverge(z, rng):
    def verdict_at(share):
        frames = (tidy(x).assign(divergent__=rng.random(4000) < share) for x in (z, -z))
        return lm.check_draws(dict(zip("ab", frames, strict=True)))

    assert (verdict_at(0).verdict, verdict_at(0.02).verdict) == ("agree", "inconclusive")
    assert "diverged" in verdict_at(0.02).reasons[0]


def test_each_run_has_its_own_verdict(z):
    result = lm.check_draws({"right": z, "wrong": z + 1, "short": z[:, :40]}, exact=NORMAL)
    assert result.verdicts == {"right": "agree", "wrong": "disagree", "short": "inconclusive"}
    assert set(lm.check_draws({"a": z, "b": z + 1}).verdicts.values()) == {
        "disagree",
        "inconclusive",
    }


def test_a_resolution_can_be_demanded(z):
    assert_agrees(z, NORMAL, resolution=0.2)
    with pytest.raises(AssertionError, match="times as many"):
        assert_agrees(z, NORMAL, resolution=0.05)


def test_a_folder_is_marked(tmp_path, z, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "class").mkdir()
    for name, draws in {"=1.csv": z, "<b>2.csv": 2 * z, "3.csv": z[:, :30]}.items():
        tidy(draws).to_csv(folder / name)
    (folder / "4.csv").write_text("x\nsorry\n")
    assert run(["mark", "class", "--exact", "x=norm(0, scale=2/2)"]) == 3
    marks = pd.read_csv("class-marks.csv", index_col="file")["verdict"].to_dict()
    expected = "agree", "disagree", "inconclusive", "unreadable"
    assert marks == dict(zip(["'=1.csv", "<b>2.csv", "3.csv", "4.csv"], expected, strict=True))
    html = Path("class-marks.html").read_text()
    assert run(["mark", "class", "--exact", "x=norm(9, 1)"]) == 3
    assert Path("class-marks.html").read_text() == html != Path("class-marks-2.html").read_text()
    assert "&lt;b&gt;2.csv" in html
    assert "too wide" in html
    assert str(tmp_path) not in html
    assert lm.mark(folder, reference=-z).summary()["verdict"]["=1.csv"] == "agree"
    for options in ["--exact", "x=print(1)"], [], ["--exact", "x=norm()", "--table", "class/3.csv"]:
        assert run(["mark", "class", *options]) == 2
