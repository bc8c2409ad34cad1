"""The start and the standardizing of terms that have no closed form."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import summed
from regstudio.compute.products import totals
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.linear.centering import centering_of
from regstudio.fitting.sample import Sample


def flat_start(sample: Sample, constraints: Constraints, level: float) -> Floats:
    """Every slope that is not given is 0, and the fit passes through `level` at the mean of X."""
    count = len(sample.parameters)
    theta = constraints.clip(np.nan_to_num(constraints.start))
    if sample.formula.intercept and np.isnan(constraints.start[0]):
        theta[0] = level - centering_of(sample).mean[1:] @ theta[1:count]
    return constraints.clip(theta)


def standardizing(sample: Sample, constraints: Constraints) -> Floats:
    """∂θ/∂u for standardized columns, which are centered only if the intercept is free."""
    middle = centering_of(sample).mean

    def squares(rows: slice) -> Floats:
        centered = sample.matrix.floats(rows, middle)
        return totals(np.square(centered, out=centered), sample.weights[rows])

    spread = np.sqrt(summed(squares, len(sample), len(middle)) / sample.total_weight)
    varies = spread > 1e-12 * np.abs(middle)
    unscale = np.diag(1 / np.where(varies, spread, np.abs(middle) + (middle == 0)))
    if sample.formula.intercept and np.isinf([constraints.lower[0], constraints.upper[0]]).all():
        unscale[0, 1:] = -middle[1:] * np.diag(unscale)[1:]
    return unscale
