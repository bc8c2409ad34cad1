"""Rows that sum up other rows, and would wreck a fit if they were taken for data."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regstudio.data.cells import with_used_levels
from regstudio.data.parsing.spellings import TOTAL, is_summary_label
from regstudio.data.remarks import quoted
from regstudio.data.table import Column, Floats, Kind, Table
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import counted, listed

_TOTAL_LABEL = re.compile(rf"(?:{TOTAL})\W*(?:\(.*\))?", re.IGNORECASE)
MOST_SUMMARY_ROWS = 12
MOST_LEVELS_SEARCHED = 10_000
ROUNDING = 0.005
"""The relative error allowed in a labeled sum or mean, which is often shown rounded."""


def without_totals(table: Table) -> tuple[Table, list[Note]]:
    labels = _labels(table)
    numeric = [column.values for column in table.columns if column.kind is Kind.NUMBER]
    end = _end_of_data(table, labels, numeric)
    inner = sorted(row for row in labels if row < end)
    rows = [*_subtotals(inner, labels, numeric), *range(end, len(table))]
    if not rows:
        return table, []
    names = [quoted(labels[row]) if row in labels else "an unlabeled last row" for row in rows]
    message = f"Skipped {counted(len(rows), 'row')} summing up the others: {listed(names)}."
    kept = table.take(np.delete(np.arange(len(table)), rows))
    columns = tuple(with_used_levels(column) for column in kept.columns)
    return replace(kept, columns=columns), [Note("lines-skipped", message)]


def _labels(table: Table) -> dict[int, str]:
    """The rows that have a word such as Total or Mean in some cell."""
    labels: dict[int, str] = {}
    for column in reversed(table.columns):
        labels |= {row: text for row, text in column.unreadable.items() if is_summary_label(text)}
        many = len(column.levels) > MOST_LEVELS_SEARCHED
        last = column.values[-MOST_SUMMARY_ROWS:]
        searched = last[~np.isnan(last)].astype(int) if many else range(len(column.levels))
        if codes := [code for code in searched if is_summary_label(column.levels[code])]:
            rows = np.flatnonzero(np.isin(column.values, codes)).tolist()
            labels |= {row: column.levels[int(column.values[row])] for row in rows}
    return labels


def _end_of_data(table: Table, labels: dict[int, str], numeric: Sequence[Floats]) -> int:
    """The first of the summary rows at the bottom. A label alone may be a real level: Max, SD."""
    count = top = len(table)
    while top - 1 in labels and top > max(count - MOST_SUMMARY_ROWS, 1):
        top -= 1
    above = {text for row, text in labels.items() if row < top}
    subtotals = _subtotals(sorted(row for row in labels if row < top), labels, numeric)
    for start in range(top, count):
        rows = range(start, count)
        if start in table.columns[0].unreadable:
            return start
        if labels[start] in above and not subtotals:
            continue
        if _TOTAL_LABEL.fullmatch(labels[start]) or subtotals:
            return start
        if any(_sums_up(numeric, row, slice(0, start), means=True) for row in rows):
            return start
    return count - 1 if top == count and _ends_in_bare_sums(table.columns) else count


def _subtotals(rows: Sequence[int], labels: dict[int, str], numeric: Sequence[Floats]) -> list[int]:
    """Rows labeled as totals, if each one adds up those since the last."""
    totals = [row for row in rows if re.search(TOTAL, labels[row], re.IGNORECASE)]
    starts = [0, *(row + 1 for row in totals)]
    adding = (
        _sums_up(numeric, row, slice(start, row))
        for start, row in zip(starts, totals, strict=False)
    )
    return totals if all(adding) else []


def _sums_up(numeric: Sequence[Floats], row: int, rows: slice, means: bool = False) -> bool:
    """Whether at least half of the row's numbers are the sum, or mean, of those rows."""
    agreeing: list[bool] = []
    for values in numeric:
        above = values[rows][np.isfinite(values[rows])]
        if np.isfinite(values[row]) and above.size:
            summaries = [above.sum(), *([above.mean(), np.median(above)] if means else [])]
            agreeing.append(bool(np.isclose(values[row], summaries, rtol=ROUNDING).any()))
    return bool(agreeing) and 2 * sum(agreeing) >= len(agreeing)


def _ends_in_bare_sums(columns: Sequence[Column]) -> bool:
    """A last row with no label where every other row has one, and nothing but exact sums."""
    if len(columns[0].values) < 4 or not np.isnan(columns[0].values[-1]):
        return False
    filled = [column for column in columns if not np.isnan(column.values[-1])]
    if not filled or columns[0].missing[:-1].any():
        return False
    return all(column.kind is Kind.NUMBER and _ends_in_its_sum(column.values) for column in filled)


def _ends_in_its_sum(values: Floats) -> bool:
    above = values[:-1][np.isfinite(values[:-1])]
    return bool(values[-1] != 0 and np.isclose(values[-1], above.sum(), rtol=1e-9, atol=0))
