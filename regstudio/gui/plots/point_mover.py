"""Lets the pointer move a data point, to see what the fit would be if the point were there."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEasingCurve, QObject, QVariantAnimation

from regstudio.charts.chart import Axis, Chart, Layer, Points
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.overlay import curves_of
from regstudio.charts.scales import from_view, to_view
from regstudio.feedback.digits import rounded, short
from regstudio.gui.plots.move_bar import MoveBar
from regstudio.gui.plots.pointer import PointDrag
from regstudio.gui.plots.view import ChartView
from regstudio.gui.state.alerts import explained
from regstudio.gui.state.context import Context
from regstudio.gui.state.trials import of_data
from regstudio.project.dataset import Dataset
from regstudio.project.row_edits import set_numbers

RETURN_MILLISECONDS = 220
"""The time that a point takes to spring back."""
RESOLUTION = 0.02
"""A moved value is rounded to the second digit of this share of its axis: about a pixel."""


@dataclass(frozen=True, eq=False)
class _Move:
    """A row of a dataset with other numbers in some columns, and the chart as it was before."""

    dataset: Dataset
    row: int
    numbers: dict[str, float]
    before: Chart

    @property
    def text(self) -> str:
        values = ", ".join(f"{name} = {short(value)}" for name, value in self.numbers.items())
        return f"Row {self.row + 1:,} at {values}"

    def partly(self, share: float, whole_numbers: str) -> "_Move":
        """Return a share of the move. The column `whole_numbers` keeps to whole numbers."""
        numbers = {}
        for name, moved in self.numbers.items():
            own = float(self.dataset.table.by_name[name].values[self.row])
            value = own + share * (moved - own)
            numbers[name] = float(round(value)) if name == whole_numbers else value
        return replace(self, numbers=numbers)


class PointMover(QObject):
    """The controller that draws a trial while a point is dragged, and then offers to keep it.

    The dataset does not change unless the move is kept, which is an edit like any other.
    """

    def __init__(self, context: Context, view: ChartView) -> None:
        super().__init__(view)
        self._document = context.document
        self._results = context.results
        self._view = view
        self._columns: tuple[str, str] | None = None
        self._move: _Move | None = None
        self._is_held = False
        self._reference_layers: tuple[Layer, ...] = ()
        self._return = QVariantAnimation(self, duration=RETURN_MILLISECONDS)
        self._return.setStartValue(1.0)
        self._return.setEndValue(0.0)
        self._return.setEasingCurve(QEasingCurve.Type.OutCubic)
        self.bar = MoveBar(context.appearance, view)
        self.bar.keep_button.clicked.connect(self._keep)
        self.bar.close_button.clicked.connect(self._forget)
        self._return.valueChanged.connect(self._try_part)
        self._return.finished.connect(self._results.end_trial)
        view.pointer.point_dragged.connect(self._drag)
        self._document.changed.connect(self._forget)
        self._results.trials.drawn.connect(self._describe)
        self._results.trials.failed.connect(self._explain)

    def follow(self, animation: InteractiveChart | None) -> None:
        """Switch to another chart, or to none."""
        self._columns = animation.movable if animation else None
        self._view.pointer.let_points_move(self._columns is not None)

    def annotated(self, chart: Chart) -> Chart:
        """Return a trial's chart with the place and the curves from before the move behind it."""
        if self._move is None or not self._results.showing_trial:
            return chart
        return replace(chart, layers=(*self._reference_layers, *chart.layers))

    def _drag(self, drag: PointDrag) -> None:
        if not self._is_held:
            self._take_hold(drag.row)
        self._is_held = not drag.ended
        if not (self._move and self._columns):
            return
        chart = self._move.before
        places = zip(self._columns, (chart.x, chart.y), (drag.x, drag.y), strict=True)
        numbers = {
            name: _rounded(axis, value)
            for name, axis, value in places
            if name and value is not None
        }
        if self._counted_column in numbers:
            numbers[self._counted_column] = float(max(round(numbers[self._counted_column]), 0))
        self._move = replace(self._move, numbers=numbers)
        if not numbers:
            self.bar.hide()
            self._results.end_trial()
            return
        if drag.ended:
            self.bar.show_move(self._move.text, can_keep=True)
            self._return.start()
        else:
            self._try(self._move)

    def _take_hold(self, row: int) -> None:
        """Start a move from the end of the fit's own run."""
        self._forget()
        self._results.end_trial()
        if self._results.plotted:
            self._results.playback.go_to_end()
        dataset = self._document.dataset
        chart = self._view.chart
        across = dataset.table.by_name.get(self._columns[0]) if dataset and self._columns else None
        is_unknown = across is not None and across.missing[row]  # its place is not the user's
        if dataset and chart and not is_unknown:
            self._move = _Move(dataset, row, {}, chart)
            self._reference_layers = _reference_layers(chart, row)

    @property
    def _counted_column(self) -> str:
        """The column of the response if it holds counts, and otherwise ""."""
        drawing = self._results.own_drawing
        is_count = drawing and drawing.fit.family.support.discrete
        return drawing.series.plot_data.response_column if drawing and is_count else ""

    def _try(self, move: _Move) -> None:
        changed = partial(set_numbers, move.dataset, move.row, move.numbers)
        self._results.show_trial(of_data(changed))

    def _try_part(self, share: float) -> None:
        if self._move:
            self._try(self._move.partly(share, self._counted_column))

    def _describe(self) -> None:
        """Say where the held point is, once a frame: a change of text repaints the plot below."""
        if self._move and self._is_held:
            self.bar.show_move(self._move.text, can_keep=False)

    def _explain(self, error: Exception) -> None:
        if self._move and self._is_held:
            self.bar.show_move(f"No fit there. {explained(error)}", can_keep=False)

    def _keep(self) -> None:
        if move := self._move:
            change = partial(set_numbers, row=move.row, numbers=move.numbers)
            self._document.edit(f"Move row {move.row + 1:,}", change)

    def _forget(self) -> None:
        if self._return.state() is QVariantAnimation.State.Running:
            self._return.stop()
            self._results.end_trial()
        self._move = None
        self.bar.hide()


def _rounded(axis: Axis, value: float) -> float:
    """Round a value to the digits that the pointer can choose on an axis."""
    share = float(to_view(axis, np.array(value)))
    return rounded(value, abs(from_view(axis, share + RESOLUTION) - value))


def _reference_layers(chart: Chart, row: int) -> tuple[Layer, ...]:
    """Return a chart's curves as dashed guides, and a ring at the place of a row."""
    layers: list[Layer] = [
        replace(curve, color="guide", width=1.5, dashed=True, is_model=False)
        for curve in curves_of(chart)
    ]
    for layer in chart.layers:
        if isinstance(layer, Points) and layer.rows is not None:
            own = layer.rows == row
            layers.append(Points(layer.x[own], layer.y[own], "path", hollow=True, size=1.3))
    return tuple(layers)
