"""Trials to come, and arms. Every table here is invented or simulated."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from scipy.special import betaln, logsumexp

import lecture_models as lm
from lecture_models.cli import run
from lecture_models.models.beta_bernoulli.exact import chance_of_highest
from lecture_models.models.beta_bernoulli.future import Forecast
from lecture_models.report.presentation import presented
from lecture_models.testing import assert_agrees
from tests.test_paper import NAMES, compiles  # noqa: F401

QUICK = "reference-inverse-cdf"
TRIAL = {"successes": [0, 5, 14], "trials": [40, 38, 41], "group": ["a", "b", "c"]}
DRAWS = 400_000


def fit(*table, **arguments):
    return lm.check(lm.BetaBernoulli(*table, **arguments), methods=QUICK, rng=1)


def derived(result):
    return {fact.key: fact.value for fact in result.account.facts}


def is_share(events, probability):
    """Within four Monte Carlo errors."""
    error = np.sqrt(probability * (1 - probability) / len(events))
    return abs(np.mean(events) - probability) <= 4 * error + 1 / len(events)


def simulated_rates(problem):
    yes, no = problem.posterior_shapes
    return np.random.default_rng(1).beta(yes, no, (DRAWS, len(yes)))


def test_an_interim_analysis_from_one_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("responded,patients\n16,23\n")
    options = "--successes responded --trials patients --a 0.6 --b 0.4 --future 17 --target 28"
    assert run(f"bernoulli t.csv {options} --json t.json --level 0.9 --method {QUICK}".split()) == 0
    assert "Beta-Binomial(17, 16.6, 7.4)" in capsys.readouterr().out
    found, known = json.loads(Path("t.json").read_text())["derived"], stats.betabinom(17, 16.6, 7.4)
    assert found["future_mean"] == pytest.approx(known.mean())
    assert found["future_interval"] == list(known.interval(0.95))
    assert found["p_target"] == pytest.approx(known.sf(11))

    rng = np.random.default_rng(1)
    assert is_share(16 + rng.binomial(17, rng.beta(16.6, 7.4, DRAWS)) >= 28, found["p_target"])
    assert not is_share(16 + rng.binomial(17, 16.6 / 24, DRAWS) >= 28, found["p_target"])


def test_the_predictive_is_a_probability_or_a_distribution():
    problem = lm.BetaBernoulli(successes=16, trials=23, a=0.6, b=0.4)
    assert problem.posterior_predictive(17).args == pytest.approx((17, 16.6, 7.4))
    assert problem.posterior_predictive(1).pmf(1) == pytest.approx(problem.posterior_predictive())
    arms = lm.BetaBernoulli(**TRIAL)
    assert arms.posterior_predictive(9, arm="b").args == (9, 6, 34)
    for model, arguments in (arms, {}), (problem, {"arm": "b"}), (problem, {"m": 2.5}):
        with pytest.raises(lm.DataError):
            model.posterior_predictive(**arguments)


@pytest.mark.parametrize(
    ("target", "chance", "words"),
    [(3, 1, "reached already"), (4, 6 / 7, "0.86"), (5, 10 / 21, "0.48"), (6, 0, "out of reach")],
)
def test_the_ends_of_a_target(target, chance, words):
    result = fit(successes=3, trials=4, future=2, target=target)
    assert derived(result)["p_target"] == pytest.approx(chance)
    assert words in repr(result)
    lm.plot(result, Figure().subplots(), figure="future")


def test_a_long_future_tends_to_the_rate_and_a_long_past_to_the_binomial():
    ends = np.divide(Forecast.of(10**6, 17, 8, None).interval(0.95), 10**6)
    assert ends == pytest.approx(stats.beta.interval(0.95, 17, 8), abs=2e-5)
    known = stats.binom.pmf(np.arange(21), 20, 0.3)
    assert Forecast.of(20, 3e11, 7e11, None).mass == pytest.approx(known, rel=1e-8)
    assert Forecast.of(20, 30, 70, None).mass != pytest.approx(known, rel=1e-2)


def test_the_plain_model_has_only_its_own_labels():
    result = fit(y=[1, 0, 1])
    assert list(result.estimates) == ["mu"]
    keys = "successes posterior_predictive prior_predictive log_marginal_likelihood"
    assert list(derived(result)) == keys.split()


def test_two_flat_rates_have_closed_forms():
    exact = lm.BetaBernoulli(successes=[0, 0], trials=0, group=["a", "b"]).exact()
    q = np.linspace(0.01, 0.99, 50)
    difference, ratio = stats.triang(0.5, -1, 2).ppf(q), np.where(q < 0.5, 2 * q, 0.5 / (1 - q))
    assert exact["difference[b]"].cdf(difference) == pytest.approx(q, abs=1e-3)
    assert exact["ratio[b]"].cdf(ratio) == pytest.approx(q, abs=1e-3)
    assert exact["difference[b]"].cdf(1.02 * difference) != pytest.approx(q, abs=1e-3)
    assert exact["ratio[b]"].mean() == np.inf


@pytest.mark.parametrize(
    ("successes", "trials", "shape"),
    [
        ([4, 17], [40, 41], 1),
        ([0, 0], [10, 300], 0.5),
        ([0, 0], [10, 30], 0.1),
        ([10, 0], [10, 7], 0.1),
        ([10, 30], [10, 30], 0.1),
        ([2, 3e11], [5, 1e12], 1),
        ([3e11, 2], [1e12, 5], 1),
        ([3e11, 3e11 + 1e6], [1e12, 1e12], 1),
    ],
)
def test_quadrature_matches_simulation(successes, trials, shape):
    problem = lm.BetaBernoulli(successes=successes, trials=trials, group=[0, 1], a=shape, b=shape)
    exact, (baseline, rate) = problem.exact(), simulated_rates(problem).T
    for label, draws in ("difference[1]", rate - baseline), ("ratio[1]", rate / baseline):
        for q in 0.025, 0.16, 0.7, 0.975:
            assert is_share(draws <= exact[label].ppf(q), q), (label, q)
    assert not is_share(baseline - rate <= exact["difference[1]"].ppf(0.7), 0.7)


def test_the_moments_of_a_ratio():
    problem = lm.BetaBernoulli(successes=[12, 17], trials=40, group=[0, 1])
    ratio, (baseline, rate) = problem.exact()["ratio[1]"], simulated_rates(problem).T
    for values, mean in (
        (rate / baseline, ratio.mean()),
        (
            (rate / baseline - ratio.mean()) ** 2,
            ratio.std() ** 2,
        ),
    ):
        assert values.mean() == pytest.approx(mean, abs=4 * values.std() / DRAWS**0.5)
    assert ratio.mean() != pytest.approx(rate.mean() / baseline.mean(), rel=0.02)


def test_the_highest_and_the_lowest_arm():
    result = fit(successes=[0, 3, 300, 1], trials=[4, 12, 1000, 2], group=list("abcd"), a=0.5)
    found, rates = derived(result), simulated_rates(result.problem)
    for i, arm in enumerate("abcd"):
        assert is_share(rates.argmax(axis=1) == i, found[f"p_highest[{arm}]"])
        assert is_share(rates.argmin(axis=1) == i, found[f"p_lowest[{arm}]"])
        assert not is_share(rates.argmin(axis=1) == i, found[f"p_highest[{arm}]"])
    assert is_share(rates[:, 1] > rates[:, 0], found["p_above_baseline[b]"])
    powers = np.array([1.0, 2, 5])  # with F = x^power, the chances are in the ratio of the powers
    assert chance_of_highest(powers, np.ones(3)) == pytest.approx(powers / 8, abs=1e-4)


@pytest.mark.parametrize(
    "arguments",
    [
        TRIAL | {"a": 0.5, "b": 0.5},
        {"y": np.arange(30) % 4 == 0, "group": np.arange(30) % 3},
        {"y": np.arange(50_000) % 7 == 0, "group": np.arange(50_000) % 3},
    ],
    ids=["counts", "outcomes", "large"],
)
def test_all_answers_agree_on_arms(arguments):
    result = lm.check(lm.BetaBernoulli(**arguments), rng=1)
    assert_agrees(result)
    assert all(run.chains.keys() == result.exact.keys() for run in result.runs.values())
    assert len(result.exact) == 7


@pytest.mark.parametrize("name", ["difference", "ratio"])
def test_a_contrast_with_the_wrong_arm_disagrees(name):
    problem = lm.BetaBernoulli(**TRIAL)
    draws = lm.sample(problem, QUICK, rng=1)["posterior"].to_dataset()
    draws[name].values = draws[name].values[..., ::-1]
    assert lm.check_draws({"wrong": draws}, exact=problem.exact()).verdict == "disagree"


def test_calibration_with_arms():
    def pooled(problem, settings, rng):
        yes, no = np.add(problem.data.totals, 1)
        return {"mu": rng.beta(yes, no, (settings.chains, settings.draws, 3))}

    problem = lm.BetaBernoulli(**TRIAL)
    right = lm.calibrate(problem, QUICK, replicates=60, rng=1)
    assert right.verdict == "agree"
    assert {"mu[a]", "ratio[c]", "log likelihood"} <= set(right.summary().index)
    assert lm.calibrate(problem, pooled, replicates=60, rng=1).verdict == "disagree"


def test_the_baseline_and_the_reading_of_arms():
    table = pd.DataFrame({"y": [1, 0, 1, 1, 0], "dose": [10, 2, None, 0, 10]})
    problem = lm.BetaBernoulli(table, y="y", group="dose")
    assert problem.data.arms == ("0", "2", "10")
    assert "row 3 in 'dose'" in problem.data.notes[0]
    for baseline in 10, "10", 10.0:
        data = replace(problem, baseline=baseline).data
        assert data.arms == ("10", "0", "2")
        assert np.array(data.arm_totals).tolist() == [[1, 1, 0], [1, 0, 1]]


def test_arms_have_separate_evidence_futures_and_replicates():
    result = fit(**TRIAL, future=30, target=20)
    alone = [
        fit(successes=k, trials=n, future=30, target=20) for k, n in [(0, 40), (5, 38), (14, 41)]
    ]
    found, each = derived(result), [derived(one) for one in alone]
    assert [found[f"p_target[{arm}]"] for arm in "abc"] == [one["p_target"] for one in each]
    key = "log_marginal_likelihood"
    assert found[key] == pytest.approx(sum(one[key] for one in each))
    _, replicates = result.problem.replicate({"mu": np.array([[0, 1, 0]])}, np.random.default_rng())
    assert replicates.tolist() == [[0, 38, 0]]


def test_many_arms_have_a_table():
    result = fit(successes=np.arange(12), trials=20, group=np.arange(12))
    estimates, others = result.account.tables.values()
    assert (estimates.loc["0", "ratio"], others.loc["11", "Count of successes"]) == (
        "–",
        "11 of 20",
    )
    assert sum(derived(result)[f"p_highest[{arm}]"] for arm in range(12)) == pytest.approx(1)
    assert not fit(**TRIAL).account.tables


def test_rates_are_checked_within_arms():
    alike = {"successes": [10, 12, 100, 96], "trials": 200}
    assert fit(**alike).suits is False
    assert fit(**alike, group=list("aabb")).suits is True
    assert fit(**alike, group=list("abcd")).suits is None
    result = fit(**alike, group=list("abab"))
    assert result.suits is False
    assert "factor=..." in result.misfits[0].message

    rng = np.random.default_rng(1)
    means, spread = rng.random((2, DRAWS)), rng.random(DRAWS)
    rows = list(zip([10, 12, 100, 96], means[[0, 1, 0, 1]], strict=True))
    weight = spread**-2 - 1
    own = sum(stats.betabinom.logpmf(k, 200, mu * weight, (1 - mu) * weight) for k, mu in rows)
    shared = betaln(111, 291) + betaln(109, 293)
    shared -= sum(np.log(201) + betaln(k + 1, 201 - k) for k, _ in rows)
    weights = np.exp(own - logsumexp(own))
    error, [richer] = np.sqrt(weights @ weights), result.scrutiny.fits
    expected = logsumexp(own) - np.log(DRAWS) - shared
    assert richer.log_bayes_factor == pytest.approx(expected, abs=4 * error)
    mu = richer.estimates["mu[b]"]
    assert mu.mean == pytest.approx(weights @ means[1], abs=4 * error * mu.sd)
    sd = np.sqrt(np.cov(means[1] - means[0], aweights=weights))
    assert richer.estimates["difference[b]"].sd == pytest.approx(sd, rel=0.05)  # of 4,000 draws
    assert result.estimates["difference[b]"].sd < sd / 2


def test_the_advice_is_a_command_with_the_users_names(tmp_path):
    path = tmp_path / "my sites.csv"
    path.write_text("it's $ill,-n\n10,200\n100,200\n50,200\n")
    table = lm.read_table(path)
    [misfit] = fit(table, successes="it's $ill", trials="-n").misfits
    assert shlex.split(misfit.message.partition("run: ")[2]) == [
        *["lecture-models", "meta", "my sites.csv", "--measure", "PLO"],
        *["--xi", "it's $ill", "--ni=-n"],
    ]
    assert """lm.MetaAnalysis(table, measure='PLO', xi="it's $ill", ni='-n')""" in misfit.message


@pytest.mark.parametrize("name", NAMES, ids=["specials", "Greek and accents", "other scripts"])
@pytest.mark.parametrize("has_arms", [False, True])
def test_the_text_for_a_paper_compiles(name, has_arms, compiles):  # noqa: F811
    table = {f"{name} y": [10, 100, 0, 90], "n": [200] * 4, name: [name, name, "b_2", "b_2"]}
    options = {"group": name if has_arms else None, "future": 20, "target": 120}
    result = fit(table, successes=f"{name} y", trials="n", **options)
    assert "DOES NOT SUIT" in result.account.methods_text
    assert compiles(result.account.latex, result.account.methods_text)
    assert not compiles(name)
    for picture in result.account.pictures:
        lm.plot(result, Figure().subplots(), figure=picture.name)


def test_the_text_for_a_paper_has_the_names_and_the_level():
    result = fit({"cured": [16], "n": [23]}, successes="cured", trials="n", future=17, target=28)
    account = presented(result, level=0.9).account
    assert account.latex.startswith(r"$P(\textrm{cured}) = ")
    assert r"90\%" in account.latex
    low, high = stats.betabinom.interval(0.9, 17, 17, 8)
    assert f"is {low:.0f} to {high:.0f}." in account.methods_text
    assert f"is {low:.0f} to {high:.0f}." not in result.account.methods_text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"future": 0}, "whole number"),
        ({"future": 2.5}, "whole number"),
        ({"future": 10**6 + 1}, "limit of 1,000,000"),
        ({"target": 3}, "Give future too"),
        ({"future": 3, "target": -1}, "whole number"),
        ({"baseline": "a"}, "as group too"),
        ({"group": ["a", "b"], "baseline": "c"}, "Give one of 'a', 'b'"),
        ({"group": ["a", "A"]}, "differ only in case"),
        ({"group": ["a", "a"]}, "in every row"),
        ({"group": ["a", "b", "c"]}, "same length"),
        ({"group": ["a", "b"], "a": 0.001}, "Arm 'b' has no successes"),
        ({"group": ["a", "b"], "b": 0.001}, "Arm 'a' has no failures"),
        ({"y": [1] * 51, "group": np.arange(51)}, "limit of 50"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(lm.DataError, match=message):
        lm.BetaBernoulli(**{"y": [1, 0]} | arguments)
