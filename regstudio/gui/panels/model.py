"""The panel that edits the request: terms, model text, engine, and the rarer options."""

from functools import partial

from PySide6.QtWidgets import QWidget

from regstudio.data.scope import parse_over
from regstudio.expressions.parser import definitions
from regstudio.expressions.tokens import normalized
from regstudio.feedback.digits import percent
from regstudio.feedback.errors import InputError, TextError
from regstudio.feedback.wording import listed
from regstudio.fitting.inference.derived import parse_derived
from regstudio.fitting.request.spec import INTERVALS, FitSpec
from regstudio.fitting.resolve.frame import frame_of, statement_of
from regstudio.fitting.resolve.model import derivable_names
from regstudio.gui.panels.curve import CurvePicker
from regstudio.gui.panels.distribution import DistributionPicker
from regstudio.gui.panels.engine import EnginePicker
from regstudio.gui.panels.family import FamilyPicker
from regstudio.gui.panels.fits import FitBar
from regstudio.gui.panels.groups import GroupPicker
from regstudio.gui.panels.model_text import ModelText
from regstudio.gui.panels.parameters import ParameterTable
from regstudio.gui.panels.terms import TermPicker
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import (
    CollapsibleSection,
    SegmentedButtons,
    align_labels,
    column,
    elided,
    form,
    label,
    scrolling,
)
from regstudio.gui.widgets.fields import ExpressionField, NumberField, ReadNumber
from regstudio.gui.widgets.picker import Picker
from regstudio.project.fit_edits import with_options
from regstudio.project.kinds import CURVE, DISTRIBUTION, KINDS, LINEAR, LOGISTIC, kind_of
from regstudio.project.project import Project

WEIGHTINGS = {"weights": "Relative weights", "sigma": "Known standard deviations (σ)"}
COVARIANCES = {"auto": "Classical", "hc1": "Robust (HC1)", "hc3": "Robust (HC3)"}
RELATIVE = {"1/fitted()": "1/Y, of the fitted curve", "1/fitted()^2": "1/Y², of the fitted curve"}
"""The titles of the weightings that depend on the fitted curve, by their formulas."""
MAX_CELLS_CHECKED = 50_000
"""The most cells of a model's columns on which text is evaluated as it is typed.

In a larger table, typing checks only the syntax and the names, so that it stays quick.
"""


def _is_valid(project: Project) -> bool:
    """Say whether the model's text can be read."""
    try:
        statement_of(project.table, project.spec)
    except InputError:
        return False
    return True


class ModelPanel(QWidget):
    """The left panel, which holds every control that changes what is fitted and how."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._results = context.results
        appearance = context.appearance
        self.kinds = SegmentedButtons({kind.label: kind.description for kind in KINDS}, across=2)
        self.terms = TermPicker(context)
        self.curve = CurvePicker(context)
        self.distribution = DistributionPicker(context)
        self.family = FamilyPicker(context)
        self.engine = EnginePicker(context)
        self.parameters = ParameterTable(context)
        self.fits = FitBar(context)
        self.groups = GroupPicker(context)
        self.model = ModelText(context, partial(self._check, "model"))
        self.where = ExpressionField(
            context, "Use rows where", 'dose > 0 and site != "B"', partial(self._check, "where")
        )
        self.weighting = Picker("Weighting", WEIGHTINGS | RELATIVE)
        self.noise = ExpressionField(
            context, "Weights or σ", "none: a column or formula", self._check_noise
        )
        self.covariance = Picker("Standard errors")
        self.intervals = Picker("Intervals")
        self.level = NumberField("95", self._set_level)
        self.derive = ExpressionField(
            context, "Also report", "half_life = log(2)/k", self._check_derived
        )
        rows = column(label("Use rows where"), self.where, self.weighting, self.noise, spacing=4)
        choices = {
            "Errors": self.covariance,
            "Intervals": self.intervals,
            "Confidence (%)": self.level,
        }
        inference = column(form(choices), label("Also report"), self.derive, spacing=4)
        self.rows_fold = CollapsibleSection(appearance, "Rows and weights", rows)
        self.inference_fold = CollapsibleSection(appearance, "Errors and intervals", inference)
        self._kind = LINEAR
        self._kind_is_of = (0, 0)
        """The opening of a project, and the index of its fit, whose kind is on show."""
        pickers = (self.kinds, self.terms, self.curve, self.distribution)
        parts = (*pickers, label("Model", "heading"), self.model, self.groups, self.family)
        folds = (self.parameters, self.rows_fold, self.inference_fold)
        body = column(*parts, self.engine, *folds, None, margin=10, spacing=5)
        self.setLayout(column(self.fits, scrolling(body), spacing=0))
        self.setMinimumWidth(240)
        align_labels(self.curve, self.distribution, self.groups, self.family)
        align_labels(self.engine)
        self.kinds.group.idClicked.connect(self._choose_kind)
        self.derive.committed.connect(self._set_derived)
        self.intervals.picked.connect(self._set_intervals)
        self.model.committed.connect(self._set_model)
        self.where.committed.connect(self._set_where)
        self.noise.committed.connect(self._set_noise)
        self.weighting.picked.connect(self._choose_weighting)
        self.covariance.picked.connect(self._set_covariance)
        self._document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        if (project := self._document.project) is None:
            return
        spec = project.spec
        self._show_kind(project)
        self.model.show_text(spec.model)
        derived = [
            text if name == text else f"{name} = {text}" for name, text in spec.derive.items()
        ]
        self.derive.show_text("; ".join(derived))
        kinds = [kind for kind in INTERVALS if kind != "profile" or spec.estimator.has_likelihood]
        self.intervals.offer({kind: kind.capitalize() for kind in kinds}, spec.intervals)
        weightings = (
            (WEIGHTINGS | RELATIVE)
            if spec.estimator.family.reduces_to_squares
            else {"weights": "Weights"}
        )
        if spec.estimator.is_network:
            weightings = {key: text for key, text in weightings.items() if key not in RELATIVE}
        self.weighting.offer(weightings)
        self.where.show_text(spec.where or "")
        self.noise.setVisible(spec.weights not in RELATIVE)
        if spec.weights and spec.weights in RELATIVE:
            self.weighting.show_value(spec.weights)
        elif spec.sigma or spec.weights or self.weighting.value in RELATIVE:
            self.weighting.show_value("sigma" if spec.sigma else "weights")
        self.noise.show_text(spec.sigma or spec.weights or "")
        usual = {"auto": "Sandwich"} if not spec.estimator.has_likelihood else {}
        self.covariance.offer(COVARIANCES | usual, spec.covariance.replace("classical", "auto"))
        self.level.show_number(100 * spec.level)
        self.inference_fold.setVisible(bool(spec.derive) or not spec.estimator.is_network)
        self._summarize(spec)

    def _summarize(self, spec: FitSpec) -> None:
        """Have each folded section say what is set in it."""
        rows = {"where": spec.where, "weights": spec.weights, "σ": spec.sigma}
        self.rows_fold.summarize(
            f"{name} {elided(text, 60)}" for name, text in rows.items() if text
        )
        inference = []
        if spec.covariance in ("hc1", "hc3"):
            inference.append(f"{spec.covariance.upper()} errors")
        if spec.intervals != FitSpec.intervals or spec.level != FitSpec.level:
            inference.append(f"{percent(spec.level)} {spec.intervals.capitalize()} intervals")
        self.inference_fold.summarize([*inference, elided(", ".join(spec.derive), 60)])
        settings = {"started by hand": spec.start, "fixed": spec.fix, "bounded": spec.bounds}
        self.parameters.summarize(
            f"{listed(list(names))} {word}" for word, names in settings.items() if names
        )

    def _show_kind(self, project: Project) -> None:
        """Show the controls of the model's kind. A text with an error leaves them as they are."""
        before = self._kind
        of_fit = (self._document.openings, project.current)
        if of_fit != self._kind_is_of or _is_valid(project):
            self._kind = kind_of(project.spec)
        self._kind_is_of = of_fit
        self.kinds.group.button(KINDS.index(self._kind)).setChecked(True)
        self.terms.setVisible(self._kind in (LINEAR, LOGISTIC))
        self.distribution.setVisible(self._kind is DISTRIBUTION)
        self.curve.setVisible(self._kind is CURVE)
        if self._kind is not before:
            self.parameters.header.setChecked(self._kind is CURVE)

    def _choose_kind(self, index: int) -> None:
        kind = KINDS[index]
        project = self._document.project
        if project and not (kind is self._kind and _is_valid(project)):
            self._document.edit("Change the model", kind.convert)
            self._refresh()

    def _check_derived(self, text: str) -> None:
        """Raise any error in the typed definitions, with its position in the whole text."""
        if plotted := self._results.plotted:
            try:
                for expression in definitions(text).values():
                    parse_derived(expression, derivable_names(plotted.fit.frame, plotted.fit.spec))
            except TextError as error:
                offset = text.find(error.text)
                start = error.start + offset
                end = error.end + offset
                raise TextError(error.reason, text, start, end) from None

    def _set_derived(self, text: str) -> None:
        self._document.set_options("Change what is reported", derive=definitions(text))

    def _set_intervals(self, kind: str) -> None:
        self._document.set_options("Change the intervals", intervals=kind)

    def _choose_weighting(self, choice: str) -> None:
        if choice in RELATIVE:
            self._document.set_options("Change the weights", weights=choice, sigma=None)
        else:
            if self.noise.text in RELATIVE:
                self.noise.show_text("")
            self._set_noise()

    def _check(self, option: str, text: str) -> None:
        """Raise any error that lies in the text typed for an option.

        Errors in the data are left for the result to report.
        """
        if (project := self._document.project) is None:
            return
        try:
            options = {"weights": None, "sigma": None} | {option: text}
            spec = with_options(project, **options).spec
            if option != "model":
                parse_over(text, project.table)
            columns = statement_of(project.table, spec).columns
            if len(project.table) * len(columns) <= MAX_CELLS_CHECKED:
                frame_of(project.table, spec, project.excluded)
        except InputError as error:
            if isinstance(error, TextError) and error.text == normalized(text):
                raise

    @property
    def _noise_option(self) -> str:
        return "sigma" if self.weighting.value == "sigma" else "weights"

    def _check_noise(self, text: str) -> None:
        self._check(self._noise_option, text)

    def _set_model(self, text: str) -> None:
        self._document.set_options("Change the model", model=text)

    def _set_where(self, text: str) -> None:
        self._document.set_options("Change the rows to use", where=text.strip() or None)

    def _set_noise(self) -> None:
        # Weights and σ exclude each other, so the one that is not chosen is cleared.
        options: dict[str, str | None] = dict.fromkeys(WEIGHTINGS)
        options[self._noise_option] = self.noise.text.strip() or None
        self._document.set_options("Change the weights", **options)

    def _set_covariance(self, kind: str) -> None:
        self._document.set_options("Change the standard errors", covariance=kind)

    def _set_level(self, read: ReadNumber) -> None:
        def change(project: Project) -> Project:
            typed = read()
            level = 95 if typed is None else typed
            if not 0 < level < 100:
                raise InputError(f"The confidence is a percentage below 100, not {level:g}.")
            # A number below 1 is taken to be a fraction already, as in 0.95.
            fraction = level if level < 1 else round(level / 100, 14)
            return with_options(project, level=fraction)

        if not self._document.edit("Change the confidence level", change):
            self._refresh()
