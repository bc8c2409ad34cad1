"""Places the panels. They talk to the document, never to each other."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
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
from regstudio.gui.panels.tables import Tables
from regstudio.gui.panels.transport import Transport
from regstudio.gui.panels.welcome import Welcome
from regstudio.gui.plots.grid import PlotGrid
from regstudio.gui.recovery import Recovery
from regstudio.gui.results import Results
from regstudio.gui.studies.registry import STUDIES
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
        self.tables, self.plots = Tables(context), PlotGrid(context)
        self.data_panel, self.recovery = self.tables.data, Recovery(self, context)
        self.banner, self.transport = Banner(context), Transport(context)
        self._docks = self._place_docks()
        self._commands = Commands(self, context, self.data_panel, self.model_panel.fits)
        self.menus = Menus(self, self._commands, self._docks)
        self.data_panel.offer(self.menus.actions)
        self.model_panel.fits.offer(self.menus.actions)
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
        self._commands.keeper.saved.connect(self._refresh)
        self._commands.keeper.saved.connect(self.recovery.follow)
        self._may_close = False

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasText())

    def dropEvent(self, event: QDropEvent) -> None:
        files = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.document.open(files or [Pasted(event.mimeData().text())])

    def closeEvent(self, event: QCloseEvent) -> None:
        """A file that is being written is finished first."""
        errands = self._commands.errands
        is_settled = self._may_close or not self.document.history.is_modified
        event.setAccepted(is_settled and not errands.busy)
        self._may_close = False
        if event.isAccepted():
            self.recovery.discard()
            self.shut_down()
        elif errands.busy:
            errands.run(lambda _: None, lambda _: self.document.alerts.current or self.close())
        else:
            self.document.before_leaving(self._close_anyway)

    def _close_anyway(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)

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
            self._dock("Data", self.tables, area.BottomDockWidgetArea),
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
            mark = "*" * self.document.history.is_modified
            self.setWindowTitle(f"{self.document.title}{mark} – regstudio")
        key = key * (key in STUDIES)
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
