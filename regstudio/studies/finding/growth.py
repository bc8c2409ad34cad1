"""Proposes forms that have one atom more than a fitted form, or one in place of a factor.

At each site in the form, every atom is scored at once by a linear fit, in which the form's other
parameters may move to first order. Only the best few are then worth a real fit.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.compute.stacks import orthonormal_columns
from regstudio.studies.finding.atoms import Atoms, Factors
from regstudio.studies.finding.form_fits import FittedForm
from regstudio.studies.finding.form_values import ScaledRows, logs_of
from regstudio.studies.finding.forms import (
    BRACKET,
    LOG,
    Factor,
    Sum,
    Term,
    power,
    without,
)

MAX_DEPTH = 2
"""The most functions that may be inside one another."""
MAX_TERMS = 7
SITES_AT_ONCE = 8
PLAIN_A_SITE = 3
PARAMETER_COST = 6.0
TEMPERATURE = 4.0
"""A linear fit on a grid is rough, so its deviance counts so many times less than a real one's."""


class Proposal(NamedTuple):
    """A form to be fitted, with the RSS that is expected of it."""

    terms: Sum
    rss: float


@dataclass(frozen=True, eq=False)
class _InnerSum:
    """A sum somewhere in a form."""

    terms: Sum
    sensitivity: Floats
    """The derivative of the form's weighted values with respect to this sum."""
    put: Callable[[Sum], Sum]
    """Returns the whole form, with other terms in place of these."""
    inside: tuple[Factor, ...]
    """The factors that it is inside of."""


class _Site(NamedTuple):
    """A place for an atom: in a new term of a sum, or in place of part of an old term."""

    inner: _InnerSum
    kept: Factors
    """What the atom is multiplied by."""
    place: int | None = None
    """The term that is replaced, if any."""


class _LinearFit(NamedTuple):
    """What the atoms at a site are fitted to, and beside. All are weighted."""

    site: _Site
    multiplier: Floats
    """What an atom is multiplied by, to first order."""
    share: Floats
    """What the replaced term now adds to the form."""
    target: Floats
    """What the other parameters cannot explain."""
    basis: Floats
    """Orthonormal columns that span the other parameters' effects."""


@quietly
def grown(fitted: FittedForm, atoms: Atoms, breadth: int) -> list[list[Proposal]]:
    """Return the best proposals for each site of a form, of which `breadth` have a function."""
    rows = fitted.rows
    fits = _linear_fits(rows, fitted.terms, _sites_of)
    if len(fitted.terms) > 1:  # an atom may also multiply the whole sum
        whole = (Term(1.0, (Factor(BRACKET, fitted.terms),)),)
        fits += _linear_fits(rows, whole, _outer_product)
    found = []
    for first in range(0, len(fits), SITES_AT_ONCE):
        some = fits[first : first + SITES_AT_ONCE]
        probes = [np.vstack([one.target, one.basis.T]) * one.multiplier for one in some]
        ends = np.cumsum([len(one) for one in probes])
        products = np.split(np.vstack(probes) @ atoms.values.T, ends[:-1])
        sizes = np.array([one.multiplier**2 for one in some]) @ atoms.squares.T
        found += [
            _proposals(rows, atoms, breadth, *each)
            for each in zip(some, products, sizes, strict=True)
        ]
    return found


def rough_costs(rss: Any, parameters: Any, charges: Any, temperature: float = TEMPERATURE) -> Any:
    """Return what guides the search: a score as for 100 rows, with its deviance tempered."""
    return 100 * np.log(rss) / temperature + PARAMETER_COST * parameters + 2 * charges


@quietly
def has_spare_parameter(fitted: FittedForm) -> bool:
    """Say whether some of a form's parameters can make up for a change in another."""
    sums = _all_sums(fitted.rows, fitted.terms)
    columns = [one for inner in sums for one, _ in _columns_of(fitted.rows, inner)]
    return len(orthonormal_columns(np.array(columns)).T) < fitted.parameters


def _linear_fits(
    rows: ScaledRows, terms: Sum, sites_of: Callable[[_InnerSum, int], Iterator[_Site]]
) -> list[_LinearFit]:
    sums = _all_sums(rows, terms)
    columns = [column for inner in sums for column in _columns_of(rows, inner)]
    if not all(np.isfinite(column).all() for column, _ in columns):
        return []
    residuals = (rows.y - rows.total(terms)) * rows.roots
    sites = [site for inner in sums for site in sites_of(inner, len(rows.inputs))]
    fits = [_linear_fit(rows, site, columns, residuals) for site in sites]
    return [one for one in fits if np.isfinite(one.multiplier + one.target).all()]


def _all_sums(rows: ScaledRows, terms: Sum) -> list[_InnerSum]:
    return list(_sums_in(rows, _InnerSum(terms, rows.roots, lambda whole: whole, ())))


def _sums_in(rows: ScaledRows, outer: _InnerSum) -> Iterator[_InnerSum]:
    yield outer
    for place, term in enumerate(outer.terms):
        for index, factor in enumerate(term.factors):
            if factor.terms and factor.function != LOG:

                def put(terms: Sum, place: int = place, index: int = index) -> Sum:
                    old = outer.terms[place]
                    factors = without(old.factors, index, old.factors[index].of(terms))
                    return outer.put(without(outer.terms, place, Term(old.coefficient, factors)))

                others = term.coefficient * rows.product(without(term.factors, index))
                sensitivity = np.nan_to_num(
                    outer.sensitivity * others * rows.slope(factor), posinf=0, neginf=0
                )
                inside = (*outer.inside, factor)
                yield from _sums_in(rows, _InnerSum(factor.terms, sensitivity, put, inside))


_Column = tuple[Floats, tuple[Factor | Term, ...]]
"""The derivative with respect to a parameter, and the parts of the form that it goes with."""


def _columns_of(rows: ScaledRows, inner: _InnerSum) -> Iterator[_Column]:
    """Yield the columns of the parameters of one sum's own terms."""
    function = inner.inside[-1].function if inner.inside else None
    products = [rows.product(term.factors) for term in inner.terms]
    columns = [inner.sensitivity * (one - one[0] if function == "exp" else one) for one in products]
    sizes = [
        abs(t.coefficient) * np.abs(c).sum() for t, c in zip(inner.terms, columns, strict=True)
    ]
    # A bracket's scale belongs to its term, so its largest coefficient is no parameter.
    held = np.argmax(sizes) if function == BRACKET else None
    for place, (term, column) in enumerate(zip(inner.terms, columns, strict=True)):
        if place != held:
            yield column, (*inner.inside, term)
        for factor in term.factors:
            if factor.is_fitted:
                slope = products[place] * logs_of(rows.base(factor))
                yield inner.sensitivity * slope, (*inner.inside, factor)


def _sites_of(inner: _InnerSum, count: int) -> Iterator[_Site]:
    shifts: list[Factors] = [()]
    if not inner.inside:
        shifts += [(power(place, one),) for place in range(count) for one in (1.0, -1.0)]
    if inner.inside or len(inner.terms) < MAX_TERMS:
        yield from (_Site(inner, shift) for shift in shifts)
    for place, term in enumerate(inner.terms):
        yield _Site(inner, term.factors, place)
        for index, factor in enumerate(term.factors):
            for shift in shifts if factor.terms and len(inner.terms) == 1 else shifts[:1]:
                yield _Site(inner, (*without(term.factors, index), *shift), place)


def _outer_product(inner: _InnerSum, count: int) -> Iterator[_Site]:
    if not inner.inside:
        yield _Site(inner, inner.terms[0].factors, 0)


def _linear_fit(
    rows: ScaledRows, site: _Site, columns: list[_Column], residuals: Floats
) -> _LinearFit:
    inner = site.inner
    replaced = () if site.place is None else (inner.terms[site.place],)
    gone = {part for term in replaced for part in (term, *term.factors)} - set(site.kept)
    others = [column for column, parts in columns if gone.isdisjoint(parts)]
    basis = orthonormal_columns(np.array(others)) if others else np.empty((len(rows), 0))
    share = inner.sensitivity * rows.total(replaced)
    target = residuals + share
    target -= basis @ (target @ basis)
    return _LinearFit(site, inner.sensitivity * rows.product(site.kept), share, target, basis)


def _proposals(
    rows: ScaledRows, atoms: Atoms, breadth: int, fit: _LinearFit, products: Floats, sizes: Floats
) -> list[Proposal]:
    """Choose from the atoms, given their products with the target and the basis, and their own."""
    site, multiplier, share, target, _ = fit
    inner = site.inner
    bests, gains = atoms.best_of_each_family(multiplier, products, sizes)
    total = target @ target
    rss = np.maximum(total - gains, 1e-13 * total)
    order = np.argsort(rough_costs(rss, atoms.parameters, atoms.charges), kind="stable")
    chosen = order[order < atoms.plain][:PLAIN_A_SITE].tolist()
    if len(inner.inside) < MAX_DEPTH:
        chosen += order[order >= atoms.plain][:breadth].tolist()

    found = []
    for family in chosen:
        best = bests[family]
        if not gains[family] > 0:
            continue
        factors = (*site.kept, *atoms.atom(best))
        if site.place is None:  # the new term starts from nothing
            terms = (*inner.terms, Term(0.0, factors))
        else:  # the new term starts as near to the old as it can
            coefficient = float((share * multiplier) @ atoms.values[best] / sizes[best])
            terms = without(inner.terms, site.place, Term(coefficient, factors))
        found.append(Proposal(inner.put(terms), float(rss[family]) * rows.rss_scale))
    return found
