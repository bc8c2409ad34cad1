"""Proposes the sum and the product of any two simple functions, with and without a constant.

Growth adds the second function to a fit of the first. That fails where the first, fitted alone, is
far from what it is in the pair. Here both range over their grids.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.progress import Progress
from regstudio.studies.finding.atoms import Atoms
from regstudio.studies.finding.form_values import ScaledRows
from regstudio.studies.finding.forms import Sum, Term
from regstudio.studies.finding.growth import Proposal, rough_costs

FAMILIES = 56
"""How many families are paired. They are the simplest of those with one parameter."""
GRID = 24
TEMPERATURE = 40.0
"""A fit on two grids is so rough that simplicity counts for more than it does."""


def paired(rows: ScaledRows, atoms: Atoms, progress: Progress) -> Iterator[Proposal]:
    """Yield the pairs, the most promising first."""
    eligible = np.flatnonzero(atoms.parameters == 1)
    families = eligible[np.argsort(atoms.charges[eligible], kind="stable")[:FAMILIES]]
    counts = np.minimum(np.diff(atoms.bounds)[families], 32)  # which leaves out the fast waves
    numbers = atoms.bounds[families, None] + np.arange(GRID) * counts[:, None] // GRID
    values = atoms.values[numbers]
    values /= np.abs(values).max(axis=2, keepdims=True)
    found = []
    for first, has_constant in product(range(len(families)), (False, True)):
        progress.give_way()
        for is_sum, rss in enumerate(_fits(rows, values[first:], has_constant)):
            by_family = rss.reshape(len(rss), -1)
            least = by_family.min(axis=1)
            charges = atoms.charges[families[first]] + atoms.charges[families[first:]]
            costs = rough_costs(least, is_sum + has_constant, charges, TEMPERATURE)
            for offset, best in enumerate(by_family.argmin(axis=1)):
                pair = (numbers[first, best % GRID], numbers[first + offset, best // GRID])
                found.append((costs[offset], least[offset], *pair, is_sum, has_constant))
    for _, least, one, other, is_sum, has_constant in sorted(found):
        parts = (atoms.atom(one), atoms.atom(other))
        terms: Sum = (Term(1.0, parts[0] + parts[1]),)
        if is_sum:
            terms = tuple(Term(1.0, factors) for factors in parts)
        if has_constant:
            terms += (Term(1.0),)
        yield Proposal(terms, float(least) * rows.rss_scale)


@quietly
def _fits(rows: ScaledRows, values: Floats, has_constant: bool) -> list[Floats]:
    """Fit the products, and the sums, of each family's atoms with those of the first family.

    Return their RSS, each as `[family, its atom, the first family's atom]`.
    """
    every = values.reshape(-1, len(rows)) * rows.roots
    first = values[0]
    unit = rows.roots / np.linalg.norm(rows.roots) if has_constant else np.zeros(len(rows))
    y = rows.y * rows.roots
    y -= unit * (unit @ y)
    total = y @ y

    whole = every**2 @ (first**2).T
    left = whole - (every @ (first * unit).T) ** 2
    of_products = np.where(left > 1e-9 * whole, (every @ (first * y).T) ** 2 / left, 0.0)

    every -= np.outer(every @ unit, unit)
    every /= np.linalg.norm(every, axis=1, keepdims=True)
    along = every @ y
    cosines = every @ every[:GRID].T
    second = (along[:, None] - cosines * along[:GRID]) ** 2 / (1 - cosines**2)
    of_sums = np.where(cosines**2 < 1 - 1e-6, along[:GRID] ** 2 + second, 0.0)
    gains = (of_products, of_sums)
    return [np.fmax(total - gain, 1e-13 * total).reshape(-1, GRID, GRID) for gain in gains]
