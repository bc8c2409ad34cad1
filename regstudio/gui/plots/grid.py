"""The four panes, and what they show: a fit's plots, the last ones dimmed, or the data."""

from itertools import islice, zip_longest

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from regstudio.charts.data_plots import data_charts
from regstudio.compute.quiet import quietly
from regstudio.gui.plots.pane import Pane
from regstudio.gui.state.context import Context
from regstudio.project.overview import columns_to_plot

SIDE = 2
"""The number of panes along each side of the grid."""
ROW_SHARES = (11, 9, 0)
"""The heights of the two rows of panes and of the table. The fit and the surface get the most."""
SHARES_WITH_TABLE = (9, 0, 11)
STALE_MILLISECONDS = 100
"""How long outdated plots stay as they are, so that an edit with a quick fit does not flicker."""
AWAITING_FIT = "Out of date · fitting…"


class PlotGrid(QWidget):
    """The square grid of plot panes. While one is maximized, the others are hidden.

    While a fit is awaited, the panes keep the last plots of the same table, dimmed. If there are
    none, or the fit fails, they show the data.
    """

    def __init__(self, context: Context, table: QWidget) -> None:
        """Create the panes, and a place for a table that can be shown instead of the second row."""
        super().__init__()
        self._table = table
        self._shows_table = False
        self._count = SIDE * SIDE
        self._maximized: Pane | None = None
        self._document = context.document
        self._results = context.results
        self._shows_a_fit = False
        self._stale_timer = QTimer(self, singleShot=True, interval=STALE_MILLISECONDS)
        # Opening a table is much work for the window, so its plots come in a turn of their own.
        self._data_timer = QTimer(self, singleShot=True, interval=0)
        self.panes = [Pane(context, index) for index in range(SIDE * SIDE)]
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(4, 4, 4, 4)
        self._grid.setSpacing(4)
        for index, pane in enumerate(self.panes):
            pane.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            pane.setMinimumSize(180, 140)
            pane.maximize_toggled.connect(self._show_only)
            pane.footer.defer_to([earlier.footer for earlier in self.panes[:index]])
            self._grid.addWidget(pane, *divmod(index, SIDE))
        table.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._grid.addWidget(table, SIDE, 0, 1, SIDE)
        self._arrange()
        self._results.drawing_changed.connect(self._refresh)
        self._document.began.connect(self._data_timer.start)
        self._document.began.connect(self._restore)
        self._data_timer.timeout.connect(self._show_data)
        self._stale_timer.timeout.connect(self._dim)

    def show_table(self, wanted: bool) -> None:
        """Show the table below the first row of panes, or else the second row."""
        if wanted != self._shows_table:
            self._shows_table = wanted
            self._restore()

    def show_first(self, count: int) -> None:
        """Show only the first so many panes."""
        if count != self._count:
            self._count = count
            self._restore()

    def _restore(self) -> None:
        """Arrange the panes with none maximized."""
        if self._maximized:
            self._maximized.maximize_button.setChecked(False)
        self._arrange()

    def _refresh(self) -> None:
        if drawing := self._results.drawing:
            self._stale_timer.stop()
            self._shows_a_fit = True
            for pane in self.panes:
                pane.show_drawing(drawing)
            return
        for pane in self.panes:
            pane.freeze()
        if not (self._results.pending and self._shows_a_fit):
            self._data_timer.start()
        elif not self._stale_timer.isActive():
            self._stale_timer.start()

    def _dim(self) -> None:
        for pane in self.panes:
            pane.dim(AWAITING_FIT)

    @quietly
    def _show_data(self) -> None:
        dataset = self._document.dataset
        if dataset is None or self._results.drawing:
            return
        self._stale_timer.stop()
        self._shows_a_fit = False
        count = len(self.panes)
        charts = islice(data_charts(columns_to_plot(dataset, count), dataset.excluded), count)
        for pane, chart in zip_longest(self.panes, charts):
            pane.show_data(chart)
        if self._document.is_stale:
            self._dim()

    def _show_only(self, maximized: Pane | None) -> None:
        self._maximized = maximized
        self._arrange()

    def _arrange(self) -> None:
        shown = self.panes[:SIDE] if self._shows_table else self.panes[: self._count]
        if self._maximized:
            shown = [self._maximized]
        for pane in self.panes:
            pane.setVisible(pane in shown)
        self._table.setVisible(self._shows_table and not self._maximized)
        # A row with a share would stay open even if it were empty.
        shares = SHARES_WITH_TABLE if self._shows_table else ROW_SHARES
        has_one_row = self._maximized or (len(shown) <= SIDE and not self._shows_table)
        for place, share in enumerate(shares):
            self._grid.setRowStretch(place, 0 if has_one_row else share)
