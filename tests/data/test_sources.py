import zipfile
from datetime import date, datetime, time

import pytest
import xlsxwriter

from regstudio.data import limits
from regstudio.data.options import Pasted, ReadOptions
from regstudio.data.readers import contents_of
from regstudio.data.table import Kind
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    def workbook(corner=(0, 0), **sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(corner[0] + index, corner[1], row)
        return path

    return workbook


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, save, encoding):
    path = save("t (µs),T (°C)\r\n1,20\r\n2,21\r\n".encode(encoding))
    assert read(path).text == "t (µs),T (°C)|1,20|2,21"


def test_the_only_accent_may_come_late(read, save):
    path = save(("g,y\n" + "a,1\n" * 80_000 + "é,2\n").encode("cp1252"))
    assert read(path)["g"].levels == ("a", "é")


def test_another_encoding_is_the_users_choice(read, save):
    path = save("доза,y\n1,2\n".encode("cp1251"))
    assert read(path, encoding="cp1251").text == "доза,y|1,2"
    with pytest.raises(InputError, match="--encoding"):
        read(path, encoding="utf-8")


def test_text_that_begins_like_a_bitmap_or_is_named_like_a_workbook(read, save):
    assert read(save("BMI\tage\n22.5\t30\n", "data.xls")).text == "BMI,age|22.5,30"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b",,\n,,\n", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither a workbook nor text"),
        (b"x,y\n1,2\n3,4\0\0\0" + b"5,6\n", "Line 3 holds a NUL"),
        (b"<Document>\n<Cells>\n1.5\n2.5\n</Cells>\n</Document>\n", "XML"),
        (b"<!-- made today -->\n<a>\n1,2\n</a>", "XML"),
        (b"<html><table><tr><td>1,2", "HTML"),
        (b'[{"x": 1, "y": 2}]', "JSON"),
        pytest.param(b"1," * 1_100_000, "characters on one line", id="endless line"),
        (b"PK\x03\x04 cut short", "damaged workbook"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged workbook"),
    ],
)
def test_unusable_files_are_refused_by_name(read, save, content, words):
    with pytest.raises(InputError, match=f"data.csv.*{words}"):
        read(save(content))


def test_missing_files_and_folders(read, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        read(tmp_path)


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_ROWS", "MOST_COLUMNS", "MOST_CELLS"])
def test_limits_on_text(read, save, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match="more than 3 "):
        read(save("a,b,c,d\n" + "1,2,3,4\n" * 5))


def test_limits_on_workbooks(read, workbook, monkeypatch):
    corners = [[1] * 200, *[[]] * 100_000, [None] * 16_000 + [2] * 200]
    with pytest.raises(InputError, match="cells in a sheet"):
        read(workbook(Data=corners))
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked"):
        read(workbook(Data=[["x"], [1]]))


@pytest.mark.parametrize(
    "options",
    [
        {"sheet": 0},
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"separator": "::"},
        {"separator": ""},
        {"decimal": "·"},
        {"header_line": -1},
        {"header_line": "2"},
        {"date_order": "ydm"},
        {"missing": [None]},
        {"time_format": "ss"},
        {"table": 0},
        {"cells": "B5"},
        {"cells": "D5:B9"},
        {"cells": 5},
        {"units_line": 2, "header_line": 2},
        {"transpose": "yes"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        ReadOptions(**options)


def test_a_lone_missing_spelling_is_not_split_into_letters():
    assert ReadOptions(missing="-999").missing == ("-999",)


def test_the_contents_of_an_ambiguous_file_can_be_shown():
    contents = contents_of(Pasted("Title\r\n\r\nx\ty\r\n1\t1,234"), ReadOptions(), Progress())
    assert contents.rows == [["Title"], [""], ["x", "y"], ["1", "1,234"]]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("count", [2, 51, 4000])
def test_nul_padding_is_dropped(read, save, encoding, count):
    padding = "\0" * count
    text = f"Device: µ1{padding}\r\nx{padding};T (°C)\r\n1;20\r\n2;21\r\n{padding}"
    assert read(save(text.encode(encoding))).text == "x,T (°C)|1,20|2,21"


def test_names_in_angle_brackets_are_no_xml(read, save):
    assert read(save("<OPEN>,<CLOSE>\n1,2\n")).text == "<OPEN>,<CLOSE>|1,2"


def test_a_table_away_from_a1(read, workbook):
    rows = [
        ["Assay 7"],
        [],
        ["x", "y"],
        ["s", "mV"],
        [1, 0.1234567890123456],
        [2, 1.234],
        ["Total", 1.357],
    ]
    path = workbook(corner=(2, 1), Data=rows)
    outcome = read(path)
    assert outcome.text == "x,y|1,0.1234567890123456|2,1.234"
    assert outcome["y"].unit == "mV"
    assert outcome.guessed.header_line == 5
    assert contents_of(path, ReadOptions(), Progress()).rows[4] == ["", "x", "y"]
    assert read(path, cells="C7:C8").text == "y|0.1234567890123456|1.234"


def test_the_cells_of_a_sheet_keep_their_types(read, workbook):
    rows = [
        ["day", "at", "note", "mixed"],
        [date(2024, 4, 3), time(9, 30), '"a"\tb\nc', 1.234],
        [datetime(2024, 4, 4, 12), time(10), True, "2,5"],
    ]
    for options in ({}, {"decimal": ","}):
        assert read(workbook(Data=rows), **options).text == (
            'day,at,note,mixed|2024-04-03,09:30:00,"a" b c,1.234|'
            "2024-04-04 12:00:00,10:00:00,TRUE,2.5"
        )


def test_choosing_a_sheet(read, workbook):
    path = workbook(Cover=[["Read me"]], Blank=[], Run=[["x"], [1], [2], [3]], More=[["z"], [9]])
    outcome = read(path)
    assert (outcome.text, outcome.guessed.sheet) == ("x|1|2|3", "Run")
    assert outcome.codes == ["other-sheets"]
    assert read(path, sheet="more").text == read(path, sheet=4).text == "z|9"
    assert contents_of(path, ReadOptions(), Progress()).sheets == ("Cover", "Blank", "Run", "More")
    with pytest.raises(InputError, match="Did you mean Run"):
        read(path, sheet="Runs")
    with pytest.raises(InputError, match="Blank is empty"):
        read(path, sheet="Blank")


def test_open_document_spreadsheets(read, tmp_path):
    rows = (
        '<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell>',
        '<table:table-cell office:value-type="float" office:value="1.5"/>',
    )
    cells = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    path = tmp_path / "book.ods"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            "<office:document-content><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{cells}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert read(path).text == "x|1.5"


def test_files_are_stacked_by_column_name(read, save):
    first = save("x,g\n1,b\n2,a\n", "one/run.csv")
    second = save("Run 2\ng;x;z\nc;3,5;7\nc;oops;8\nc;4;9\n", "two/run.csv")
    outcome = read(first, second)
    assert outcome.text.split("|")[:4] == [
        "x,g,z,file",
        "1,b,,one/run.csv",
        "2,a,,one/run.csv",
        "3.5,c,7,two/run.csv",
    ]
    assert outcome["x"].unreadable == {3: "oops"}
    assert outcome.codes == ["lines-skipped", "columns-differ"]
    assert outcome.notes[0].message.startswith("two/run.csv: ")


def test_stacking_keeps_unlike_columns_as_text_and_refuses_unlike_units(read):
    column = read("g,y\n1,2\n", "g,y\nA,3\n")["g"]
    assert (column.kind, column.levels) == (Kind.TEXT, ("1", "A"))
    with pytest.raises(InputError, match=r"mg in .* and kg in"):
        read("x,y\nms,mg\n1,2\n", "x,y\nms,kg\n1,2\n")


def test_thirty_stacked_files_give_one_note_of_each_kind(read, save):
    titles = [f"Run {n}\n" * (1 + n % 2) for n in range(30)]
    files = [save(f"{title}x,y\n1,2\n3,4\n", f"{n}.csv") for n, title in enumerate(titles)]
    outcome = read(*files, save("x,y,z\n1,2,3\n4,5,6\n\nSigned: Bo"))
    assert outcome.codes == ["lines-skipped", "lines-skipped", "columns-differ"]
    assert "0.csv: Skipped 1 line above" in outcome.said
    assert "6.csv and 23 more." in outcome.said
    assert "24 more have no z" in outcome.said
