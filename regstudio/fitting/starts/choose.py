"""Chooses the start of any model."""

from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import short
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.starts.candidates import CandidateSources
from regstudio.fitting.starts.finalists import best_of
from regstudio.fitting.starts.set_back import set_back


class Start(NamedTuple):
    """The θ at which a run begins, and what the search for it found to say."""

    theta: Floats
    notes: tuple[Note, ...] = ()


def choose_start(objective: Objective, progress: Progress) -> Start:
    """Fill in the starts that the user left to us. Those that were given are held meanwhile."""
    parameters = objective.parameters
    if parameters.has_start.all():
        return Start(parameters.start)
    held = objective.under(parameters.fixing(parameters.has_start, parameters.start))
    sources = CandidateSources(held, objective.checks.factorization, progress)
    candidates = sources.candidates()
    if candidates.is_final:
        return Start(candidates.thetas[0])

    best, rivals = best_of(sources.pilot, candidates, progress)
    if parameters.has_start[parameters.free].any():
        return Start(best)
    notes = tuple(rival_note(parameters, best, rival) for rival in rivals[:1])
    if objective.model.is_watched:
        return Start(set_back(objective.starting_at(best)), notes)
    return Start(best, notes)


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
