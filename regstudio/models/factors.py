"""What one factor of a term contributes to the design: numbers, such as powers, or a category."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.order import distinct
from regstudio.compute.passes import blocks, filled, mapped
from regstudio.compute.quiet import quietly
from regstudio.compute.twofloat import TwoFloat
from regstudio.data.scope import column_of
from regstudio.data.table import level_order
from regstudio.expressions.evaluate import Scope, evaluate, is_aggregate, numbers
from regstudio.expressions.spellings import unscaled
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Number,
    Operation,
    String,
    label_of,
    names,
    rewrite,
)
from regstudio.expressions.values import Labels, Value
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import numbers_needed, suggestion, words_among_numbers
from regstudio.models.splines import MAX_DF, df_of, knots_of, natural_basis
from regstudio.models.terms import MAX_PARAMETERS

MAX_DEGREE = 30
MAX_GROUPS = 100_000
TWO_FLOAT_WIDTH = 16
"""The number of floats that a row is allowed in a two-float pass, to size its blocks."""


@dataclass(frozen=True)
class Quantity:
    """A numeric expression. `shown` is as it was typed; in `node`, aggregates are constants."""

    shown: Node
    node: Node

    @classmethod
    def learned(cls, shown: Node, scope: Scope) -> "Quantity":
        """Return the quantity for an expression, with its aggregates replaced by their values.

        `mean(x)` is fixed here, so that a prediction does not take the mean of the new rows.
        """

        def freeze(part: Node) -> Node:
            if isinstance(part, Call) and part.function == "scale":
                return rewrite(unscaled(part), freeze)
            if not isinstance(part, Call) or not is_aggregate(part):
                return part
            if "by" in dict(part.keywords):
                raise part.place.error("A model cannot use by=. Make this a computed column.")
            value = column_of("", evaluate(part, scope))
            if value.timescale:
                raise part.place.error("A model cannot summarize dates. Make a computed column.")
            return Number(float(value.values[0]), place=part.place)

        return cls(shown, rewrite(shown, freeze))

    @property
    def label(self) -> str:
        """The expression as it is shown to the user."""
        return label_of(self.shown)

    def power(self, exponent: int) -> "Quantity":
        """Return the quantity raised to a whole power."""

        def raised(node: Node) -> Node:
            return node if exponent == 1 else Operation("^", (node, Number(float(exponent))))

        return Quantity(raised(self.shown), raised(self.node))

    @quietly
    def values(self, scope: Scope) -> TwoFloat:
        """Return the value in each row, in two-float precision."""
        if not _is_compound(self.node):
            return TwoFloat.of(self.numbers(scope))
        high = np.empty(scope.length)
        low = np.empty(scope.length)

        def fill(rows: slice) -> None:
            part = _precisely(self.node, scope.part(rows))
            high[rows] = part.high
            low[rows] = part.low

        mapped(fill, blocks(scope.length, TWO_FLOAT_WIDTH))
        return TwoFloat(high, low)

    def numbers(self, scope: Scope) -> Floats:
        """Return the value in each row, in float64. A bare column is not copied."""
        if isinstance(self.node, Name | Number):
            return numbers(self.node, scope)
        return filled(lambda rows: numbers(self.node, scope.part(rows)), scope.length)

    def example(self, scope: Scope) -> Value:
        """Return the value in the first row, which tells what kind of quantity this is."""
        return evaluate(self.node, scope.part(slice(1)))


@dataclass(frozen=True)
class Category:
    """An expression whose distinct values are levels. The first level is the reference."""

    node: Node
    levels: tuple[str, ...]

    @property
    def label(self) -> str:
        """The expression as it is shown to the user."""
        return label_of(self.node)

    def codes(self, scope: Scope) -> Floats:
        """Return the index of each row's level: NaN if missing, and -1 if it was not fitted."""
        labels = labels_of(self.node, scope)
        return _recoded(labels, self.levels)


@dataclass(frozen=True)
class SplineColumn(Quantity):
    """One column of a natural spline's basis."""

    knots: tuple[float, ...]


Factor = Category | tuple[Quantity, ...]


def learn_factor(node: Node, scope: Scope, rows: Indices) -> Factor:
    """Work out what a factor means on the fitted rows: one number, several, or a category."""
    match node:
        case Call("poly", (inner, Number(degree)), ()) | Call(
            "poly", (inner,), (("degree", Number(degree)),)
        ) if degree in range(1, MAX_DEGREE + 1):
            base = Quantity.learned(inner, scope)
            return tuple(base.power(exponent) for exponent in range(1, int(degree) + 1))
        case Call("poly"):
            raise node.place.error(f"Write poly(x, 3), with a whole degree from 1 to {MAX_DEGREE}.")
        case Call("ns"):
            return _spline(node, scope)
        case Call("C", (inner,), () | (("ref", _),)):
            return _category(inner, dict(node.keywords).get("ref"), scope, rows)
        case Call("C"):
            raise node.place.error('Write C(group), or C(group, ref="b") to choose the reference.')
        case Call("I", (inner,), ()):
            node = inner
        case Call("I"):
            raise node.place.error("I() takes one expression, as in I(x^2).")
    quantity = Quantity.learned(node, scope)
    if isinstance(quantity.example(scope), Labels):
        return _category(node, None, scope, rows)
    if not names(node):
        raise node.place.error("A term needs a column.")
    return (quantity,)


def labels_of(node: Node, scope: Scope) -> Labels:
    """Evaluate an expression as labels, whose levels are its distinct values in order."""
    value = evaluate(node, scope)
    if isinstance(value, Labels) and value.levels:
        # The order chooses the reference, so it is R's: g10 comes before g2.
        levels = tuple(level_order(list(set(value.levels)), str.casefold))
        return Labels(_recoded(value, levels), levels)
    column = column_of("", value)
    known = distinct(column.values.__getitem__, scope.length)
    if len(known) > MAX_GROUPS:
        _check_level_count(node, len(known))

    def codes(rows: slice) -> Floats:
        values = column.values[rows]
        return np.where(np.isnan(values), np.nan, np.searchsorted(known, values))

    return Labels(filled(codes, scope.length), tuple(map(column.show, known)))


def _spline(call: Call, scope: Scope) -> tuple[Quantity, ...]:
    """Return a natural spline's columns. Its knots come from the rows that aggregates count."""
    df = df_of(call)
    if df is None:
        raise call.place.error(
            f"Write ns(x, 4) or ns(x, df=4), with a whole number from 1 to {MAX_DF}. "
            "The knots are put at quantiles of x."
        )
    x = Quantity.learned(call.operands[0], scope)
    values = x.numbers(scope)
    rows = scope.counted(np.isfinite(values))
    knots = knots_of(values[rows], df) if rows.size else None
    if knots is None:
        raise InputError(
            f"{x.label} has too few different values to place the knots of {label_of(call)}. "
            "Use a smaller number, or make it a category."
        )
    return tuple(
        SplineColumn(Name(f"{label_of(call)}[{number}]"), tree, tuple(knots.tolist()))
        for number, tree in enumerate(natural_basis(x.node, knots), 1)
    )


def _check_level_count(node: Node, count: int) -> None:
    if count > MAX_PARAMETERS:
        raise InputError(
            f"{label_of(node)} has {count:,} different values, and a category takes a parameter "
            f"for each; the limit is {MAX_PARAMETERS:,}. Is it an ID? Leave it out of the model."
        )


def _category(inner: Node, reference: Node | None, scope: Scope, rows: Indices) -> Category:
    node = Quantity.learned(inner, scope).node
    label = label_of(inner)
    labels = labels_of(node, scope)
    present = distinct(lambda part: labels.codes[rows[part]], len(rows))
    levels = [labels.levels[int(code)] for code in present]
    is_too_many = len(levels) > MAX_PARAMETERS or len(levels) == len(rows) > 2
    if is_too_many and words_among_numbers(levels):
        raise InputError(numbers_needed(label, levels))
    _check_level_count(inner, len(present))
    if len(levels) == len(rows) > 2:
        raise InputError(
            f"{label} has a different value in each of the {len(rows):,} rows, so as a category "
            "it would fit every row and explain nothing. Is it an ID? Leave it out of the model."
        )
    if len(levels) < 2:
        raise InputError(f"{label} is the same in every row used, so it has nothing to compare.")
    if reference is not None:
        wanted = reference.value if isinstance(reference, String) else label_of(reference)
        if wanted not in levels:
            hint = suggestion(wanted, levels, "levels")
            raise reference.place.error(f"No row used has {wanted} for {label}. {hint}")
        levels.sort(key=lambda level: level != wanted)
    return Category(node, tuple(levels))


def _recoded(labels: Labels, levels: tuple[str, ...]) -> Floats:
    if labels.levels == levels:
        return labels.codes
    return filled(lambda rows: labels[rows].codes_among(levels), len(labels.codes))


def _is_compound(node: Node) -> bool:
    return isinstance(node, Operation) and node.operator in ("^", "*", "+")


def _precisely(node: Node, scope: Scope) -> TwoFloat:
    """Evaluate sums, products and whole powers in two-float arithmetic.

    Rounding x¹⁰ to one float would cost a polynomial fit half of its digits.
    """
    match node:
        case Operation("^", (base, Number(exponent))) if exponent in range(1, MAX_DEGREE + 1):
            return _precisely(base, scope) ** int(exponent)
        case Operation("*", (left, right)):
            return _precisely(left, scope) * _precisely(right, scope)
        case Operation("+", (left, right)):
            return _precisely(left, scope) + _precisely(right, scope)
    return TwoFloat.of(numbers(node, scope))
