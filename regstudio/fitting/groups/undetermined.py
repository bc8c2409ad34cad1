"""Names the groups that keep a joint fit from converging, such as compounds that do nothing."""

from collections.abc import Iterator

import numpy as np

from regstudio.compute.arrays import Indices, Mask
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.groups.separate import exclusion_of_groups, places_by_group
from regstudio.fitting.linear.f_test import p_value_of_gain
from regstudio.models.grouped import Sharing
from regstudio.optimizers.loop import Status

CLEAR_CURVE_SIGNIFICANCE = 0.001
"""A group may be what holds up a joint fit unless its curve beats a constant at this level.

It is stricter than the verdict's, since a weak curve can leave its parameters undetermined too.
"""


def undetermined_notes(fit: Fit) -> Iterator[Note]:
    """Yield a note on the groups that do not determine their own parameters, if only some don't."""
    sharing = fit.frame.sharing
    assert sharing
    has_failed = fit.status in (Status.STALLED, Status.MAX_STEPS, Status.NO_OPTIMUM)
    if not (has_failed and fit.model.is_automatic and fit.frame.ungrouped.equation):
        return
    members = places_by_group(fit.frame, sharing.groups)
    own = _own_places(sharing)
    is_flat = _lack_a_clear_curve(fit, members, own)
    is_to_blame = is_flat | (fit.linearization.flat | fit.linearization.aliased)[own].any(axis=1)
    if is_to_blame.all() or not is_to_blame.any():
        return
    codes = np.flatnonzero(is_to_blame).tolist()
    levels = listed([sharing.groups.levels[code] for code in codes])
    cause = " A constant fits them about as well." if is_flat[codes].all() else ""
    yield Note(
        "group-undetermined",
        f"The rows of {levels} do not determine their own parameters, which holds up the whole "
        f"fit.{cause} Exclude them, or share or fix more parameters.",
        exclusion_of_groups(fit.frame, members, codes),
    )


def has_some_flat_groups(fit: Fit) -> bool:
    """Say whether a constant fits some of the groups of a joint fit, but not all."""
    sharing = fit.frame.sharing
    assert sharing
    is_flat = _lack_a_clear_curve(
        fit, places_by_group(fit.frame, sharing.groups), _own_places(sharing)
    )
    return bool(is_flat.any() and not is_flat.all())


def _own_places(sharing: Sharing) -> Indices:
    """Return where in θ the parameters are that each group has to itself."""
    return sharing.places[:, ~np.isin(sharing.parameters, list(sharing.shared))]


def _lack_a_clear_curve(fit: Fit, members: list[Indices], own: Indices) -> Mask:
    """Say which groups a constant fits about as well as their curve, given the noise of all."""
    if not (fit.model.by_squares and fit.residual_df):
        return np.zeros(len(members), bool)
    squares = fit.weights * fit.best_residuals**2
    gains = [fit.frame.take(rows).total_squares - squares[rows].sum() for rows in members]
    counts = np.maximum(fit.parameters.free[own].sum(axis=1), 1)
    p_values = p_value_of_gain(np.maximum(gains, 0), counts, squares.sum(), fit.residual_df)
    return np.asarray(p_values > CLEAR_CURVE_SIGNIFICANCE)
