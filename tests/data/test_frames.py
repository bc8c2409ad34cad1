from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from regstudio.data.cells import cell_texts
from regstudio.data.frames import from_frame, to_frame
from regstudio.data.table import Kind
from regstudio.feedback.errors import InputError


@pytest.mark.parametrize(
    ("values", "kind", "shown"),
    [
        (range(2), Kind.NUMBER, ["0", "1"]),
        ([True, False], Kind.NUMBER, ["1", "0"]),
        ([True, None], Kind.NUMBER, ["1", ""]),
        (pd.array([1, None], dtype="Int64"), Kind.NUMBER, ["1", ""]),
        (pd.array([True, None], dtype="boolean"), Kind.NUMBER, ["1", ""]),
        (np.array([0.5, np.inf], dtype=np.float32), Kind.NUMBER, ["0.5", "inf"]),
        (np.ma.array([1.0, 2.0], mask=[False, True]), Kind.NUMBER, ["1", ""]),
        ([Decimal("1.5"), pd.NA], Kind.NUMBER, ["1.5", ""]),
        ([None, None], Kind.NUMBER, ["", ""]),
        ([1.234, 2, "oops"], Kind.NUMBER, ["1.234", "2", "oops"]),
        (["b ", None, "NA"], Kind.TEXT, ["b", "", "NA"]),
        (["1", "2"], Kind.TEXT, ["1", "2"]),
        (pd.Categorical([10, 2, None], categories=[2, 10, 99]), Kind.TEXT, ["10", "2", ""]),
        ([date(2024, 3, 1), None], Kind.DATE, ["2024-03-01", ""]),
        ([datetime(1960, 3, 1, 0, 0, 0, 500_000), None], Kind.DATE, ["1960-03-01 00:00:00.5", ""]),
        (pd.to_datetime(["2024-03-01 12:00+02:00"]), Kind.DATE, ["2024-03-01 10:00:00"]),
        (pd.period_range("2024-03", periods=1, freq="M"), Kind.DATE, ["2024-03-01"]),
        ([timedelta(hours=30), None], Kind.TIME, ["30:00:00", ""]),
    ],
)
def test_each_type_of_column(values, kind, shown):
    (column,) = from_frame({"v": values}).columns
    assert (column.kind, cell_texts(column)) == (kind, shown)


def test_names_become_distinct_texts():
    frame = pd.DataFrame([[1, 2, 3, 4]], columns=[0, "x", " x", ("a", "b")])
    assert list(from_frame(frame).by_name) == ["0", "x", "x_2", "a b"]


def test_float_columns_are_shared_and_stay_writable():
    array = np.array([1.0, 2.0])
    assert np.shares_memory(from_frame({"x": array}).columns[0].values, array)
    assert array.flags.writeable
    frame = pd.DataFrame({"x": array})
    assert np.shares_memory(from_frame(frame).columns[0].values, frame["x"].to_numpy())


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"x": [1, 2], "y": [1]}, "x has 2 values and y has 1"),
        ({"x": pd.Series([1, 2]), "y": pd.Series([4, 3]).sort_values()}, "different orders"),
        ({"x": {"a": 1, "b": 2}, "y": {"b": 3, "a": 4}}, "different orders"),
        ({"x": 3}, "one-dimensional"),
        ({"x": np.ones((2, 2))}, "one-dimensional"),
        ({"x": [[1], [2]]}, "one value a row"),
        ({"x": [1j]}, "complex"),
        ([1, 2], "not list"),
    ],
)
def test_unusable_data(data, words):
    with pytest.raises(InputError, match=words):
        from_frame(data)


def test_a_table_survives_a_trip_through_a_frame(read):
    table = read(
        "id,day,at,y\n,,,mV\n007,2024-03-01 10:00:00.123,01:30:00.1,0.1\n,NA,,2\n012,1960-01-01,,"
    ).table
    frame = to_frame(table)
    assert [dtype.kind for dtype in frame.dtypes] == ["O", "M", "m", "f"]
    assert frame.attrs["units"] == {"y": "mV"}
    for before, after in zip(table.columns, from_frame(frame).columns, strict=True):
        assert (after.name, after.kind, after.unit) == (before.name, before.kind, before.unit)
        assert after.levels == before.levels
        np.testing.assert_array_equal(after.values, before.values)
    frame.loc[0, "y"] = 9
    assert table.by_name["y"].values[0] == 0.1
