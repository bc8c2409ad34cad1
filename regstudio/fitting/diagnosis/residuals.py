"""What the residuals say against the model.

A note needs both strong evidence and an effect large enough to matter, so that well-behaved
data seldom gets one however many rows it has. Faults can pass for each other, so of those that
the tests find, this module reports the ones that account for the residuals best.
"""

from collections.abc import Iterator

import numpy as np

from regstudio.compute.passes import EVERY_ROW
from regstudio.feedback.notes import Note
from regstudio.fitting.diagnosis import serial, spread
from regstudio.fitting.diagnosis.curvature import bends_in, curvature_note
from regstudio.fitting.diagnosis.outliers import (
    Outliers,
    outlier_note,
    outliers_of,
    outliers_of_stack,
)
from regstudio.fitting.diagnosis.sample import Residuals, consecutive, spread_out
from regstudio.fitting.fit import Fit
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.stack_minimum import StackMinimum

NEARLY_ALL = 0.8
"""What a bend of more than this share leaves is likely more of the same shape, and not noise."""
MISTYPED = 5
"""A response of this many times any other is likelier a mistake than a large count."""


def residual_notes(fit: Fit) -> Iterator[Note]:
    """Yield the notes on a bend, outliers, the spread and serial correlation."""
    by_squares = fit.family.reduces_to_squares
    if not (by_squares or (fit.family.has_mean and fit.model.by_likelihood)):
        return
    if fit.family.is_censored and fit.frame.has_frequencies:  # one draw cannot stand for many
        return
    if not fit.converged or fit.linearization.is_perfect or fit.residual_df < 2:
        return
    sample = Residuals.of(fit, spread_out(fit))
    rows = consecutive(fit)
    is_needed = rows != EVERY_ROW and _has_an_order(fit.frame)
    neighbors = Residuals.of(fit, rows) if is_needed else sample
    outliers = outliers_of(fit, sample)
    yield from _best_notes(fit.model, sample, neighbors, outliers)
    if by_squares:
        yield from spread.sigma_notes(fit.model, fit.least_rss, fit.residual_df)


def stack_residual_notes(minimum: StackMinimum, residuals: Residuals) -> dict[int, list[Note]]:
    """Return the notes of each member of a stack that any of the tests finds fault with."""
    stack = minimum.stack
    outliers = outliers_of_stack(minimum, residuals)
    is_flagged = bends_in(residuals).is_found
    if _has_an_order(residuals.frame):
        is_flagged |= serial.in_row_order(residuals) + serial.along_the_predictor(residuals) > 0
        is_flagged |= serial.within_levels(residuals) > 0
    if outliers:
        is_flagged |= outliers.counts > 0
    if _has_even_errors(stack.model):
        is_flagged |= spread.may_be_uneven(residuals)
    if residuals.frame.known_sigmas:
        is_flagged |= spread.exceeds_its_sigmas(residuals.rss, residuals.df)

    notes = {}
    for member in np.flatnonzero(is_flagged).tolist():
        model = stack.model_of(member)
        own = residuals.of_member(member)
        notes[member] = [
            *_best_notes(model, own, own, outliers.of_member(member) if outliers else None),
            *spread.sigma_notes(model, float(own.rss[0]), float(own.df[0])),
        ]
    return notes


def _best_notes(
    model: Model, sample: Residuals, neighbors: Residuals, outliers: Outliers | None
) -> Iterator[Note]:
    """Yield the notes that best account for one fit's residuals."""
    frame = model.frame
    bends = bends_in(sample)
    bent = float(bends.shares[0]) if bends.is_found[0] else 0.0
    if outliers and outliers.counts[0] and outliers.shares[0] > bent:
        if model.by_squares and _may_be_large_counts(frame, outliers):
            yield from spread.count_notes(frame)
        yield outlier_note(model, outliers)
        return
    if bent < NEARLY_ALL and _has_an_order(frame):
        yield from _serial_notes(frame, sample, neighbors, bent)
    if bent:
        yield curvature_note(sample, bends)
    elif _has_even_errors(model):
        yield from spread.uneven_spread_notes(model, sample)


def _has_even_errors(model: Model) -> bool:
    """Say whether the residuals would be Gaussian and of one size, were the model right."""
    if model.by_squares or model.family.is_gaussian:
        return True
    return not (model.family.has_residuals or model.frame.has_frequencies)


def _has_an_order(frame: ModelFrame) -> bool:
    """Say whether neighboring rows can be compared. Classes and frequencies often come sorted."""
    return not (frame.classes or frame.has_frequencies or frame.is_summarized)


def _may_be_large_counts(frame: ModelFrame, outliers: Outliers) -> bool:
    """Say whether the outliers are large responses, but no larger than counts might be."""
    places = outliers.places[: outliers.counts[0], 0]
    largest = frame.y[places].max()
    return bool(frame.y_mean < largest <= MISTYPED * max(np.delete(frame.y, places).max(), 1))


def _serial_notes(
    frame: ModelFrame, sample: Residuals, neighbors: Residuals, bent: float
) -> Iterator[Note]:
    """Test the rows along their predictor, and then in the table's order."""
    columns = sample.predictors
    if correlation := float(serial.along_the_predictor(sample, bent)[0]):
        (name,) = columns
        yield serial.serial_note(correlation, f"Along {name}")
    elif correlation := float(serial.in_row_order(neighbors, bent)[0]):
        follows_a_predictor = any(serial.is_sorted(values[0]) for values in columns.values())
        if follows_a_predictor or not serial.is_sorted(frame.y):
            yield serial.serial_note(correlation, "In the table's order")
    elif correlation := float(serial.within_levels(neighbors, bent)[0]):
        yield serial.serial_note(correlation, f"Along {next(iter(columns))}, level by level")
