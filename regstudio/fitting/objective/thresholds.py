"""The best place for a threshold, such as the k of `x > k` or of `max(x - k, 0)`.

A derivative says nothing of the rows that a threshold has yet to cross, and a step has none at all.
So a threshold is tried in the gaps between the rows.
"""

from collections.abc import Callable, Iterator
from itertools import compress

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.quiet import quietly
from regstudio.expressions.derivative import derivative
from regstudio.expressions.program import Program
from regstudio.expressions.tree import Call, Node, Operation, parameters_in, walk
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.terms import Terms
from regstudio.models.predictors.compiled import KINKED

VALUES_AT_ONCE = 500_000
"""About how many fitted values one pass of a scan computes."""
PLACES_AT_ONCE = (32, 512)
"""The least and the most places that one pass tries."""
ZOOM = 3
"""The next pass covers this many of the last one's steps, to each side of its best."""


def scan(
    frame: ModelFrame,
    parameters: ParameterSet,
    theta: Floats,
    index: int,
    values_of: Callable[[Floats], Floats],
) -> tuple[Floats, Floats]:
    """Return θ with one threshold in other gaps, and the value of each, the best first.

    With many rows, only some gaps are tried at first, and then those around the best of them.
    """
    places = _gaps(frame, theta[parameters.is_coefficient], index)
    places = places[(places >= parameters.lower[index]) & (places <= parameters.upper[index])]
    if not places.size:
        return np.empty((0, len(theta))), np.empty(0)
    count = int(np.clip(VALUES_AT_ONCE // len(frame), *PLACES_AT_ONCE))
    while True:
        stride = -(-len(places) // count)
        thetas = np.tile(theta, (len(places[::stride]), 1))
        thetas[:, index] = places[::stride]
        values = values_of(thetas)
        order = np.argsort(values, kind="stable")
        if stride == 1:
            return thetas[order], values[order]
        places = places[max(order[0] - ZOOM, 0) * stride : (order[0] + ZOOM) * stride]


def steps_among(terms: Terms, parameters: ParameterSet, theta: Floats) -> list[int]:
    """Return the free parameters that place a step, and have no other effect at this θ."""
    data = terms.data
    if not (data.function.kinked and data.frame.ungrouped.equation):
        return []
    kinked = data.places[data.function.kinked].tolist()
    effects = terms.evaluate(theta).data.score_triangle(np.eye(len(theta))[:, kinked])
    is_step = parameters.free[kinked] & ~effects.any(axis=0)
    return list(compress(kinked, is_step))


def best_placed_steps(terms: Terms, parameters: ParameterSet, theta: Floats) -> Mask:
    """Say which parameters place a step that fits no better in any other gap."""
    found = np.zeros(len(theta), bool)
    for index in steps_among(terms, parameters, theta):
        least = float(terms.values(theta))
        slack = terms.data.negligible_rise(least)
        _, values = scan(terms.data.frame, parameters, theta, index, terms.values)
        # A step that has no height is as good anywhere, and so is nowhere.
        found[index] = values.size and values[0] >= least - slack and np.ptp(values) > slack
    return found


@quietly
def _gaps(frame: ModelFrame, coefficients: Floats, index: int) -> Floats:
    """Return a parameter's values half way between those at which a row changes sides."""
    equation = frame.ungrouped.equation
    assert equation
    if frame.sharing:  # the first group that has this parameter stands for the others
        group, index = np.argwhere(frame.sharing.places == index)[0]
        coefficients = coefficients[frame.sharing.places[group]]
    name = equation.names[index]
    margins = [one for one in _margins(equation.compiled.tree) if name in parameters_in(one)]
    slopes = [derivative(margin, name) for margin in margins]
    results = equation.results(Program([*margins, *slopes]), coefficients)
    crossings = coefficients[index] - results[: len(margins)] / results[len(margins) :]
    crossings = np.unique(crossings[np.isfinite(crossings)])
    return np.asarray((crossings[1:] + crossings[:-1]) / 2)


def _margins(tree: Node) -> Iterator[Node]:
    """Yield each expression at whose zero the tree has a step or a corner."""
    for node in dict.fromkeys(walk(tree)):
        match node:
            case Call(kind, operands) | Operation(kind, operands) if kind in KINKED:
                yield operands[0] if len(operands) == 1 else Operation("-", operands)
