"""A model as Python. Names become plain identifiers, and all other text goes through `repr`."""

import keyword
import math
import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np

from regstudio.export.fitted_expression import RIGHT_SIDE, TESTS, FittedExpression, input_label
from regstudio.export.phrasing import outliers_text, penalty_text, undetermined_text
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
from regstudio.fitting.result import FitResult
from regstudio.models.factors import Category

SPELLED_OUT = {"if": "np.where", "lgamma": "special.gammaln", "polygamma": "special.polygamma"}
"""The Python names of the functions whose implementation does not give that name."""
TAILS = {
    "log_extreme_below": "stats.gumbel_l.logcdf",
    "log_gamma_below": "stats.gamma.logcdf",
    "log_gamma_above": "stats.gamma.logsf",
    "log_beta_below": "stats.beta.logcdf",
    "log_t_below": "stats.t.logcdf",
}
"""The Python names of the tails of a censored likelihood, which only a script has."""
FADDEEVA = {"faddeeva": "real", "faddeeva_im": "imag"}
"""The part of scipy's complex `wofz` that each Faddeeva function takes."""


class PythonWriter:
    """A writer of trees as Python, which remembers the identifier that it gave each name."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._identifiers: dict[Name | Parameter, str] = {RIGHT_SIDE: "eta"}
        self._taken = {*keyword.kwlist, "np", "special", "eta", "scores", "float", *reserved}

    def identifier(self, node: Name | Parameter) -> str:
        """Return the unique ASCII identifier of a column or a parameter."""
        if node not in self._identifiers:
            word = re.sub(r"[^A-Za-z0-9]+", "_", node.name).strip("_")[:40]
            if not word[:1].isalpha():
                prefix = "x" if isinstance(node, Name) else "b"
                word = prefix + word
            if word in self._taken and isinstance(node, Parameter):
                word = f"b_{word}"
            while word in self._taken:
                word += "_"
            self._taken.add(word)
            self._identifiers[node] = word
        return self._identifiers[node]

    @classmethod
    def knowing(cls, code: Mapping[str, str]) -> Self:
        """Return a writer that has the given code for each of these names."""
        writer = cls()
        writer._identifiers |= {Name(name): text for name, text in code.items()}
        return writer

    def text(self, node: Node) -> str:
        """Write a tree as a Python expression over numpy arrays."""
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
        """Write the statements that take the model's steps, add it up and return `outcome`."""
        lines = []
        for unit, summands in expression.hidden_units.items():
            lines += self._sum(summands)
            lines.append(f"{self.identifier(unit)} = {self.text(expression.activation)}")
        return lines + self._output(expression, outcome)

    def _output(self, expression: FittedExpression, outcome: Node) -> list[str]:
        if expression.class_scores:
            return self._softmax(expression.class_scores)
        steps, summands = expression.in_steps
        lines = [f"{self.identifier(name)} = {self.text(tree)}" for name, tree in steps]
        if outcome == RIGHT_SIDE and len(summands) == 1:
            return [*lines, f"return {self.text(summands[0])}"]
        return [*lines, *self._sum(summands), f"return {self.text(outcome)}"]

    def _sum(self, summands: list[Node]) -> list[str]:
        """Write the statements that add up some trees as `eta`."""
        first, *rest = map(self.text, summands)
        return [f"eta = {first}", *(f"eta = eta + {one}" for one in rest)]

    def selection(
        self, expression: FittedExpression, category: Category, by_level: dict[str, str]
    ) -> str:
        """Write an expression that gives each row its level's value, and NaN for other levels."""
        tests = (self.text(expression.is_level(category, level)) for level in by_level)
        # np.select needs booleans, so the conversion of each test to a number is taken off.
        conditions = ", ".join(one.removeprefix("(1.0 * (").removesuffix("))") for one in tests)
        return f"np.select([{conditions}], [{', '.join(by_level.values())}], np.nan)"

    def _softmax(self, scores: dict[str, list[Node]]) -> list[str]:
        """Write the statements that return the probabilities, with the class as the first axis."""
        lines = ["scores = []"]
        for label, summands in scores.items():
            first, *rest = self._sum(summands)
            lines += [f"{first}  # {label!r}", *rest, "scores.append(eta)"]
        return [*lines, "return special.softmax(np.broadcast_arrays(*scores), axis=0)"]

    def _operation(self, node: Operation) -> str:
        """Write an operation. A boolean is made a number, because numpy's True + True is True."""
        operator = node.operator
        level = precedence(node)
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
        if is_test or precedence(node) >= at_least:
            return self.text(node)
        return f"({self.text(node)})"


def number(value: float) -> str:
    """Write a float as Python with every digit, using numpy's names for infinity and NaN."""
    return repr(float(value)).replace("inf", "np.inf").replace("nan", "np.nan")


def _spelling(function: str) -> str:
    if spelled := SPELLED_OUT.get(function) or TAILS.get(function):
        return spelled
    apply = ROW_FUNCTIONS[function].apply
    name = apply.__name__
    module = "np" if getattr(np, name, None) is apply else "special"
    return f"{module}.{name}"


def as_function(result: FitResult) -> str:
    """Write the fitted model as a Python function named `fitted`, of numbers or arrays."""
    expression = FittedExpression(result)
    python = PythonWriter()
    by = result.by
    expression.check_is_defined_throughout()
    grouping = [expression.frame.table.by_name[by.label]] if by else []
    columns = {
        python.identifier(Name(column.name)): column for column in expression.inputs + grouping
    }
    body = [f"# Gives {expression.outcome_label!r}, from the model {result.spec.model!r}."]
    for remark in (outliers_text(result), undetermined_text(result)):
        body += [f"# {line}" for line in textwrap.wrap(remark, 92)]
    if result.screening:
        void = result.screening.void_groups.items()
        body += [f"# {level!r} is {verdict}: do not use its estimates." for level, verdict in void]
    if result.fit.model.is_penalized:
        body.append(f"# The penalty was the {penalty_text(result)}.")
    for word, column in columns.items():
        arguments = word if column.levels else f"{word}, float"
        statement = f"{word} = np.asarray({arguments})"
        if input_label(column) != word:
            statement += f"  # {input_label(column)!r}"
        body.append(statement)
    values = {level: expression.values_in(level) for level in expression.levels}
    for name in expression.frame.coefficient_names:
        by_level = {level: number(own[name]) for level, own in values.items()}
        value = by_level[expression.levels[0]]
        if by and expression.name_in(expression.levels[0], name) != name:
            value = python.selection(expression, by, by_level)
        body.append(f"{python.identifier(Parameter(name))} = {value}")
    body += python.returning(expression, expression.outcome)
    for category in expression.frame.categories:
        # This adds 0 at a level that the fit knows, and NaN at any other.
        zeros = dict.fromkeys(category.levels, "0.0")
        body[-1] += f" + {python.selection(expression, category, zeros)}"
    text = "\n    ".join([f"def fitted({', '.join(columns)}):", *body]) + "\n"
    imports = "import numpy as np\n"
    if "special." in text:
        imports += "from scipy import special\n"
    return f"{imports}\n\n{text}"
