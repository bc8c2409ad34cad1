"""Among parameter sets that give the same fit, the one that a person would write."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.derivative import derivative
from regstudio.expressions.program import Program
from regstudio.expressions.tree import Call, walk
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.starts.draws import PERIODIC
from regstudio.fitting.starts.search import Search
from regstudio.models.equation import Component

MAX_ROUNDS = 10
MAX_PAIRED = 20
"""Swaps and sign flips of two parameters at once are tried among this many."""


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

    They are the library curves' own, the slowest alias of each wave, the fewest minus signs,
    the smallest phases, and rising values, which numbers peaks from the left.
    """

    def __init__(self, search: Search) -> None:
        super().__init__(search.objective)
        self._search = search
        self._equation = equation = search.equation
        components = search.objective.model.frame.statement.components
        conditions = [
            part.expand(part.curve.convention) for part in components if part.curve.convention
        ]
        self._conditions = Program(conditions)
        self._swaps = self._swappable(components)

        calls = (node for node in walk(equation.compiled.tree) if isinstance(node, Call))
        angles = [call.operands[0] for call in calls if call.function in PERIODIC]
        self._angles = Program(angles)
        self._angle_derivatives = {
            index: Program([derivative(angle, equation.names[index]) for angle in angles])
            for index in search.nonlinear
        }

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
        coefficients = self._objective.model.coefficients_in(theta)
        periods = self._periods(theta)
        others = [index for index in self._search.nonlinear if index not in periods]
        conditions_met = float(sum(self._conditions(self._equation.leaves(coefficients))))
        sweeps = np.ptp(self._equation.results(self._angles, coefficients), axis=1)
        turns = sum(abs(theta[index]) / period for index, period in periods.items())
        return (
            -conditions_met,
            round(float(np.log(sweeps[sweeps > 0]).sum()), 3),
            int(np.sum(theta[others] < 0)),
            int(np.sum(theta[self._search.linear] < 0)),
            round(turns, 3),
            *theta[others],
        )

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

    def _periods(self, theta: Floats) -> dict[int, float]:
        """Return, for each phase, the change that turns its wave once around."""
        coefficients = self._objective.model.coefficients_in(theta)
        periods = {}
        for index, program in self._angle_derivatives.items():
            derivatives = self._equation.results(program, coefficients)
            if derivatives.any() and not np.ptp(derivatives, axis=1).any():
                periods[index] = 2 * np.pi / float(np.abs(derivatives).max())
        return periods

    def _variants(self, theta: Floats) -> Iterator[Floats]:
        for halves in self._swaps:
            swapped = theta.copy()
            swapped[halves] = np.roll(theta[halves], len(halves) // 2)
            yield swapped

        nonlinear = self._search.nonlinear
        periods = self._periods(theta)
        for flipped in [(), *combinations(nonlinear, 1), *combinations(nonlinear[:MAX_PAIRED], 2)]:
            variant = theta.copy()
            variant[list(flipped)] *= -1
            yield variant
            for index, period in periods.items():
                for turn in (0, 0.5):
                    turned = variant.copy()
                    turned[index] = (variant[index] + (0.5 + turn) * period) % period - period / 2
                    yield turned
