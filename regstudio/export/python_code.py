"""A model as Python. Names become plain identifiers, and all other text goes through `repr`."""

import keyword
import math
import re
from collections.abc import Iterable

import numpy as np

from regstudio.export.fitted_expression import RIGHT_SIDE, TESTS, FittedExpression, input_label
from regstudio.expressions.functions import ROW_FUNCTIONS
from regstudio.expressions.tree import (
    ATOM,
    COMPARISONS,
    Call,
    Name,
    Node,
    Number,
    Operation,
    Parameter,
    String,
    precedence,
)
from regstudio.fitting.summary import Summary
from regstudio.models.factors import Category

SPELLED_OUT = {"if": "np.where", "lgamma": "special.gammaln", "polygamma": "special.polygamma"}
FADDEEVA = {"faddeeva": "real", "faddeeva_im": "imag"}


class PythonWriter:
    """Writes trees, and remembers the identifier that it gave each name."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._identifiers: dict[Name | Parameter, str] = {RIGHT_SIDE: "eta"}
        self._taken = {*keyword.kwlist, "np", "special", "eta", "float", *reserved}

    def identifier(self, node: Name | Parameter) -> str:
        if node not in self._identifiers:
            word = re.sub(r"[^A-Za-z0-9]+", "_", node.name).strip("_")[:40]
            word = word if word[:1].isalpha() else f"{'x' if isinstance(node, Name) else 'b'}{word}"
            if word in self._taken and isinstance(node, Parameter):
                word = f"b_{word}"
            while word in self._taken:
                word += "_"
            self._taken.add(word)
            self._identifiers[node] = word
        return self._identifiers[node]

    def text(self, node: Node) -> str:
        match node:
            case Number(value):
                return "np.pi" if value == math.pi else number(value)
            case String(text):
                return repr(text)
            case Name() | Parameter():
                return self.identifier(node)
            case Operation():
                return self._operation(node)
        assert isinstance(node, Call)
        operands = [*map(self.text, node.operands)]
        if part := FADDEEVA.get(node.function):
            return f"special.wofz({operands[0]} + 1j * ({operands[1]})).{part}"
        return f"{_spelling(node.function)}({', '.join(operands)})"

    def returning(self, expression: FittedExpression, outcome: Node) -> list[str]:
        first, *rest = map(self.text, expression.summands)
        if outcome == RIGHT_SIDE and not rest:
            return [f"return {first}"]
        return [
            f"eta = {first}",
            *(f"eta = eta + {one}" for one in rest),
            f"return {self.text(outcome)}",
        ]

    def selection(
        self, expression: FittedExpression, category: Category, by_level: dict[str, str]
    ) -> str:
        """An expression that gives each row its own level's value, and NaN for any other level."""
        tests = (self.text(expression.is_level(category, level)) for level in by_level)
        conditions = ", ".join(one.removeprefix("(1.0 * (").removesuffix("))") for one in tests)
        return f"np.select([{conditions}], [{', '.join(by_level.values())}], np.nan)"

    def _operation(self, node: Operation) -> str:
        """A truth is made a number, because numpy's True + True is True."""
        operator, level = node.operator, precedence(node)
        if operator in ("and", "or", "not"):
            return f"(1.0 * np.logical_{operator}({', '.join(map(self.text, node.operands))}))"
        if len(node.operands) == 1:
            return f"-{self._operand(node.operands[0], level + 1)}"
        left, right = node.operands
        one = self._operand(left, ATOM if operator == "^" else level)
        text = f"{one} {operator.replace('^', '**')} {self._operand(right, level + 1)}"
        return f"(1.0 * ({text}))" if operator in COMPARISONS else text

    def _operand(self, node: Node, at_least: int) -> str:
        is_test = isinstance(node, Operation) and node.operator in TESTS
        return (
            self.text(node) if is_test or precedence(node) >= at_least else f"({self.text(node)})"
        )


def number(value: float) -> str:
    return repr(float(value)).replace("inf", "np.inf").replace("nan", "np.nan")


def _spelling(function: str) -> str:
    if function in SPELLED_OUT:
        return SPELLED_OUT[function]
    name = (apply := ROW_FUNCTIONS[function].apply).__name__
    return f"{'np' if getattr(np, name, None) is apply else 'special'}.{name}"


def as_function(summary: Summary) -> str:
    """`fitted`, of numbers or arrays."""
    expression, python, by = FittedExpression(summary), PythonWriter(), summary.by
    expression.check_is_defined_throughout()
    grouping = [expression.sample.table.by_name[by.label]] if by else []
    columns = {
        python.identifier(Name(column.name)): column for column in expression.inputs + grouping
    }
    body = [f"# Gives {expression.outcome_label!r}, from the model {summary.spec.model!r}."]
    for word, column in columns.items():
        remark = f"  # {input_label(column)!r}" * (input_label(column) != word)
        body.append(f"{word} = np.asarray({word}{'' if column.levels else ', float'}){remark}")
    values = {level: expression.values_in(level) for level in expression.levels}
    for name in expression.sample.parameters:
        by_level = {level: number(own[name]) for level, own in values.items()}
        value = by_level[expression.levels[0]]
        if by and expression.name_in(expression.levels[0], name) != name:
            value = python.selection(expression, by, by_level)
        body.append(f"{python.identifier(Parameter(name))} = {value}")
    body += python.returning(expression, expression.outcome)
    for category in expression.sample.categories:
        body[-1] += (
            f" + {python.selection(expression, category, dict.fromkeys(category.levels, '0.0'))}"
        )
    text = "\n    ".join([f"def fitted({', '.join(columns)}):", *body]) + "\n"
    return (
        "import numpy as np\n"
        + "from scipy import special\n" * ("special." in text)
        + f"\n\n{text}"
    )
