"""Replacing a file in one step, so that no failure leaves half of one."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from regstudio.feedback.errors import InputError


@contextmanager
def replacing(path: Path, sources: Iterable[object] = ()) -> Iterator[BinaryIO]:
    """Yield a temporary file, which replaces `path` only once it is all on the disk.

    A file among `sources` is never replaced.
    """
    target = path.resolve()
    draft = target.parent / f".{secrets.token_hex(8)}.part"
    try:
        files = [source for source in sources if isinstance(source, Path) and source.exists()]
        if target.exists() and any(map(target.samefile, files)):
            raise InputError(f"{path.name} holds the data. Choose another name.")
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"{path} cannot be written: it is read-only, or not a file.")
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError):
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None
