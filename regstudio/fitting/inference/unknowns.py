"""The unknowns of a standard curve: the rows that have a Y and no X.

Each is read off the curve of its own group. So is each standard, to see how well it is recovered.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.quiet import quietly
from regstudio.data.plate_layout import ROLE, rows_with_role
from regstudio.data.scope import parse_over, scope_of, with_ingredients
from regstudio.data.table import Column, Kind, Table
from regstudio.expressions.evaluate import condition
from regstudio.expressions.tree import Node, Operation, names, text_of
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.calibration import ABOVE, BELOW, StandardCurve
from regstudio.fitting.inference.prediction import (
    continuous_columns,
    is_measured_whole,
    measured_name,
)
from regstudio.fitting.model.frame import ModelFrame

MAX_UNKNOWNS = 20_000
"""The most unknowns that are read, and the most standards."""


class ReadingStatus(IntEnum):
    """What came of reading one row."""

    IN_RANGE = 0
    BELOW_RANGE = 1
    ABOVE_RANGE = 2
    OFF_THE_CURVE = 3
    AMBIGUOUS = 4
    """The curve has that Y at more than one X within the range."""
    UNDETERMINED = 5
    """The curve is so flat that any X in the range could give that Y."""
    UNREADABLE = 6
    NO_CURVE = 7

    @property
    def text(self) -> str:
        """The flag of a row with this outcome."""
        return "" if self is ReadingStatus.IN_RANGE else self.name.lower().replace("_", " ")


class Axes(NamedTuple):
    """The two columns of a standard curve."""

    x: Column
    y: Column


def axes_of(fit: Fit) -> Axes | None:
    """Return the columns of a fit that is a curve of one measurement along one number."""
    frame = fit.frame.ungrouped
    predictors = frame.statement.predictors
    if not fit.family.has_mean or frame.classes or len(predictors) != 1 or is_measured_whole(fit):
        return None
    if not continuous_columns(frame) or len(names(frame.response.shown)) != 1:
        return None
    axes = Axes(frame.table.by_name[predictors[0]], frame.table.by_name[measured_name(fit)])
    return axes if axes.x.kind is axes.y.kind is Kind.NUMBER else None


class Roles(NamedTuple):
    """The rows of a table that a standard curve can be asked about."""

    unknowns: Indices
    knowns: Indices
    """The rows with both an X and a Y, whether they are fitted or not."""
    ignored: list[str]
    """The parts of the fit's condition that no unknown meets, though they are not about X or Y."""


def roles_of(fit: Fit, frame: ModelFrame) -> Roles | None:
    """Sort the rows of a frame's table, or return None if it has no unknowns.

    A part of the fit's condition such as `plate == 1` chooses unknowns too. One such as `conc > 0`
    or `role == "standard"`, which is about X or Y or which the unknowns meet all or none of,
    chooses only what is fitted. Controls are always read.
    """
    axes = axes_of(fit)
    if axes is None:
        return None
    x, y = (frame.table.by_name[column.name] for column in axes)
    if not x.has_missing:
        return None
    is_measured = ~y.missing
    # A reader's "OVRFLW" must not vanish from a mean.
    is_measured[_unreadable_rows(frame.table, y)] = True
    if rows_with_role(frame.table, "sample").any():  # then a well with no role is not in use
        is_measured &= ~frame.table.by_name[ROLE].missing
    is_unknown = is_measured & x.missing
    is_chosen = is_measured.copy()
    ignored = []
    parts = _conjuncts(parse_over(fit.spec.where, frame.table)) if fit.spec.where else ()
    for part in parts:
        if {x.name, y.name}.isdisjoint(names(part)):
            holds = condition(part, scope_of(frame.table, ~excluded_by_hand(frame))) == 1
            if ROLE in names(part):
                holds |= rows_with_role(frame.table, "control")
            if not holds[is_unknown & ~rows_with_role(frame.table, "control")].any():
                ignored.append(text_of(part))
            elif not holds[is_unknown].all():
                is_chosen &= holds
    unknowns = np.flatnonzero(is_chosen & is_unknown)
    knowns = np.flatnonzero(is_chosen & ~is_unknown)
    return Roles(unknowns, knowns, ignored) if unknowns.size else None


def _unreadable_rows(table: Table, column: Column) -> list[int]:
    """Return the rows in which a column, or one that it is computed from, could not be read."""
    used = with_ingredients(table, [column.name])
    return [row for name in used for row in table.by_name[name].unreadable]


def excluded_by_hand(frame: ModelFrame) -> Mask:
    """Return the rows of a frame's table that the user excluded one by one."""
    return np.zeros(len(frame.table), bool) if frame.by_hand is None else frame.by_hand


def _conjuncts(node: Node) -> Iterator[Node]:
    if isinstance(node, Operation) and node.operator == "and":
        for operand in node.operands:
            yield from _conjuncts(operand)
    else:
        yield node


@dataclass(frozen=True, eq=False)
class RowReadings:
    """The X that is read for some rows of a table. Each array has an entry for each of `rows`."""

    rows: Indices
    outcomes: Indices
    x: Floats
    """Outside the range it is extrapolated. It is NaN where the curve gives no one X."""
    low: Floats
    high: Floats
    limits: Floats
    """The standard that the row lies beyond, if it is below or above the range."""
    heights: Floats
    """The measurement on the scale of the curve."""

    @classmethod
    def unread(cls, rows: Indices) -> "RowReadings":
        """Start with no curve for any row."""
        return cls(
            rows, np.full(len(rows), ReadingStatus.NO_CURVE), *np.full((5, len(rows)), np.nan)
        )

    def read(self, fit: Fit, places: Indices) -> None:
        """Fill in the entries at some places from a fit, which may be of several groups at once."""
        frame = fit.frame
        if not (fit.converged and places.size):
            return
        if not frame.sharing:
            self._read_one_curve(fit, places, {})
            return
        groups = frame.table.by_name[frame.sharing.groups.label]
        levels = groups.values[self.rows[places]]
        for level in np.intersect1d(levels, groups.values[frame.rows]):
            self._read_one_curve(fit, places[levels == level], {groups.name: level})

    @quietly
    def _read_one_curve(self, fit: Fit, places: Indices, held: dict[str, float]) -> None:
        axes = axes_of(fit)
        assert axes
        rows = self.rows[places]
        curve = StandardCurve(fit, axes.x.name, held)
        columns = fit.frame.table.by_name
        weighting = set(fit.frame.weighting_columns) - {axes.x.name}
        is_unreadable = np.isin(rows, list(axes.y.unreadable)) | axes.y.missing[rows]
        measured = np.where(is_unreadable, np.nan, axes.y.values[rows])
        found = curve.read(measured, {name: columns[name].values[rows] for name in weighting})

        counts = np.bincount(found.owners, minlength=len(rows))
        x, low, high = np.full((3, len(rows)), np.nan)
        x[found.owners] = found.x
        if fit.family.has_prediction_interval:  # otherwise it would leave out the row's own noise
            low[found.owners] = found.low
            high[found.owners] = found.high
        is_inside = np.isin(np.arange(len(rows)), found.owners[found.in_range])
        lowest, highest = curve.range
        cases = {
            ReadingStatus.UNREADABLE: is_unreadable,
            ReadingStatus.AMBIGUOUS: is_inside & (counts > 1),
            ReadingStatus.UNDETERMINED: curve.is_flat | ((low <= lowest) & (high >= highest)),
            ReadingStatus.IN_RANGE: is_inside,
            ReadingStatus.BELOW_RANGE: found.sides == BELOW,
            ReadingStatus.ABOVE_RANGE: found.sides == ABOVE,
        }
        outcomes = np.select(list(cases.values()), list(cases), ReadingStatus.OFF_THE_CURVE)
        has_x = outcomes <= ReadingStatus.ABOVE_RANGE
        self.outcomes[places] = outcomes
        for kept, values in ((self.x, x), (self.low, low), (self.high, high)):
            kept[places] = np.where(has_x, values, np.nan)
        sides = [outcomes == ReadingStatus.BELOW_RANGE, outcomes == ReadingStatus.ABOVE_RANGE]
        self.limits[places] = np.select(sides, curve.range, np.nan)
        self.heights[places] = curve.targets(measured)
