"""Poisson noise, for counts whose variance equals their mean."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import short
from regstudio.feedback.notes import Note, Remedy
from regstudio.models.families.family import FittedRows, Scores
from regstudio.models.families.regression import CountFamily

LEAST_DISPERSION = 1.3
SIGNIFICANCE = 0.003
"""The note on overdispersion needs both a dispersion that matters and a p-value below this."""


class Poisson(CountFamily):
    """Counts of events that happen independently."""

    name = "poisson"
    title = "Poisson"
    purpose = "counts"
    # It is written about log y, so that the terms of a large count do not cancel.
    log_likelihood = (
        "w*if(y, y*(log_mean - log(y) - expm1(log_mean - log(y))) + (y*log(y) - y - lgamma(y + 1)),"
        " if(mean >= 0, -mean, -1/0))"
    )
    python = "w * stats.poisson.logpmf(y, mean)"

    def draw(
        self, scores: Scores, weights: Floats, size: tuple[int, int], random: np.random.Generator
    ) -> Floats:
        return poisson_counts(scores["mean"], size, random)

    def variance(self, scores: Scores) -> Floats:
        return np.asarray(scores["mean"])

    def error_bars(self, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Return Garwood's interval, which is about ±√y and has a length at 0 too."""
        low = np.where(y > 0, special.gammaincinv(y, special.ndtr(-1)), 0.0)
        return low, np.asarray(special.gammaincinv(y + 1, special.ndtr(1)))

    def notes(self, fitted: FittedRows) -> Iterator[Note]:
        if fitted.has_robust_errors:
            return
        dispersion = self.dispersion(fitted)
        p_value = special.chdtrc(fitted.residual_df, dispersion * fitted.residual_df)
        if dispersion > LEAST_DISPERSION and p_value < SIGNIFICANCE:
            yield Note(
                "overdispersion",
                f"The counts vary {short(dispersion, 2)} times as much as Poisson noise allows, "
                f"so the standard errors are about {short(np.sqrt(dispersion), 2)} times too "
                "small. The negative binomial allows for that, as do robust errors.",
                Remedy("Use the negative binomial", {"family": "negative-binomial"}),
            )


def poisson_counts(mean: Floats, size: tuple[int, int], random: np.random.Generator) -> Floats:
    """Draw Poisson counts. numpy refuses a mean whose counts would not fit a 64-bit integer."""
    return random.poisson(np.minimum(mean, 1e18), size).astype(float)
