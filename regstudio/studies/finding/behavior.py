"""What a fitted equation does between the rows, and just beyond them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.quiet import quietly
from regstudio.expressions.program import Program
from regstudio.expressions.stable import stabilized
from regstudio.expressions.tree import Call, Name, Node, Number, Operation, Parameter, walk
from regstudio.feedback.digits import short
from regstudio.studies.finding.problem import SearchProblem

PATH_POINTS = 1500
ZOOMS = 4
ZOOM_POINTS = 64
"""A divisor's zero is closed in on with so many grids of so many points, well short of rounding."""
MARGIN = 0.1
"""How far beyond a predictor's range an equation is looked at, as a share of that range."""
WILD = 2.0
"""A curve is wild where it leaves the range of the response by so many times that range."""
SPIKE = 10.0
"""A curve that leaves it by so many times between the rows has all but a pole there."""


def values_of(
    trees: Sequence[Node], start: Mapping[str, float], columns: Mapping[str, Floats]
) -> list[Floats]:
    """Evaluate trees of columns and parameters."""
    leaves: dict[Name | Parameter, Floats | float] = {Name(n): x for n, x in columns.items()}
    leaves |= {Parameter(name): np.float64(value) for name, value in start.items()}
    shape = np.broadcast_shapes(*(np.shape(x) for x in columns.values()))
    return [np.broadcast_to(one, shape) for one in Program([*map(stabilized, trees)])(leaves)]


def has_pole(problem: SearchProblem, tree: Node, start: Mapping[str, float]) -> bool:
    """Say whether an equation is infinite or undefined anywhere between the rows.

    A divisor may pass through 0 if the equation stays finite there, as sin(x)/x does.
    """
    rows = problem.thinned
    return _has_pole_along(np.unique(np.array(rows.inputs), axis=1), rows, tree, start)


@quietly
def _has_pole_along(
    corners: Floats, rows: SearchProblem, tree: Node, start: Mapping[str, float]
) -> bool:
    """Look for a pole on the straight lines from each of `[predictor, corner]` to the next."""
    numbers = np.arange(corners.shape[1], dtype=float)

    def at(nodes: Sequence[Node], along: Floats) -> list[Floats]:
        points = [np.interp(along, numbers, x) for x in corners]
        return values_of(nodes, start, dict(zip(rows.predictors, points, strict=True)))

    # An irrational step never lands midway between two rows, where 0/0 is likeliest.
    path = np.union1d(np.arange(0, numbers[-1], np.sqrt(2) * len(numbers) / PATH_POINTS), numbers)
    divisors = list(dict.fromkeys(_divisors(tree)))
    curve, *below = at([tree, *divisors], path)
    if not _is_within(rows, curve, SPIKE):
        return True
    for divisor, values in zip(divisors, below, strict=True):
        low, high = path[_spans_near_zero(values)]
        if low.size:
            for _ in range(ZOOMS):
                step = (high - low) / ZOOM_POINTS
                grid = low + step * (np.arange(ZOOM_POINTS)[:, None] + 0.5)
                nearest = grid[np.abs(at([divisor], grid)[0]).argmin(axis=0), range(low.size)]
                low = nearest - step
                high = nearest + step
            if not _is_within(rows, at([tree], nearest)[0], SPIKE):
                return True
    return False


def _spans_near_zero(values: Floats) -> Indices:
    """Return the ends, as `[end, span]`, of some spans in which values cross 0 or may touch it."""
    crossings = np.flatnonzero(np.sign(values[:-1]) * np.sign(values[1:]) < 0)[:20]
    before, middle, after = (np.abs(one) for one in (values[:-2], values[1:-1], values[2:]))
    is_dip = (middle <= np.minimum(before, after)) & (2 * middle < np.maximum(before, after))
    dips = np.flatnonzero(is_dip)[:20]
    return np.array([np.r_[crossings, dips], np.r_[crossings + 1, dips + 2]])


def wild_ends(problem: SearchProblem, tree: Node, start: Mapping[str, float]) -> tuple[str, ...]:
    """Say where an equation is wild or undefined just beyond the rows, as in "above x = 30"."""
    rows = problem.thinned
    shares = np.linspace(0, 1, 41)[1:]
    found = []
    for name, x in zip(problem.predictors, rows.inputs, strict=True):
        for side, row, sign in (("below", x.argmin(), -1), ("above", x.argmax(), 1)):
            end = x[row]
            reach = MARGIN * np.ptp(x)
            if sign * end <= 0:  # a quantity of one sign may well mean nothing at 0 or past it
                reach = min(reach, abs(end) / 2)
            columns = {n: one[row] for n, one in zip(problem.predictors, rows.inputs, strict=True)}
            columns[name] = end + sign * reach * shares
            if not _is_within(rows, values_of([tree], start, columns)[0], WILD):
                found.append(f"{side} {name} = {_shown(rows, name, int(row))}")
    if len(rows.inputs) > 1:
        corners = np.array([*product(*((x.min(), x.max()) for x in rows.inputs))]).T
        if _has_pole_along(corners, rows, tree, start):
            found.append("beyond the rows, in a corner of their ranges")
    return tuple(found)


def _shown(rows: SearchProblem, name: str, place: int) -> str:
    column = rows.table.by_name[name]
    value = float(column.values[rows.rows[place]])
    return column.show(value) if column.timescale else short(value)


def _is_within(rows: SearchProblem, values: Floats, ranges: float) -> bool:
    """Say whether values are all defined, and within so many ranges of the response's range."""
    reach = ranges * np.ptp(rows.y)
    return bool(np.all((values >= rows.y.min() - reach) & (values <= rows.y.max() + reach)))


def _divisors(tree: Node) -> Iterator[Node]:
    """Yield each part of a tree at whose zeros the tree may be infinite."""
    for node in walk(tree):
        match node:
            case Operation("/", (_, divisor)):
                yield from _factors(divisor)
            case Operation("^", (base, exponent)) if not _is_positive_number(exponent):
                yield from _factors(base)
            case Call("tan", operands):
                yield Call("cos", operands)


def _is_positive_number(node: Node) -> bool:
    return isinstance(node, Number) and node.value > 0


def _factors(node: Node) -> Iterator[Node]:
    """Yield the factors of a product, without their powers, which would hide a change of sign."""
    match node:
        case Operation("*", operands):
            for operand in operands:
                yield from _factors(operand)
        case Operation("^", (base, _)) | Call("abs", (base,)):
            yield from _factors(base)
        case Name() | Operation() | Call():
            yield node
