"""Evaluates a tree over whole columns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from regstudio.compute.arrays import Floats, Indices, repeated
from regstudio.compute.quiet import quietly
from regstudio.expressions.advice import FOR_FUNCTIONS
from regstudio.expressions.functions import (
    AGGREGATES,
    ARITHMETIC,
    COMPARISON,
    FUNCTION_NAMES,
    ROW_FUNCTIONS,
)
from regstudio.expressions.spellings import unscaled
from regstudio.expressions.tree import Call, Name, Node, Number, Operation, String, label_of
from regstudio.expressions.values import Labels, Moments, Value
from regstudio.feedback.wording import counted, numbers_needed, suggestion

SECONDS_A_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Scope:
    """The columns that names stand for."""

    lookup: Callable[[str], Value]
    length: int
    included: NDArray[np.bool_] | None = None
    """The rows that aggregates such as `mean` count; all of them by default."""
    fitted: Floats | None = None
    """What `fitted()` stands for."""
    counts: Indices | None = None
    """How many times aggregates count each row; once by default."""

    def counted(self, is_usable: NDArray[np.bool_]) -> Indices:
        """Return the usable rows that aggregates count, each as many times as it counts."""
        rows = np.flatnonzero(is_usable if self.included is None else is_usable & self.included)
        return rows if self.counts is None else np.repeat(rows, self.counts[rows])

    def repeat(self, value: float) -> Floats:
        """A read-only column that has one value in every row."""
        return repeated(value, self.length)

    def part(self, rows: slice) -> "Scope":
        """Narrow the scope to some rows, for an expression with no aggregate."""
        fitted = None if self.fitted is None else self.fitted[rows]
        length = len(range(self.length)[rows])
        return Scope(lambda name: self.lookup(name)[rows], length, fitted=fitted)


@quietly
def evaluate(node: Node, scope: Scope) -> Value:
    """Compute a tree's value in each row.

    What is undefined comes out as NaN or infinity, for the caller to name.
    """
    match node:
        case Number(value):
            return scope.repeat(value)
        case String(text):
            return Labels(scope.repeat(0), (text,))
        case Name(name):
            return scope.lookup(name)
        case Operation():
            return _operate(node, scope)
    assert isinstance(node, Call)
    return _aggregate(node, scope) if is_aggregate(node) else _call(node, scope)


def numbers(node: Node, scope: Scope) -> Floats:
    """Evaluate a tree that must give numbers. Dates and times count in their unit."""
    return _as_numbers(evaluate(node, scope), node)


def condition(node: Node, scope: Scope) -> Floats:
    """Evaluate a condition: 1 if it holds, 0 if not, and NaN if a missing cell leaves it open."""
    values = numbers(node, scope)
    if not np.all((values == 0) | (values == 1) | np.isnan(values)):
        raise node.place.error(f"{label_of(node)} is not a condition, such as x > 0.")
    return values


def is_aggregate(node: Node) -> bool:
    """Whether a node reduces a column, as `mean(x)` and `min(x)` do but `min(x, y)` does not."""
    if not isinstance(node, Call) or node.function not in AGGREGATES:
        return False
    return node.function not in ROW_FUNCTIONS or len(node.operands) == 1


def _as_numbers(value: Value, node: Node) -> Floats:
    if isinstance(value, Labels):
        raise node.place.error(numbers_needed(label_of(node), value.levels))
    return value.counts if isinstance(value, Moments) else value


def _raw(value: Value) -> Floats:
    """The stored floats of any value: the codes of texts, or the seconds of dates."""
    if isinstance(value, Labels):
        return value.codes
    return value.seconds if isinstance(value, Moments) else value


def _operate(node: Operation, scope: Scope) -> Floats:
    match node.operator, node.operands:
        case "-", (operand,):
            return -numbers(operand, scope)
        case "not", (operand,):
            return 1 - condition(operand, scope)
        case "and" | "or", (first, second):
            # One side decides even where the other is missing, as in R and SQL.
            one = condition(first, scope)
            other = condition(second, scope)
            deciding = float(node.operator == "or")
            # Where neither decides, both are the same or one is NaN, which the mean keeps.
            return np.where((one == deciding) | (other == deciding), deciding, (one + other) / 2)
    left, right = (evaluate(operand, scope) for operand in node.operands)
    if node.operator in COMPARISON:
        one, other = _comparable(node, left, right)
        holds: Floats = COMPARISON[node.operator](one, other).astype(np.float64)
        np.copyto(holds, np.nan, where=np.isnan(one) | np.isnan(other))  # `where` keeps the GIL
        return holds
    if node.operator == "-" and isinstance(left, Moments) and isinstance(right, Moments):
        return (left.seconds - right.seconds) / (SECONDS_A_DAY if left.dated else 1)
    one, other = map(_as_numbers, (left, right), node.operands)
    result: Floats = ARITHMETIC[node.operator](one, other)
    if node.operator == "^":  # IEEE arithmetic makes NaN^0 and 1^NaN equal 1
        return np.where(np.isnan(one) | np.isnan(other), np.nan, result)
    return result


def _comparable(node: Operation, left: Value, right: Value) -> tuple[Floats, Floats]:
    """The two sides of a comparison as floats on one scale."""
    match left, right, node.operands:
        case Moments(), Moments(), _:
            return _raw(left), _raw(right)
        case Moments(dated=dated), _, (_, String() as text):
            return _raw(left), np.array(_seconds(text, dated))
        case _, Moments(dated=dated), (String() as text, _):
            return np.array(_seconds(text, dated)), _raw(right)
        case Labels() as one, Labels() as other, _:
            _check_label_comparison(node, one, other)
            return one.codes, other.codes_among(one.levels)
    if isinstance(left, Labels) or isinstance(right, Labels):
        raise node.place.error('This compares text with a number. Text goes in "quotes".')
    return _as_numbers(left, node), _as_numbers(right, node)


def _check_label_comparison(node: Operation, left: Labels, right: Labels) -> None:
    """Refuse to order texts, or to compare with one that misses a level by case or spaces."""
    if node.operator not in ("==", "!="):
        raise node.place.error("Text can only be compared with == or !=.")
    for operand, labels in zip(node.operands, (right, left), strict=True):
        if isinstance(operand, String) and operand.value not in labels.levels:
            for level in labels.levels:
                if level.casefold() == operand.value.strip().casefold():
                    raise operand.place.error(f'No row has this text. Did you mean "{level}"?')


def _seconds(text: String, dated: bool) -> float:
    try:
        moment = datetime.fromisoformat(text.value if dated else f"1970-01-01 {text.value}")
        return (moment - datetime(1970, 1, 1)).total_seconds()
    except (ValueError, TypeError):
        example = '"2024-03-31" or "2024-03-31 14:30"' if dated else '"09:30"'
        raise text.place.error(f"Write this like {example}.") from None


def check_call(call: Call, also_known: Iterable[str] = ()) -> None:
    """Refuse anything but a function of each row's own values, with its number of arguments."""
    if call.function == "if":
        _check_arguments(call, 3)
    elif call.function in ROW_FUNCTIONS:
        _check_arguments(call, len(ROW_FUNCTIONS[call.function].slopes))
    elif call.function in FUNCTION_NAMES:
        raise call.place.error(f"{call.function} works on columns, not on parameters.")
    else:
        if advice := FOR_FUNCTIONS.get(call.function):
            raise call.place.error(f"{call.function}() cannot be used here. {advice}")
        hint = suggestion(call.function, [*FUNCTION_NAMES, *also_known], "functions")
        raise call.place.error(f"There is no function {call.function}. {hint}")


def _check_arguments(call: Call, count: int, keywords: tuple[str, ...] = ()) -> None:
    if len(call.operands) != count:
        raise call.place.error(f"{call.function} takes {counted(count, 'argument')}.")
    for key, _ in call.keywords:
        if key not in keywords:
            raise call.place.error(f"{call.function} has no option {key}. Use == to compare.")


def _call(call: Call, scope: Scope) -> Value:
    if call.function == "fitted":
        _check_arguments(call, 0)
        if scope.fitted is None:
            raise call.place.error("fitted() can be used only in weights and sigma.")
        return scope.fitted
    if call.function == "scale":
        return evaluate(unscaled(call), scope)
    if call.function == "is_missing":
        _check_arguments(call, 1)
        return np.isnan(_raw(evaluate(call.operands[0], scope))).astype(np.float64)
    check_call(call)
    if call.function == "if":
        return _choose(call, scope)
    operands = (numbers(operand, scope) for operand in call.operands)
    return np.asarray(ROW_FUNCTIONS[call.function].apply(*operands))


def _choose(call: Call, scope: Scope) -> Value:
    """Evaluate `if(condition, yes, no)`, which is missing where the condition is."""
    holds = condition(call.operands[0], scope)
    yes, no = (evaluate(operand, scope) for operand in call.operands[1:])

    def pick(first: Floats, second: Floats) -> Floats:
        return np.select([holds == 1, holds == 0], [first, second], np.nan)

    if isinstance(yes, Labels) and isinstance(no, Labels):
        levels = tuple(dict.fromkeys(yes.levels + no.levels))
        return Labels(pick(yes.codes, no.codes_among(levels)), levels)
    return pick(*map(_as_numbers, (yes, no), call.operands[1:]))


def _aggregate(call: Call, scope: Scope) -> Value:
    """Evaluate an aggregate such as `mean(x, by=g)`, giving each row the result of its group."""
    _check_arguments(call, 1, ("where", "by"))
    options = dict(call.keywords)
    operand = evaluate(call.operands[0], scope)
    values = _raw(operand) if call.function == "count" else _as_numbers(operand, call.operands[0])
    groups = _raw(evaluate(options["by"], scope)) if "by" in options else scope.repeat(0)
    is_counted = ~np.isnan(values) & ~np.isnan(groups)
    if "where" in options:
        is_counted &= condition(options["where"], scope) == 1
    rows = scope.counted(is_counted)
    if not rows.size:
        raise call.place.error(f"There are no rows for {label_of(call)} to use.")
    rows = rows[np.argsort(groups[rows], kind="stable")]
    keys, starts = np.unique(groups[rows], return_index=True)
    slots = np.minimum(np.searchsorted(keys, groups), len(keys) - 1)

    def reduced(column: Floats) -> Floats:
        by_group = np.split(column[rows], starts[1:])
        results = np.array([AGGREGATES[call.function](group) for group in by_group])
        return np.where(keys[slots] == groups, results[slots], np.nan)

    if isinstance(operand, Moments) and call.function in ("min", "max", "mean", "median"):
        return Moments(reduced(operand.seconds), reduced(values), operand.dated)
    return reduced(values)
