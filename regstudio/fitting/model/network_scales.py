"""The scales that make a network the same in any units.

A network has *standardized weights*: those that it would have if each input had a mean of 0 and a
standard deviation of 1, and its output were scaled likewise. The start is drawn in them, the
optimizer walks in them, and a penalty applies to them.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.fitting.model.model import Model


@dataclass(frozen=True, eq=False)
class NetworkScales:
    """coefficients = offset + unscale · standardized weights, over the rows of one model."""

    unscale: Floats
    offset: Floats
    """The coefficients that predict the mean response in every row."""
    unit: float
    """The root of the MSE of that prediction, or 1 where the loss has no units."""

    @classmethod
    def of(cls, model: Model) -> Self:
        """Measure the inputs and the response of a network's model."""
        frame = model.frame
        assert frame.network
        places = frame.network.architecture.places
        inputs = frame.network.inputs
        mean = np.average(inputs, axis=1, weights=frame.weights)
        spread = np.sqrt(np.average((inputs - mean[:, None]) ** 2, axis=1, weights=frame.weights))
        size = np.where(spread > 1e-14 * np.abs(mean), spread, np.abs(mean))
        size[size == 0] = 1

        unscale = np.eye(len(frame.coefficient_names))
        biases = places[0][:, :1]
        weights = places[0][:, 1:]
        unscale[weights, weights] = 1 / size
        unscale[biases, weights] = -mean / size

        level, reach = _output_scale(model)
        unscale[places[-1], places[-1]] = reach
        offset = np.zeros(len(unscale))
        offset[places[-1][:, 0]] = level

        has_units = model.by_squares and not frame.classes
        unit = math.sqrt(frame.total_squares / frame.observations) if has_units else 1.0
        return cls(unscale, offset, unit or 1.0)

    def coefficients(self, standardized: Floats) -> Floats:
        """Return the weights in the user's units."""
        return np.asarray(self.offset + self.unscale @ standardized)

    def standardized_weights(self, coefficients: Floats) -> Floats:
        """Return the standardized weights. The entries of the biases mean nothing."""
        return np.asarray(coefficients / self.unscale.diagonal())


def _output_scale(model: Model) -> tuple[Floats | float, float]:
    """Return the score of the mean response, and how far a standard deviation moves it."""
    frame = model.frame
    if frame.scored_classes:
        counts = np.bincount(frame.y.astype(np.intp), frame.weights, len(frame.scored_classes))
        logarithms = np.log(counts + counts.sum() / len(frame))  # a group may lack a class
        return logarithms - logarithms.mean(), 1.0
    level = float(model.linked(np.array(frame.y_mean)))
    if model.family.mean_sets_spread and model.link.span[0] == 0:
        return level, 1.0  # a logarithm or a logit has no units
    spread = math.sqrt(frame.total_squares / frame.total_weight)
    mean = float(model.link.inverse(np.array(level)))
    moved = float(model.link.apply(np.array(mean + math.copysign(spread, mean))))
    reach = abs(moved - level)
    return level, reach if 0 < reach < math.inf else 1.0
