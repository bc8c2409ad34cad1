"""Reports why the window could not start, also where nobody sees standard error.

It imports Qt only if Qt is already running, since Qt may be what failed.
"""

import os
import shutil
import stat
import subprocess
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from regstudio.feedback.errors import InputError
from regstudio.feedback.folders import cache_folder

TITLE = "regstudio cannot start"
MAX_LOG_BYTES = 1_000_000
"""The size past which the log is begun afresh."""
ERROR_ICON = 0x10
"""MB_ICONERROR, for the message box of Windows."""


def log_path() -> Path:
    """Return the file that records errors."""
    return cache_folder(sys.platform, os.environ) / "errors.log"


def opened_log() -> TextIO:
    """Open the log for appending. If it cannot be written, what goes to it is dropped."""
    path = log_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        is_long = path.exists() and path.stat().st_size > MAX_LOG_BYTES
        return path.open("w" if is_long else "a", 1, "utf-8", "backslashreplace")
    except OSError:
        return Path(os.devnull).open("w", encoding="utf-8", errors="backslashreplace")


@contextmanager
def reporting_failure(has_console: bool) -> Iterator[None]:
    """Report an unexpected exception in this context, and exit with status 1.

    Bad arguments get a dialog too if the program has no console.
    """
    try:
        yield
    except InputError as error:
        if not has_console:
            show_dialog(str(error))
        raise
    except Exception as error:
        report_failure(f"The window cannot start: {error!r}.", traceback.format_exc(), has_console)
        sys.exit(1)


def report_failure(reason: str, details: str = "", has_console: bool = True) -> None:
    """Log a reason and print it. Show it in a dialog as well if nobody reads what is printed."""
    with opened_log() as log:
        moment = time.strftime("%Y-%m-%d %H:%M:%S")
        log.write(f"{moment}, Python {sys.version} on {sys.platform}\n{reason}\n{details}\n")
        if details and log.name != os.devnull:
            reason += f"\nThe details are in {log.name}"
        elif details:
            reason += f"\n{details}"
    if has_console:
        print(f"regstudio: {reason}", file=sys.stderr, flush=True)
    if not (has_console and _is_read(sys.stderr)):
        show_dialog(reason)


def _is_read(stream: TextIO) -> bool:
    """Return whether a stream leads to a terminal or a pipe. A desktop's launcher gives neither."""
    try:
        return stream.isatty() or stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode)
    except OSError:
        return True  # a program has put an object of its own in its place


def show_dialog(message: str) -> None:
    """Show a message and wait until it is dismissed, with Qt if that runs, or else the system."""
    if os.environ.get("QT_QPA_PLATFORM") == "offscreen":  # nobody could dismiss it
        return
    widgets = sys.modules.get("PySide6.QtWidgets")
    if widgets and widgets.QApplication.instance() and widgets.QApplication.screens():
        from PySide6.QtCore import Qt
        from PySide6.QtWidgets import QMessageBox

        box = QMessageBox(QMessageBox.Icon.Critical, TITLE, message)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        box.exec()
    elif sys.platform == "win32":
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, message, TITLE, ERROR_ICON)
    else:
        for command in dialog_commands(message, sys.platform):
            if shutil.which(command[0]):
                with suppress(OSError):
                    subprocess.run(command, capture_output=True, check=False)
                return


def dialog_commands(message: str, platform: str) -> list[list[str]]:
    """Return the commands that show a message on macOS or Linux, the best first.

    The message is an argument of its own, so nothing in it is run.
    """
    if platform == "darwin":
        alert = f'display alert "{TITLE}" message (item 1 of argv) as critical'
        return [["osascript", "-e", "on run argv", "-e", alert, "-e", "end run", "--", message]]
    return [
        ["zenity", "--error", "--no-markup", f"--title={TITLE}", f"--text={message}"],
        ["kdialog", f"--title={TITLE}", f"--error={message}"],
        ["xmessage", "-center", f"{TITLE}.\n{message}"],
    ]
