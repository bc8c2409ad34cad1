"""The coordinates of any block of the fitted rows, with no array as long as all of them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from regstudio.charts.density_source import Coordinate, Values
from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.products import root_weighted
from regstudio.fitting.fit import Fit


def fixed(values: Values) -> Coordinate:
    """Return a coordinate whose values are the same at every position along the trace."""
    return lambda position: values


def observed(fit: Fit) -> Coordinate:
    """Return the observed response as a coordinate."""
    return fixed(fit.frame.y.__getitem__)


def placed(fit: Fit, place: Callable[[Indices], Floats]) -> Coordinate:
    """Return the fixed coordinate that `place` computes from row numbers of the table."""
    return fixed(lambda block: place(fit.frame.rows[block]))


def scores(fit: Fit) -> Coordinate:
    """Return the value of the model's right side, before the inverse link, as a coordinate."""
    frame = fit.frame
    right_side = fit.model.right_side

    def at(position: float) -> Values:
        if fit.closed_form:
            errors = _errors(fit, position)
            return lambda block: frame.y[block] - errors(block)
        theta = fit.model.coefficients_in(np.nan_to_num(fit.theta_at(position)))
        return lambda block: right_side.take(block).values(theta)

    return at


def _errors(fit: Fit, position: float) -> Values:
    """Return a linear model's residuals at a position along the trace.

    They are computed from those at the minimum, which keeps a polynomial's digits.
    """
    assert fit.closed_form
    at_minimum = fit.closed_form.residuals
    (right_side,) = fit.frame.less_offset.predictors
    change = fit.model.coefficients_in(np.nan_to_num(fit.theta_at(position)) - fit.best_theta)
    return lambda block: at_minimum[block] - right_side.take(block).values(change)


def fitted(fit: Fit) -> Coordinate:
    """Return the fitted mean as a coordinate."""
    score = scores(fit)
    inverse = fit.link.inverse

    def at(position: float) -> Values:
        values = score(position)
        return lambda block: inverse(values(block))

    return at


def residuals(fit: Fit) -> Coordinate:
    """Return the weighted residuals as a coordinate, in SDs where the mean sets the variance."""
    frame = fit.frame
    mean = fitted(fit)
    at_best = partial(fit.model.fitted, fit.best_theta)

    def at(position: float) -> Values:
        values = mean(position)
        linear_errors = _errors(fit, position) if fit.closed_form else None

        def of(block: slice) -> Floats:
            errors = linear_errors(block) if linear_errors else frame.y[block] - values(block)
            errors = root_weighted(errors, fit.weights[block])
            if fit.family.mean_sets_spread:
                return errors / np.sqrt(fit.variance_at(at_best(block)))
            return errors

        return of

    return at
