"""Choosing a table, a range, the rows of names and units, and transposing."""

import json

import pytest

import regstudio
from regstudio.__main__ import main
from regstudio.data.options import Pasted, ReadOptions
from regstudio.data.readers import contents_of
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress

REPORT = """Assay 7
Gain,5

x,y,,dose,effect
s,mV,,mg,%
1,2.5,,10,0.5
2,4.5,,20,0.7
3,7,,,

Fit
name,a,b
first,1.5,2.5
second,3.5,4.5
third,oops,6

Signed: Bo
"""
PLATES = ",1,2,3\nA,0.1,0.2,0.3\nB,0.4,0.5,0.7\n\n,1,2,3\nA,1.1,1.2,1.3\nB,1.4,1.5,1.7\n"
SIDEWAYS = """Reader,Demo

Cycle,1,2,3
Time [s],0,600,1200
A1,0.5,0.75,0.875
A2,1.5,1.25,1.125

End:,9:30
"""
ALIGNED = """Time (s)   Temp (C)   Flow
1          20.5       7
2                     8
3          22.5       9
"""


def listed(text):
    tables = contents_of(Pasted(text), ReadOptions(), Progress()).tables
    return [str(table.cells) for table in tables]


def test_tables_are_listed_downward_and_across(read):
    assert listed(REPORT) == ["A4:B8", "D4:E8", "A11:C14"]
    assert "1 at A4:B8 (x, y), 2 at D4:E8 (dose, effect) and 3 at A11:C14" in read(REPORT).said
    assert read(REPORT, table=1).text == "x,y|1,2.5|2,4.5|3,7"
    assert read(REPORT, table=2).text == "dose,effect|10,0.5|20,0.7"
    third = read(REPORT, table=3)
    assert (third.text, third.said) == ("name,a,b|first,1.5,2.5|second,3.5,4.5|third,oops,6", "")
    with pytest.raises(InputError, match=r"no table 4\. The file has 3 tables: 1 at"):
        read(REPORT, table=4)


def test_plates_are_listed_and_their_numbers_are_no_row(read):
    assert listed(PLATES) == ["A1:D3", "A5:D7"]
    assert read(PLATES)["1"].values.tolist() == [0.1, 0.4, 1.1, 1.4]
    assert read(PLATES, table=2)["1"].values.tolist() == [1.1, 1.4]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,2\n2,3\n\n3,4\n4,5\n5,oops\n6,7\n7,8\nlamp changed\n8,9\n9,9",
        "name,a,b\nAnn,3,4\nBo,4,5\nCy,absent,sick\nDi,5,6\nEd,6,7",
        "XUNITS,NANOMETERS\nYUNITS,ABSORBANCE\nFIRSTX,800\nLASTX,200\nN,2\nDATA\n8,0.5\n7,0.7",
        "Gain,5\nSlit,2\nRuns,3\n\nname,,a,b\nAnn,,3,4\nBo,,4,5",
    ],
)
def test_an_untidy_table_is_still_one(text):
    assert len(listed(text)) == 1


def test_the_last_table_of_a_long_file_is_read_to_its_end(read):
    text = "a,b\n1,2\n3,4\n\nx,y\n" + "5,6\n" * 6000
    assert listed(text) == ["A1:B3", "A5:B"]
    assert len(read(text, table=2).table) == 6000


@pytest.mark.parametrize(
    ("options", "expected", "units"),
    [
        ({"cells": "D4:E7"}, "dose,effect|10,0.5|20,0.7", ["mg", "%"]),
        ({"cells": "D6:E7"}, "dose,effect|10,0.5|20,0.7", ["mg", "%"]),
        ({"cells": "D5:E7"}, "dose,effect|10,0.5|20,0.7", ["mg", "%"]),
        ({"cells": "b7:b8"}, "y|4.5|7", ["mV"]),
        ({"cells": "$B$12:$C$13"}, "a,b|1.5,2.5|3.5,4.5", ["", ""]),
        ({"cells": "11:12"}, "name,a,b|first,1.5,2.5", ["", "", ""]),
        ({"cells": "A6:B7", "header_line": 0}, "col1,col2|1,2.5|2,4.5", ["", ""]),
        ({"cells": "A6:B7", "header_line": 5}, "s,mV|1,2.5|2,4.5", ["", ""]),
        ({"cells": "A6:B7", "header_line": 4, "units_line": 0}, "x,y|1,2.5|2,4.5", ["", ""]),
        ({"cells": "A6:B7", "header_line": 5, "units_line": 4}, "s,mV|1,2.5|2,4.5", ["x", "y"]),
    ],
)
def test_a_range_takes_its_names_from_inside_or_above(read, options, expected, units):
    outcome = read(REPORT, **options)
    assert (outcome.text, [column.unit for column in outcome.table.columns]) == (expected, units)


def test_a_range_keeps_the_rows_that_the_reader_would_skip(read):
    text = "x,y\n1,2\n2,3\n3,5\n\nlow,4\nhigh,6\n"
    assert len(read(text).table) == 3
    assert read(text, cells="1:7")["y"].values.tolist() == [2, 3, 5, 4, 6]


def test_a_range_that_the_data_have_outgrown_says_so(read):
    (note,) = read("x,y\n1,2\n2,3\n3,5\n", cells="A1:B3").notes
    assert "go on in row 4" in note.message
    assert note.remedy.options == {"cells": "A1:B"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cells": "A40:B50"}, "ends before row 40"),
        ({"cells": "H4:J8"}, "H4:J8 are empty"),
        ({"cells": "A6:B8", "header_line": 11}, "below the range"),
        ({"header_line": 4, "units_line": 13}, "not above the data"),
    ],
)
def test_pointing_at_nothing_is_refused(read, options, words):
    with pytest.raises(InputError, match=words):
        read(REPORT, **options)


def test_a_row_of_unknown_units_can_be_marked_or_a_known_one_unmarked(read):
    outcome = read("x,y\nticks,furlongs\n1,2\n3,4\n", units_line=2)
    assert (outcome.text, outcome["y"].unit, outcome.said) == ("x,y|1,2|3,4", "furlongs", "")
    assert len(read("x,y\n-,-\n1,2\n3,4\n", units_line=0).table) == 3


def test_cutting_columns_keeps_aligned_cells_and_decimal_marks_in_place(read):
    assert read(ALIGNED, cells="B:C").text == "Temp (C),Flow|20.5,7|,8|22.5,9"
    assert (
        read('n,"a, b",y\n1,"two\nlines",2\n3,c,4\n', cells="B1:C4").text
        == "a, b,y|two lines,2|c,4"
    )
    with pytest.raises(InputError, match="--decimal"):
        read("n;x;y\n1;1.234;5\n2;2.468;6\n", cells="B:C")


def test_a_sideways_table_is_noticed_and_transposed(read):
    (note,) = (note for note in read(SIDEWAYS).notes if note.code == "runs-sideways")
    turned = read(SIDEWAYS, **note.remedy.options)
    assert turned.text == "Cycle,Time [s],A1,A2|1,0,0.5,1.5|2,600,0.75,1.25|3,1200,0.875,1.125"
    assert turned.said == ""
    assert read(SIDEWAYS * 2, transpose=True).codes == ["other-tables"]
    assert read(SIDEWAYS, transpose=True, cells="C4:D5").text == "Time [s],A1|600,0.75|1200,0.875"


def test_transposing_finds_words_and_units(read):
    outcome = read("g,,a,b,a\nx,mg,1,2,3\ny,mV,4,5,7\n", transpose=True)
    assert (outcome.text, outcome["y"].unit) == ("g,x,y|a,1,4|b,2,5|a,3,7", "mV")


def test_the_command_line_and_python_have_the_same_options(tmp_path, capsys):
    path = tmp_path / "run.csv"
    path.write_text("Run 7\n\nt,clock,0:30,1:00,1:30\ny,ticks,1,2,3\nz,,9,9,9\n")
    flags = "--cells C3:E4 --transpose --header-line 1 --units-line 2 --time-format m:ss"
    assert main(["fit", str(path), "y ~ t", *flags.split(), "--format", "json"]) == 0
    slope = json.loads(capsys.readouterr().out)["parameters"][1]["estimate"]
    assert slope == pytest.approx(1 / 30)
    frame = regstudio.read(
        path, cells="C3:E4", transpose=True, header_line=1, units_line=2, time_format="m:ss"
    )
    assert frame["t"].dt.total_seconds().tolist() == [30, 60, 90]
    assert frame.attrs["units"]["y"] == "ticks"
    path.write_text(REPORT)
    assert main(["fit", str(path), "effect ~ normal()", "--table", "2"]) == 0
    assert regstudio.read(path, table=2)["dose"].tolist() == [10, 20]
