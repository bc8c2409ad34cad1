"""Turns a formula into the columns of X, for the fitted rows and for new ones alike."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from operator import mul

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import EVERY_ROW, Places, count_of, summed, taken
from regstudio.compute.products import totals
from regstudio.compute.quiet import quietly
from regstudio.compute.twofloat import TwoFloat
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.tree import PRECEDENCE, Node, label_of, names, precedence
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import counted
from regstudio.models.factors import Category, Factor, Quantity, SplineColumn, learn_factor
from regstudio.models.terms import MAX_PARAMETERS, Formula, Term

INTERCEPT = "Intercept"
BLOCK_ROWS = 8192  # small enough for the cache, and for numpy to hand the GIL back often
_NO_LOW = np.broadcast_to(0.0, 1)


@dataclass(frozen=True)
class Indicator:
    """A column that is 1 in the rows that have one level of a category, and 0 elsewhere."""

    category: Category
    level: int

    @property
    def label(self) -> str:
        """The category and its level, as in `group[b]`."""
        return f"{self.category.label}[{self.category.levels[self.level]}]"


Part = Quantity | Indicator


@dataclass(frozen=True)
class DesignColumn:
    """A column of X, the product of its parts. The intercept has no parts and the empty term."""

    name: str
    term: Term
    parts: tuple[Part, ...]


@dataclass(frozen=True, eq=False)
class Design:
    """How each column of X follows from the columns of a table."""

    formula: Formula
    columns: tuple[DesignColumn, ...]
    factors: dict[Node, Factor]
    offsets: tuple[Quantity, ...] = ()

    @cached_property
    def names(self) -> list[str]:
        """The name of each column of X."""
        return [column.name for column in self.columns]

    @property
    def has_intercept(self) -> bool:
        """Whether the first column of X is the intercept."""
        return not self.columns[0].parts

    @cached_property
    def categories(self) -> list[Category]:
        """The factors that are categories."""
        return [factor for factor in self.factors.values() if isinstance(factor, Category)]

    @cached_property
    def quantities(self) -> list[Quantity]:
        """The numeric factors, with each column of a polynomial or a spline on its own."""
        numeric = [factor for factor in self.factors.values() if isinstance(factor, tuple)]
        return [quantity for powers in numeric for quantity in powers]

    @property
    def knots(self) -> dict[Node, tuple[float, ...]]:
        """The knots of each factor that is a spline, the two ends among them."""
        return {
            node: factor[0].knots
            for node, factor in self.factors.items()
            if isinstance(factor, tuple) and isinstance(factor[0], SplineColumn)
        }

    def term_label(self, term: Term) -> str:
        """Return the name that a term is shown by, such as `x:group`."""

        def label(node: Node) -> str:
            factor = self.factors[node]
            if isinstance(factor, Category):
                return factor.label
            return factor[0].label if len(factor) == 1 else label_of(node)

        return ":".join(map(label, term))

    def sources(self, index: int) -> list[str]:
        """Return the names of the table's columns that one column of X is made from."""
        return names(*self.columns[index].term)

    def enters_once(self, columns: Iterable[int]) -> list[bool]:
        """Say of each of some columns of X whether no other of them is made from the same data."""
        sources = [self.sources(index) for index in columns]
        uses = Counter(name for used in sources for name in used)
        return [all(uses[name] == 1 for name in used) for used in sources]

    def matrix(self, scope: Scope, rows: Places = EVERY_ROW) -> "DesignMatrix":
        """Evaluate the factors on some rows of a scope, and return X for those rows."""
        return DesignMatrix(
            self,
            {quantity: quantity.values(scope).take(rows) for quantity in self.quantities},
            {category: taken(category.codes(scope), rows) for category in self.categories},
            count_of(rows, scope.length),
            self._offset(scope, rows),
        )

    @quietly
    def _offset(self, scope: Scope, rows: Places) -> Floats | None:
        if not self.offsets:
            return None
        return reduce(np.add, (taken(one.numbers(scope), rows) for one in self.offsets))


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """The matrix X for some rows, built a block at a time so that dummies never fill memory."""

    design: Design
    quantities: dict[Quantity, TwoFloat]
    codes: dict[Category, Floats]
    length: int
    offset: Floats | None = None
    """What is added to X·θ in each row, if the formula has offsets."""

    def blocks(self) -> Iterator[slice]:
        """Return slices that cover the rows, `BLOCK_ROWS` at a time."""
        return (slice(first, first + BLOCK_ROWS) for first in range(0, self.length, BLOCK_ROWS))

    def take(self, places: Places) -> "DesignMatrix":
        """Return the matrix of some of the rows."""
        return DesignMatrix(
            self.design,
            {quantity: values.take(places) for quantity, values in self.quantities.items()},
            {category: taken(codes, places) for category, codes in self.codes.items()},
            count_of(places, self.length),
            None if self.offset is None else taken(self.offset, places),
        )

    def block(self, rows: slice) -> TwoFloat:
        """Return some rows of X in two-float precision, as [row, column]."""
        shape = (count_of(rows, self.length), len(self._sources))
        high = np.empty(shape, order="F")
        low = np.empty(shape, order="F")
        for index in range(shape[1]):
            values = self.column(index, rows)
            high[:, index] = values.high
            low[:, index] = values.low
        return TwoFloat(high, low)

    def floats(self, rows: slice, center: Floats | None = None, spare: int = 0) -> Floats:
        """Return some rows of X in float64, as [column, row], with `spare` unset columns after.

        A center is subtracted before the rounding.
        """
        result = np.empty((len(self._sources) + spare, count_of(rows, self.length)))
        for index, plain in enumerate(self._plain):
            values = self.column(index, rows) if plain is None else TwoFloat(plain[rows], _NO_LOW)
            if center is None:
                result[index] = values.high
                continue
            np.subtract(values.high, center[index], out=result[index])
            if not values.is_single:
                result[index] += values.low
        return result

    def means(self, weights: Floats) -> Floats:
        """Return the weighted mean of each column."""

        def sums(rows: slice) -> Floats:
            return totals(self.floats(rows), weights[rows])

        return np.asarray(summed(sums, self.length, len(self._sources)) / weights.sum())

    def spreads(self, weights: Floats, means: Floats) -> Floats:
        """Return each column's standard deviation, with the divisor N, or its size if constant."""

        def squares(rows: slice) -> Floats:
            centered = self.floats(rows, means)
            return totals(np.square(centered, out=centered), weights[rows])

        spreads = np.sqrt(summed(squares, self.length, len(means)) / weights.sum())
        sizes = np.where(means == 0, 1, np.abs(means))
        return np.where(spreads > 1e-12 * np.abs(means), spreads, sizes)

    def constant_columns(self) -> Indices:
        """Return the columns, other than an intercept, that have one value in every row."""
        first = self.floats(slice(0, 1))

        def changes(rows: slice) -> Indices:
            return np.asarray(np.count_nonzero(self.floats(rows) != first, axis=1))

        is_constant = summed(changes, self.length, len(first)) == 0
        return np.flatnonzero(is_constant & [bool(column.term) for column in self.design.columns])

    def column(self, index: int, rows: slice) -> TwoFloat:
        """Return some rows of one column of X. A missing or unfitted level gives NaN."""
        numbers, indicators = self._sources[index]
        if len(numbers) == 1 and not indicators:
            return numbers[0].take(rows)
        factors = [values.take(rows) for values in numbers]
        ones = TwoFloat.of(np.broadcast_to(1.0, count_of(rows, self.length)))
        product = reduce(mul, factors) if factors else ones
        for codes, level in indicators:
            chosen = np.where(codes[rows] >= 0, codes[rows] == level, np.nan)
            low = product.low if product.is_single else product.low * chosen
            product = TwoFloat(product.high * chosen, low)
        return product

    @cached_property
    def _plain(self) -> list[Floats | None]:
        """The values of each column that needs no arithmetic, and None for the others."""
        ones = TwoFloat.of(np.broadcast_to(1.0, self.length))
        plain: list[Floats | None] = []
        for numbers, indicators in self._sources:
            values = numbers[0] if numbers else ones
            is_plain = not indicators and len(numbers) <= 1 and values.is_single
            plain.append(values.high if is_plain else None)
        return plain

    @cached_property
    def _sources(self) -> list[tuple[list[TwoFloat], list[tuple[Floats, int]]]]:
        """Each column's numbers, and its codes with their level.

        They are cached because a tree is slow to look up.
        """
        return [
            (
                [self.quantities[part] for part in column.parts if isinstance(part, Quantity)],
                [
                    (self.codes[p.category], p.level)
                    for p in column.parts
                    if isinstance(p, Indicator)
                ],
            )
            for column in self.design.columns
        ]


class TooFewRowsError(InputError):
    """A model with more parameters than rows."""


def learn_design(
    formula: Formula, scope: Scope, rows: Indices, is_penalized: bool = False
) -> Design:
    """Work out the columns of X that a formula gives on the fitted rows."""
    check_size(len(formula.terms), len(rows), "at least ", is_penalized)
    factors = {node: learn_factor(node, scope, rows) for node in formula.factors}
    terms = list(formula.terms)
    if formula.intercept:
        terms.insert(0, ())
    choices = [_choices(term, terms[:index], factors) for index, term in enumerate(terms)]
    count = sum(math.prod(map(len, options)) for options in choices)
    check_size(count, len(rows), is_penalized=is_penalized)
    columns: dict[str, DesignColumn] = {}
    for term, options in zip(terms, choices, strict=True):
        for backward in product(*reversed(options)):  # the first factor varies fastest, as in R
            parts = backward[::-1]
            name = _name(parts)
            while name in columns:
                name += "'"
            columns[name] = DesignColumn(name, term, parts)
    offsets = tuple(Quantity.learned(node, scope) for node in formula.offsets)
    return Design(formula, tuple(columns.values()), factors, offsets)


def check_size(parameters: int, rows: int, qualifier: str = "", is_penalized: bool = False) -> None:
    """Refuse a model with more parameters than the limit or, without a penalty, than rows."""
    stated = f"The model has {qualifier}{counted(parameters, 'parameter')}"
    if parameters > rows and not is_penalized:
        raise TooFewRowsError(
            f"{stated} but only {counted(rows, 'row')} to fit: too few rows. "
            "Add data or remove terms."
        )
    check_limit(parameters, qualifier)


def check_limit(parameters: int, qualifier: str = "") -> None:
    """Refuse a model with more parameters than the limit."""
    if parameters > MAX_PARAMETERS:
        stated = f"The model has {qualifier}{counted(parameters, 'parameter')}"
        raise InputError(f"{stated}; the limit is {MAX_PARAMETERS:,}.")


def _choices(term: Term, earlier: list[Term], factors: dict[Node, Factor]) -> list[Sequence[Part]]:
    """Return the parts that each factor of a term offers.

    A category drops its reference level when the term without that category is already in the
    model.
    """

    def spanned(margin: set[Node]) -> bool:
        def is_category(node: Node) -> bool:
            return isinstance(factors[node], Category)

        return any(
            margin <= set(other) and all(map(is_category, set(other) - margin)) for other in earlier
        )

    def offered(node: Node) -> Sequence[Part]:
        factor = factors[node]
        if not isinstance(factor, Category):
            return factor
        first = 1 if spanned(set(term) - {node}) else 0
        return [Indicator(factor, level) for level in range(first, len(factor.levels))]

    return [offered(node) for node in term]


def _name(parts: tuple[Part, ...]) -> str:
    def label(part: Part) -> str:
        loose = isinstance(part, Quantity) and precedence(part.shown) < PRECEDENCE["^"]
        return f"({part.label})" if loose and len(parts) > 1 else part.label

    return ":".join(map(label, parts)) or INTERCEPT
