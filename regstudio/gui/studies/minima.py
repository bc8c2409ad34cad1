"""The study that descends from many starts, and shows the minima that the descents reach."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QModelIndex

from regstudio.charts.chart import Chart, still
from regstudio.charts.loss_contours import chosen_surface
from regstudio.charts.options import Choices
from regstudio.charts.registry import PlotSeries, default_plots, prepare
from regstudio.charts.run_plots import basin_backdrop, basin_chart, basin_fits
from regstudio.export.runs import minima_sheet, minima_text
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.request.engines import WATCHABLE
from regstudio.gui.state.context import Context
from regstudio.gui.studies.axes import AxesPicker
from regstudio.gui.studies.page import Job, StudyOutput, StudyPage, paced
from regstudio.gui.widgets.basic import Picker, column, form
from regstudio.studies.minima import DESCENT_STEPS, Minima, find_minima

BASINS = "Where each descent goes"
FITS = "The fit at each minimum"
COUNTS = ("15", "40", "100", "300")
"""The numbers of starts that can be chosen."""


class MinimaPage(StudyPage):
    """A page that shows where descents from many starts end. Clicking a minimum adopts it."""

    title = "Many starts"
    purpose = (
        "A descent finds only the minimum below its start. Each one here takes up to "
        f"{DESCENT_STEPS} steps, and the automatic method then finishes it."
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context, (BASINS, FITS))
        self.count = Picker("", {n: n for n in COUNTS})
        self.method = Picker("", WATCHABLE)
        self.count.show_value(COUNTS[1])
        self.axes = AxesPicker()
        self.lay_out(column(form({"Starts": self.count, "By": self.method}), self.axes), 190)
        for picked in (self.count.picked, self.method.picked, self.axes.picked):
            picked.connect(self.restart)
        self.table.clicked.connect(self._adopt)

    def job_for(self, fit: Fit) -> Job:
        """Return the job that descends from the chosen number of starts by the chosen method."""
        chosen = self.axes.choices_for(fit)
        return partial(_outputs, fit, self.method.value, int(self.count.value), chosen)

    def _adopt(self, index: QModelIndex) -> None:
        """Return to the plots, and start the fit at the minimum in the clicked row."""
        if found := self.output.result:
            end = found.basins[index.row()][0].end
            self._document.show_study("")
            self._document.set_options("Adopt a minimum", start=end.start_at(end.path[-1]))


def _outputs(
    fit: Fit, method: str, count: int, chosen: Choices, progress: Progress
) -> Iterator[StudyOutput]:
    """Yield the charts and the table of minima as the descents finish.

    The surface is framed by the first few descents, and at the end again by all of them.
    """
    surface = chosen_surface(fit, chosen)
    found = Minima()
    plot = prepare(default_plots(fit)[0], PlotSeries.of_one(fit), {}).animation

    def output_over(backdrop: Chart) -> StudyOutput:
        animations = {BASINS: still(basin_chart(surface, backdrop, found))}
        if plot and plot.preview_layers:
            previews = [plot.preview_layers(basin[0].path[-1]) for basin in found.basins]
            animations[FITS] = still(basin_fits(plot(fit.trace.last), previews))
        return StudyOutput(animations, minima_sheet(found), minima_text(found), found)

    backdrop = None
    for found in paced(find_minima(fit, method, count, progress)):
        if found.basins:
            backdrop = backdrop or basin_backdrop(surface, found, progress.nested())
            yield output_over(backdrop)
    if not found.basins and not found.lost:
        raise InputError("The model is undefined at every start that was tried.")
    yield output_over(basin_backdrop(surface, found, progress))
