"""The text of a large file, which stays on the disk and is read a piece at a time."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from threading import Lock
from typing import BinaryIO

from regstudio.compute.passes import mapped
from regstudio.feedback.errors import InputError

PIECE_BYTES = 1 << 20
"""The size of one read, when the whole file is scanned."""
SEARCH_BYTES = 1 << 13
"""The size of the first read of a search, which usually ends nearby."""
_CHANGED = "It changed while it was being read."


@dataclass(frozen=True)
class StoredText:
    """An open file with as much of the interface of `bytes` as the readers use.

    Its encoding must keep ASCII as it is. A position is one in the file, and a slice comes as
    UTF-8. What is appended meanwhile is not seen.
    """

    file: BinaryIO
    """It stays open, since on a network drive an opening is slow and gives no sure identity."""
    state: os.stat_result
    """The file's status when it was opened, by which a change is noticed."""
    codec: str = "utf-8"
    first: int = 0
    """The length of a byte order mark."""
    _lock: Lock = field(default_factory=Lock)

    def __len__(self) -> int:
        return self.state.st_size - self.first

    def __getitem__(self, span: slice) -> bytes:
        start, end, _ = span.indices(len(self))
        raw = self._read(start, end)
        return raw if self.codec == "utf-8" or raw.isascii() else raw.decode(self.codec).encode()

    def pieces(self) -> Iterator[bytes]:
        """Yield the whole file in pieces, as they are stored and without decoding."""
        return (self._read(at, at + PIECE_BYTES) for at in range(0, len(self), PIECE_BYTES))

    def find(self, byte: bytes, start: int, end: int | None = None) -> int:
        """The position of the first `byte` from `start` to `end`, or -1 if there is none."""
        end = len(self) if end is None else min(end, len(self))
        size = SEARCH_BYTES
        while start < end:
            place = self._read(start, min(start + size, end)).find(byte)
            if place >= 0:
                return start + place
            start += size
            size = PIECE_BYTES
        return -1

    def count(self, byte: bytes, start: int = 0, end: int | None = None) -> int:
        """The number of times that `byte` occurs from `start` to `end`."""
        last = len(self) if end is None else end
        starts = range(start, last, PIECE_BYTES)
        return sum(
            mapped(lambda at: self._read(at, min(at + PIECE_BYTES, last)).count(byte), starts)
        )

    def check_unchanged(self) -> None:
        """Raise `InputError` if the file has been rewritten since it was opened."""
        now = os.fstat(self.file.fileno())
        then = self.state
        is_same = now.st_size == then.st_size and now.st_mtime == then.st_mtime
        if not (is_same or now.st_size > then.st_size):
            raise InputError(_CHANGED)

    def _read(self, start: int, end: int) -> bytes:
        size = max(min(end, len(self)) - start, 0)
        with self._lock:
            self.file.seek(self.first + start)
            raw = self.file.read(size)
        if len(raw) < size:
            raise InputError(_CHANGED)
        return raw


Text = bytes | StoredText
"""The text of a source, in memory or on the disk."""
