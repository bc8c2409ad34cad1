"""Gaussian noise, with the variance σ²/w."""

import math

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.models.distributions.distribution import Observations
from regstudio.models.families.family import Confidence, Scores
from regstudio.models.families.regression import LocationFamily
from regstudio.models.tails import normal_tails


class Gaussian(LocationFamily):
    """The one family that least squares fits, which is much faster than its likelihood."""

    name = "gaussian"
    title = "Gaussian"
    noise = ("sigma",)
    reduces_to_squares = True
    log_likelihood = "log(w/(2*pi))/2 - log(sigma) - w*((y - mean)/sigma)^2/2"
    python = "stats.norm.logpdf(y, mean, {sigma} / np.sqrt(w))"
    tails = normal_tails("(y - mean)*sqrt(w)/sigma")

    def guess_noise(self, data: Observations, mean: Floats) -> list[tuple[float, ...]]:
        return [(math.sqrt(np.mean(data.weights * (data.x - mean) ** 2)),)]

    def draw(
        self, scores: Scores, weights: Floats, size: tuple[int, int], random: np.random.Generator
    ) -> Floats:
        noise = scores["sigma"] * random.standard_normal(size)
        return np.asarray(scores["mean"] + noise / np.sqrt(weights))

    def variance(self, scores: Scores) -> Floats:
        return np.full(np.shape(scores["mean"]), scores["sigma"] ** 2)

    def quantile(self, share: float, scores: Scores, weights: Floats) -> Floats:
        noise = scores["sigma"] * special.ndtri(share)
        return np.asarray(scores["mean"] + noise / np.sqrt(weights))

    def noise_reach(self, scores: Scores, confidence: Confidence) -> float:
        return float(-scores["sigma"] * special.stdtrit(confidence.df, (1 - confidence.level) / 2))


GAUSSIAN = Gaussian()
