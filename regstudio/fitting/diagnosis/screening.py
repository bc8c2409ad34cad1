"""Picks out the members of a stack of least-squares fits that may deserve a note.

It makes the tests of `residuals.py` for all of them at once, with some room to spare. The few that
it flags are then diagnosed as any fit is, so the wording and the last word stay there.
"""

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.data.scope import counts_of
from regstudio.fitting.diagnosis.residuals import (
    MAX_CURVED_COLUMNS,
    MIN_COOK,
    MIN_CURVATURE,
    SIGNIFICANCE,
)
from regstudio.fitting.diagnosis.survey import MIN_NEW_SHARE
from regstudio.fitting.uncertainty.stacked import StackUncertainty

ROOM = 1.01
"""The factor by which each threshold is eased, so that no rounding hides a note."""
MAX_LEVERAGE = 1 - 1e-6
"""A member with a higher leverage is flagged, since its tests leave that row out."""


def may_have_notes(uncertainty: StackUncertainty, predictors: list[str]) -> Mask:
    """Say which members' residuals may curve, spread unevenly, or hold an influential row."""
    minimum = uncertainty.minimum
    stack = minimum.stack
    frame = stack.model.frame
    fitted = minimum.evaluation.function.values
    errors = uncertainty.errors
    orthonormal = uncertainty.orthonormal
    leverages = uncertainty.leverages
    deleted = errors**2 / (1 - leverages)  # what leaving a row out would take off the RSS
    half_df = (uncertainty.residual_df - 1) / 2

    def is_significant(gains: Floats, tests: Indices) -> Mask:
        left = 1 - np.minimum(gains / minimum.values, 1)
        return np.asarray(tests * special.betainc(half_df, 0.5, left) < ROOM * SIGNIFICANCE)

    rows = frame.rows[stack.places]
    names = predictors[:MAX_CURVED_COLUMNS]
    columns = [*(counts_of(frame.table.by_name[name])[rows] for name in names), fitted]
    bends = np.array([_bend(column, orthonormal, errors, stack.weights) for column in columns])
    is_curved = ROOM * bends.max(axis=0) > MIN_CURVATURE * minimum.values
    is_curved &= is_significant(bends.max(axis=0), np.maximum(np.count_nonzero(bends, axis=0), 1))

    distances = deleted * leverages / (1 - leverages) / orthonormal.shape[1]
    has_outlier = ROOM * distances.max(axis=1) > MIN_COOK * uncertainty.variances
    has_outlier &= is_significant(deleted.max(axis=1), stack.counts)

    statistics = stack.counts * _correlation(np.sqrt(deleted), fitted, stack.present) ** 2
    is_uneven = special.chdtrc(1, statistics) < ROOM * SIGNIFICANCE
    return np.asarray(is_curved | has_outlier | is_uneven | (leverages.max(axis=1) > MAX_LEVERAGE))


def _bend(column: Floats, orthonormal: Floats, errors: Floats, weights: Floats) -> Floats:
    """Return what the square of a column, as one more term, would take off each RSS."""
    centered = _centered(column, weights > 0)
    square = (centered / np.abs(centered).max(axis=1, keepdims=True)) ** 2 * np.sqrt(weights)
    size = np.einsum("mr,mr->m", square, square)
    new = size - (np.einsum("mir,mr->mi", orthonormal, square) ** 2).sum(axis=1)
    gains = np.einsum("mr,mr->m", square, errors) ** 2 / new
    return np.where(new > MIN_NEW_SHARE * size, gains, 0.0)


def _correlation(one: Floats, other: Floats, present: Floats) -> Floats:
    one = _centered(one, present)
    other = _centered(other, present)
    sizes = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    return np.asarray(np.einsum("mr,mr->m", one, other) / sizes)


def _centered(values: Floats, present: Floats | Mask) -> Floats:
    """Return each member's values less their mean, with 0 for the padding."""
    mean = (values * present).sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True)
    return np.asarray((values - mean) * present)
