"""Random parameter sets that suit the data, whatever its units.

The tree is walked from the top, asking each node to come out at a sensible size on a few random
rows: the whole at y, the argument of a function near 1, a difference at zero somewhere among the
data. Each demand is passed down until a parameter that has no value yet can meet it.
A parameter of which nothing is asked gets a size from its units.
"""

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.quiet import quietly
from regstudio.expressions.functions import COMPARISON
from regstudio.expressions.program import operation_of
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Number,
    Operation,
    Parameter,
    children,
    parameters_in,
)
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.starts.dimensions import dimensions_of
from regstudio.models.predictors.compiled import PERIODIC
from regstudio.models.predictors.equation import EquationPredictor

ROWS = 6
"""The number of random rows on which each draw is sized."""
OUTSIDE = 0.2
"""The chance that a difference is zero beyond the data, as at the onset of a pulse."""


def rows_near(
    equation: EquationPredictor, residuals: Floats, count: int, random: np.random.Generator
) -> Indices:
    """Return rows for each of `count` draws, from a stretch of any length around a large residual.

    A curve that is sized on them has its peak or its step there, and about that wide.
    """
    length = equation.length
    chances = np.nan_to_num(residuals / np.abs(residuals).max()) ** 2 + 1e-9
    centers = random.choice(length, count, p=chances / chances.sum())
    reach = np.geomspace(2, max(length / 2, 2), count)[random.permutation(count), None]
    offsets = np.rint(reach * random.uniform(-1, 1, (count, ROWS))).astype(np.intp)
    offsets[:, 1] = 0  # the row at which a difference is likeliest to be zero

    orders = np.argsort(equation.inputs or [np.arange(length)], axis=1)
    axes = random.integers(len(orders), size=count)
    ranks = np.argsort(orders, axis=1)[axes, centers]
    return np.asarray(orders[axes[:, None], np.clip(ranks[:, None] + offsets, 0, length - 1)])


@quietly
def within_bounds(theta: Floats, parameters: ParameterSet, random: np.random.Generator) -> Floats:
    """Fold what is outside a bound back in. Where that is not enough, draw it evenly."""
    lower = parameters.lower
    upper = parameters.upper
    theta = np.where(theta < lower, 2 * lower - theta, theta)
    theta = np.where(theta > upper, 2 * upper - theta, theta)
    even = lower + (upper - lower) * random.random(theta.shape)
    return np.where(np.isfinite(even) & (theta != parameters.clip(theta)), even, theta)


class Draws:
    """A random start for an equation for each set of `rows`, in `theta` as [draw, parameter].

    Every value is an array [draw, row], with the two ends of an input as two more rows. A demand
    is on the first row's value, or where `spread` is set, on the range over the rows.
    """

    @quietly
    def __init__(
        self,
        equation: EquationPredictor,
        y: Floats,
        given: Floats,
        linear: list[int],
        rows: Indices,
        random: np.random.Generator,
    ) -> None:
        self._random = random
        self._count = count = len(rows)
        self._length = equation.length
        ends = np.array([(x.argmin(), x.argmax()) for x in equation.inputs or [y]])
        rows = np.hstack([rows[:, :ROWS], ends[random.integers(len(ends), size=count)]])
        self._data = np.array([values[rows[:, :ROWS]] for values in (*equation.inputs, y)])
        dimensions = dimensions_of(equation.compiled.tree, (*equation.names,), len(equation.inputs))
        self._dimensions = dict(zip(equation.names, dimensions, strict=True))
        self._inputs = {str(number): values[rows] for number, values in enumerate(equation.inputs)}
        pairs = zip(equation.names, given, strict=True)
        self._assigned = {name: np.full((count, 1), v) for name, v in pairs if not np.isnan(v)}
        self._linear = {equation.names[index] for index in linear}
        self._by_value = np.zeros((count, 1), bool)
        self._aim(equation.compiled.tree, y[rows[:, :1]], self._by_value)
        self.theta = np.hstack([self._assigned[name] for name in equation.names])

    def _aim(self, node: Node, target: Floats, spread: Mask) -> None:
        """Give values to a node's parameters, so that the node comes out near `target`."""
        match node:
            case _ if not self._unset(node):
                pass
            case Parameter(name):
                usable = np.isfinite(target)
                self._assigned[name] = np.where(usable, target, self._log_uniform(0.1, 10))
            case Operation("-", (inner,)):
                self._aim(inner, -target, spread)
            case Operation("+" | "-"):
                self._aim_sum(node, target, spread)
            case Operation("*" | "/"):
                self._aim_product(node, target, spread)
            case Operation("^", (base, Number(power))) if power and self._is_scalable(base):
                root = np.abs(target) ** (1 / power)
                self._aim(base, root * (np.sign(target) if power % 2 == 1 else 1), spread)
            case Operation("^", (base, power)) if self._is_sum(base) and self._is_open(base, power):
                self._draw(power)
                self._aim(base, np.abs(target) ** (1 / self._value(power)[:, :1]), self._by_value)
            case Call("abs" | "min" | "max" | "if", operands):
                self._draw(operands[0] if node.function == "if" else Number(0))
                for operand in operands:
                    self._aim(operand, target, spread)
            case _:
                self._draw(node)

    def _aim_sum(self, node: Operation, target: Floats, spread: Mask) -> None:
        first, last = sorted((0, 1), key=lambda side: self._freedom(node.operands[side]))
        signs = (1, -1 if node.operator == "-" else 1)
        varying = self._random.random((self._count, 1)) < 0.7
        # Where the last operand is a free constant, the first need only have the right range.
        first_spread = spread | (varying & self._is_free_constant(node.operands[last]))
        self._aim(node.operands[first], signs[first] * target, first_spread)
        known = signs[first] * self._value(node.operands[first])
        if self._is_free_constant(node.operands[last]):
            rest = np.where(spread, -self._random_value_among(known), target - known[:, :1])
            self._aim(node.operands[last], signs[last] * rest, self._by_value)
        else:
            self._aim(node.operands[last], signs[last] * target * self._log_uniform(0.1, 3), spread)

    def _aim_product(self, node: Operation, target: Floats, spread: Mask) -> None:
        first, last = sorted((0, 1), key=lambda side: self._freedom(node.operands[side]))
        self._draw(node.operands[first])
        known = self._value(node.operands[first])
        varies = np.ptp(known[:, :ROWS], axis=1, keepdims=True)
        size = np.where(spread & (varies > 0) & np.isfinite(varies), varies, known[:, :1])
        if node.operator == "*":
            wanted = target / size
        elif first == 0:  # the numerator is known
            wanted = size / target
        else:
            wanted = target * size
        self._aim(node.operands[last], wanted, spread & (varies == 0))

    def _draw(self, node: Node) -> None:
        """Give values to the node's parameters, where nothing is asked of the node itself."""
        match node:
            case _ if not self._unset(node):
                pass
            case Parameter(name):
                self._aim(node, self._in_its_units(name), self._by_value)
            case Operation(operator, (_, _)) if operator in ("+", "-", *COMPARISON):
                sign = 1 if operator == "+" else -1
                self._draw_pair(node.operands, sign, crossing=operator in COMPARISON)
            case Call("min" | "max", operands):
                self._draw_pair(operands, -1, crossing=True)
            case Operation("^", (base, exponent)):
                self._draw_power(base, exponent)
            case Call(function, (argument, *_)) if function not in ("if", "abs", "sqrt", "log"):
                is_periodic = function in PERIODIC
                highest = max(self._length * 2, 10) if is_periodic else 30
                chance = 0.9 if is_periodic else 0.5
                spread = self._random.random((self._count, 1)) < chance
                self._aim(argument, self._log_uniform(0.1, highest, chance), spread)
        for child in children(node):
            self._draw(child)

    def _draw_pair(self, operands: tuple[Node, ...], sign: int, crossing: bool) -> None:
        """Draw two operands, so that the second cancels the first somewhere or is of its size."""
        first, last = sorted(operands, key=self._freedom)
        self._draw(first)
        known = self._value(first)
        if crossing:
            chance = 1.0
        elif sign < 0:
            chance = 0.8
        else:
            chance = 0.25
        cancels = (self._random.random((self._count, 1)) < chance) & self._is_free_constant(last)
        alike = known[:, :1] * self._log_uniform(0.03, 30, 0.7)
        target = np.where(cancels, -sign * self._random_value_among(known), alike)
        self._aim(last, target, self._by_value)

    def _draw_power(self, base: Node, exponent: Node) -> None:
        if self._unset(exponent) or self._has_data(exponent):
            if self._is_scalable(base) and not self._is_sum(base):
                self._aim(base, self._log_uniform(0.2, 5, 1), self._by_value)
            self._draw(base)
            self._aim(exponent, self._log_uniform(0.2, 5), self._by_value)

    def _in_its_units(self, name: str) -> Floats:
        """Return a value of the size that a parameter's units suggest.

        One in the units of the data is made either from a row's own values or from their ranges.
        """
        powers = self._dimensions[name]
        factor = self._log_uniform(0.1, 10, 0.8)
        if not powers.any():
            return factor
        powers = powers[:, None, None]
        value = np.prod(np.abs(self._data[..., 1:2]) ** powers, axis=0)
        length = np.prod(np.ptp(self._data, axis=2, keepdims=True) ** powers, axis=0)
        is_value = self._random.random((self._count, 1)) < 0.4
        return np.asarray(np.where(is_value, value, length * factor / 3))

    def _random_value_among(self, known: Floats) -> Floats:
        """Return a value between those of two rows but not right on either, or one beyond all."""
        share = self._random.random((self._count, 1)) ** 3
        between = known[:, 1:2] + (known[:, 2:3] - known[:, 1:2]) * share
        between = np.where(np.isfinite(between), between, known[:, 3:4])

        first, last = np.hsplit(known[:, ROWS:], 2)
        reach = self._log_uniform(0.003, 3)
        beyond = np.where(reach > 0, last, first) + (last - first) * reach
        is_outside = self._random.random(beyond.shape) < OUTSIDE
        return np.where(is_outside & np.isfinite(beyond), beyond, between)

    def _log_uniform(self, low: float, high: float, positive: float = 0.5) -> Floats:
        """Draw log-uniform sizes with random signs. `positive` is the chance of a plus."""
        size = np.exp(self._random.uniform(np.log(low), np.log(high), (self._count, 1)))
        return np.where(self._random.random((self._count, 1)) < positive, size, -size)

    def _value(self, node: Node) -> Floats:
        match node:
            case Number(value):
                return np.full((self._count, ROWS + 2), value)
            case Name(name):
                return self._inputs[name]
            case Parameter(name):
                return np.broadcast_to(self._assigned[name], (self._count, ROWS + 2))
        return np.asarray(operation_of(node)(*map(self._value, children(node))))

    def _unset(self, node: Node) -> list[str]:
        return [name for name in parameters_in(node) if name not in self._assigned]

    def _has_data(self, node: Node) -> bool:
        return isinstance(node, Name) or any(map(self._has_data, children(node)))

    def _is_sum(self, node: Node) -> bool:
        return isinstance(node, Operation) and node.operator in "+-" and len(node.operands) == 2

    def _is_open(self, base: Node, power: Node) -> bool:
        """Say whether a constant power has a base that can still be made any size."""
        return self._is_scalable(base) and not self._has_data(power)

    def _is_free_constant(self, node: Node) -> bool:
        """Say whether a node is a constant that is still free to take any value."""
        return self._is_scalable(node) and not self._has_data(node)

    def _is_scalable(self, node: Node) -> bool:
        """Say whether a node can still be made any size."""
        match node:
            case Parameter(name):
                return name not in self._assigned
            case Operation("^", (base, Number())) | Call("abs", (base,)):
                return self._is_scalable(base)
            case Operation("*" | "/", operands):
                return any(map(self._is_scalable, operands))
            case Operation("+" | "-", operands):
                return all(map(self._is_scalable, operands))
        return False

    def _freedom(self, node: Node) -> tuple[bool, ...]:
        """Return a sort key that puts the freer operand last, where it meets the demand."""
        unset = self._unset(node)
        is_linear = not self._linear.isdisjoint(unset)
        return bool(unset), is_linear, self._is_scalable(node), not self._has_data(node)
