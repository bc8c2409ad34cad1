"""Finds separation by linear programming (Albert and Anderson, 1984; Konis, 2007).

A row is at an end if its y is a mean that the link reaches only in the limit: 0 or 1 for the logit,
0 for the logarithm. No optimum exists if some direction moves rows toward their ends, and no row
anywhere else.
"""

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import blocks, filled, mapped, summed
from regstudio.compute.products import combined, condition_of, gram_of, totals
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed, named_rows
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.models.terms import Term

TIE, MARGIN = 1e-9, 1e-7
"""In standard deviations of the columns: what counts as no move, and what as a real one."""
ROWS_A_ROUND = 200
MOST_TERMS_TRIED = 40
FIRST_ROWS, MOST_VALUES = 1024, 2_000_000
NEWTON_STEPS, MOST_CONDITION = 16, 1e6


def separation_note(
    model: Model, parameters: ParameterSet, standardized: Floats, progress: Progress
) -> Note | None:
    """Return a note that names the terms and the rows that are separated, if any are.

    `standardized` is ∂θ/∂point, in which a bounded parameter keeps a column to itself.
    """
    if not model.family.support.discrete or model.is_plain_least_squares:
        return None
    frame = model.frame
    own = parameters.is_coefficient
    unscale = standardized[np.ix_(own, own)]
    ends = np.column_stack([parameters.lower[own], parameters.upper[own]])
    bounds = np.where(np.isfinite(ends), 0, [-1.0, 1.0])
    if _surely_overlaps(model, unscale[:, bounds.any(axis=1)], progress):
        return None
    program = _Program(model, unscale, bounds, progress)
    perfect = program.perfect_rows()
    if not perfect.any():
        return None
    subject = _culprits(frame, program)
    rows = named_rows(frame.rows[perfect], int(perfect.sum()))
    extent = "every row (complete" if perfect.all() else f"{rows} (quasi-complete"
    return Note(
        "separation",
        f"{subject} {frame.response.label} without error in {extent} separation). A steeper fit "
        "is always better, so no estimate exists, and the numbers shown are only where the run "
        "stopped. Remove the term, merge rare levels, bound its coefficient, or add data.",
    )


def _sides(model: Model, rows: slice) -> Floats:
    """Return 1 for a row at the link's upper end, −1 for one at its lower end, and otherwise 0."""
    low, high = model.link.span
    y = model.frame.y[rows]
    return np.select([y == high, y == low], [1.0, -1.0], 0.0)


def _surely_overlaps(model: Model, directions: Floats, progress: Progress) -> bool:
    """Rows of full rank that no direction separates prove the same of any that include them."""
    frame = model.frame
    count = FIRST_ROWS
    while count * len(directions) <= MOST_VALUES:
        rows = slice(None, None, (len(frame) // count) | 1)
        x, sides = combined(directions.T, frame.matrix.floats(rows)), _sides(model, rows)
        if _can_balance(
            np.hstack([x * np.where(sides == 0, 1, sides), -x[:, sides == 0]]), progress
        ):
            return True
        count = count * 8 if 2 * count <= len(frame) else MOST_VALUES + 1
    return False


def _can_balance(scores: Floats, progress: Progress) -> bool:
    """Whether positive multiples of these columns add up to 0, which rules out a direction that
    some gain from and none loses by (Stiemke's lemma). Newton's step for Σ exp(−margin) gives
    the multiples exp(−margin)·(1 − move), which do add up to 0."""
    margins = np.zeros(scores.shape[1])
    for _ in range(NEWTON_STEPS * bool(len(scores))):
        progress.report("Checking for separation")
        weights = np.exp(-margins)
        if condition_of(gram := gram_of(scores, weights)) > MOST_CONDITION:
            return False
        moves = combined(np.asarray(np.linalg.solve(gram, totals(scores, weights))), scores)
        if moves.max() < 0.5:
            return True
        margins += moves / max(1, -moves.min() / 2)
    return False


def _culprits(frame: ModelFrame, program: "_Program") -> str:
    """The terms that suffice alone, or else a set of which none can be spared."""
    design, terms = frame.matrix.design, list(frame.matrix.design.formula.terms)

    def separates(chosen: list[Term]) -> bool:
        allowed = np.array([column.term in (*chosen, ()) for column in design.columns])
        return bool(program.moved_rows(np.ones(len(frame), bool), allowed).any())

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
    def __init__(self, model: Model, unscale: Floats, bounds: Floats, progress: Progress) -> None:
        self._matrix, self._unscale, self._bounds = model.frame.matrix, unscale, bounds
        self._sides = filled(lambda rows: _sides(model, rows), len(model.frame))
        self._progress = progress

    def perfect_rows(self) -> Mask:
        """One direction need not move every row that can be, so the rest are tried again."""
        rest, every = np.ones(len(self._sides), bool), np.ones(len(self._bounds), bool)
        while self._sides.any() and rest.any() and (moved := self.moved_rows(rest, every)).any():
            rest &= ~moved
        return ~rest

    def moved_rows(self, rows: Mask, columns: Mask) -> Mask:
        """The program starts with no row's constraint, and takes on those that its answer breaks.
        A few hundred settle it, however many rows there are."""
        from scipy.optimize import linprog  # it takes 0.2 s to import

        sides, aim, bounds = self._sides, self._aim(rows), self._bounds * columns[:, None]
        limits, direction = np.empty((0, len(aim))), np.where(aim > 0, bounds[:, 1], bounds[:, 0])
        taken = ~rows
        while True:
            self._progress.report("Checking for separation")
            gains = self._gains(direction)
            if not (worst := _worst(gains, taken)).size:
                return np.asarray(rows & (gains > MARGIN))
            taken[worst] = True
            x = self._matrix.take(worst).floats(slice(None)).T @ self._unscale
            signs, is_pinned = np.where(sides[worst] == 0, 1, sides[worst]), sides[worst] == 0
            limits = np.vstack([limits, -signs[:, None] * x, x[is_pinned]])
            answer = linprog(
                -aim,
                limits,
                np.zeros(len(limits)),
                bounds=bounds.tolist(),
                options={"primal_feasibility_tolerance": 1e-10},
            )
            direction = np.zeros(len(aim)) if answer.x is None else answer.x

    def _aim(self, chosen: Mask) -> Floats:
        def total(rows: slice) -> Floats:
            return totals(self._standardized(rows), self._sides[rows] * chosen[rows])

        return np.asarray(summed(total, len(chosen), len(self._bounds)))

    def _gains(self, direction: Floats) -> Floats:
        """How far each row moves toward its end. One with no end loses by any move."""

        def gains(rows: slice) -> Floats:
            moves, sides = combined(direction, self._standardized(rows)), self._sides[rows]
            return np.asarray(np.where(sides == 0, -np.abs(moves), sides * moves))

        return filled(gains, len(self._sides), len(direction))

    def _standardized(self, rows: slice) -> Floats:
        return combined(self._unscale.T, self._matrix.floats(rows))


def _worst(gains: Floats, taken: Mask) -> Indices:
    """The rows that lose the most, of those that are not yet constraints."""

    def among(places: Indices) -> Indices:
        return places[np.argsort(gains[places])[:ROWS_A_ROUND]]

    def of(rows: slice) -> Indices:
        return among(np.flatnonzero((gains[rows] < -TIE) & ~taken[rows]) + (rows.start or 0))

    return among(np.concatenate(mapped(of, blocks(len(gains)))))
