"""Explains what Qt lacks on a Linux system, and gives the command that installs it.

Nothing is probed until Qt has failed, so a launch that works is no slower.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from regstudio.gui.startup.failure import report_failure

DEBIAN_PACKAGES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11.so.6": "libx11-6",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libxcb.so.1": "libxcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libzstd.so.1": "libzstd1",
}
"""The Debian package of each library that Qt or its X11 plugin links to.

The libraries that Python needs as well are left out.
"""
WITHOUT_A_WINDOW = "To fit without a window:\n    regstudio fit FILE MODEL"


@contextmanager
def explaining_what_is_missing() -> Iterator[None]:
    """Exit with an explanation and status 1 if Qt cannot start inside this context.

    The QApplication must be created inside it. On systems other than Linux it does nothing.
    """
    if sys.platform != "linux":
        yield
        return
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        reason = _about_libraries() or f"Qt cannot be loaded: {error}"
        report_failure(reason)
        sys.exit(1)
    with _instead_of_aborting():
        yield


@contextmanager
def _instead_of_aborting() -> Iterator[None]:
    """Exit with an explanation where Qt would abort because no platform plugin starts.

    Only Qt's message handler is told before the abort. Qt's messages are held back until the event
    loop runs, which shows that a plugin did start.
    """
    from PySide6.QtCore import QMetaObject, Qt, QTimer, QtMsgType, qInstallMessageHandler

    qt_messages: list[str] = []

    def handle_message(kind: QtMsgType, _context: object, message: str) -> None:
        qt_messages.append(message)
        if kind == QtMsgType.QtFatalMsg:
            report_failure(_about_the_platform(qt_messages))
            os._exit(1)  # an exception cannot pass through Qt

    def release() -> None:
        qInstallMessageHandler(None)
        while qt_messages:
            print(qt_messages.pop(0), file=sys.stderr)

    qInstallMessageHandler(handle_message)
    timer = QTimer(singleShot=True)
    timer.timeout.connect(release)
    # The start is queued because a timer cannot run before the QApplication exists.
    QMetaObject.invokeMethod(timer, "start", Qt.ConnectionType.QueuedConnection)
    try:
        yield
    finally:
        release()


def _about_the_platform(qt_messages: list[str]) -> str:
    """Return the likeliest reason why no platform plugin started, with what to do about it."""
    chosen = os.environ.get("QT_QPA_PLATFORM", "")
    said = "\n".join(qt_messages).strip()
    variables = [name for name in ("WAYLAND_DISPLAY", "DISPLAY") if os.getenv(name)]
    displays = " or ".join(f"{name}={os.environ[name]}" for name in variables)
    if not displays:
        return (
            "There is no display to open the window on. Start it from a desktop, or log in with:\n"
            f"    ssh -X HOST\n{WITHOUT_A_WINDOW}"
        )
    if chosen and "xcb" not in chosen:
        return (
            f"Qt cannot start on the platform that QT_QPA_PLATFORM={chosen} asks for. "
            "Let it choose:\n    unset QT_QPA_PLATFORM"
        )
    if advice := _about_libraries():
        return advice
    if "could not connect to display" in said:
        return (
            f"The display at {displays} cannot be reached. Name your desktop's, which is often:\n"
            f"    export DISPLAY=:0\nFrom another machine, log in again with ssh -X. "
            f"{WITHOUT_A_WINDOW}"
        )
    return f"Qt cannot start. It says:\n{said}"


def _about_libraries() -> str:
    """Return a message on the missing libraries, or "" if none is missing.

    It names all of them, so that one command is enough.
    """
    missing = [name for name in DEBIAN_PACKAGES if not _loads(name)]
    if not missing:
        return ""
    lack = f"The window needs system libraries that cannot be loaded: {', '.join(missing)}."
    command = install_command(missing)
    if command:
        return f"{lack} Install them with:\n    {command}"
    return f"{lack} Install them with your package manager."


def _loads(library: str) -> bool:
    import ctypes

    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_command(libraries: list[str]) -> str:
    """Return the command that installs these libraries, or "" if it is not known.

    The commands of apt-get, dnf and zypper are known.
    """
    from shutil import which

    if which("apt-get"):
        packages = sorted({DEBIAN_PACKAGES[name] for name in libraries})
        return "sudo apt-get install " + " ".join(packages)
    for tool in ("dnf", "zypper"):
        if which(tool):
            # RPM finds a package by the library that it provides.
            return f"sudo {tool} install " + " ".join(f"'{name}()(64bit)'" for name in libraries)
    return ""
