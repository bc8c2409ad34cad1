"""Builds the penalty that a request asks for, on the scales of a frame's own rows."""

import math

import numpy as np

from regstudio.feedback.errors import InputError
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.penalty import ElasticNet


def penalties_of(
    frame: ModelFrame, spec: FitSpec, parameters: ParameterSet
) -> tuple[ElasticNet, ...]:
    """Return the request's penalty, if it has one."""
    estimator = spec.estimator
    if estimator.l1_ratio is None:
        return ()
    scales = np.zeros(len(parameters))
    for predictor in frame.predictors:
        scales[parameters.places_of(predictor.names)] = predictor.penalty_scales(frame.weights)
    scales[parameters.fixed] = 0
    if not scales.any():
        raise InputError(
            "There is no coefficient for the penalty to shrink: it leaves the intercept and fixed "
            "values alone. Add a term, or leave out the penalty."
        )
    strength = math.nan if isinstance(spec.strength, str) else float(spec.strength)
    mean_weight = frame.total_weight / frame.observations if estimator.by_squares else 1.0
    return (ElasticNet(strength, estimator.l1_ratio, scales, mean_weight),)
