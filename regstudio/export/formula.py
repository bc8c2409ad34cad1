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
from regstudio.fitting.summary import Summary
from regstudio.models.grouped import in_group

LONGEST_FORMULA = 8192
SAME_NAME = (
    "abs sqrt exp ln log10 sin cos tan asin acos atan sinh cosh tanh erf erfc sign min max if"
)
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


def formula_cells(summary: Summary, decimal: str = ".") -> Cells:
    """A level that the fit does not know gives #N/A."""
    expression = FittedExpression(summary)
    expression.check_is_defined_throughout()
    cells = {column.name: f"{_letters(place)}2" for place, column in enumerate(expression.inputs)}
    texts = {Name(column.name) for column in expression.inputs if column.kind is Kind.TEXT}
    header, line = (
        [*map(input_label, expression.inputs)],
        [_example(c, expression) for c in expression.inputs],
    )
    for level in expression.levels:
        writer = _Writer(cells, texts, expression.values_in(level), decimal)
        right = "+".join(writer.operand(one, PRECEDENCE["+"]) for one in expression.summands)
        cells[RIGHT_SIDE.name] = right
        text = writer.text(expression.outcome)
        for category in expression.sample.categories:
            known = "+".join(
                writer.text(expression.is_level(category, one)) for one in category.levels
            )
            text = f"IF({known}{writer.comma}{text}{writer.comma}NA())"
        if len(text) >= LONGEST_FORMULA:
            raise InputError(f"The formula is longer than Excel's {LONGEST_FORMULA:,} characters.")
        header.append(
            in_group(expression.outcome_label, level)
            if summary.groups
            else expression.outcome_label
        )
        line.append(SpreadsheetFormula(f"={text}"))
    return [header, line]


@dataclass(frozen=True)
class _Writer:
    cells: Mapping[str, str]
    texts: set[Name]
    values: Mapping[str, float]
    decimal: str

    @property
    def comma(self) -> str:
        return ";" if self.decimal == "," else ","

    def text(self, node: Node) -> str:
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
        is_open = isinstance(node, Operation) and node.operands[1:] and node.operator not in TESTS
        return (
            f"({self.text(node)})" if is_open and precedence(node) < at_least else self.text(node)
        )

    def _operation(self, node: Operation) -> str:
        """In a spreadsheet -x^2 is (-x)^2, a^b^c is (a^b)^c, and = ignores the case of text."""
        operator, level = node.operator, precedence(node)
        if operator in ("and", "or", "not"):
            return f"{operator.upper()}({self.comma.join(map(self.text, node.operands))})"
        if len(node.operands) == 1:
            return f"(-{self.operand(node.operands[0], ATOM)})"
        left, right = node.operands
        if any(isinstance(one, String) or one in self.texts for one in node.operands):
            same = f"EXACT({self.text(left)}{self.comma}{self.text(right)})"
            return same if operator == "==" else f"NOT({same})"
        sign = {"==": "=", "!=": "<>"}.get(operator, operator)
        text = self.operand(left, level + (operator == "^")) + sign + self.operand(right, level + 1)
        return f"({text})" if operator in COMPARISONS else text


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def _example(column: Column, expression: FittedExpression) -> str | float:
    row = expression.sample.rows[len(expression.sample) // 2]
    return column.cell(row) if column.kind is Kind.TEXT else float(counts_of(column)[row])
