"""The choices that depend on the system, tried by naming each system."""

import io
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtGui import QKeySequence

from regstudio.__main__ import main
from regstudio.data.frames import from_frame
from regstudio.feedback.folders import cache_folder
from regstudio.gui.menus.actions import ACTIONS, shortcut_of
from regstudio.gui.startup import failure
from regstudio.gui.startup.platforms import main_thread_imports, switch_seconds
from regstudio.gui.table.missing_font import missing_font_remark
from regstudio.gui.widgets.typeset import render_latex

TAKEN_BY_MACOS = {"Ctrl+Space", "Ctrl+F5", "F11", "Ctrl+,", "Ctrl+.", "Ctrl+H", "Ctrl+M"}

FROM_FINDER = """
import sys, threading
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from regstudio.__main__ import main
from regstudio.gui.startup import app, platforms
from regstudio.gui.workbench import Workbench

def announce(*names):
    for name in names:
        app.QApplication.sendEvent(app.QApplication.instance(), QFileOpenEvent(name))

def warm_up(bench):
    print("matplotlib.ft2font" in sys.modules, threading.active_count())

    def began():
        print(bench.document.title)
        announce("b.csv", "c.csv") if bench.document.openings == 1 else app.QApplication.exit()

    bench.document.began.connect(began)
    announce("a.csv")

Workbench.warm_up = warm_up
app.main_thread_imports = lambda _: platforms.main_thread_imports("win32")
sys.exit(main([]))
"""


@pytest.mark.parametrize("platform", ["linux", "win32", "darwin"])
def test_no_shortcut_is_used_twice_or_taken_by_the_system(platform):
    texts = filter(None, (shortcut_of(key, platform) for key in ACTIONS))
    keys = [one.toString() for text in texts for one in QKeySequence.listFromString(text)]
    assert all(keys) and len(set(keys)) == len(keys)
    assert platform != "darwin" or TAKEN_BY_MACOS.isdisjoint(keys)


def test_only_windows_needs_care_with_threads():
    assert switch_seconds("win32") >= 0.001 > switch_seconds("darwin")
    assert main_thread_imports("win32") and not main_thread_imports("linux")


def test_windows_loads_fonts_before_any_worker_and_macos_opens_files_by_event(
    tmp_path, monkeypatch
):
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in "abc":
        (tmp_path / f"{name}.csv").write_text("x,y\n1,2\n2,5\n3,7\n")
    command = [sys.executable, "-c", FROM_FINDER]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120)
    assert output.splitlines() == ["True 1", "a.csv", "b.csv and 1 more"]


def test_each_system_has_its_place_for_the_log():
    variables = {"LOCALAPPDATA": "local", "XDG_CACHE_HOME": "xdg"}
    assert cache_folder("win32", variables) == Path("local", "regstudio", "cache")
    assert cache_folder("darwin", variables) == Path.home() / "Library/Caches/regstudio"
    assert cache_folder("linux", variables) == Path("xdg", "regstudio")


@pytest.fixture
def dialogs(tmp_path, monkeypatch):
    """The messages that a launch shows, where the window cannot be loaded."""
    shown = []
    monkeypatch.setattr(failure, "show_dialog", shown.append)
    monkeypatch.setattr(failure, "log_path", lambda: tmp_path / "logs" / "errors.log")
    monkeypatch.setitem(sys.modules, "regstudio.gui.startup.app", None)
    return shown


@pytest.mark.parametrize("has_console", [False, True])
def test_a_failed_start_is_logged_and_shown(dialogs, monkeypatch, has_console):
    console = io.StringIO()
    console.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", console if has_console else None)
    with pytest.raises(SystemExit, match="1"):
        main([])
    (message,) = [console.getvalue(), *dialogs] if has_console else dialogs
    assert "ModuleNotFoundError" in message and str(failure.log_path()) in message
    assert "Traceback" in failure.log_path().read_text("utf-8")


def test_a_bad_option_gets_a_dialog_only_without_a_console(dialogs, monkeypatch):
    assert main(["--nonsense"]) == 2 and not dialogs
    monkeypatch.setattr(sys, "stderr", None)
    assert main(["--nonsense"]) == 2 and "--nonsense" in dialogs[0]


def test_a_message_is_never_part_of_the_script_that_shows_it():
    ((*script, message),) = failure.dialog_commands('a "quoted" name', "darwin")
    assert message == 'a "quoted" name' and "quoted" not in " ".join(script)


def test_the_window_says_when_it_has_no_font_for_a_name():
    table = from_frame({"é": [1.0], "g": ["ความดัน"]})
    latin_only = SimpleNamespace(inFontUcs4=lambda code: code < 256)
    remark = missing_font_remark(table, latin_only)
    assert "Column 2" in remark and "Thai" in remark
    assert not missing_font_remark(table, SimpleNamespace(inFontUcs4=bool))


def test_an_equation_is_not_typeset_as_boxes():
    assert render_latex(r"\mathrm{浓度}") is None
    assert render_latex(r"\mathrm{доза}").any()
