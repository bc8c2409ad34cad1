"""Finds the least sum of squares of an equation for every member of a stack.

One set of random draws of the nonlinear parameters serves all the members. Each member refines the
few draws that suit it best. It is finished if they agree on its minimum, and nothing suggests
another. A member that is not gets a second, larger round, and after that the search of its own.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import lazy
from regstudio.compute.stacks import best_coefficients
from regstudio.feedback.progress import Progress
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.data_term import RIVAL_LEVEL
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.objective.stack import STACK_VALUES, ModelStack, stack_size
from regstudio.fitting.objective.stack_minimum import (
    StackMinimum,
    descend,
    noise_variances,
    polish,
)
from regstudio.fitting.starts.conventions import CurveConventions, Relabeling
from regstudio.fitting.starts.search import Search
from regstudio.fitting.starts.thinning import SEARCH_ROWS, thinned
from regstudio.models.predictors.equation import EquationPredictor


class Round(NamedTuple):
    """How hard one round searches."""

    draws: int
    """The number of draws that each member ranks, for each nonlinear parameter."""
    best: int
    """How many of the best it refines."""
    spread: int
    """How many more it refines, from all through the better half. The best are often alike."""
    votes: int
    """How many of those have to end at its least minimum."""
    max_unexplained: float
    """A fit that leaves more than this share of the variance may have missed a better one."""


QUICK = Round(draws=64, best=2, spread=0, votes=2, max_unexplained=0.25)
THOROUGH = Round(draws=400, best=12, spread=12, votes=3, max_unexplained=0.5)
INTRICATE = Round(draws=800, best=50, spread=70, votes=6, max_unexplained=0.5)
"""The only round for a curve of more nonlinear parameters, which often has several minima."""
MAX_SIMPLE = 2
FIRST_STEPS = 6
"""After so many steps, a large round drops its worst starts."""
MAX_SERIAL_Z = 3.0
"""A fit whose neighboring residuals are correlated by more standard errors is in doubt too."""
FAR = 3.0
"""At so many standard errors from a minimum, a rival to it would show as a dip."""
SAME = 0.05
"""Two ends are one minimum if they are within so many standard errors."""
RIDGE_PROBES = (0.1, 0.5)
"""Where a ridge is looked for, as shares of the way from an end to the best."""


class Found(NamedTuple):
    """The minima of some members of a stack, and whether the search vouches for each."""

    members: Indices
    minimum: StackMinimum
    is_trusted: Mask


class StackSearch:
    """The draws and the conventions that a model's stacks share. Their members must be `alike`."""

    def __init__(self, model: Model, progress: Progress) -> None:
        """Search for every free parameter of the model, whatever start it has."""
        parameters = model.parameters
        # The RSS is free of a Gaussian's σ, so any value serves for that.
        held = parameters.clip(np.ones(len(parameters)))
        unstarted = parameters.starting_at(np.where(parameters.free, np.nan, held))
        self._random = np.random.default_rng(model.spec.seed)
        self._progress = progress
        self._is_given = parameters.has_start & parameters.free
        pooled = thinned(Objective(model).under(unstarted), SEARCH_ROWS, self._random)
        self._search = Search(pooled, progress)
        self._conventions = CurveConventions(self._search)
        self._last_round = THOROUGH if len(self._search.nonlinear) <= MAX_SIMPLE else INTRICATE

    @property
    def applies(self) -> bool:
        """Whether some starts can vouch for a minimum. A wave has too many, and so has a kink.

        Nor can they tell which of two twins the user's starts mean, if those leave that open.
        """
        if self._conventions.has_waves or self._search.equation.kinked:
            return False
        is_open = self._is_given.any() and not self._is_given[self._search.nonlinear].all()
        return not (is_open and self._symmetries)

    def minima(self, stack: ModelStack, tolerance: float) -> Iterator[Found]:
        """Yield the members whose minimum can be trusted to be their least, a batch at a time."""
        doubtful = np.arange(len(stack))
        effort = self._last_round
        if effort is THOROUGH:
            theta, is_agreed = self._round(stack, QUICK)
            minimum = polish(stack, theta, tolerance)
            is_trusted = is_agreed & minimum.is_plain & _is_steep(minimum)
            is_trusted &= self._explains(minimum, QUICK)
            yield Found(doubtful, minimum, is_trusted)
            doubtful = doubtful[~is_trusted]

        size = max(
            2 * stack_size(stack.model, stack.y.shape[1]) // (effort.best + effort.spread), 1
        )
        for first in range(0, len(doubtful), size):
            members = doubtful[first : first + size]
            some = stack.select(members)
            theta, is_agreed = self._round(some, effort)
            minimum = polish(some, theta, tolerance)
            is_trusted = is_agreed & minimum.is_minimum & self._explains(minimum, effort)
            yield Found(members, minimum, is_trusted)

    def _round(self, stack: ModelStack, effort: Round) -> tuple[Floats, Mask]:
        """Return each member's best θ, and whether enough starts end there and none at a rival."""
        ends, values = self._ends(stack, effort)
        least = values.min(axis=1, keepdims=True)
        best = ends[np.arange(len(stack)), values.argmin(axis=1)]
        slack = SAME**2 * noise_variances(stack, least[:, 0])[:, None]

        df = stack.counts[:, None] - stack.directions.shape[1]
        is_near = values < least * (1 + 1.05 * special.fdtri(1, df, RIVAL_LEVEL) / df)
        members, starts = np.nonzero(is_near & (ends != best[:, None]).any(axis=2))
        is_agreed = (values < least + slack).sum(axis=1) >= min(effort.votes, values.shape[1])
        if members.size:
            others = stack.select(members)
            is_rival = _are_rivals(others, ends[members, starts], best[members], least[members, 0])
            is_agreed[members[is_rival]] = False
        return best, is_agreed

    def _ends(self, stack: ModelStack, effort: Round) -> tuple[Floats, Floats]:
        """Return where the starts end, as `[member, start, parameter]`, and the RSS there."""
        self._progress.report("Searching for a start")
        draws = self._draws[: effort.draws * len(self._search.nonlinear) or 1]
        ranks = np.zeros(1, np.intp)
        if self._search.nonlinear:
            spread = np.linspace(effort.best, len(draws) // 2, effort.spread).astype(np.intp)
            ranks = np.append(np.arange(effort.best), spread)
        chosen = np.argpartition(self._rough_values(stack, draws), ranks, axis=1)[:, ranks]
        runs = stack.select(np.arange(len(stack)).repeat(len(ranks)))
        theta, _ = self._solved(runs, draws[chosen.ravel()])

        if len(ranks) > effort.votes:
            # The worst third would mostly wander over plateaus, at a great cost in steps.
            theta, values = descend(runs, theta, FIRST_STEPS)
            order = np.argsort(values.reshape(len(stack), -1), axis=1)[:, : 2 * len(ranks) // 3]
            kept = (order + len(ranks) * np.arange(len(stack))[:, None]).ravel()
            runs = runs.select(kept)
            theta = theta[kept]
        theta, values = descend(runs, theta)
        theta = self._conventional(runs, theta, values)
        return theta.reshape(len(stack), -1, theta.shape[1]), values.reshape(len(stack), -1)

    @lazy
    def _draws(self) -> Floats:
        """Random θ at which the model is defined."""
        draws = self._search.draw(
            self._last_round.draws * len(self._search.nonlinear) or 1, self._random
        )
        return self._search.objective.parameters.clip(draws)

    def _rough_values(self, stack: ModelStack, draws: Floats) -> Floats:
        """Return the RSS of `[member, draw]`, with the linear parameters solved for.

        Members that have the same inputs and weights share the costly part, which y has no role in.
        """
        equation = _equation_at(stack, stack.places)
        layouts = np.hstack([*equation.inputs, stack.weights])
        keys = layouts.view(np.dtype((np.void, layouts.strides[0])))[:, 0]
        _, examples, layout_of = np.unique(keys, return_index=True, return_inverse=True)
        y = stack.y * np.sqrt(stack.weights)
        values = np.empty((len(stack), len(draws)))
        size = max(STACK_VALUES // (len(draws) * y.shape[1]), 1)
        for first in range(0, len(examples), size):
            self._progress.report("Searching for a start")
            bases = self._bases(stack.select(examples[first : first + size]), draws)
            for layout, basis in enumerate(bases, first):
                members = np.flatnonzero(layout_of == layout)
                along = y[members] @ basis.swapaxes(1, 2)
                offsets = np.einsum("dr,dr->d", basis[-1], basis[-1]) - 2 * along[-1]
                values[members] = offsets - (along[:-1] ** 2).sum(axis=0)
        return np.where(np.isfinite(values), values, np.inf)

    def _bases(self, stack: ModelStack, draws: Floats) -> Floats:
        """Return orthonormal columns for the linear parameters, as `[member, column, draw, row]`.

        The last column is what they leave of the rest of the equation.
        """
        equation = _equation_at(stack, stack.places[:, None])
        theta = np.broadcast_to(draws, (len(stack), *draws.shape))
        columns, rest = self._search.linear_parts(equation, theta)
        bases = np.concatenate([columns.swapaxes(1, 2), rest[:, None]], axis=1)
        bases *= np.sqrt(stack.weights)[:, None, None]
        for index in range(bases.shape[1] - 1):  # Gram and Schmidt's process
            column = bases[:, index]
            norms = np.sqrt(np.einsum("mdr,mdr->md", column, column))
            column /= np.where(norms > 0, norms, np.inf)[..., None]
            later = bases[:, index + 1 :]
            along = np.einsum("mcdr,mdr->mcd", later, column)
            later -= along[..., None] * column[:, None]
            # What is left of a column that repeats an earlier one is only rounding.
            left = np.einsum("mcdr,mcdr->mcd", later[:, :-1], later[:, :-1])
            later[:, :-1] *= (left > 1e-13 * along[:, :-1] ** 2)[..., None]
        return bases

    def _solved(self, stack: ModelStack, theta: Floats) -> tuple[Floats, Floats]:
        """Return each θ with its linear parameters solved for, and its member's RSS there."""
        parameters = stack.model.parameters
        theta = parameters.clip(theta)
        if self._search.linear:
            columns, rest = self._search.linear_parts(_equation_at(stack, stack.places), theta)
            roots = np.sqrt(stack.weights)
            coefficients = best_coefficients(columns * roots[:, None], (stack.y - rest) * roots)
            theta[:, self._search.linear] = coefficients
            theta = parameters.clip(theta)
        return theta, stack.at(theta).values

    def _conventional(self, stack: ModelStack, theta: Floats, values: Floats) -> Floats:
        """Return the θ that a person would write, of those that give a member the same fit."""
        theta = theta.copy()
        active = np.arange(len(stack))
        while active.size and self._symmetries:
            some = stack.select(active)
            is_changed = np.zeros(len(active), bool)
            for symmetry in self._symmetries:
                other, reached = self._solved(some, symmetry.applied_to(theta[active]))
                is_no_worse = reached <= (1 + 1e-9) * values[active]
                is_better = is_no_worse & self._conventions.precedes(other, theta[active])
                theta[active[is_better]] = other[is_better]
                is_changed |= is_better
            # One symmetry applied twice gives θ back, so only several can lead further.
            active = active[is_changed & (len(self._symmetries) > 1)]
        return theta

    @lazy
    def _symmetries(self) -> list[Relabeling]:
        """The relabelings that ever leave the fit as it is, which a few draws reveal."""
        theta, values = self._search.evaluate(self._draws[:24])
        found = []
        for relabeling in self._conventions.relabelings:
            _, reached = self._search.evaluate(relabeling.applied_to(theta))
            if np.mean(np.abs(reached - values) <= 1e-9 * values) > 0.25:
                found.append(relabeling)
        return found

    def _explains(self, minimum: StackMinimum, effort: Round) -> Mask:
        """Say which fits leave too little, and too little pattern, to hide a much better one."""
        stack = minimum.stack
        if not self._search.nonlinear:
            return np.ones(len(stack), bool)
        is_sure = minimum.values <= effort.max_unexplained * stack.total_squares
        errors = (stack.y - minimum.evaluation.function.values) * np.sqrt(stack.weights)
        for inputs in _equation_at(stack, stack.places).inputs:
            order = np.argsort(np.where(stack.present, inputs, np.inf), axis=1, kind="stable")
            ordered = np.take_along_axis(errors, order, axis=1)
            correlation = np.einsum("mr,mr->m", ordered[:, 1:], ordered[:, :-1]) / minimum.values
            is_sure &= ~(correlation * np.sqrt(stack.counts) > MAX_SERIAL_Z)
        return np.asarray(is_sure)


def _is_steep(minimum: StackMinimum) -> Mask:
    """Say which members have an RSS that rises steeply along every nonlinear parameter."""
    roots = minimum.roots
    is_steep = np.ones(len(roots), bool)
    for place in np.flatnonzero(minimum.stack.damped).tolist():
        along = roots[:, place] / np.linalg.norm(roots[:, place], axis=1, keepdims=True)
        move = FAR * np.einsum("mij,mj->mi", roots, along)
        is_steep &= np.minimum(minimum.rise(move), minimum.rise(-move)) > FAR**2 / 2
    return is_steep


def _are_rivals(stack: ModelStack, theta: Floats, best: Floats, least: Floats) -> Mask:
    """Say which ends, of those that a test would not reject, are minima apart from the best.

    A ridge must lie between the two. A higher end on a plateau, as where a sigmoid has become a
    step, is no minimum.
    """
    values = stack.at(theta).values
    slack = SAME**2 * noise_variances(stack, least)
    heights = [stack.at(theta + share * (best - theta)).values for share in RIDGE_PROBES]
    is_rival: Mask = np.max(heights, axis=0) > values + slack
    higher = np.flatnonzero(is_rival & (values > least + slack))
    if higher.size:
        finished = polish(stack.select(higher), theta[higher], SAME)
        is_rival[higher] = finished.is_minimum | (finished.values < (least + slack)[higher])
    return is_rival


def _equation_at(stack: ModelStack, places: Indices) -> EquationPredictor:
    equation = stack.model.frame.equation
    assert equation
    return equation.take(places)
