"""Where a run begins."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.models.design_matrix import INTERCEPT


@dataclass(frozen=True, eq=False)
class Start:
    parameters: Floats
    coefficients: Floats
    """The same point, for the centered columns."""


def start_of(solved: LeastSquares, given: Mapping[str, float]) -> Start:
    """By default a flat line, one standard deviation below the mean of y: in any units it is
    in view, and has to both rise and turn."""
    sample, centering = solved.sample, solved.basis.centering
    names = sample.matrix.design.names
    parameters = np.array([given.get(names[index], 0.0) for index in solved.kept], np.float64)
    coefficients = centering.recentering(solved.kept) @ parameters
    if sample.formula.intercept and INTERCEPT not in given:
        coefficients[0] = sample.start_level * centering.unit[0]
        parameters[0] = solved.uncentering[0] @ coefficients
    return Start(parameters, coefficients)
