"""Among parameter sets that give the same fit, the one that a person would write."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.starts.search import Search
from regstudio.fitting.starts.twins import (
    MAX_PAIRED,
    rows_to_compare,
    twins_in,
    twins_of,
    with_plainest_signs,
)
from regstudio.fitting.starts.waves import Waves
from regstudio.models.equation import Component

MAX_ROUNDS = 10


class Relabeling(NamedTuple):
    """A new order of the parameters, and a sign for each."""

    order: Indices
    signs: Floats

    def applied_to(self, theta: Floats) -> Floats:
        """Return one θ, or each of a stack, relabeled."""
        return theta[..., self.order] * self.signs


class ParameterConventions:
    """The one convention that holds for any model: no minus sign that makes no difference."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective

    def improved(self, theta: Floats, tolerance: float) -> Floats:
        """Return the most conventional θ that leaves the objective as it is."""
        values = self._objective.terms.values
        # A typed scale that appears only squared may have come out negative.
        for index in np.flatnonzero(theta < 0):
            flipped = theta.copy()
            flipped[index] *= -1
            flipped = self._objective.parameters.clip(flipped)
            if values(flipped) == values(theta):
                theta = flipped
        return theta

    def rank(self, theta: Floats) -> tuple[float, ...]:
        """Return a key that is least for the most conventional θ."""
        return ()


class CurveConventions(ParameterConventions):
    """The conventions for an equation, in their order of precedence.

    They are what the names say, as top and bottom do, the slowest alias of each wave, the fewest
    minus signs, the smallest phases, and rising values, which numbers peaks from the left.
    """

    def __init__(self, search: Search) -> None:
        super().__init__(search.objective)
        self._search = search
        self._equation = equation = search.equation
        statement = search.objective.model.frame.statement
        self._twins = twins_in(equation) if statement.typed else None
        scales = np.isin(np.arange(len(equation.names)), search.nonlinear)
        self.rescalings = [
            symmetry
            for symmetry in (self._twins.symmetries if self._twins else ())
            if (symmetry.adjusted & scales).any()
        ]
        """The symmetries that take more than a relabeling, since a coefficient is not linear."""
        self.relabelings = self._relabelings(statement.components)
        """The swaps and the changes of sign that might leave the fit as it is."""

        self._waves = Waves(search)
        self.has_waves = bool(self._waves.angles)

    def improved(self, theta: Floats, tolerance: float) -> Floats:
        """Swap, flip signs and turn phases while that leaves the objective within `tolerance`."""
        for _ in range(MAX_ROUNDS):
            variants, values = self._search.evaluate(np.array([theta, *self._variants(theta)]))
            if not np.isfinite(values[0]):
                break
            same = variants[np.abs(values - values[0]) <= tolerance]
            best = min([theta, *same], key=self.rank)
            if self.rank(best) >= self.rank(theta):
                break
            theta = best
        return theta

    def rank(self, theta: Floats) -> tuple[float, ...]:
        return tuple(self._keys(theta, self._waves.periods(theta)).tolist())

    def precedes(self, one: Floats, other: Floats) -> Mask:
        """Say which θ of one stack are more conventional than another's, if there are no waves."""
        differences = self._keys(one, {}) - self._keys(other, {})
        first = np.argmax(differences != 0, axis=1)
        return np.asarray(differences[np.arange(len(one)), first] < 0)

    def _keys(self, theta: Floats, periods: dict[int, float]) -> Floats:
        """Return the numbers by which θ are ranked, as `[..., key]`."""
        others = [index for index in self._search.nonlinear if index not in periods]
        keys = np.zeros((*theta.shape[:-1], 5))
        signed = others
        if twins := self._twins:
            keys[..., 0] = sum(theta[..., high] < theta[..., low] for high, low in twins.customary)
            signed = [index for index in others if twins.has_sign[index]]
            others = sorted(others, key=lambda index: index not in twins.shaping)
        keys[..., 2] = (theta[..., signed] < 0).sum(axis=-1)
        keys[..., 3] = (theta[..., self._search.linear] < 0).sum(axis=-1)
        if self.has_waves:
            sweeps = self._waves.sweeps(theta)
            keys[..., 1] = np.log(np.where(sweeps > 0, sweeps, 1)).sum(axis=-1)
            keys[..., 4] = sum(abs(theta[..., index]) / one for index, one in periods.items())
        return np.concatenate([keys.round(3), theta[..., others]], axis=-1)

    def _relabelings(self, components: Sequence[Component]) -> list[Relabeling]:
        places = np.arange(len(self._objective.parameters))
        relabelings = []
        for halves in self._swappable(components):
            order = places.copy()
            order[halves] = np.roll(halves, len(halves) // 2)
            relabelings.append(Relabeling(order, np.ones(len(places))))
            # Terms with opposite signs, as in exp(-k*x) + exp(j*x), trade with two signs changed.
            for pair in np.reshape(halves, (2, -1)).T if self._twins else ():
                relabelings.append(Relabeling(order, np.where(np.isin(places, pair), -1.0, 1.0)))
        nonlinear = self._search.nonlinear
        for flipped in [*combinations(nonlinear, 1), *combinations(nonlinear[:MAX_PAIRED], 2)]:
            signs = np.ones(len(places))
            signs[list(flipped)] = -1
            relabelings.append(Relabeling(places, signs))
        return relabelings

    def _swappable(self, components: Sequence[Component]) -> list[list[int]]:
        """Return lists of parameters whose first and second halves might trade places."""
        nonlinear = self._search.nonlinear
        swaps = [list(pair) for pair in combinations(nonlinear[:MAX_PAIRED], 2)]
        # Typed terms of one shape have their parameters side by side.
        for length in (4, 6):
            firsts = range(len(nonlinear) - length + 1)
            swaps += [nonlinear[first : first + length] for first in firsts]
        searched = {*self._search.linear, *nonlinear}
        for one, other in combinations(components, 2):
            both = [self._equation.names.index(name) for name in one.parameters + other.parameters]
            if one.curve is other.curve and searched.issuperset(both):
                swaps.append(both)
        return swaps

    def _variants(self, theta: Floats) -> Iterator[Floats]:
        for symmetry in self.rescalings:
            places = rows_to_compare([np.arange(self._equation.length)])
            parameters = self._objective.parameters
            twin, exists = twins_of(symmetry, self._equation, places, theta[None], parameters)
            yield from twin[exists]
        if self._twins and not self.has_waves:
            rows = [np.arange(self._equation.length)]
            yield from with_plainest_signs(
                self._equation, rows, theta[None], self._objective.parameters
            )
        periods = self._waves.periods(theta)
        for variant in (theta, *(one.applied_to(theta) for one in self.relabelings)):
            yield variant
            for index, period in periods.items():
                for turn in (0, 0.5):
                    turned = variant.copy()
                    turned[index] = (variant[index] + (0.5 + turn) * period) % period - period / 2
                    yield turned
