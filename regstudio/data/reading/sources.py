"""From a file, a sheet or a paste to one form: UTF-8 text whose lines end in LF or CRLF."""

import codecs
import re
from dataclasses import dataclass, replace
from pathlib import Path

import chardet

from regstudio.data import limits
from regstudio.data.options import Pasted, ReadOptions, Source
from regstudio.data.reading.stored import StoredText, Text
from regstudio.data.reading.workbooks import is_workbook, read_sheet
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress

# Given a free choice, detectors turn °C into other scripts.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
NOT_TEXT = (
    "It is neither a workbook nor text in a known encoding. "
    'If it is text, name its encoding with --encoding (in Python, encoding="cp1250").'
)
TELLING_BYTES = 1 << 20
"""How much of a file shows which line ends it uses."""
LARGE_BYTES, TELLING_LINES_BYTES = 1 << 23, 1 << 15
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_MARKUP = re.compile(rb'\s*(?:<(?:\?xml|!doctype|html|table)\b|(?:\[\s*)?\{\s*"[^"]*"\s*:)', re.I)
_CONTENT = re.compile(rb"[^\s,;]")


@dataclass(frozen=True)
class Document:
    """The text of a source. A sheet is its rows, with tabs between the cells."""

    data: Text
    encoding: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()

    @property
    def is_empty(self) -> bool:
        return isinstance(self.data, bytes) and not _CONTENT.search(self.data)


def source_name(source: Source) -> str:
    return "the pasted text" if isinstance(source, Pasted) else source.name or str(source)


def load(source: Source, options: ReadOptions, progress: Progress) -> Document:
    if isinstance(source, Pasted):
        return Document(_normalized(source.text.encode(errors="replace")))
    if document := _left_on_the_disk(source, options, progress):
        return document
    data = _file_bytes(source)
    if is_workbook(data):
        sheet = read_sheet(data, options, progress)
        return Document(sheet.text.encode(), None, sheet.name, sheet.names, sheet.notes)
    codec = codecs.lookup(options.encoding or _encoding_of(data)).name
    data = _normalized(data if codec == "utf-8" else data.decode(codec).encode())
    _check_is_plain_text(data)
    return Document(data, codec)


def _left_on_the_disk(path: Path, options: ReadOptions, progress: Progress) -> Document | None:
    """A large file that needs no change, other than of its encoding line by line."""
    try:
        state = path.stat()
    except OSError:
        return None
    if not LARGE_BYTES <= state.st_size <= limits.MOST_BYTES:
        return None
    text = StoredText(path, state)
    head = text[:TELLING_BYTES]
    bare = head.removeprefix(codecs.BOM_UTF8).removesuffix(b"\r")
    is_odd = is_workbook(head) or _LONE_RETURN.search(bare) or _MARKUP.match(bare)
    if is_odd or not _CONTENT.search(bare) or text[-1:] == b"\x1a":
        return None
    if (telling := _telling_lines(text, progress)) is None:
        return None
    codec = codecs.lookup(options.encoding or _encoding_of(telling)).name
    if codec in ("utf-8", "utf-8-sig"):
        return Document(replace(text, first=3 * head.startswith(codecs.BOM_UTF8)), codec)
    return Document(replace(text, codec=codec), codec) if codec == "cp1252" else None


def _telling_lines(text: StoredText, progress: Progress) -> bytes | None:
    """Those that decide the encoding: the first, and the first that are not UTF-8. None if the
    file holds a NUL."""
    decoder, telling = codecs.getincrementaldecoder("utf-8")(), list[bytes]()
    for piece in text.pieces():
        progress.report(progress.label)
        if b"\0" in piece:
            return None
        telling = telling or [piece[: piece.rfind(b"\n", 0, TELLING_LINES_BYTES) + 1]]
        try:
            decoder.decode(b"" if telling[1:] else piece)
        except UnicodeDecodeError as error:
            telling.append(error.object[max(error.start - 100, 0) :][:TELLING_LINES_BYTES])
    return b"".join(telling)


def _check_is_plain_text(data: bytes) -> None:
    if (position := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, position) + 1
        raise InputError(f"Line {line:,} holds a NUL byte. {NOT_TEXT}")
    if _MARKUP.match(data):
        raise InputError("It is HTML, XML or JSON, which is not read. Save it as CSV or xlsx.")


def _encoding_of(data: bytes) -> str:
    """chardet names none when a header begins like a binary format, as BMI and MZ do."""
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS)
    return found["encoding"] or "utf-8"


def _file_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError("It is a folder, not a file.")
        limits.check_limit(path.stat().st_size, limits.MOST_BYTES, "bytes")
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no such file: {path}") from None
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def _normalized(data: bytes) -> bytes:
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")  # DOS marks the end so
    return with_line_feeds(data) if _LONE_RETURN.search(data, 0, TELLING_BYTES) else data


def with_line_feeds(data: bytes) -> bytes:
    # A CRLF that was written in text mode on Windows has gained a second CR.
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
