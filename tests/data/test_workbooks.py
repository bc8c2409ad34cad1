"""Sheets as spreadsheets and instruments save them."""

import zipfile
from datetime import date

import openpyxl
import pytest
import xlsxwriter

import regstudio
from regstudio.data.cells import with_cells
from regstudio.data.table import Kind
from regstudio.feedback.errors import InputError

ROWS = [["x", "y"], [1, 2.5], [2, 4.5], [3, 7]]
XY = "x,y|1,2.5|2,4.5|3,7"


@pytest.fixture
def saved(tmp_path):
    """Save rows with openpyxl, after any changes to the sheet."""

    def saved(rows, change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return saved


def timed(path, days, style, **settings):
    with xlsxwriter.Workbook(path, settings) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["t", "y"])
        sheet.write_column(1, 0, days, book.add_format({"num_format": style}))
        sheet.write_column(1, 1, [0.5] * len(days))
    return path


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize("style", ["h:mm:ss", "h:mm", "[h]:mm:ss"])
@pytest.mark.parametrize("days", [[0, 0.5, 1, 1.25, 40.5], [1.5, 2, 2.5]])
def test_times_go_on_past_a_day(read, tmp_path, days, style, date_1904):
    column = read(timed(tmp_path / "book.xlsx", days, style, date_1904=date_1904))["t"]
    assert (column.kind, (column.values / 86_400).tolist()) == (Kind.TIME, days)


def test_dates_from_1900_on_stay_dates(read, saved):
    rows = [["t", "y"], *([date(year, 1, 15), 1] for year in (1900, 1901, 1904))]
    assert read(saved(rows)).text == "t,y|1900-01-15,1|1901-01-15,1|1904-01-15,1"


@pytest.mark.parametrize("days", [1e9, -1e20, 1e300])
def test_an_absurd_duration_is_refused_with_its_row(read, tmp_path, days):
    with pytest.raises(InputError, match=r"Row 4 .* duration"):
        read(timed(tmp_path / "book.xlsx", [1, 2, days], "[h]:mm:ss"))


def test_a_merged_label_reaches_all_its_rows_but_a_merged_name_is_not_repeated(read, saved):
    rows = [[None, "Assay"], [None, "g", "dose", "y"], [None, None, "mg", "mV"]]
    rows += [[None, *row] for row in (["a", 1, 2], [None, None, 3], ["b", 5, 4], [None, 6, 5])]

    def merge(sheet):
        for cells in ("B1:D1", "B2:B3", "B4:B5", "C4:C5", "B6:B9"):
            sheet.merge_cells(cells)

    outcome = read(saved(rows, merge))
    assert outcome.text == "g,dose,y|a,1,2|a,1,3|b,5,4|b,6,5"
    assert [column.unit for column in outcome.table.columns] == ["", "mg", "mV"]
    assert "B4:B5" in outcome.said


def test_hidden_rows_are_read_and_named(read, saved):
    def hide(sheet):
        for row in (2, 4, 30):
            sheet.row_dimensions[row].hidden = True

    outcome = read(saved(ROWS, hide))
    assert (outcome.text, outcome.codes) == (XY, ["hidden-rows"])
    assert "2 hidden rows: rows 2 and 4." in outcome.said


def test_error_cells_are_unreadable_and_never_a_level(read, saved):
    outcome = read(saved([["g", "y"], ["a", 1], ["#REF!", 2], ["b", "#DIV/0!"], ["a", "#N/A"]]))
    assert (outcome["g"].levels, outcome["g"].unreadable) == (("a", "b"), {1: "#REF!"})
    assert with_cells(outcome["g"], {0: "#WHY?"}).levels == ("#WHY?", "a", "b")
    assert outcome["y"].unreadable == {2: "#DIV/0!"}
    assert outcome["y"].missing.tolist() == [False, False, True, True]


def test_formulas_with_no_stored_value_are_named(read, saved):
    path = saved([["x", "y"], *([n, f"=A{n}*2"] for n in range(2, 6))])
    assert read(path).codes == ["formulas-without-values"]
    with pytest.raises(InputError, match="FORMULA_WITHOUT_VALUE"):
        regstudio.fit(path, "y ~ x")


@pytest.mark.parametrize(("stored", "expected"), [([0, 0, 0], [None] * 3), ([0, 2, 4], [0, 2, 4])])
def test_zeros_that_only_hold_a_formulas_place_are_no_values(read, tmp_path, stored, expected):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        for x, value in enumerate(stored):
            sheet.write(x + 1, 0, x)
            sheet.write_formula(x + 1, 1, f"=A{x + 2}*2", None, value)
    values = read(tmp_path / "book.xlsx")["y"].values.tolist()
    assert [value if value == value else None for value in values] == expected


@pytest.mark.parametrize("far", ["Z1048576", "XFD1048576", "XFD30", "C300000"])
def test_a_far_cell_costs_nothing(read, saved, far):
    def paint(sheet):
        sheet[far].number_format = "0.00"

    def write(sheet):
        sheet[far] = "stray"

    painted = read(saved(ROWS, paint))
    assert (painted.text, painted.said) == (XY, "")
    written = read(saved(ROWS, write))
    assert (written.text, written.said) == (XY, f"Skipped 1 cell far from the rest: {far}.")


def test_an_ods_sheet_has_merged_hidden_and_error_cells_and_long_times_too(read, tmp_path):
    def cell(text, more=""):
        kind = f'"float" office:value="{text}"' if text.isdecimal() else '"string"'
        shown = f"<text:p>{text}</text:p>"
        return f"<table:table-cell office:value-type={kind} {more}>{shown}</table:table-cell>"

    rows = [
        ">" + cell("g") + cell("y"),
        ">" + cell("a", 'table:number-rows-spanned="2"') + cell("1"),
        ' table:visibility="filter"><table:covered-table-cell/>' + cell("2"),
        ">" + cell("b") + cell("#DIV/0!", 'office:string-value="" calcext:value-type="error"'),
        '><table:table-cell office:value-type="time" office:time-value="PT30H05M00S"/>' + cell("3"),
    ]
    spaces = " ".join(f'xmlns:{name}="{name}"' for name in ("office", "table", "text", "calcext"))
    cells = "".join(f"<table:table-row{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{cells}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    outcome = read(tmp_path / "book.ods")
    assert outcome.text == "g,y|a,1|a,2|b,#DIV/0!|30:05:00,3"
    assert "1 hidden row: row 3." in outcome.said
