"""Whether the residuals bend: the test of a predictor's square, or the fit's, as a term."""

from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.feedback.notes import Note, Remedy
from regstudio.fitting.diagnosis.sample import SIGNIFICANCE, Residuals, dots, p_value_of
from regstudio.models.editing import with_higher_degree

MIN_SHARE = 0.02
"""The smallest share of the RSS that a bend must explain to get a note."""
MIN_NEW_SHARE = 1e-8
"""A square that adds less than this share of itself to the model is already in it."""
NEARLY_AS_GOOD = 0.8
"""A predictor is named in place of the fit if its square explains this share as much."""


class Bends(NamedTuple):
    """Each member's strongest bend."""

    is_found: Mask
    shares: Floats
    """The share of the RSS that the square would remove."""
    columns: Indices
    """Which of the predictors it is along. One past the last stands for the fit (Tukey's test)."""


def bends_in(residuals: Residuals) -> Bends:
    """Try each square as one more term. The p-value is corrected for the number tried."""
    columns = residuals.centered(np.array([*residuals.predictors.values(), residuals.fitted]))
    squares = (columns / np.abs(columns).max(axis=2, keepdims=True)) ** 2 * residuals.scales
    sizes = dots(squares, squares)
    along = np.matvec(residuals.orthonormal, squares)
    new = sizes - dots(along, along)
    gains = np.where(new > MIN_NEW_SHARE * sizes, dots(squares, residuals.errors) ** 2 / new, 0.0)
    tried = (gains != 0).sum(axis=0)

    preference = gains.copy()
    preference[-1] *= NEARLY_AS_GOOD
    best = preference.argmax(axis=0)
    shares = gains[best, np.arange(len(best))] / residuals.rss
    is_found = (shares >= MIN_SHARE) & (tried * p_value_of(shares, residuals.df) < SIGNIFICANCE)
    return Bends(is_found & bool(residuals.predictors), shares, best)


def curvature_note(residuals: Residuals, bends: Bends) -> Note:
    """Describe the bend of one fit."""
    name = [*residuals.predictors, None][bends.columns[0]]
    formula = None
    if name and residuals.frame.has_terms and not residuals.frame.joint:
        formula = with_higher_degree(residuals.frame.matrix.design.formula, name)
    advice = "another curve"
    if residuals.frame.has_terms:
        advice = "a higher power, a transform or an interaction"
    return Note(
        "curvature",
        f"The residuals curve along {name or 'the fitted values'}: a bend would explain "
        f"{bends.shares[0]:.0%} of what is left. Try {advice}.",
        Remedy(f"Add a power of {name}", {"model": str(formula)}) if formula else None,
    )
