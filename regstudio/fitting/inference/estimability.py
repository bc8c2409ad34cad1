"""Finds the rows at which the data do not determine the fit.

With a redundant column, or parameters that the data cannot tell apart, some directions in θ change
no fitted value. A new row that such a direction does change has no one prediction.
"""

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.quiet import quietly
from regstudio.data.table import Table
from regstudio.fitting.fit import Fit
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.optimizers.loop import Status

UNDETERMINED = "the data do not determine the fit there"
TERMS_TOLERANCE = 1e-9
EQUATION_TOLERANCE = 1e-4
"""The share of a row's gradient that may lie in such directions through rounding alone."""
ROWS_MEASURED = 1000
"""About how many of the fitted rows give the usual length of a gradient."""


def undetermined_parameters(fit: Fit) -> Mask:
    """Say which parameters could have other values, and yet give the same fitted rows."""
    none = np.zeros(len(fit.parameters), bool)
    if fit.model.is_penalized or fit.frame.network:  # a penalty chooses, and a network says so
        return none
    if fit.factorization:
        return np.isin(np.arange(len(none)), fit.objective.redundant)
    if fit.status is Status.CONVERGED and fit.family.has_mean:
        return np.asarray(fit.linearization.aliased | fit.linearization.flat)
    return none


@quietly
def undetermined_rows(fit: Fit, table: Table) -> Mask:
    """Say at which rows other parameters that fit just as well would give another value."""
    none = np.zeros(len(table), bool)
    if not undetermined_parameters(fit).any():
        return none
    if fit.factorization:
        function = fit.frame.predictors[0].one_score
        theta = np.zeros(len(function.names))
        sizes, unseen = _redundancies(fit.factorization)
        tolerance = TERMS_TOLERANCE
    else:
        linearization = fit.linearization
        is_own = fit.parameters.is_coefficient
        function = fit.model.right_side
        theta = fit.model.coefficients_in(linearization.theta)
        sizes = linearization.sizes[is_own]
        unseen = linearization.unseen[:, is_own]
        tolerance = EQUATION_TOLERANCE

    count = len(fit.frame)
    some = np.arange(0, count, 1 + count // ROWS_MEASURED)
    scale = np.where(sizes > 0, sizes, 1.0)[:, None]
    fitted = function.take(some).derivatives(theta).jacobian / scale
    new = function.over(fit.frame.scope_for(table)).derivatives(theta).jacobian / scale
    length = np.maximum(np.linalg.norm(new, axis=0), np.linalg.norm(fitted, axis=0).max())
    return np.asarray(none | (np.linalg.norm(unseen @ new, axis=0) > tolerance * length))


def _redundancies(solved: LeastSquares) -> tuple[Floats, Floats]:
    """Return the length of each column of X, and a row for each dependence of the scaled ones."""
    sizes = np.linalg.norm(solved.factor, axis=0)
    unseen = np.zeros((len(solved.redundant), len(sizes)))
    for row, index in zip(unseen, solved.redundant, strict=True):
        row[solved.estimable] = -solved.combination(index)
        row[index] = 1
    unseen *= np.where(sizes > 0, sizes, 1.0)
    return sizes, unseen / np.linalg.norm(unseen, axis=1, keepdims=True)
