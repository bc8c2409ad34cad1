"""The fitted function as a small spreadsheet: inputs from A2 on, and a formula for each group."""

from collections.abc import Mapping
from dataclasses import dataclass

from regstudio.data.scope import counts_of
from regstudio.data.table import Column, Kind
from regstudio.export.cells import Cells, SpreadsheetFormula
from regstudio.export.fitted_expression import RIGHT_SIDE, TESTS, FittedExpression, input_label
from regstudio.expressions.tree import (
    ATOM,
    COMPARISONS,
    PRECEDENCE,
    Call,
    Name,
    Node,
    Number,
    Operation,
    Parameter,
    String,
    precedence,
)
from regstudio.feedback.errors import InputError
from regstudio.fitting.result import FitResult
from regstudio.models.grouped import in_group

LONGEST_FORMULA = 8192
"""Excel's limit on the length of a formula, in characters."""
SAME_NAME = (
    "abs sqrt exp ln log10 sin cos tan asin acos atan sinh cosh tanh erf erfc sign min max if"
)
"""The functions that a spreadsheet knows by the same name, separated by spaces."""
FUNCTIONS = {name: f"{name.upper()}({{all}})" for name in SAME_NAME.split()} | {
    "log": "LN({0})",
    "log2": "LOG({0}{comma}2)",
    "log1p": "LN(1+({0}))",
    "expm1": "(EXP({0})-1)",
    "expit": "(1/(1+EXP(-({0}))))",
    "log_expit": "(-LN(1+EXP(-({0}))))",
    "pnorm": "NORMSDIST({0})",
    "log_pnorm": "LN(NORMSDIST({0}))",
    "logaddexp": "LN(EXP({0})+EXP({1}))",
    "gamma": "EXP(GAMMALN({0}))",
    "lgamma": "GAMMALN({0})",
    "floor": "INT({0})",
    "ceil": "(-INT(-({0})))",
    "round": "IF(MOD({0}{comma}1)=1/2{comma}2*ROUND(({0})/2{comma}0){comma}ROUND({0}{comma}0))",
}
"""The spreadsheet's form of each function, as a template of its operands and their separator."""


def formula_cells(result: FitResult, decimal: str = ".") -> Cells:
    """Return a header and one row: example inputs, and then each group's formula.

    A level that the fit does not know gives #N/A.
    """
    expression = FittedExpression(result)
    expression.check_is_defined_throughout()
    cells = {column.name: f"{_letters(place)}2" for place, column in enumerate(expression.inputs)}
    texts = {Name(column.name) for column in expression.inputs if column.kind is Kind.TEXT}
    header = [*map(input_label, expression.inputs)]
    line = [_example(c, expression) for c in expression.inputs]
    for level in expression.levels:
        writer = _Writer(cells, texts, expression.values_in(level), decimal)
        right = "+".join(writer.operand(one, PRECEDENCE["+"]) for one in expression.summands)
        cells[RIGHT_SIDE.name] = right
        text = writer.text(expression.outcome)
        for category in expression.frame.categories:
            known = "+".join(
                writer.text(expression.is_level(category, one)) for one in category.levels
            )
            text = f"IF({known}{writer.comma}{text}{writer.comma}NA())"
        if len(text) >= LONGEST_FORMULA:
            raise InputError(f"The formula is longer than Excel's {LONGEST_FORMULA:,} characters.")
        label = expression.outcome_label
        header.append(in_group(label, level) if result.groups else label)
        line.append(SpreadsheetFormula(f"={text}"))
    return [header, line]


@dataclass(frozen=True)
class _Writer:
    """A writer of trees as spreadsheet formulas, with one group's values for the parameters."""

    cells: Mapping[str, str]
    """The cell, or the formula, that stands for each name."""
    texts: set[Name]
    """The names of the columns that hold text."""
    values: Mapping[str, float]
    decimal: str

    @property
    def comma(self) -> str:
        """The separator of arguments, which is a semicolon where the decimal mark is a comma."""
        return ";" if self.decimal == "," else ","

    def text(self, node: Node) -> str:
        """Write a tree as a formula, without the leading equals sign."""
        match node:
            case Parameter(name):
                return self.text(Number(self.values[name]))
            case Number(value):
                digits = repr(value).removesuffix(".0").upper().replace(".", self.decimal)
                return f"({digits})" if digits.startswith("-") else digits
            case String(text):
                return '"' + text.replace('"', '""') + '"'
            case Name(name):
                return self.cells[name]
            case Operation():
                return self._operation(node)
        assert isinstance(node, Call)
        if node.function not in FUNCTIONS:
            raise InputError(f"Spreadsheets have no {node.function}. Export it as Python.")
        operands = [*map(self.text, node.operands)]
        return FUNCTIONS[node.function].format(
            *operands, all=self.comma.join(operands), comma=self.comma
        )

    def operand(self, node: Node, at_least: int) -> str:
        """Write a tree, in parentheses if its precedence is below `at_least`."""
        is_open = isinstance(node, Operation) and node.operands[1:] and node.operator not in TESTS
        if is_open and precedence(node) < at_least:
            return f"({self.text(node)})"
        return self.text(node)

    def _operation(self, node: Operation) -> str:
        """Write an operation under a spreadsheet's rules.

        There -x^2 is (-x)^2, a^b^c is (a^b)^c, and = ignores the case of text.
        """
        operator = node.operator
        level = precedence(node)
        if operator in ("and", "or", "not"):
            return f"{operator.upper()}({self.comma.join(map(self.text, node.operands))})"
        if len(node.operands) == 1:
            return f"(-{self.operand(node.operands[0], ATOM)})"
        left, right = node.operands
        if any(isinstance(one, String) or one in self.texts for one in node.operands):
            same = f"EXACT({self.text(left)}{self.comma}{self.text(right)})"
            return same if operator == "==" else f"NOT({same})"
        sign = {"==": "=", "!=": "<>"}.get(operator, operator)
        left_level = level + 1 if operator == "^" else level
        text = self.operand(left, left_level) + sign + self.operand(right, level + 1)
        return f"({text})" if operator in COMPARISONS else text


def _letters(place: int) -> str:
    """Return the letters of the spreadsheet column at an index from 0: A to Z, then AA."""
    prefix = _letters(place // 26 - 1) if place >= 26 else ""
    return prefix + chr(ord("A") + place % 26)


def _example(column: Column, expression: FittedExpression) -> str | float:
    """Return a column's value in the middle fitted row, as an example input."""
    row = expression.frame.rows[len(expression.frame) // 2]
    return column.cell(row) if column.kind is Kind.TEXT else float(counts_of(column)[row])
