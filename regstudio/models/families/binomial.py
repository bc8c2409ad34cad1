"""Two classes, of which the mean is the probability of one."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import summed
from regstudio.compute.products import totals
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.parser import parse
from regstudio.expressions.tree import Node
from regstudio.feedback.notes import Note
from regstudio.models.distributions.distribution import Observations, Support
from regstudio.models.factors import Quantity
from regstudio.models.families.classes import binary
from regstudio.models.families.family import FittedRows, Scores
from regstudio.models.families.proportion import PROPORTION, impossible_probability_notes
from regstudio.models.families.regression import GlmFamily
from regstudio.models.families.roc import area_under_roc
from regstudio.models.links import Link


class Binomial(GlmFamily):
    """A response that is 1 for the event and 0 for the other class."""

    name = "binomial"
    title = "Binomial"
    purpose = "two classes"
    support = Support("0 or 1", lambda y: (y == 0) | (y == 1), discrete=True)
    mean_range = (0.0, 1.0)
    usual_link = "logit"
    weights_are_frequencies = True
    of_counts = PROPORTION
    log_likelihood = "if(0 <= mean <= 1, w*if(y, log_mean, log_complement), -1/0)"
    python = "w * stats.bernoulli.logpmf(y, mean)"

    def log_likelihood_under(self, link: Link) -> Node:
        """Use one logarithm in place of two where 1 − μ(eta) = μ(−eta), which halves the cost."""
        if link.log_complement == link.log_mean.replace("eta", "-eta"):
            return parse("w*" + link.log_mean.replace("eta", "(2*y - 1)*eta"))
        return super().log_likelihood_under(link)

    def read_response(
        self, response: Quantity, scope: Scope, rows: Indices, event: str | None
    ) -> tuple[Quantity, tuple[str, ...] | None]:
        return binary(response, scope, rows, event)

    def probabilities(self, scores: Floats, link: Link, class_count: int) -> Floats:
        mean = link.inverse(scores)
        return np.stack([1 - mean, mean], axis=-2)

    def draw(
        self, scores: Scores, weights: Floats, size: tuple[int, int], random: np.random.Generator
    ) -> Floats:
        return np.asarray(random.random(size) < scores["mean"], float)

    def variance(self, scores: Scores) -> Floats:
        return np.asarray(scores["mean"] * (1 - scores["mean"]))

    def saturated(self, data: Observations, noise: Scores) -> float:
        return 0.0

    def statistics(self, fitted: FittedRows) -> dict[str, float]:
        mean = fitted.scores["mean"]

        def sums(rows: slice) -> Floats:
            y = fitted.y[rows]
            right = np.where(mean[rows] >= 0.5, y, 1 - y)
            losses = -special.xlogy(y, mean[rows]) - special.xlog1py(1 - y, -mean[rows])
            losses[np.abs(mean[rows] - 0.5) > 0.5 + 1e-9] = np.nan  # that is no probability
            return totals(np.array([right, losses]), fitted.weights[rows])

        accuracy, log_loss = (summed(sums, len(mean)) / fitted.weights.sum()).tolist()
        auc = area_under_roc(fitted.y, mean, fitted.weights)
        return {"auc": auc, "accuracy": accuracy, "log_loss": log_loss}

    def notes(self, fitted: FittedRows) -> Iterator[Note]:
        return impossible_probability_notes(fitted)


BINOMIAL = Binomial()
