"""Proposes forms that a transformation of y makes linear, as 1/y does a ratio and log y a decay.

Such a form is a product of predictors times a power, or the exponential, of a short sum. Growth is
slow to reach one whose every part alone fits poorly. Here all the short sums are tried at once, by
linear fits that are weighted so as to measure their errors in the units of y.
"""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.quiet import quietly
from regstudio.compute.stacks import solve_stack
from regstudio.feedback.progress import Progress
from regstudio.studies.finding.atoms import Atoms
from regstudio.studies.finding.form_values import ScaledRows
from regstudio.studies.finding.forms import BRACKET, Factor, Sum, Term
from regstudio.studies.finding.growth import Proposal, rough_costs

OUTER_FACTORS = (Factor("exp"), *(Factor(BRACKET, (), one) for one in (-1.0, 0.5, -0.5, 2.0, -2.0)))
MULTIPLIERS = 8
POOLS = {2: 36, 3: 16}
"""The sums of two terms, and of three, are drawn from so many of the simplest products."""
BEST_OF_A_SIZE = 3
FLOOR = 0.02
"""Below this share of its largest size, y may be mostly noise."""


@quietly
def linearized(rows: ScaledRows, atoms: Atoms, progress: Progress) -> list[Proposal]:
    """Return the best short sums for each transformation."""
    simplest = np.argsort(atoms.charges[: atoms.plain], kind="stable")
    sets = [np.array([*combinations(simplest[:pool], size)]) for size, pool in POOLS.items()]
    found = []
    for outer, place in product(OUTER_FACTORS, simplest[:MULTIPLIERS]):
        progress.give_way()
        slopes, target = _transformed(rows, outer, atoms.values[place])
        sums = [one for some in sets if some.size for one in _best(atoms, some, slopes, target)]
        if not atoms.families[place]:
            sums += _best(atoms, _constant_and_function(atoms, slopes, target), slopes, target)
        unused = float(np.sum((rows.y * rows.roots)[slopes == 0] ** 2))
        for terms, rss in sums:
            form = (Term(1.0, (*atoms.families[place], outer.of(terms))),)
            found.append(Proposal(form, (rss + unused) * rows.rss_scale))
    return found


def _transformed(rows: ScaledRows, outer: Factor, multiplier: Floats) -> tuple[Floats, Floats]:
    """Return the weighted slope of y with respect to the sum, and that times the sum's values."""
    y = rows.y * np.sign(np.sum(rows.y * multiplier))
    is_usable = y * multiplier > 0
    y = np.copysign(np.maximum(np.abs(y), FLOOR * (outer.exponent == 0.5)), y)
    if outer.function == "exp":
        sums = np.log(y / multiplier)
        slopes = y
    else:
        sums = (y / multiplier) ** (1 / outer.exponent)
        slopes = outer.exponent * y / sums
    slopes = np.where(is_usable & np.isfinite(slopes * sums), slopes * rows.roots, 0.0)
    return slopes, np.nan_to_num(slopes * sums, posinf=0, neginf=0)


def _constant_and_function(atoms: Atoms, slopes: Floats, target: Floats) -> Indices:
    """Return the constant, paired with the atom of each family that does best beside it."""
    unit = slopes / np.linalg.norm(slopes)
    rest = target - unit * (unit @ target)
    products = np.array([rest * slopes, unit * slopes]) @ atoms.values.T
    bests, _ = atoms.best_of_each_family(slopes, products, atoms.squares @ slopes**2)
    return np.array([(atoms.families.index(()), best) for best in bests[atoms.plain :]])


def _best(
    atoms: Atoms, sets: Indices, slopes: Floats, target: Floats
) -> Iterator[tuple[Sum, float]]:
    """Fit each set of atoms to the target, and yield the best sums with their RSS."""
    used, places = np.unique(sets, return_inverse=True)
    places = places.reshape(sets.shape)
    columns = atoms.values[used] * slopes
    grams = (columns @ columns.T)[places[:, :, None], places[:, None, :]]
    rights = (columns @ target)[places]
    coefficients = solve_stack(grams, rights)
    total = target @ target
    rss = np.maximum(total - (coefficients * rights).sum(axis=1), 1e-13 * total)
    families = atoms.bounds.searchsorted(sets, "right") - 1
    costs = rough_costs(rss, atoms.parameters[families].sum(1), atoms.charges[families].sum(1))
    for best in np.argsort(costs, kind="stable")[:BEST_OF_A_SIZE]:
        if np.isfinite(costs[best]):
            pairs = zip(coefficients[best].tolist(), sets[best], strict=True)
            yield tuple(Term(value, atoms.atom(one)) for value, one in pairs), float(rss[best])
