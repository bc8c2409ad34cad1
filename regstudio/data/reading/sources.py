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

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
"""The encodings that are detected. Given a free choice, detectors turn °C into other scripts."""
NOT_TEXT = (
    "It is neither a workbook nor text in a known encoding. "
    'If it is text, name its encoding with --encoding (in Python, encoding="cp1250").'
)
HEAD_BYTES = 1 << 20
"""How much of a file shows which line ends it uses."""
LARGE_BYTES = 1 << 23
"""The size from which a file is left on the disk and read in pieces."""
EXCERPT_BYTES = 1 << 15
"""The size of each excerpt from which a large file's encoding is detected."""
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_MARKUP = re.compile(rb'\s*(?:<(?:\?xml|!doctype|html|table)\b|(?:\[\s*)?\{\s*"[^"]*"\s*:)', re.I)
_CONTENT = re.compile(rb"[^\s,;]")


@dataclass(frozen=True)
class SourceText:
    """The text of a source. A sheet is its rows, with tabs between the cells."""

    data: Text
    encoding: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()

    @property
    def is_empty(self) -> bool:
        """Whether the text holds nothing but whitespace, commas and semicolons."""
        return isinstance(self.data, bytes) and not _CONTENT.search(self.data)


def source_name(source: Source) -> str:
    """The name by which messages refer to a source."""
    return "the pasted text" if isinstance(source, Pasted) else source.name or str(source)


def load(source: Source, options: ReadOptions, progress: Progress) -> SourceText:
    """Load the text of a file, a workbook's sheet or a paste."""
    if isinstance(source, Pasted):
        return SourceText(_normalized(source.text.encode(errors="replace")))
    if loaded := _left_on_the_disk(source, options, progress):
        return loaded
    data = _file_bytes(source)
    if is_workbook(data):
        sheet = read_sheet(data, options, progress)
        return SourceText(sheet.text.encode(), None, sheet.name, sheet.names, sheet.notes)
    codec = codecs.lookup(options.encoding or _encoding_of(data)).name
    data = _normalized(data if codec == "utf-8" else data.decode(codec).encode())
    _check_is_plain_text(data)
    return SourceText(data, codec)


def _left_on_the_disk(path: Path, options: ReadOptions, progress: Progress) -> SourceText | None:
    """Open a large file for reading in pieces, or return None if it must be read whole.

    Only a file that needs no change, other than of its encoding line by line, is opened.
    """
    try:
        state = path.stat()
    except OSError:
        return None
    if not LARGE_BYTES <= state.st_size <= limits.MOST_BYTES:
        return None
    text = StoredText(path, state)
    head = text[:HEAD_BYTES]
    bare = head.removeprefix(codecs.BOM_UTF8).removesuffix(b"\r")
    is_odd = is_workbook(head) or _LONE_RETURN.search(bare) or _MARKUP.match(bare)
    if is_odd or not _CONTENT.search(bare) or text[-1:] == b"\x1a":
        return None
    excerpts = _encoding_excerpts(text, progress)
    if excerpts is None:
        return None
    codec = codecs.lookup(options.encoding or _encoding_of(excerpts)).name
    if codec in ("utf-8", "utf-8-sig"):
        mark_length = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
        return SourceText(replace(text, first=mark_length), codec)
    if codec == "cp1252":
        return SourceText(replace(text, codec=codec), codec)
    return None


def _encoding_excerpts(text: StoredText, progress: Progress) -> bytes | None:
    """The lines that decide the encoding: the first, and the first that are not UTF-8.

    The result is None if the file holds a NUL.
    """
    decoder = codecs.getincrementaldecoder("utf-8")()
    excerpts: list[bytes] = []
    for piece in text.pieces():
        progress.report(progress.label)
        if b"\0" in piece:
            return None
        if not excerpts:
            end = piece.rfind(b"\n", 0, EXCERPT_BYTES) + 1
            excerpts.append(piece[:end])
        has_found_other_encoding = len(excerpts) > 1
        try:
            decoder.decode(b"" if has_found_other_encoding else piece)
        except UnicodeDecodeError as error:
            start = max(error.start - 100, 0)
            excerpts.append(error.object[start : start + EXCERPT_BYTES])
    return b"".join(excerpts)


def _check_is_plain_text(data: bytes) -> None:
    position = data.find(b"\0")
    if position >= 0:
        line = data.count(b"\n", 0, position) + 1
        raise InputError(f"Line {line:,} holds a NUL byte. {NOT_TEXT}")
    if _MARKUP.match(data):
        raise InputError("It is HTML, XML or JSON, which is not read. Save it as CSV or xlsx.")


def _encoding_of(data: bytes) -> str:
    """Detect the encoding, or assume UTF-8.

    chardet names none when a header begins like a binary format, as BMI and MZ do.
    """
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
    return with_line_feeds(data) if _LONE_RETURN.search(data, 0, HEAD_BYTES) else data


def with_line_feeds(data: bytes) -> bytes:
    """Replace every kind of line end with LF."""
    # A CRLF that was written in text mode on Windows has gained a second CR.
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
