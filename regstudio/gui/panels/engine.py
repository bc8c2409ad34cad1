"""The controls that choose the engine, and the settings of its optimizer."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QWidget

from regstudio.fitting.request.engines import (
    ANY_METHOD,
    ENGINES,
    LOSSES_OF_A_FAMILY,
    Engine,
    engine_of,
)
from regstudio.gui.panels.learning_rate import LearningRate
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import Picker, SegmentedButtons, column, form, frame, label
from regstudio.gui.widgets.fields import NumberField, ReadNumber
from regstudio.project.fit_edits import with_options
from regstudio.project.project import Project


class EnginePicker(QWidget):
    """The choice of engine and optimizer, with only the settings that the optimizer uses."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._results = context.results
        self.engines = SegmentedButtons({engine.label: engine.description for engine in ENGINES})
        self.losses = SegmentedButtons(LOSSES_OF_A_FAMILY)
        self.variant = Picker("Optimizer")
        self.rate = LearningRate(context)
        self.standardize = QCheckBox("Standardize")
        self.standardize.setToolTip("Walk in units that make the loss rounder")
        self.max_steps = NumberField("", self._set_max_steps)
        self._steps_part = frame("panel", form({"Maximum steps": self.max_steps}))
        choices = (self.engines, self.losses, self.variant)
        parts = (*choices, self.rate, self.standardize, self._steps_part)
        self.setLayout(column(label("Engine", "heading"), *parts, spacing=5))
        self.engines.group.idClicked.connect(self._choose_engine)
        self.losses.group.idClicked.connect(self._choose_loss)
        self.variant.picked.connect(self._choose_variant)
        self.standardize.clicked.connect(self._set_standardize)
        self._results.changed.connect(self._refresh)

    def _refresh(self) -> None:
        if (project := self._document.project) is None:
            return
        spec = project.spec
        engine, method = engine_of(spec)
        self.engines.group.button(ENGINES.index(engine)).setChecked(True)
        family = spec.estimator.family
        self.engines.setVisible(family.reduces_to_squares)
        self.losses.group.button(int(not spec.estimator.has_likelihood)).setChecked(True)
        self.losses.setVisible(family.allows_mse and not family.reduces_to_squares)
        if family.reduces_to_squares:
            self.variant.offer(engine.methods, method)
        else:
            self.variant.offer(ANY_METHOD, spec.method if spec.estimator.is_watched else "auto")
        self.variant.setVisible(self.variant.count() > 1)
        self._steps_part.setVisible(spec.estimator.is_watched or spec.max_steps is not None)
        self.standardize.setVisible(not spec.estimator.optimizer.invariant)
        self.standardize.setChecked(spec.standardize)
        self.max_steps.show_number(spec.max_steps)
        self.max_steps.setPlaceholderText(str(spec.estimator.optimizer.max_steps))

    def _choose_engine(self, index: int) -> None:
        self._choose(ENGINES[index], next(iter(ENGINES[index].methods)))

    def _choose_variant(self, method: str) -> None:
        if self.engines.isHidden():
            self._document.set_options("Change the optimizer", method=method)
        else:
            self._choose(ENGINES[self.engines.group.checkedId()], method)

    def _choose_loss(self, index: int) -> None:
        self._document.set_options("Change the loss", loss="mse" if index else None)

    def _choose(self, engine: Engine, method: str) -> None:
        self._document.set_options("Change the engine", method=method, loss=engine.loss)

    def _set_standardize(self, wanted: bool) -> None:
        self._document.set_options("Change standardizing", standardize=wanted)

    def _set_max_steps(self, read: ReadNumber) -> None:
        def change(project: Project) -> Project:
            steps = read()
            if steps and steps.is_integer():
                steps = int(steps)
            return with_options(project, max_steps=steps)

        self._edit("Change the maximum steps", change)

    def _edit(self, action: str, change: Callable[[Project], Project]) -> None:
        """Apply an edit, or restore the controls if the project does not change."""
        if not self._document.edit(action, change):
            self._refresh()
