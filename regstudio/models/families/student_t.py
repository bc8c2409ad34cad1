"""Student-t noise, whose heavy tails keep outliers from pulling the fit."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.compute.order import median_of
from regstudio.models.distributions.continuous import MOST_DF
from regstudio.models.distributions.distribution import Limit, Observations
from regstudio.models.families.family import Confidence, Scores
from regstudio.models.families.regression import LocationFamily
from regstudio.models.links import Link
from regstudio.models.tails import t_tails

TRIAL_DFS = (4.0, 1.5)
"""A start has heavy tails, so that the outliers lose their pull at once."""


class StudentT(LocationFamily):
    """Noise of the scale σ/√w, with `df` degrees of freedom."""

    name = "student-t"
    title = "Student-t"
    purpose = "outliers"
    noise = ("sigma", "df")
    log_likelihood = (
        "lgamma((df + 1)/2) - lgamma(df/2) - log(pi*df)/2 - log(sigma) + log(w)/2"
        " - (df + 1)/2*log1p(w*((y - mean)/sigma)^2/df)"
    )
    python = "stats.t.logpdf(y, {df}, mean, {sigma} / np.sqrt(w))"
    tails = t_tails("(y - mean)*sqrt(w)/sigma", "df")

    def limits(self, data: Observations) -> Mapping[str, Limit]:
        return {"df": MOST_DF}

    def guess_noise(self, data: Observations, mean: Floats) -> list[tuple[float, ...]]:
        typical = np.median(np.abs(data.x - mean) * np.sqrt(data.weights)) or np.std(data.x)
        sigma = 1.3 * float(typical) or 1.0
        return [(sigma, df) for df in TRIAL_DFS]

    def flat_level(self, data: Observations, link: Link) -> float:
        if link.is_identity:
            return median_of(data.x)
        return super().flat_level(data, link)

    def draw(
        self, scores: Scores, weights: Floats, size: tuple[int, int], random: np.random.Generator
    ) -> Floats:
        noise = scores["sigma"] * random.standard_t(scores["df"], size)
        return np.asarray(scores["mean"] + noise / np.sqrt(weights))

    def variance(self, scores: Scores) -> Floats:
        df = scores["df"]
        inflation = df / (df - 2) if df > 2 else math.inf
        return np.full(np.shape(scores["mean"]), scores["sigma"] ** 2 * inflation)

    def information(self, scores: Scores) -> Floats:
        df = scores["df"]
        return np.full(np.shape(scores["mean"]), (df + 1) / (df + 3) / scores["sigma"] ** 2)

    def working_residuals(self, y: Floats, scores: Scores, weights: Floats) -> Floats:
        """Shrink the far residuals, as the fit does."""
        residuals = y - scores["mean"]
        squares = weights * (residuals / scores["sigma"]) ** 2
        return np.asarray(residuals * (scores["df"] + 3) / (scores["df"] + squares))

    def quantile(self, share: float, scores: Scores, weights: Floats) -> Floats:
        noise = scores["sigma"] * special.stdtrit(scores["df"], share)
        return np.asarray(scores["mean"] + noise / np.sqrt(weights))

    def noise_reach(self, scores: Scores, confidence: Confidence) -> float:
        return float(-scores["sigma"] * special.stdtrit(scores["df"], (1 - confidence.level) / 2))
