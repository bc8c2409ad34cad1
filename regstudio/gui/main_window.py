"""Places the panels. They talk to the document, never to each other."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QWidget

from regstudio.data.options import Pasted
from regstudio.gui.commands import Commands
from regstudio.gui.context import Context
from regstudio.gui.document import Document
from regstudio.gui.menus import Menus
from regstudio.gui.panels.activity import Activity
from regstudio.gui.panels.banner import Banner
from regstudio.gui.panels.guide import Guide
from regstudio.gui.panels.model import ModelPanel
from regstudio.gui.panels.result import ResultPanel
from regstudio.gui.panels.transport import Transport
from regstudio.gui.panels.welcome import Welcome
from regstudio.gui.plots.grid import PlotGrid
from regstudio.gui.results import Results
from regstudio.gui.studies.registry import STUDIES
from regstudio.gui.table.panel import DataPanel
from regstudio.gui.theme import Look
from regstudio.gui.widgets import column, frame
from regstudio.gui.worker import Worker


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.document = Document(self)
        self.results = Results(self.document)
        self.look = Look(self)
        self._context = context = Context(self.document, self.results, self.look)
        self.model_panel, self.result_panel = ModelPanel(context), ResultPanel(context)
        self.data_panel, self.plots = DataPanel(context), PlotGrid(context)
        self.banner, self.transport = Banner(context), Transport(context)
        self._docks = self._place_docks()
        self._commands = Commands(self, context, self.data_panel)
        self.menus = Menus(self, self._commands, self._docks)
        self.data_panel.offer(self.menus.actions)
        self.toolbar = self.menus.toolbar({"transport": self.transport})
        self.addToolBar(self.toolbar)
        self.toolbar.hide()
        self.welcome, self._pages = Welcome(context, self.menus.actions), QStackedWidget()
        self._pages.addWidget(self.welcome)
        self.plots.setParent(self._pages)
        self.plots.hide()
        center = column(self.banner, Guide(context), self._pages, spacing=0)
        center.setStretch(2, 1)
        self.setCentralWidget(frame("", center))
        self.activity = Activity(self.document.alerts, self.findChildren(Worker))
        self.setStatusBar(self.activity)
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setWindowTitle("regstudio")
        self.studies: dict[str, QWidget] = {}
        self._set_aside: list[QWidget] = [self.toolbar, *self._docks]
        self.document.changed.connect(self._refresh)
        self.document.study_changed.connect(self._refresh)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasText())

    def dropEvent(self, event: QDropEvent) -> None:
        files = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.document.open(files or [Pasted(event.mimeData().text())])

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._commands.may_close())
        if event.isAccepted():
            self.shut_down()

    def shut_down(self) -> None:
        self.results.playback.go_to(0)
        for worker in self.findChildren(Worker):
            worker.shut_down()

    def _place_docks(self) -> list[QDockWidget]:
        area = Qt.DockWidgetArea
        self.setCorner(Qt.Corner.BottomLeftCorner, area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, area.RightDockWidgetArea)
        return [
            self._dock("Model", self.model_panel, area.LeftDockWidgetArea),
            self._dock("Result", self.result_panel, area.RightDockWidgetArea),
            self._dock("Data", self.data_panel, area.BottomDockWidgetArea),
        ]

    def _dock(self, title: str, panel: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setTitleBarWidget(QWidget())
        dock.setWidget(panel)
        self.addDockWidget(area, dock)
        dock.hide()
        return dock

    def _refresh(self) -> None:
        """A study gets the room of the result and the data, which come back after it."""
        project, key = self.document.project, self.document.study
        if project:
            self.setWindowTitle(f"{project.origin.title} – regstudio")
        page = self._study(key) if key else self.plots if project else self.welcome
        if page is (shown := self._pages.currentWidget()):
            return
        self._set_aside += [part for part in (self.toolbar, *self._docks) if not part.isHidden()]
        wanted = [self.toolbar, *(self._docks[:1] if key else self._docks)]
        wanted = wanted if project and key != "gallery" else []
        for part in self._set_aside:
            part.setVisible(part in wanted)
        self._set_aside = [part for part in self._set_aside if part not in wanted]
        if shown:
            self._pages.removeWidget(shown)
        self._pages.addWidget(page)
        page.show()
        widths = [max(256, self.width() // 7), max(336, self.width() // 5)]
        self.resizeDocks(self._docks[:2], widths, Qt.Orientation.Horizontal)
        self.resizeDocks(self._docks[2:], [self.height() * 23 // 100], Qt.Orientation.Vertical)

    def _study(self, key: str) -> QWidget:
        """Each is built when it is first asked for."""
        if key not in self.studies:
            self.studies[key] = STUDIES[key](self._context)
            self.activity.watch(self.studies[key].findChildren(Worker))
        return self.studies[key]
