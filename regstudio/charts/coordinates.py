"""Where any block of the fitted rows lies in a plot, with no array as long as all of them."""

from collections.abc import Callable

import numpy as np

from regstudio.charts.crowd import Coordinate, Values
from regstudio.data.products import root_weighted
from regstudio.data.table import Floats, Indices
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
    """The right side. A linear one is taken from the minimum, which keeps a polynomial's digits."""
    sample, predictor = fit.sample, fit.sample.as_predictor()

    def at(position: float) -> Values:
        theta = np.nan_to_num(between(fit.path, position))[: len(predictor.names)]
        if fit.linear is None:
            return lambda block: predictor.take(block).values(theta)
        change, residuals = theta - fit.best_theta[: len(theta)], fit.linear.residuals
        return lambda block: (
            sample.y[block] - residuals[block] + predictor.take(block).values(change)
        )

    return at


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
        values = mean(position)

        def of(block: slice) -> Floats:
            errors = root_weighted(sample.y[block] - values(block), sample.weights[block])
            variance = sample.family.variance
            return errors / np.sqrt(variance(at_end(block))) if variance else errors

        return of

    return at
