"""Random tables, written in random dialects, must read back equal."""

import csv
import io
import random
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pytest

from regstudio.data.table import Kind
from regstudio.data.timescale import EPOCH

NAMES = ["dose", "Time (s)", "T °C", "a,b", "y", "Solar.R", "größe", "x 1", "rate;max", "signal"]
LEVELS = ["control", "low dose", "Zürich", 'the "best"', "a, b", "x;y", "B12", "it's"]
TITLES = ["Run 7", "# exported 2024-01-05", "Operator: Bo", "Gain{0}5", "Range{0}0{0}10", ""]
FOOTERS = ["", "\nSource: lab book\n", "# end\n", "\n\n"]
DATE_FORMATS = [
    "%Y-%m-%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y %I:%M %p",
    "%d %b %Y",
    "%Y-%m-%dT%H:%M",
]


@dataclass
class Written:
    kind: Kind
    cells: list[str]
    values: list


def numbers(chance, rows, mark):
    digits = chance.choice([0, 1, 2, 4, None])
    values = [chance.gauss(0, 10 ** chance.randint(0, 6)) for _ in range(rows)]
    if digits is None:
        cells = [repr(value) for value in values]
    else:
        values = [round(value, digits) for value in values]
        grouping = chance.choice(["", "_"]) if digits else ""
        cells = [f"{value:{grouping}.{digits}f}" for value in values]
    group = chance.choice([" ", "," if mark == "." else "."])
    return Written(Kind.NUMBER, [c.replace(".", mark).replace("_", group) for c in cells], values)


def texts(chance, rows, mark):
    cells = chance.choices(LEVELS, k=rows)
    return Written(Kind.TEXT, cells, list(cells))


def dates(chance, rows, mark):
    later = [datetime(2020, 1, 1) + timedelta(chance.randrange(2000)) for _ in range(rows - 1)]
    moments = [datetime(2021, 3, 25), *later]  # the 25th tells the day from the month
    form = chance.choice(DATE_FORMATS)
    seconds = [(moment - EPOCH).total_seconds() for moment in moments]
    return Written(Kind.DATE, [moment.strftime(form) for moment in moments], seconds)


def random_columns(chance, mark):
    rows = chance.choice([2, 3, 8, 40])
    others = chance.choices([numbers, numbers, texts, dates], k=chance.randint(1, 5))
    columns = [write(chance, rows, mark) for write in others]
    for column in columns:
        for row in chance.sample(range(1, rows), rows // 5):
            spellings = [""] if column.kind is Kind.TEXT else ["", "NA", "n/a", "-"]
            column.cells[row], column.values[row] = chance.choice(spellings), None
    columns.insert(chance.randint(0, len(columns)), numbers(chance, rows, mark))
    return dict(zip(chance.sample(NAMES, len(columns)), columns, strict=True))


def random_file(chance, columns, separator):
    stream = io.StringIO()
    for title in chance.sample(TITLES, chance.randint(0, 3)):
        stream.write(title.format(separator) + "\n")
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = chance.choice(["\n", "\n", separator + "\n", "\n\n"])
    for row in (columns, *zip(*(column.cells for column in columns.values()), strict=True)):
        line = io.StringIO()  # newer Pythons refuse a line ending that holds the separator
        csv.writer(line, delimiter=separator, quoting=quoting, lineterminator="\n").writerow(row)
        stream.write(line.getvalue().removesuffix("\n") + ending)
    text = (stream.getvalue() + chance.choice(FOOTERS)).replace(
        "\n", chance.choice(["\n", "\r\n", "\r"])
    )
    return text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


@pytest.mark.parametrize("seed", range(200))
def test_a_random_table_in_a_random_dialect(read, tmp_path, seed):
    chance = random.Random(seed)
    columns = random_columns(chance, mark=chance.choice(".,"))
    path = tmp_path / "table.csv"
    path.write_bytes(random_file(chance, columns, separator=chance.choice(",;\t|")))
    table = read(path).table
    assert list(table.by_name) == list(columns)
    for column, written in zip(table.columns, columns.values(), strict=True):
        assert column.kind is written.kind
        assert not column.unreadable
        values = [column.show(v) if column.levels else v for v in column.values.tolist()]
        assert np.where(column.missing, None, np.array(values, object)).tolist() == written.values
