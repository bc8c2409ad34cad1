"""Typing into a table: new columns, edited cells and changes of kind."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from regstudio.data.options import ReadOptions
from regstudio.data.parsing.conventions import Conventions
from regstudio.data.parsing.inference import Draft
from regstudio.data.parsing.limits import limits_in, without_sign
from regstudio.data.parsing.numbers import unmistakable
from regstudio.data.parsing.spellings import tidy
from regstudio.data.table import Column, Kind, text_column
from regstudio.feedback.errors import AmbiguityError, InputError

_EXPECTED = {
    Kind.NUMBER: "a number",
    Kind.DATE: "a date, such as 2024-03-31",
    Kind.TIME: "a time, such as 14:05:00",
}


def with_cells(column: Column, texts: Mapping[int, str]) -> Column:
    """The column with these rows retyped. An empty text clears its cell."""
    rows = list(texts)
    draft = Draft.of(column.name, list(texts.values()))
    has_no_values = column.missing.all() and draft.filled.any()
    typed = _typed(draft, None if has_no_values else column.kind, column.unit)
    values = column.values.copy()
    unreadable = {row: text for row, text in column.unreadable.items() if row not in texts}
    unreadable |= {rows[place]: text for place, text in typed.unreadable.items()}
    column = replace(column, kind=typed.kind, unreadable=unreadable)
    if typed.kind is Kind.TEXT:
        values[rows] = typed.values + len(column.levels)
        levels = column.levels + typed.levels
        return with_used_levels(replace(column, values=values, levels=levels))
    values[rows] = typed.values
    unit = column.unit or (typed.unit if has_no_values else "")
    return replace(column, values=values, levels=(), unit=unit)


def converted(column: Column, kind: Kind) -> Column:
    """The column as another kind. A cell that does not convert is unreadable, with its text."""
    if kind is column.kind:
        return column
    draft = Draft.of(column.name, cell_texts(column))
    result = parsed(draft, kind)
    # "NA" and "-" are levels of a text column, and must come back if the user changes back.
    spelled = {
        row: draft.texts[draft.codes[row]]
        for row in np.flatnonzero(result.missing).tolist()
        if draft.texts[draft.codes[row]]
    }
    unit = column.unit or result.unit
    return replace(result, unit=unit, unreadable=spelled, formula=column.formula)


def cell_texts(column: Column) -> list[str]:
    """Every cell as the table shows it."""
    distinct, inverse = np.unique(column.values, return_inverse=True)
    shown = np.array([column.show(value) for value in distinct.tolist()], dtype=object)
    texts: list[str] = shown[inverse].tolist()
    for row, text in column.unreadable.items():
        texts[row] = text
    return texts


def with_used_levels(column: Column) -> Column:
    """The column with its levels distinct and in order, and none that no cell has."""
    if column.kind is not Kind.TEXT:
        return column
    used, inverse = np.unique(column.values[~column.missing], return_inverse=True)
    codes = np.full(len(column.values), np.nan)
    codes[~column.missing] = inverse
    ordered = text_column(column.name, codes, [column.levels[int(code)] for code in used])
    return replace(column, values=ordered.values, levels=ordered.levels)


def parsed(draft: Draft, kind: Kind | None = None) -> Column:
    """Parse typed cells as a column of the given kind, or else of the kind that they suggest."""
    try:
        return Conventions([draft], ReadOptions()).column(draft, kind)
    except AmbiguityError as error:
        # Reading options do not reach typed cells, so the reader's hint would mislead.
        dated = (kind or draft.kind) is Kind.DATE
        advice = "with the year first" if dated else "with a decimal point and no thousands mark"
        raise InputError(f"{error.question} Write it {advice}.") from None


def _unmistakable_cell(text: str) -> str:
    number = without_sign(text)
    return text.removesuffix(number) + unmistakable(number)


def _typed(draft: Draft, kind: Kind | None, unit: str) -> Column:
    """Parse typed cells, and refuse those that do not suit the column's kind or unit."""
    if kind is Kind.TEXT:
        return draft.as_text()
    if (kind or draft.kind) is Kind.NUMBER:
        # A typed 2.345 is never two thousand, whatever is typed beside it.
        texts = [_unmistakable_cell(text) for text in draft.texts]
        typed = parsed(replace(draft, texts=texts), kind)
    else:
        typed = parsed(draft, kind)
    # A limit such as <0.05 suits numbers. It is kept as its text, as one from a file is.
    limits = limits_in(replace(typed, unit=unit or typed.unit)) if typed.kind is Kind.NUMBER else {}
    unsuited = [text for row, text in typed.unreadable.items() if row not in limits]
    if unsuited and kind is None:
        return draft.as_text()
    if unsuited:
        text = unsuited[0]
        raise InputError(f"{text} does not suit {draft.name}, which needs {_EXPECTED[typed.kind]}.")
    if kind is not None and typed.unit not in ("", tidy(unit)):
        text = next(text for text in draft.texts if typed.unit in text)
        raise InputError(f"{text} is not in the unit of {draft.name}. Type the number alone.")
    return typed
