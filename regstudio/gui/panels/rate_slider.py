"""The learning rate on a log scale, with the unstable part marked. Dragging redraws the path."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen

from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import Slider

NOTCHES_PER_DECADE = 60
BELOW, ABOVE = 2.5, 0.5
"""The decades that it spans on each side of the limit."""
TRIAL_STEPS = 150
HANDLE_PIXELS = 14


class RateSlider(Slider):
    def __init__(self, context: Context) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._document, self._results, self._appearance = (
            context.document,
            context.results,
            context.appearance,
        )
        self._anchor, self._is_marked = 1.0, False
        self.setAccessibleName("Learning rate slider")
        self.setRange(round(-BELOW * NOTCHES_PER_DECADE), round(ABOVE * NOTCHES_PER_DECADE))
        self.setSingleStep(NOTCHES_PER_DECADE // 10)
        self.setPageStep(NOTCHES_PER_DECADE // 3)
        self.valueChanged.connect(self._slide)
        self.sliderReleased.connect(self._slide)
        self._results.changed.connect(self._refresh)

    @property
    def rate(self) -> float:
        return float(f"{self._anchor * 10 ** (self.value() / NOTCHES_PER_DECADE):.2g}")

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._is_marked:
            x = HANDLE_PIXELS / 2 + (self.width() - HANDLE_PIXELS) * BELOW / (BELOW + ABOVE)
            color = QColor(self._appearance.theme.error)
            with QPainter(self) as painter:
                painter.setPen(QPen(color, 2))
                painter.drawLine(QPointF(x, 0), QPointF(x, self.height()))
                color.setAlphaF(0.15)
                painter.fillRect(QRectF(x, 0, self.width() - x, self.height()), color)

    def _refresh(self) -> None:
        plotted = self._results.plotted
        if plotted is None or self.isSliderDown() or not plotted.fit.spec.optimizer.takes_rate:
            return
        spec, (modest, stable) = plotted.fit.spec, plotted.rates
        self._is_marked = stable > 0 and spec.optimizer.has_stable_limit
        self._anchor = next((rate for rate in (stable, 10 * modest) if 0 < rate < math.inf), 1.0)
        rate = spec.learning_rate or (modest if modest > 0 else self._anchor / 10)
        self.blockSignals(True)
        self.setValue(round(NOTCHES_PER_DECADE * (math.log10(rate) - math.log10(self._anchor))))
        self.blockSignals(False)
        self.update()

    def _slide(self) -> None:
        rate = self.rate
        if self.isSliderDown():
            self._results.show_trial(
                lambda fit, progress: fit.at_rate(rate, TRIAL_STEPS, progress), at_end=True
            )
            return
        self._document.set_options("Change the learning rate", learning_rate=rate)
        if self._results.showing_trial:
            self._results.refit()
