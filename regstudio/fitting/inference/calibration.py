"""Reads X off a standard curve from a measured Y.

The interval holds every X whose prediction interval contains the measurement. For a straight
line that is Fieller's interval. For counts and classes, Y is a mean, such as the probability 0.5,
and the confidence interval takes the place of the prediction interval.
"""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.quiet import quietly
from regstudio.data.table import Table
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.tree import Name, names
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

POINTS_AT_ONCE = 2048
"""About how many points of a curve cost as little to evaluate as one does."""
BLOCK = 2048
"""The most measurements that are read together."""
ROUNDING = 1e-14
"""The share of a height by which a curve can differ from it through rounding alone."""
FLAT = 1e-12
"""The share of its height below which a curve's whole rise is taken for rounding error."""
BELOW = -1
ABOVE = 1
_LOGARITHM = re.compile(r"(?<![a-z])(?:log|ln(?![a-z]))", re.IGNORECASE)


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


def is_a_logarithm(fit: Fit, predictor: str) -> bool:
    """Say whether a column's name, its formula or the curve calls it a concentration's log."""
    for part in fit.frame.statement.components:
        if part.curve.takes_a_logarithm and part.argument == Name(predictor):
            return True
    column = fit.frame.table.by_name[predictor]
    return bool(_LOGARITHM.search(f"{column.name} {column.formula}"))


def standards_range(fit: Fit, predictor: str, held: Mapping[str, float]) -> tuple[float, float]:
    """Return the lowest and the highest standard, of the `held` group if groups share the fit.

    A blank, at 0, does not count, unless the curve has only one standard besides.
    """
    frame = fit.frame
    x = frame.table.by_name[predictor].values[frame.rows]
    if frame.sharing and (name := frame.sharing.groups.label) in held:
        is_own = frame.table.by_name[name].values[frame.rows] == held[name]
        x = x[is_own] if is_own.any() else x
    lowest = float(x.min())
    highest = float(x.max())
    if lowest == 0 and not is_a_logarithm(fit, predictor):
        least_positive = float(x.min(where=x > 0, initial=highest))
        lowest = least_positive if least_positive < highest else lowest
    return lowest, highest


class Readings(NamedTuple):
    """The solutions for some measurements, of which each may have none or several."""

    owners: Indices
    """For each solution, the index of its measurement. They are in rising order."""
    x: Floats
    low: Floats
    high: Floats
    in_range: Mask
    sides: Floats
    """For each measurement: `BELOW` or `ABOVE` if it lies past that end of the range, or else 0."""


def read_off(
    fit: Fit, predictor: str, measured: float, held: Mapping[str, float] | None = None
) -> list[Calibration]:
    """Return each X in the standards' range where the curve equals `measured`, or else the nearest
    one outside it.

    `measured` is in the response column's own units, before any transform.
    """
    found = StandardCurve(fit, predictor, held or {}).read(np.array([measured], float))
    columns = (found.x, found.low, found.high, found.in_range)
    return [Calibration(*one) for one in zip(*(part.tolist() for part in columns), strict=True)]


class StandardCurve:
    """The fitted curve along one predictor, with the other columns `held` at some values."""

    def __init__(self, fit: Fit, predictor: str, held: Mapping[str, float]) -> None:
        if len(names(fit.frame.response.shown)) > 1 and not is_measured_whole(fit):
            raise InputError("X can be read off only when the left side uses one column.")
        self._fit = fit
        self._predictor = predictor
        self._held = held
        self.range = standards_range(fit, predictor, held)
        self._grid = np.union1d(_grid(*fitted_range(fit, predictor)), self.range)
        self._heights = self._height(self._grid)

    @quietly
    def read(self, measured: Floats, own: Mapping[str, Floats] | None = None) -> Readings:
        """Read X off the curve for each measurement.

        `own` has each measurement's value of the columns that weights are made from.
        """
        given = {**(own or {}), measured_name(self._fit): measured}
        targets = self.targets(measured)
        parts = []
        for start in range(0, max(len(measured), 1), BLOCK):
            block = targets[start : start + BLOCK]
            sides = self._sides(block)
            owners, x, in_range = self._solutions(block, sides)
            owners = owners + start
            rows = {name: values[owners] for name, values in given.items()}
            low, high = (self._ends(x, targets[owners], rows, way) for way in (BELOW, ABOVE))
            parts.append((owners, x, low, high, in_range, sides))
        return Readings(*map(np.concatenate, zip(*parts, strict=True)))

    def targets(self, measured: Floats) -> Floats:
        """Return measurements on the scale of the curve, which is that of the left side."""
        frame = self._fit.frame
        if frame.classes or is_measured_whole(self._fit):
            return measured
        rows = self._rows({measured_name(self._fit): measured})
        return numbers(frame.response.node, frame.scope_for(rows))

    def _rows(self, given: Mapping[str, Floats]) -> Table:
        return varied(self._fit, {**self._held, **given})

    def _height(self, x: Floats) -> Floats:
        if not x.size:
            return x
        prediction = predict(self._fit, self._rows({self._predictor: x.ravel()}))
        return np.where(prediction.is_undetermined, np.nan, prediction.fit).reshape(x.shape)

    @property
    def _heights_in_range(self) -> Floats:
        lowest, highest = self.range
        is_inside = (lowest <= self._grid) & (self._grid <= highest)
        return np.asarray(self._heights[is_inside & np.isfinite(self._heights)])

    @property
    def is_flat(self) -> bool:
        """Whether the curve has one height throughout, so that no X can be told from another."""
        heights = self._heights_in_range
        return not heights.size or np.ptp(heights) <= FLAT * np.abs(heights).max()

    def _sides(self, targets: Floats) -> Floats:
        """Return the end of the range that each target lies beyond, if the curve peaks there."""
        sides = np.zeros(len(targets))
        if self.is_flat:
            return sides
        heights = self._heights_in_range
        slack = FLAT * np.abs(heights).max()
        for side, end in ((BELOW, heights[0]), (ABOVE, heights[-1])):
            is_over = (end >= heights.max() - slack) & (targets > end)
            is_under = (end <= heights.min() + slack) & (targets < end)
            sides += side * (is_over | is_under)  # where both ends are alike, they cancel
        return sides

    def _solutions(self, targets: Floats, sides: Floats) -> tuple[Indices, Floats, Mask]:
        """Return the solutions that are reported: whose each is, its X, and if it is in range."""
        owners, roots = self._roots(targets)
        lowest, highest = self.range
        beyond = np.maximum(lowest - roots, roots - highest)
        is_inside = beyond <= 1e-12 * np.maximum(np.abs(roots), abs(lowest))
        # A root at the other end is on another branch, as past the pole of a hyperbola.
        is_astray = ~is_inside & (sides[owners] * (roots - lowest) < 0)
        beyond[is_astray] = np.inf
        nearest = np.full(len(targets), np.inf)
        np.minimum.at(nearest, owners, beyond)
        is_kept = is_inside | ((beyond == nearest[owners]) & ~is_astray)
        return owners[is_kept], roots[is_kept], is_inside[is_kept]

    def _roots(self, targets: Floats) -> tuple[Indices, Floats]:
        """Return every X at which the curve crosses a target, with the index of that target."""
        if self.is_flat:
            return np.empty(0, np.intp), np.empty(0)
        # Without the margin, rounding would make a plateau cross its own height again and again.
        levels = targets + ROUNDING * np.abs(targets)
        gaps = self._heights - levels[:, None]
        is_above = gaps > 0
        crosses = (is_above[:, 1:] != is_above[:, :-1]) & np.isfinite(gaps[:, 1:] + gaps[:, :-1])
        owners, cells = np.nonzero(crosses)
        roots = _boundaries(
            lambda x: self._height(x) > levels[owners, None],
            self._grid[cells],
            self._grid[cells + 1],
        )
        # The sign also changes at a pole, but there the gap grows instead of vanishing.
        widest = np.maximum(np.abs(gaps[owners, cells]), np.abs(gaps[owners, cells + 1]))
        is_root = np.abs(self._height(roots) - levels[owners]) <= widest
        return owners[is_root], roots[is_root]

    def _margins(self, x: Floats, targets: Floats, rows: Mapping[str, Floats]) -> Floats:
        """Return how far inside the interval at `x[measurement, point]` each measurement is."""
        given = {name: np.repeat(values, x.shape[1]) for name, values in rows.items()}
        ends = predict(self._fit, self._rows(given | {self._predictor: x.ravel()})).columns()
        kind = "pi" if self._fit.family.has_prediction_interval else "ci"
        below = targets[:, None] - ends[f"{kind}_low"].reshape(x.shape)
        above = ends[f"{kind}_high"].reshape(x.shape) - targets[:, None]
        return np.asarray(np.minimum(below, above))

    def _ends(self, roots: Floats, targets: Floats, rows: Mapping[str, Floats], way: int) -> Floats:
        """Return one end of each root's interval, by walking along the grid away from the root."""

        def margins(which: Indices, x: Floats) -> Floats:
            own = {name: values[which] for name, values in rows.items()}
            return self._margins(x, targets[which], own)

        if not roots.size:
            return roots
        at_roots = margins(np.arange(len(roots)), roots[:, None])[:, 0]
        ends = np.where(np.isnan(at_roots), np.nan, roots)  # a curve with no noise gives the root
        path = self._grid[::way]
        places = np.searchsorted(way * path, way * roots, side="right")
        inner = roots.copy()
        outer = np.full(len(roots), np.nan)
        walking = np.flatnonzero(at_roots >= 0)
        ends[walking] = way * np.inf
        while (walking := walking[places[walking] < len(path)]).size:
            stride = max(POINTS_AT_ONCE // len(walking), 8)
            steps = np.minimum(places[walking, None] + np.arange(stride), len(path) - 1)
            points = np.column_stack([inner[walking], path[steps]])
            is_out = ~(margins(walking, points[:, 1:]) >= 0)
            has_left = is_out.any(axis=1)
            last_in = np.where(has_left, is_out.argmax(axis=1), stride)
            inner[walking] = points[np.arange(len(walking)), last_in]
            outer[walking[has_left]] = points[has_left, last_in[has_left] + 1]
            places[walking] += stride
            walking = walking[~has_left]
        bounded = np.flatnonzero(~np.isnan(outer))
        ends[bounded] = _boundaries(
            lambda x: margins(bounded, x) >= 0, inner[bounded], outer[bounded]
        )
        return ends


def _grid(lowest: float, highest: float) -> Floats:
    """Return points that are even within the range, sparser outside it and denser toward zero."""
    reach = (highest - lowest) * np.geomspace(1e-3, 1e9, 120)
    toward_zero = max(abs(lowest), abs(highest)) * np.geomspace(1e-15, 1, 120)
    parts = [np.linspace(lowest, highest, 257), lowest - reach, highest + reach]
    return np.unique(np.concatenate([*parts, toward_zero, -toward_zero]))


def _boundaries(holds: Callable[[Floats], Mask], starts: Floats, ends: Floats) -> Floats:
    """Return the first point from each start toward its end where `holds` changes.

    `holds` takes points as `[pair, point]`.
    """
    if not starts.size:
        return starts
    parts = int(np.clip(POINTS_AT_ONCE // len(starts), 4, 64))
    pairs = np.arange(len(starts))
    for _ in range(math.ceil(53 / math.log2(parts))):  # a float has 53 bits
        points = np.linspace(starts, ends, parts + 1, axis=1)
        states = holds(points)
        changed = np.maximum(1, np.argmax(states != states[:, :1], axis=1))
        starts = points[pairs, changed - 1]
        ends = points[pairs, changed]
    return starts
