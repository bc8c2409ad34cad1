import subprocess
import sys

import numpy as np
import pytest

from regstudio.data.cells import cell_texts, converted, parsed, with_cells
from regstudio.data.parsing.inference import Draft
from regstudio.data.remarks import cell_notes
from regstudio.data.table import Kind
from regstudio.feedback.errors import InputError


def column(*texts):
    return parsed(Draft.of("v", texts))


def test_typed_numbers_replace_cells_in_a_copy():
    before = column("1", "oops", "3", "4")
    after = with_cells(before, {1: "1,5", 0: "", 2: "2.345"})
    assert (cell_texts(after), after.unreadable) == (["", "1.5", "2.345", "4"], {})
    assert cell_texts(before) == ["1", "oops", "3", "4"]


def test_each_typed_cell_is_read_by_itself():
    assert cell_texts(with_cells(column("1", "2"), {0: "1.5", 1: "2,5"})) == ["1.5", "2.5"]


@pytest.mark.parametrize(
    ("existing", "typed"),
    [("1", "abc"), ("1", "1,234"), ("1 mg", "5 g"), ("2024-01-01", "03/04/2024"), ("10:00", "7")],
)
def test_unsuitable_or_ambiguous_text_is_refused(existing, typed):
    with pytest.raises(InputError, match=typed):
        with_cells(column(existing), {0: typed})


@pytest.mark.parametrize(
    ("typed", "kind"), [("a", Kind.TEXT), ("2024-01-01", Kind.DATE), ("5", Kind.NUMBER)]
)
def test_an_empty_column_takes_its_kind_from_what_is_typed(typed, kind):
    after = with_cells(column("", ""), {1: typed})
    assert (after.kind, cell_texts(after)) == (kind, ["", typed])


def test_levels_follow_the_cells():
    after = with_cells(column("b", "c", "d", "b"), {1: " a", 2: "b", 3: ""})
    assert (after.levels, cell_texts(after)) == (("a", "b"), ["b", "a", "b", ""])


def test_a_change_of_kind_loses_nothing():
    texts = ["10", "low", "high", "NA", "2", ""]
    numeric = converted(column(*texts), Kind.NUMBER)
    np.testing.assert_array_equal(numeric.values, [10, np.nan, np.nan, np.nan, 2, np.nan])
    assert numeric.unreadable == {1: "low", 2: "high", 3: "NA"}
    back = converted(converted(numeric, Kind.DATE), Kind.TEXT)
    assert (cell_texts(back), back.unreadable) == (texts, {})


def test_notes_follow_the_rows_when_they_move():
    (note,) = cell_notes([column("1", "oops", "3").take(np.array([2, 0, 1]))])
    assert note.code == "unreadable-cells"
    assert '"oops" (row 3)' in note.message


def test_options_and_remarks_load_without_pandas():
    code = (
        "import sys, regstudio.data.options, regstudio.data.remarks; print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_duration_may_have_days():
    found = column("1 day, 2:03:04", "2 days 03:00:00", "4:00:00")
    assert found.kind is Kind.TIME
    np.testing.assert_allclose(found.values / found.values[2], [93784 / 14400, 183600 / 14400, 1])
