"""Each worked example and formula of the two lectures, against its exact value."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import lecture_models as lm
from lecture_models import samplers
from lecture_models.samplers import expectation, predictive
from lecture_models.testing import assert_agrees
from tests.samplers.checks import Z, assert_estimates, fits

SIZE = 20_000


def bernoulli(x, mu):
    return mu**x * (1 - mu) ** (1 - x)


def assert_only(draws, exact, *, unlike):
    assert_agrees(draws, {"x": exact})
    assert lm.check_draws({"draws": draws}, exact={"x": unlike}).verdict == "disagree"


class TestPrediction:
    prior = samplers.inverse_cdf(stats.beta(2, 3), SIZE, rng=1)

    def test_one_observation(self):
        assert_estimates(predictive(bernoulli, 1, self.prior), 2 / 5, unlike=3 / 5)
        assert_estimates(predictive(bernoulli, 0, self.prior), 3 / 5, unlike=2 / 5)

    def test_several_observations_multiply_inside_the_expectation(self):
        joint = predictive(bernoulli, [1, 1, 0], self.prior)
        assert_estimates(joint, 2 / 5 * 3 / 6 * 3 / 7, unlike=2 / 5 * 2 / 5 * 3 / 5)

    def test_the_posterior_predictive(self):
        old = np.array([1] * 7 + [0] * 3)

        def log_posterior(mu):
            return stats.beta.logpdf(mu, 2, 3) + np.log(bernoulli(old[:, None], mu)).sum(axis=0)

        posterior = samplers.rejection(log_posterior, stats.uniform(), SIZE, rng=1)
        assert_only(posterior, stats.beta(9, 6), unlike=stats.beta(8, 4))
        assert_estimates(predictive(bernoulli, 1, posterior), 9 / 15, unlike=7 / 10)
        assert_estimates(predictive(bernoulli, 0, posterior), 6 / 15, unlike=3 / 10)

    def test_the_model_has_the_same_closed_forms(self):
        problem = lm.BetaBernoulli(y=[1, 1, 0], a=2, b=3)
        assert problem.prior_predictive() == pytest.approx(2 / 5)
        assert problem.marginal_likelihood() == pytest.approx(3 / 35)
        assert problem.posterior_predictive() == pytest.approx(4 / 8)


@pytest.mark.parametrize("s", [10, 100, 1000])
def test_the_running_mean_of_a_standard_normal_has_variance_one_over_s(s):
    runs = samplers.inverse_cdf(stats.norm(), 400 * 1000, rng=1).values.reshape(400, -1)
    means = [expectation(np.asarray, samplers.Draws(run)).running_mean[s - 1] for run in runs]
    assert_estimates(expectation(np.square, samplers.Draws(np.array(means))), 1 / s, unlike=2 / s)


class TestInverseCdf:
    @given(st.floats(1e-3, 1e3), st.floats(1e-6, 1 - 1e-6))
    def test_the_exponential_formula_inverts_its_cdf(self, rate, u):
        solved = samplers.invert_cdf(lambda x: 1 - np.exp(-rate * x), lower=0)(u)
        assert solved == pytest.approx(-math.log(1 - u) / rate, rel=1e-9)
        assert integrate.quad(lambda x: rate * np.exp(-rate * x), 0, solved)[0] == pytest.approx(u)

    def test_the_exponential(self):
        draws = samplers.inverse_cdf(lambda u: -np.log(1 - u) / 2, SIZE, rng=1)
        assert_only(draws, stats.expon(scale=1 / 2), unlike=stats.expon(scale=2))

    def test_a_gap_belongs_to_the_value_above_it(self):
        steps = np.array([1, 4, 7, 8]) / 8  # the CDF of Binomial(3, 1/2)
        quantile = samplers.pseudo_inverse(lambda k: steps[k], lower=0, upper=3)
        assert quantile(steps).tolist() == [0, 1, 2, 3]
        assert quantile(np.nextafter(steps[:-1], 1)).tolist() == [1, 2, 3]

    @pytest.mark.parametrize("exact", [stats.binom(8, 0.3), stats.poisson(3)])
    def test_counts(self, exact):
        values = samplers.inverse_cdf(samplers.pseudo_inverse(exact.cdf), SIZE, rng=1).values
        k = np.arange(8)
        assert fits(values, k, exact.pmf(k))
        assert not fits(values - 1, k, exact.pmf(k))


class TestRejection:
    @staticmethod
    def assert_accepts(draws, exact, *, unlike):
        error = np.sqrt(exact * (1 - exact) / draws.proposals)
        assert abs(draws.acceptance_rate - exact) < Z * error < abs(draws.acceptance_rate - unlike)

    @pytest.mark.parametrize("k", [1.5, 6])
    def test_one_proposal_in_k_is_kept(self, k):
        draws = samplers.rejection(stats.beta(2, 2), stats.uniform(), SIZE, log_k=np.log(k), rng=1)
        self.assert_accepts(draws, 1 / k, unlike=0.9 / k)
        assert_only(draws, stats.beta(2, 2), unlike=stats.uniform())

    def test_the_detection_limit_is_a_truncated_gamma(self):
        a, b, y = 4, 0.5, 6.0
        draws = samplers.truncated(stats.gamma(a - 1, scale=1 / b), SIZE, lower=y, rng=1)
        self.assert_accepts(draws, 8.5 * math.exp(-3), unlike=13 * math.exp(-3))
        assert_estimates(expectation(np.asarray, draws), 6 * 13 / 8.5, unlike=(a - 1) / b)
        right, other = (lm.DetectionLimit(y=[y], a=s, b=b).exact()["theta"] for s in (a, a + 1))
        assert_only(draws, right, unlike=other)

    @pytest.mark.parametrize("d", [2, 10])
    def test_acceptance_collapses_with_dimension(self, d):
        p, q = (stats.multivariate_normal(np.zeros(d), sd**2) for sd in (1, 1.5))
        self.assert_accepts(samplers.rejection(p, q, 1000, rng=1), 1.5**-d, unlike=1.5 ** (1 - d))


class TestDie:
    die = samplers.coin_die()

    def test_a_step_goes_up_or_down_one_and_wraps(self):
        neighbours = {1: (6, 2), 2: (1, 3), 3: (2, 4), 4: (3, 5), 5: (4, 6), 6: (5, 1)}
        rule = [[0.5 * (to in neighbours[face]) for to in neighbours] for face in neighbours]
        assert self.die.matrix.tolist() == rule

    def test_a_fair_die_stays_fair(self):
        fair = [1 / 6] * 6
        np.testing.assert_allclose(self.die.marginals(fair, 1)[1], fair)
        np.testing.assert_allclose(self.die.stationary(), fair)

    def test_the_first_three_steps(self):
        assert self.die.marginals(1, 3).tolist() == [
            [1, 0, 0, 0, 0, 0],
            [0, 1 / 2, 0, 0, 0, 1 / 2],
            [1 / 2, 0, 1 / 4, 0, 1 / 4, 0],
            [0, 3 / 8, 0, 1 / 4, 0, 3 / 8],
        ]

    def test_simulation_matches_the_third_step_and_not_the_slide(self):
        third = self.die.simulate(1, 3, chains=5000, rng=1).values[:, -1]
        assert fits(third, [2, 4, 6], [3 / 8, 1 / 4, 3 / 8])
        assert not fits(third, [2, 4, 6], [3 / 8, 3 / 8, 3 / 8])

    def test_the_marginal_converges_only_for_the_lazy_chain(self):
        assert (self.die.irreducible, self.die.period, self.die.lazy().period) == (True, 2, 1)
        assert self.die.distance(1, 200)[-1] == pytest.approx(1 / 2)
        assert self.die.lazy().distance(1, 200)[-1] == pytest.approx(0, abs=1e-12)

    def test_the_time_average_converges(self):
        walk = self.die.simulate(1, SIZE, rng=1)
        assert_estimates(expectation(lambda x: x == 4, walk), 1 / 6, unlike=1 / 4)


@pytest.mark.parametrize(
    ("log_kernel", "named", "unlike"),
    [
        (lambda x: -(x**2) / 2, stats.norm(), stats.norm(0, 2**0.5)),
        (lambda x: -((x - 2) ** 2) / 4, stats.norm(2, 2**0.5), stats.norm(2, 2)),
        (lambda x: -x if x > 0 else -np.inf, stats.expon(), stats.halfnorm()),
    ],
)
def test_a_kernel_names_its_distribution(log_kernel, named, unlike):
    constants = [log_kernel(x) - named.logpdf(x) for x in (0.1, 1, 5)]
    assert np.ptp(constants) == pytest.approx(0, abs=1e-12)
    assert_only(samplers.slice_sample(log_kernel, 1, 2000, rng=1), named, unlike=unlike)


class TestMetropolisHastings:
    @pytest.mark.parametrize("step", [0.1**0.5, None])
    def test_the_bimodal_target(self, step):
        chains = samplers.metropolis_hastings(
            lambda x: np.log(x**2) - x**2 / 2, 1, 10_000, step=step, rng=1
        )
        assert_estimates(expectation(np.square, chains), 3, unlike=2)
        assert_only(np.abs(chains), stats.chi(3), unlike=stats.chi(2))
        if step is None:
            assert_estimates(expectation(lambda x: x > 0, chains), 1 / 2, unlike=0.6)

    def test_the_slides_proposal_has_variance_a_tenth(self):
        flat = samplers.metropolis_hastings(lambda x: 0.0, 0, step=0.1**0.5, rng=1)
        jumps = samplers.Draws(np.diff(flat.values).ravel())
        assert_estimates(expectation(np.square, jumps), 0.1, unlike=0.01)

    def test_a_move_is_accepted_with_the_slides_probability_and_else_repeated(self):
        f, q = {0: 1.0, 1: 0.2}, {(1, 0): 0.25, (0, 1): 0.5}  # q[to, from]
        proposal = samplers.Proposal(lambda x, *_: 1 - x, lambda to, x, _: np.log(q[to, x]))
        first = samplers.metropolis_hastings(
            lambda x: np.log(f[x]), 0, 1, proposal=proposal, tune=0, chains=4000, rng=1
        )
        chance = f[1] * q[0, 1] / (f[0] * q[1, 0])
        assert fits(first.values, [0, 1], [1 - chance, chance])
        assert not fits(first.values, [1], [f[1] / f[0]])

    def test_the_highest_acceptance_rate_is_not_the_best(self):
        runs = [
            samplers.metropolis_hastings(lambda x: -(x**2) / 2, 0, step=step, rng=1)
            for step in (0.1, 2.4, 50)
        ]
        for run in runs:
            moved = expectation(lambda jump: jump != 0, samplers.ChainDraws(np.diff(run.values)))
            exact = 2 / np.pi * np.arctan(2 / run.step)
            assert abs(run.acceptance_rate - exact) < Z * moved.standard_error
        timid, right, bold = (expectation(np.asarray, run).ess for run in runs)
        assert right > 5 * max(timid, bold)


def test_gibbs_on_a_correlated_pair_has_autocorrelation_rho_squared():
    rho, sd = 0.8, 0.6
    pair = [lambda x, rng: rng.normal(rho * x[1], sd), lambda x, rng: rng.normal(rho * x[0], sd)]
    x = samplers.gibbs(pair, [0, 0], SIZE, chains=1, rng=1).pooled
    assert_estimates(expectation(np.asarray, x[:, 0] * x[:, 1]), rho, unlike=rho**2)
    assert_estimates(expectation(np.asarray, x[1:, 0] * x[:-1, 0]), rho**2, unlike=rho)


class TestIntrinsicScatter:
    """The slide's likelihood and priors, typed out and sampled, beside the model's exact answer."""

    x, y = np.arange(1.0, 7), np.array([1.1, 2.6, 2.7, 4.5, 4.6, 6.4])
    known = SimpleNamespace(y_err=0.2, a0=1, b0=0.1)

    def verdict(self, power):
        def log_posterior(theta):
            height, slope, log_v = theta  # the height at x = 3.5, which mixes well
            intercept, v = height - 3.5 * slope, np.exp(log_v)
            total, residuals = self.known.y_err**2 + v, self.y - intercept - slope * self.x
            likelihood = -(6 * np.log(total) + residuals @ residuals / total) / 2
            cauchy = -np.log((1 + intercept**2) * (1 + slope**2))
            return likelihood + cauchy + power * log_v - self.known.b0 / v + log_v

        chains = samplers.slice_sample(log_posterior, [3.6, 1, -2], 1500, tune=100, rng=1)
        height, slope, log_v = np.moveaxis(chains.values, 2, 0)
        problem = lm.IntrinsicScatter(
            {"x": self.x, "y": self.y}, x="x", y="y", prior="lecture", **vars(self.known)
        )
        draws = {"intercept": height - 3.5 * slope, "slope[x]": slope, "scatter": np.exp(log_v / 2)}
        return lm.check_draws({"slide": draws}, exact=problem.exact()).verdict

    def test_with_the_right_power(self):
        assert self.verdict(-(self.known.a0 + 1)) == "agree"

    def test_with_the_printed_power(self):
        assert self.verdict(-(self.known.a0 - 1)) == "disagree"
