"""How well fitted probabilities tell two classes apart."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import mapped, summed
from regstudio.compute.products import are_ones, totals


def roc_curve(y: Floats, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the false and the true positive rate at each threshold, from the highest down."""
    _, rank = np.unique(-scores, return_inverse=True)

    def rate(is_counted: Floats) -> Floats:
        reached = np.append(0, np.cumsum(np.bincount(rank, weights * is_counted)))
        return np.asarray(reached / reached[-1])

    return rate(1 - y), rate(y)


def area_under_roc(y: Floats, scores: Floats, weights: Floats) -> float:
    """Return the chance that an event scores higher than a row that is none. A tie counts half."""

    def of_class(value: int) -> tuple[Floats, Floats]:
        members = np.flatnonzero(y == value)
        if are_ones(weights):  # to sort the scores alone is several times as fast
            return np.sort(scores[members]), weights[: len(members)]
        members = members[np.argsort(scores[members])]
        return scores[members], weights[members]

    (others, other_weights), (events, event_weights) = mapped(of_class, (0, 1))
    weight_before = np.append(0, np.cumsum(other_weights))

    def wins(rows: slice) -> Floats:
        below = weight_before[np.searchsorted(others, events[rows], "left")]
        through = weight_before[np.searchsorted(others, events[rows], "right")]
        return totals(below + through, event_weights[rows]) / 2

    return float(summed(wins, len(events)) / (weight_before[-1] * event_weights.sum()))


def confusion(y: Floats, probabilities: Floats, weights: Floats, threshold: float) -> Floats:
    """Return the weight of the rows as `[class, predicted class]`. A tie predicts the event."""
    cells = 2 * y.astype(np.intp) + (probabilities >= threshold)
    return np.asarray(np.bincount(cells, weights, 4), np.float64).reshape(2, 2)
