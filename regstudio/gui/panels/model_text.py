"""The field in which the model is typed."""

from collections.abc import Callable
from html import escape
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCharFormat

from regstudio.charts.palette import Color
from regstudio.data.table import Table
from regstudio.expressions.latex import latex_of
from regstudio.expressions.tokens import tokenize
from regstudio.expressions.tree import Operation, label_of
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import listed
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import elided, label
from regstudio.gui.widgets.fields import ExpressionField
from regstudio.gui.widgets.typeset import Typeset
from regstudio.models.curves.registry import CURVES
from regstudio.models.equation import Equation
from regstudio.project.curve_edits import equation_of
from regstudio.project.fit_edits import with_options

COLUMNS: Color = "fit"
"""The color of the names of columns."""
PARAMETERS: Color = "path"
"""The color of the names of parameters."""
LONGEST_LINE = 70
"""The number of characters above which a typeset sum is broken into lines."""


class ModelText(ExpressionField):
    """The model's editor, which typesets an equation and colors its columns and parameters."""

    def __init__(self, context: Context, check: Callable[[str], object]) -> None:
        super().__init__(context, "Model", "y ~ x   or   y = a*exp(-k*x)", check)
        self.legend = label(role="muted", wrap=True)
        self.typeset = Typeset(context.appearance)
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        layout = self.layout()
        assert layout
        layout.addWidget(self.legend)
        layout.addWidget(self.typeset)
        context.appearance.changed.connect(self.recheck)

    def show_error(self, error: InputError | None) -> None:
        """Show the error or, if the text is a valid equation, its legend and typeset form."""
        super().show_error(error)
        project = None if error else self._document.project
        if project:
            project = with_options(project, model=self.text)
        equation = equation_of(project) if project else None
        self.legend.setVisible(equation is not None)
        if project and equation:
            self.legend.setText(self._legend_text(equation, project.table))
            self._color_names(equation)
            self.typeset.show_latex(
                _multiline_latex(equation, project.spec.estimator.family.has_mean)
            )
        else:
            self.typeset.show_latex("")

    def _vocabulary(self) -> list[str]:
        return [*super()._vocabulary(), *(f"{name}(" for name in CURVES)]

    def _legend_text(self, equation: Equation, table: Table) -> str:
        def colored(names: list[str], color: Color) -> str:
            text = escape(elided(", ".join(names), 80))
            return f"<font color='{self._appearance.theme.color(color).name()}'>{text}</font>"

        parts = [
            f"Columns: {colored(equation.columns, COLUMNS)}",
            f"Parameters: {colored(equation.parameters, PARAMETERS)}",
        ]
        near_misses = equation.near_misses(table)
        misses = [f"{column} for {name}" for name, column in near_misses.items()]
        if misses:
            parts.append(f"<b>Did you mean the column {escape(listed(misses))}?</b>")
        return "<br>".join(parts)

    def _color_names(self, equation: Equation) -> None:
        colors = dict.fromkeys(equation.typed, PARAMETERS)
        colors |= dict.fromkeys(equation.columns, COLUMNS)
        selections = []
        for token, following in pairwise(tokenize(self.text)):
            if token.kind == "name" and token.text in colors and following.text != "(":
                style = QTextCharFormat()
                style.setForeground(self._appearance.theme.color(colors[token.text]))
                selections.append(self._styled(token.start, token.end, style))
        self.editor.setExtraSelections(selections)


def _multiline_latex(equation: Equation, has_mean: bool) -> str:
    """Return the equation as LaTeX, in which a long sum has a line for each term."""
    node = equation.tree
    lines = list[str]()
    while isinstance(node, Operation) and node.operator == "+":
        if len(label_of(node)) <= LONGEST_LINE:
            break
        node, last = node.operands
        lines.insert(0, rf"\quad + {latex_of(last)}")
    left = latex_of(equation.response) if has_mean else r"\log p"
    gap = "\n\\quad " if len(label_of(equation.tree)) > LONGEST_LINE else " "
    return "\n".join([f"{left} ={gap}{latex_of(node)}", *lines])
