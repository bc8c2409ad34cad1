"""One plot with its controls."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QStackedWidget

from regstudio.charts.chart import Chart, still
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import OFF, ON
from regstudio.charts.prepared import PreparedPlot
from regstudio.charts.registry import OF_ALL_STEPS, plots_for
from regstudio.figures.spec import AxisSpec
from regstudio.gui.plots.explorer import Explorer
from regstudio.gui.plots.footer import Footer
from regstudio.gui.plots.header_options import HeaderOptions
from regstudio.gui.plots.point_mover import PointMover
from regstudio.gui.plots.pointer import Drag
from regstudio.gui.plots.rasterizer import Rasterizer
from regstudio.gui.plots.selector import RowSelector
from regstudio.gui.plots.view import ChartView
from regstudio.gui.state.context import Context
from regstudio.gui.state.drawing import Drawing
from regstudio.gui.widgets.basic import (
    IconButton,
    MaximizeButton,
    add_choice,
    column,
    label,
    popup_menu,
    row,
)
from regstudio.gui.widgets.picker import Picker

REFINE_DELAY_MILLISECONDS = 30
"""The delay between a plot's first picture and the start of the work that refines it."""
TRIAL_REFINE_DELAY_MILLISECONDS = 250
"""The same for a trial, which is worth refining only once the pointer rests."""
DATA = "data"
"""The key of a plot of the data alone."""


class Pane(QFrame):
    """One cell of the plot grid: a chart, with its picker, options, legend and mouse actions."""

    maximize_toggled = Signal(object)
    """Emitted with the pane when it is maximized, and with None when it is restored."""

    def __init__(self, context: Context, index: int) -> None:
        super().__init__()
        self._document = context.document
        self._results = context.results
        self._appearance = context.appearance
        self._index = index
        self._prepared: PreparedPlot | None = None
        self._showed_a_trial = False
        """Whether the last plot was a trial's, after which the zoom stays as it is."""
        self._refine_timer = QTimer(self, singleShot=True)
        self.view = ChartView(context.appearance)
        self._explorer = Explorer(context, self.view)
        self._selector = RowSelector(context, self.view)
        self.mover = PointMover(context, self.view)
        self.rasterizer = Rasterizer(self._document.alerts, self.view)
        self.plot_picker = Picker("Plot", role="title")
        self.options_button = IconButton(context.appearance, "tune-variant", "Plot options")
        self.figure_button = IconButton(context.appearance, "image-outline", "Export as a figure")
        self.maximize_button = MaximizeButton(context.appearance)
        self.placeholder = label(role="muted", wrap=True)
        self.footer = Footer(context.appearance)
        self.header_options = HeaderOptions()
        self._pages = QStackedWidget()
        self.view.setAccessibleName("Plot")
        self._lay_out()
        self._connect()

    def hasHeightForWidth(self) -> bool:
        return False  # or a wrapped caption would make the grid's rows uneven

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def show_drawing(self, drawing: Drawing) -> None:
        """Show this pane's plot of a fit."""
        prepared = drawing.prepared_plots[self._index]
        is_trial = self._results.showing_trial
        self.figure_button.setEnabled(self._results.plotted is not None and not is_trial)
        if prepared is self._prepared:
            return
        if is_trial and prepared.animation is None and self._pages.currentWidget() is self.view:
            self.freeze()
            self.dim("Not redrawn for a trial")
            return
        if not is_trial:
            titles = {key: plot.title for key, plot in plots_for(drawing.fit).items()}
            self.plot_picker.offer(titles)
        self._show_prepared(prepared, drawing.follows_on or self._showed_a_trial)
        self._showed_a_trial = is_trial
        delay = TRIAL_REFINE_DELAY_MILLISECONDS if is_trial else REFINE_DELAY_MILLISECONDS
        self._refine_timer.start(delay)

    def show_data(self, chart: Chart | None) -> None:
        """Show a chart of the data alone, or with None say that there is no more to plot."""
        animation = InteractiveChart(still(chart)) if chart else None
        self.figure_button.setEnabled(False)
        self.plot_picker.offer({DATA: "Data"})
        self._show_prepared(PreparedPlot(DATA, [], {}, animation, "Nothing to plot"))

    def freeze(self) -> None:
        """Keep the picture as it is, and let it answer nothing, since it is out of date."""
        self._prepared = None
        self.figure_button.setEnabled(False)
        self._explorer.explore(None)
        self._selector.follow(None)
        self.mover.follow(None)
        self.rasterizer.follow((), keeps_image=True)

    def dim(self, reason: str) -> None:
        """Fade the picture, and say why."""
        self.view.dim(reason)

    def _lay_out(self) -> None:
        self.setProperty("role", "card")
        self.plot_picker.hide()
        self.plot_picker.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.options_button.setMenu(QMenu(self))
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages.addWidget(self.placeholder)
        self._pages.addWidget(self.view)
        buttons = (self.options_button, self.figure_button, self.maximize_button)
        header = row(self.plot_picker, self.header_options, *buttons, spacing=0)
        header.setStretch(1, 1)
        self.setLayout(column(header, self._pages, self.footer, margin=2, spacing=0))

    def _connect(self) -> None:
        self._results.playback.moved.connect(self._draw_if_visible)
        self._results.playback.grown.connect(self._draw_new_steps)
        self._appearance.changed.connect(self._draw)
        self._refine_timer.timeout.connect(self._start_refining)
        self.plot_picker.picked.connect(partial(self._results.choose_plot, self._index))
        self.header_options.chosen.connect(self._choose)
        self.options_button.menu().aboutToShow.connect(self._offer_options)
        self.maximize_button.toggled.connect(self._maximize)
        self.figure_button.clicked.connect(self._export)
        self.view.pointer.dragged.connect(self._drag_option)
        self._explorer.changed.connect(self._draw)
        self.rasterizer.changed.connect(self._draw_density)
        self.view.reframed.connect(self._draw_density)
        self.view.pointer.menu_requested.connect(self._show_menu)

    def _show_prepared(self, prepared: PreparedPlot, follows_on: bool = False) -> None:
        """Show a plot. One that follows on from the same plot keeps its zoom and density image."""
        follows_on = follows_on and prepared.plot == self.plot_picker.value
        self._prepared = prepared
        self.plot_picker.show_value(prepared.plot)
        self.plot_picker.setEnabled(prepared.plot != DATA)
        self.plot_picker.show()
        self.view.setAccessibleName(self.plot_picker.currentText())
        self.view.dim("")
        prominent = [option for option in prepared.options if option.prominent]
        self.header_options.offer(prominent, prepared.chosen)
        if any(option.dragged for option in prepared.options):
            self.view.pointer.grab_drags(Qt.CursorShape.SplitHCursor, "Drag to move the threshold")
        else:
            self.view.pointer.grab_drags(None)
        self._explorer.explore(prepared.animation)
        self._selector.follow(prepared)
        self.mover.follow(prepared.animation)
        self.rasterizer.follow((), keeps_image=follows_on)
        if prepared.animation is None:
            self.placeholder.setText(prepared.unavailable_reason)
            self.footer.hide()
            self._pages.setCurrentWidget(self.placeholder)
            return
        self._pages.setCurrentWidget(self.view)
        if not follows_on:
            self.view.reset_zoom()
        self._draw()

    def _choose(self, key: str, value: str) -> None:
        if self._prepared:
            self._results.choose(self._index, self._prepared.plot, key, value)

    def _start_refining(self) -> None:
        """Start on the density image and the refinements, once the first picture is shown."""
        if self._prepared and self._prepared.animation:
            self.rasterizer.follow(self._prepared.animation.density_sources, keeps_image=True)
            self._draw_density()
            self._explorer.start_refining()

    def _draw_if_visible(self) -> None:
        if self.isVisible():
            self._draw()

    def _draw_new_steps(self) -> None:
        """Draw the steps that a run has added, unless playback's next frame will do so."""
        shows_steps_ahead = self._prepared and self._prepared.plot in OF_ALL_STEPS
        if shows_steps_ahead and not self._results.playback.playing:
            self._draw_if_visible()

    def _draw(self) -> None:
        position = self._results.position
        if chart := self._explorer.chart_at(position):
            chart = self.mover.annotated(self.rasterizer.completed(chart, position))
            self.view.show_chart(chart)
            self.footer.describe(chart, self._explorer.reading)

    def _draw_density(self) -> None:
        """Draw a plot with a density image again, unless playback's next frame will do so."""
        animation = self._prepared.animation if self._prepared else None
        if animation and animation.density_sources and not self._results.playback.playing:
            self._draw()

    def _offer_options(self) -> None:
        menu = self.options_button.menu()
        menu.clear()
        if self._prepared:
            self._add_options(menu, self._prepared)
        menu.addSeparator()
        add_choice(menu, "Reset the zoom", self.view.reset_zoom)

    def _add_options(self, menu: QMenu, prepared: PreparedPlot) -> None:
        """Add the plot's options to a menu, except those set in the header or by dragging."""
        for option in prepared.options:
            if option.dragged:
                continue
            choose = partial(self._results.choose, self._index, prepared.plot, option.key)
            chosen = prepared.chosen[option.key]
            if not option.values:
                is_on = chosen == ON
                add_choice(menu, option.label, partial(choose, OFF if is_on else ON), is_on)
            elif not option.prominent and len(option.values) > 1:
                submenu = menu.addMenu(option.label)
                for value, text in option.values.items():
                    add_choice(submenu, text, partial(choose, value), value == chosen)

    def _export(self) -> None:
        """Ask for a figure of the plot with its zoom, or in mid-run of the chart as it is shown."""
        panel = self._results.panel_of_pane(self._index)
        chart = self.view.framed
        if not (panel and self._prepared and self._prepared.animation and chart):
            return
        if chart is not self.view.chart:
            x, y = (AxisSpec(min=low, max=high) for low, high in chart.box)
            panel = replace(panel, x=x, y=y)
        self._document.figure_requested.emit(panel if self._results.playback.at_end else chart)

    def _maximize(self, maximized: bool) -> None:
        self.maximize_toggled.emit(self if maximized else None)

    def _drag_option(self, drag: Drag) -> None:
        for option in self._prepared.options if self._prepared else ():
            if option.dragged:
                self._choose(option.key, f"{drag.x:.2f}")

    def _show_menu(self, row: int | None, place: QPoint) -> None:
        menu = popup_menu(self)
        self._selector.offer_exclusion(menu, row)
        add_choice(menu, "Reset the zoom", self.view.reset_zoom)
        if self.figure_button.isEnabled():
            add_choice(menu, "Export as a figure…", self._export)
        menu.popup(place)
