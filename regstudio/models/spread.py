"""The SD of the noise as an expression of the fitted value, of columns, and of its own parameters.

It is estimated together with the model, by the Gaussian likelihood with that SD in place of σ.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import Places
from regstudio.compute.products import are_ones
from regstudio.compute.quiet import quietly
from regstudio.data.table import Table
from regstudio.expressions.evaluate import Scope, check_call
from regstudio.expressions.functions import CONSTANTS
from regstudio.expressions.parser import parse
from regstudio.expressions.tokens import quote_name
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Number,
    Operation,
    Parameter,
    children,
    has_parameters,
    label_of,
    names,
    parameters_in,
    rewrite,
    substitute,
    walk,
)
from regstudio.models.distributions.distribution import Observations
from regstudio.models.factors import Quantity
from regstudio.models.families.gaussian import GAUSSIAN
from regstudio.models.links import Link
from regstudio.models.predictors.compiled import CompiledExpression
from regstudio.models.predictors.composed import FunctionOfScores
from regstudio.models.predictors.constant import ConstantPredictor
from regstudio.models.predictors.equation import EquationPredictor
from regstudio.models.predictors.row_function import RowFunction
from regstudio.models.spread_presets import noise_name

FITTED = Parameter("fitted()")
"""What stands for the fitted value in a spread's tree."""

MAX_SPREAD_PARAMETERS = 12

_SCORE = Parameter("right side()")


def parse_spread(text: str, table: Table, columns: Collection[str] | None = None) -> Node:
    """Parse a spread. As in an equation, a name that is no column is a parameter.

    `columns` are the names that were columns when it was entered, by default those of the table.
    """
    columns = table.by_name if columns is None else columns

    def bound(node: Node) -> Node:
        match node:
            case Name(name) if name in columns:
                if name not in table.by_name:
                    raise node.place.error(f"There is no longer a column named {name}.")
                return node
            case Name(name) if name in CONSTANTS:
                return Number(CONSTANTS[name], place=node.place)
            case Name(name):
                return Parameter(name, place=node.place)
            case Call("fitted", (), ()):
                return FITTED
            case Call("fitted"):
                raise node.place.error("Write fitted() with nothing between the parentheses.")
            case Call() if has_parameters(node):
                check_call(node)
        return node

    typed = parse(quote_name(text.strip()) if text.strip() in columns else text)
    tree = rewrite(typed, bound)
    if len(spread_parameters(tree)) > MAX_SPREAD_PARAMETERS:
        raise typed.place.error(f"A spread has at most {MAX_SPREAD_PARAMETERS} parameters.")
    return tree


def spread_parameters(tree: Node) -> list[str]:
    """Return the names of a spread's own parameters, as they were typed."""
    return [name for name in parameters_in(tree) if name != FITTED.name]


def names_apart(own: Sequence[str], coefficients: Collection[str]) -> dict[str, str]:
    """Map each of the noise's parameters to its name in θ, which no other parameter has."""
    taken = set(coefficients)
    return {name: noise_name(name, taken | (set(own) - {name})) for name in own}


@dataclass(frozen=True, eq=False)
class Spread:
    """A spread at some rows."""

    quantity: Quantity
    function: EquationPredictor
    """The SD, as a function of the fitted value and then of the spread's parameters."""

    @classmethod
    def of(cls, tree: Node, scope: Scope) -> Self:
        """Compile a tree from `parse_spread`, for every row of a scope."""
        quantity = Quantity.learned(tree, scope)
        compiled = CompiledExpression(quantity.node, [FITTED.name, *spread_parameters(tree)], scope)
        return cls(quantity, EquationPredictor.of(compiled, scope))

    @property
    def parameters(self) -> list[str]:
        """The names of its own parameters, as they were typed."""
        return self.function.names[1:]

    @property
    def columns(self) -> list[str]:
        """The columns that it uses."""
        return names(self.quantity.shown)

    @property
    def follows_the_fit(self) -> bool:
        """Whether it uses `fitted()`."""
        return FITTED in walk(self.quantity.node)

    @cached_property
    def scale(self) -> str | None:
        """The parameter that only multiplies all the rest, as s does in `s*fitted()^p`."""
        return _multiplier(self.quantity.node, self.quantity.node)

    @cached_property
    def scales(self) -> list[str]:
        """The `scale`, or else that of each branch, as a and b are in `if(c, a, b)`."""
        return _scales(self.quantity.node, self.quantity.node)

    @cached_property
    def unsigned(self) -> list[str]:
        """The parameters whose sign makes no difference, since each use is squared."""
        return [name for name in self.parameters if _is_even(self.quantity.node, Parameter(name))]

    def text(self, noise_names: Mapping[str, str]) -> str:
        """Write it for reading, with its parameters under their names in θ."""
        renamed: dict[Node, Node] = {Parameter(a): Parameter(b) for a, b in noise_names.items()}
        return label_of(rewrite(self.quantity.shown, lambda node: renamed.get(node, node)))

    def take(self, places: Places) -> Self:
        """Return the same spread at some of its rows."""
        return replace(self, function=self.function.take(places))

    def over(self, scope: Scope) -> Self:
        """Return the same spread at the rows of another table."""
        return replace(self, function=self.function.over(scope))

    def values(self, mean: Floats, noise: Floats) -> Floats:
        """Return the SDs as `[..., row]`, given the parameters as `[..., parameter]`."""
        parameters = np.moveaxis(noise, -1, 0)[..., None]
        (values,) = self.function.compiled.value(self.function.leaves_given([mean, *parameters]))
        return np.broadcast_to(values, (*noise.shape[:-1], len(mean)))

    @quietly
    def precisions(self, mean: Floats, noise: Floats) -> Floats:
        """Return 1/SD² for each row, or NaN where the SD is not positive."""
        sds = self.values(mean, noise)
        return np.where(sds > 0, sds**-2.0, np.nan)

    def log_likelihood(
        self,
        link: Link,
        right_side: RowFunction,
        noise_names: Sequence[str],
        response: Quantity,
        data: Observations,
    ) -> RowFunction:
        """Return each row's log-likelihood, as a function of the coefficients and the noise."""
        mean = substitute(parse(link.mean), {"eta": _SCORE})
        sd = rewrite(self.function.compiled.tree, lambda node: mean if node == FITTED else node)
        meanings = {"mean": mean, "sigma": sd, "pi": Number(math.pi)}
        if are_ones(data.weights):
            meanings["w"] = Number(1.0)
        tree = substitute(parse(GAUSSIAN.log_likelihood), meanings)

        # The compiled spread names its inputs by their numbers.
        inputs = {str(number): values for number, values in enumerate(self.function.inputs)}
        scope = Scope((inputs | {"y": data.x, "w": data.weights}).__getitem__, len(data.x))
        compiled = CompiledExpression(tree, [_SCORE.name, *self.parameters], scope)
        noise = [ConstantPredictor(name, len(data.x)) for name in noise_names]
        outer = EquationPredictor.of(compiled, scope)
        return FunctionOfScores((right_side, *noise), outer, response)


def _multiplier(part: Node, tree: Node) -> str | None:
    """Return the first parameter that is a factor of a part of a tree, and has no other use."""
    nodes = list(walk(tree))
    single = (one for one in _factors(part) if one != FITTED and nodes.count(one) == 1)
    return next((one.name for one in single if isinstance(one, Parameter)), None)


def _scales(part: Node, tree: Node) -> list[str]:
    """Return the multiplier of a part of a tree, or else those of the branches of its `if`."""
    if name := _multiplier(part, tree):
        return [name]
    for factor in _factors(part):
        if isinstance(factor, Call) and factor.function == "if":
            return [name for branch in factor.operands[1:] for name in _scales(branch, tree)]
    return []


def _factors(node: Node) -> list[Node]:
    """Return the factors of a product, or of a quotient's numerator."""
    match node:
        case Operation("*", (left, right)):
            return _factors(left) + _factors(right)
        case Operation("/", (left, _)):
            return _factors(left)
    return [node]


def _is_even(node: Node, parameter: Parameter) -> bool:
    """Say whether a tree stays the same when a parameter changes its sign."""
    match node:
        case Operation("^", (base, Number(2.0))) | Call("abs", (base,)):
            others = [factor for factor in _factors(base) if factor != parameter]
            if list(walk(base)).count(parameter) == len(_factors(base)) - len(others):
                return True
    return node != parameter and all(_is_even(child, parameter) for child in children(node))
