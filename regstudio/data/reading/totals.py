"""Rows that sum up other rows, and would wreck a fit if they were taken for data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.data.cells import with_used_levels
from regstudio.data.parsing.spellings import AVERAGE, TOTAL, is_summary_label
from regstudio.data.remarks import quoted
from regstudio.data.table import Column, Kind, Table
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import counted, listed

_TOTAL_LABEL = re.compile(rf"(?:{TOTAL})\W*(?:\(.*\))?", re.IGNORECASE)
_CHECKABLE = re.compile(rf"{TOTAL}|^(?:{AVERAGE})", re.IGNORECASE)
MOST_SUMMARY_ROWS = 12
"""The most rows at the bottom of a table that may be summaries."""
MOST_LEVELS_SEARCHED = 10_000
"""The most levels of a column that are all searched for a summary's label.

In a column with more, only the last rows are.
"""
ROUNDING = 0.005
"""The relative error allowed in a labeled sum, whose terms are often shown rounded."""

Labels = dict[int, str]
"""The label of each row that may be a summary, by row index."""


def without_totals(table: Table) -> tuple[Table, list[Note]]:
    """Remove the rows of totals, subtotals and statistics, with a note that names them."""
    labels = _labels(table)
    numeric = [column.values for column in table.columns if column.kind is Kind.NUMBER]
    inner = _subtotals(labels, numeric, len(table))
    end = _end_of_data(table, labels, numeric, bool(inner))
    # Statistical offices put the total first.
    is_topped = list(labels.values()).count(labels.get(0, "")) == 1 and end > 3
    top = [0] if is_topped and _summarize([0], slice(1, end), labels, numeric) else []
    rows = [*top, *inner, *range(end, len(table))]
    if not rows:
        return table, []
    names = [quoted(labels[row]) if row in labels else "an unlabeled last row" for row in rows]
    message = f"Skipped {counted(len(rows), 'row')} summing up the others: {listed(names)}."
    kept = table.take(np.delete(np.arange(len(table)), rows))
    columns = tuple(with_used_levels(column) for column in kept.columns)
    return replace(kept, columns=columns), [Note("lines-skipped", message)]


def _labels(table: Table) -> Labels:
    """The rows that have a word such as Total or Mean in some cell."""
    labels: Labels = {}
    for column in reversed(table.columns):
        labels |= {row: text for row, text in column.unreadable.items() if is_summary_label(text)}
        many = len(column.levels) > MOST_LEVELS_SEARCHED
        last = column.values[-MOST_SUMMARY_ROWS:]
        searched = last[~np.isnan(last)].astype(int) if many else range(len(column.levels))
        codes = [code for code in searched if is_summary_label(column.levels[code])]
        if codes:
            rows = np.flatnonzero(np.isin(column.values, codes)).tolist()
            labels |= {row: column.levels[int(column.values[row])] for row in rows}
    return labels


def _end_of_data(table: Table, labels: Labels, numeric: Sequence[Floats], subtotaled: bool) -> int:
    """The first of the summary rows at the bottom. A label alone may be a real level: Max, SD."""
    count = top = len(table)
    while top - 1 in labels and top > max(count - MOST_SUMMARY_ROWS, 1):
        top -= 1
    uses = Counter(labels.values())
    for start in range(top, count):
        if subtotaled or start in table.columns[0].unreadable:
            return start
        if uses[labels[start]] > 1:
            continue
        if _TOTAL_LABEL.fullmatch(labels[start]) and _leads_its_row(table, start, labels[start]):
            return start
        if start > 1 and _summarize(range(start, count), slice(start), labels, numeric):
            return start
    if top == count and _ends_in_bare_summary(table.columns):
        return count - 1
    return count


def _leads_its_row(table: Table, row: int, label: str) -> bool:
    """Whether a label is the first thing in its row.

    Further right, the word may be a remark, or part of a calculation beside the table.
    """
    first = next(each for each in table.columns if row in each.unreadable or not each.missing[row])
    return first.kind is Kind.TEXT or first.unreadable.get(row) == label


def _subtotals(labels: Labels, numeric: Sequence[Floats], count: int) -> list[int]:
    """Labeled rows inside the table, if each block of them sums up the rows since the last."""
    found: list[int] = []
    # Consecutive rows are at the same distance from their rank.
    for _, pairs in groupby(enumerate(sorted(labels)), lambda pair: pair[1] - pair[0]):
        block = [row for _, row in pairs]
        if block[-1] == count - 1 or not any(_CHECKABLE.search(labels[row]) for row in block):
            continue
        first = found[-1] + 1 if found else 0
        if block[0] < 2 or not _summarize(block, slice(first, block[0]), labels, numeric):
            return []
        found += block
    return found


def _summarize(
    block: Sequence[int], rows: slice, labels: Labels, numeric: Sequence[Floats]
) -> bool:
    """Whether the block has a row whose label, and most numbers, say that it sums up `rows`."""
    for row in block:
        if not _CHECKABLE.search(labels[row]):
            continue
        agreeing = []
        for values in numeric:
            if not np.isfinite(values[row]):
                continue
            summed = values[rows][np.isfinite(values[rows])]
            if summed.size:
                agreeing.append(_is_summary(float(values[row]), summed, labels[row]))
        # A tie is enough for a total. Beside it may stand a year or a rate, but beside a mean
        # there are more means.
        is_total = bool(re.search(TOTAL, labels[row], re.IGNORECASE))
        is_tie = 2 * sum(agreeing) == len(agreeing)
        is_majority = 2 * sum(agreeing) > len(agreeing)
        if agreeing and (is_majority or (is_tie and is_total)):
            return True
    return False


def _is_summary(value: float, values: Floats, label: str) -> bool:
    """Whether a value is the sum, or the mean or median, of others.

    A mean of 4.667 may be shown as 4.7, but a year is no mean for being within 0.5% of it.
    """
    center = np.median(values) if "median" in label.lower() else values.mean()
    decimals = len(np.format_float_positional(value).partition(".")[2])
    is_center = np.isclose(value, center, rtol=1e-6, atol=0.5 * 10.0**-decimals)
    return bool(is_center or np.isclose(value, values.sum(), rtol=ROUNDING))


def _ends_in_bare_summary(columns: Sequence[Column]) -> bool:
    """Whether the last row alone has no label, and holds nothing but exact sums or means."""
    if len(columns[0].values) < 4 or not np.isnan(columns[0].values[-1]):
        return False
    filled = [column for column in columns if not np.isnan(column.values[-1])]
    if not filled or columns[0].missing[:-1].any():
        return False
    # One number may well be the mean of the others by chance.
    means = len(filled) > 1
    return all(each.kind is Kind.NUMBER and _ends_in_summary(each.values, means) for each in filled)


def _ends_in_summary(values: Floats, means: bool) -> bool:
    above = values[:-1][np.isfinite(values[:-1])]
    summaries = [above.sum(), above.mean()] if means and above.size else [above.sum()]
    return bool(values[-1] != 0 and np.isclose(values[-1], summaries, rtol=1e-9, atol=0).any())
