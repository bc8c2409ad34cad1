"""Replacing a file in one step, so that no failure leaves half of one."""

import errno
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from regstudio.feedback.errors import InputError
from regstudio.project.paths import data_files, is_same_file


@contextmanager
def replacing(path: Path, sources: Iterable[object] = ()) -> Iterator[BinaryIO]:
    """Yield a temporary file, which replaces `path` only once it is all on the disk.

    A file among `sources` is never replaced.
    """
    try:
        _check_is_replaceable(path, sources)
        target = Path(os.path.realpath(path))
        draft = target.parent / f".{secrets.token_hex(8)}.part"
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError):
                shutil.copymode(target, draft)
            _move(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None


def is_held_open(error: OSError, platform: str) -> bool:
    """Return whether a file that may be written could not be replaced because a program has it.

    Windows denies access to such a file. Other systems meet one on a Windows share, as busy.
    """
    return error.errno == errno.EBUSY or (platform == "win32" and error.errno == errno.EACCES)


def _check_is_replaceable(path: Path, sources: Iterable[object]) -> None:
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return
    if any(is_same_file(path, file) for file in data_files(sources)):
        raise InputError(f"{path.name} holds the data. Choose another name.")
    if not (stat.S_ISREG(mode) and os.access(path, os.W_OK)):
        raise InputError(f"{path} cannot be written: it is read-only, or not a file.")


def _move(draft: Path, target: Path) -> None:
    try:
        draft.replace(target)
    except OSError as error:
        if is_held_open(error, sys.platform):
            raise InputError(
                f"{target.name} seems to be open in another program, such as Excel. "
                "Close it there and try again, or choose another name."
            ) from None
        raise
