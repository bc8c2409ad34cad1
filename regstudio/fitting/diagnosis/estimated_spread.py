"""Notes on a spread that is estimated with the fit, and the offer of one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import named_rows
from regstudio.fitting.fit import Fit
from regstudio.fitting.model.model import Model
from regstudio.fitting.request.noise import against_spread
from regstudio.models.spread import Spread
from regstudio.models.spread_presets import BOTH, EXPONENTIAL, POWER

NEAR_ZERO = 0.05
"""A fitted value below this share of the largest is near 0."""

COLLAPSED = 1e-3
"""An SD below this share of the median has collapsed."""


def spread_remedy(model: Model, fitted: Floats) -> Remedy | None:
    """Return the offer to estimate a spread that suits these fitted values, if one can be."""
    frame = model.frame
    if frame.spread or model.spec.outliers or against_spread(replace(model.spec, loss=None)):
        return None
    values = np.append(fitted, [frame.y_extent.low, frame.y_extent.high])
    if (values > 0).all() or (values < 0).all():
        preset = POWER
    else:  # a signal that starts from 0 has noise there too, and for any other 0 means nothing
        rises_from_zero = min(-fitted.min(), fitted.max()) < 4 * NEAR_ZERO * np.abs(fitted).max()
        preset = BOTH if rises_from_zero else EXPONENTIAL
    return Remedy("Estimate the spread", {"spread": preset.text(model.names_taken), "loss": None})


def estimated_spread_notes(fit: Fit) -> Iterator[Note]:
    """Yield the notes on a spread that vanishes among the data, or of which a part has."""
    if spread := fit.frame.spread:
        yield from list(_vanishing_notes(fit, spread)) or _collapse_notes(fit, spread)
    for name in fit.vanished_parts:
        message = f"{name} is estimated at 0: the data do not call for that part of the spread."
        yield Note("spread-part-zero", message)


def _vanishing_notes(fit: Fit, spread: Spread) -> Iterator[Note]:
    """Yield a note if the spread has no noise at a fitted value of 0, and the data get there.

    A few rows then outweigh all the rest, and the likelihood may have no maximum at all.
    """
    frame = fit.frame
    fitted = fit.fitted
    at_zero = spread.values(np.zeros(len(frame)), fit.path[-1, fit.parameters.is_noise])
    if not spread.follows_the_fit or ((at_zero > 0) & np.isfinite(at_zero)).all():
        return
    side = np.sign(np.median(fitted))
    is_near = np.abs(fitted) < NEAR_ZERO * np.abs(fitted).max()
    rows = frame.rows[(side * fitted <= 0) | (is_near & (side * frame.y <= 0))]
    if rows.size:
        yield Note(
            "spread-vanishes",
            f"The spread allows no noise where the fit is 0, but {frame.response.label} or the fit "
            f"reaches or passes 0 in {named_rows(rows, len(rows))}. Rows near 0 then outweigh the "
            "rest.",
            Remedy("Add a constant part", {"spread": BOTH.text(fit.model.names_taken)}),
        )


def _collapse_notes(fit: Fit, spread: Spread) -> Iterator[Note]:
    """Yield a note if a run has failed because the spread closes in on some rows."""
    if fit.converged or not fit.model.is_automatic:
        return
    sds = spread.values(fit.fitted, fit.path[-1, fit.parameters.is_noise])
    rows = fit.frame.rows[sds < COLLAPSED * np.median(sds)]
    if rows.size:
        yield Note(
            "spread-vanishes",
            f"The spread shrinks toward 0 in {named_rows(rows, len(rows))}, which the fit then "
            "passes through, so the likelihood rises without end. Bound or fix a parameter of the "
            "spread, or choose a simpler one.",
        )
