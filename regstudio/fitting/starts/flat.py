"""Flat starts for terms."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.products import triangle_of
from regstudio.fitting.linear.basis import EPSILON
from regstudio.fitting.linear.centering import centering_of
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.parameters import ParameterSet


def flat_start(frame: ModelFrame, parameters: ParameterSet, level: float) -> Floats:
    """Return coefficients that give `level` at the mean of X. A slope that is not given is 0."""
    own = parameters.is_coefficient
    theta = parameters.clip(np.nan_to_num(parameters.start))
    for intercept, *slopes in frame.column_places.tolist():
        if frame.has_intercept and not parameters.has_start[intercept]:
            theta[intercept] = level - centering_of(frame).mean[1:] @ theta[slopes]
            if frame.offset is not None:
                theta[intercept] -= np.average(frame.offset, weights=frame.weights)
    return parameters.clip(theta)[own]


def nearest_to_level(frame: ModelFrame, level: float) -> Floats:
    """Return the coefficients whose fit is nearest to flat, where no intercept can make it so."""

    def columns(rows: slice) -> Floats:
        joined = frame.matrix.floats(rows, spare=1)
        joined[-1] = level if frame.offset is None else level - frame.offset[rows]
        return joined

    triangle = triangle_of(columns, len(frame), len(frame.coefficient_names) + 1)
    return np.asarray(np.linalg.lstsq(triangle[:, :-1], triangle[:, -1], EPSILON * len(frame))[0])
