"""How well fitted probabilities tell two classes apart."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import Places, mapped
from regstudio.compute.products import are_ones

RUN_ROWS = 2**18
"""As many as can be sorted between two chances to cancel."""


def roc_curve(y: Floats, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The false and the true positive rate at each threshold, from the highest down."""
    _, rank = np.unique(-scores, return_inverse=True)
    totals = (np.append(0, np.cumsum(np.bincount(rank, weights * part))) for part in (1 - y, y))
    false, true = (total / total[-1] for total in totals)
    return false, true


def area_under(false: Floats, true: Floats) -> float:
    return float(np.trapezoid(true, false))


def confusion(y: Floats, probabilities: Floats, weights: Floats, threshold: float) -> Floats:
    """The weight of the rows by [class, predicted class]. The threshold predicts the event."""
    cells = 2 * y.astype(np.intp) + (probabilities >= threshold)
    return np.asarray(np.bincount(cells, weights, 4), np.float64).reshape(2, 2)


def concordance(y: Floats, scores: Floats, weights: Floats) -> float:
    """The area under the ROC curve, as the chance that an event outscores a non-event.

    Each class is sorted in runs. The scores are then cut into ranges, and each range is gathered
    from the runs and counted by itself.
    """

    def runs_of(first: int) -> list[_Run]:
        rows = slice(first, first + RUN_ROWS)
        own = None if are_ones(weights) else weights[rows]
        return [_Run(scores[rows], own).take(np.flatnonzero(y[rows] == c)).sorted() for c in (0, 1)]

    def pairs_in(ends: tuple[float, float]) -> tuple[float, float, float]:
        others, events = (_gathered(of_class, *ends) for of_class in zip(*runs, strict=True))
        return events.wins_over(others), others.weight, events.weight

    runs = mapped(runs_of, range(0, len(y), RUN_ROWS))
    probe = np.sort(scores[:: RUN_ROWS // 64 - 1])
    cuts = [-np.inf, *probe[64::64], np.nan]  # NaN sorts last
    wins, others, events = np.array(mapped(pairs_in, list(pairwise(cuts)))).T
    return float((wins.sum() + events @ (others.cumsum() - others)) / (others.sum() * events.sum()))


class _Run(NamedTuple):
    scores: Floats
    weights: Floats | None

    @property
    def weight(self) -> float:
        return len(self.scores) if self.weights is None else float(self.weights.sum())

    def take(self, places: Places) -> "_Run":
        return _Run(self.scores[places], None if self.weights is None else self.weights[places])

    def sorted(self) -> "_Run":
        if self.weights is None:  # which is three times as fast
            return _Run(np.sort(self.scores), None)
        return self.take(np.argsort(self.scores))

    def wins_over(self, others: "_Run") -> float:
        """A tie counts half."""
        if not len(others.scores):
            return 0.0
        first = np.searchsorted(others.scores, self.scores)
        is_tied = (others.scores.take(first, mode="clip") == self.scores).any()
        ends = first, np.searchsorted(others.scores, self.scores, "right") if is_tied else first
        if self.weights is None or others.weights is None:
            return float(ends[0].sum() + ends[1].sum()) / 2
        below = np.append(0, others.weights.cumsum())
        return float(((below[ends[0]] + below[ends[1]]) * self.weights).sum()) / 2


def _gathered(runs: tuple[_Run, ...], low: float, high: float) -> _Run:
    parts = [run.take(slice(*np.searchsorted(run.scores, [low, high]))) for run in runs]
    weights = [part.weights for part in parts if part.weights is not None]
    scores = np.concatenate([part.scores for part in parts])
    return _Run(scores, np.concatenate(weights) if weights else None).sorted()
