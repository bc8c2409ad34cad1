"""The study that descends from many starts, and shows the minima that the descents reach."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex

from regstudio.charts.chart import still
from regstudio.charts.loss_contours import chosen_surface
from regstudio.charts.options import Choices
from regstudio.charts.registry import PlotSeries, default_plots, prepare
from regstudio.charts.run_plots import Backdrop, basin_fits, basin_paths
from regstudio.export.runs import minima_sheet, minima_text
from regstudio.feedback.digits import short
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.request.engines import WATCHABLE
from regstudio.gui.state.context import Context
from regstudio.gui.studies.axes import AxesPicker
from regstudio.gui.studies.page import Job, StudyOutput, StudyPage, paced
from regstudio.gui.widgets.basic import Picker, column, form
from regstudio.studies.minima import DESCENT_STEPS, FINISHING_STEPS, descent_spec, find_minima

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
    """Yield the charts as the descents go on, and the table of minima as they are found."""
    backdrop = Backdrop(chosen_surface(fit.with_minimum, chosen))
    plot = prepare(default_plots(fit)[0], PlotSeries.of_one(fit), {}).animation
    rate = descent_spec(fit, method).learning_rate
    at_rate = f" The descents are at your rate, α = {short(rate, 3)}." if rate else ""
    for found in paced(find_minima(fit, method, count, progress)):
        animations = {BASINS: basin_paths(backdrop, found, progress)}
        if plot and plot.preview_layers:
            previews = [plot.preview_layers(basin[0].path[-1]) for basin in found.basins]
            animations[FITS] = still(basin_fits(plot(fit.trace.last), previews))
        steps = np.arange(max(map(len, found.paths)))
        limit = DESCENT_STEPS + FINISHING_STEPS if found.unsorted else None
        message = minima_text(found) + at_rate
        yield StudyOutput(animations, minima_sheet(found), message, found, steps, limit)
