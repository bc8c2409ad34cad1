"""Whether each residual is like the one before it, in the table's order or along the predictor.

This is Durbin and Watson's test. The correlation's distribution is taken to be a beta, with the
exact mean and variance that the model's directions give it.
"""

import math

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices, any_of
from regstudio.feedback.notes import Note
from regstudio.fitting.diagnosis.sample import SIGNIFICANCE, Residuals, dots

MIN_CORRELATION = 0.15
"""The least correlation that gets a note. It takes a 95% interval's coverage down to 91%."""
MAX_UNSORTED = 0.05
"""The share of the steps that may go the other way in a column that counts as sorted."""


def in_row_order(residuals: Residuals, smooth: Floats | float = 0.0) -> Floats:
    """Return the correlation of neighboring rows' errors, or 0 where it deserves no note.

    `smooth` is the share of the RSS that a bend has already accounted for.
    """
    return _correlations(residuals, residuals.errors, residuals.orthonormal, smooth)


def along_the_predictor(residuals: Residuals, smooth: Floats | float = 0.0) -> Floats:
    """Return `in_row_order` for the rows sorted by the predictor, if there is only one."""
    if len(residuals.predictors) != 1:
        return np.zeros(len(residuals.errors))
    (values,) = residuals.predictors.values()
    values = np.where(residuals.present, values, np.inf)
    if not any_of(values[:, 1:] < values[:, :-1]):
        return in_row_order(residuals, smooth)
    return _in_order(residuals, np.argsort(values, axis=1, kind="stable"), smooth)


def within_levels(residuals: Residuals, smooth: Floats | float = 0.0) -> Floats:
    """Return `along_the_predictor`, with the rows of each level or group kept together.

    A table with every subject's value at one time, and then at the next, interleaves its series.
    """
    frame = residuals.frame
    if len(residuals.predictors) != 1:
        return np.zeros(len(residuals.errors))
    categories = [name for name in frame.statement.predictors if name not in residuals.predictors]
    levels = [frame.table.by_name[name].values[residuals.rows] for name in categories]
    if frame.sharing:
        levels.append(frame.codes_of(frame.sharing.groups)[residuals.rows])
    if not levels:
        return np.zeros(len(residuals.errors))
    order = np.lexsort([*residuals.predictors.values(), *levels, ~residuals.present])
    return _in_order(residuals, order, smooth)


def is_sorted(values: Floats) -> bool:
    """Say whether some values hardly ever fall, or hardly ever rise, as in a few sorted blocks."""
    steps = np.diff(values)
    return bool(min((steps < 0).mean(), (steps > 0).mean()) <= MAX_UNSORTED)


def _in_order(residuals: Residuals, order: Indices, smooth: Floats | float) -> Floats:
    errors = np.take_along_axis(residuals.errors, order, axis=1)
    orthonormal = np.take_along_axis(residuals.orthonormal, order[:, None], axis=2)
    return _correlations(residuals, errors, orthonormal, smooth)


def serial_note(correlation: float, order: str) -> Note:
    """Say how alike the residuals are in some order, and about what that does to the intervals."""
    correlation = min(correlation, 0.99)
    factor = math.sqrt((1 + correlation) / (1 - correlation))
    return Note(
        "serial-correlation",
        f"{order}, each residual is like the one before it (correlation {correlation:.2f}). The "
        f"standard errors assume independent rows, and may be {factor:.2g} times too small. Either "
        "the model misses a pattern, or the noise drifts, as it often does over time. If it "
        "drifts, average neighboring rows and fit the averages.",
    )


def _correlations(
    residuals: Residuals, errors: Floats, orthonormal: Floats, smooth: Floats | float
) -> Floats:
    observed = dots(errors[:, 1:], errors[:, :-1]) / residuals.rss
    observed = (observed - smooth) / (1 - smooth)
    correlations = np.zeros(len(errors))
    (suspects,) = (observed > MIN_CORRELATION).nonzero()
    if not suspects.size:
        return correlations
    observed = observed[suspects]
    orthonormal = orthonormal[suspects]

    # The correlation is eᵀAe/eᵀe, where A averages a row's two neighbors and e = (I − ZᵀZ)·noise.
    averaged = np.zeros_like(orthonormal)
    averaged[:, :, 1:] = orthonormal[:, :, :-1] / 2
    averaged[:, :, :-1] += orthonormal[:, :, 1:] / 2
    averaged *= residuals.present[suspects, None]
    within = averaged @ orthonormal.swapaxes(1, 2)
    trace = -np.einsum("mii->m", within)
    trace_of_square = (residuals.counts[suspects] - 1) / 2 - 2 * (averaged**2).sum(axis=(1, 2))
    trace_of_square += (within**2).sum(axis=(1, 2))
    df = residuals.df[suspects]
    mean = trace / df
    variance = 2 * (trace_of_square - trace * mean) / (df * (df + 2))

    size = (1 - mean**2) / variance - 1
    p_values = special.betainc(size * (1 - mean) / 2, size * (1 + mean) / 2, (1 - observed) / 2)
    correlations[suspects] = np.where(p_values < SIGNIFICANCE, observed, 0.0)
    return correlations
