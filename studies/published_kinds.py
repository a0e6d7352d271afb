"""The default `check` on the kinds of model that posteriordb holds. All the data are simulated."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import expit

import lecture_models as lm
from studies.common import print_table

type Rng = np.random.Generator
type Kind = Callable[[Rng], dict[str, float]]
"""Adds its variables to the open model, and returns the truth for some labels."""

KINDS: dict[str, Kind] = {}


def kind(name: str) -> Callable[[Kind], Kind]:
    return lambda define: KINDS.setdefault(name, define)


def built(name: str, seed: int = 0) -> tuple[pm.Model, dict[str, float]]:
    with pm.Model() as model:
        return model, KINDS[name](np.random.default_rng(seed))


@kind("Income on height, flat priors")
def _(rng: Rng) -> dict[str, float]:
    height = rng.normal(67, 3.8, 1200)
    mean = pm.Flat("a") + pm.Flat("b") * height
    pm.Normal("y", mean, pm.HalfFlat("sd"), observed=rng.normal(1300 * height - 6e4, 19_000))
    return {"a": -6e4, "b": 1300, "sd": 19_000}


@kind("A trend on calendar years")
def _(rng: Rng) -> dict[str, float]:
    year = np.arange(1990.0, 2020)
    mean = pm.Normal("a", 0, 1000) + pm.Normal("b", 0, 10) * year
    pm.Normal("y", mean, pm.HalfNormal("sd", 5), observed=rng.normal(0.03 * year - 50, 0.2))
    return {"a": -50, "b": 0.03, "sd": 0.2}


@kind("Twenty uncentred predictors")
def _(rng: Rng) -> dict[str, float]:
    x = rng.normal(10, 1, (400, 20)) * np.geomspace(0.01, 100, 20)
    mean = pm.Normal("a", 0, 100) + x @ pm.Normal("b", 0, 100, shape=20)
    pm.Normal("y", mean, pm.HalfNormal("sd", 10), observed=rng.normal(3 + 0.5 * x[:, 10], 2))
    return {"a": 3, "b[10]": 0.5, "sd": 2}


@kind("Logistic, with an interaction")
def _(rng: Rng) -> dict[str, float]:
    metres, dose = rng.gamma(2, 25, 800), rng.gamma(3, 0.5, 800)
    x = np.c_[np.ones(800), metres, dose, metres * dose]
    outcomes = rng.random(800) < expit(x @ [0, -0.01, 0.5, 0])
    pm.Bernoulli("y", logit_p=x @ pm.Flat("b", shape=4), observed=outcomes)
    return {"b[1]": -0.01, "b[2]": 0.5}


@kind("Negative binomial counts")
def _(rng: Rng) -> dict[str, float]:
    age = rng.uniform(20, 70, 200)
    counts = rng.negative_binomial(3, 3 / (3 + np.exp(0.04 * age)))
    mean = pt.exp(pm.Normal("a", 0, 5) + pm.Normal("b", 0, 1) * age)
    pm.NegativeBinomial("y", mu=mean, alpha=pm.Gamma("shape", 2, 0.2), observed=counts)
    return {"b": 0.04, "shape": 3}


@kind("A growth curve, with Student-t noise")
def _(rng: Rng) -> dict[str, float]:
    age = np.linspace(1, 30, 40)
    curve = pm.Normal("top", 0, 10) - pm.HalfNormal("gap", 10) * pm.Beta("rate", 2, 2) ** age
    lengths = 2.7 - 0.87**age + 0.08 * rng.standard_t(4, 40)
    pm.StudentT("y", nu=4, mu=curve, sigma=pm.HalfNormal("sd"), observed=lengths)
    return {"top": 2.7, "rate": 0.87}


def _levels(rng: Rng, groups: int, rows: int, *, centred: bool) -> dict[str, float]:
    group, floor = rng.integers(0, groups, rows), rng.integers(0, 2, rows)
    y = rng.normal(rng.normal(1.5, 0.35, groups)[group] - 0.7 * floor, 0.75)
    mu, tau = pm.Normal("mu", 0, 10), pm.HalfNormal("tau")
    if centred:
        level = pm.Normal("level", mu, tau, shape=groups)
    else:
        level = mu + tau * pm.Normal("z", shape=groups)
    pm.Normal("y", level[group] + pm.Normal("b", 0, 10) * floor, pm.HalfNormal("sd"), observed=y)
    return {"mu": 1.5, "tau": 0.35, "b": -0.7}


kind("Hierarchical, 85 groups, non-centred")(lambda rng: _levels(rng, 85, 900, centred=False))
kind("Hierarchical, 12 groups, centred")(lambda rng: _levels(rng, 12, 900, centred=True))


@kind("An ordered mixture of two normals")
def _(rng: Rng) -> dict[str, float]:
    y = rng.normal(np.where(rng.random(300) < 0.35, -2.5, 2.5))
    ordered = pm.distributions.transforms.ordered
    mu = pm.Normal("mu", 0, 3, shape=2, transform=ordered, initval=[-1, 1])
    sd = pm.LogNormal("sd", shape=2)
    pm.NormalMixture("y", pm.Dirichlet("w", [2, 2]), mu, sd, observed=y)
    return {"mu[0]": -2.5, "mu[1]": 2.5, "w[0]": 0.35}


@kind("A Gaussian process")
def _(rng: Rng) -> dict[str, float]:
    x = np.linspace(-10, 10, 20)
    kernel = np.exp(-(np.subtract.outer(x, x) ** 2) / 18)
    y = rng.multivariate_normal(np.zeros(20), 4 * kernel + 0.25 * np.eye(20))
    covariance = pm.HalfNormal("size", 3) ** 2 * pm.gp.cov.ExpQuad(1, pm.Gamma("length", 9, 3))
    process = pm.gp.Marginal(cov_func=covariance)
    process.marginal_likelihood("y", x[:, np.newaxis], y, sigma=pm.HalfNormal("noise"))
    return {"length": 3, "noise": 0.5}


@kind("Autoregressive, of order 2")
def _(rng: Rng) -> dict[str, float]:
    y = [20.0, 20.0]
    for shock in rng.normal(0, 0.5, 200):
        y.append(4 + 1.1 * y[-1] - 0.3 * y[-2] + shock)
    rho, first = pm.Normal("rho", 0, 10, shape=3), pm.Normal.dist(20, 5, shape=2)
    pm.AR("y", rho, pm.HalfCauchy("sd", 2.5), constant=True, init_dist=first, observed=np.array(y))
    return {"rho[1]": 1.1, "rho[2]": -0.3, "sd": 0.5}


@kind("A covariance with an LKJ prior")
def _(rng: Rng) -> dict[str, float]:
    y = rng.multivariate_normal([10, -5], [[4, 1.2], [1.2, 1]], 80)
    factor, *_ = pm.LKJCholeskyCov("c", n=2, eta=2, sd_dist=pm.Exponential.dist(0.5, shape=2))
    pm.MvNormal("y", pm.Normal("mu", 0, 20, shape=2), chol=factor, observed=y)
    return {"mu[0]": 10, "c_corr[0, 1]": 0.6}


@kind("Censored survival times")
def _(rng: Rng) -> dict[str, float]:
    treated = rng.integers(0, 2, 150)
    days = np.minimum(400 * np.exp(0.5 * treated) * rng.weibull(1.5, 150), 600)
    scale = pt.exp(pm.Normal("a", 0, 10) + pm.Normal("b", 0, 2) * treated)
    lifetime = pm.Weibull.dist(pm.Gamma("shape", 2, 1), scale)
    pm.Censored("y", lifetime, lower=None, upper=600, observed=days)
    return {"b": 0.5, "shape": 1.5}


@kind("A discrete change point")
def _(rng: Rng) -> dict[str, float]:
    year, rates = np.arange(1851, 1962), pm.Exponential("rate", 1, shape=2)
    before = year <= pm.DiscreteUniform("change", 1851, 1961)
    counts = rng.poisson(np.where(year <= 1890, 3.0, 0.9))
    pm.Poisson("y", pt.switch(before, rates[0], rates[1]), observed=counts)
    return {"change": 1890, "rate[0]": 3.0}


@kind("An unknown number of trials")
def _(rng: Rng) -> dict[str, float]:
    trials, chance = pm.Poisson("n", 80), pm.Beta("p", 4, 8)
    pm.Binomial("y", trials, chance, observed=rng.binomial(75, 0.3, 8))
    return {"n": 75, "p": 0.3}


@kind("Imputed counts")
def _(rng: Rng) -> dict[str, float]:
    counts = np.ma.masked_array(rng.poisson(4, 30), np.arange(30) < 3)
    pm.Poisson("y", pm.Gamma("rate", 2, 0.5), observed=counts)
    return {"rate": 4}


def _row(name: str) -> list[Any]:
    model, truth = built(name)
    start = time.perf_counter()
    result = lm.check(model, rng=0)
    seconds, found = time.perf_counter() - start, result.estimates
    furthest = max(abs(found[k].mean - value) / found[k].sd for k, value in truth.items())
    aside = ", ".join(result.judgement.facts.aside) or "–"
    print(f"{seconds:.0f} s", *result.runs, *result.reasons, file=sys.stderr)
    return [name, result.verdict, len(result.judgement.counted), aside, f"{furthest:.1f}"]


if __name__ == "__main__":
    names = [name for name in KINDS if any(word in name for word in sys.argv[1:] or [""])]
    header = ["Model", "Verdict", "Methods compared", "Set aside", "Furthest from the truth, in sd"]
    print_table(header, map(_row, names))
