"""What Qt needs of a Linux system, and the command that mends a lack of it.

Nothing is probed until Qt has failed, so a launch that works pays nothing.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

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
"""The libraries that Qt and its X11 plugin link to, but for those that Python needs as well."""
WITHOUT_A_WINDOW = "To fit without a window:\n    regstudio fit FILE MODEL"


@contextmanager
def explaining_what_is_missing() -> Iterator[None]:
    """Around the making of the QApplication. If Qt cannot start, the program ends with status 1."""
    if sys.platform != "linux":
        yield
        return
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        sys.exit(f"regstudio: {_about_libraries() or f'Qt cannot be loaded: {error}'}")
    with _instead_of_aborting():
        yield


@contextmanager
def _instead_of_aborting() -> Iterator[None]:
    """Qt aborts when no platform plugin starts, and only its message handler hears of it first.
    Its complaints are held back until the event loop runs, which shows that one did start."""
    from PySide6.QtCore import QMetaObject, Qt, QTimer, QtMsgType, qInstallMessageHandler

    complaints: list[str] = []

    def hear(kind: QtMsgType, _context: object, message: str) -> None:
        complaints.append(message)
        if kind == QtMsgType.QtFatalMsg:
            print(f"regstudio: {_about_the_platform(complaints)}", file=sys.stderr, flush=True)
            os._exit(1)  # an exception cannot pass through Qt

    def release() -> None:
        qInstallMessageHandler(None)
        while complaints:
            print(complaints.pop(0), file=sys.stderr)

    qInstallMessageHandler(hear)
    timer = QTimer(singleShot=True)
    timer.timeout.connect(release)
    QMetaObject.invokeMethod(timer, "start", Qt.ConnectionType.QueuedConnection)
    try:
        yield
    finally:
        release()


def _about_the_platform(complaints: list[str]) -> str:
    chosen, said = os.environ.get("QT_QPA_PLATFORM", ""), "\n".join(complaints).strip()
    displays = " or ".join(
        f"{name}={value}" for name in ("WAYLAND_DISPLAY", "DISPLAY") if (value := os.getenv(name))
    )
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
    """All that are missing, so that one command is enough. Empty if there are none."""
    missing = [name for name in DEBIAN_PACKAGES if not _loads(name)]
    if not missing:
        return ""
    lack = f"The window needs system libraries that cannot be loaded: {', '.join(missing)}."
    command = install_command(missing)
    return f"{lack} Install them with" + (
        f":\n    {command}" if command else " your package manager."
    )


def _loads(library: str) -> bool:
    import ctypes

    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_command(libraries: list[str]) -> str:
    """RPM finds a package by the library that it provides. Empty for other package managers."""
    from shutil import which

    if which("apt-get"):
        return "sudo apt-get install " + " ".join(sorted({DEBIAN_PACKAGES[n] for n in libraries}))
    for tool in filter(which, ("dnf", "zypper")):
        return f"sudo {tool} install " + " ".join(f"'{name}()(64bit)'" for name in libraries)
    return ""
