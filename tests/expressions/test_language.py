import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regstudio import InputError
from regstudio.data.frames import from_frame
from regstudio.data.scope import column_of, parse_over, scope_of
from regstudio.expressions.evaluate import evaluate
from regstudio.expressions.parser import parse, renamed
from regstudio.expressions.tokens import quote_name, quote_string
from regstudio.expressions.tree import Name, String, text_of
from regstudio.feedback.errors import TextError
from regstudio.models.terms import parse_formula

NAN = np.nan
TABLE = from_frame(
    {
        "x": [1.0, 2, 3, NAN],
        "Time (s)": [10.0, 20, 30, 40],
        "site": ["A", "B", "A", "B"],
        "day": pd.to_datetime(["2024-03-01", "2024-03-02", "2024-03-05", "2024-03-09"]),
        "due": pd.to_datetime(["2024-03-11"] * 4),
    }
)
PIECES = st.sampled_from(
    [
        *"x10+-*/^():,.~<=`' ",
        "site",
        "day",
        "2.5",
        '"A"',
        "==",
        " and ",
        "not ",
        "by=",
        "log(",
        "mean(",
        "if(",
        "poly(",
        "I(",
        "C(",
    ]
)


def value(text):
    return column_of("", evaluate(parse_over(text, TABLE), scope_of(TABLE)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", [-1, -4, -9, NAN]),
        ("2^x^2", [2, 16, 512, NAN]),
        ("2**-x", [0.5, 0.25, 0.125, NAN]),
        ("3*x^2+1", [4, 13, 28, NAN]),
        ("12/x/2", [6, 3, 2, NAN]),
        ("5 − x − 1", [3, 2, 1, NAN]),
        ("x^0", [1, 1, 1, NAN]),
        ("`Time (s)` / 10", [1, 2, 3, 4]),
        ("Time (s)", [10, 20, 30, 40]),
        ("X", [1, 2, 3, NAN]),
        ("cos(pi)", [-1] * 4),
        ("1 < x <= 2", [0, 1, 0, NAN]),
        ('x > 1 and site != "B"', [0, 0, 1, 0]),
        ("x > 2 | site == 'B'", [0, 1, 1, 1]),
        ("not x > 1", [1, 0, 0, NAN]),
        ("is_missing(x)", [0, 0, 0, 1]),
        ("if(x > 1, x, 0)", [0, 2, 3, NAN]),
        ("max(x, 2)", [2, 2, 3, NAN]),
        ("max(x)", [3] * 4),
        ("x - mean(x)", [-1, 0, 1, NAN]),
        ('mean(`Time (s)`, where=site == "B")', [30] * 4),
        ("sum(`Time (s)`, by=site)", [40, 60, 40, 60]),
        ("mean(x, where=x > 2, by=site)", [3, NAN, 3, NAN]),
        ("count(x)", [3] * 4),
        ("due - day", [10, 9, 6, 2]),
        ("day - min(day)", [0, 1, 4, 8]),
        ('day >= "2024-03-05"', [0, 0, 1, 1]),
    ],
)
def test_values(text, expected):
    np.testing.assert_allclose(value(text).values, expected)


def test_a_conditional_can_make_labels():
    column = value('if(x > 1, "high", "low")')
    assert [column.cell(row) for row in range(4)] == ["low", "high", "high", ""]


@pytest.mark.parametrize(
    ("text", "words", "marked"),
    [
        ("x + ", "missing", ""),
        ("log(x", "never closed", "("),
        ("x + `Time", "never closed", "`"),
        ("2 x", "operator", "x"),
        ("x + sight", "site", "sight"),
        ("1 + open(x)", "no function open", "open(x)"),
        ("site + 1", "text", "site"),
        ('site = "A"', "==", "="),
        ('site == "a"', 'mean "A"', '"a"'),
        ("site > 1", "quotes", "site > 1"),
        ("log(x, 2)", "1 argument", "log(x, 2)"),
        ("x and x", "not a condition", "x"),
        ('day > "March"', "2024-03-31", '"March"'),
        ("x $ 2", "no meaning", "$"),
        ("1e999", "too large", "1e999"),
    ],
)
def test_a_fault_is_marked_in_place(text, words, marked):
    with pytest.raises(TextError) as caught:
        value(text)
    assert words in caught.value.reason
    assert text[caught.value.start : caught.value.end] == marked


@pytest.mark.parametrize(
    "text", ["(" * 5000 + "x", "-" * 5000 + "x", "x" + "+x" * 500, "x" * 60000]
)
def test_text_past_the_limits_is_refused(text):
    with pytest.raises(InputError, match=r"deep|limit"):
        parse(text)


@settings(max_examples=700)
@given(st.text(max_size=20) | st.lists(PIECES, max_size=9).map("".join))
def test_any_text_works_or_is_refused_and_prints_back(text):
    with contextlib.suppress(InputError):
        node = parse(text)
        assert parse(text_of(node)) == node
        value(text)
    with contextlib.suppress(InputError):
        formula = parse_formula(f"x ~ {text}", TABLE)
        assert set(map(frozenset, parse_formula(str(formula), TABLE).terms)) == set(
            map(frozenset, formula.terms)
        )


@given(st.text(st.characters(codec="latin-1"), min_size=1))
def test_any_name_or_string_survives_quoting(text):
    assert parse(quote_name(text)) == Name(text)
    assert parse(quote_string(text)) == String(text)


def test_renaming_touches_only_that_variable():
    text = 'log ~ log(log) + C(g, ref="log")'
    assert renamed(text, "log".__eq__, "a b") == '`a b` ~ log(`a b`) + C(g, ref="log")'
