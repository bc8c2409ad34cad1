"""Puts regstudio in this user's Linux menu, with its icon, and has it open .regstudio files."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).absolute().parent
PROJECT_TYPE = "application/x-regstudio"
ENTRY = "applications/regstudio.desktop"
ICON = "icons/hicolor/scalable/apps/regstudio.svg"
TYPES = "mime/packages/regstudio.xml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", help="(default: this bundle's, or the one on PATH)")
    parser.add_argument("--remove", action="store_true", help="take them away again")
    arguments = parser.parse_args()
    home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    if arguments.remove:
        remove(home)
        print(f"Removed regstudio from {home}.")
        return
    candidates = (
        [arguments.program] if arguments.program else [HERE.parent / "regstudio", "regstudio"]
    )
    program = next(filter(None, map(shutil.which, candidates)), None)
    if program is None:
        parser.error(f"cannot find the program {candidates[-1]}. Give its path.")
    install(Path(program).absolute(), home)
    print(f"Installed in {home}, for {Path(program).absolute()}.")


def install(program: Path, home: Path) -> None:
    entry = (HERE / "regstudio.desktop").read_text("utf-8")
    icon = HERE / "regstudio.svg"  # in a bundle
    if not icon.exists():
        icon = HERE.parent / "resources" / "icons" / icon.name
    contents = {
        ENTRY: entry.replace("Exec=regstudio", f"Exec={quoted(program)}").encode(),
        ICON: icon.read_bytes(),
        TYPES: (HERE / "regstudio.xml").read_bytes(),
    }
    for name, content in contents.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)
    _refresh(home)
    # A project is a zip file, which an archive manager would otherwise claim.
    Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").mkdir(exist_ok=True)
    _run("xdg-utils", "xdg-mime", "default", Path(ENTRY).name, PROJECT_TYPE)


def remove(home: Path) -> None:
    installed = [home / name for name in (ENTRY, ICON, TYPES) if (home / name).exists()]
    for file in installed:
        file.unlink()
    if installed:
        _refresh(home)


def quoted(program: Path) -> str:
    """For an Exec line, where backslashes are read twice: for the string, then for the quotes.
    A plain path stays bare, because xdg-open does not read quotes."""
    if re.fullmatch(r"[\w@+/.-]+", str(program)):
        return str(program)
    escaped = re.sub(r'["`$\\]', r"\\\g<0>", str(program))
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'


def _refresh(home: Path) -> None:
    _run("shared-mime-info", "update-mime-database", str(home / "mime"))
    _run("desktop-file-utils", "update-desktop-database", str(home / "applications"))
    if (icons := home / "icons" / "hicolor").exists():
        os.utime(icons)  # which tells a desktop that its cache of icons is old


def _run(package: str, *command: str) -> None:
    if not shutil.which(command[0]):
        print(f"{command[0]} is missing. Install {package}, and run this again.", file=sys.stderr)
    elif subprocess.run(command).returncode:
        sys.exit(f"{command[0]} failed.")


if __name__ == "__main__":
    main()
