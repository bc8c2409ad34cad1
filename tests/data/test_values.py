import math

import pytest

from regstudio.data.remarks import cell_notes
from regstudio.data.table import Kind
from regstudio.feedback.errors import AmbiguityError


def table(*cells, separator="\t"):
    return f"n{separator}v\n" + "".join(f"{n}{separator}{cell}\n" for n, cell in enumerate(cells))


def shown(column):
    return [column.cell(row) for row in range(len(column.values))]


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["0.1", "-2e-3", "+.5", "7."], [0.1, -0.002, 0.5, 7], ""),
        (["1,234.5", "1,000", "12,34,567"], [1234.5, 1000, 1234567], ""),
        (["1.234,5", "1.000", "2.000", "7"], [1234.5, 1000, 2000, 7], ""),
        (["1 234,5", "2\u00a0000", "3\u202f000"], [1234.5, 2000, 3000], ""),
        (["1'234.5", "2’000"], [1234.5, 2000], ""),
        (["0,435", "1,286"], [0.435, 1.286], ""),
        (["1.234", "2.345"], [1.234, 2.345], ""),
        (["1.5", "2,5", "3.5"], [1.5, 2.5, 3.5], ""),
        (["−2.5", "(3)", "4-", "1.5D+02", "2×10^3"], [-2.5, -3, -4, 150, 2000], ""),
        (["$1,234", "($5)", "-$6", "7"], [1234, -5, -6, 7], "$"),
        (["1,50 €", "-2,00 €"], [1.5, -2], "€"),
        (["5%", "7.5 %", "0"], [5, 7.5, 0], "%"),
        (["5 mg/L", "7mg/L"], [5, 7], "mg/L"),
        (["12.5*", "3#"], [12.5, 3], ""),
        (["inf", "-Infinity", "1"], [math.inf, -math.inf, 1], ""),
        (["01", "12"], [1, 12], ""),
        (["１２", "3"], [12, 3], ""),
    ],
)
def test_numbers_as_people_write_them(read, cells, values, unit):
    column = read(table(*cells))["v"]
    assert (column.kind, column.values.tolist(), column.unit) == (Kind.NUMBER, values, unit)


@pytest.mark.parametrize(
    ("cells", "unreadable"),
    [
        (["1", "2", "oops", "#DIV/0!"], {2: "oops", 3: "#DIV/0!"}),
        (["<0.05", "0.2", "<0.05", "ND"], {0: "<0.05", 2: "<0.05", 3: "ND"}),
        (["5 mg", "7 mg", "2 g"], {2: "2 g"}),
        (["50%", "60%", "0.7"], {2: "0.7"}),
        (["1.5", "2,5", "1,234", "3.5"], {2: "1,234"}),
        (["1", "2", "1.2.3", "4", "1_0", "5"], {2: "1.2.3", 4: "1_0"}),
        (["1", "NA", "", "n/a", "---", "#N/A", "."], {}),
    ],
)
def test_doubtful_cells_are_marked_and_never_guessed(read, cells, unreadable):
    outcome = read(table(*cells))
    column = outcome["v"]
    assert (column.kind, column.unreadable) == (Kind.NUMBER, unreadable)
    assert column.missing[list(unreadable)].all()
    assert "unreadable-cells" not in outcome.codes


@pytest.mark.parametrize("cells", [["007", "120"], ["1A", "2A"], ["a", "b", "3"], ["1-5", "6-9"]])
def test_labels_stay_text(read, cells):
    column = read(table(*cells))["v"]
    assert (column.kind, shown(column)) == (Kind.TEXT, cells)


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        (table("1,234", "2,468"), ["1234", "1.234"]),
        (table('"1,234"', "987", separator=","), ["1234", "1.234"]),
        (table("1.234", "2.468", separator=";"), ["1.234", "1234"]),
        (table("1.234", "2.468", "3,5"), ["1.234", "1234"]),
        (table("03/04/2024", "05/04/2024"), ["2024-04-03", "2024-03-04"]),
        (table("03-04-05"), ["2005-04-03", "2005-03-04", "2003-04-05"]),
    ],
)
def test_ambiguity_is_asked_about_and_each_choice_settles_it(read, text, answers):
    with pytest.raises(AmbiguityError, match=r"column v.*--(decimal|date-order).*Python") as caught:
        read(text)
    chosen = [read(text, **choice.options)["v"].cell(0) for choice in caught.value.choices]
    assert chosen == answers


def test_other_columns_settle_an_ambiguity(read):
    assert read("x\ty\n0.5\t1,234\n").text == "x,y|0.5,1234"
    assert read("x\ty\n0,5\t1,234\n").text == "x,y|0.5,1.234"
    outcome = read("a,b\n25/12/2024,03/04/2024\n")
    assert outcome.text == "a,b|2024-12-25,2024-04-03"
    assert outcome.guessed.date_order == "dmy"


@pytest.mark.parametrize(
    ("cell", "kind", "expected"),
    [
        ("2024-03-31", Kind.DATE, "2024-03-31"),
        ("2024/3/5 7:05", Kind.DATE, "2024-03-05 07:05:00"),
        ("2024-03-31T14:05:06.25Z", Kind.DATE, "2024-03-31 14:05:06.25"),
        ("2024-03-31T14:05:00+05:30", Kind.DATE, "2024-03-31 08:35:00"),
        ("2024-03-31 14:05 -0800", Kind.DATE, "2024-03-31 22:05:00"),
        ("Sun, 31 Mar 2024 14:05:00 EDT", Kind.DATE, "2024-03-31 18:05:00"),
        ("3/31/24 12:05 AM", Kind.DATE, "2024-03-31 00:05:00"),
        ("03.04.2024", Kind.DATE, "2024-04-03"),
        ("March 3rd, 2024", Kind.DATE, "2024-03-03"),
        ("05-MAR-99", Kind.DATE, "1999-03-05"),
        ("3. Dezember 2024", Kind.DATE, "2024-12-03"),
        ("2024-03", Kind.DATE, "2024-03-01"),
        ("Sept 2024", Kind.DATE, "2024-09-01"),
        ("1:05 pm", Kind.TIME, "13:05:00"),
        ("36:00:01", Kind.TIME, "36:00:01"),
        ("12:34.5", Kind.TIME, "00:12:34.5"),
    ],
)
def test_dates_and_times(read, cell, kind, expected):
    column = read(table(cell))["v"]
    assert (column.kind, column.cell(0)) == (kind, expected)


def test_an_impossible_date_is_unreadable(read):
    assert read(table("2023-02-27", "2023-02-28", "2023-02-29"))["v"].unreadable == {
        2: "2023-02-29"
    }


def test_na_is_a_level_unless_other_texts_are_quoted(read):
    text = "region,y\nEU,1\nNA,6\n"
    outcome = read(text)
    assert outcome["region"].levels == ("EU", "NA")
    assert outcome.codes == ["level-or-missing"]
    assert read(text, **outcome.notes[0].remedy.options).text == "region,y|EU,1|,6"
    assert read('"y","g"\r\n1,"a"\r\n2,NA\r\n3,"NA"\r\n').text == "y,g|1,a|2,|3,NA"


def test_extra_missing_spellings_match_as_numbers_too(read):
    column = read(table("1", "-999", "-999.0", "lost"), missing=["-999", "lost"])["v"]
    assert shown(column) == ["1", "", "", ""]


@pytest.mark.parametrize("slip", ["NORTH", "North.", "\uff2eorth"])
def test_levels_that_are_nearly_the_same_get_a_note(read, slip):
    outcome = read(f"site,y\nNorth,1\n{slip},2\n")
    assert [note.code for note in cell_notes(outcome.table.columns)] == ["levels-differ-in-case"]


def test_invisible_differences_do_not_split_a_level(read):
    outcome = read("cafe\u0301 ,y\ncafé ,1\n cafe\u0301,2\ncafé\u00a0,3\nCafé,4\n")
    assert outcome["café"].levels == ("Café", "café")
    assert [note.code for note in cell_notes(outcome.table.columns)] == ["levels-differ-in-case"]
