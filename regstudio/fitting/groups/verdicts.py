"""Gives each group its verdict.

A verdict follows from what every group reports, so it is the same whether the group was fitted in
a stack, by itself or jointly, and it takes a few passes over arrays.
"""

from functools import partial

import numpy as np
from scipy import special

from regstudio.compute.arrays import Indices, Mask
from regstudio.compute.quiet import quietly
from regstudio.fitting.group_result import statistic_of_each
from regstudio.fitting.groups.beyond_range import range_limits
from regstudio.fitting.groups.flatness import flat_groups
from regstudio.fitting.groups.midpoints import Midpoint, midpoints_of
from regstudio.fitting.groups.quantities import (
    estimate_numbers,
    key_place,
    quantities_of,
    series_of,
    uses_across_groups,
)
from regstudio.fitting.groups.saturation import at_full_effect
from regstudio.fitting.groups.separate import places_by_group
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.result import FitResult
from regstudio.fitting.screening import Screening, Verdict
from regstudio.optimizers.loop import Status

POOR_FIT_CODES = frozenset(["poor-fit", "curvature"])
LACK_OF_FIT_SIGNIFICANCE = 1e-4
"""A fit misses its replicates' means, or fits worse than other groups, below this p-value."""
CLOSE_SHARE = 0.98
"""A fit that explains more than this share is not poor, however precise its replicates are."""
WORSE_THAN_OTHERS = 4
"""In a joint fit, a poor group's mean square is more than so many times the median group's."""


@quietly
def screening_of(result: FitResult, members: list[Indices] | None = None) -> Screening:
    """Gather the estimates of a result's groups, and judge each. `members` are their rows."""
    assert result.by
    groups = result.groups
    frame = result.whole or result.fit.frame.ungrouped
    members = members or places_by_group(frame, result.by)
    midpoints = midpoints_of(frame, result.names_by_group)
    quantities = quantities_of(result, frame, midpoints)
    table = estimate_numbers(result)

    has_converged = np.array([group.status.is_success for group in groups])
    # A run that the user cut short says nothing of the data.
    ends = [Status.STALLED, Status.NO_OPTIMUM]
    if not (result.fit.model.is_watched or result.spec.max_steps):
        ends.append(Status.MAX_STEPS)
    has_ended = has_converged | [group.status in ends for group in groups]
    rank = sum(one.is_own for one in quantities[: len(frame.coefficient_names)])
    is_flat, has_shape = flat_groups(result.fit, frame, groups, members, rank)

    own = [one for one in midpoints if quantities[result.names_by_group.index(one.name)].is_own]
    beyond = range_limits(result, frame, members, own, table)
    is_outside = beyond.is_outside
    if not result.whole:  # one group can hold up a joint run, and leave the rest anywhere
        is_outside = is_outside & has_converged

    has_doubts = np.zeros(len(groups), bool)
    is_poor = _fit_poorly(result)
    for place, group in enumerate(groups):
        if group.summary and group.summary.notes:
            codes = group.doubt_codes
            has_doubts[place] = bool(codes)
            is_poor[place] |= not POOR_FIT_CODES.isdisjoint(codes)

    rules = [
        (_are_constant(result, frame, members, rank), Verdict.INACTIVE),
        (~has_ended | np.array([not group.rows for group in groups]), Verdict.FAILED),
        (is_flat & ~has_shape, Verdict.INACTIVE),
        (has_shape & has_converged, Verdict.POOR_FIT),
        (is_outside & ~has_shape, Verdict.BEYOND_RANGE),
        (~has_converged, Verdict.FAILED),
        (is_poor, Verdict.POOR_FIT),
        (has_converged, Verdict.OK),
    ]
    first_to_hold = np.argmax([holds for holds, _ in rules], axis=0).tolist()
    found = [rules[place][1] for place in first_to_hold]
    return Screening(
        levels=[group.level for group in groups],
        quantities=quantities,
        key=key_place(quantities, frame, midpoints),
        numbers=table,
        found=found,
        has_converged=has_converged,
        has_doubts=has_doubts,
        limits=beyond.limits,
        is_above=beyond.is_above,
        is_extrapolated=beyond.is_extrapolated,
        may_be_potent=_may_be_potent(result, frame, members, midpoints, found),
        across=uses_across_groups(result),
        series=series_of(frame, members),
    )


def _are_constant(result: FitResult, frame: ModelFrame, members: list[Indices], rank: int) -> Mask:
    """Say which groups had enough rows, and were not fitted because Y is the same in them all."""
    is_constant = np.zeros(len(members), bool)
    if result.fit.family.has_residuals and frame.statement.predictors:
        for place, (group, rows) in enumerate(zip(result.groups, members, strict=True)):
            is_constant[place] = not group.rows and len(rows) > rank and not np.ptp(frame.y[rows])
    return is_constant


def _may_be_potent(
    result: FitResult,
    frame: ModelFrame,
    members: list[Indices],
    midpoints: list[Midpoint],
    found: list[Verdict],
) -> Mask:
    """Say which inactive groups of a dose-response fit lie where the others' curves end."""
    is_of_doses = any(one.is_dose for one in midpoints) or any(
        part.curve.takes_a_logarithm for part in frame.statement.components
    )
    is_flat = np.array([one is Verdict.INACTIVE for one in found])
    is_flat &= is_of_doses and result.fit.family.has_residuals
    return at_full_effect(frame, members, is_flat, np.array([one is Verdict.OK for one in found]))


def _fit_poorly(result: FitResult) -> Mask:
    """Say which groups' statistics show residuals that are plainly more than noise."""
    groups = result.groups
    statistic = partial(statistic_of_each, groups)
    is_close = statistic("r_squared") > CLOSE_SHARE
    if result.whole:
        return np.asarray((statistic("lack_of_fit_p_value") < LACK_OF_FIT_SIGNIFICANCE) & ~is_close)
    if not result.fit.family.reduces_to_squares:
        return np.zeros(len(groups), bool)
    counts = np.array([group.rows for group in groups])
    ratios = statistic("mse") / np.nanmedian(statistic("mse"))
    is_rare = special.fdtrc(counts, counts.sum() / 2, ratios) < LACK_OF_FIT_SIGNIFICANCE
    return np.asarray((ratios > WORSE_THAN_OTHERS) & is_rare & ~is_close)
