"""The study that shows a fit's arithmetic, to check by hand, and a textbook's descent."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtWidgets import QCheckBox

from regstudio.charts.diagram import diagram_of
from regstudio.export.sheets import Sheet
from regstudio.export.working import normal_equations, steps_sheet
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.gui.state.context import Context
from regstudio.gui.studies.diagram import DiagramView
from regstudio.gui.studies.page import Job, StudyOutput, StudyPage
from regstudio.gui.widgets.basic import SegmentedButtons, button, column, frame, label
from regstudio.gui.widgets.cells_view import CellsView, copy_cells
from regstudio.project.textbook import (
    is_textbook,
    suits_a_textbook,
    with_summed_loss,
    with_textbook,
)

SUMS = {"Mean loss": "Divided by the number of rows.", "Summed loss": "Its α is ours divided by N."}


class WorkingPage(StudyPage):
    """A page with the model's diagram, its normal equations and a table of the descent's steps."""

    title = "The working"
    purpose = "The numbers behind the fit, to check by hand. The diagram follows the playback."

    def __init__(self, context: Context) -> None:
        super().__init__(context, ())
        self.playable = context.results.run
        self.diagram = DiagramView(context.appearance)
        self.products = CellsView()
        self.inverse = CellsView()
        self.rank = label(role="muted", wrap=True)
        self.sums = SegmentedButtons(SUMS)
        self.textbook = QCheckBox("Descend as a textbook does")
        hint = label("Raw units and a zero start. It needs a model of terms.", "muted", wrap=True)
        copy = button("Copy the matrices", self._copy_matrices)
        self.lay_out(column(self.textbook, hint, self.sums, copy, spacing=8), 250)
        parts = (
            column(label("Model", "card"), self.diagram),
            column(self.products, self.inverse, self.rank),
        )
        parts[0].setStretch(1, 1)
        for place, part in enumerate(parts):
            self.grid.addWidget(frame("card", column(part, margin=6)), 0, place)
            self.grid.setColumnStretch(place, 1)
        self.textbook.clicked.connect(self._set_textbook)
        self.sums.group.idClicked.connect(self._set_summed)
        self._results.playback.moved.connect(self._follow_playback)

    def job_for(self, fit: Fit) -> Job:
        """Update the textbook controls, and return the job that tabulates the fit's arithmetic."""
        self.textbook.setEnabled(suits_a_textbook(fit))
        self.textbook.setChecked(is_textbook(fit))
        self.sums.setVisible(is_textbook(fit))
        self.sums.group.button(fit.spec.summed).setChecked(True)
        return partial(_outputs, fit)

    def display(self, output: StudyOutput) -> None:
        """Show an output's steps, with its matrices and the model's diagram."""
        super().display(output)
        products, inverse, sentence = output.result or (Sheet(), Sheet(), "")
        self.products.show_sheet(products)
        self.inverse.show_sheet(inverse)
        self.rank.setText(sentence)
        self._follow_playback()

    def _follow_playback(self) -> None:
        fit = self._fit
        index = self._results.playback.index
        diagram = diagram_of(fit, fit.path[min(index, fit.trace.last)]) if fit else None
        self.diagram.show_diagram(diagram)

    def _set_textbook(self, wanted: bool) -> None:
        if self._fit:
            change = partial(with_textbook, fit=self._fit, wanted=wanted)
            self._document.edit("Switch textbook descent", change)

    def _set_summed(self, summed: int) -> None:
        if self._fit:
            count = self._fit.frame.observations
            change = partial(with_summed_loss, summed=bool(summed), count=count)
            self._document.edit("Change the loss", change)

    def _copy_matrices(self) -> None:
        copy_cells([*self.products.sheet.cells, [], *self.inverse.sheet.cells])


def _outputs(fit: Fit, progress: Progress) -> Iterator[StudyOutput]:
    """Yield the table of steps, with the normal equations as the output's result."""
    if fit.model.optimizer.iterative:
        steps = steps_sheet(fit, progress)
        message = "Each step with its gradient."
    else:
        steps = Sheet()
        message = "The closed form takes no steps. Pick Descent to see some."
    if fit.spec.method == "gd":
        message += " The next θ is θ − α∇."
    yield StudyOutput({}, steps, message, normal_equations(fit, progress))
