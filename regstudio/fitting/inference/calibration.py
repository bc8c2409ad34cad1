"""Reads X off a standard curve from a measured Y.

The interval holds every X whose prediction interval contains the measurement. For a straight
line that is Fieller's interval. For counts and classes, Y is a mean, such as the probability 0.5,
and the confidence interval takes the place of the prediction interval.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.tree import names
from regstudio.feedback.errors import InputError
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import (
    continuous_predictors,
    fitted_range,
    is_measured_whole,
    measured_name,
    predict,
    varied,
)

SUBDIVISIONS = 64
ROUNDS = 9  # 64⁹ is more than the 2⁵³ that a float can tell apart


@dataclass(frozen=True)
class Calibration:
    """An X read off the curve, with its interval. An infinite end is unbounded, a NaN unknown."""

    x: float
    low: float
    high: float
    in_range: bool


NOWHERE = Calibration(math.nan, math.nan, math.nan, in_range=False)
"""The reading for a response that the curve never reaches."""


def only_predictor(fit: Fit) -> str:
    """Return the X of a standard curve, or refuse a fit that is no such curve."""
    frame = fit.frame
    if frame.within or frame.sharing:
        raise InputError("Each group has its own curve. Fit one, with where, to read X off it.")
    predictors = frame.statement.predictors
    if not fit.family.has_mean or len(predictors) != 1 or not continuous_predictors(fit):
        raise InputError("X can be read from Y only for a curve along one column of numbers.")
    if frame.timescales.get(predictors[0]):
        raise InputError(f"{predictors[0]} holds dates or times. Count it in a column of numbers.")
    return predictors[0]


def read_off(
    fit: Fit, predictor: str, measured: float, held: Mapping[str, float] | None = None
) -> list[Calibration]:
    """Return each X in the fitted range where the curve equals `measured`, or else the nearest one
    outside it.

    `measured` is in the response column's own units, before any transform.
    """
    curve = _Curve(fit, predictor, measured, held or {})
    lowest, highest = fitted_range(fit, predictor)
    grid = _grid(lowest, highest)
    gaps = curve.gap(grid)
    above = gaps > 0
    crossings = np.flatnonzero((above[1:] != above[:-1]) & np.isfinite(gaps[1:] + gaps[:-1]))
    roots = []
    for index in crossings:
        root = _boundary(lambda x: curve.gap(x) > 0, grid[index], grid[index + 1])
        # The sign also changes at a pole, but there the gap grows instead of vanishing.
        gap_at_root = abs(curve.gap(np.array([root]))[0])
        if gap_at_root <= np.abs(gaps[index : index + 2]).max():
            roots.append(root)
    slack = 1e-12 * (highest - lowest)
    inside = [root for root in roots if lowest - slack <= root <= highest + slack]
    chosen = inside or sorted(roots, key=lambda root: max(lowest - root, root - highest))[:1]
    calibrations = []
    for x in chosen:
        low = curve.end(x, grid[grid < x][::-1])
        high = curve.end(x, grid[grid > x])
        calibrations.append(Calibration(x, low, high, in_range=bool(inside)))
    return calibrations


class _Curve:
    """The fitted curve along one predictor, compared with a measurement."""

    def __init__(self, fit: Fit, predictor: str, measured: float, held: Mapping[str, float]):
        frame = fit.frame
        if len(names(frame.response.shown)) > 1 and not is_measured_whole(fit):
            raise InputError("X can be read off only when the left side uses one column.")
        self._fit = fit
        self._predictor = predictor
        self._held = {**held, measured_name(fit): measured}
        self._target = measured
        if not (frame.classes or is_measured_whole(fit)):
            self._target = numbers(frame.response.node, frame.scope_for(varied(fit, self._held)))[0]

    def gap(self, x: Floats) -> Floats:
        """Return the curve minus the measurement."""
        rows = varied(self._fit, self._held | {self._predictor: x})
        return np.asarray(predict(self._fit, rows).fit - self._target)

    def margin(self, x: Floats) -> Floats:
        """Return how far inside the interval the measurement is, which is negative outside it."""
        prediction = predict(self._fit, varied(self._fit, self._held | {self._predictor: x}))
        with np.errstate(invalid="ignore"):
            ends = prediction.columns()
            kind = "pi" if self._fit.family.has_prediction_interval else "ci"
            below = self._target - ends[f"{kind}_low"]
            above = ends[f"{kind}_high"] - self._target
            return np.asarray(np.minimum(below, above))

    def end(self, root: float, outward: Floats) -> float:
        """Return the end of a root's interval, searching along the points `outward`."""
        path = np.append(root, outward)
        margins = self.margin(path)
        if np.isnan(margins[0]):
            return math.nan
        beyond = np.flatnonzero(~(margins >= 0))
        if not beyond.size:
            return math.copysign(math.inf, path[-1] - root)
        if beyond[0] == 0:  # a curve with no noise
            return root
        return _boundary(lambda x: self.margin(x) >= 0, path[beyond[0] - 1], path[beyond[0]])


def _grid(lowest: float, highest: float) -> Floats:
    """Return points that are even within the range, sparser outside it and denser toward zero."""
    reach = (highest - lowest) * np.geomspace(1e-3, 1e9, 120)
    toward_zero = max(abs(lowest), abs(highest)) * np.geomspace(1e-15, 1, 120)
    parts = [np.linspace(lowest, highest, 257), lowest - reach, highest + reach]
    return np.unique(np.concatenate([*parts, toward_zero, -toward_zero]))


def _boundary(holds: Callable[[Floats], object], start: float, end: float) -> float:
    """Return the first point from `start` toward `end` where `holds` changes."""
    for _ in range(ROUNDS):
        points = np.linspace(start, end, SUBDIVISIONS + 1)
        states = np.asarray(holds(points))
        changed = max(1, int(np.argmax(states != states[0])))
        start, end = points[changed - 1], points[changed]
    return float(start)
