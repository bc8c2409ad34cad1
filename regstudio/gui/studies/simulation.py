"""Many data sets from a known truth, refitted as one watches."""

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
from regstudio.gui.state.context import Context
from regstudio.gui.studies.page import Job, StudyOutput, StudyPage, paced
from regstudio.gui.widgets.basic import Picker, button, column, form, label, refill
from regstudio.gui.widgets.fields import NumberField, ReadNumber
from regstudio.project.opening import project_of
from regstudio.studies.simulation.plan import SHAPES, Plan
from regstudio.studies.simulation.refits import SweepPoint, Tally, sweep, tallies
from regstudio.studies.simulation.world import World

FAN, HISTOGRAM, CLOUD, SWEEP = "Fitted curves", "One estimate", "Two estimates", "Sweep"
MAX_FIELDS = 12


class SimulationPage(StudyPage):
    title = "Simulation"
    purpose = "Take this fit, or values that you type, as the truth, and repeat the experiment."

    def __init__(self, context: Context) -> None:
        super().__init__(context, (HISTOGRAM, CLOUD, FAN, SWEEP))
        self.truth: dict[str, NumberField] = {}
        self.rows, self.noise_sd, self.draws = (NumberField("", self._typed) for _ in range(3))
        self.draws.setPlaceholderText(str(Plan.draws))
        self.shape = Picker("", {name: shape.title for name, shape in SHAPES.items()})
        self.first, self.second, self.sweeps = Picker(""), Picker(""), QCheckBox("Sweep σ² and N")
        self._truth_form, self._shown = form({}), form({"Show": self.first, "Against": self.second})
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
        """Of the two estimates on show. The job reads it, so that a change needs no new draws."""

    def job_for(self, fit: Fit) -> Job:
        names, is_gaussian = fit.problem.misfit.names, fit.spec.is_gaussian
        typed = [name for name in names if name not in fit.spec.fix][:MAX_FIELDS]
        if typed != list(self.truth):
            self.truth = {name: NumberField("", self._typed) for name in typed}
            refill(self._truth_form, self.truth)
        for part in (self.noise_sd, self.shape):
            self._form.setRowVisible(part, is_gaussian)
        truth = {n: value for n, f in self.truth.items() if (value := f.number()) is not None}
        plan = Plan(truth, _whole(self.rows), draws=_whole(self.draws) or Plan.draws)
        if is_gaussian:
            plan = replace(plan, noise_sd=self.noise_sd.number(), noise=self.shape.value)
        world = World(fit, plan)
        self._describe(world)
        return partial(_outputs, world, self.sweeps.isChecked(), self._places)

    def display(self, output: StudyOutput) -> None:
        super().display(output)
        self.open_button.setEnabled(output.result is not None)

    def _describe(self, world: World) -> None:
        for name, field in self.truth.items():
            field.setPlaceholderText(short(world.fit.path[-1, world.names.index(name)], 5))
        self.rows.setPlaceholderText(str(world.rows))
        self.noise_sd.setPlaceholderText(short(world.noise_sd, 4))
        tracked = [world.names[index] for index in world.tracked]
        for picker, usual in ((self.first, tracked[-1]), (self.second, tracked[-2:][0])):
            picker.offer(
                {n: n for n in tracked}, picker.value if picker.value in tracked else usual
            )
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
        world, self._openings = self.output.result[0].world, self._openings + 1
        (y,) = world.draw(1, np.random.default_rng([world.spec.seed, 0, self._openings]))
        project, leave = project_of(*world.document_of(y)), partial(self._document.show_study, "")
        self._document.start(project, leave)


def _whole(field: NumberField) -> int | None:
    if (number := field.number()) is not None and not (number.is_integer() and number > 0):
        raise InputError(f"{field.accessibleName()} needs a whole number above 0.")
    return None if number is None else int(number)


def _outputs(
    world: World, sweeps: bool, places: list[int], progress: Progress
) -> Iterator[StudyOutput]:
    for tally in paced(tallies(world, progress)):
        yield _output(tally, (), places)
    points: tuple[SweepPoint, ...] = ()
    for point in sweep(world, progress) if sweeps else ():
        points += (point,)
        yield _output(tally, points, places)


@np.errstate(all="ignore")
def _output(tally: Tally, points: Sequence[SweepPoint], places: list[int]) -> StudyOutput:
    first, second = (min(place, len(tally.world.tracked) - 1) for place in places)
    charts = {FAN: fan_chart(tally), HISTOGRAM: histogram_chart(tally, first)}
    if first != second:
        charts[CLOUD] = cloud_chart(tally, second, first)
    if points:
        charts[SWEEP] = sweep_chart(tally.world, points, first)
    animations: dict[str, ChartAnimation] = {title: still(chart) for title, chart in charts.items()}
    return StudyOutput(animations, findings_sheet(tally), tally_text(tally), (tally, points))
