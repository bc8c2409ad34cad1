"""Connects the transport buttons and the slider to the runs that are on show."""

from typing import Protocol

from PySide6.QtCore import QMetaObject, QObject, Signal

from regstudio.gui.state.playback import Playback


class Playable(Protocol):
    """What shows runs: the plots of the fit, or the page of a study."""

    playback: Playback

    @property
    def watchable(self) -> bool:
        """Whether there are steps that are worth playing."""

    @property
    def stoppable(self) -> bool:
        """Whether there is a run that `stop` would end."""

    def stop(self) -> None:
        """End the run where it is."""


class Transport(QObject):
    """The `Playable` that the transport controls drive, with the signals of its playback."""

    changed = Signal()
    """Emitted when what the controls can do may have changed."""
    moved = Signal()
    """Emitted when the position or the number of steps has changed."""

    def __init__(self, parent: QObject, target: Playable) -> None:
        super().__init__(parent)
        self.target = target
        self._connections = self._connect()

    @property
    def playback(self) -> Playback:
        """The playback that is driven."""
        return self.target.playback

    def drive(self, target: Playable) -> None:
        """Hand the controls to another target, at the speed that they are set to."""
        for connection in self._connections:
            QObject.disconnect(connection)
        target.playback.speed = self.playback.speed
        self.target = target
        self._connections = self._connect()
        self.changed.emit()

    def _connect(self) -> list[QMetaObject.Connection]:
        return [
            self.playback.state_changed.connect(self.changed),
            self.playback.moved.connect(self.moved),
            self.playback.grown.connect(self.moved),
        ]
