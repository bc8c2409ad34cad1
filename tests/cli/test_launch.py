"""Starting with no console, no display, or without one of Qt's libraries."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

from regstudio.gui.startup.requirements import install_command

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the advice is for Linux")

OPEN_AND_CLOSE = """
import sys
from PySide6.QtCore import QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication
from regstudio.__main__ import main
from regstudio.gui.workbench import Workbench

def close(bench):
    print("fitted" if bench.results.plotted else "", qInstallMessageHandler(None))
    QApplication.exit(7)

def warm_up(bench):
    bench.results.changed.connect(lambda: bench.results.plotted and close(bench))

Workbench.warm_up = warm_up
"""


@pytest.fixture
def path(tmp_path, study, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    study.to_csv(tmp_path / "study.csv", index=False)
    return tmp_path / "study.csv"


@pytest.fixture
def refusal(path):
    """What a launch says that cannot work. An empty file stands in for each broken library."""

    def launch(*broken, **variables):
        for library in broken:
            (path.parent / library).touch()
        unset = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE"}
        environment = {name: value for name, value in os.environ.items() if name not in unset}
        environment |= {"LD_LIBRARY_PATH": str(path.parent), **variables}
        command = [sys.executable, "-m", "regstudio"]
        ended = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
        assert ended.returncode == 1
        assert ended.stderr.startswith("regstudio: ")
        assert len(ended.stderr.splitlines()) <= 4
        return ended.stderr

    return launch


@pytest.fixture
def dead_display(tmp_path):
    """X11 takes a path for the display's socket."""
    return str(tmp_path / "no-server")


@linux_only
@pytest.mark.parametrize("library", ["libEGL.so.1", "libglib-2.0.so.0", "libxcb-cursor.so.0"])
def test_a_missing_library_is_named_with_its_command(refusal, dead_display, library):
    said = refusal(library, DISPLAY=dead_display)
    assert library in said
    assert install_command([library]).partition("install ")[2] in said


@linux_only
def test_one_command_mends_every_missing_library(refusal):
    said = refusal("libGL.so.1", "libxcb-icccm.so.4")
    assert install_command(["libGL.so.1", "libxcb-icccm.so.4"]) in said


@linux_only
def test_no_display(refusal):
    assert "There is no display" in refusal()


@linux_only
@pytest.mark.parametrize("name", ["DISPLAY", "WAYLAND_DISPLAY"])
def test_a_display_that_cannot_be_reached(refusal, dead_display, name):
    assert f"{name}={dead_display} cannot be reached" in refusal(**{name: dead_display})


@linux_only
def test_a_platform_that_does_not_exist(refusal, dead_display):
    assert "unset QT_QPA_PLATFORM" in refusal(DISPLAY=dead_display, QT_QPA_PLATFORM="cocoa")


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("apt-get", "sudo apt-get install libegl1"),
        ("dnf", "sudo dnf install 'libEGL.so.1()(64bit)'"),
        ("pacman", ""),
    ],
)
def test_the_command_suits_the_package_manager(monkeypatch, tool, command):
    monkeypatch.setattr(shutil, "which", lambda name: name == tool)
    assert install_command(["libEGL.so.1"]) == command


def test_a_launch_that_works_gives_qt_its_messages_back(path):
    command = [sys.executable, "-c", OPEN_AND_CLOSE + "sys.exit(main())", path]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout.split()[:2]) == (7, ["fitted", "None"])


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["FILE"], 7),
        (["--version"], 0),
        (["--nonsense"], 2),
        (["fit", "FILE", "y ~ x"], 0),
        (["fit", "FILE", "y ~ x", "--format", "xlsx"], 0),
    ],
)
def test_the_launcher_needs_no_console(path, words, status):
    (launcher,) = entry_points(group="gui_scripts", name="regstudio-gui")
    code = OPEN_AND_CLOSE if words == ["FILE"] else "import sys\n"
    code += "sys.stdin = sys.stdout = sys.stderr = None\n"
    code += f"import {launcher.module} as module; sys.exit(module.{launcher.attr}())"
    command = [sys.executable, "-c", code, *(path if word == "FILE" else word for word in words)]
    assert subprocess.run(command, timeout=120).returncode == status
