"""A file that is read from the disk in pieces must give what it gives when it is held whole."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from regstudio.data.options import ReadOptions
from regstudio.data.reading import blocks, sources, stored
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress

ROWS = [f"{n},{n / 7!r},{'ab'[n % 2]}" for n in range(3000)]
PLAIN = "\n".join(["x,y,g", *ROWS])
WARM = "\n".join(["Température de l'été", "", "x,T (°C),g", *ROWS, ""])
LATE = "\n".join(["x,y,g", *ROWS[:2500], "1,2,café crème", *ROWS[2500:]])
QUOTED = "\n".join(["x,y,g", *(f'{n},1,"two\nlines"' for n in range(3000))])
FILES = {
    "plain": (PLAIN.encode(), True),
    "windows": (PLAIN.replace("\n", "\r\n").encode(), True),
    "marked": (WARM.encode("utf-8-sig"), True),
    "cp1252": (WARM.encode("cp1252"), True),
    "late utf-8": (LATE.encode(), True),
    "late cp1252": (LATE.encode("cp1252"), True),
    "quoted": (QUOTED.encode(), True),
    "old mac": (PLAIN.replace("\n", "\r").encode(), False),
    "utf-16": (WARM.encode("utf-16"), False),
    "dos": (PLAIN.encode() + b"\x1a", False),
}


@pytest.fixture
def make_large(monkeypatch):
    def make_large():
        monkeypatch.setattr(sources, "LARGE_BYTES", 1000)
        monkeypatch.setattr(stored, "PIECE_BYTES", 5000)
        monkeypatch.setattr(stored, "SEARCH_BYTES", 7)
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 1)

    return make_large


@pytest.mark.parametrize("name", FILES)
def test_the_same_table_either_way(name, read, make_large, tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes(FILES[name][0])
    whole = read(path)
    make_large()
    with sources.opened(path, ReadOptions(), Progress()) as loaded:
        assert isinstance(loaded.data, stored.StoredText) == FILES[name][1]
    pieces = read(path)
    assert (pieces.text, pieces.notes, pieces.guessed) == (whole.text, whole.notes, whole.guessed)
    assert len(pieces.table) >= 3000


def test_a_late_nul_is_refused_with_its_line(read, make_large, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(PLAIN + "\n1,2\x003,a")
    make_large()
    with pytest.raises(InputError, match="Line 3,002 holds a NUL"):
        read(path)


def test_a_file_may_grow_but_not_change_while_it_is_read(make_large, tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes(PLAIN.encode())
    make_large()
    with sources.opened(path, ReadOptions(), Progress()) as loaded:
        with path.open("ab") as file:
            file.write(b"\n1,2,a")
        assert loaded.data[:] == PLAIN.encode()
    for change in (lambda: os.utime(path, (0, 0)), lambda: path.write_text("x,y")):
        opening = sources.opened(path, ReadOptions(), Progress())
        with pytest.raises(InputError, match="changed while"), opening:
            change()


def test_a_file_is_opened_once_and_needs_no_identity(read, make_large, tmp_path, monkeypatch):
    """On a network drive each opening is slow, and may give another inode number."""
    path = tmp_path / "table.csv"
    path.write_bytes(PLAIN.encode())
    make_large()
    files = []
    real_open = Path.open

    def counting_open(*arguments, **keywords):
        files.append(real_open(*arguments, **keywords))
        return files[-1]

    def drifting_fstat(descriptor, real=os.fstat):
        state = real(descriptor)
        return SimpleNamespace(st_size=state.st_size, st_mtime=state.st_mtime, st_ino=object())

    monkeypatch.setattr(Path, "open", counting_open)
    monkeypatch.setattr(os, "fstat", drifting_fstat)
    assert len(read(path).table) == 3000
    assert [file.closed for file in files if file.name == str(path)] == [True]
