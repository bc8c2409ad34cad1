"""The slider, the step count and the speed of the playback."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QSlider, QWidget

from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import Picker, label, row

RESOLUTION = 10_000
"""The number of steps along the slider."""
SPEEDS = {"0.25": "¼×", "0.5": "½×", "1": "1×", "2": "2×", "4": "4×", "16": "16×"}


class PlaybackBar(QWidget):
    """The playback's slider, step counter and speed picker.

    The slider is linear in playing time, which gives the early steps the most room.
    """

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._results = context.results
        self._playback = context.results.playback
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(RESOLUTION)
        self.slider.setAccessibleName("Step")
        self.slider.setSingleStep(RESOLUTION // 20)
        self.slider.setPageStep(RESOLUTION // 5)
        self.counter = label(role="muted")
        longest_text = "Pick an optimizer to watch  "
        self.counter.setFixedWidth(self.fontMetrics().horizontalAdvance(longest_text))
        self.speed = Picker("Speed", SPEEDS)
        self.speed.setToolTip("Playback speed")
        self.speed.setFixedWidth(62)
        self.speed.show_value("1")
        self.setLayout(row(self.slider, self.counter, self.speed, spacing=10))
        self.setContentsMargins(10, 0, 0, 0)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.slider.valueChanged.connect(self._scrub)
        self.speed.picked.connect(self._set_speed)
        self._playback.moved.connect(self._refresh)
        self._results.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        plotted = self._results.plotted
        watchable = self._results.watchable
        self.slider.setEnabled(watchable)
        self.speed.setEnabled(watchable)
        if plotted and watchable:
            step = plotted.fit.trace.steps[self._playback.index]
            self.counter.setText(f"Step {step:,} of {plotted.fit.steps:,}")
        elif plotted and not plotted.fit.model.is_watched:
            choice = "Descent" if plotted.fit.family.reduces_to_squares else "an optimizer"
            self.counter.setText(f"Pick {choice} to watch")
        else:
            self.counter.setText("")
        if not self.slider.isSliderDown():
            position = round(self._playback.share * RESOLUTION) if watchable else 0
            self.slider.blockSignals(True)
            self.slider.setValue(position)
            self.slider.blockSignals(False)

    def _scrub(self, value: int) -> None:
        self._playback.scrub(value / RESOLUTION)

    def _set_speed(self, speed: str) -> None:
        self._playback.speed = float(speed)
