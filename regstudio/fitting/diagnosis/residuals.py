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
MIN_CURVATURE = 0.02
"""The smallest share of the residual variance that curvature must explain to get a note."""
MIN_SPREAD_RATIO = 1.5
"""The smallest ratio of the residual SDs in the outer thirds of the fit that gets a note."""
MIN_COOK = 0.5
"""The smallest Cook's distance that gets a note."""
MAX_CURVED_COLUMNS = 20


class Explanation(NamedTuple):
    """A note on the residuals, with how much of them it explains."""

    share: float
    """The share of the RSS that the finding accounts for."""
    note: Note


def residual_notes(fit: Fit) -> Iterator[Note]:
    """Yield at most one note: on curvature, an influential row or uneven spread.

    Curvature and an outlier can pass for each other, so the one that explains more is reported.
    Either can also pass for uneven spread.
    """
    if (
        not fit.family.reduces_to_squares
        or not fit.converged
        or fit.linearization.is_perfect
        or fit.residual_df < 2
    ):
        return
    names = continuous_predictors(fit)[:MAX_CURVED_COLUMNS]
    survey = Survey(fit, names)
    if _is_surely_quiet(fit, survey):
        return
    accounts = (_curvature(fit, names, survey.shares), _influence(fit, survey.influential))
    if findings := [found for found in accounts if found]:
        yield max(findings, key=lambda found: found.share).note
    elif note := _uneven_spread(fit, survey):
        yield note


def _is_surely_quiet(fit: Fit, survey: Survey) -> bool:
    """Say whether cheap bounds rule out every note, as they can with many low-leverage rows."""
    return (
        len(fit.frame) > 4 * BOUNDING_ROWS
        and fit.linearization.max_leverage < 0.5
        and survey.distance_bound() < MIN_COOK
        and survey.spread_ratio_bound() < MIN_SPREAD_RATIO
        and survey.share_bound() < MIN_CURVATURE
    )


def _curvature(fit: Fit, names: list[str], shares: Floats) -> Explanation | None:
    """Test for curvature by the t test of one more column.

    That column is the square of a predictor, or of the fitted values (Tukey's test).
    """
    if not names:
        return None
    one_predictor_suffices = shares[:-1].max() > 0.8 * shares[-1]
    best = int(np.argmax(shares[:-1] if one_predictor_suffices else shares))
    p_value = special.betainc((fit.residual_df - 1) / 2, 0.5, 1 - min(shares[best], 1))
    if shares[best] < MIN_CURVATURE or p_value * np.count_nonzero(shares) > SIGNIFICANCE:
        return None
    name = names[best] if best < len(names) else None
    formula = None
    if name and fit.closed_form:
        formula = with_higher_degree(fit.frame.matrix.design.formula, name)
    advice = "a higher power, a transform or an interaction" if fit.closed_form else "another curve"
    note = Note(
        "curvature",
        f"The residuals curve along {name or 'the fitted values'}: a bend would explain "
        f"{shares[best]:.0%} of what is left. Try {advice}.",
        Remedy(f"Add a power of {name}", {"model": str(formula)}) if formula else None,
    )
    return Explanation(shares[best], note)


def _uneven_spread(fit: Fit, survey: Survey) -> Note | None:
    """Test whether the size of the residuals goes with the fitted values (Glejser's test)."""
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
    if max(spreads) < MIN_SPREAD_RATIO * min(spreads):
        return None
    return Note(
        "uneven-spread",
        f"The residuals spread more widely at {'high' if spreads[1] > spreads[0] else 'low'} "
        "fitted values, so the standard errors may mislead. HC3 errors allow for that, "
        "as do weights.",
        Remedy("Use HC3 errors", {"covariance": "hc3"}),
    )


def _influence(fit: Fit, influential: InfluentialRow) -> Explanation | None:
    """Report a row that both moves the fit and is an outlier, by Bonferroni's bound."""
    distance, place, share = influential
    if distance < MIN_COOK:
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
