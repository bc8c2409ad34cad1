"""Runs a command in the project's environment, which it sets up first. It needs only Python.

    python3 packaging/run.py regstudio            is  uv run regstudio
    python3 packaging/run.py uv tool install .    is  uv tool install .

If uv is not on the PATH, it is installed in the folder .uv of this clone. The system's own Python
is left as it is, which Debian and Homebrew insist on. An old Python can run this too.
"""

import os
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OWN_UV = ROOT / ".uv"
NO_PIP = """This Python has no pip, so it cannot fetch uv. On Debian or Ubuntu, run
    sudo apt-get install python3-venv
and try again. Elsewhere, install pip or uv with your package manager."""


def main(arguments):
    if not arguments:
        sys.exit(__doc__)
    uv = shutil.which("uv") or own_uv() or install_uv()
    if arguments[0] == "uv":
        command = [uv, *arguments[1:]]
    else:
        command = [uv, "run", "--project", str(ROOT), *arguments]
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C reaches the command, which then ends
    return subprocess.call(command)


def own_uv():
    """Return the path of the uv that was installed in this clone, or None."""
    folders = (str(OWN_UV / name) for name in ("bin", "Scripts"))
    return shutil.which("uv", path=os.pathsep.join(folders))


def install_uv():
    """Install uv in this clone, and return its path."""
    commands = install_commands(bool(find_spec("pip")), bool(find_spec("ensurepip")), sys.platform)
    if not commands:
        sys.exit(NO_PIP)
    print(f"Installing uv in {OWN_UV}", file=sys.stderr)
    is_installed = all(subprocess.call(command) == 0 for command in commands)
    return (is_installed and own_uv()) or sys.exit("uv could not be installed.")


def install_commands(has_pip, has_ensurepip, platform):
    """Return the commands that install uv with what this Python has. There are none without pip."""
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv"]
    if has_ensurepip:
        python = OWN_UV / ("Scripts/python.exe" if platform == "win32" else "bin/python")
        return [[sys.executable, "-m", "venv", str(OWN_UV)], [str(python), *install]]
    if has_pip:
        return [[sys.executable, *install, "--upgrade", "--target", str(OWN_UV)]]
    return []


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
