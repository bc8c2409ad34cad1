"""From a file, a sheet or a paste to one form: UTF-8 text whose lines end in LF or CRLF."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

import chardet

from regstudio.data import limits
from regstudio.data.options import Pasted, ReadOptions, Source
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
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_MARKUP = re.compile(rb'\s*(?:<(?:\?xml|!doctype|html|table)\b|(?:\[\s*)?\{\s*"[^"]*"\s*:)', re.I)
_CONTENT = re.compile(rb"[^\s,;]")


@dataclass(frozen=True)
class Document:
    """The text of a source. A sheet is its rows, with tabs between the cells."""

    data: bytes
    encoding: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not _CONTENT.search(self.data)


def source_name(source: Source) -> str:
    return "the pasted text" if isinstance(source, Pasted) else source.name or str(source)


def load(source: Source, options: ReadOptions, progress: Progress) -> Document:
    if isinstance(source, Pasted):
        return Document(_normalized(source.text.encode(errors="replace")))
    data = _file_bytes(source)
    if is_workbook(data):
        sheet = read_sheet(data, options, progress)
        return Document(sheet.text.encode(), None, sheet.name, sheet.names, sheet.notes)
    codec = codecs.lookup(options.encoding or _encoding_of(data)).name
    data = _normalized(data if codec == "utf-8" else data.decode(codec).encode())
    _check_is_plain_text(data)
    return Document(data, codec)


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
