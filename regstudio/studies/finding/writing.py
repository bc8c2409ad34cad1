"""Writes a fitted form as an equation in the user's units, the way that a textbook would.

Parameters are positive, with their signs in the text. A bracket's first or only power has no
coefficient, and negative powers go below the line.
"""

import math
import string
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Number,
    Operation,
    Parameter,
    parameters_in,
    rewrite,
)
from regstudio.studies.finding.form_fits import FittedForm
from regstudio.studies.finding.forms import BRACKET, LOG, PREDICTOR, Factor, Sum, Term

LETTERS = [letter for letter in string.ascii_lowercase if letter not in "eijlotxyz"]
"""The names of parameters. The others look like a digit, a constant or a variable."""
ODD_FUNCTIONS = ("sin", "tanh", "atan", "sinh", "erf")
DISTANT = 40.0
"""An exponential is counted from the middle of the rows if its argument is so large there."""
ONE = Number(1.0)


class _Product(NamedTuple):
    """A term as it is written: a coefficient, and what is above and below the line."""

    coefficient: float
    above: tuple[Node, ...] = ()
    below: tuple[Node, ...] = ()

    def times(self, factor: float) -> "_Product":
        return self._replace(coefficient=self.coefficient * factor)

    @property
    def is_constant(self) -> bool:
        return not self.above and not self.below


@quietly
def written(fitted: FittedForm) -> tuple[Node, dict[str, float]]:
    """Return the right side of a form, and its parameters' values. They may have overflowed."""
    writer = _FormWriter(fitted)
    tree = writer.total([one.times(fitted.rows.y_scale) for one in writer.products(fitted.terms)])
    taken = {name.casefold() for name in fitted.rows.problem.table.by_name}
    spare = [*LETTERS, *(f"p{number}" for number in range(1, len(taken) + len(LETTERS)))]
    letters = (letter for letter in spare if letter not in taken)
    names = dict(zip(parameters_in(tree), letters, strict=False))
    tree = rewrite(tree, lambda n: Parameter(names[n.name]) if isinstance(n, Parameter) else n)
    return tree, {new: writer.values[old] for old, new in names.items()}


class _FormWriter:
    """Builds the tree of a form, and collects the values of its parameters."""

    def __init__(self, fitted: FittedForm) -> None:
        self._rows = fitted.rows
        self.values: dict[str, float] = {}

    def products(self, terms: Sum) -> list[_Product]:
        """Return the terms of a sum in the user's units."""
        found = [self._product(term) for term in terms]
        places = {term.key: place for place, term in enumerate(terms)}
        for term, product in zip(terms, list(found), strict=True):
            for log in (one for one in term.functions if one.function == LOG):
                # log(x/scale) is log x less a constant, which joins the term that lacks the log.
                shift = product.coefficient * math.log(self._product(log.terms[0]).coefficient)
                place = places[Term(1.0, term.powers).key]
                found[place] = found[place]._replace(coefficient=found[place].coefficient + shift)
        return found

    def total(self, products: list[_Product], bare: _Product | None = None) -> Node:
        """Write a sum, with a positive term first. The `bare` one has no parameter."""
        first = next((one for one in products if one.coefficient > 0), products[0])
        tree = self._written(first, first is bare, is_negated=first.coefficient < 0)
        for one in products:
            if one is not first:
                sign = "-" if one.coefficient < 0 else "+"
                tree = Operation(sign, (tree, self._written(one, one is bare)))
        return tree

    def _written(self, product: _Product, is_bare: bool, is_negated: bool = False) -> Node:
        above = list(product.above)
        if not is_bare:
            above.insert(0, self._parameter(abs(product.coefficient)))
        above = above or [ONE]
        if is_negated:
            above[0] = Operation("-", (above[0],))
        if not product.below:
            return _multiplied(above)
        return Operation("/", (_multiplied(above), _multiplied(list(product.below))))

    def _parameter(self, value: float) -> Node:
        name = str(len(self.values))
        self.values[name] = float(value)
        return Parameter(name)

    def _product(self, term: Term) -> _Product:
        coefficient = np.float64(term.coefficient)
        above: list[Node] = []
        below: list[Node] = []
        for factor in term.factors:
            scale, base = self._base(factor)
            coefficient *= np.float64(scale) ** factor.exponent
            size = abs(factor.exponent)
            if factor.is_fitted:
                node: Node = Operation("^", (base, self._parameter(size)))
            else:
                node = _raised(base, size)
            (above if factor.exponent > 0 else below).append(node)
        return _Product(float(coefficient), tuple(above), tuple(below))

    def _base(self, factor: Factor) -> tuple[float, Node]:
        """Return what a factor's exponent applies to, as a scale times a tree."""
        function = factor.function
        if function == PREDICTOR:
            return 1 / self._rows.scales[factor.place], self._name(factor)
        if function == "exp":
            return self._exponential(factor.terms)
        products = self.products(factor.terms)
        if function == LOG:
            return 1.0, Call("log", (self._written(products[0], is_bare=True),))
        may_flip = not factor.is_fitted and factor.exponent.is_integer()
        sign = -1.0 if may_flip and self._rows.base(factor)[0] < 0 else 1.0
        if function == BRACKET:
            is_binomial = len(products) == 2 and factor.terms[1].parameters == 1
            lead = int(is_binomial and products[0].is_constant)
            scale = sign * np.abs(np.float64(products[lead].coefficient))
            products = [one.times(1 / scale) for one in products]
            return scale, self.total(products, bare=products[lead])
        if function == "expm1":
            exponential = Call("exp", (self.total(products),))
            return sign, Operation("-", (exponential, ONE) if sign > 0 else (ONE, exponential))
        if function == "log1p":
            one = _Product(1.0)
            return 1.0, Call("log", (self.total([one, *products], bare=one),))
        return self._symmetric(function, products, may_flip)

    def _symmetric(
        self, function: str, products: list[_Product], may_flip: bool
    ) -> tuple[float, Node]:
        """Write an odd or an even function with a positive rate, and any phase last and small."""
        products.sort(key=lambda one: one.is_constant)
        is_odd = function in ODD_FUNCTIONS
        sign = -1.0 if products[0].coefficient < 0 and (may_flip or not is_odd) else 1.0
        products = [one.times(sign) for one in products]
        if function == "sin" and products[-1].is_constant:
            products[-1] = _Product(math.remainder(products[-1].coefficient, math.tau))
        return sign if is_odd else 1.0, Call(function, (self.total(products),))

    def _exponential(self, terms: Sum) -> tuple[float, Node]:
        """Write an exponential, whose value in the form is relative to that at the origin."""
        rows = self._rows
        places = range(len(rows.inputs))
        products = self.products(terms)
        keys = [term.key for term in terms]
        if keys in ([f"{n}^1", f"{n}^2"] for n in places) and terms[1].coefficient < 0:
            x = terms[0].factors[0]
            width = np.float64(-products[1].coefficient) ** -0.5
            center = products[0].coefficient * width**2 / 2
            bare = _Product(1.0, (self._name(x),))
            distance = self.total([bare, _Product(-center)], bare)
            square = _raised(Operation("/", (distance, self._parameter(width))), 2)
            scale = np.exp(((rows.origin[x.place] - center) / width) ** 2)
            return scale, Call("exp", (Operation("-", (square,)),))
        at_origin = rows.total(terms)[0]
        if abs(at_origin) > DISTANT and set(keys) <= {f"{n}^1" for n in places}:
            for place, term in enumerate(terms):
                x = term.factors[0]
                middle = float(f"{rows.origin[x.place]:.{_digits(rows.inputs[x.place])}g}")
                at_origin -= products[place].coefficient * middle
                shifted = Operation(
                    "-" if middle > 0 else "+", (self._name(x), Number(abs(middle)))
                )
                products[place] = products[place]._replace(above=(shifted,))
        return np.exp(-at_origin), Call("exp", (self.total(products),))

    def _name(self, factor: Factor) -> Node:
        return Name(self._rows.problem.predictors[factor.place])


def _digits(scaled: Floats) -> int:
    """Return how many digits place a value within the range of a predictor whose size is 1."""
    return 2 - math.floor(math.log10(np.ptp(scaled)))


def _multiplied(nodes: list[Node]) -> Node:
    return reduce(lambda one, other: Operation("*", (one, other)), nodes)


def _raised(base: Node, exponent: float) -> Node:
    """Write a positive power, with its exponent as a whole number or a fraction."""
    ratio = Fraction(exponent).limit_denominator(1000)
    if ratio == 1:
        return base
    if ratio == Fraction(1, 2):
        return Call("sqrt", (base,))
    top, bottom = (Number(float(part)) for part in ratio.as_integer_ratio())
    return Operation("^", (base, top if ratio.denominator == 1 else Operation("/", (top, bottom))))
