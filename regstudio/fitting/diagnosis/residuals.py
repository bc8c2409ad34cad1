"""What the residuals say against the model.

A note needs both strong evidence and an effect large enough to matter, so that well-behaved
data seldom gets one however many rows it has.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from regstudio.data.scope import counts_of
from regstudio.data.table import Floats
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.influence import cooks_distances, standardized_residuals
from regstudio.fitting.inference.prediction import continuous_predictors
from regstudio.models.editing import with_higher_degree

SIGNIFICANCE = 0.003
LEAST_CURVATURE = 0.02  # of the residual variance
LEAST_SPREAD_RATIO = 1.5  # of the residual SDs in the outer thirds of the fitted values
LEAST_COOK = 0.5
MOST_CURVED_COLUMNS = 20


class Finding(NamedTuple):
    share: float
    """Of the RSS that it accounts for."""
    note: Note


def residual_notes(fit: Fit) -> Iterator[Note]:
    """A bend and a stray row can each pass for the other, so only the better account is given.
    Either can also pass for uneven spread."""
    if (
        not fit.spec.is_gaussian
        or not fit.converged
        or fit.tangent.is_perfect
        or fit.residual_df < 2
    ):
        return
    if findings := [found for found in (_curvature(fit), _influence(fit)) if found]:
        yield max(findings, key=lambda found: found.share).note
    elif note := _uneven_spread(fit):
        yield note


def _curvature(fit: Fit) -> Finding | None:
    """The t test of one more column: the square of a predictor, or of the fit (Tukey's test)."""
    sample = fit.sample
    names = continuous_predictors(fit)[:MOST_CURVED_COLUMNS]
    if not names:
        return None
    columns = [counts_of(sample.table.by_name[name])[sample.rows] for name in names]
    shares = _shares_explained(fit, [*columns, sample.y - fit.residuals])
    one_predictor_suffices = shares[:-1].max() > 0.8 * shares[-1]
    best = int(np.argmax(shares[:-1] if one_predictor_suffices else shares))
    p_value = special.betainc((fit.residual_df - 1) / 2, 0.5, 1 - min(shares[best], 1))
    if shares[best] < LEAST_CURVATURE or p_value * np.count_nonzero(shares) > SIGNIFICANCE:
        return None
    name = names[best] if best < len(names) else None
    formula = with_higher_degree(sample.formula, name) if name and fit.linear else None
    advice = "a higher power, a transform or an interaction" if fit.linear else "another curve"
    note = Note(
        "curvature",
        f"The residuals curve along {name or 'the fitted values'}: a bend would explain "
        f"{shares[best]:.0%} of what is left. Try {advice}.",
        Remedy(f"Add a power of {name}", {"model": str(formula)}) if formula else None,
    )
    return Finding(shares[best], note)


def _shares_explained(fit: Fit, columns: list[Floats]) -> Floats:
    """For the square of each column, the share of the RSS that adding it would remove."""
    weights, middles = fit.sample.weights, [column.mean() for column in columns]
    spans = [np.ptp(column) or 1.0 for column in columns]
    along = np.zeros((fit.tangent.rank, len(columns)))
    size, agreement = np.zeros(len(columns)), np.zeros(len(columns))
    for rows, z in fit.tangent.orthonormal_blocks(Progress()):
        block = np.column_stack([column[rows] for column in columns])
        squares = ((block - middles) / spans) ** 2 * np.sqrt(weights[rows, None])
        along += z.T @ squares
        size += (squares**2).sum(axis=0)
        agreement += (fit.tangent.residuals[rows] * np.sqrt(weights[rows])) @ squares
    new = size - (along**2).sum(axis=0)
    return np.asarray(agreement**2 / np.where(new > 1e-8 * size, new, np.inf) / fit.tangent.rss)


def _uneven_spread(fit: Fit) -> Note | None:
    """Glejser's test: whether the size of the residuals goes with the fitted values."""
    sizes, fitted = np.abs(standardized_residuals(fit)), fit.sample.y - fit.residuals
    sizes, fitted = sizes[np.isfinite(sizes)], fitted[np.isfinite(sizes)]
    if fit.spec.is_robust or len(sizes) < 10 or not np.ptp(sizes):
        return None
    if np.ptp(fitted) <= 1e-9 * np.ptp(fit.sample.y):
        return None
    low, high = np.quantile(fitted, [1 / 3, 2 / 3])
    spreads = [
        float(np.sqrt(np.mean(sizes[part] ** 2))) for part in (fitted <= low, fitted >= high)
    ]
    correlation = np.corrcoef(sizes, fitted / np.abs(fitted).max())[0, 1]
    p_value = special.chdtrc(1, len(sizes) * correlation**2)
    if max(spreads) < LEAST_SPREAD_RATIO * min(spreads) or not p_value < SIGNIFICANCE:
        return None
    return Note(
        "uneven-spread",
        f"The residuals spread more widely at {'high' if spreads[1] > spreads[0] else 'low'} "
        "fitted values, so the standard errors may mislead. HC3 errors allow for that, "
        "as do weights.",
        Remedy("Use HC3 errors", {"covariance": "hc3"}),
    )


def _influence(fit: Fit) -> Finding | None:
    """A row that both moves the fit and is an outlier, by Bonferroni's bound over all rows."""
    distances = np.nan_to_num(cooks_distances(fit))
    place = int(np.argmax(distances))
    if distances[place] < LEAST_COOK:
        return None
    squared = fit.residuals[place] ** 2 * fit.sample.weights[place]
    share = min(squared / (1 - fit.leverages[place]) / fit.tangent.rss, 1)
    p_value = special.betainc((fit.residual_df - 1) / 2, 0.5, 1 - share)
    if p_value * len(fit.sample) > SIGNIFICANCE:
        return None
    row = int(fit.sample.rows[place])
    note = Note(
        "influential-row",
        f"Row {row + 1} lies far from the others and pulls the fit toward itself (Cook's distance "
        f"{distances[place]:.2g}). Check it for a mistake, and see how the fit changes without it.",
        Remedy(f"Exclude row {row + 1}", exclude=(row,)),
    )
    return Finding(share, note)
