"""The quantiles of counts are scipy's, whether few are bisected or many are looked up."""

import numpy as np
import pytest
from scipy import stats

from regstudio.models.distributions.registry import DISTRIBUTIONS


@pytest.mark.parametrize("count", [2, 500])
def test_quantiles_of_counts(count):
    shares = np.random.default_rng(0).random(count)
    poisson = DISTRIBUTIONS["poisson()"].quantiles(shares, np.array([7.3]))
    np.testing.assert_array_equal(poisson, stats.poisson.ppf(shares, 7.3))
    wider = DISTRIBUTIONS["negative_binomial()"].quantiles(shares, np.array([2.0, 5.0]))
    np.testing.assert_array_equal(wider, stats.nbinom.ppf(shares, 2, 2 / 7))
