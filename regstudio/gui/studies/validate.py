"""The Validate page: a model's error on rows that it was not fitted to, and how to lower it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QPushButton

from regstudio.feedback.errors import InputError
from regstudio.fitting.fit import Fit
from regstudio.fitting.request.engines import DESCENT, engine_of
from regstudio.fitting.result import FitResult
from regstudio.gui.plots.pointer import Drag
from regstudio.gui.state.context import Context
from regstudio.gui.studies.board import GridPlace
from regstudio.gui.studies.card import ChartCard
from regstudio.gui.studies.job import Job, StudyOutput
from regstudio.gui.studies.page import StudyPage, page_settings
from regstudio.gui.studies.settings import Notched, OneOf, Switch, Typed
from regstudio.gui.studies.validation_job import Findings, ValidationJob, output_of
from regstudio.gui.widgets.basic import button, column, row
from regstudio.project.dataset import Dataset
from regstudio.project.fit_edits import with_engine
from regstudio.project.saved_fit_edits import stopped_at
from regstudio.studies.complexity import Complexity, complexities_of
from regstudio.studies.simulation.bias_variance import can_repeat
from regstudio.studies.splits import Division

PERCENT = 25
"""The default percentage of rows that are set aside for testing."""
FOLDS = 5
CARDS = {
    "fit": "The fit, with the test rows",
    "repeats": "Repeated data sets",
    "degrees": "Error by complexity",
    "steps": "Loss by step",
    "confusion": "The classes of the test rows",
}
SOURCES = {"split": "Rows set aside", "folds": "Folds", "file": "A test file"}
SETTINGS = {
    "source": OneOf("Test on", "split", values=SOURCES),
    "share": Typed("Test rows (%)", hint=str(PERCENT)),
    "folds": Typed("Folds", hint=str(FOLDS)),
    "seed": Typed("Seed", hint="0"),
    "vary": OneOf("Vary", tip="What the slider changes."),
    "repeat": Switch(
        "Repeat the experiment",
        tip="Take this fit as the truth, and fit the slider's model to data sets drawn from it.",
    ),
    "complexity": Notched("Complexity", reruns=False, hint="this model"),
    **page_settings(CARDS),
}


class ValidatePage(StudyPage):
    """A page that compares the error on the fitted rows with that on test rows."""

    key = "split"
    purpose = (
        "The test rows are never fitted. Where the training error falls and the test error rises, "
        "the model is learning the noise."
    )
    card_titles = CARDS
    settings = SETTINGS

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._complexity: Complexity | None = None
        self._request: object = None
        """The request whose complexity the slider varies."""
        ask = self._document.action_requested.emit
        self.file_button = button("Choose a test file…", partial(ask, "test_file"))
        self.remove_button = button("Remove the test file", partial(ask, "remove_test_file"))
        self.descent_button = button("Watch a descent", self._descend)
        self.controls["source"].add_below(column(self.file_button, self.remove_button, spacing=4))
        self.buttons.addWidget(self.descent_button)
        self.adopt_button = button("Adopt", self._adopt, "primary")
        self.step_button = button("Take the best step", self._take_the_best_step, "primary")
        slider = row(self.controls["complexity"], self.adopt_button)
        slider.setStretch(0, 1)
        self.cards["degrees"].add_below(slider)
        self.cards["steps"].add_below(row(None, self.step_button))
        card = self.cards["degrees"]
        assert isinstance(card, ChartCard)
        card.view.pointer.dragged.connect(self._slide_to)
        for key in ("folds", "vary", "repeat"):  # until there is a fit to which they apply
            self.values.adapt(key, applies=False)
        self._show_buttons()
        self._document.began.connect(self._forget_the_request)

    def job_for(self, fit: Fit) -> Job:
        """Return the job that validates the whole result, of which the fit may be one group."""
        dataset = self._document.dataset
        assert dataset and self._results.plotted
        result = self._results.plotted.result
        self._offer_complexities(dataset, result)
        self.values.adapt("source", default="file" if dataset.test else "split")
        source = self.values["source"]
        self.values.adapt("share", applies=source == "split")
        self.values.adapt("folds", applies=source == "folds")
        is_repeatable = bool(self._complexity) and can_repeat(fit)
        repeats = is_repeatable and self.values.is_on("repeat")
        self.values.adapt("repeat", applies=is_repeatable)
        self.values.adapt("seed", applies=repeats or source != "file")
        seed = self.values.whole_number("seed", least=0) or 0
        divide = self._division(source, dataset, result, seed)
        group = self._results.view.group
        return ValidationJob(
            dataset, result, group, divide, self._complexity, seed, repeats
        ).outputs

    def display(self, output: StudyOutput) -> None:
        """Show an output's findings at the complexity that the slider has."""
        if output.result:
            output = output_of(output.result, self._chosen)
        super().display(output)
        self._show_buttons()

    def redisplay(self) -> None:
        """Follow the slider."""
        super().redisplay()
        if self.output.result:
            self.display(self.output)

    def grid_places(self, count: int) -> list[GridPlace]:
        """Of three cards, give the first a column to itself."""
        if count == 3:
            return [(0, 0, 2, 1), (0, 1, 1, 1), (1, 1, 1, 1)]
        return super().grid_places(count)

    def _division(
        self, source: str, dataset: Dataset, result: FitResult, seed: int
    ) -> Callable[[], Division]:
        if source == "file":
            if dataset.test is None:
                raise InputError("Choose a test file with the same columns as this table.")
            return partial(Division.by_file, result, dataset.test.table)
        if source == "folds":
            folds = self.values.whole_number("folds", least=2) or FOLDS
            return partial(Division.by_folds, result, folds, seed)
        percent = self.values.number("share")
        share = (PERCENT if percent is None else percent) / 100
        return partial(Division.by_share, result, share, seed)

    # The slider

    def _offer_complexities(self, dataset: Dataset, result: FitResult) -> None:
        offered = complexities_of(result)
        titles = {key: one.title for key, one in offered.items()}
        first = next(iter(offered), "")
        self.values.adapt("vary", values=titles, default=first, applies=len(offered) > 1)
        self._complexity = complexity = offered.get(self.values["vary"])
        values = complexity.options if complexity else {}
        labels = {repr(value): complexity.name_of(value) for value in values if complexity}
        own = repr(float(complexity.own)) if complexity and complexity.own is not None else ""
        self.values.adapt("complexity", values=labels, default=own)
        request = dataset.spec, self.values["vary"]
        if self._request not in (None, request):
            self.values["complexity"] = ""
        self._request = request

    def _forget_the_request(self) -> None:
        """Leave the slider where the view of a dataset that was just opened has it."""
        self._request = None

    @property
    def _chosen(self) -> float | None:
        """The complexity on the slider, or None while that is the model's own."""
        text = self.values["complexity"]
        return None if text == self.values.described["complexity"].default else float(text)

    def _slide_to(self, drag: Drag) -> None:
        """Move the slider to the complexity that is nearest to a click on the chart."""
        if complexity := self._complexity:

            def distance(value: float) -> float:
                gap = abs(value - drag.x)
                return gap / (value + drag.x) if complexity.is_log else gap

            self.values["complexity"] = repr(min(complexity.options, key=distance))

    # The buttons

    def _show_buttons(self) -> None:
        dataset = self._document.dataset
        findings: Findings | None = self.output.result
        chosen = self._chosen if findings else None
        self.remove_button.setVisible(bool(dataset and dataset.test))
        self.descent_button.setVisible(bool(dataset and engine_of(dataset.spec) is not DESCENT))
        self.adopt_button.setEnabled(bool(findings and chosen in findings.others))
        _offer_step(self.step_button, findings)

    def _adopt(self) -> None:
        if self._complexity and (chosen := self._chosen) is not None:
            label = f"Adopt {self._complexity.name_of(chosen)}"
            self._document.set_options(label, **self._complexity.options[chosen])

    def _take_the_best_step(self) -> None:
        if findings := self.output.result:
            self._document.edit("Take the best step", partial(stopped_at, step=findings.best_step))

    def _descend(self) -> None:
        if self.values["source"] == "folds":  # a descent is watched on one division of the rows
            self.values["source"] = ""
        self._document.edit("Watch a descent", partial(with_engine, engine=DESCENT))


def _offer_step(step_button: QPushButton, findings: Findings | None) -> None:
    """Name the best step on its button, which has nothing to do if that is the run's last."""
    step = findings.best_step if findings else None
    is_earlier = findings and step is not None and step < findings.own.series.plot_data.fit.steps
    step_button.setText(f"Stop at step {step:,}" if is_earlier else "The last step is the best")
    step_button.setEnabled(bool(is_earlier))
