"""Starts for a fit whose rows' weights are not known until it is made.

That is so of a spread, and of errors in X. Each start is plain least squares, under weights that
the fit may turn out to be near.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.fitting.model.model import Model

LeastSquaresSolver = Callable[[Model], list[Floats]]
"""A function from a model of plain least squares to the coefficients at its best minima."""

SMALL = 0.1
"""The share of the responses that are too near 0 to be weighted by their own size."""


def reweighted_starts(model: Model, solve: LeastSquaresSolver) -> list[Floats]:
    """Return sets of coefficients, for a model that has a spread or errors in X."""
    frame = model.frame

    def fitted_to(y: Floats, weights: Floats) -> list[Floats]:
        weighted = replace(model, frame=replace(frame, weights=weights / weights.mean()))
        return solve(weighted.as_least_squares(model.linked(y), model.parameters))

    starts = fitted_to(frame.y, frame.weights)
    if frame.x_errors:
        theta = np.nan_to_num(model.parameters.with_coefficients(starts[0]), nan=1.0)
        weights = model.with_response(model.fitted(theta)).weights_at(theta)
        if np.isfinite(weights).all() and weights.all():
            starts += fitted_to(frame.y, weights)
        if frame.has_terms and frame.x_errors.curve.is_straight:
            # Errors in X flatten a line, and noise can even turn it, so steeper ones are tried too.
            deviations = model.fitted(theta) - frame.y_mean
            steeper = np.std(frame.y) / (np.std(deviations) or 1.0) * deviations
            for factor in (1, 4, -1):
                starts += fitted_to(frame.y_mean + factor * steeper, frame.weights)
    elif frame.spread and frame.spread.follows_the_fit:
        sizes = np.abs(frame.y)
        floor = np.quantile(sizes[sizes > 0], SMALL) if sizes.any() else 1.0
        starts += fitted_to(frame.y, frame.weights / np.maximum(sizes / floor, 1) ** 2)
        if frame.has_terms:  # a flat line keeps clear of 0, where the others may cross it
            starts += fitted_to(np.full(len(frame), frame.y_mean), frame.weights)
    return starts
