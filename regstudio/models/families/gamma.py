"""Gamma noise, for positive measurements whose standard deviation is in proportion to the mean."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.models.distributions.distribution import POSITIVE, Limit, Observations
from regstudio.models.families.family import Scores
from regstudio.models.families.regression import GlmFamily, stirling
from regstudio.models.tails import gamma_tails

MAX_SHAPE = Limit("The model passes through every row, to about six digits.", high=1e12)


class Gamma(GlmFamily):
    """A response with the variance mean²/(shape·w)."""

    name = "gamma"
    title = "Gamma"
    purpose = "positive, skewed"
    support = POSITIVE
    noise = ("shape",)
    # It is written about log y, so that the terms of a large shape do not cancel.
    log_likelihood = (
        f"{stirling('shape*w')} - log(y) - shape*w*(expm1(log(y) - log_mean) - (log(y) - log_mean))"
    )
    python = "stats.gamma.logpdf(y, {shape} * w, scale=mean / ({shape} * w))"
    tails = gamma_tails("shape*w*y/mean", "shape*w")

    def limits(self, data: Observations) -> Mapping[str, Limit]:
        return {"shape": MAX_SHAPE}

    def guess_noise(self, data: Observations, mean: Floats) -> list[tuple[float, ...]]:
        """Use Thom's approximation, which is within a few percent."""
        log_ratio = np.log(data.x / mean)
        gap = np.mean(data.weights * (np.expm1(log_ratio) - log_ratio))
        return [((1 + np.sqrt(1 + 4 * gap / 3)) / (4 * gap),)]

    def draw(
        self, scores: Scores, weights: Floats, size: tuple[int, int], random: np.random.Generator
    ) -> Floats:
        shape = scores["shape"] * weights
        return np.asarray(random.gamma(shape, scores["mean"] / shape, size))

    def variance(self, scores: Scores) -> Floats:
        return np.asarray(scores["mean"] ** 2 / scores["shape"])

    def deviance_scale(self, noise: Scores) -> float:
        return float(1 / noise["shape"])

    def quantile(self, share: float, scores: Scores, weights: Floats) -> Floats:
        shape = scores["shape"] * weights
        return np.asarray(scores["mean"] * special.gammaincinv(shape, share) / shape)
