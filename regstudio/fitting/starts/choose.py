"""Chooses the start of any model."""

from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import short
from regstudio.feedback.errors import MendableError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.objective.thresholds import scan, steps_among
from regstudio.fitting.starts.candidates import CandidateSources
from regstudio.fitting.starts.finalists import best_of
from regstudio.fitting.starts.origin import shift_of
from regstudio.fitting.starts.set_back import set_back

MAX_STEP_ROUNDS = 10


class Start(NamedTuple):
    """The θ at which a run begins, and what the search for it found to say."""

    theta: Floats
    notes: tuple[Note, ...] = ()


class _Minima(NamedTuple):
    """The best θ that a search found, and the other minima that fit about as well."""

    best: Floats
    rivals: list[Floats]
    notes: tuple[Note, ...] = ()
    is_final: bool = False
    """Whether `best` is the start just as it is, and no minimum."""


def choose_start(objective: Objective, progress: Progress) -> Start:
    """Fill in the starts that the user left to us. Those that were given are held meanwhile."""
    parameters = objective.parameters
    if parameters.has_start.all():
        return Start(parameters.start)
    held = objective.under(parameters.fixing(parameters.has_start, parameters.start))
    factorization = objective.checks.factorization
    found = _from_a_near_origin(held, progress) or _searched(held, progress, factorization)
    if found.is_final:
        return Start(found.best, found.notes)

    best = _with_steps_placed(held, found.best)
    if parameters.has_start[parameters.free].any():
        return Start(best, found.notes)
    notes = (*found.notes, *(rival_note(parameters, best, rival) for rival in found.rivals[:1]))
    if objective.model.is_watched:
        return Start(set_back(objective.starting_at(best)), notes)
    return Start(best, notes)


def _searched(
    objective: Objective, progress: Progress, factorization: LeastSquares | None = None
) -> _Minima:
    sources = CandidateSources(objective, factorization, progress)
    candidates = sources.candidates()
    if candidates.is_final:
        return _Minima(candidates.thetas[0], [], is_final=True)
    return _Minima(*best_of(sources.pilot, candidates, progress))


def _from_a_near_origin(objective: Objective, progress: Progress) -> _Minima | None:
    """Search with X counted from its first value, if it is far from 0 and the equation allows."""
    shift = shift_of(objective)
    if shift is None:
        return None
    found = _searched(shift.objective, progress)
    best = shift.carried_back(found.best)
    if best is not None and objective.terms.edges:  # rounding can carry a row over its edge
        coordinates = objective.coordinates
        best = coordinates.theta_at(objective.confined(coordinates.point_of(best)))
    if best is not None and np.isfinite(objective.terms.values(best)):
        rivals = (shift.carried_back(rival) for rival in found.rivals)
        return found._replace(best=best, rivals=[one for one in rivals if one is not None])
    nearest = _searched(objective, progress)
    least = float(shift.objective.terms.values(found.best))
    reached = float(objective.terms.values(nearest.best))
    is_as_good = reached <= least + 1e-2 * objective.terms.data.noise_variance(least)
    if is_as_good or not (note := shift.note(found.best)):
        return nearest
    if np.isinf(reached):
        assert note.remedy
        raise MendableError(note.message, note.remedy)
    # The fit that floats do allow is shown beside the note.
    return nearest._replace(rivals=[], notes=(note,))


def _with_steps_placed(objective: Objective, theta: Floats) -> Floats:
    """Move each step to its best gap among all the rows, since no optimizer can move one."""
    parameters = objective.parameters
    terms = objective.terms
    steps = steps_among(terms, parameters, theta)
    for _ in range(MAX_STEP_ROUNDS if steps else 0):
        before = theta = objective.starting_at(theta).minimize(1e-5, 100)
        for index in steps:
            moved, values = scan(objective.model.frame, parameters, theta, index, terms.values)
            if values.size and values[0] <= terms.values(theta):
                theta = moved[0]
        if np.array_equal(theta, before):
            break
    return theta


def rival_note(parameters: ParameterSet, best: Floats, rival: Floats) -> Note:
    """Return the note that names another minimum, and offers to go there."""
    differing = np.flatnonzero(~np.isclose(rival, best, rtol=1e-3, atol=0))
    values = [f"{parameters.names[index]} = {short(rival[index], 4)}" for index in differing]
    used = parameters.in_objective
    start = dict(zip(parameters.named(used), rival[used].tolist(), strict=True))
    return Note(
        "other-minimum",
        f"Another minimum fits about equally well, at {listed(values)}. The data do not tell "
        "the two apart, and the intervals describe only this one.",
        Remedy("Go to the other minimum", {"start": start}),
    )
