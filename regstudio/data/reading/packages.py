"""What calamine does not tell of a zipped workbook, taken from the XML before calamine reads it.

calamine gives an error and a formula with no value as empty cells, so they are rewritten as text.
It allocates a sheet's whole rectangle, so a stray cell far from the others is taken out.
"""

import io
import posixpath
import re
import zipfile
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from regstudio.compute.arrays import Indices, Mask
from regstudio.data import limits
from regstudio.data.cell_range import CellRange, column_number
from regstudio.data.reading.markup import parse_xml

NO_VALUE = "#FORMULA_WITHOUT_VALUE!"
"""The text that stands for a formula whose value the workbook does not store."""
SMALL_SHEET_CELLS = 200_000
"""The most cells in a rectangle that is read whole, however empty it is."""
STRAY_GAPS = (1000, 100)
"""The empty rows, or columns, that lie between a stray cell and the rest of its sheet."""
MOST_STRAY_CELLS = 100
ZIP = b"PK\x03\x04"
"""The first bytes of an xlsx or ods workbook."""

_TAG = rb"(?:\w+:)?"
_FILLED_CELL = re.compile(rb'<%bc\s[^<>]*?\br="([A-Z]{1,3})(\d{1,7})"[^<>]*(?<!/)>(?!</)' % _TAG)
_ERROR_CELL = re.compile(rb'(<%bc\s[^<>]*?\bt=)"e"' % _TAG)
_FORMULA_CELL = re.compile(
    rb"<(?P<prefix>%b)c(?P<attributes>\s[^<>]*)>\s*<%bf(?:\s[^<>]*)?(?:/>|>[^<]*</%bf>)\s*"
    rb"(?:<%bv\s*/>|<%bv>(?P<value>[^<]*)</%bv>)?\s*</%bc>" % ((_TAG,) * 7)
)
_CELL_END = re.compile(rb"</%bc>" % _TAG)
_HIDDEN_ROW = re.compile(rb'<%brow\s(?=[^<>]*\bhidden="(?:1|true)")[^<>]*?\br="(\d{1,7})"' % _TAG)
_PLACE = re.compile(rb' r="[A-Z]+(\d+)"')
_ODS_ERROR = re.compile(rb'office:string-value="" calcext:value-type="error"')
_ODS_MARK = re.compile(rb'number-rows-spanned="(?!1")|table:visibility=')


@dataclass
class SheetFindings:
    """What the XML of one sheet shows."""

    hidden_rows: list[int] = field(default_factory=list)
    """The numbers of the rows that are hidden, by a filter or by hand."""
    stray_cells: list[str] = field(default_factory=list)
    """The addresses of the cells that were taken out."""
    merged: list[CellRange] = field(default_factory=list)
    """The merged cells that span several rows."""


class PreparedWorkbook(NamedTuple):
    """A workbook as calamine should read it, with what calamine cannot tell about it."""

    data: bytes
    findings: dict[str, SheetFindings]
    """The findings by the name of their sheet."""
    is_ods: bool = False


def prepared(data: bytes) -> PreparedWorkbook:
    """Look through a zipped workbook, and mend it for calamine. Any other stays as it is."""
    if not data.startswith(ZIP):
        return PreparedWorkbook(data, {})
    findings: dict[str, SheetFindings] = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_limit(size, limits.MOST_UNPACKED_BYTES, "bytes when unpacked")
        names = set(archive.namelist())
        changed: dict[str, bytes] = {}
        is_ods = "content.xml" in names
        if is_ods:
            changed = _prepared_ods(archive, findings)
        elif {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= names:
            changed = _prepared_xlsx(archive, findings)
        if not changed:
            return PreparedWorkbook(data, findings, is_ods)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as copy:
            for name in names:
                copy.writestr(name, changed.get(name) or archive.read(name))
    return PreparedWorkbook(packed.getvalue(), findings, is_ods)


def _prepared_xlsx(
    archive: zipfile.ZipFile, findings: dict[str, SheetFindings]
) -> dict[str, bytes]:
    """Fill in the findings, and return the parts of the workbook that must change."""
    book = parse_xml(archive.read("xl/workbook.xml"))
    links = parse_xml(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in links}
    is_uncalculated = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book)
    changed = {}
    for sheet in book.iter("sheet"):
        part = parts.pop(sheet.get("id"), "")
        if part not in archive.namelist():
            continue
        original = archive.read(part)
        xml = _ERROR_CELL.sub(rb'\1"str"', original) if b't="e"' in original else original
        xml = _with_formulas_marked(xml, is_uncalculated) if b"f>" in xml or b"f t=" in xml else xml
        xml, strays = _without_strays(xml)
        hidden = _HIDDEN_ROW.findall(xml) if b"hidden=" in xml else []
        findings[sheet.get("name", "")] = SheetFindings(list(map(int, hidden)), strays)
        if xml != original:
            changed[part] = xml
    return changed


def _with_formulas_marked(xml: bytes, is_uncalculated: bool) -> bytes:
    """Give each formula that has no stored value the text `NO_VALUE`.

    Some programs store 0 for every formula, and ask the spreadsheet to calculate on opening.
    """
    values = (cell["value"] for cell in _FORMULA_CELL.finditer(xml))
    are_placeholders = is_uncalculated and all(value in (None, b"", b"0") for value in values)

    def marked(cell: re.Match[bytes]) -> bytes:
        has_value = cell["value"] or b't="str"' in cell["attributes"]  # a text may be empty
        if has_value and not are_placeholders:
            return cell[0]
        prefix = cell["prefix"]
        attributes = re.sub(rb'\st="\w*"', b"", cell["attributes"])
        value = b"<%bv>%b</%bv>" % (prefix, NO_VALUE.encode(), prefix)
        return b'<%bc%b t="str">%b</%bc>' % (prefix, attributes, value, prefix)

    return _FORMULA_CELL.sub(marked, xml)


def _without_strays(xml: bytes) -> tuple[bytes, list[str]]:
    """Take out the few cells that lie far from the rest of a sheet, and return their addresses."""
    if _most_cells(xml) <= max(SMALL_SHEET_CELLS, len(xml)):
        return xml, []
    found = [
        (int(cell[2]), column_number(cell[1].decode()), cell.start())
        for cell in _FILLED_CELL.finditer(xml)
    ]
    if not found:
        return xml, []
    rows, columns, starts = np.array(found).T
    kept = _in_main_cluster(rows, STRAY_GAPS[0]) & _in_main_cluster(columns, STRAY_GAPS[1])
    if (
        _area(rows, columns) <= SMALL_SHEET_CELLS
        or (~kept).sum() > MOST_STRAY_CELLS
        or not kept.any()
    ):
        kept[:] = True
    limits.check_limit(
        _area(rows[kept], columns[kept]), limits.MOST_SHEET_CELLS, "cells in a sheet"
    )
    pieces = []
    addresses = []
    position = 0
    for start in starts[~kept].tolist():
        cell = _FILLED_CELL.match(xml, start)
        end = _CELL_END.search(xml, start)
        if cell and end:
            addresses.append((cell[1] + cell[2]).decode())
            pieces.append(xml[position:start])
            position = end.end()
    return b"".join([*pieces, xml[position:]]), addresses


def _most_cells(xml: bytes) -> int:
    """A quick bound on the size of a sheet's rectangle, whose rows are written in order."""
    last = _PLACE.search(xml, max(xml.rfind(b' r="'), 0))
    width = column_number("Z")
    if re.search(rb'r="[A-Z]{2}', xml):
        width = column_number("XFD" if re.search(rb'r="[A-Z]{3}', xml) else "ZZ")
    return width * (int(last[1]) if last else limits.MOST_ROWS)


def _area(rows: Indices, columns: Indices) -> int:
    return int(np.ptp(rows) + 1) * int(np.ptp(columns) + 1)


def _in_main_cluster(places: Indices, gap: int) -> Mask:
    """Whether each place is in the largest of the groups that gaps of this size divide."""
    distinct, inverse = np.unique(places, return_inverse=True)
    clusters = np.cumsum(np.diff(distinct, prepend=distinct[0]) > gap)[inverse]
    found: Mask = clusters == np.bincount(clusters).argmax()
    return found


def _prepared_ods(archive: zipfile.ZipFile, findings: dict[str, SheetFindings]) -> dict[str, bytes]:
    """Fill in the findings, and return the parts of the workbook that must change."""
    xml = archive.read("content.xml")
    if _ODS_MARK.search(xml):
        for table in parse_xml(xml).iter("table"):
            findings[table.get("name", "")] = _ods_findings(table)
    # Without its empty value and its type, an error is read by the text that it shows.
    mended, count = _ODS_ERROR.subn(b"", xml)
    return {"content.xml": mended} if count else {}


def _ods_findings(table: Element) -> SheetFindings:
    findings = SheetFindings()
    top = 1
    for row in table.iter("table-row"):
        repeats = int(row.get("number-rows-repeated", 1))
        if row.get("visibility") in ("collapse", "filter") and any(row.itertext()):
            findings.hidden_rows += range(top, top + min(repeats, SMALL_SHEET_CELLS))
        left = 1
        for cell in row:
            if (height := int(cell.get("number-rows-spanned", 1))) > 1:
                findings.merged.append(CellRange(top, left, top + height - 1, left))
            left += int(cell.get("number-columns-repeated", 1))
        top += repeats
    return findings
