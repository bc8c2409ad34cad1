"""Where any block of the fitted rows lies in a plot, with no array as long as all of them."""

from collections.abc import Callable

import numpy as np

from regstudio.charts.density_source import Coordinate, Values
from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.products import root_weighted
from regstudio.fitting.fit import Fit
from regstudio.fitting.trace import between


def fixed(values: Values) -> Coordinate:
    return lambda position: values


def observed(fit: Fit) -> Coordinate:
    return fixed(fit.sample.y.__getitem__)


def placed(fit: Fit, place: Callable[[Indices], Floats]) -> Coordinate:
    """`place` takes rows of the table."""
    return fixed(lambda block: place(fit.sample.rows[block]))


def scores(fit: Fit) -> Coordinate:
    """The right side."""
    sample, predictor = fit.sample, fit.sample.as_predictor()

    def at(position: float) -> Values:
        if fit.linear:
            errors = _errors(fit, position)
            return lambda block: sample.y[block] - errors(block)
        theta = np.nan_to_num(between(fit.path, position))[: len(predictor.names)]
        return lambda block: predictor.take(block).values(theta)

    return at


def _errors(fit: Fit, position: float) -> Values:
    """Of a linear model: from those at the minimum, which keeps a polynomial's digits."""
    assert fit.linear
    least, predictor = fit.linear.residuals, fit.sample.as_predictor()
    change = (np.nan_to_num(between(fit.path, position)) - fit.best_theta)[: len(predictor.names)]
    return lambda block: least[block] - predictor.take(block).values(change)


def fitted(fit: Fit) -> Coordinate:
    score, inverse = scores(fit), fit.sample.link.inverse

    def at(position: float) -> Values:
        values = score(position)
        return lambda block: inverse(values(block))

    return at


def residuals(fit: Fit) -> Coordinate:
    """Weighted, and in units of the spread where the mean sets that."""
    sample, mean = fit.sample, fitted(fit)
    at_end = mean(int(np.argmin(fit.trace.losses)))

    def at(position: float) -> Values:
        values, known = mean(position), _errors(fit, position) if fit.linear else None

        def of(block: slice) -> Floats:
            errors = known(block) if known else sample.y[block] - values(block)
            errors = root_weighted(errors, sample.weights[block])
            variance = sample.family.variance
            return errors / np.sqrt(variance(at_end(block))) if variance else errors

        return of

    return at
