"""Frequencies for the waves of an equation, from a periodogram.

The sum of squares has a minimum at about every whole number of cycles, so random draws seldom find
the right one. A parameter sets a frequency if it stretches the argument of a sine, as the f of
`2*pi*f*x` and the T of `2*pi*x/T` do. It is a phase if it moves the argument alike in every row.
"""

import numpy as np

from regstudio.compute.arrays import Floats, all_finite
from regstudio.compute.passes import lazy
from regstudio.compute.periodogram import nyquist_cycles, periodogram
from regstudio.compute.products import weighted
from regstudio.expressions.derivative import derivative
from regstudio.expressions.program import Program
from regstudio.expressions.tree import Number, children, names, parameters_in, rewrite, walk
from regstudio.fitting.starts.search import Search
from regstudio.models.predictors.compiled import is_periodic

PEAKS = 4
"""How many peaks of each periodogram are tried."""
TRIES = 24
"""How many random phases and envelopes are tried with each frequency."""
KEPT = 2
"""How many of those are proposed."""
ALIAS_MARGIN = 8.0
"""What a wave past the Nyquist frequency must gain over a slower one, in noise variances."""


class Waves:
    """The arguments of an equation's periodic functions, and the parameters that act on them."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._equation = equation = search.equation
        calls = (node for node in walk(equation.compiled.tree) if is_periodic(node))
        self.angles = list(dict.fromkeys(children(call)[0] for call in calls))
        self._angles = Program(self.angles)

    def sweeps(self, theta: Floats) -> Floats:
        """Return the range of each angle over the rows, as `[..., angle]`."""
        return np.asarray(np.ptp(self._results(self._angles, theta), axis=-1))

    def periods(self, theta: Floats) -> dict[int, float]:
        """Return, for each phase, the change that turns its wave once around."""
        periods = {}
        for index, program in self._slopes.items():
            slopes = self._results(program, theta)
            if slopes.any() and not np.ptp(slopes, axis=1).any():
                periods[index] = 2 * np.pi / float(np.abs(slopes).max())
        return periods

    def handicaps(self, theta: Floats) -> Floats:
        """Return the factor by which each θ has to beat one whose waves the rows follow closely.

        Among the many faster waves, one may fit a little better by chance.
        """
        if not self.angles:
            return np.ones(len(theta))
        ratios = np.maximum(self.sweeps(theta) / (2 * np.pi * self._nyquist), 1)
        charges = np.where(ratios > 1.001, ALIAS_MARGIN + 2 * np.log(ratios), 0).sum(axis=-1)
        df = max(self._equation.length - len(self._search.linear + self._search.nonlinear), 1)
        return np.asarray(np.exp(charges / df))

    def proposals(self, theta: Floats, random: np.random.Generator) -> Floats:
        """Return θ with each frequency in turn moved to the peaks of a periodogram."""
        proposed = [np.empty((0, len(theta)))]
        for index in self._slopes:
            for value in self._frequencies(theta, index):
                tuned = theta.copy()
                tuned[index] = value
                tries, values = self._search.evaluate(self._varied(tuned, index, random))
                proposed.append(tries[np.argsort(values)[:KEPT]])
        return np.vstack(proposed)

    def _frequencies(self, theta: Floats, index: int) -> Floats:
        """Return values of one parameter that put a wave on a peak. A phase has none."""
        found = [np.empty(0)]
        cycles = None
        for number, slope in enumerate(self._results(self._slopes[index], theta)):
            if np.ptp(slope) > 0:
                if cycles is None:  # the harmonics of one frequency share a periodogram
                    cycles = self._strongest_cycles(theta, index, slope)
                found.append(self._tuned(theta, index, number, slope, cycles))
        values = np.unique(np.concatenate(found))
        return values[np.isfinite(values)]

    def _strongest_cycles(self, theta: Floats, index: int, axis: Floats) -> Floats:
        """Return the numbers of cycles that stand out, with and without a parameter's own waves."""
        name = self._equation.names[index]
        tree = self._equation.compiled.tree
        silenced = rewrite(
            tree,
            lambda node: Number(0) if is_periodic(node) and name in parameters_in(node) else node,
        )
        frame = self._search.objective.model.frame
        found = [np.empty(0)]
        for fitted in self._results(Program([tree, silenced]), theta):
            residuals = weighted(frame.y - fitted, frame.weights)
            if all_finite(residuals):
                spectrum = periodogram(axis, residuals)
                peaks = spectrum.cycles[spectrum.highest(PEAKS)]
                # An alias may outdo the slower wave, and sin² repeats twice in a cycle.
                is_slow = spectrum.cycles <= nyquist_cycles(axis)
                slow = spectrum.cycles[np.argmax(spectrum.shares * is_slow)]
                found += [peaks, np.array([slow]), peaks[:1] / 2]
        return np.unique(np.concatenate(found))

    def _tuned(self, theta: Floats, index: int, angle: int, axis: Floats, cycles: Floats) -> Floats:
        """Return the values of a parameter at which an angle makes so many cycles along an axis.

        The sweep is nearly always a power of the parameter, for which the first round is exact.
        """
        ends = self._equation.take(np.array([axis.argmin(), axis.argmax()]))
        thetas = np.tile(self._search.objective.model.coefficients_in(theta), (len(cycles), 1))

        def log_sweeps(values: Floats) -> Floats:
            thetas[:, index] = values
            return np.asarray(np.log(np.ptp(ends.results(self._angles, thetas)[:, angle], axis=1)))

        values = np.full(len(cycles), theta[index])
        for _ in range(4):
            now = log_sweeps(values)
            power = (log_sweeps(1.01 * values) - now) / np.log(1.01)
            values = values * np.exp((np.log(2 * np.pi * cycles) - now) / power)
        return values

    def _varied(self, theta: Floats, index: int, random: np.random.Generator) -> Floats:
        """Return copies of θ with random phases for one frequency's waves.

        In half of them, some parameters outside the angles, such as a damping, are drawn afresh.
        """
        tries = np.tile(theta, (TRIES, 1))
        is_fresh = random.random(tries.shape) < 0.5
        is_fresh[: TRIES // 2] = False
        is_fresh[:, list(self._slopes)] = False
        tries = np.where(is_fresh, random.permutation(self._fresh)[:TRIES], tries)

        owners = [parameters_in(angle) for angle in self.angles]
        own = {name for group in owners if self._equation.names[index] in group for name in group}
        for phase, period in self.periods(theta).items():
            if self._equation.names[phase] in own:
                tries[:, phase] = period * random.uniform(-0.5, 0.5, TRIES)
        return tries

    @lazy
    def _fresh(self) -> Floats:
        return self._search.draw(10 * TRIES, np.random.default_rng(0))

    @lazy
    def _slopes(self) -> dict[int, Program]:
        """For each searched parameter that is in an angle, the derivatives of all the angles."""
        inside = {name for angle in self.angles for name in parameters_in(angle)}
        return {
            index: Program([derivative(angle, name) for angle in self.angles])
            for index in self._search.nonlinear
            if (name := self._equation.names[index]) in inside
        }

    @lazy
    def _nyquist(self) -> Floats:
        """For each angle, the cycles beyond which the rows no longer follow it."""
        inputs = self._equation.inputs
        limits = [[nyquist_cycles(inputs[int(name)]) for name in names(one)] for one in self.angles]
        return np.array([max(own, default=1.0) for own in limits])

    def _results(self, program: Program, theta: Floats) -> Floats:
        return self._equation.results(program, self._search.objective.model.coefficients_in(theta))
