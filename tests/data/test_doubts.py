"""Values that are read as written yet may mean something else, and the remedies for them."""

from datetime import UTC, datetime

import numpy as np
import openpyxl
import pytest

from regstudio.__main__ import main
from regstudio.data.options import ReadOptions
from regstudio.data.readers import contents_of
from regstudio.feedback.progress import Progress

CONTROLS = "x,y\n1,2.5\n2,4.5\n3,6.5\n4,8.5\nblank,0.05\ncontrol,0.9\n"


def log(cells):
    """A table whose column t has the cells, which are given between spaces or in a list."""
    cells = cells.split() if isinstance(cells, str) else cells
    return "t,y\n" + "".join(f"{cell},{row}.5\n" for row, cell in enumerate(cells))


def clock(hours):
    return log([f"{hour}:00:00" for hour in hours])


def mended(read, text, code):
    """Read a text again, with the remedy of its one note of this kind."""
    (note,) = (note for note in read(text).notes if note.code == code)
    return read(text, **note.remedy.options)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ([22, 23, 0, 1, 2], [22, 23, 24, 25, 26]),
        ([2, 1, 0, 23, 22], [26, 25, 24, 23, 22]),
        ([21, 21, 23, 23, 1, 1, 3, 3], [21, 21, 23, 23, 25, 25, 27, 27]),
    ],
)
def test_a_log_of_one_night_counts_on_past_midnight(read, written, meant):
    assert list(read(clock(written))["t"].values / 3600) == meant
    assert list(mended(read, clock(written), "cells-reinterpreted")["t"].values / 3600) == written


def test_a_missing_time_stays_missing_in_a_log_that_counts_on(read):
    hours = read(log("22:00:00 23:00:00 NA 01:00:00 02:00:00"))["t"].values / 3600
    np.testing.assert_array_equal(hours, [22, 23, np.nan, 25, 26])


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ([6, 12, 18, 0, 6, 12, 18, 0], [6, 12, 18, 24, 30, 36, 42, 48]),
        ([10, 11, 12, 1, 2], [10, 11, 12, 13, 14]),
        ([23, 1, 22, 0, 2], [23, 25, 22, 24, 26]),
        ([9, 12, 17, 8, 13], [9, 12, 17, 32, 37]),
    ],
)
def test_other_clocks_that_start_again_are_offered(read, written, meant):
    assert list(read(clock(written))["t"].values / 3600) == written
    assert list(mended(read, clock(written), "clock-in-doubt")["t"].values / 3600) == meant


def test_minutes_and_seconds_that_pass_the_hour_are_offered(read):
    outcome = mended(read, log("58:00.0 59:00.0 00:00.0 01:00.0"), "clock-in-doubt")
    assert list(outcome["t"].values / 60) == [58, 59, 60, 61]


def test_times_beside_their_dates_stay_times_of_day(read):
    rows = [f"2024-03-{13 + hour // 24},{hour % 24}:00:00,1.5\n" for hour in range(22, 26)]
    outcome = read("day,t,y\n" + "".join(rows))
    assert list(outcome["t"].values / 3600) == [22, 23, 0, 1]
    assert outcome.codes == ["clock-in-doubt"]


@pytest.mark.parametrize(
    "hours", [[0, 1, 2, 4, 8] * 2, [9, 12, 15] * 2, [1, 2, 4, 23], [0, 12, 24, 36], [15, 9, 11, 8]]
)
def test_durations_and_repeated_runs_have_no_note(read, hours):
    assert read(clock(hours)).codes == []


@pytest.mark.parametrize(
    ("day", "times", "codes"),
    [
        ("2024-10-27", "02:20 02:40 02:00 02:20", ["daylight-saving"]),
        ("2024-03-10", "00:00 01:00 03:00 04:00", ["daylight-saving"]),
        ("2024-03-12", "00:00 01:00 03:00 04:00", []),
        ("2024-03-10", "00:00 01:00 02:00 03:00", []),
    ],
)
def test_daylight_saving_is_noticed(read, day, times, codes):
    assert read(log([f"{day} {time}" for time in times.split()])).codes == codes


def test_a_duration_may_begin_with_days(read):
    assert list(read(log("23:00:00 1.00:00:00 2.01:30:00"))["t"].values / 3600) == [23, 24, 49.5]


@pytest.mark.parametrize("ending", ["", "0000", "000000"])
def test_dates_written_as_one_number_are_offered(read, ending):
    outcome = mended(read, log(f"20240131{ending} 20240201{ending}"), "number-or-date")
    first = datetime(2024, 1, 31, tzinfo=UTC).timestamp()
    assert list(outcome["t"].values) == [first, first + 86400]
    assert outcome.codes == []


@pytest.mark.parametrize("cells", ["20240131 20240132", "20240131 20240201.5", "20000000 20100000"])
def test_other_long_numbers_are_no_dates(read, cells):
    outcome = read(log(cells), date_order="ymd")
    assert list(outcome["t"].values) == list(map(float, cells.split()))


@pytest.mark.parametrize("code", ["-99", "-9999", "-999.9", "9999", "+9.90000E+37", "-32768"])
def test_a_code_for_no_reading_is_offered_as_missing(read, code):
    outcome = mended(read, log(f"1.5 {code} 2.5 {code} 4"), "number-or-missing")
    np.testing.assert_array_equal(outcome["t"].values, [1.5, np.nan, 2.5, np.nan, 4])
    assert outcome.codes == []


@pytest.mark.parametrize("cells", ["100 600 999", "-99 -50 20", "999 999 999", "1 2 99"])
def test_nines_among_like_numbers_have_no_note(read, cells):
    assert read(log(cells)).codes == []


def test_a_short_year_far_in_the_future_has_a_note(read):
    assert "2065-06-15, since" in read(log("15/06/65 16/06/72")).said
    assert "century-in-doubt" not in read(log("15/06/2065 16/06/2072")).codes
    assert "century-in-doubt" not in read(log("15/06/24 16/06/72")).codes


def test_a_column_in_several_units_says_why_it_is_text(read):
    assert "1 uM and 250 nM" in read(log(["250 nM", "500 nM", "1 uM", "2 uM"])).said


@pytest.mark.parametrize("above", ["", "Assay 7\n\n"])
def test_last_rows_taken_for_settings_are_named_and_offered(read, above):
    assert '"blank" and "control"' in read(above + CONTROLS).said
    (remedy,) = (note.remedy for note in read(above + CONTROLS).notes if note.remedy)
    outcome = read(above + CONTROLS, **remedy.options)
    assert list(outcome["y"].values) == [2.5, 4.5, 6.5, 8.5, 0.05, 0.9]
    assert "go on in row" in read(above + CONTROLS + "5,10.5\n", **remedy.options).said


def test_a_range_is_not_offered_for_files_that_it_would_cut_short(read):
    notes = read(CONTROLS, "x,y\n" + "1,2.5\n" * 9).notes
    assert [note.remedy for note in notes] == [None]


def test_cells_under_a_title_take_the_names_and_units_above_them(read):
    text = "Run 1,,,Run 2,\nconc,rate,,conc,rate\nmM,1/s,,mM,1/s\n" + "1,2.5,,3,4.5\n" * 4
    outcome = read(text, cells="D4:E5")
    assert outcome.text == "conc,rate|3,4.5|3,4.5"
    assert outcome["conc"].unit == "mM"


def test_a_sheet_is_shown_with_its_own_digits(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    book.active.append([10, 5.015])
    book.save(tmp_path / "a.xlsx")
    assert contents_of(tmp_path / "a.xlsx", ReadOptions(), Progress()).rows[1] == ["10", "5.015"]


def test_a_refused_model_comes_with_the_notes_on_the_reading(tmp_path, capsys):
    path = tmp_path / "a.csv"
    path.write_text("x,y\ns,x10^-3\n1,2.5\n2,4.5\n3,7\n")
    assert main(["fit", str(path), "y ~ x"]) == 2
    assert "--header-line 1" in capsys.readouterr().err
