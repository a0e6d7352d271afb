import numpy as np
import pytest
from scipy import stats

import lecture_models as lm
from lecture_models import samplers
from lecture_models.testing import assert_agrees

TUNED = samplers.metropolis_hastings, samplers.slice_sample


@pytest.mark.parametrize("sampler", TUNED)
def test_warm_up_reaches_a_far_target(sampler):
    assert_agrees(
        sampler(lambda x: -((x - 1000) ** 2) / 2, 0.0, 2000, rng=1), {"x": stats.norm(1000)}
    )


@pytest.mark.parametrize("sampler", TUNED)
@pytest.mark.parametrize("flat", [lambda x: np.exp(-x * x / 2), lambda x: 0.0])
def test_a_flat_density_or_one_in_place_of_its_log_is_refused(sampler, flat):
    with pytest.raises(lm.DataError, match="log of the density"):
        sampler(flat, 0.0, 100, rng=1)


def test_a_chain_that_cannot_move_is_refused():
    with pytest.raises(lm.DataError, match="integers"):
        samplers.metropolis_hastings(lambda k: -k * k if k % 1 == 0 else -np.inf, 3, 100, rng=1)


def test_a_discrete_truncation_keeps_its_lower_end():
    quantile = samplers.truncated_quantile(stats.logser(0.6), lower=2)
    first = stats.logser(0.6).pmf(2) / stats.logser(0.6).sf(1)
    assert quantile([first - 1e-6, first + 1e-6]).tolist() == [2, 3]


def test_a_proposal_that_misses_part_of_the_target_is_refused():
    with pytest.raises(lm.DataError, match="covers the target"):
        samplers.rejection(stats.poisson(3), stats.geom(0.2), 100, rng=1)


def test_k_is_found_for_a_table_of_probabilities():
    log_k = samplers.find_log_k(lambda k: np.log([0.1, 0.2, 0.7])[k], stats.randint(0, 3), rng=1)
    assert np.exp(log_k) == pytest.approx(2.1, rel=2e-3)


def test_a_chain_that_never_saw_the_other_side_claims_no_certainty():
    run = samplers.metropolis_hastings(lambda x: -((x - 9) ** 2), 9.0, 200, step=0.1, rng=1)
    assert np.isnan(samplers.expectation(lambda x: x > 0, run).standard_error)


def test_a_function_with_the_wrong_arguments_gets_a_plain_message():
    with pytest.raises(lm.DataError, match=r"\(x, rng\)"):
        samplers.gibbs([lambda x: 0.0], [0.0], 10)
