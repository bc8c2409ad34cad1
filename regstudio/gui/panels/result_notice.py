"""A line that says why a page of results is empty, or is not of the step that the plots show."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from regstudio.gui.state.context import Context


class ResultNotice(QLabel):
    """The notice for a page that shows only a finished fit. It hides if there is nothing to say."""

    def __init__(self, context: Context) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._results = context.results
        self.setProperty("role", "muted")
        self.setMinimumWidth(1)
        self.hide()
        self._results.changed.connect(self._refresh)
        self._results.playback.state_changed.connect(self._refresh)

    def _refresh(self) -> None:
        results = self._results
        text = ""
        if results.error_message:
            text = "There is no fit. The Result tab says why."
        elif results.pending and results.own_drawing:
            text = "This needs the run's result, so it is filled in when the run has ended."
        elif results.pending:
            text = "Fitting…"
        elif results.plotted and results.run.is_short_of_the_end:
            text = f"This is of the last step, {results.plotted.fit.steps:,}, not the one on show."
        self.setText(text)
        self.setVisible(bool(text))
