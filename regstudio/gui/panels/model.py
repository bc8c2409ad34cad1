"""The request: terms, model text, engine, and the options that are seldom needed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from regstudio.data.scope import parse_over
from regstudio.expressions.tokens import normalized
from regstudio.feedback.errors import InputError, TextError
from regstudio.fitting.sample import draw_sample, model_of
from regstudio.gui.context import Context
from regstudio.gui.fields import ExpressionField, NumberField
from regstudio.gui.panels.engine import EnginePicker
from regstudio.gui.panels.terms import TermPicker
from regstudio.gui.widgets import Fold, Picker, column, form, label, scrolling
from regstudio.project.fit_edits import with_options
from regstudio.project.project import Project

WEIGHTINGS = {"weights": "Relative weights", "sigma": "Known standard deviations (σ)"}
COVARIANCES = {"auto": "Classical", "hc1": "Robust (HC1)", "hc3": "Robust (HC3)"}
MOST_ROWS_CHECKED = 20_000
"""In a larger table, typing checks only the syntax and the names, so that it stays quick."""


class ModelPanel(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document, look = context.document, context.look
        self.terms, self.engine = TermPicker(context), EnginePicker(context)
        self.model = ExpressionField(look, "Model", "y ~ x", partial(self._check, "model"))
        self.where = ExpressionField(
            look, "Use rows where", 'dose > 0 and site != "B"', partial(self._check, "where")
        )
        self.weighting = Picker("Weighting", WEIGHTINGS)
        self.noise = ExpressionField(
            look, "Weights or σ", "none: a column or formula", self._check_noise
        )
        self.covariance = Picker("Standard errors", COVARIANCES)
        self.level = NumberField("95", self._set_level)
        rows = column(label("Use rows where"), self.where, self.weighting, self.noise, spacing=4)
        inference = form({"Errors": self.covariance, "Confidence (%)": self.level})
        self.rows_fold = Fold(look, "Rows and weights", rows)
        self.inference_fold = Fold(look, "Errors and intervals", inference)
        parts = (self.terms, label("Model", "heading"), self.model, self.engine)
        body = column(*parts, self.rows_fold, self.inference_fold, None, margin=10, spacing=5)
        self.setLayout(column(scrolling(body)))
        self.setMinimumWidth(240)
        self.model.committed.connect(self._set_model)
        self.where.committed.connect(self._set_where)
        self.noise.committed.connect(self._set_noise)
        self.weighting.picked.connect(self._set_noise)
        self.covariance.picked.connect(self._set_covariance)
        self._document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        if (project := self._document.project) is None:
            return
        spec = project.spec
        self.model.show_text(spec.model)
        self.where.show_text(spec.where or "")
        if spec.sigma or spec.weights:
            self.weighting.show_value("sigma" if spec.sigma else "weights")
        self.noise.show_text(spec.sigma or spec.weights or "")
        if spec.where or spec.sigma or spec.weights:
            self.rows_fold.header.setChecked(True)
        self.covariance.show_value(spec.covariance.replace("classical", "auto"))
        self.level.show_number(100 * spec.level)

    def _check(self, option: str, text: str) -> None:
        """Raises the faults that lie in this text. Those of the data are the result's to report."""
        if (project := self._document.project) is None:
            return
        spec = with_options(project, **{"weights": None, "sigma": None} | {option: text}).spec
        try:
            if option == "model":
                model_of(project.table, spec)
            else:
                parse_over(text, project.table)
            if len(project.table) <= MOST_ROWS_CHECKED:
                draw_sample(project.table, spec, project.excluded)
        except InputError as error:
            if isinstance(error, TextError) and error.text == normalized(text):
                raise

    def _check_noise(self, text: str) -> None:
        self._check(self.weighting.value, text)

    def _set_model(self, text: str) -> None:
        self._document.set_options("Change the model", model=text)

    def _set_where(self, text: str) -> None:
        self._document.set_options("Change the rows to use", where=text.strip() or None)

    def _set_noise(self) -> None:
        chosen = {self.weighting.value: self.noise.text.strip() or None}
        self._document.set_options("Change the weights", **dict.fromkeys(WEIGHTINGS) | chosen)

    def _set_covariance(self, kind: str) -> None:
        self._document.set_options("Change the standard errors", covariance=kind)

    def _set_level(self, read: Callable[[], float | None]) -> None:
        def change(project: Project) -> Project:
            level = 95 if (typed := read()) is None else typed
            if not 0 < level < 100:
                raise InputError(f"The confidence is a percentage below 100, not {level:g}.")
            return with_options(project, level=level if level < 1 else round(level / 100, 14))

        if not self._document.edit("Change the confidence level", change):
            self._refresh()
