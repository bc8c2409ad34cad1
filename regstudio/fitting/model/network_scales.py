"""The scales that make a network the same in any units.

A network has *standardized weights*: those that it would have if each input had a mean of 0 and a
standard deviation of 1, and its output were scaled likewise. The start is drawn in them, the
optimizer walks in them, and a penalty applies to them.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.request.estimator import Estimator
from regstudio.models.families.family import within_span


@dataclass(frozen=True, eq=False)
class NetworkScales:
    """coefficients = offset + unscale · standardized weights, over the rows of one model."""

    unscale: Floats
    offset: Floats
    """The coefficients that predict the mean response in every row."""
    is_bias: Mask
    unit: float
    """The standard deviation of y, or 1 where the loss has no units."""

    @classmethod
    def of(cls, frame: ModelFrame, estimator: Estimator) -> Self:
        """Measure the inputs and the response of a frame that has a network."""
        assert frame.network
        places = frame.network.architecture.places
        matrix = frame.network.matrix
        means = matrix.means(frame.weights)
        mean = means[1:]
        size = matrix.spreads(frame.weights, means)[1:]

        unscale = np.eye(len(frame.coefficient_names))
        biases = places[0][:, :1]
        weights = places[0][:, 1:]
        unscale[weights, weights] = 1 / size
        unscale[biases, weights] = -mean / size

        level, reach = _output_scale(frame, estimator)
        unscale[places[-1], places[-1]] = reach
        offset = np.zeros(len(unscale))
        offset[places[-1][:, 0]] = level

        has_units = estimator.by_squares and not frame.classes
        unit = math.sqrt(frame.total_squares / frame.total_weight) if has_units else 1.0
        return cls(unscale, offset, frame.network.architecture.is_bias, unit or 1.0)

    @property
    def penalty_scales(self) -> Floats:
        """What a penalty multiplies each coefficient by, which is 0 for a bias.

        The product has the units of y, as that of a term does, so a ridge's λ has none.
        """
        return np.where(self.is_bias, 0, self.unit / self.unscale.diagonal())

    def coefficients(self, standardized: Floats) -> Floats:
        """Return the weights in the user's units."""
        return np.asarray(self.offset + self.unscale @ standardized)

    def standardized_weights(self, coefficients: Floats) -> Floats:
        """Return the standardized weights. The entries of the biases mean nothing."""
        return np.asarray(coefficients / self.unscale.diagonal())


def _output_scale(frame: ModelFrame, estimator: Estimator) -> tuple[Floats | float, float]:
    """Return the score of the mean response, and how far a standard deviation moves it."""
    if frame.scored_classes:
        counts = np.bincount(frame.y.astype(np.intp), frame.weights, len(frame.scored_classes))
        logarithms = np.log(counts + counts.sum() / len(frame))  # a group may lack a class
        return logarithms - logarithms.mean(), 1.0
    link = estimator.link
    level = float(link.apply(within_span(np.array(frame.y_mean), frame.data, link)))
    if estimator.family.mean_sets_spread and link.span[0] == 0:
        return level, 1.0  # a logarithm or a logit has no units
    spread = math.sqrt(frame.total_squares / frame.total_weight)
    mean = float(link.inverse(np.array(level)))
    moved = float(link.apply(np.array(mean + math.copysign(spread, mean))))
    reach = abs(moved - level)
    return level, reach if 0 < reach < math.inf else 1.0
