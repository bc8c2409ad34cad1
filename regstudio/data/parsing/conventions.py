"""Settling a table's decimal mark and date order: by its own evidence, or else by asking."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.data.options import DATE_ORDERS, ReadOptions
from regstudio.data.parsing.inference import Draft
from regstudio.data.parsing.numbers import is_plain, other_mark
from regstudio.data.parsing.spellings import DOUBTFUL_LEVELS
from regstudio.data.table import Column, Kind, number_text
from regstudio.data.timescale import format_date, format_time
from regstudio.feedback.errors import AmbiguityError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import listed

_ORDER_NAMES = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
_TWO_PART_TIME = re.compile(r"\d+:\d\d")


@dataclass
class Conventions:
    """Turns the drafts of one table into columns, and keeps account of what it assumed."""

    drafts: Sequence[Draft]
    options: ReadOptions
    separator: str | None = ""
    """The name of what stood between the cells. None for a file of one column."""
    marks_used: list[str] = field(default_factory=list)
    orders_used: list[str] = field(default_factory=list)
    _remarks: list[str] = field(default_factory=list)
    _level_notes: list[Note] = field(default_factory=list)

    def __post_init__(self) -> None:
        numeric = [draft for draft in self.drafts if draft.kind is Kind.NUMBER]
        dated = [draft for draft in self.drafts if draft.kind is Kind.DATE]
        self._evident_marks = {draft.numerals.evident_mark for draft in numeric} - {None}
        self._common_orders = set(DATE_ORDERS).intersection(
            *(draft.dates.likely_orders(draft.texts) for draft in dated)
        )

    def column(self, draft: Draft, kind: Kind | None = None) -> Column:
        """Turn a draft into a column of the given kind, or else of the kind that it suggests."""
        builders: dict[Kind, Callable[[Draft], Column]] = {
            Kind.NUMBER: self._numbers,
            Kind.DATE: self._dates,
            Kind.TIME: self._times,
            Kind.TEXT: self._text,
        }
        return builders[kind or draft.kind](draft)

    def notes(self) -> list[Note]:
        """The notes on what was assumed in the columns made so far."""
        if not self._remarks:
            return self._level_notes
        message = f"Cells were reinterpreted: {listed(self._remarks)}."
        return [Note("cells-reinterpreted", message), *self._level_notes]

    def _numbers(self, draft: Draft) -> Column:
        numerals = draft.numerals
        mark = self.options.decimal or self._mark_of_column(draft) or self._mark_from_context(draft)
        parsed = numerals.by_mark[mark]
        if not self.options.decimal and numerals.needing(other_mark(mark)).any():
            # Both marks occur, so 1,5 and 1.5 are each clear, but no mark is sure to be thousands.
            either = np.fmin(*numerals.by_mark.values())
            parsed = np.where(numerals.as_thousands(mark), np.nan, either)
        if numerals.evident_mark or numerals.ambiguous.any():
            self.marks_used.append(mark)
        self._remark_on_numbers(draft, parsed, mark)
        return draft.column(Kind.NUMBER, parsed, numerals.unit)

    def _remark_on_numbers(self, draft: Draft, parsed: Floats, mark: str) -> None:
        # In a file of one column, 1,5 could also have been two cells.
        mark = "." if self.separator is None and not self.options.decimal else mark
        for index in np.flatnonzero(np.isfinite(parsed) & draft.filled).tolist():
            if not is_plain(draft.texts[index], mark):
                value = number_text(parsed[index])
                self._remarks.append(f"{draft.texts[index]} in {draft.name} is {value}")
                return

    def _mark_of_column(self, draft: Draft) -> str | None:
        """The decimal mark that a column's own cells show, if any.

        A lone 1,5 among many like 1.234 may be a slip, and cannot make thousands of them.
        """
        numerals = draft.numerals
        mark = draft.numerals.evident_mark
        if mark is None:
            return None
        thousands = numerals.as_thousands(mark)
        evidence = numerals.needing(mark)
        if thousands.sum() > evidence.sum():
            is_grouped = (np.abs(numerals.by_mark[mark][evidence]) >= 1000).any()
            if draft.is_partly_parsed or not is_grouped:
                raise _decimal_question(draft, int(thousands.argmax()))
        return mark

    def _mark_from_context(self, draft: Draft) -> str:
        """The decimal mark that the other columns and the separator suggest. In doubt, it asks."""
        ambiguous = np.flatnonzero(draft.numerals.ambiguous & draft.filled)
        if not ambiguous.size:
            return "."
        with_comma = [index for index in ambiguous if "," in draft.texts[index]]
        if self._evident_marks == {"."}:
            return "."
        # Between commas, a bare 1.234 is most likely a program's, whatever other cells hold.
        if self._evident_marks == {","} and (with_comma or self.separator != "comma"):
            return ","
        if not with_comma and not self._evident_marks and self.separator != "semicolon":
            return "."
        raise _decimal_question(draft, int((with_comma or ambiguous)[0]))

    def _dates(self, draft: Draft) -> Column:
        dates = draft.dates
        given = self.options.date_order
        orders = [given] if given else dates.likely_orders(draft.texts)
        orders = [order for order in orders if order in self._common_orders] or orders
        if dates.differing(orders).any():
            raise _date_question(draft, orders)
        parsed = dates.by_order[orders[0]]
        order_matters = dates.differing(DATE_ORDERS) & ~np.isnan(parsed)
        if order_matters.any():
            self.orders_used.append(orders[0])
        if dates.shifted or (order_matters.any() and not given):
            examples = order_matters if order_matters.any() else ~np.isnan(parsed)
            index = int(examples.argmax())
            shown = format_date(parsed[index])
            if dates.shifted:
                shown += " UTC"
            self._remarks.append(f"{draft.texts[index]} in {draft.name} is {shown}")
        return draft.column(Kind.DATE, parsed)

    def _times(self, draft: Draft) -> Column:
        for text, seconds in zip(draft.texts, draft.times.tolist(), strict=True):
            if seconds > 0 and _TWO_PART_TIME.fullmatch(text):
                shown = format_time(seconds)
                self._remarks.append(f"{text} in {draft.name} is hours and minutes ({shown})")
                break
        return draft.column(Kind.TIME, draft.times)

    def _text(self, draft: Draft) -> Column:
        column = draft.as_text()
        if draft.holds_identifiers:
            example = next(text for text in draft.present if text.startswith("0"))
            self._remarks.append(f"{example} in {draft.name} is text, to keep its leading zeros")
        if doubtful := sorted(DOUBTFUL_LEVELS.intersection(column.levels)):
            message = (
                f"{listed(doubtful)} in {draft.name} was kept as a level. If it means missing, "
                f"use --missing {doubtful[0]} (in Python, missing={doubtful[0]!r})."
            )
            spellings = (*self.options.missing, *doubtful)
            remedy = Remedy(f"Treat {listed(doubtful)} as missing", {"missing": spellings})
            self._level_notes.append(Note("level-or-missing", message, remedy))
        return column


def _decimal_question(draft: Draft, index: int) -> AmbiguityError:
    text = draft.texts[index]
    point, comma = (number_text(draft.numerals.by_mark[mark][index]) for mark in ".,")
    return AmbiguityError(
        f"Is {text} in column {draft.name} the number {point} or {comma}?",
        f'Use --decimal . for {point} or --decimal , for {comma} (in Python, decimal="." or ",").',
        (
            Remedy(f"Decimal point: {text} is {point}", {"decimal": "."}),
            Remedy(f"Decimal comma: {text} is {comma}", {"decimal": ","}),
        ),
    )


def _date_question(draft: Draft, orders: Sequence[str]) -> AmbiguityError:
    index = int(draft.dates.differing(orders).argmax())
    text = draft.texts[index]
    seconds = {order: draft.dates.by_order[order][index] for order in orders}
    shown = {
        order: "no date" if np.isnan(value) else format_date(value)
        for order, value in seconds.items()
    }
    return AmbiguityError(
        f"Is {text} in column {draft.name} {listed(list(dict.fromkeys(shown.values())), 'or')}?",
        f'Use --date-order {listed(orders, "or")} (in Python, date_order="{orders[0]}").',
        tuple(
            Remedy(f"{_ORDER_NAMES[order]}: {text} is {shown[order]}", {"date_order": order})
            for order in orders
        ),
    )
