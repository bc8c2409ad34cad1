"""The four panes, of which one can fill the space of all."""

from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from regstudio.gui.plots.pane import Pane
from regstudio.gui.state.context import Context

SIDE = 2
"""The number of panes along each side of the grid."""


class PlotGrid(QWidget):
    """The square grid of plot panes. While one is maximized, the others are hidden."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.panes = [Pane(context, index) for index in range(SIDE * SIDE)]
        grid = QGridLayout(self)
        grid.setContentsMargins(6, 6, 6, 6)
        grid.setSpacing(6)
        for index, pane in enumerate(self.panes):
            pane.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            pane.setMinimumSize(180, 140)
            pane.maximize_toggled.connect(self._show_only)
            grid.addWidget(pane, *divmod(index, SIDE))

    def _show_only(self, maximized: Pane | None) -> None:
        for pane in self.panes:
            pane.setVisible(maximized in (None, pane))
