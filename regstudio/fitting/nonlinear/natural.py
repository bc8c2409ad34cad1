"""Among parameter sets that give the same curve, the one that a person would write."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.derivative import derivative
from regstudio.expressions.program import Program
from regstudio.expressions.tree import Call, walk
from regstudio.fitting.nonlinear.draws import PERIODIC
from regstudio.fitting.nonlinear.search import Search
from regstudio.models.equation import Equation
from regstudio.models.mean import EquationRows

MOST_ROUNDS = 10


class Naturalness:
    """In order: the library curves' conventions, the slowest alias of each wave, the fewest minus
    signs, the smallest phases, and rising values, which numbers peaks from the left."""

    def __init__(self, equation: Equation, mean: EquationRows, search: Search) -> None:
        self._mean, self._search = mean, search
        parts = equation.components
        self._conventions = Program(
            [p.expand(p.curve.convention) for p in parts if p.curve.convention]
        )
        self._swaps = [[*pair] for pair in combinations(search.nonlinear[:20], 2)]
        self._swaps += [  # typed terms of one shape have their parameters side by side
            search.nonlinear[first : first + length]
            for length in (4, 6)
            for first in range(len(search.nonlinear) - length + 1)
        ]
        for one, other in combinations(parts, 2):
            both = [mean.names.index(name) for name in one.parameters + other.parameters]
            if one.curve is other.curve and set(both) <= {*search.linear, *search.nonlinear}:
                self._swaps.append(both)
        calls = (node for node in walk(mean.compiled.tree) if isinstance(node, Call))
        angles = [call.operands[0] for call in calls if call.function in PERIODIC]
        self._angles = Program(angles)
        self._turning = {
            index: Program([derivative(angle, mean.names[index]) for angle in angles])
            for index in search.nonlinear
        }

    def improved(self, theta: Floats, tolerance: float) -> Floats:
        """Swaps, flips signs and turns phases while that leaves the RSS within `tolerance`."""
        for _ in range(MOST_ROUNDS):
            variants, rss = self._search.completed(np.array([theta, *self._variants(theta)]))
            same = variants[np.abs(rss - rss[0]) <= tolerance] if np.isfinite(rss[0]) else ()
            best = min([theta, *same], key=self.rank)
            if self.rank(best) >= self.rank(theta):
                break
            theta = best
        return theta

    def rank(self, theta: Floats) -> tuple[float, ...]:
        phases = self._periods(theta)
        sweeps = np.ptp(self._mean.columns(self._angles, theta), axis=0)
        others = [index for index in self._search.nonlinear if index not in phases]
        return (
            -float(sum(self._conventions(self._mean.leaves(theta)))),
            round(float(np.log(sweeps[sweeps > 0]).sum()), 3),
            int(np.sum(theta[others] < 0)),
            int(np.sum(theta[self._search.linear] < 0)),
            round(sum(abs(theta[index]) / period for index, period in phases.items()), 3),
            *theta[others],
        )

    def _periods(self, theta: Floats) -> dict[int, float]:
        """For each phase, the change that turns its wave once around."""
        periods = {}
        for index, program in self._turning.items():
            slopes = self._mean.columns(program, theta)
            if slopes.any() and not np.ptp(slopes, axis=0).any():
                periods[index] = 2 * np.pi / float(np.abs(slopes).max())
        return periods

    def _variants(self, theta: Floats) -> Iterator[Floats]:
        nonlinear, periods = self._search.nonlinear, self._periods(theta)
        for halves in self._swaps:
            swapped = theta.copy()
            swapped[halves] = np.roll(theta[halves], len(halves) // 2)
            yield swapped
        for flipped in [(), *combinations(nonlinear, 1), *combinations(nonlinear[:20], 2)]:
            variant = theta.copy()
            variant[list(flipped)] *= -1
            yield variant
            for index, period in periods.items():
                for turn in (0, 0.5):
                    turned = variant.copy()
                    turned[index] = (variant[index] + (0.5 + turn) * period) % period - period / 2
                    yield turned
