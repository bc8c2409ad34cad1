"""What the residuals say against the model.

A note needs both strong evidence and an effect large enough to matter, so that well-behaved
data seldom gets one however many rows it has.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.feedback.notes import Note, Remedy
from regstudio.fitting.diagnosis.survey import BOUNDING_ROWS, InfluentialRow, Survey
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import continuous_predictors
from regstudio.models.editing import with_higher_degree

SIGNIFICANCE = 0.003
LEAST_CURVATURE = 0.02  # of the residual variance
LEAST_SPREAD_RATIO = 1.5  # of the residual SDs in the outer thirds of the fitted values
LEAST_COOK = 0.5
MOST_CURVED_COLUMNS = 20


class Explanation(NamedTuple):
    share: float
    """Of the RSS that it accounts for."""
    note: Note


def residual_notes(fit: Fit) -> Iterator[Note]:
    """Yield the better account of a bend and an outlier, since each can pass for the other.
    Either can also pass for uneven spread."""
    if (
        not fit.family.reduces_to_squares
        or not fit.converged
        or fit.linearization.is_perfect
        or fit.residual_df < 2
    ):
        return
    names = continuous_predictors(fit)[:MOST_CURVED_COLUMNS]
    survey = Survey(fit, names)
    if _is_surely_quiet(fit, survey):
        return
    accounts = (_curvature(fit, names, survey.shares), _influence(fit, survey.influential))
    if findings := [found for found in accounts if found]:
        yield max(findings, key=lambda found: found.share).note
    elif note := _uneven_spread(fit, survey):
        yield note


def _is_surely_quiet(fit: Fit, survey: Survey) -> bool:
    """With many rows and none of much leverage, bounds can rule out every note for less work."""
    return (
        len(fit.frame) > 4 * BOUNDING_ROWS
        and fit.linearization.max_leverage < 0.5
        and survey.distance_bound() < LEAST_COOK
        and survey.spread_ratio_bound() < LEAST_SPREAD_RATIO
        and survey.share_bound() < LEAST_CURVATURE
    )


def _curvature(fit: Fit, names: list[str], shares: Floats) -> Explanation | None:
    """The t test of one more column: the square of a predictor, or of the fit (Tukey's test)."""
    if not names:
        return None
    one_predictor_suffices = shares[:-1].max() > 0.8 * shares[-1]
    best = int(np.argmax(shares[:-1] if one_predictor_suffices else shares))
    p_value = special.betainc((fit.residual_df - 1) / 2, 0.5, 1 - min(shares[best], 1))
    if shares[best] < LEAST_CURVATURE or p_value * np.count_nonzero(shares) > SIGNIFICANCE:
        return None
    name = names[best] if best < len(names) else None
    formula = (
        with_higher_degree(fit.frame.matrix.design.formula, name)
        if name and fit.closed_form
        else None
    )
    advice = "a higher power, a transform or an interaction" if fit.closed_form else "another curve"
    note = Note(
        "curvature",
        f"The residuals curve along {name or 'the fitted values'}: a bend would explain "
        f"{shares[best]:.0%} of what is left. Try {advice}.",
        Remedy(f"Add a power of {name}", {"model": str(formula)}) if formula else None,
    )
    return Explanation(shares[best], note)


def _uneven_spread(fit: Fit, survey: Survey) -> Note | None:
    """Glejser's test: whether the size of the residuals goes with the fitted values."""
    count, correlation = survey.trend
    if (
        fit.model.has_robust_errors
        or count < 10
        or survey.fitted.span <= 1e-9 * fit.frame.y_extent.span
    ):
        return None
    if not special.chdtrc(1, count * correlation**2) < SIGNIFICANCE:
        return None
    spreads = survey.outer_spreads()
    if max(spreads) < LEAST_SPREAD_RATIO * min(spreads):
        return None
    return Note(
        "uneven-spread",
        f"The residuals spread more widely at {'high' if spreads[1] > spreads[0] else 'low'} "
        "fitted values, so the standard errors may mislead. HC3 errors allow for that, "
        "as do weights.",
        Remedy("Use HC3 errors", {"covariance": "hc3"}),
    )


def _influence(fit: Fit, influential: InfluentialRow) -> Explanation | None:
    """A row that both moves the fit and is an outlier, by Bonferroni's bound over all rows."""
    distance, place, share = influential
    if distance < LEAST_COOK:
        return None
    p_value = special.betainc((fit.residual_df - 1) / 2, 0.5, 1 - share)
    if p_value * len(fit.frame) > SIGNIFICANCE:
        return None
    row = int(fit.frame.rows[place])
    note = Note(
        "influential-row",
        f"Row {row + 1} lies far from the others and pulls the fit toward itself (Cook's distance "
        f"{distance:.2g}). Check it for a mistake, and see how the fit changes without it.",
        Remedy(f"Exclude row {row + 1}", exclude=(row,)),
    )
    return Explanation(share, note)
