"""Finds the minima of many groups at once, in stacks.

A group is finished here only where the evidence says that it would reach that minimum by itself.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.diagnosis.constraints import has_derived_out_of_range
from regstudio.fitting.estimation import fit_model
from regstudio.fitting.groups.stack_report import MemberReport, has_plain_report, reports_of
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.data_term import data_term_of
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.objective.stack import ModelStack, by_length, can_stack
from regstudio.fitting.objective.stack_minimum import minimum_of
from regstudio.fitting.starts.likeness import alike
from regstudio.fitting.starts.stack_search import StackSearch, StackSolutions
from regstudio.fitting.starts.thinning import SEARCH_ROWS, thinned

MIN_GROUPS = 4
"""Fewer groups than this are as quickly fitted one at a time."""
TOLERANCE = 1e-10
"""How near its minimum each group is brought, in standard errors."""

_Solver = Callable[[ModelStack], Iterator[StackSolutions]]


class GroupSolution(NamedTuple):
    """One group's minimum, with its report if the stack could make that too."""

    theta: Floats
    report: MemberReport | None
    is_flat: bool = False
    """Whether the group is only noise, so that θ is the best that was found and no minimum."""


def solutions_of(
    model: Model, members: Sequence[Indices], progress: Progress, with_reports: bool
) -> Iterator[tuple[int, GroupSolution]]:
    """Yield the number and the solution of each set of the model's rows that a stack finishes."""
    least_rows = model.parameters.free.sum() + 2
    counts = {len(rows) for rows in members}
    suitable = {count for count in counts if count >= least_rows and can_stack(model, count)}
    numbers = [number for number, rows in enumerate(members) if len(rows) in suitable]
    if len(numbers) < MIN_GROUPS or not model.is_automatic:
        return
    classes = [np.arange(len(numbers))]
    if model.frame.equation:
        classes = alike(model.frame, [members[number] for number in numbers])

    done = 0
    for similar in (np.array(numbers)[places] for places in classes if len(places) >= MIN_GROUPS):
        sets = [members[number] for number in similar.tolist()]
        solve = _solver_for(model.take(np.concatenate(sets)), progress.nested())
        if solve is None:
            continue
        for part in by_length(model, sets):
            progress.report(f"Group {done + 1:,} of {len(members):,}", done / len(members))
            done += len(part)
            for found in solve(ModelStack.of(model, [sets[place] for place in part.tolist()])):
                yield from _solutions(_from_given_starts(found), similar[part], with_reports)


def _solutions(
    found: StackSolutions, numbers: Indices, with_reports: bool
) -> Iterator[tuple[int, GroupSolution]]:
    reports = {}
    if with_reports:
        needs_note = has_derived_out_of_range(found.minimum.stack.model, found.minimum.theta)
        reports = reports_of(found.minimum, found.is_trusted & ~needs_note)
    own = numbers[found.members].tolist()
    for place in np.flatnonzero(found.is_trusted).tolist():
        yield own[place], GroupSolution(found.minimum.theta[place], reports.get(place))
    for place in np.flatnonzero(found.is_flat & ~found.is_trusted).tolist():
        yield own[place], GroupSolution(found.minimum.theta[place], None, is_flat=True)


def _solver_for(model: Model, progress: Progress) -> _Solver | None:
    """Return the way to minimize stacks of rows like this model's, if there is one."""
    if model.has_closed_form:  # the minimum is quickly found, so only the report is worth having
        start = np.zeros(len(model.parameters))
        return partial(_from_one_start, start) if has_plain_report(model) else None
    if model.frame.equation and model.is_plain_least_squares and model.has_likelihood:
        search = StackSearch(model, progress)
        return partial(search.minima, tolerance=TOLERANCE) if search.applies else None
    if model.by_squares or not _has_one_start(model):
        return None

    try:
        pooled = thinned(Objective(model), SEARCH_ROWS, np.random.default_rng(model.spec.seed))
        typical = fit_model(pooled.model, progress).best_theta
    except InputError:
        return None
    if not model.frame.equation:
        return partial(_from_one_start, typical)
    search = StackSearch(_linked(model), progress)
    return partial(_from_least_squares, search, typical) if search.applies else None


def _linked(model: Model) -> Model:
    """Return the least squares of the model's right side on link(y)."""
    return model.as_least_squares(model.linked(model.frame.y), model.parameters)


def _has_one_start(model: Model) -> bool:
    """Say whether the likelihood has no more maxima than its right side gives it.

    A family that expects more offers several starts. So does one with noise under an unusual link.
    """
    family = model.family
    data = model.frame.take(np.arange(min(len(model.frame), SEARCH_ROWS))).data
    if distribution := family.distribution:
        return len(distribution.starts(data, model.parameters.start, np.random.default_rng(0))) == 1
    if not family.has_mean:
        return False
    if family.noise and model.frame.has_terms and model.link.name != family.usual_link:
        return False
    return len(family.guess_noise(data, np.full(len(data.x), data.mean()))) == 1


def _from_one_start(start: Floats, stack: ModelStack) -> Iterator[StackSolutions]:
    minimum = minimum_of(stack, start, TOLERANCE)
    yield StackSolutions(np.arange(len(stack)), minimum, minimum.is_plain)


def _from_least_squares(
    search: StackSearch, typical: Floats, stack: ModelStack
) -> Iterator[StackSolutions]:
    """Start each likelihood from the least squares of link(y), and again from the typical θ."""
    is_coefficient = stack.model.parameters.is_coefficient
    linked = _linked(stack.model.take(stack.places.ravel()))
    places = np.arange(stack.places.size).reshape(stack.places.shape)
    squares = ModelStack(linked, data_term_of(linked), places, stack.present)
    for members, least, is_trusted, _ in search.minima(squares, 1e-2):
        some = stack.select(members)
        minimum = minimum_of(some, np.where(is_coefficient, least.theta, typical), TOLERANCE)
        other = minimum_of(some, typical, 1e-2)
        is_agreed = np.abs(other.values - minimum.values) < 1e-3
        yield StackSolutions(members, minimum, is_trusted & minimum.is_plain & is_agreed)


def _from_given_starts(found: StackSolutions) -> StackSolutions:
    """Minimize again from the user's starts, if there are any, since they choose among twins.

    A group that they lead anywhere worse is left to a run of its own, which shows how.
    """
    least = found.minimum
    parameters = least.stack.model.parameters
    if not (parameters.has_start[parameters.free].any() and found.is_trusted.any()):
        return found
    starts = np.where(parameters.has_start, parameters.start, least.theta)
    minimum = minimum_of(least.stack, starts, TOLERANCE)
    is_as_good = minimum.values <= least.values + 1e-9 * np.abs(least.values)
    return StackSolutions(
        found.members, minimum, found.is_trusted & minimum.is_minimum & is_as_good
    )
