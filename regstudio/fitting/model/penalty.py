"""The penalty that a request asks for, and the errors by which its strength is chosen."""

import math
from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.network_scales import NetworkScales
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.request.estimator import Estimator
from regstudio.models.penalty import ElasticNet, Penalty, ZeroSum


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The error on held-out rows at each strength: the MSE, or −log-likelihood / N."""

    strengths: Floats
    """The values of λ that were tried, from the strongest down."""
    errors: Floats
    std_errors: Floats
    """The standard error of each error, from its spread over the folds."""
    folds: int
    rows: int
    """The number of rows that were dealt into the folds."""

    @property
    def best(self) -> float:
        """The strength with the least error."""
        return float(self.strengths[self.errors.argmin()])

    @property
    def ceiling(self) -> float:
        """The least error plus its standard error."""
        best = self.errors.argmin()
        return float(self.errors[best] + self.std_errors[best])

    @property
    def one_se(self) -> float:
        """The greatest strength whose error is within one standard error of the least."""
        return float(self.strengths[np.argmax(self.errors <= self.ceiling)])


def penalties_of(
    frame: ModelFrame, estimator: Estimator, parameters: ParameterSet, strength: float | str
) -> tuple[Penalty, ...]:
    """Return the request's penalty, if it has one, on the scales of the frame's own rows."""
    if estimator.l1_ratio is None:
        return ()
    scales = np.zeros(len(parameters))
    for predictor in frame.predictors:
        scales[parameters.places_of(predictor.names)] = predictor.penalty_scales(frame.weights)
    if frame.network:  # its scales depend on the response too
        scales[parameters.is_coefficient] = NetworkScales.of(frame, estimator).penalty_scales
    scales[parameters.fixed] = 0
    if not scales.any():
        raise InputError(
            "There is no coefficient for the penalty to shrink: it leaves the intercept and fixed "
            "values alone. Add a term, or leave out the penalty."
        )
    strength = math.nan if isinstance(strength, str) else float(strength)
    mean_weight = frame.total_weight / frame.observations if estimator.by_squares else 1.0
    elastic_net = ElasticNet(strength, estimator.l1_ratio, scales, mean_weight)
    return (elastic_net, *_level_of_the_scores(frame, parameters))


def _level_of_the_scores(frame: ModelFrame, parameters: ParameterSet) -> tuple[ZeroSum, ...]:
    """Make the classes' scores add up to 0 at the mean of X, unless the user holds an intercept.

    Adding one number to every intercept changes no probability, so the data leave that open.
    """
    count = len(frame.scored_classes)
    if not (count and frame.has_intercept) or parameters.bounded[frame.column_places[:, 0]].any():
        return ()
    return (ZeroSum(np.tile(frame.matrix.means(frame.weights), count) / count),)
