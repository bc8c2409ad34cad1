import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parent.parent
DESKTOP_TOOLS = ("desktop-file-validate", "update-mime-database", "xdg-mime")


def test_the_wheel_lists_every_package():
    """The list is explicit because `resources` and `docs` lie outside the package's folder."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = (file.parent.relative_to(ROOT) for file in (ROOT / "regstudio").rglob("*.py"))
    assert set(listed) == {".".join(folder.parts) for folder in folders} | {
        "regstudio.resources",
        "regstudio.docs",
    }


def test_the_icons_for_windows_and_macos_show_the_svg(tmp_path):
    write_icons = runpy.run_path(str(ROOT / "packaging" / "icons.py"))["write_icons"]
    files = write_icons(ROOT / "resources" / "icons" / "regstudio.svg", tmp_path)
    for kind, pixels in (("ico", 256), ("icns", 1024)):
        with Image.open(files[kind]) as icon:
            assert icon.size == (pixels, pixels)
            assert icon.convert("RGBA").getpixel((0, 0))[3] == 0
            assert icon.convert("RGBA").getpixel((pixels // 2, pixels // 8))[3] == 255


@pytest.mark.skipif(not all(map(shutil.which, DESKTOP_TOOLS)), reason="no desktop's tools")
@pytest.mark.parametrize("folder", ["bin", 'my "own" $programs'])
def test_the_desktop_entry_is_installed_and_removed(tmp_path, folder):
    def run(*command):
        home = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        return subprocess.check_output(command, env=home, text=True)

    program, share = tmp_path / folder / "regstudio", tmp_path / ".local" / "share"
    program.parent.mkdir()
    program.touch(0o755)
    installer = (sys.executable, ROOT / "packaging" / "install_desktop.py")
    run(*installer, program)
    assert run("desktop-file-validate", share / "applications" / "regstudio.desktop") == ""
    assert "application/x-regstudio:*.regstudio" in (share / "mime" / "globs2").read_text()
    defaults = (tmp_path / ".config" / "mimeapps.list").read_text()
    assert "application/x-regstudio=regstudio.desktop" in defaults
    assert list(share.rglob("regstudio.svg"))
    run(*installer, "--remove")
    assert not list(share.rglob("*regstudio*"))


def test_the_readmes_commands_suit_every_shell_and_ci_runs_the_second():
    block = (ROOT / "README.md").read_text("utf-8").split("```")[1]
    start, test = (line.partition("#")[0].strip() for line in block.strip().splitlines())
    assert start.startswith("python3 packaging/run.py ") and "&&" not in block
    assert test in (ROOT / ".ci" / "run").read_text().splitlines()


def test_uv_is_never_installed_in_the_systems_python():
    commands = runpy.run_path(str(ROOT / "packaging" / "run.py"))["install_commands"]
    (_, (python, *_)) = commands(True, True, "win32")
    assert Path(python) == ROOT.resolve() / ".uv" / "Scripts" / "python.exe"
    (install,) = commands(True, False, "linux")
    assert install[-2:] == ["--target", str(ROOT.resolve() / ".uv")]
    assert commands(False, False, "linux") == []
