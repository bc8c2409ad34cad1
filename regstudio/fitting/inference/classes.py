"""How well fitted probabilities tell two classes apart."""

import numpy as np

from regstudio.data.table import Floats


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
