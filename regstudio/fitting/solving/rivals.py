"""Separation where each class has a score.

Each row is compared with each of its rivals, which are the classes that it is not of. A comparison
gains if the row's own score rises against the rival's. So it is like a row of a binary response
that is always the event, and the same search finds the comparisons that can all be won.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import EVERY_ROW, Places, lazy
from regstudio.feedback.wording import listed, named_rows
from regstudio.fitting.model.frame import ModelFrame


class Comparisons:
    """Every row against its first rival, then every row against its second, and so on."""

    def __init__(self, frame: ModelFrame) -> None:
        self._frame = frame
        self._classes = frame.classes or ()
        self._scored = slice(-len(frame.scored_classes), None)
        self.length = len(frame) * (len(self._classes) - 1)

    def floats(self, chosen: Places) -> Floats:
        """Return how the gain of some comparisons follows θ, as `[parameter, comparison]`."""
        places, own, rival = self._parts(chosen)
        scored = np.arange(len(self._classes))[self._scored, None]
        signs = (own == scored).astype(float) - (rival == scored)
        columns = self._frame.matrix.take(places).floats(EVERY_ROW)
        return np.asarray(signs[:, None, :] * columns).reshape(-1, len(places))

    def moves(self, change: Floats) -> Floats:
        """Return how much each comparison gains by a change of θ."""
        places, own, rival = self._every
        scores = np.zeros((len(self._classes), len(self._frame)))
        scores[self._scored] = change.reshape(-1, len(self._columns)) @ self._columns
        return np.asarray(scores[own, places] - scores[rival, places])

    def total(self, weights: Floats, basis: Floats) -> Floats:
        """Return the gradient of a weighted sum of the gains, along each column of a basis."""
        places, own, rival = self._every
        by_class = np.zeros((len(self._classes), len(self._frame)))
        by_class[rival, places] = -weights
        by_class[own[: len(self._frame)], places[: len(self._frame)]] = -by_class.sum(axis=0)
        return np.asarray((by_class[self._scored] @ self._columns.T).ravel() @ basis)

    def sides(self, rows: slice) -> Floats:
        """Return 1 for each comparison, since every one should rise."""
        return np.ones(len(range(self.length)[rows]))

    def finding(self, is_won: Mask, subject: str, is_plural: bool) -> str:
        """Say which classes some terms, the `subject`, separate in the comparisons that are won."""
        places, own, rival = self._every
        count = len(self._classes)
        label = self._frame.response.label
        is_present = np.bincount(own, minlength=count) > 0
        if not is_present.all():
            absent = listed([self._classes[code] for code in np.flatnonzero(~is_present)], "or")
            return f"No row has {absent} for {label}"

        lost = np.zeros((count, count), bool)
        lost[own[~is_won], rival[~is_won]] = True
        is_apart = ~(lost | lost.T)
        verb = "separate" if is_plural else "separates"
        if is_apart.all():
            return f"{subject} {verb} every class of {label} without error (complete separation)"
        if pairs := list(self._separated(is_apart)):
            return (
                f"{subject} {verb} {listed(pairs)} without error "
                f"(quasi-complete separation of {label})"
            )
        ruled_out = listed([self._classes[code] for code in np.unique(rival[is_won])], "or")
        rows = self._frame.rows[np.unique(places[is_won])]
        return (
            f"{subject} {'rule' if is_plural else 'rules'} out {ruled_out} without error in "
            f"{named_rows(rows, len(rows))} (quasi-complete separation of {label})"
        )

    def _separated(self, is_apart: Mask) -> Iterator[str]:
        """Name the classes that are apart from all others, and then any other pairs that are."""
        is_alone = is_apart.all(axis=1)
        if is_alone.any():
            alone = listed([self._classes[code] for code in np.flatnonzero(is_alone)])
            yield f"{alone} from the other classes"
        for one, other in combinations(np.flatnonzero(~is_alone).tolist(), 2):
            if is_apart[one, other]:
                yield f"{self._classes[one]} from {self._classes[other]}"

    @lazy
    def _columns(self) -> Floats:
        return self._frame.matrix.floats(EVERY_ROW)

    @lazy
    def _every(self) -> tuple[Indices, Indices, Indices]:
        return self._parts(EVERY_ROW)

    def _parts(self, chosen: Places) -> tuple[Indices, Indices, Indices]:
        """Return the row of each comparison, with its own class and its rival."""
        numbers = np.arange(*chosen.indices(self.length)) if isinstance(chosen, slice) else chosen
        turn, places = np.divmod(numbers, len(self._frame))
        own = self._frame.y[places].astype(np.intp)
        return places, own, turn + (turn >= own)
