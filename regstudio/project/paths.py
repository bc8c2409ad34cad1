"""Paths that came from another system or folder, and whether two paths lead to one file."""

import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath


def readable(path: Path | str) -> str:
    """Return a path as text that can be written anywhere. Bytes that are not UTF-8 become �."""
    return os.fsencode(path).decode(errors="replace")


def stored_path(text: str) -> Path:
    """Return a path that any system wrote, so that this one finds its folders and its name."""
    windows_path = PureWindowsPath(text)
    return Path(windows_path.as_posix() if windows_path.drive else text)


def data_files(sources: Iterable[object], project_file: Path | None = None) -> list[Path]:
    """Return the files among a table's sources, and where each would be if it moved with a project.

    A project stores whole paths, which are out of date once its folder has been copied. The copy
    of /lab/raw/a.csv may then be a.csv, raw/a.csv or ../raw/a.csv, seen from the project file.
    """
    files = [source for source in sources if isinstance(source, Path)]
    if project_file is None:
        return files
    return files + [place for file in files for place in _places(file, project_file)]


def copy_beside(file: Path, project_file: Path) -> Path:
    """Return the copy of a data file that came along with a project, or else the file itself."""
    # Path.is_file would raise an error for a file in a folder that cannot be read.
    copy = next(filter(os.path.isfile, _places(file, project_file)), file)
    return file if os.path.realpath(copy) == os.path.realpath(file) else copy


def _places(file: Path, project_file: Path) -> list[Path]:
    """Return where a file may be if it moved with a project, with the likeliest place first."""
    folder = Path(os.path.realpath(project_file)).parent
    endings = [file.parts[start:] for start in range(1, len(file.parts))]
    inside = [folder.joinpath(*ending) for ending in endings]
    return inside + [folder.parent.joinpath(*ending) for ending in endings[:-1]]


def is_same_file(one: Path, other: Path) -> bool:
    """Return whether two paths lead to one file. It is False where that cannot be looked up.

    On a network drive the number of a file may be 0, or change each time that it is opened. So
    the name, the size and the time of the last change also count, if all three agree.
    """
    try:
        one = Path(os.path.realpath(one))
        other = Path(os.path.realpath(other))
        if readable(one) == readable(other):
            return True
        first = one.stat()
        second = other.stat()
    except (OSError, ValueError):
        return False
    if first.st_ino and os.path.samestat(first, second):
        return True
    has_same_name = one.name.casefold() == other.name.casefold()
    return has_same_name and (first.st_size, first.st_mtime) == (second.st_size, second.st_mtime)
