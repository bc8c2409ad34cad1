"""The fitted function as a small spreadsheet: inputs from A2 on, and a formula for each group."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from regstudio.data.cell_range import column_letters
from regstudio.data.scope import counts_of, scope_of
from regstudio.data.table import Column, Kind, Table, number_text
from regstudio.export.cells import Cell, SpreadsheetFormula
from regstudio.export.fitted_expression import RIGHT_SIDE, TESTS, FittedExpression, input_label
from regstudio.export.limits_at_zero import with_limits_at_zero
from regstudio.export.phrasing import undetermined_names
from regstudio.expressions.evaluate import numbers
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
    rewrite,
    substitute,
)
from regstudio.feedback.errors import InputError
from regstudio.fitting.result import FitResult
from regstudio.models.grouped import in_group

LONGEST_FORMULA = 8192
"""Excel's limit on the length of a formula, in characters."""
LONGEST_TEXT = 255
"""Excel's limit on the length of a text in a formula."""
LARGEST_EXPONENT = 709.0
"""The largest whole number whose exponential is finite. Past it a spreadsheet gives an error."""
SAME_NAME = (
    "abs sqrt exp ln log10 sin cos tan asin acos atan sinh cosh tanh erf erfc sign min max if"
)
"""The functions that a spreadsheet knows by the same name, separated by spaces."""
FUNCTIONS = {name: f"{name.upper()}({{all}})" for name in SAME_NAME.split()} | {
    "log": "LN({0})",
    "log2": "LOG({0}{comma}2)",
    "log1p": "LN(1+({0}))",
    "expm1": "(EXP({0})-1)",
    "expit": f"(1/(1+EXP(MIN(-({{0}}){{comma}}{LARGEST_EXPONENT:g}))))",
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


def formula_cells(result: FitResult, decimal: str = ".") -> list[list[Cell]]:
    """Return a header and one row: example inputs, and then each group's formula.

    A level that the fit does not know gives #N/A.
    """
    expression = FittedExpression(result)
    expression.check_is_defined_throughout()
    inputs = expression.inputs
    cells = {column.name: _address(place) for place, column in enumerate(inputs)}
    texts = {Name(column.name) for column in inputs if column.kind is Kind.TEXT}
    quantities = {column.name for column in inputs if column.kind is not Kind.TEXT}
    writer = _Writer(cells, texts, decimal)
    example = _example_row(expression)
    header: list[Cell] = [*map(input_label, inputs)]
    line = [_input_cell(column) for column in example.columns]

    def add(label: str, summands: list[Node], outcome: Node, value: float) -> None:
        guarded = (with_limits_at_zero(one, quantities) for one in summands)
        right = "+".join(writer.operand(one, PRECEDENCE["+"]) for one in guarded)
        cells[RIGHT_SIDE.name] = right if outcome == RIGHT_SIDE else f"({right})"
        text = writer.text(outcome)
        for category in expression.frame.categories:
            known = "+".join(
                writer.condition(expression.is_level(category, one)) for one in category.levels
            )
            text = f"IF({known}{writer.comma}{text}{writer.comma}NA())"
        if len(text) >= LONGEST_FORMULA:
            raise InputError(f"The formula is longer than Excel's {LONGEST_FORMULA:,} characters.")
        header.append(label)
        line.append(SpreadsheetFormula(f"={text}", value))

    for level in expression.levels:
        values = expression.values_in(level)
        suffix = _heading_suffix(result, level)
        # Each hidden unit has a cell, to which the later ones refer.
        known = example
        for unit, trees in expression.hidden_units.items():
            summands = [_with_values(one, values) for one in trees]
            value = _outcome_at(known, summands, expression.activation)
            cells[unit.name] = _address(len(line))
            add(unit.name.strip() + suffix, summands, expression.activation, value)
            known = Table((*known.columns, Column(unit.name, np.array([value]))))
        if not expression.class_scores:
            summands = [_with_values(one, values) for one in expression.summands]
            value = _outcome_at(known, summands, expression.outcome)
            add(expression.outcome_label + suffix, summands, expression.outcome, value)
            continue
        # Each class's score has a cell, to which the probabilities refer.
        scores = []
        for label, trees in expression.class_scores.items():
            summands = [_with_values(one, values) for one in trees]
            scores.append(_outcome_at(known, summands, RIGHT_SIDE))
            add(f"score({label}){suffix}", summands, RIGHT_SIDE, scores[-1])
        first = len(line) - len(scores)
        span = f"{_address(first)}:{_address(len(line) - 1)}"
        shares = zip(expression.class_scores, softmax(scores), strict=True)
        for place, (label, share) in enumerate(shares, first):
            text = f"=EXP({_address(place)}-MAX({span}))/SUMPRODUCT(EXP({span}-MAX({span})))"
            header.append(f"P({label}){suffix}")
            line.append(SpreadsheetFormula(text, float(share)))
    return [header, line]


def _heading_suffix(result: FitResult, level: str) -> str:
    """Return what follows the headings of a group's formulas: its name, and any warning."""
    suffix = in_group("", level) if result.groups else ""
    if result.screening and level in result.screening.void_groups:
        return f"{suffix} ({result.screening.void_groups[level]})"
    if names := undetermined_names([result.fit_of(level)]):
        return f"{suffix} (arbitrary for a row that depends on the undetermined {names})"
    return suffix


@dataclass(frozen=True)
class _Writer:
    """A writer of trees without parameters as spreadsheet formulas."""

    cells: Mapping[str, str]
    """The cell, or the formula, that stands for each name."""
    texts: set[Name]
    """The names of the columns that hold text."""
    decimal: str

    @property
    def comma(self) -> str:
        """The separator of arguments, which is a semicolon where the decimal mark is a comma."""
        return ";" if self.decimal == "," else ","

    def text(self, node: Node) -> str:
        """Write a tree as a formula, without the leading equals sign.

        A test becomes 1 or 0, because in Excel TRUE is not equal to 1 and is above every number.
        """
        match node:
            case Number(value):
                digits = number_text(value).upper().replace(".", self.decimal)
                return f"({digits})" if digits.startswith("-") else digits
            case String(text):
                return _quoted(text)
            case Name(name):
                return self.cells[name]
            case Operation() if node.operator in TESTS:
                return f"(1*{self.condition(node)})"
            case Operation():
                return self._arithmetic(node)
        assert isinstance(node, Call)
        if node.function not in FUNCTIONS:
            raise InputError(f"Spreadsheets have no {node.function}. Export it as Python.")
        operands = [*map(self.text, node.operands)]
        if node.function == "if":
            operands[0] = self.condition(node.operands[0])
        return FUNCTIONS[node.function].format(
            *operands, all=self.comma.join(operands), comma=self.comma
        )

    def condition(self, node: Node) -> str:
        """Write a tree for a place that takes TRUE or FALSE. There = ignores the case of text."""
        if not isinstance(node, Operation) or node.operator not in TESTS:
            return self.text(node)
        operator = node.operator
        if operator not in COMPARISONS:
            return f"{operator.upper()}({self.comma.join(map(self.condition, node.operands))})"
        left, right = map(self.text, node.operands)
        if any(isinstance(one, String) or one in self.texts for one in node.operands):
            same = f"EXACT({left}{self.comma}{right})"
            return same if operator == "==" else f"NOT({same})"
        sign = {"==": "=", "!=": "<>"}.get(operator, operator)
        return f"({left}{sign}{right})"

    def operand(self, node: Node, at_least: int) -> str:
        """Write a tree, in parentheses if its precedence is below `at_least`."""
        is_open = isinstance(node, Operation) and node.operands[1:] and node.operator not in TESTS
        if is_open and precedence(node) < at_least:
            return f"({self.text(node)})"
        return self.text(node)

    def _arithmetic(self, node: Operation) -> str:
        """Write arithmetic under a spreadsheet's rules: -x^2 is (-x)^2, and a^b^c is (a^b)^c."""
        if len(node.operands) == 1:
            return f"(-{self.operand(node.operands[0], ATOM)})"
        left, right = node.operands
        if node.operator == "/":
            right = _without_overflow(right)
        level = precedence(node)
        left_level = level + 1 if node.operator == "^" else level
        return self.operand(left, left_level) + node.operator + self.operand(right, level + 1)


def _without_overflow(divisor: Node) -> Node:
    """Limit the exponent in a divisor such as 1 + exp(u), so that a steep curve levels off."""
    match divisor:
        case Operation("+", operands):
            return Operation("+", tuple(map(_without_overflow, operands)))
        case Call("exp", (exponent,)):
            return Call("exp", (Call("min", (exponent, Number(LARGEST_EXPONENT))),))
    return divisor


def _quoted(text: str) -> str:
    if len(text) > LONGEST_TEXT or any(character < " " for character in text):
        raise InputError(f"A spreadsheet's formula cannot hold the text {text[:40]!r}.")
    return '"' + text.replace('"', '""') + '"'


def _with_values(tree: Node, values: Mapping[str, float]) -> Node:
    return rewrite(
        tree, lambda one: Number(values[one.name]) if isinstance(one, Parameter) else one
    )


def _address(place: int) -> str:
    """Return the address of the cell in the second row that has this index from 0."""
    return f"{column_letters(place + 1)}2"


def _example_row(expression: FittedExpression) -> Table:
    """Return the inputs of the middle fitted row, with dates and times as their counts."""
    row = expression.frame.rows[[len(expression.frame) // 2]]
    columns = (
        one.take(row) if one.kind is Kind.TEXT else Column(one.name, counts_of(one)[row])
        for one in expression.inputs
    )
    return Table(tuple(columns))


def _input_cell(column: Column) -> Cell:
    """Return an example input. A level such as 007 or -/- is quoted, so that it stays as it is."""
    if column.kind is not Kind.TEXT:
        return float(column.values[0])
    level = column.cell(0)
    return level if level[:1].isalpha() else SpreadsheetFormula(f"={_quoted(level)}", level)


def _outcome_at(example: Table, summands: list[Node], outcome: Node) -> float:
    """Return the value that a formula has at the example's inputs."""
    scope = replace(scope_of(example), length=1)  # a model may have no input at all
    total = sum(float(numbers(one, scope)[0]) for one in summands)
    return float(numbers(substitute(outcome, {RIGHT_SIDE.name: Number(total)}), scope)[0])
