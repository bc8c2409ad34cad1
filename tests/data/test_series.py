"""Cells that have two readings, where the rest of the column shows which is meant."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from regstudio.data.frames import from_frame
from regstudio.data.reading import blocks
from regstudio.data.table import Kind
from regstudio.data.timescale import EPOCH
from regstudio.feedback.errors import AmbiguityError, InputError


def table(cells, name="v"):
    return f"n\t{name}\n" + "".join(f"{n}\t{cell}\n" for n, cell in enumerate(cells))


def log(start, hours, count):
    return [start + timedelta(hours=hours * step) for step in range(count)]


def seconds(moments):
    return [(moment - EPOCH).total_seconds() for moment in moments]


@pytest.mark.parametrize("sign", "./-")
@pytest.mark.parametrize("order", ["%y.%m.%d", "%m.%d.%y", "%d.%m.%y", "%m.%d.%Y", "%d.%m.%Y"])
def test_an_even_log_shows_the_order_of_its_dates(read, order, sign):
    moments = log(datetime(2021, 4, 8, 18), hours=3, count=24)
    for rows in (moments, moments[::-1], moments * 2, moments[:9] + moments[11:]):
        cells = [moment.strftime(order.replace(".", sign) + " %H:%M") for moment in rows]
        assert read(table(cells))["v"].values.tolist() == seconds(rows)


def test_days_that_run_into_the_next_month_show_their_order(read):
    days = log(datetime(2021, 4, 20), hours=24, count=20)
    cells = [day.strftime("%y.%m.%d") for day in days]
    assert read(table(cells))["v"].values.tolist() == seconds(days)


@pytest.mark.parametrize(
    ("cells", "order", "first"),
    [
        (["21.04.08", "21.04.09", "21.04.10"], "ymd", "2021-04-08"),
        (["21/04/08", "21/04/09", "21/04/12"], "ymd", "2021-04-08"),
        (["04.08.21", "04.09.21", "04.10.21"], "mdy", "2021-04-08"),
        ([f"05/0{m}/21 {h}:00" for m in "123" for h in range(9, 17)], "dmy", "2021-01-05 09:00:00"),
    ],
)
def test_a_series_that_makes_sense_in_two_orders_is_asked_about(read, cells, order, first):
    with pytest.raises(AmbiguityError, match=f"--date-order.*{order}"):
        read(table(cells))
    assert read(table(cells), date_order=order)["v"].cell(0) == first


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        (["03.04.21", "04.04.21", "07.04.21"], "2021-04-07"),
        (["01.01.21", "01.02.21", "01.03.21"], "2021-03-01"),
        (["31.12.19", "31.12.20", "31.12.21"], "2021-12-31"),
        (["12.03.05", "02.07.11", "25.01.09"], "2009-01-25"),
        (["04.06.15", "05.06.15", "09.01.15", "10.02.21", "16.05.15", "19.03.19"], "2015-01-09"),
    ],
)
def test_dots_otherwise_put_the_day_first(read, cells, last):
    assert read(table(cells))["v"].cell(2) == last


@pytest.mark.parametrize(
    ("cells", "name", "minutes"),
    [
        (["0:00", "30:00", "55:00", "1:00:00"], "t", [0, 30, 55, 60]),
        (["58:30", "1:02:30", "59:00"], "t", [58.5, 62.5, 59]),
        (["0:30", "0:45.0", "1:00"], "t", [0.5, 0.75, 1]),
        (["8:00", "8:00:30", "8:01"], "t", [480, 480.5, 481]),
        (["0:15", "0:30", "0:45", "1:00:00"], "t", [15, 30, 45, 60]),
        (["0:30", "1:00"], "t", [30, 60]),
        (["0:30", "1:00"], "t (hh:mm)", [30, 60]),
        (["0:30", "1:00"], "t (h:min)", [30, 60]),
        (["0:30", "1:00"], "t (mm:ss)", [0.5, 1]),
        (["0:30", "1:00"], "t [min]", [0.5, 1]),
    ],
)
def test_times_of_two_parts_follow_the_column(read, cells, name, minutes):
    outcome = read(table(cells, name))
    assert (outcome[name].values / 60).tolist() == minutes
    assert "--time-format" in outcome.said


def test_times_can_be_declared_minutes_and_seconds(read):
    text = table(["0:30", "1:00", "2:05 PM"])
    declared = read(text, **read(text).notes[0].remedy.options)
    assert (declared["v"].values.tolist(), declared.said) == ([30, 60, 50_700], "")
    with pytest.raises(AmbiguityError, match="minutes and seconds"):
        read(table(["2:30", "1:00:00"]))


@pytest.mark.parametrize("first", [20240101000000001, 9007199254740992, 10**24 + 1])
@pytest.mark.parametrize("step", [1, 1000])
def test_long_identifiers_keep_every_digit(read, first, step):
    codes = [first + step * n + 1 for n in (0, 1, 2, 3, 0)]
    levels = tuple(sorted(set(map(str, codes))))
    assert read(table(codes))["v"].levels == levels
    assert from_frame(pd.DataFrame({"v": codes})).columns[0].levels == levels
    assert from_frame({"v": pd.Series([*codes, None], dtype=object)}).columns[0].levels == levels


def test_long_identifiers_far_down_a_large_file_stay_apart(read, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1)
    codes = [1] * 3000 + [10**17 + n % 3 for n in range(3000)] + [1] * 3000
    column = read(table(codes))["v"]
    assert np.bincount(column.values.astype(int)).tolist() == [6000, 1000, 1000, 1000]


@pytest.mark.parametrize(
    "numbers",
    [[1_700_000_000_123_456_789 + n * 10**9 for n in range(3)], [10**16, 2 * 10**16], [7, 3**40]],
)
def test_long_measurements_stay_numbers(read, numbers):
    assert read(table(numbers))["v"].values.tolist() == list(map(float, numbers))
    assert from_frame({"v": numbers}).columns[0].kind is Kind.NUMBER


@pytest.mark.parametrize(
    "cells", [["1", "2.5 d", "3 bp", ":"], ["1", "2.5p", "3 (R)", ": c"], ["1 p", "2.5 p", "3 p"]]
)
def test_status_letters_are_dropped_with_a_note(read, cells):
    outcome = read(table(cells))
    assert outcome["v"].values[:3].tolist() == [1, 2.5, 3]
    assert outcome["v"].missing[3:].all()
    assert "status flag" in outcome.said


@pytest.mark.parametrize("cells", [["720p", "1080p"], ["22 p", "4.7 u"], ["1", "2a", "2b"]])
def test_other_letters_are_part_of_the_cell(read, cells):
    assert read(table(cells))["v"].kind is Kind.TEXT


def test_a_date_that_cannot_be_shown_is_refused():
    with pytest.raises(InputError, match="years 1 to 9999"):
        from_frame({"t": np.array([1, 10**17], "datetime64[s]")})
