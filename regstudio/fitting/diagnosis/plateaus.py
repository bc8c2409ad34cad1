"""Finds a plateau that the data stop short of, in a library curve or a typed equation alike.

A plateau is a parameter that the curve settles at, far out along its one predictor.
"""

from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.order import extent_of
from regstudio.feedback.notes import Remedy
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import continuous_predictors, varied

FAR_OUT = np.array([1e100, -1e100, 1e-100])
"""The values of x at which a curve has settled. The last is for a dose, which ends at 0."""
MIN_GAP = 0.1
"""A plateau is missing if it lies this share of the fit's own range beyond that range."""
FULL_SCALES = (1.0, 100.0)
"""What a fraction and a percentage rise to."""


class MissingPlateau(NamedTuple):
    """A level that the fit only approaches outside the data."""

    name: str
    predictor: str
    side: str
    """Where it lies: at `higher` or at `lower` values of the predictor."""
    remedy: Remedy | None
    """To fix it at a natural value, such as 0 or 100%, if the data suggest one."""


def missing_plateau(fit: Fit) -> MissingPlateau | None:
    """Return the free plateau that lies farthest outside the fitted values, if one does."""
    frame = fit.frame
    predictors = continuous_predictors(fit)
    if not (frame.equation and fit.family.has_mean and len(predictors) == 1):
        return None
    theta = fit.best_theta
    scope = frame.scope_for(varied(fit, {predictors[0]: FAR_OUT}))
    limits = fit.model.right_side.over(scope).values(fit.model.coefficients_in(theta)).copy()
    if np.isinf(limits[1]):  # then x goes on past 0, as a time does
        limits[2] = np.nan

    scores = fit.model.right_side.values(fit.model.coefficients_in(theta))
    fitted = extent_of(scores.__getitem__, len(scores))
    is_limit: Floats = np.isclose(theta, limits[:, None], rtol=1e-3, atol=0) & fit.parameters.free
    gaps = np.where(is_limit, np.maximum(theta - fitted.high, fitted.low - theta), 0.0)
    probe, place = np.unravel_index(gaps.argmax(), gaps.shape)
    if not gaps[probe, place] > MIN_GAP * fitted.span:
        return None
    name = fit.parameters.names[place]
    value = _natural_value(fit, is_above=bool(theta[place] > fitted.high))
    remedy = None
    if value is not None and fit.parameters.lower[place] <= value <= fit.parameters.upper[place]:
        remedy = Remedy(f"Fix {name} at {value:g}", {"fix": {**fit.spec.fix, name: value}})
    return MissingPlateau(name, predictors[0], "lower" if probe else "higher", remedy)


def _natural_value(fit: Fit, is_above: bool) -> float | None:
    """Return 0 below a positive response, or the full scale above what may be shares of one."""
    if not fit.link.is_identity:
        return None
    y = fit.frame.y_extent
    if not is_above:
        return 0.0 if y.low > 0 else None
    return next((full for full in FULL_SCALES if full / 5 < y.high < full), None)
