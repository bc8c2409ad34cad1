"""The dock below the plots: the data and, when there are groups, their results."""

from PySide6.QtWidgets import QTabWidget

from regstudio.gui.panels.groups import GroupTable
from regstudio.gui.state.context import Context
from regstudio.gui.table.panel import DataPanel


class Tables(QTabWidget):
    """The tabs below the plots: Data always, and Groups while the fit has groups."""

    def __init__(self, context: Context) -> None:
        super().__init__(tabBarAutoHide=True, tabPosition=QTabWidget.TabPosition.West)
        self._document = context.document
        self.data = DataPanel(context)
        self.groups = GroupTable(context)
        self.groups.setParent(self)
        self.groups.hide()
        self.tabBar().setAccessibleName("Tables")
        self.addTab(self.data, "Data")
        self._document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        project = self._document.project
        if not (project and project.spec.by):
            self.removeTab(1)
        elif self.count() == 1:
            index = self.addTab(self.groups, "Groups")
            self.setCurrentIndex(index)
