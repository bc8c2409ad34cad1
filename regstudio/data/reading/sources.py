"""Opening a source, by what it holds. Text becomes UTF-8 whose lines end in LF or CRLF."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import BinaryIO

import chardet

from regstudio.data import limits
from regstudio.data.options import Pasted, ReadOptions, Source
from regstudio.data.reading.loaded import SourceTable, SourceText, has_content
from regstudio.data.reading.prism import is_prism, read_prism
from regstudio.data.reading.stored import PIECE_BYTES, StoredText
from regstudio.data.reading.typed import is_parquet, is_stata, read_typed
from regstudio.data.reading.workbooks import is_workbook, read_sheet
from regstudio.feedback.errors import InputError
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
_ELEMENTS = re.compile(rb"\s*<[\w!][^<>]*>")
_LAST_TAG = re.compile(rb"(?:</[\w:.-]+|/|--)>\Z")
_PADDING = re.compile(rb'(?<![^\s,;"])\0++|(?<!\0)\0++(?![^\s,;"])')
_NUL_RUN = re.compile(rb"\0\0+")
_GZIP = b"\x1f\x8b"


def source_name(source: Source) -> str:
    """The name by which messages refer to a source."""
    return "the pasted text" if isinstance(source, Pasted) else source.name or str(source)


@contextmanager
def opened(
    source: Source, options: ReadOptions, progress: Progress
) -> Iterator[SourceText | SourceTable]:
    """Load a file, a workbook's sheet or a paste. A file is opened once, and closed at the end."""
    if isinstance(source, Pasted):
        yield SourceText(_normalized(source.text.encode(errors="replace")))
        return
    try:
        if source.is_dir():
            raise InputError("It is a folder, not a file.")
        with source.open("rb") as file:
            text = StoredText(file, os.fstat(file.fileno()))
            limits.check_limit(len(text), limits.MOST_BYTES, "bytes")
            if loaded := _left_on_the_disk(text, options, progress):
                yield loaded
                text.check_unchanged()
            else:
                yield _loaded(_all_bytes(file), options, progress)
    except FileNotFoundError:
        raise InputError(f"There is no such file: {source}") from None
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def _all_bytes(file: BinaryIO) -> bytes:
    if file.seekable():  # a pipe is not
        file.seek(0)
    return file.read()


def _loaded(data: bytes, options: ReadOptions, progress: Progress) -> SourceText | SourceTable:
    """Load a file that is held in memory."""
    if data.startswith(_GZIP):
        data = _unpacked(data, progress)
    if is_workbook(data):
        return read_sheet(data, options, progress)
    if is_prism(data):
        return read_prism(data, options)
    if is_stata(data) or is_parquet(data):
        return read_typed(data, options)
    # With its padding, a text would pass for binary data. UTF-16 has its NULs one at a time.
    codec = codecs.lookup(options.encoding or _encoding_of(_NUL_RUN.sub(b"", data))).name
    data = _normalized(data if codec == "utf-8" else data.decode(codec).encode())
    _check_is_plain_text(data)
    return SourceText(data, codec)


def _unpacked(data: bytes, progress: Progress) -> bytes:
    """Unpack a gzipped file. It is measured first, so that one past the limit takes no memory."""
    size = 0
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while piece := file.read(PIECE_BYTES):
                progress.report(progress.label)
                size += len(piece)
                limits.check_limit(size, limits.MOST_UNPACKED_BYTES, "bytes when unpacked")
            file.seek(0)
            return file.read(size)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"It is a damaged gzip file ({error}).") from None


def _left_on_the_disk(
    text: StoredText, options: ReadOptions, progress: Progress
) -> SourceText | None:
    """Prepare a large file for reading in pieces, or return None if it must be read whole.

    Only a file that needs no change, other than of its encoding line by line, is left.
    """
    if len(text) < LARGE_BYTES:
        return None
    head = text[:HEAD_BYTES]
    bare = head.removeprefix(codecs.BOM_UTF8).removesuffix(b"\r")
    is_odd = _LONE_RETURN.search(bare) or _is_markup(bare, text[-100:])
    if is_odd or not has_content(bare) or text[-1:] == b"\x1a":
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

    The result is None if the file holds a NUL, as every format but text does.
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
    if _is_markup(data, data[-100:]):
        raise InputError("It is HTML, XML or JSON, which is not read. Save it as CSV or xlsx.")


def _is_markup(head: bytes, tail: bytes) -> bool:
    """Whether a text is HTML, XML or JSON. XML that does not say so begins and ends with tags."""
    return bool(_MARKUP.match(head) or (_ELEMENTS.match(head) and _LAST_TAG.search(tail.rstrip())))


def _encoding_of(data: bytes) -> str:
    """Detect the encoding, or assume UTF-8.

    chardet names none when a header begins like a binary format, as BMI and MZ do.
    """
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS)
    return found["encoding"] or "utf-8"


def _normalized(data: bytes) -> bytes:
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")  # DOS marks the end so
    if b"\0" in data:
        data = _PADDING.sub(b"", data)  # instruments fill a field or a block with NULs
    return with_line_feeds(data) if _LONE_RETURN.search(data, 0, HEAD_BYTES) else data


def with_line_feeds(data: bytes) -> bytes:
    """Replace every kind of line end with LF."""
    # A CRLF that was written in text mode on Windows has gained a second CR.
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
