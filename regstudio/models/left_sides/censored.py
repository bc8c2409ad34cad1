"""The left sides that say between which limits each response lies.

Their details are `low` and `high`. An open end is infinite, and equal ends are an exact value.
"""

from collections.abc import Sequence

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.data.table import number_text
from regstudio.expressions.evaluate import Scope, evaluate, numbers
from regstudio.expressions.parser import parse
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Number,
    Operation,
    String,
    label_of,
    names,
    substitute,
    text_of,
)
from regstudio.expressions.values import Labels
from regstudio.feedback.errors import InputError, MendableError
from regstudio.feedback.notes import Remedy
from regstudio.feedback.wording import listed
from regstudio.models.left_sides.form import LeftSideForm

_MIDDLE = parse(
    "if(is_missing(low) or abs(low) == 1/0, high,"
    " if(is_missing(high) or abs(high) == 1/0, low, low/2 + high/2))"
)
_TRUTHS = {"true": 1, "t": 1, "yes": 1, "y": 1, "1": 1, "false": 0, "f": 0, "no": 0, "n": 0, "0": 0}
ROUNDING = 1e-14
"""Ends that differ by less than this share are one value, as 0.3 and 0.1 + 0.2 are."""
ENDINGS = ("dead", "died", "death", "deceased", "failed", "failure", "event", "relapse")
"""The words that are offered as the event, where a column has one of them."""


class Lifetime(LeftSideForm):
    """A time, and whether the end was seen then. If it was not, the end came later."""

    name = "Surv"
    arguments = ("time", "event")
    is_censored = True

    def value(self, arguments: Sequence[Node]) -> Node:
        return arguments[0]

    def details(self, arguments: Sequence[Node], scope: Scope, rows: Indices) -> dict[str, Floats]:
        time = numbers(arguments[0], scope)[rows]
        event = _events(arguments[1], scope, rows)
        return {"low": time, "high": np.select([event == 1, event == 0], [time, np.inf], np.nan)}


class Interval(LeftSideForm):
    """Two limits, of which either may be empty."""

    name = "between"
    arguments = ("low", "high")
    may_be_empty = True
    is_censored = True

    def value(self, arguments: Sequence[Node]) -> Node:
        return substitute(_MIDDLE, dict(zip(self.arguments, arguments, strict=True)))

    def shown(self, arguments: Sequence[Node]) -> Node:
        return self.of(*arguments)

    def details(self, arguments: Sequence[Node], scope: Scope, rows: Indices) -> dict[str, Floats]:
        low = _end(arguments[0], scope, -np.inf)[rows]
        high = _end(arguments[1], scope, np.inf)[rows]
        is_exact = np.isclose(low, high, rtol=ROUNDING, atol=0)
        return {"low": low, "high": np.where(is_exact, low, high)}


def _end(node: Node, scope: Scope, if_open: float) -> Floats:
    """Return one end of the intervals. Only an empty cell opens it, and not an undefined value."""
    values = numbers(node, scope)
    is_empty = np.zeros(scope.length, bool)
    for name in names(node):
        is_empty |= numbers(Call("is_missing", (Name(name),)), scope) == 1
    return np.where(is_empty & np.isnan(values), if_open, values)


def _events(node: Node, scope: Scope, rows: Indices) -> Floats:
    """Return 1 where the end was seen and 0 where it was not. Refuse any other coding."""
    value = evaluate(node, scope)
    if isinstance(value, Labels):
        return _events_in_words(node, value, rows)
    every = numbers(node, scope)
    # All the rows show the coding, even if those that are used have only its 1.
    if (every == 2).any() and ((every == 1) | (every == 2) | np.isnan(every)).all():
        raise _unclear(node, "1 and 2, and either could be the event. In R it is 2", Number(2.0))
    events = every[rows]
    others = events[(events != 0) & (events != 1) & ~np.isnan(events)]
    if others.size:
        held = listed([*map(number_text, np.unique(others)[:6])])
        raise _unclear(
            node, f"{held}, but an event is 1 or true, and a censored row 0", Number(1.0)
        )
    return events


def _events_in_words(node: Node, labels: Labels, rows: Indices) -> Floats:
    codes = labels.codes[rows]
    used = [labels.levels[int(code)] for code in np.unique(codes[~np.isnan(codes)])]
    words = {level.casefold() for level in used}
    # Beside no T, F may as well stand for failed.
    if words <= set(_TRUTHS) and ("f" not in words or "t" in map(str.casefold, labels.levels)):
        truths = [_TRUTHS.get(level.casefold(), np.nan) for level in labels.levels]
        return np.array([*truths, np.nan])[np.nan_to_num(codes, nan=-1).astype(np.intp)]
    likely = next((level for level in used if level.casefold() in ENDINGS), None)
    error = _unclear(node, f"text ({listed(used)})", String(likely or used[-1]))
    raise error if likely else InputError(str(error))


def _unclear(event: Node, held: str, likely: Node) -> MendableError:
    """Return the error that asks which value is the event, with a button for the likely one."""
    condition = text_of(Operation("==", (event, likely)))
    place = event.place
    model = place.text[: place.start] + condition + place.text[place.end :]
    return MendableError(
        f"{label_of(event)} holds {held}. Say where the end was seen, as in "
        f"Surv(time, {condition}).",
        Remedy(f"Use {condition}", {"model": model}),
    )


LIFETIME = Lifetime()
INTERVAL = Interval()
