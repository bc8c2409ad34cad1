"""Gives the parameters of library curves their natural ranges and their orders."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Indices
from regstudio.compute.quiet import quietly
from regstudio.expressions.functions import CONSTANTS
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Leaves, Program
from regstudio.expressions.tree import Name
from regstudio.feedback.errors import InputError
from regstudio.fitting.model.frame import LARGEST, ModelFrame
from regstudio.fitting.model.ordering import Ordering
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.models.curves.curve import NOT_NEGATIVE, Curve, Order
from regstudio.models.equation import Component

ALL_BUT_ZERO = 1 / LARGEST
"""What stands for a bound of 0 where some x is 0 too, since x/(km + x) would then be 0/0."""
TO_LIFT_IT = "To fit without that rule, type the curve's equation out."


class NaturalRange(NamedTuple):
    """The range that a library curve gives one of its parameters, in every group."""

    curve: Curve
    name: str
    """The curve's own name for the parameter."""
    places: Indices
    ends: tuple[float, float]


def range_in_words(low: float, high: float) -> str:
    """Say what a range is, as in "km is at least 0"."""
    return f"at least {low:g}" if np.isinf(high) else f"between {low:g} and {high:g}"


def with_rules_of_curves(parameters: ParameterSet, frame: ModelFrame) -> ParameterSet:
    """Add the ranges and the orders of the frame's curves. Refuse a request that breaks them."""
    lower = parameters.lower.copy()
    upper = parameters.upper.copy()
    equation = frame.ungrouped.equation
    assert equation
    has_zeros = not all(map(np.all, equation.inputs))
    for natural in natural_ranges(frame):
        _check_range(parameters, natural)
        places = natural.places[~parameters.fixed[natural.places]]
        low, high = natural.ends
        if _is_undefined_at_zero(natural.curve, natural.name) and has_zeros:
            low = ALL_BUT_ZERO
        lower[places] = np.maximum(lower[places], low)
        upper[places] = np.minimum(upper[places], high)

    orderings = []
    for part in frame.statement.components:
        for order in part.curve.orders:
            ordering = _ordering_of(order, part, frame)
            if order.low:
                _check_order(replace(parameters, lower=lower, upper=upper), ordering, part.curve)
            else:
                places = ordering.pairs.ravel()
                _check_range(parameters, NaturalRange(part.curve, order.high, places, NOT_NEGATIVE))
                lower[places] = np.maximum(lower[places], 0)
            orderings.append(ordering)
    ruled = replace(parameters, lower=lower, upper=upper, orderings=tuple(orderings))
    return _with_starts_in_range(ruled.with_implied_bounds())


def natural_ranges(frame: ModelFrame) -> Iterator[NaturalRange]:
    """Yield the range of each parameter to which its curve gives one."""
    for part in frame.statement.components:
        for name, ends in part.curve.ranges.items():
            if name not in part.curve.derived:
                places = np.unique(_places_of([name], part, frame))
                yield NaturalRange(part.curve, name, places, ends)


@cache
@quietly
def _is_undefined_at_zero(curve: Curve, name: str) -> bool:
    """Say whether a curve has no value where both x and this parameter are 0."""
    values = {**curve.example, **CONSTANTS, name: 0, **dict.fromkeys(curve.variables, 0)}
    leaves: Leaves = {Name(key): np.array(float(value)) for key, value in values.items()}
    (value,) = Program([parse(curve.equation)])(leaves)
    return bool(np.isnan(value))


def _with_starts_in_range(parameters: ParameterSet) -> ParameterSet:
    """Take a negative start of what cannot be negative for its size.

    One whose mirror image changes other parameters too is left until they all have a start.
    """
    is_negative = (parameters.start < 0) & (parameters.lower >= 0)
    for ordering in parameters.orderings:
        if ordering.order.mirror and not ordering.order.low:
            is_negative[ordering.pairs] = False
    sizes = np.minimum(np.abs(parameters.start), parameters.upper)
    return parameters.starting_at(np.where(is_negative, sizes, parameters.start))


def _places_of(names: list[str], part: Component, frame: ModelFrame) -> Indices:
    """Return where in θ some of a curve's parameters are, as `[group, parameter]`."""
    own = [frame.ungrouped.coefficient_names.index(part.name_of(name)) for name in names]
    return frame.sharing.places[:, own] if frame.sharing else np.array([own])


def _ordering_of(order: Order, part: Component, frame: ModelFrame) -> Ordering:
    places = _places_of([*order.pair, *order.mirror], part, frame)
    is_shared = (places == places[0]).all(axis=0)
    return Ordering(order, places[:1] if is_shared.all() else places, is_shared)


def _check_range(parameters: ParameterSet, natural: NaturalRange) -> None:
    lower = parameters.lower[natural.places]
    upper = parameters.upper[natural.places]
    low, high = natural.ends
    is_outside = (upper < low) | (lower > high)
    is_outside |= (lower < upper) & ((upper == low) | (lower == high))
    if is_outside.any():
        place = int(natural.places[is_outside.argmax()])
        is_below = bool(parameters.upper[place] <= low)
        raise InputError(
            f"In {natural.curve.name}, {parameters.names[place]} is {range_in_words(low, high)}, "
            f"but here {_limit_of(parameters, place, is_below)}. {TO_LIFT_IT}"
        )


def _check_order(parameters: ParameterSet, ordering: Ordering, curve: Curve) -> None:
    high, low = ordering.pairs.T
    is_broken = parameters.upper[high] <= parameters.lower[low]
    if is_broken.any():
        above, below = ordering.pairs[is_broken.argmax()].tolist()
        raise InputError(
            f"In {curve.name}, {parameters.names[above]} is above {parameters.names[below]}, but "
            f"here {_limit_of(parameters, above, True)} and {_limit_of(parameters, below, False)}. "
            f"Did you mean them the other way round? {TO_LIFT_IT}"
        )


def _limit_of(parameters: ParameterSet, place: int, is_upper: bool) -> str:
    """Say what holds a parameter down, or up."""
    name = parameters.names[place]
    if parameters.fixed[place]:
        return f"{name} is fixed at {parameters.lower[place]:g}"
    if is_upper:
        return f"{name} is at most {parameters.upper[place]:g}"
    lower = parameters.lower[place]
    return f"{name} is at least {0 if lower == ALL_BUT_ZERO else lower:g}"
