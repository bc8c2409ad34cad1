"""Twins: other values of an equation's parameters that give the very same curve.

A twin swaps some of the parameters that shape the curve, or changes their signs, and adjusts the
coefficients to match. Which such changes an equation allows follows from its structure. That is
found once, at random values, so an equation that has none costs its fits nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.quiet import quietly
from regstudio.expressions.program import Program
from regstudio.expressions.tree import Node, Operation, parameters_in
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.models.predictors.equation import EquationPredictor
from regstudio.models.shapes import logarithms_in, shapes_of
from regstudio.optimizers.batched import NormalEquations, minimize_stack

CUSTOMARY = (
    ("top", "bottom"),
    ("max", "min"),
    ("upper", "lower"),
    ("ka", "ke"),
    ("ka", "kel"),
    ("kfast", "kslow"),
    ("fastrate", "slowrate"),
    ("ratefast", "rateslow"),
    ("tauslow", "taufast"),
)
"""Parts of two typed names that say which is the greater, in lower case with no underscores."""
MAX_PAIRED = 20
"""Swaps and sign flips of two parameters at once are tried among this many."""
ROWS = 48
"""The number of rows at which two curves are compared."""
SAME_CURVE = 1e-7
"""The share by which twins' values may differ."""
MAX_STEPS = 40
TRIAL_MEMBERS = 16
"""If none of this many groups has a twin with fewer minus signs, the rest are not tried."""

SignedInputs = tuple[tuple[int, int], ...]
"""For each input of an equation, the number of an input that it repeats, and with what sign."""


@dataclass(frozen=True, eq=False)
class Symmetry:
    """A change of an equation's parameters that leaves its curve as it is."""

    order: Indices
    signs: Floats
    """The twin of θ is θ[order]·signs, until the coefficients are adjusted."""
    adjusted: Mask
    """The parameters that are only in the coefficients."""
    markers: Floats
    """Combinations of θ that have one sign on each branch, as `[parameter, marker]`."""
    is_named: bool
    """Whether the names say that the branch on which the marker is positive is meant."""
    needs_rescaling: bool
    """Whether the coefficients have to make up for the change, so that no terms just trade."""

    @property
    def moved(self) -> Mask:
        """The parameters that are swapped, or whose sign is changed."""
        return np.asarray((self.order != np.arange(len(self.order))) | (self.signs < 0))

    @property
    def is_swap(self) -> bool:
        """Whether it swaps parameters. Otherwise it changes signs."""
        return bool((self.signs > 0).all())

    def strays(self, theta: Floats) -> Mask:
        """Say which of some θ are not on the branch that most of them are on.

        The marker that they agree on best decides: of two peaks, the centers and not the widths.
        """
        sides = self.sides(theta)
        is_stray = sides * np.where(sides.sum(axis=0) < 0, -1, 1) < 0
        return np.asarray(is_stray[:, is_stray.sum(axis=0).argmin()])

    def sides(self, theta: Floats) -> Floats:
        """Return the sign of each marker, as `[member, marker]`."""
        return np.asarray(np.sign(np.nan_to_num(theta[:, : len(self.order)] @ self.markers)))


class Twins:
    """The symmetries of an equation, and what its parameters' names and places say of them."""

    @quietly
    def __init__(self, equation: EquationPredictor) -> None:
        names = equation.names
        tree = equation.compiled.tree
        self._names = names
        self._shapes = shapes_of(tree)
        self._by_shape = [list(map(names.index, parameters_in(one))) for one in self._shapes.trees]
        self.shaping = sorted({place for places in self._by_shape for place in places})
        """The places of the parameters that are in some shape."""
        self.has_sign = ~np.isin(names, list(logarithms_in(tree)))
        """The parameters whose sign says something, which that of a logarithm does not."""
        self.customary = list(_customary_pairs(names))
        """The places of each pair of parameters whose names say that the first is the greater."""
        self.symmetries = list(self._found_in(equation)) if self.shaping else []

    def _found_in(self, equation: EquationPredictor) -> Iterator[Symmetry]:
        """Yield the candidates that hold at random inputs and parameters."""
        random = np.random.default_rng(0)
        values = random.uniform(0.2, 3, (len(equation.inputs), ROWS))
        inputs = tuple(sign * values[first] for first, sign in _signed_inputs(equation))
        probe = EquationPredictor(equation.compiled, inputs, ROWS)
        theta = random.uniform(0.4, 1.6, len(self._names))
        target = probe.values(theta)
        rows = np.flatnonzero(np.isfinite(target))
        if len(rows) < ROWS // 2:
            return
        probe = probe.take(rows)
        target = target[rows]

        candidates = list(self._candidates())
        changed = np.array([theta[order] * signs for order, signs in candidates])
        shapes = Program(self._shapes.trees)
        columns = probe.results(shapes, changed).swapaxes(1, 2)
        bases, _ = np.linalg.qr(columns)
        left = target - np.einsum("crs,cs->cr", bases, target @ bases)
        is_spanned = np.linalg.norm(left, axis=1) < 1e-9 * np.linalg.norm(target)
        sizes = np.linalg.norm(columns, axis=1)
        own_sizes = np.linalg.norm(probe.results(shapes, theta), axis=1)

        free = ParameterSet.unconstrained(self._names)
        places = np.arange(len(rows))[None]
        sign_flips: list[Mask] = []
        for index in np.flatnonzero(is_spanned).tolist():
            is_rescaled = not np.allclose(np.sort(sizes[index]), np.sort(own_sizes))
            symmetry = self._symmetry(*candidates[index], is_rescaled)
            is_new = not any((symmetry.moved >= moved).all() for moved in sign_flips)
            if symmetry.is_swap or is_new:
                twin, exists = twins_of(symmetry, probe, places, theta[None], free)
                if exists[0]:
                    yield self._named(symmetry, theta, twin[0])
                    sign_flips += [] if symmetry.is_swap else [symmetry.moved]

    def _candidates(self) -> Iterator[tuple[Indices, Floats]]:
        places = np.arange(len(self._names))
        pairs = list(combinations(self.shaping[:MAX_PAIRED], 2))
        swaps = [((one,), (other,)) for one, other in pairs]
        blocks = [
            (tuple(p for p in one if p not in other), tuple(p for p in other if p not in one))
            for one, other in combinations(self._by_shape, 2)
        ]
        for one, other in dict.fromkeys([*swaps, *blocks]):
            if len(one) == len(other) > 0:
                order = places.copy()
                order[[*one, *other]] = *other, *one
                yield order, np.ones(len(places))
        for flipped in [*combinations(self.shaping, 1), *pairs]:
            yield places, np.where(np.isin(places, flipped), -1.0, 1.0)

    def _symmetry(self, order: Indices, signs: Floats, is_rescaled: bool) -> Symmetry:
        places = np.arange(len(order))
        moved = np.flatnonzero((order != places) | (signs < 0))
        axes = np.eye(len(order))
        markers = (axes[:, order] * signs - axes)[:, moved[order[moved] >= moved]]
        is_in_coefficient = any(self._names[one] in self._shapes.in_coefficients for one in moved)
        needs_rescaling = is_rescaled or is_in_coefficient
        adjusted = ~np.isin(places, self.shaping)
        return Symmetry(order, signs, adjusted, markers * signs[:, None], False, needs_rescaling)

    def _named(self, symmetry: Symmetry, theta: Floats, twin: Floats) -> Symmetry:
        """Tell the branches by a customary pair, if the symmetry reverses one."""
        for high, low in self.customary:
            if np.isclose(twin[high] - twin[low], theta[low] - theta[high]):
                marker = np.zeros((len(theta), 1))
                marker[[high, low], 0] = 1, -1
                return replace(symmetry, markers=marker, is_named=True)
        return symmetry


_found = WeakKeyDictionary[Program, dict[SignedInputs, Twins]]()
"""The answer for each compiled equation, which all the fits of one text share."""


def twins_in(equation: EquationPredictor) -> Twins:
    """Return what an equation's structure says of its twins."""
    known = _found.setdefault(equation.compiled.value, {})
    inputs = _signed_inputs(equation)
    if inputs not in known:
        known[inputs] = Twins(equation)
    return known[inputs]


def _signed_inputs(equation: EquationPredictor) -> SignedInputs:
    """Match each input with the first that is the same but for its sign, as `-x` is with `x`."""
    unsigned: list[Node] = []
    signs = []
    for quantity in equation.compiled.inputs:
        match quantity.node:
            case Operation("-", (operand,)):
                unsigned.append(operand)
                signs.append(-1)
            case node:
                unsigned.append(node)
                signs.append(1)
    return tuple(zip(map(unsigned.index, unsigned), signs, strict=True))


def rows_to_compare(members: list[Indices]) -> Indices:
    """Return some places from all through each set of rows, as `[member, row]`."""
    counts = np.array([len(rows) for rows in members])
    steps = np.linspace(0, 1, min(ROWS, counts.max()))
    firsts = np.cumsum(counts) - counts
    chosen = firsts[:, None] + np.rint((counts[:, None] - 1) * steps).astype(np.intp)
    return np.asarray(np.concatenate(members)[chosen])


@quietly
def twins_of(
    symmetry: Symmetry,
    equation: EquationPredictor,
    places: Indices,
    theta: Floats,
    parameters: ParameterSet,
) -> tuple[Floats, Mask]:
    """Return the twin of each θ of a stack, and whether it has one that the bounds allow.

    `places` is each member's rows in the equation, as `[member, row]`.
    """
    count = len(symmetry.order)
    own = theta[:, :count]
    adjusted = np.flatnonzero(symmetry.adjusted & parameters.free[:count]).tolist()
    imitation = _Imitation(equation, places, own, adjusted)
    start = own[:, symmetry.order] * symmetry.signs
    found, is_same = imitation.reached_from(start)
    if imitation.damped.any() and not is_same.all():  # a divisor cannot pass through 0 by itself
        start[:, np.array(adjusted)[imitation.damped][0]] *= -1
        other, is_other_same = imitation.reached_from(start)
        found = np.where(is_same[:, None], found, other)
        is_same |= is_other_same

    twins = np.hstack([found, theta[:, count:]])
    allowed = parameters.clip(twins)
    return allowed, is_same & np.isclose(allowed, twins, rtol=1e-9, atol=0).all(axis=1)


def with_plainest_signs(
    equation: EquationPredictor, members: list[Indices], theta: Floats, parameters: ParameterSet
) -> Floats:
    """Return each member's θ, or a twin of it that has fewer minus signs in its shapes.

    Not every twin is a swap: `(1 - exp(-x/r))*exp(-x/d)` has one with −r and another d. Whatever
    its form, it is found by fitting the member's own curve from a θ with the signs that are wanted.
    """
    twins = twins_in(equation)
    count = len(equation.names)
    signed = [place for place in twins.shaping if twins.has_sign[place] and parameters.free[place]]
    theta = theta.copy()
    if len(signed) < 2:
        return theta

    def minuses(stack: Floats) -> Indices:
        return np.asarray((stack[:, signed] < 0).sum(axis=1))

    @quietly
    def move(chosen: Indices, starts: Floats) -> bool:
        """Move some members to the plainer twins that these starts lead to. Say if any moved."""
        places = rows_to_compare([members[one] for one in chosen.tolist()])
        adjusted = np.flatnonzero(parameters.free[:count]).tolist()
        imitation = _Imitation(equation, places, theta[chosen, :count], adjusted)
        found, is_same = imitation.reached_from(starts[:, :count])
        found = np.hstack([found, theta[chosen, count:]])
        is_allowed = (parameters.clip(found) == found).all(axis=1)
        is_plainer = is_same & is_allowed & (minuses(found) < minuses(theta[chosen]))
        theta[chosen[is_plainer]] = found[is_plainer]
        return bool(is_plainer.any())

    if minuses(theta).min():
        first = np.argsort(minuses(theta), kind="stable")[:TRIAL_MEMBERS]
        move(first, np.where(parameters.free, np.abs(theta[first]), theta[first]))
    is_stray = minuses(theta) > minuses(theta).min()
    plain = theta[~is_stray]
    ranks = plain.argsort(axis=0).argsort(axis=0)
    typical = plain[np.abs(ranks - len(plain) / 2).sum(axis=1).argmin()]
    for strays in np.split(np.flatnonzero(is_stray), [TRIAL_MEMBERS]):
        if not (strays.size and move(strays, np.tile(typical, (len(strays), 1)))):
            break
    return theta


class _Imitation:
    """How far each member's curve is from that of its own θ. It is a `StackedFunction`."""

    def __init__(
        self, equation: EquationPredictor, places: Indices, theta: Floats, adjusted: list[int]
    ) -> None:
        self._equation = equation
        self._places = places
        self._adjusted = adjusted
        self._target = equation.take(places).values(theta)
        self._allowed = SAME_CURVE**2 * (self._target**2).sum(axis=1)
        self.directions = np.eye(theta.shape[1])[:, adjusted]
        self.damped = ~np.isin(adjusted, equation.compiled.linear_among(adjusted))

    def reached_from(self, start: Floats) -> tuple[Floats, Mask]:
        """Return the θ at which each curve is nearest, and whether it is then the same."""
        steps = MAX_STEPS if self._adjusted else 0
        theta, values = minimize_stack(self, start, steps, 1e-4)
        return theta, values <= self._allowed

    def normal_equations(self, points: Floats, members: Indices) -> NormalEquations:
        """Evaluate some members. The value has a floor, so that a descent ends at rounding."""
        curve = self._equation.take(self._places[members]).derivatives(points)
        misses = curve.values - self._target[members]
        values = (misses**2).sum(axis=1) + 1e-6 * self._allowed[members]
        jacobian = curve.jacobian[:, self._adjusted]
        return NormalEquations(
            points.copy(),
            np.where(np.isfinite(values), values, np.inf),
            2 * jacobian @ jacobian.swapaxes(1, 2),
            2 * np.einsum("mpr,mr->mp", jacobian, misses),
        )


def _customary_pairs(names: list[str]) -> Iterator[tuple[int, int]]:
    plain = {name.casefold().replace("_", ""): place for place, name in enumerate(names)}
    for name, place in plain.items():
        for high, low in CUSTOMARY:
            if high in name and name.replace(high, low) in plain:
                yield place, plain[name.replace(high, low)]
