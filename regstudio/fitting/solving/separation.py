"""Finds separation by linear programming (Albert and Anderson, 1984; Konis, 2007).

A row is at an end if its y is a mean that the link reaches only in the limit: 0 or 1 for the logit,
0 for the logarithm. So is a row that is censored on one side. No optimum exists if some direction
moves rows toward their ends, and no row anywhere else.
"""

from collections.abc import Callable
from copy import copy

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import EVERY_ROW, Places, blocks, filled, mapped, summed
from regstudio.compute.products import combined, condition_of, gram_of, totals
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed, named_rows
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.request.penalty import penalty_remedy
from regstudio.fitting.solving.cone import gaining_direction
from regstudio.fitting.solving.rivals import Comparisons

TIE = 1e-9
"""The largest move of a row that counts as none, in standard deviations of the columns."""
MARGIN = 1e-7
"""The smallest move of a row that counts as real, in standard deviations of the columns."""
ROWS_A_ROUND = 200
"""The number of constraints that are taken on at a time, besides two for each column."""
FIRST_ROWS = 1024
"""The size of the first subset of the rows that is checked for overlap."""
MAX_VALUES = 2_000_000
"""The largest number of values, rows times columns, in a subset that is checked for overlap."""
NEWTON_STEPS = 16
MAX_CONDITION = 1e6
MOST_TRACED = 100
"""The most parameters of several classes among which the separating terms are looked for."""


def separation_note(
    model: Model, parameters: ParameterSet, standardized: Floats, progress: Progress
) -> Note | None:
    """Return a note that names the terms and the rows that are separated, if any are.

    `standardized` is ∂θ/∂point, in which a bounded parameter keeps a column to itself.
    """
    is_censored = model.family.is_censored and model.link.suits_counts  # the link must rise
    if not (model.family.support.discrete or is_censored) or model.is_plain_least_squares:
        return None
    frame = model.frame
    own = parameters.is_coefficient
    unscale = standardized[np.ix_(own, own)]
    ends = np.column_stack([parameters.lower[own], parameters.upper[own]])
    bounds = np.where(np.isfinite(ends), 0, [-1.0, 1.0])
    is_free = np.asarray(bounds.any(axis=1))
    rows = Comparisons(frame) if frame.scored_classes else _Rows(model)
    if _surely_overlaps(rows, unscale[:, is_free], progress):
        return None
    program = _Program(rows, unscale, bounds, progress)
    perfect = program.within(is_free).perfect_rows()
    if not perfect.any():
        return None
    subject, is_plural = _separating_terms(frame, program, perfect)
    if is_censored:
        named = named_rows(frame.rows[perfect], int(perfect.sum()))
        return Note(
            "separation",
            f"{subject} {'predict' if is_plural else 'predicts'} that {frame.response.label} is "
            f"censored in {named}, as for a level with no "
            "event. A fit farther past those limits is always better, so no estimate exists, and "
            "the numbers shown are only where the run stopped. Remove the term, merge rare levels, "
            "or bound its coefficient.",
        )
    finding = rows.finding(perfect, subject, is_plural)
    return Note(
        "separation",
        f"{finding}. A steeper fit "
        "is always better, so no estimate exists, and the numbers shown are only where the run "
        "stopped. Add a penalty, remove the term, merge rare levels, bound its coefficient, or add "
        "data.",
        penalty_remedy(model.spec),
    )


class _Rows:
    """The rows of a model with one score. `Comparisons` stands in for them where it has several."""

    def __init__(self, model: Model) -> None:
        self._frame = model.frame
        self._family = model.family
        self._span = model.link.span
        self.length = len(model.frame)

    def floats(self, places: Places) -> Floats:
        """Return some rows of X, as `[column, row]`."""
        return self._frame.matrix.take(places).floats(EVERY_ROW)

    def moves(self, change: Floats) -> Floats:
        """Return how far a change of θ moves each row's score."""
        matrix = self._frame.matrix
        return filled(lambda rows: combined(change, matrix.floats(rows)), self.length, len(change))

    def total(self, weights: Floats, basis: Floats) -> Floats:
        """Return the gradient of a weighted sum of the scores, along each column of a basis."""

        def of_block(rows: slice) -> Floats:
            return totals(combined(basis.T, self._frame.matrix.floats(rows)), weights[rows])

        return np.asarray(summed(of_block, self.length, len(basis)))

    def sides(self, rows: slice) -> Floats:
        """Return 1 for a row at the link's upper end, −1 for one at its lower end, or else 0."""
        if self._family.is_censored:
            lows, highs = (limits[rows] for limits in self._frame.limits)
            least, greatest = self._family.support.ends
            return 1.0 * (highs >= greatest) - (lows <= least)
        low, high = self._span
        y = self._frame.y[rows]
        return np.select([y == high, y == low], [1.0, -1.0], 0.0)

    def finding(self, perfect: Mask, subject: str, is_plural: bool) -> str:
        """Say in which rows some terms, the `subject`, make no error."""
        rows = named_rows(self._frame.rows[perfect], int(perfect.sum()))
        extent = "every row (complete" if perfect.all() else f"{rows} (quasi-complete"
        verb = "predict" if is_plural else "predicts"
        label = self._frame.response.label
        return f"{subject} {verb} {label} without error in {extent} separation)"


def _surely_overlaps(source: _Rows | Comparisons, directions: Floats, progress: Progress) -> bool:
    """Say whether a subset of the rows proves that there is no separation.

    Rows of full rank that no direction separates prove the same of any that include them.
    """
    count = FIRST_ROWS
    while count * len(directions) <= MAX_VALUES:
        rows = slice(None, None, (source.length // count) | 1)
        x = combined(directions.T, source.floats(rows))
        sides = source.sides(rows)
        # A row at neither end may not move either way, so it enters with both signs.
        scores = np.hstack([x * np.where(sides == 0, 1, sides), -x[:, sides == 0]])
        if _can_balance(scores, progress):
            return True
        if 2 * count > source.length:
            break
        count *= 8
    return False


def _can_balance(scores: Floats, progress: Progress) -> bool:
    """Say whether positive multiples of these columns add up to 0.

    That rules out a direction that some gain from and none loses by (Stiemke's lemma). Newton's
    step for Σ exp(−margin) gives the multiples exp(−margin)·(1 − move), which do add up to 0.
    """
    if not len(scores):
        return False
    margins = np.zeros(scores.shape[1])
    for _ in range(NEWTON_STEPS):
        progress.report("Checking for separation")
        weights = np.exp(-margins)
        gram = gram_of(scores, weights)
        if condition_of(gram) > MAX_CONDITION:
            return False
        moves = combined(np.asarray(np.linalg.solve(gram, totals(scores, weights))), scores)
        if moves.max() < 0.5:
            return True
        margins += moves / max(1, -moves.min() / 2)
    return False


def _separating_terms(frame: ModelFrame, program: "_Program", perfect: Mask) -> tuple[str, bool]:
    """Return the subject of the note, such as "x and z each", and whether it is plural.

    It names the terms that suffice alone, or else a set of which none can be spared.
    """
    if frame.scored_classes and len(frame.coefficient_names) > MOST_TRACED:
        return "The terms together", True
    design = frame.matrix.design
    number_of = {term: number for number, term in enumerate(design.formula.terms)}
    # −1 is the intercept.
    owners = [number_of.get(column.term, -1) for column in frame.coefficient_columns]
    terms = list(number_of.values())

    def separates(chosen: list[int]) -> bool:
        allowed = np.isin(owners, [*chosen, -1])
        if frame.scored_classes:  # the note says which classes, and the terms must bear that out
            return bool(program.within(allowed).perfect_rows()[perfect].all())
        return bool(program.within(allowed).moved_rows(np.ones(program.length, bool)).any())

    needed = [term for term in terms if separates([term])]
    manner = "each"
    if not needed:
        needed = _none_to_spare(terms, [], separates)
        manner = "together"
    names = [design.term_label(design.formula.terms[term]) for term in needed]
    names = names or ["The intercept"]
    if len(names) == 1:
        return names[0], False
    return f"{listed(names)} {manner}", True


def _none_to_spare(
    terms: list[int], kept: list[int], separates: Callable[[list[int]], bool]
) -> list[int]:
    """Return those of `terms` that `kept` needs in order to separate, as with all of them it does.

    Halves are dropped whole where they can be, so a few among hundreds take few tries.
    """
    if separates(kept):
        return []
    if len(terms) <= 1:
        return terms
    first = terms[: len(terms) // 2]
    second = terms[len(terms) // 2 :]
    first = _none_to_spare(first, kept + second, separates)
    return first + _none_to_spare(second, kept + first, separates)


class _Program:
    """The linear program for a direction that moves rows toward their ends, and none away."""

    def __init__(
        self, source: _Rows | Comparisons, unscale: Floats, bounds: Floats, progress: Progress
    ) -> None:
        self.length = source.length
        self._source = source
        self._unscale = unscale
        self._bounds = bounds
        self._sides = filled(source.sides, source.length)
        self._progress = progress

    def within(self, columns: Mask) -> "_Program":
        """Return the program for a direction in some of the columns."""
        narrower = copy(self)
        narrower._unscale = self._unscale[:, columns]
        narrower._bounds = self._bounds[columns]
        return narrower

    def perfect_rows(self) -> Mask:
        """Return a mask of the rows that can be predicted without error.

        One direction need not move every row that can be moved, so the rest are tried again.
        """
        rest = np.ones(len(self._sides), bool)
        while self._sides.any() and rest.any():
            moved = self.moved_rows(rest)
            if not moved.any():
                break
            rest &= ~moved
        return ~rest

    def moved_rows(self, rows: Mask) -> Mask:
        """Return which of `rows` some direction moves toward their ends, if any direction does.

        The program starts with no row's constraint, and takes on those that its answer violates or
        comes nearest to violating. A few hundred are enough, however many rows there are.
        """
        if not self._bounds.any():
            return np.zeros_like(rows)
        sides = self._sides
        gradient = self._source.total(sides * rows, self._unscale)
        normals = np.empty((0, len(gradient)))
        direction = np.where(gradient > 0, self._bounds[:, 1], self._bounds[:, 0])
        taken = ~rows
        while True:
            self._progress.report("Checking for separation")
            gains = self._gains(direction)
            worst = _least_gaining(gains, taken, ROWS_A_ROUND + 2 * len(gradient))
            if not (gains[worst] < -TIE).any():
                return np.asarray(rows & (gains > MARGIN))
            taken[worst] = True
            x = self._source.floats(worst).T @ self._unscale
            is_pinned = sides[worst] == 0
            signs = np.where(is_pinned, 1, sides[worst])
            normals = np.vstack([normals, signs[:, None] * x, -x[is_pinned]])
            direction = gaining_direction(gradient, normals, self._bounds)

    def _gains(self, direction: Floats) -> Floats:
        """Return how far each row moves toward its end. One with no end loses by any move."""
        moves = self._source.moves(self._unscale @ direction)
        return np.asarray(np.where(self._sides == 0, -np.abs(moves), self._sides * moves))


def _least_gaining(gains: Floats, taken: Mask, count: int) -> Indices:
    """Return in rising order the `count` rows that gain least, of those that are no constraints."""

    def among(places: Indices) -> Indices:
        if len(places) <= count:
            return places
        return places[np.argpartition(gains[places], count)[:count]]

    def of(rows: slice) -> Indices:
        return among(np.flatnonzero(~taken[rows]) + (rows.start or 0))

    return np.sort(among(np.concatenate(mapped(of, blocks(len(gains))))))
