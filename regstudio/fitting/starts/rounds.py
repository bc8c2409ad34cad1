"""The course of a search for the least sum of squares: a first race, and then rounds of repairs.

Thousands of random draws find the minimum of a simple curve. Further rounds follow where the
equation's structure gives it many minima, or where the residuals still hold a pattern. Each changes
the leader in one way at a time: a frequency, a summand, a threshold, or some random parameters.
"""

from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.neighbors import neighbor_z
from regstudio.compute.passes import lazy
from regstudio.compute.quiet import quietly
from regstudio.fitting.objective.thresholds import scan
from regstudio.fitting.starts.search import Search, ranked
from regstudio.fitting.starts.summands import Summands
from regstudio.fitting.starts.thinning import SEARCH_ROWS, thinned
from regstudio.fitting.starts.waves import Waves
from regstudio.optimizers.batched import minimize_stack

MAX_DRAWS = 5000
MAX_ENTRANTS = 200
STAGES = ((1, 5), (1 / 3, 8), (1 / 12, 25))
"""For each stage of a race, the share of the entrants that goes on, and the steps that it takes."""
FIRST_DAMPING = 1e-2
LEADERS = 4
"""How many of the best θ go on from each stage and each round, at the least."""
SAME = 1e-4
"""Two sums of squares that differ by less than this share are taken for one minimum's."""
MAX_SIMPLE = 2
"""A curve with more nonlinear parameters than this always gets a further round."""
MAX_ROUNDS = 12
PATIENCE = 3
"""How many rounds in a row may gain nothing, while the residuals hold a pattern."""
PATTERN_Z = 2.0
"""Residuals hold a pattern if neighbors are correlated by this many standard errors."""
PLACES_PER_THRESHOLD = 3
STEPS_PER_SUMMAND = 6
"""The steps that are taken each time that a summand is put back."""
REPAIRS_AFTER_REBUILDING = 2


@quietly
def leaders_of(search: Search, guesses: Floats, random: np.random.Generator) -> Floats:
    """Return the best θ that are found, the best first. Each of `guesses` runs to the end."""
    is_large = search.objective.count > 1.5 * SEARCH_ROWS
    few = search.of(thinned(search.objective, SEARCH_ROWS, random)) if is_large else search
    rounds = Rounds(few, random)
    theta = rounds.repaired(rounds.first(guesses), with_draws=True)
    if is_large:
        # A faint wave or a narrow peak may show only in more rows, where draws cost too much.
        rounds = Rounds(search, random)
        theta = rounds.repaired(rounds.ranked(theta), with_draws=False)
    return rounds.without_aliases(theta)


class Rounds:
    """The races of a search on one set of rows. Each returns its distinct ends, the best first."""

    def __init__(self, search: Search, random: np.random.Generator) -> None:
        self._search = search
        self._random = random
        self._waves = Waves(search)
        self._thresholds = [one for one in search.equation.kinked if one in search.nonlinear]
        count = len(search.nonlinear)
        self._draw_count = min(MAX_DRAWS, 400 * count**2) or 1
        self._entrants = min(MAX_ENTRANTS, 40 * count) or 1

    def first(self, guesses: Floats) -> Floats:
        """Race the best of many random draws, beside the guesses."""
        draws = self._search.draw(self._draw_count, self._random)
        return self._race(self.ranked(draws)[: self._entrants], guesses)

    def repaired(self, theta: Floats, with_draws: bool) -> Floats:
        """Run further rounds, for as long as they gain or the residuals ask for them."""
        search = self._search
        if not (search.nonlinear and len(theta)):
            return theta
        is_due = len(search.nonlinear) > MAX_SIMPLE or bool(self._waves.angles or self._thresholds)
        patience = PATIENCE if with_draws else 1
        idle = 0
        for _ in range(MAX_ROUNDS):
            has_pattern = self._has_pattern(theta[0])
            may_rebuild = with_draws and idle and len(self._heights) > MAX_SIMPLE
            # Peaks nearly always point the same way, so a fit that mixes them is in doubt.
            is_mixed = may_rebuild and idle == 1 and np.ptp(np.sign(theta[0, self._heights])) > 0
            if not (is_due or is_mixed or (has_pattern and idle < patience)):
                break
            before = self._score(theta[0])
            # After a round that gained nothing, a runner-up may be the easier one to repair.
            entrants = self._repairs(theta[min(idle, len(theta) - 1)])
            if not with_draws:
                entrants = self.ranked(entrants)[: 3 * LEADERS]
            elif len(self._heights) <= MAX_SIMPLE or idle == PATIENCE - 1:
                entrants = np.vstack([entrants, self._crossings(theta, has_pattern)])
            rebuilt = self._rebuilt(theta[0]) if may_rebuild else []
            theta = self._race(entrants, np.vstack([theta[:LEADERS], *rebuilt]))
            is_due = self._score(theta[0]) < (1 - SAME) * before
            idle = 0 if is_due else idle + 1
        return theta

    def ranked(self, theta: Floats) -> Floats:
        """Return the θ that have a finite value, the best first."""
        theta, values = self._search.evaluate(theta)
        return theta[ranked(values * self._waves.handicaps(theta))]

    def without_aliases(self, theta: Floats) -> Floats:
        """Drop the θ that fall behind the first only because their waves are too fast."""
        if not (self._waves.angles and len(theta)):
            return theta
        handicaps = self._waves.handicaps(theta)
        values = self._values(theta)
        is_alias = (handicaps > handicaps[0]) & ((handicaps[0] == 1) | (values < values[0]))
        return np.asarray(theta[~is_alias])

    @lazy
    def _summands(self) -> Summands:
        return Summands(self._search)

    @lazy
    def _heights(self) -> list[int]:
        return [index for summand in self._summands.each for index in summand.heights]

    def _repairs(self, theta: Floats) -> Floats:
        """Return θ changed in each of the ways that the equation's structure suggests."""
        search = self._search
        parameters = search.objective.parameters
        repairs = [
            self._waves.proposals(theta, self._random),
            self._summands.proposals(theta, self._random),
        ]
        for index in self._thresholds:
            moved, _ = scan(search.objective.model.frame, parameters, theta, index, self._values)
            repairs.append(moved[:PLACES_PER_THRESHOLD])
        return np.vstack(repairs)

    def _rebuilt(self, theta: Floats) -> list[Floats]:
        """Build the summands up afresh: once with all of them upward, and once all downward.

        That undoes what no single move can, such as a broad peak into which others cut dips.
        """
        objective = self._search.objective
        parameters = objective.parameters
        is_height = np.isin(np.arange(len(theta)), self._heights)
        zeros = parameters.clip(np.zeros(len(theta)))
        upward = replace(parameters, lower=np.where(is_height, zeros, parameters.lower))
        downward = replace(parameters, upper=np.where(is_height, zeros, parameters.upper))
        built = []
        for sign, bounded in ((1, upward), (-1, downward)):
            rounds = Rounds(self._search.of(objective.under(bounded)), self._random)
            leaders = rounds._put_back(np.where(is_height, zeros, theta), sign)[None]
            for _ in range(REPAIRS_AFTER_REBUILDING):
                if len(leaders):
                    leaders = rounds._race(rounds._repairs(leaders[0]), leaders[:1])
            built.append(leaders[:1])
        return built

    def _put_back(self, theta: Floats, sign: int) -> Floats:
        """Add the summands one by one to a θ in which their heights are 0."""
        summands = [one for one in self._summands.each if one.heights]
        is_off = np.zeros(len(theta), bool)
        for shape, heights in summands:
            is_off[shape + heights] = True
        (theta,), _ = self._search.holding(is_off, theta).evaluate(theta[None])
        for shape, heights in summands:
            is_off[shape + heights] = False
            search = self._search.holding(is_off, theta)
            starts = Summands(search).placed(theta, shape, sign, self._random)
            ends, values = minimize_stack(search, starts, STEPS_PER_SUMMAND, FIRST_DAMPING)
            theta = ends[values.argmin()]
        return np.asarray(theta)

    def _crossings(self, leaders: Floats, has_pattern: bool) -> Floats:
        """Return random draws that inherit some of their parameters from the leaders.

        Where the leader is plainly wrong, some more inherit nothing.
        """
        search = self._search
        random = self._random
        count = self._draw_count // 4
        fresh = search.draw(count, random)
        inherited = random.random(fresh.shape) < random.uniform(0.4, 0.9, (count, 1))
        parents = leaders[random.integers(min(len(leaders), LEADERS), size=count)]
        children = self.ranked(np.where(inherited, parents, fresh))
        # The very best barely differ from their parents, so any of the better half may enter.
        better = children[: max(self._entrants // 2, len(children) // 2)]
        entrants = random.permutation(better)[: self._entrants // 2]
        if not has_pattern:
            return entrants
        strangers = self.ranked(search.draw(count, random, near=search.residuals(leaders[0])))
        return np.vstack([entrants, strangers[: self._entrants // 4]])

    def _race(self, entrants: Floats, seeded: Floats) -> Floats:
        """Refine the entrants, ever fewer for ever longer. The `seeded` ones never drop out."""
        theta = entrants
        for share, steps in STAGES:
            starts = np.vstack([seeded, theta[: max(LEADERS, int(len(entrants) * share))]])
            if not len(starts):
                break
            steps = steps if self._search.nonlinear else 0
            theta, values = minimize_stack(self._search, starts, steps, FIRST_DAMPING)
            seeded = theta[: len(seeded)]
            theta = theta[ranked(values * self._waves.handicaps(theta), SAME)]
        return theta

    def _values(self, theta: Floats) -> Floats:
        return self._search.evaluate(theta)[1]

    def _score(self, theta: Floats) -> float:
        return float((self._values(theta[None]) * self._waves.handicaps(theta[None]))[0])

    def _has_pattern(self, theta: Floats) -> bool:
        residuals = self._search.residuals(theta)
        return any(neighbor_z(x, residuals) > PATTERN_Z for x in self._search.equation.inputs)
