"""The study that draws many data sets from known parameters, and refits them as one watches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox

from regstudio.charts.chart import ChartAnimation, still
from regstudio.charts.simulation_plots import cloud_chart, fan_chart, histogram_chart, sweep_chart
from regstudio.export.simulation import findings_sheet, tally_text
from regstudio.feedback.digits import short
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.resolve.model import derivable_names
from regstudio.gui.state.context import Context
from regstudio.gui.studies.page import Job, StudyOutput, StudyPage, paced
from regstudio.gui.widgets.basic import Picker, button, column, form, label, refill
from regstudio.gui.widgets.fields import NumberField, ReadNumber
from regstudio.project.opening import project_of
from regstudio.studies.simulation.plan import SHAPES, SimulationPlan
from regstudio.studies.simulation.process import DataGeneratingProcess
from regstudio.studies.simulation.refits import SweepPoint, Tally, sweep, tallies

FAN = "Fitted curves"
HISTOGRAM = "One estimate"
CLOUD = "Two estimates"
SWEEP = "Sweep"
MAX_FIELDS = 12
"""The most parameters that get a field for their true value."""


class SimulationPage(StudyPage):
    """A page that shows how the estimates vary over simulated repeats of the experiment."""

    title = "Simulation"
    purpose = "Take this fit, or values that you type, as the truth, and repeat the experiment."

    def __init__(self, context: Context) -> None:
        super().__init__(context, (HISTOGRAM, CLOUD, FAN, SWEEP))
        self.truth: dict[str, NumberField] = {}
        self.rows = NumberField("", self._typed)
        self.noise_sd = NumberField("", self._typed)
        self.draws = NumberField("", self._typed)
        self.draws.setPlaceholderText(str(SimulationPlan.draws))
        self.shape = Picker("", {name: shape.title for name, shape in SHAPES.items()})
        self.first = Picker("")
        self.second = Picker("")
        self.sweeps = QCheckBox("Sweep σ² and N")
        self._truth_form = form({})
        self._shown = form({"Show": self.first, "Against": self.second})
        self._form = form(
            {
                "Rows, N": self.rows,
                "Noise σ": self.noise_sd,
                "Shape": self.shape,
                "Data sets": self.draws,
            }
        )
        self._openings = 0
        self.open_button = button("Open one as a table", self._open_one)
        parts = (self._truth_form, self._form, self._shown, self.sweeps, self.open_button)
        self.lay_out(column(label("True values", "heading"), *parts, spacing=8), 140)
        for signal in (self.shape.picked, self.sweeps.clicked):
            signal.connect(self.restart)
        for picker in (self.first, self.second):
            picker.picked.connect(self._redraw)
        self._places = [0, 0]
        """The indices of the two estimates on show.

        The job reads this list, which is changed in place, so that a change needs no new draws.
        """

    def job_for(self, fit: Fit) -> Job:
        """Return the job that simulates from the fit, with any typed values in place of its own."""
        names = derivable_names(fit.frame, fit.spec)
        is_gaussian = fit.family.reduces_to_squares
        typed = [name for name in names if name not in fit.spec.fix][:MAX_FIELDS]
        if typed != list(self.truth):
            self.truth = {name: NumberField("", self._typed) for name in typed}
            refill(self._truth_form, self.truth)
        for part in (self.noise_sd, self.shape):
            self._form.setRowVisible(part, is_gaussian)
        numbers = {name: field.number() for name, field in self.truth.items()}
        truth = {name: value for name, value in numbers.items() if value is not None}
        plan = SimulationPlan(
            truth, _whole(self.rows), draws=_whole(self.draws) or SimulationPlan.draws
        )
        if is_gaussian:
            plan = replace(plan, noise_sd=self.noise_sd.number(), noise=self.shape.value)
        process = DataGeneratingProcess(fit, plan)
        self._describe(process)
        return partial(_outputs, process, self.sweeps.isChecked(), self._places)

    def display(self, output: StudyOutput) -> None:
        """Show an output, and enable the button that opens a data set once there is a result."""
        super().display(output)
        self.open_button.setEnabled(output.result is not None)

    def _describe(self, process: DataGeneratingProcess) -> None:
        """Show the simulation's defaults as placeholders, and offer its estimates to plot."""
        for name, field in self.truth.items():
            field.setPlaceholderText(short(process.fit.path[-1, process.names.index(name)], 5))
        self.rows.setPlaceholderText(str(process.rows))
        self.noise_sd.setPlaceholderText(short(process.noise_sd, 4))
        tracked = [process.names[index] for index in process.tracked]
        # By default the last estimate is shown, against the one before it if there is one.
        defaults = {self.first: tracked[-1], self.second: tracked[-2:][0]}
        for picker, default in defaults.items():
            chosen = picker.value if picker.value in tracked else default
            picker.offer({name: name for name in tracked}, chosen)
        self._shown.setRowVisible(self.second, len(tracked) > 1)
        self._places[:] = self.first.currentIndex(), self.second.currentIndex()

    def _typed(self, read: ReadNumber) -> None:
        self.restart()

    def _redraw(self) -> None:
        self._places[:] = self.first.currentIndex(), self.second.currentIndex()
        if self.output.result:
            tally, points = self.output.result
            self.display(_output(tally, points, self._places))

    def _open_one(self) -> None:
        """Draw a new data set, and open it as a project."""
        tally, _ = self.output.result
        process = tally.process
        self._openings += 1
        generator = np.random.default_rng([process.spec.seed, 0, self._openings])
        (y,) = process.draw(1, generator)
        project = project_of(*process.document_of(y))
        close_study = partial(self._document.show_study, "")
        self._document.start(project, close_study)


def _whole(field: NumberField) -> int | None:
    """Return a field's positive whole number, or None if the field is empty."""
    number = field.number()
    if number is None:
        return None
    if not (number.is_integer() and number > 0):
        raise InputError(f"{field.accessibleName()} needs a whole number above 0.")
    return int(number)


def _outputs(
    process: DataGeneratingProcess, sweeps: bool, places: list[int], progress: Progress
) -> Iterator[StudyOutput]:
    """Yield an output as the refits accumulate, and then one for each point of any sweep."""
    for tally in paced(tallies(process, progress)):
        yield _output(tally, (), places)
    if not sweeps:
        return
    points: tuple[SweepPoint, ...] = ()
    for point in sweep(process, progress):
        points += (point,)
        yield _output(tally, points, places)


@np.errstate(all="ignore")
def _output(tally: Tally, points: Sequence[SweepPoint], places: list[int]) -> StudyOutput:
    """Return the charts and the table of the refits so far, for the two chosen estimates."""
    first, second = (min(place, len(tally.process.tracked) - 1) for place in places)
    charts = {FAN: fan_chart(tally), HISTOGRAM: histogram_chart(tally, first)}
    if first != second:
        charts[CLOUD] = cloud_chart(tally, second, first)
    if points:
        charts[SWEEP] = sweep_chart(tally.process, points, first)
    animations: dict[str, ChartAnimation] = {title: still(chart) for title, chart in charts.items()}
    return StudyOutput(animations, findings_sheet(tally), tally_text(tally), (tally, points))
