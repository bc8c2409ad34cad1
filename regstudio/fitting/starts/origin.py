"""Searches with X counted from its first value, where that changes only the parameters.

`a*exp(b*year)` describes the same curves as `a*exp(b*(year - 2014))`, with another a. Only in the
second do the parameters have sizes that can be guessed, and no narrow valley between them.
So the search runs there, and what it finds is then carried back to the origin that the user wrote.
A power, `a*year^b`, allows no shift. There `a*(year/2014)^b` does the same job.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Mask, all_finite
from regstudio.compute.quiet import quietly
from regstudio.data.table import Kind
from regstudio.expressions.steps import with_right_sides
from regstudio.expressions.tree import (
    Name,
    Node,
    Number,
    Operation,
    names,
    parameters_in,
    substitute,
    walk,
)
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import listed
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.starts.draws import Draws
from regstudio.fitting.starts.matching import ROWS, carried
from regstudio.models.predictors.equation import EquationPredictor

FAR = 3.0
"""A column is far from 0 if it stays more than this many times its range away."""
TRIAL_DRAWS = 16


class ColumnOrigin(NamedTuple):
    """The value that a column is counted from."""

    value: float
    divides: bool = False
    """Whether the column is divided by it, which shifts its logarithm."""

    def applied_to(self, values: Floats) -> Floats:
        """Return a column's values as counted from here."""
        return values / self.value if self.divides else values - self.value

    def written(self, column: str) -> Node:
        """Return the same as an expression."""
        if self.divides:
            return Operation("/", (Name(column), Number(self.value)))
        return Operation("-" if self.value > 0 else "+", (Name(column), Number(abs(self.value))))

    def close_by(self, values: Floats) -> "ColumnOrigin":
        """Return an origin of the same kind that hardly moves these values."""
        step = float(np.ptp(values)) / 10
        return ColumnOrigin(1 - step, divides=True) if self.divides else ColumnOrigin(-step)


@dataclass(frozen=True)
class Shift:
    """An objective with some of its columns counted from other origins."""

    original: Objective
    objective: Objective
    origins: dict[str, ColumnOrigin]

    def carried_back(self, theta: Floats) -> Floats | None:
        """Return the θ that gives the same curve from the origin 0, if floats can hold it."""
        parameters = self.original.parameters
        moved = carried(self.objective, theta, self.original)
        if moved is None or (parameters.clip(moved) != moved).any():
            return None
        return moved

    def note(self, theta: Floats) -> Note | None:
        """Return the offer to shift X, if nothing but the distance keeps θ from being carried."""
        if carried(self.objective, theta, self.original) is not None:
            return None
        if _carried_close_by(self.objective, theta, self.origins) is None:
            return None
        return self.offer(
            "a parameter of the best fit is too large, too small or too exact for a "
            "floating-point number"
        )

    def offer(self, consequence: str) -> Note:
        """Return the note that says what the distance does, and offers the shifted model."""
        model = _rewritten(self.original.model.spec.model, self.origins)
        columns = listed(list(self.origins))
        verb = "Rescale" if all(one.divides for one in self.origins.values()) else "Shift"
        return Note(
            "distant-origin",
            f"The values of {columns} are so far from 0 that {consequence}. Write {model}.",
            Remedy(f"{verb} {columns}", {"model": model, "start": {}}),
        )


@quietly
def offer_in_place_of_starts(objective: Objective) -> Note | None:
    """Return the offer to shift X, for when the user's own starts have led nowhere."""
    if not objective.model.spec.start:
        return None
    parameters = objective.parameters
    is_cleared = parameters.free & parameters.is_coefficient
    unstarted = replace(parameters, start=np.where(is_cleared, np.nan, parameters.start))
    shift = shift_of(objective.under(unstarted))
    return shift.offer("a start must be almost exact") if shift else None


def shift_of(objective: Objective) -> Shift | None:
    """Return the objective with its far columns counted from near by, if the equation allows it."""
    model = objective.model
    frame = model.frame
    if not (frame.equation and model.family.has_mean) or model.penalties:
        return None
    if not any(map(_is_far, frame.equation.inputs)):
        return None
    parameters = objective.parameters
    origins: dict[str, ColumnOrigin] = {}
    is_moved = np.zeros(len(parameters), bool)
    for column in (frame.table.by_name[name] for name in frame.statement.predictors):
        if column.kind is Kind.NUMBER and _is_far(values := column.values[frame.rows]):
            for origin in _origins_for(values, frame.equation):
                own = {column.name: origin}
                if (moved := _moved_by(_shifted(objective, own), own)).any():
                    origins |= own
                    is_moved |= moved
                    break
    if not origins:
        return None
    # The bounds of a parameter that moves with the origin are checked once it is carried back.
    lower = np.where(is_moved, -np.inf, parameters.lower)
    upper = np.where(is_moved, np.inf, parameters.upper)
    unbounded = objective.under(replace(parameters, lower=lower, upper=upper))
    return Shift(objective, _shifted(unbounded, origins), origins)


def _is_far(values: Floats) -> bool:
    low = values.min()
    high = values.max()
    return bool(0 < FAR * (high - low) < min(abs(low), abs(high)))


def _origins_for(values: Floats, equation: EquationPredictor) -> list[ColumnOrigin]:
    """Return the origins to try: a shift and, if the equation fits a power, a divisor."""
    value = _round_origin(values)
    for node in walk(equation.compiled.tree):
        match node:
            case Operation("^", (base, power)) if names(base) and parameters_in(power):
                return [ColumnOrigin(value), ColumnOrigin(abs(value), divides=True)]
    return [ColumnOrigin(value)]


def _round_origin(values: Floats) -> float:
    """Return the least value, rounded down by less than a tenth of the range."""
    digits = 1 - int(np.floor(np.log10(np.ptp(values))))
    return round(float(np.floor(values.min() * 10.0**digits) / 10.0**digits), digits)


def _moved_by(objective: Objective, origins: dict[str, ColumnOrigin]) -> Mask:
    """Return the parameters that make up for a shift of a column at a random θ, if any can."""
    frame = objective.model.frame
    parameters = objective.parameters
    assert frame.equation
    given = parameters.start[parameters.is_coefficient]
    random = np.random.default_rng(0)
    rows = random.integers(len(frame), size=(TRIAL_DRAWS, ROWS))
    for coefficients in Draws(frame.equation, frame.y, given, [], rows, random).theta:
        curve = frame.equation.take(rows[0]).values(coefficients)
        if all_finite(curve) and np.ptp(curve) > 1e-3 * np.abs(curve).max():
            theta = parameters.with_coefficients(coefficients)
            moved = _carried_close_by(objective, theta, origins)
            if moved is not None:
                return np.asarray((moved != theta) & parameters.is_coefficient)
            break
    return np.zeros(len(parameters), bool)


def _carried_close_by(
    objective: Objective, theta: Floats, origins: dict[str, ColumnOrigin]
) -> Floats | None:
    """Carry θ to an origin so close by that only the equation's form can be in the way."""
    columns = objective.model.frame.table.by_name
    steps = {name: origin.close_by(columns[name].values) for name, origin in origins.items()}
    return carried(objective, theta, _shifted(objective, steps))


def _shifted(objective: Objective, origins: dict[str, ColumnOrigin]) -> Objective:
    """Return the objective of the same rows, with some columns counted from their origins."""
    model = objective.model
    frame = model.frame
    table = frame.table.take(frame.rows)
    columns = [
        replace(one, values=origins[one.name].applied_to(one.values))
        if one.name in origins
        else one
        for one in table.columns
    ]
    table = replace(table, columns=tuple(columns))
    assert frame.equation
    equation = frame.equation.over(frame.scope_for(table))
    frame = replace(frame, table=table, rows=np.arange(len(frame)), predictors=(equation,))
    if errors := frame.x_errors:
        sds = tuple(
            sd / origins[name].value if name in origins and origins[name].divides else sd
            for name, sd in zip(errors.curve.columns, errors.sds, strict=True)
        )
        frame = replace(frame, x_errors=replace(errors.over(frame.scope_for(table)), sds=sds))
    return Objective(replace(model, frame=frame, parameters=objective.parameters))


def _rewritten(text: str, origins: dict[str, ColumnOrigin]) -> str:
    """Return a model's text with some columns counted from their origins, on the right side."""
    counted = {name: origin.written(name) for name, origin in origins.items()}
    return with_right_sides(text, lambda tree: substitute(tree, counted))
