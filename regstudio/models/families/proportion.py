"""Binomial counts: the response is k/n, and the weight is the number of trials n."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import found
from regstudio.feedback.digits import short
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import named_rows
from regstudio.models.distributions.distribution import Support
from regstudio.models.families.family import FittedRows, Scores
from regstudio.models.families.poisson import LEAST_DISPERSION, SIGNIFICANCE
from regstudio.models.families.regression import CountFamily


class Proportion(CountFamily):
    """What the binomial family is for counts out of n. As in R, a row is one observation."""

    name = "binomial"
    title = "Binomial"
    support = Support("a proportion", lambda y: (y >= 0) & (y <= 1), discrete=True)
    mean_range = (0.0, 1.0)
    usual_link = "logit"
    weights_are_frequencies = False
    # It is written about the row's own proportion, so that the terms of a large n do not cancel.
    log_likelihood = (
        "if(0 <= mean <= 1, w*(if(y, y*(log_mean - log(y)), 0)"
        " + if(y < 1, (1 - y)*(log_complement - log1p(-y)), 0)), -1/0)"
        " + (lgamma(w + 1) - lgamma(w*y + 1) - lgamma(w*(1 - y) + 1)"
        " + if(0 < y < 1, w*(y*log(y) + (1 - y)*log1p(-y)), 0))"
    )
    # The binomial's constant is left out, since it moves no estimate.
    python = (
        "np.where((mean >= 0) & (mean <= 1), "
        "w * (special.xlogy(y, mean) + special.xlog1py(1 - y, -mean)), -np.inf)"
    )

    def needs_variation(self, is_zero: bool, has_slopes: bool, fixed_count: int) -> bool:
        return False  # the same proportion throughout is a finding, and 0 or 1 is separation

    def draw(
        self, scores: Scores, weights: Floats, size: tuple[int, int], random: np.random.Generator
    ) -> Floats:
        trials = np.rint(weights).astype(np.int64)
        return np.asarray(random.binomial(trials, np.clip(scores["mean"], 0, 1), size) / trials)

    def variance(self, scores: Scores) -> Floats:
        return np.asarray(scores["mean"] * (1 - scores["mean"]))

    def error_bars(self, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Return Wilson's interval, which stays between 0 and 1 and has a length at either."""
        middle = weights * y + 0.5
        reach = np.sqrt(weights * y * (1 - y) + 0.25)
        return (middle - reach) / (weights + 1), (middle + reach) / (weights + 1)

    def notes(self, fitted: FittedRows) -> Iterator[Note]:
        yield from impossible_probability_notes(fitted)
        df = fitted.residual_df
        if fitted.has_robust_errors or not df or fitted.weights.max() < 2:
            return
        dispersion = self.dispersion(fitted)
        # A rare event can inflate Pearson's χ², and a small n the deviance, so both must be large.
        least = np.minimum(dispersion, _deviance(fitted) / df)
        if least > LEAST_DISPERSION and special.chdtrc(df, least * df) < SIGNIFICANCE:
            yield Note(
                "overdispersion",
                f"The counts vary {short(dispersion, 2)} times as much as binomial noise allows, "
                f"so the standard errors are about {short(np.sqrt(dispersion), 2)} times too "
                "small. The model may lack a term, or a row's trials may not be independent. "
                "Robust errors allow for that.",
                Remedy("Use HC3 errors", {"covariance": "hc3"}),
            )


def impossible_probability_notes(fitted: FittedRows) -> Iterator[Note]:
    """Yield a note if a fitted probability is below 0 or above 1."""
    mean = fitted.scores["mean"]
    impossible = found(lambda rows: np.abs(mean[rows] - 0.5) > 0.5 + 1e-9, len(mean))
    if impossible.size:
        rows = named_rows(fitted.rows[impossible], impossible.size)
        yield Note(
            "impossible-probability",
            f"The fit is below 0 or above 1 in {rows}, which no probability can be. "
            "A sigmoid stays between them.",
            Remedy("Use the logit", {"link": "logit"}),
        )


def _deviance(fitted: FittedRows) -> float:
    mean = fitted.scores["mean"]
    lost = special.rel_entr(fitted.y, mean) + special.rel_entr(1 - fitted.y, 1 - mean)
    return 2 * float(fitted.weights @ lost)


PROPORTION = Proportion()
