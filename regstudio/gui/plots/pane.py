"""One plot with its controls."""

from functools import partial
from itertools import zip_longest

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QLabel, QMenu, QSizePolicy, QStackedWidget

from regstudio.charts.chart import Box
from regstudio.charts.options import COLUMN, OFF, ON
from regstudio.charts.registry import PreparedPlot, plots_for, rows_in_box
from regstudio.compute.arrays import Indices
from regstudio.data.selection import NO_ROWS, among, union
from regstudio.export.figure_content import FigureContent, with_extras
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import counted
from regstudio.gui.background.worker import Worker
from regstudio.gui.plots.explorer import Explorer
from regstudio.gui.plots.footer import Footer
from regstudio.gui.plots.rasterizer import Rasterizer
from regstudio.gui.plots.view import ChartView, Drag
from regstudio.gui.state.context import Context
from regstudio.gui.state.document import Tool
from regstudio.gui.widgets.basic import (
    IconButton,
    MaximizeButton,
    Picker,
    add_choice,
    column,
    label,
    row,
)
from regstudio.project.curve_edits import with_peak, with_range

REFINE_DELAY_MILLISECONDS = 30
"""The delay between a plot's first picture and the start of the work that refines it."""
STALE_MILLISECONDS = 200
"""How long an outdated plot stays while its successor is computed, so that edits do not flicker."""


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
        self._worker = Worker(self)
        self._stale_timer = QTimer(self, singleShot=True, interval=STALE_MILLISECONDS)
        self._refine_timer = QTimer(self, singleShot=True, interval=REFINE_DELAY_MILLISECONDS)
        self._pickers: list[tuple[QLabel, Picker]] = []
        self.view = ChartView(context.appearance)
        self._explorer = Explorer(context, self.view)
        self.rasterizer = Rasterizer(self._document.alerts, self.view)
        self.plot_picker = Picker("Plot", role="title")
        self.options_button = IconButton(context.appearance, "tune-variant", "Plot options")
        self.figure_button = IconButton(context.appearance, "image-outline", "Export as a figure")
        self.maximize_button = MaximizeButton(context.appearance)
        self.placeholder = label(role="muted", wrap=True)
        self.footer = Footer(context.appearance)
        self._prominent = row(spacing=0)
        self._pages = QStackedWidget()
        self.view.setAccessibleName("Plot")
        self._lay_out()
        self._connect()

    def hasHeightForWidth(self) -> bool:
        return False  # or a wrapped caption would make the grid's rows uneven

    def _lay_out(self) -> None:
        self.setProperty("role", "card")
        self.plot_picker.hide()
        self.plot_picker.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.options_button.setMenu(QMenu(self))
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages.addWidget(self.placeholder)
        self._pages.addWidget(self.view)
        buttons = (self.options_button, self.figure_button, self.maximize_button)
        header = row(self.plot_picker, self._prominent, None, *buttons, spacing=0)
        self.setLayout(column(header, self._pages, self.footer, margin=4, spacing=0))

    def _connect(self) -> None:
        self._results.changed.connect(self._refresh)
        self._results.playback.moved.connect(self._draw)
        self._appearance.changed.connect(self._draw)
        self._document.selection_changed.connect(self._highlight)
        self._refine_timer.timeout.connect(self._start_refining)
        self._stale_timer.timeout.connect(self._show_pending)
        self.plot_picker.picked.connect(partial(self._results.choose_plot, self._index))
        self.options_button.menu().aboutToShow.connect(self._offer_options)
        self.maximize_button.toggled.connect(self._maximize)
        self.figure_button.clicked.connect(self._export)
        self.view.boxed.connect(self._select_box)
        self._document.tool_changed.connect(self._aim)
        self.view.pointed.connect(self._place_peak)
        self.view.dragged.connect(self._slide)
        self._explorer.changed.connect(self._draw)
        self.rasterizer.changed.connect(self._redraw)
        self.view.reframed.connect(self._redraw)
        self.view.picked.connect(self._pick)
        self.view.toggled.connect(self._toggle)
        self.view.menu_requested.connect(self._show_menu)

    def _refresh(self) -> None:
        plotted = self._results.plotted
        if plotted and plotted.prepared_plots[self._index] is self._prepared:
            return
        self._prepared = None
        self._explorer.explore(None)
        self.rasterizer.follow(())
        self._worker.abandon()
        self._stale_timer.stop()
        if self._results.pending:
            self._stale_timer.start()
        elif plotted is None:
            self._show_placeholder("No fit to show")
        else:
            titles = {key: plot.title for key, plot in plots_for(plotted.fit).items()}
            self.plot_picker.offer(titles)
            self._show_prepared(plotted.prepared_plots[self._index])

    def _show_pending(self) -> None:
        self._show_placeholder("Fitting…")

    def _show_placeholder(self, text: str) -> None:
        self.placeholder.setText(text)
        self.footer.hide()
        self._pages.setCurrentWidget(self.placeholder)

    def _show_prepared(self, prepared: PreparedPlot) -> None:
        self._prepared = prepared
        self.plot_picker.show_value(prepared.plot)
        self.plot_picker.show()
        self.view.setAccessibleName(self.plot_picker.currentText())
        self._offer_prominent(prepared)
        if prepared.animation is None:
            self._show_placeholder(prepared.unavailable_reason)
            return
        self._pages.setCurrentWidget(self.view)
        self.view.reset_zoom()
        if any(option.dragged for option in prepared.options):
            self.view.grab_drags(Qt.CursorShape.SplitHCursor, "Drag to move the threshold")
        else:
            self.view.grab_drags(None)
        self._explorer.explore(prepared.animation)
        self._draw()
        self._refine_timer.start()

    def _offer_prominent(self, prepared: PreparedPlot) -> None:
        """Show a picker in the header for each of the plot's prominent options.

        The pickers are reused, because making one takes longer than drawing a plot.
        """
        options = [option for option in prepared.options if option.prominent]
        while len(self._pickers) < len(options):
            caption = label(role="muted")
            picker = Picker("", role="quiet")
            picker.picked.connect(partial(self._choose, len(self._pickers)))
            self._pickers.append((caption, picker))
            self._prominent.addWidget(caption)
            self._prominent.addWidget(picker)
        for (caption, picker), option in zip_longest(self._pickers, options):
            caption.setVisible(option is not None)
            picker.setVisible(option is not None)
            if option:
                caption.setText(option.label)
                picker.setAccessibleName(option.key)
                picker.offer(option.values, prepared.chosen[option.key])

    def _choose(self, place: int, value: str) -> None:
        if prepared := self._prepared:
            keys = [option.key for option in prepared.options if option.prominent]
            self._results.choose(self._index, prepared.plot, keys[place], value)

    def _start_refining(self) -> None:
        """Start on the density image and the refinements, once the first picture is shown."""
        if self._prepared and self._prepared.animation:
            self.rasterizer.follow(self._prepared.animation.density_sources)
            self._redraw()
            self._explorer.start_refining()

    def _draw(self) -> None:
        position = self._results.playback.position
        if chart := self._explorer.chart_at(position):
            chart = self.rasterizer.completed(chart, position)
            self.view.show_chart(chart)
            self.footer.describe(chart, self._explorer.reading)

    def _redraw(self) -> None:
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
        """Open the figure dialog on the chart as it is shown, even in mid-run or zoomed."""
        plotted = self._results.plotted
        prepared = self._prepared
        chart = self.view.framed
        if not (plotted and prepared and prepared.animation and chart):
            return
        has_ended = self._results.playback.at_end

        def job(progress: Progress) -> FigureContent:
            if not has_ended:
                return FigureContent(chart)
            return with_extras(
                chart, plotted.result, plotted.series, prepared.plot, prepared.chosen
            )

        self._document.figure_requested.emit(job)

    def _maximize(self, maximized: bool) -> None:
        self.maximize_toggled.emit(self if maximized else None)

    def _highlight(self) -> None:
        self.view.picture.highlight(self._document.selection)

    def _kept_selection(self) -> Indices:
        """Return the rows that stay selected: all with Shift or Ctrl held, and otherwise none."""
        adding = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
        return self._document.selection if QGuiApplication.keyboardModifiers() & adding else NO_ROWS

    @property
    def _column_along(self) -> str:
        """The name of the column on the X axis, or "" if that axis shows something else."""
        chosen = self._prepared.chosen.get("x", "") if self._prepared else ""
        return chosen.removeprefix(COLUMN) if chosen.startswith(COLUMN) else ""

    def _aim(self) -> None:
        self.view.aim(self._document.tool is not None)

    def _place_peak(self, position: float) -> None:
        name = self._column_along
        if self._document.tool is Tool.PEAK and name:
            self._document.edit("Place a peak", partial(with_peak, along=name, position=position))

    def _slide(self, drag: Drag) -> None:
        if prepared := self._prepared:
            for option in prepared.options:
                if option.dragged:
                    self._results.choose(self._index, prepared.plot, option.key, f"{drag.x:.2f}")

    def _pick(self, row: int | None) -> None:
        """Select the clicked row. With Shift or Ctrl, add it to the selection or take it out."""
        if not self._prepared:
            return
        clicked = NO_ROWS if row is None else np.array([row])
        kept = self._kept_selection()
        if among(clicked, kept).any():
            self._document.select(kept[kept != row])
        else:
            self._document.select(union([kept, clicked]))

    def _toggle(self, row: int) -> None:
        if self._prepared:
            self._document.toggle_exclusion(np.array([row]))

    def _select_box(self, box: Box) -> None:
        animation = self._prepared.animation if self._prepared else None
        kept = self._kept_selection()
        name = self._column_along
        if self._document.tool is Tool.RANGE and name:
            low, high = box[0]
            self._document.edit(
                "Set the X range", lambda project: with_range(project, name, low, high)
            )
        elif animation:
            position = self._results.playback.position
            self._worker.submit(
                lambda _: union([kept, rows_in_box(animation, position, box)]),
                self._document.select,
                self._document.alerts.report,
            )

    def _show_menu(self, row: int | None, place: QPoint) -> None:
        if self._prepared and row is not None:
            clicked = np.array([row])
            if not among(clicked, self._document.selection)[0]:
                self._document.select(clicked)
        menu = QMenu(self)
        rows = self._document.selection
        project = self._document.project
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if project and rows.size:
            verb = "Include" if project.excluded[rows].all() else "Exclude"
            text = f"{verb} {counted(len(rows), 'row')}"
            add_choice(menu, text, partial(self._document.toggle_exclusion, rows))
        add_choice(menu, "Reset the zoom", self.view.reset_zoom)
        add_choice(menu, "Export as a figure…", self._export)
        menu.popup(place)
