"""Finds a plateau that the data stop short of, in a library curve or a typed equation alike.

A plateau is a parameter that the curve settles at, far out along its one predictor.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.order import extent_of
from regstudio.data.table import Table
from regstudio.feedback.notes import Remedy
from regstudio.fitting.inference.prediction import continuous_columns
from regstudio.fitting.model.model import Model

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

    @property
    def title(self) -> str:
        """What a sentence calls it, such as "plateau top"."""
        return self.name if self.name.startswith("plateau") else f"plateau {self.name}"


def missing_plateau(model: Model, theta: Floats) -> MissingPlateau | None:
    """Return the free plateau that lies farthest outside the fitted values, if one does."""
    frame = model.frame
    predictors = frame.statement.predictors
    if not (frame.equation and model.family.has_mean and len(predictors) == 1):
        return None
    if predictors != continuous_columns(frame):
        return None
    far_out = replace(frame.table.by_name[predictors[0]], values=FAR_OUT, unreadable={})
    right_side = model.right_side.over(frame.scope_for(Table((far_out,))))
    limits = right_side.values(model.coefficients_in(theta)).copy()
    if np.isinf(limits[1]):  # then x goes on past 0, as a time does
        limits[2] = np.nan

    scores = model.right_side.values(model.coefficients_in(theta))
    fitted = extent_of(scores.__getitem__, len(scores))
    is_limit: Floats = np.isclose(theta, limits[:, None], rtol=1e-3, atol=0) & model.parameters.free
    gaps = np.where(is_limit, np.maximum(theta - fitted.high, fitted.low - theta), 0.0)
    probe, place = np.unravel_index(gaps.argmax(), gaps.shape)
    if not gaps[probe, place] > MIN_GAP * fitted.span:
        return None
    name = model.parameters.names[place]
    value = _natural_value(model, is_above=bool(theta[place] > fitted.high))
    remedy = None
    if (
        value is not None
        and model.parameters.lower[place] <= value <= model.parameters.upper[place]
    ):
        remedy = Remedy(f"Fix {name} at {value:g}", {"fix": {**model.spec.fix, name: value}})
    return MissingPlateau(name, predictors[0], "lower" if probe else "higher", remedy)


def _natural_value(model: Model, is_above: bool) -> float | None:
    """Return 0 below a positive response, or the full scale above what may be shares of one."""
    if not model.link.is_identity:
        return None
    y = model.frame.y_extent
    if not is_above:
        return 0.0 if y.low > 0 else None
    return next((full for full in FULL_SCALES if full / 5 < y.high < full), None)
