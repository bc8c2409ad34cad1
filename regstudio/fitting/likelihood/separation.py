"""Finds separation by linear programming (Albert and Anderson, 1984; Konis, 2007).

A row is at an end if its y is a mean that the link reaches only in the limit: 0 or 1 for the logit,
0 for the logarithm. No optimum exists if some direction moves rows toward their ends, and no row
anywhere else.
"""

import numpy as np

from regstudio.data.table import Floats, Mask
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed, named_rows
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.sample import Sample
from regstudio.models.terms import Term

TIE, MARGIN = 1e-9, 1e-7
"""In standard deviations of the columns: what counts as no move, and what as a real one."""
ROWS_A_ROUND = 200
MOST_TERMS_TRIED = 40


def separation_note(
    sample: Sample, x: Floats, constraints: Constraints, progress: Progress
) -> Note | None:
    """`x` is standardized, in such a way that a bounded parameter keeps a column to itself."""
    low, high = sample.link.span
    sides = (sample.y == high) * 1.0 - (sample.y == low)
    if not sample.family.variance or not sides.any():
        return None
    ends = np.array([constraints.lower, constraints.upper]).T[: x.shape[1]]
    program = _Program(x, sides, np.where(np.isfinite(ends), 0, [-1.0, 1.0]), progress)
    perfect = program.perfect_rows()
    if not perfect.any():
        return None
    subject = _culprits(sample, program)
    rows = named_rows(sample.rows[perfect], int(perfect.sum()))
    extent = "every row (complete" if perfect.all() else f"{rows} (quasi-complete"
    return Note(
        "separation",
        f"{subject} {sample.response.label} without error in {extent} separation). A steeper fit "
        "is always better, so no estimate exists, and the numbers shown are only where the run "
        "stopped. Remove the term, merge rare levels, bound its coefficient, or add data.",
    )


def _culprits(sample: Sample, program: "_Program") -> str:
    """The terms that suffice alone, or else a set of which none can be spared."""
    design, terms = sample.matrix.design, list(sample.formula.terms)

    def separates(chosen: list[Term]) -> bool:
        allowed = np.array([column.term in (*chosen, ()) for column in design.columns])
        return bool(program.moved_rows(np.ones(len(sample), bool), allowed).any())

    needed = [term for term in terms[:MOST_TERMS_TRIED] if separates([term])]
    verb = "each predict"
    if not needed:
        needed, verb = terms, "together predict"
        for term in terms[:MOST_TERMS_TRIED]:
            rest = [other for other in needed if other != term]
            needed = rest if separates(rest) else needed
    names = [*map(design.term_label, needed)] or ["The intercept"]
    return f"{listed(names)} {verb if names[1:] else 'predicts'}"


class _Program:
    def __init__(self, x: Floats, sides: Floats, bounds: Floats, progress: Progress) -> None:
        self._x, self._sides, self._bounds, self._progress = x, sides, bounds, progress

    def perfect_rows(self) -> Mask:
        """One direction need not move every row that can be, so the rest are tried again."""
        rest, every = np.ones(len(self._x), bool), np.ones(self._x.shape[1], bool)
        while rest.any() and (moved := self.moved_rows(rest, every)).any():
            rest &= ~moved
        return ~rest

    def moved_rows(self, rows: Mask, columns: Mask) -> Mask:
        """The program starts with no row's constraint, and takes on those that its answer breaks.
        A few hundred settle it, however many rows there are."""
        from scipy.optimize import linprog  # it takes 0.2 s to import

        x, sides = self._x, self._sides
        aim, bounds = (sides * rows) @ x, self._bounds * columns[:, None]
        limits, direction = np.empty((0, x.shape[1])), np.where(aim > 0, bounds[:, 1], bounds[:, 0])
        taken = ~rows
        while True:
            self._progress.report("Checking for separation")
            moves = x @ direction
            faults = np.where(taken, 0, np.where(sides == 0, np.abs(moves), -sides * moves))
            worst = np.flatnonzero(faults > TIE)
            if not worst.size:
                return np.asarray(rows & (sides * moves > MARGIN))
            worst = worst[np.argsort(-faults[worst])[:ROWS_A_ROUND]]
            taken[worst] = True
            signs, pinned = np.where(sides[worst] == 0, 1, sides[worst]), worst[sides[worst] == 0]
            limits = np.vstack([limits, -signs[:, None] * x[worst], x[pinned]])
            answer = linprog(
                -aim,
                limits,
                np.zeros(len(limits)),
                bounds=bounds.tolist(),
                options={"primal_feasibility_tolerance": 1e-10},
            )
            direction = np.zeros(len(aim)) if answer.x is None else answer.x
