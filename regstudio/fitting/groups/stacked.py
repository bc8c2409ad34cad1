"""Finds the least squares of many groups at once, in stacks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.feedback.progress import Progress
from regstudio.fitting.groups.stack_report import Report, has_plain_report, reports_of
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.stack import ModelStack, by_length, can_stack
from regstudio.fitting.objective.stack_minimum import minimum_of
from regstudio.fitting.starts.stack_search import Found, StackSearch

MIN_GROUPS = 4
"""Fewer groups than this are as quickly fitted one at a time."""
TOLERANCE = 1e-10
"""How near its minimum each group is brought, in standard errors."""


class Solution(NamedTuple):
    """One group's minimum, with its report if the stack could make that too."""

    theta: Floats
    report: Report | None


def solutions_of(
    model: Model, members: Sequence[Indices], progress: Progress
) -> Iterator[tuple[int, Solution]]:
    """Yield the number and the solution of each set of the model's rows that a stack finishes."""
    least_rows = model.parameters.free.sum() + 2
    numbers = [n for n, rows in enumerate(members) if len(rows) >= least_rows]
    numbers = [n for n in numbers if can_stack(model, len(members[n]))] if _suits(model) else []
    if len(numbers) < MIN_GROUPS:
        return
    search = None if model.frame.has_terms else StackSearch(model, progress.nested())
    if search and not search.applies:
        return

    done = 0
    for part in by_length(model, [members[number] for number in numbers]):
        progress.report(f"Group {done + 1:,} of {len(members):,}", done / len(members))
        done += len(part)
        stack = ModelStack.of(model, [members[numbers[place]] for place in part.tolist()])
        for found in _minima(stack, search):
            reports = reports_of(found.minimum, found.is_trusted)
            for place in np.flatnonzero(found.is_trusted).tolist():
                number = numbers[part[found.members[place]]]
                yield number, Solution(found.minimum.theta[place], reports.get(place))


def _suits(model: Model) -> bool:
    """Say whether the request leaves the way to its least squares to us."""
    weighting = model.frame.weighting
    if model.is_watched or model.spec.max_steps or (weighting and weighting.follows_the_fit):
        return False
    if model.frame.has_terms:  # their minimum is quickly found, so only the report is worth having
        return model.has_closed_form and has_plain_report(model)
    return model.is_plain_least_squares and model.family.reduces_to_squares


def _minima(stack: ModelStack, search: StackSearch | None) -> Iterator[Found]:
    """Yield the members' minima, and whether each is the one that a fit by itself would find."""
    parameters = stack.model.parameters
    if search is None:
        minimum = minimum_of(stack, np.zeros(len(parameters)), TOLERANCE)
        yield Found(np.arange(len(stack)), minimum, minimum.is_plain)
        return
    for members, least, is_trusted in search.minima(stack, TOLERANCE):
        if not parameters.has_start[parameters.free].any():
            yield Found(members, least, is_trusted)
            continue
        # The user's start chooses among twins. If it leads anywhere worse, its own run shows how.
        starts = np.where(parameters.has_start, parameters.start, least.theta)
        minimum = minimum_of(least.stack, starts, TOLERANCE)
        is_as_good = minimum.is_minimum & (minimum.values <= least.values * (1 + 1e-9))
        yield Found(members, minimum, is_trusted & is_as_good)
