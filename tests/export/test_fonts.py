"""Figures do not depend on the user's matplotlib, and say when they cannot show a name."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib as mpl
import pandas as pd
import pytest

from regstudio.export import fonts


@pytest.fixture
def system_fonts(tmp_path, monkeypatch):
    """An empty folder stands in for the system's fonts."""
    (folder := tmp_path / "fonts").mkdir()
    monkeypatch.setattr(fonts, "font_folders", lambda _: [str(folder)])
    fonts._fonts_for.cache_clear()
    yield folder
    fonts._fonts_for.cache_clear()


@pytest.mark.parametrize("name", ["浓度", "ความดัน"])
def test_a_name_without_a_font_is_announced(export, line, system_fonts, capsys, name):
    export(pd.DataFrame({name: line["x"], "y": line["y"]}), f"y ~ `{name}`", "a.png")
    assert f"No font on this computer can show {name}" in capsys.readouterr().err


def test_any_font_of_the_system_is_found_by_its_characters(export, line, system_fonts, capsys):
    (system_fonts / "broken.ttf").write_text("no font")
    shutil.copy(Path(mpl.get_data_path(), "fonts", "ttf", "STIXGeneral.ttf"), system_fonts)
    content = export(pd.DataFrame(line), "y ~ x", "a.pdf", "--figure", "title=⨌ ⩽ ℊ").read_bytes()
    assert b"STIXGeneral" in content and b"LastResort" not in content
    assert "No font" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("win32", "Windows/Fonts"), ("darwin", "/System/Library/Fonts"), ("linux", "share/fonts")],
)
def test_each_system_has_its_font_folders(platform, folder):
    assert any(folder.lower() in one.lower() for one in fonts.font_folders(platform))


def test_the_users_matplotlib_changes_nothing_and_is_left_alone(export, line, tmp_path):
    expected = export(pd.DataFrame(line), "y ~ x", "a.svg").read_bytes()
    (tmp_path / "matplotlibrc").write_text("axes.grid: True\nsavefig.bbox: tight\n")
    (theirs := tmp_path / "theirs").mkdir()
    variables = {"MPLBACKEND": "module://matplotlib_inline.backend_inline", "MPLCONFIGDIR": theirs}
    variables |= dict.fromkeys(["XDG_CACHE_HOME", "LOCALAPPDATA", "HOME"], tmp_path)
    command = [sys.executable, "-m", "regstudio", "fit", "data.csv", "y ~ x", "--output", "b.svg"]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "b.svg").read_bytes() == expected
    assert not list(theirs.iterdir())
    (font_list,) = tmp_path.rglob("fontlist*.json")
    paths = {one for one in font_list.read_text().splitlines() if '"fname"' in one}
    assert all('"fname": "fonts' in one for one in paths)  # the system's were not scanned
