"""Keeps the groups of a typed equation on one branch, where each group's curve has a twin.

The search for a start nearly always does that, by convention. But a run from the user's start can
cross over, and a convention that numbers two peaks by their widths can differ between groups.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.feedback.notes import Note
from regstudio.fitting.diagnosis.twins import FittedCurves, notes_on_twins, symmetries_of
from regstudio.fitting.group_result import GroupResult
from regstudio.fitting.groups.separate import places_by_group
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.starts.twins import rows_to_compare, twins_of, with_plainest_signs
from regstudio.models.grouped import Sharing
from regstudio.optimizers.loop import Status

MAX_ROUNDS = 5


def estimates_of_converged(groups: Sequence[GroupResult]) -> dict[int, Floats]:
    """Return the θ of each group that converged, by its code."""
    return {
        code: group.summary.parameters.numbers[:, 0]
        for code, group in enumerate(groups)
        if group.summary and group.status is Status.CONVERGED
    }


def on_one_branch(
    frame: ModelFrame, members: list[Indices], theta: Floats, parameters: ParameterSet
) -> Floats:
    """Return each group's θ, or its twin where that is on the branch that most groups are on."""
    equation = frame.equation
    assert equation
    theta = with_plainest_signs(equation, members, theta, parameters)
    places = rows_to_compare(members)
    for _ in range(MAX_ROUNDS):  # one swap of three terms can undo another
        before = theta.copy()
        for symmetry in symmetries_of(frame):
            strays = np.flatnonzero(symmetry.strays(theta))
            if strays.size:
                twins, exists = twins_of(
                    symmetry, equation, places[strays], theta[strays], parameters
                )
                theta[strays[exists]] = twins[exists]
        if np.array_equal(theta, before):
            break
    return theta


def kept_on_branches(frame: ModelFrame, theta: Floats, otherwise: Floats) -> Floats:
    """Return each group's θ, unless it is on another branch than its θ in `otherwise`."""
    has_crossed = np.zeros(len(theta), bool)
    for symmetry in symmetries_of(frame):
        has_crossed |= (symmetry.sides(theta) * symmetry.sides(otherwise) < 0).all(axis=1)
    return np.where(has_crossed[:, None], otherwise, theta)


def twin_notes_of_groups(
    frame: ModelFrame, spec: FitSpec, groups: Sequence[GroupResult]
) -> Iterator[Note]:
    """Yield one note on the twins of groups that were fitted apart. Its remedy moves them all."""
    if not (symmetries_of(frame) and (estimates := estimates_of_converged(groups))):
        return
    first = next(group for group in groups if group.summary).fit
    assert first.frame.within
    by = first.frame.within.groups
    members = places_by_group(frame, by)
    parameters = first.parameters.among(first.parameters.is_coefficient)
    yield from notes_on_twins(
        FittedCurves(
            frame,
            [members[code] for code in estimates],
            first.model.coefficients_in(np.array(list(estimates.values()))),
            parameters,
            spec,
            [groups[code].level for code in estimates],
            Sharing(by, tuple(parameters.names)),
        )
    )
