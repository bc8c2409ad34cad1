"""What the user is told outside of a result: a banner that stays, or a passing remark."""

import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import CancelledError


@dataclass(frozen=True)
class Alert:
    message: str
    buttons: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    lasting: bool = False
    """Whether it stays when the document changes."""


class Alerts(QObject):
    changed = Signal()
    remarked = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.current: Alert | None = None

    def show(self, alert: Alert | None) -> None:
        self.current = alert
        self.changed.emit()

    def dismiss(self) -> None:
        self.show(None)

    def report(self, error: BaseException) -> None:
        if isinstance(error, CancelledError):
            self.remarked.emit("Cancelled.")
        else:
            self.show(Alert(explained(error)))


def explained(error: BaseException) -> str:
    """One sentence for the window. A fault of ours also goes to standard error in full."""
    if isinstance(error, InputError):
        return str(getattr(error, "reason", error))
    if isinstance(error, CancelledError):
        return "The fit was cancelled."
    if isinstance(error, MemoryError):
        return "There is not enough memory for that. Your data is unchanged."
    if sys.stderr:
        traceback.print_exception(error)
    return f"Something went wrong inside regstudio ({error!r}). Your data is unchanged."
