"""Gaussian noise whose SD is an expression with parameters of its own: the option `spread`."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.models.families.family import Confidence, Scores
from regstudio.models.families.gaussian import GAUSSIAN
from regstudio.models.families.regression import LocationFamily

UNIT_NOISE = {"sigma": 1.0}


class UnevenGaussian(LocationFamily):
    """Noise of the variance 1/w, where the weight w is already divided by the spread's square.

    The spread and its parameters belong to the rows, as a `Spread`, since they may use columns.
    """

    name = GAUSSIAN.name
    title = GAUSSIAN.title
    log_likelihood = "log(w/(2*pi))/2 - w*(y - mean)^2/2"
    python = "stats.norm.logpdf(y, mean, spread(data, p, mean) / np.sqrt(w))"

    @property
    def allows_mse(self) -> bool:
        return False

    @property
    def is_gaussian(self) -> bool:
        return True

    def draw(
        self, scores: Scores, weights: Floats, size: tuple[int, int], random: np.random.Generator
    ) -> Floats:
        return GAUSSIAN.draw({**scores, **UNIT_NOISE}, weights, size, random)

    def variance(self, scores: Scores) -> Floats:
        return np.ones(np.shape(scores["mean"]))

    def noise_reach(self, scores: Scores, confidence: Confidence) -> float:
        return GAUSSIAN.noise_reach(UNIT_NOISE, confidence)


UNEVEN_GAUSSIAN = UnevenGaussian()
