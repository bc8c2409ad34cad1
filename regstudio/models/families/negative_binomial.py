"""Negative binomial noise, for counts that vary more than Poisson noise allows."""

from collections.abc import Mapping

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.models.distributions.distribution import Limit, Observations
from regstudio.models.distributions.registry import DISTRIBUTIONS
from regstudio.models.families.family import Scores
from regstudio.models.families.poisson import poisson_counts
from regstudio.models.families.regression import CountFamily, stirling


class NegativeBinomial(CountFamily):
    """Counts with the variance mean + mean²/size."""

    name = "negative-binomial"
    title = "Negative binomial"
    purpose = "scattered counts"
    noise = ("size",)
    becomes = "poisson"
    # It is written about y, so that the terms of a large count or a large size do not cancel.
    log_likelihood = (
        "w*if(mean >= 0, if(y,"
        f" {stirling('size')} + {stirling('y')} - {stirling('y + size')} - log(y)"
        " + size*log1p((y - mean)/(mean + size)) + y*log1p(size*(mean - y)/(y*(mean + size))),"
        " -size*log1p(mean/size)), -1/0)"
    )
    python = "w * stats.nbinom.logpmf(y, {size}, {size} / ({size} + mean))"

    def limits(self, data: Observations) -> Mapping[str, Limit]:
        return DISTRIBUTIONS["negative_binomial()"].limits(data)

    def guess_noise(self, data: Observations, mean: Floats) -> list[tuple[float, ...]]:
        """Match the variance, short of the plateau where the counts are nearly Poisson.

        That plateau is tried too, since it may hold a second and higher maximum.
        """
        excess = np.average((data.x - mean) ** 2 - mean, weights=data.weights)
        squares = np.average(mean**2, weights=data.weights)
        short_of_plateau = 10 * (1 + data.mean())
        matched = min(squares / excess, short_of_plateau) if excess > 0 else short_of_plateau
        return [(matched,), (self.limits(data)["size"].high,)]

    def draw(
        self, scores: Scores, weights: Floats, size: tuple[int, int], random: np.random.Generator
    ) -> Floats:
        rates = random.gamma(scores["size"], scores["mean"] / scores["size"], size)
        return poisson_counts(np.asarray(rates), size, random)

    def variance(self, scores: Scores) -> Floats:
        return np.asarray(scores["mean"] + scores["mean"] ** 2 / scores["size"])
