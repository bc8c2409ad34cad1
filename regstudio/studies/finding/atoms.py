"""The factors that the search may put into a form, each over a grid of its parameters.

The grids come from the data, so they suit any units and any range.
"""

import math
from collections.abc import Iterator
from itertools import combinations, permutations, product
from typing import Any

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.quiet import quietly
from regstudio.studies.finding.form_values import ScaledRows
from regstudio.studies.finding.forms import (
    BRACKET,
    EXPONENTS,
    LOG,
    Factor,
    Term,
    charge_of,
    power,
)

Factors = tuple[Factor, ...]

SEVERAL_EXPONENTS = (0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5)
"""The exponents in a product of several predictors."""
MIXED_EXPONENTS = ((2.0, -1.0), (2.0, -2.0), (2.0, 1.0), (1.0, -2.0))
"""The exponents of two predictors inside an exponential, besides a plain product or ratio."""
SCALED_FUNCTIONS = {
    "expm1": (1.0, -1.0, 2.0),
    "log1p": (1.0,),
    "tanh": (1.0,),
    "atan": (1.0,),
    "erf": (1.0,),
    "sinh": (1.0, -1.0, -2.0),
    "cosh": (1.0, -1.0, -2.0),
}
"""The functions that are tried of a multiple of a predictor, and their exponents."""
MAX_RADIANS = 130
"""The fastest wave that is tried turns through so many radians over the range of its predictor."""


class Atoms:
    """Products of factors, with their values at the rows.

    A family is one form over a grid. Its coefficients are columns, with a row for each atom.
    """

    @quietly
    def __init__(self, rows: ScaledRows, random: np.random.Generator) -> None:
        plain = [one for one in _plain_products(len(rows.inputs)) if _is_defined(rows, one)]
        self.plain = len(plain)
        """The first so many families are single atoms that have no parameter."""
        self.families: list[Factors] = list(plain)
        values = [rows.product(one)[None] for one in plain]
        self._places = [np.zeros(1, np.intp)] * len(plain)
        for factor in _functions(rows, random.uniform(-0.5, 0.5)):
            grid = rows.factor(factor)
            sizes = np.abs(grid).max(axis=1)
            usable = np.flatnonzero((sizes > 1e-100) & (sizes < 1e100))
            if usable.size:
                self.families.append((factor,))
                self._places.append(usable)
                values.append(grid[usable])
        self.values = np.vstack(values)
        """The values as `[atom, row]`."""
        self.squares = self.values**2
        self.bounds = np.cumsum([0, *map(len, values)])
        """Where each family's atoms begin, and where the last one's end."""
        terms = [Term(1.0, family) for family in self.families]
        self.charges = np.array([charge_of((term,)) for term in terms])
        self.parameters = np.array([term.parameters - 1 for term in terms])

    def best_of_each_family(
        self, multiplier: Floats, products: Floats, sizes: Floats
    ) -> tuple[Indices, Floats]:
        """Return the atom of each family that lowers an RSS the most, and by how much it does.

        The atoms are taken times `multiplier`, and then have the sums of squares `sizes`.
        `products` are theirs with the residuals, and then with each of the orthonormal columns
        that are fitted beside them. The best value of a parameter is between two of the grid's,
        so a blend of an atom and its neighbor counts as well.
        """
        along = products[0]
        beside = products[1:]
        left = sizes - np.einsum("ba,ba->a", beside, beside)
        gains = np.where(left > 1e-11 * sizes, along**2 / left, 0.0)
        most = np.maximum.reduceat(gains, self.bounds[:-1])
        places = np.flatnonzero(gains == np.repeat(most, np.diff(self.bounds)))
        bests = places[places.searchsorted(self.bounds[:-1]).clip(max=len(places) - 1)]
        own = bests[self.plain :]
        others = np.clip(
            [own - 1, own + 1], self.bounds[self.plain : -1], self.bounds[self.plain + 1 :] - 1
        )
        cross = np.einsum("sar,ar->sa", self.values[others], self.values[own] * multiplier**2)
        cross -= np.einsum("bsa,ba->sa", beside[:, others], beside[:, own])
        # The two coefficients of a blend, each times the determinant of its normal equations.
        first = along[own] * left[others] - along[others] * cross
        second = along[others] * left[own] - along[own] * cross
        determinant = left[own] * left[others] - cross**2
        is_blend = (first * second > 0) & (determinant > 1e-12 * left[own] * sizes[others])
        blends = np.where(is_blend, (first * along[own] + second * along[others]) / determinant, 0)
        most[self.plain :] = np.fmax(most[self.plain :], blends.max(axis=0))
        return bests, most

    def atom(self, number: int) -> Factors:
        """Return the factors of one atom."""
        family = int(self.bounds.searchsorted(number, "right")) - 1
        if family < self.plain:
            return self.families[family]
        place = self._places[family][number - self.bounds[family]]
        return tuple(_picked(one, place) for one in self.families[family])


def _picked(factor: Factor, place: int) -> Factor:
    if not factor.parameters:
        return factor
    terms = []
    for term in factor.terms:
        values = np.ravel(term.coefficient)
        factors = tuple(_picked(one, place) for one in term.factors)
        terms.append(Term(float(values[place % len(values)]), factors))
    return factor.of(tuple(terms))


def _is_defined(rows: ScaledRows, factors: Factors) -> bool:
    return bool(np.all(np.abs(rows.product(factors)) < 1e100))


def _plain_products(count: int) -> Iterator[Factors]:
    """Yield the products that have no parameter: of powers of the predictors, and their logs."""
    for exponents in product(SEVERAL_EXPONENTS, repeat=count):
        yield tuple(power(place, one) for place, one in enumerate(exponents) if one)
    for place, exponent in product(range(count), EXPONENTS):
        if exponent not in SEVERAL_EXPONENTS:
            yield (power(place, exponent),)
    for place in range(count):
        yield (_log((power(place),)),)
    for one, other in combinations(range(count), 2):
        yield (_log((power(one), power(other, -1.0))),)


def _log(factors: Factors) -> Factor:
    return Factor(LOG, (Term(1.0, factors),))


def _functions(rows: ScaledRows, shift: float) -> Iterator[Factor]:
    """Yield the families that have parameters. Each grid is moved by `shift` of its step."""
    count = len(rows.inputs)
    arguments: list[Factors] = []
    for place in range(count):
        exponents = (1.0, 2.0, -1.0, 0.5, 3.0) if count == 1 else (1.0, 2.0, -1.0)
        arguments += [(power(place, exponent),) for exponent in exponents]
        yield from _shapes(rows, place, shift)
        if _is_defined(rows, log := (_log((power(place),)),)):
            yield from _brackets(rows.product(log), log, shift)
    for one, other in combinations(range(count), 2):
        signs = ((1.0, 1.0), (1.0, -1.0), (-1.0, 1.0))
        arguments += [(power(one, first), power(other, second)) for first, second in signs]
    for argument in arguments:
        u = rows.product(argument)
        if _is_defined(rows, argument) and np.ptp(u):
            is_predictor = len(argument) == 1 and argument[0].exponent == 1
            yield _exponentials(u, argument, shift)
            yield from _brackets(u, argument, shift)
            yield from _scaled(u, argument, shift, every=is_predictor or count == 1)
            yield from _waves(u, argument, shift, every=is_predictor)
    for (one, other), (first, second) in product(permutations(range(count), 2), MIXED_EXPONENTS):
        argument = (power(one, first), power(other, second))
        if _is_defined(rows, argument) and np.ptp(u := rows.product(argument)):
            yield _exponentials(u, argument, shift)
    for one, other in permutations(range(count), 2):  # one predictor to the power of another
        argument = (power(one), _log((power(other),)))
        if _is_defined(rows, argument) and np.ptp(u := rows.product(argument)):
            yield _exponentials(u, argument, shift)


def _term(coefficients: Any, factors: Factors = ()) -> Term:
    """Make a term whose coefficient is a column."""
    column: Any = np.reshape(coefficients, (-1, 1))
    return Term(column, factors)


def _ladder(low: float, high: float, count: int, shift: float) -> Floats:
    """Return values in equal ratios, from about `low` to about `high`."""
    return np.asarray(low * (high / low) ** ((np.arange(count) + shift) / (count - 1)))


def _finest(distances: Floats, share: float) -> float:
    """Return the shortest length that matters: a share of the range, or less where rows crowd."""
    positive = np.sort(distances[distances > 0])
    return float(min(positive[-1] * share, positive[len(positive) // 8]))


def _exponentials(u: Floats, argument: Factors, shift: float) -> Factor:
    """Return exp(b·u), rising and falling."""
    rates = 1 / _ladder(_finest(u - u.min(), 1 / 30), 3 * float(np.ptp(u)), 16, shift)
    return Factor("exp", (_term(np.r_[rates, -rates], argument),))


def _brackets(u: Floats, argument: Factors, shift: float) -> Iterator[Factor]:
    """Yield powers of (a + b·u), whose zero is among the rows only if the power is whole."""
    span = float(np.ptp(u))
    below = u.min() - _ladder(_finest(u - u.min(), 1 / 50) / 2, 4 * span, 18, shift)
    above = u.max() + _ladder(span / 200, 3 * span, 10, shift)
    zeros = np.r_[below, above]
    for exponent in (-1.0, -2.0, -0.5, 0.5, -1.5, 1.0, 2.0):
        if exponent == 1:
            zeros = np.r_[below[8:], above[4:], u.min() + span * (np.arange(10) + 0.5 + shift) / 10]
        signs = np.where(zeros > u.max(), -1.0, 1.0)
        yield Factor(BRACKET, (_term(-signs * zeros), _term(signs, argument)), exponent)


def _scaled(u: Floats, argument: Factors, shift: float, every: bool) -> Iterator[Factor]:
    """Yield functions of b·u."""
    sizes = np.abs(u)
    rates = 1 / _ladder(_finest(sizes, 1 / 20), 2 * sizes.max(), 14, shift)
    for function, exponents in SCALED_FUNCTIONS.items():
        is_symmetric = function not in ("expm1", "log1p")
        if every or not is_symmetric:
            terms = (_term(rates if is_symmetric else np.r_[rates, -rates], argument),)
            yield from (Factor(function, terms, exponent) for exponent in exponents)


def _waves(u: Floats, argument: Factors, shift: float, every: bool) -> Iterator[Factor]:
    """Yield waves in u. Those of a predictor itself may be faster, be squared, or have a phase."""
    radians = min(MAX_RADIANS if every else 12, math.pi * (len(np.unique(u)) - 1) * 0.9)
    turns = np.r_[np.arange(0.4, 8, 0.3) + 0.3 * shift, np.arange(8.5, MAX_RADIANS) + shift]
    rates = turns[turns < radians] / np.ptp(u)
    for function in ("sin", "cos"):
        yield Factor(function, (_term(rates, argument),))
        if every:
            yield Factor(function, (_term(rates[:30], argument),), 2.0)
    if every:
        rates, phases = np.meshgrid(rates, np.arange(4) * math.pi / 4)
        yield Factor("sin", (_term(phases - rates * u.mean()), _term(rates, argument)))


def _shapes(rows: ScaledRows, place: int, shift: float) -> Iterator[Factor]:
    """Yield steps and peaks in a predictor, over their centers and their widths."""
    x = rows.inputs[place]
    linear = (power(place),)
    square = (power(place, 2.0),)
    places = np.quantile(x, (np.arange(12) + 0.5 + shift) / 12)
    centers, widths = np.meshgrid(places, np.ptp(x) * _ladder(1 / 30, 1 / 3, 4, shift))
    bell = (_term(2 * centers / widths**2, linear), _term(-1 / widths**2, square))
    yield Factor("exp", bell)
    level = _term(1 + (centers / widths) ** 2)
    parabola = (level, *(_term(-term.coefficient, term.factors) for term in bell))
    yield Factor(BRACKET, parabola, -1.0)
    rates = np.r_[1 / widths, -1 / widths]
    rise = Factor("exp", (_term(rates, linear),))
    step = _term(np.exp(rates * (x[0] - np.r_[centers, centers])), (rise,))
    yield Factor(BRACKET, (Term(1.0), step), -1.0)
    yield Factor("exp", (_term(-step.coefficient, (rise,)),))
