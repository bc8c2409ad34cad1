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
MOST_LEVELS_SEARCHED = 10_000
ROUNDING = 0.005
"""The relative error allowed in a labeled sum, whose terms are often shown rounded."""

Labels = dict[int, str]


def without_totals(table: Table) -> tuple[Table, list[Note]]:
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
        if codes := [code for code in searched if is_summary_label(column.levels[code])]:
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
    return count - 1 if top == count and _ends_in_bare_summary(table.columns) else count


def _leads_its_row(table: Table, row: int, label: str) -> bool:
    """Further right, the word may be a remark, or part of a calculation beside the table."""
    first = next(each for each in table.columns if row in each.unreadable or not each.missing[row])
    return first.kind is Kind.TEXT or first.unreadable.get(row) == label


def _subtotals(labels: Labels, numeric: Sequence[Floats], count: int) -> list[int]:
    """Labeled rows inside the table, if each block of them sums up the rows since the last."""
    found: list[int] = []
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
    for row in (row for row in block if _CHECKABLE.search(labels[row])):
        agreeing = [
            _is_summary(float(values[row]), summed, labels[row])
            for values in numeric
            if np.isfinite(values[row]) and (summed := values[rows][np.isfinite(values[rows])]).size
        ]
        # Beside a total may stand a year or a rate, but beside a mean there are more means.
        is_total = bool(re.search(TOTAL, labels[row], re.IGNORECASE))
        if agreeing and 2 * sum(agreeing) + is_total > len(agreeing):
            return True
    return False


def _is_summary(value: float, values: Floats, label: str) -> bool:
    """A mean of 4.667 may be shown as 4.7, but a year is no mean for being within 0.5% of it."""
    center = np.median(values) if "median" in label.lower() else values.mean()
    decimals = len(np.format_float_positional(value).partition(".")[2])
    is_center = np.isclose(value, center, rtol=1e-6, atol=0.5 * 10.0**-decimals)
    return bool(is_center or np.isclose(value, values.sum(), rtol=ROUNDING))


def _ends_in_bare_summary(columns: Sequence[Column]) -> bool:
    """A last row with no label where every other has one, and nothing but exact sums or means."""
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
