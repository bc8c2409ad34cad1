"""Distributions of counts."""

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.models.distributions.distribution import COUNTS, Distribution, Limit, Observations


def _size_limit(data: Observations) -> Limit:
    meaning = "The counts vary no more than those of a Poisson distribution."
    return Limit(meaning, high=max(1e6, 100 * data.moments()[0]))


def _negative_binomial_guess(
    data: Observations, random: np.random.Generator
) -> list[tuple[float, float]]:
    mean, sd = data.moments()
    size = mean**2 / (sd**2 - mean) if sd**2 > mean else _size_limit(data).high
    return [(size, mean)]


def _negative_binomial_cdf(x: Floats, size: float, mu: float) -> Floats:
    below = special.betainc(size, np.floor(np.maximum(x, 0)) + 1, size / (size + mu))
    return np.where(x < 0, 0.0, below)


DISTRIBUTIONS = (
    Distribution(
        "poisson()",
        "Poisson",
        ("lambda",),
        "x*log(lambda) - lambda - lgamma(x + 1)",
        lambda x, mean: np.where(x < 0, 0.0, special.pdtr(np.floor(np.maximum(x, 0)), mean)),
        None,
        lambda data, _: [data.moments()[:1]],
        COUNTS,
    ),
    Distribution(
        "negative_binomial()",
        "Negative binomial",
        ("size", "mu"),
        "lgamma(x + size) - lgamma(size) - lgamma(x + 1) - size*log1p(mu/size) - x*log1p(size/mu)",
        _negative_binomial_cdf,
        None,
        _negative_binomial_guess,
        COUNTS,
        limits=lambda data: {"size": _size_limit(data)},
        becomes="poisson()",
    ),
)
