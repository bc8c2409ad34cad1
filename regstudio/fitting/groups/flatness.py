"""Tests each group against a flat line for its verdict, from the statistics that it has anyway."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.fitting.fit import Fit
from regstudio.fitting.group_result import GroupResult, statistic_of_each
from regstudio.fitting.inference.prediction import continuous_columns
from regstudio.fitting.linear.f_test import p_value_of_gain
from regstudio.fitting.model.frame import ModelFrame

ACTIVE_SIGNIFICANCE = 0.01
"""A group is inactive unless its fit beats a flat line at this level, divided by its chances."""
VALUES_A_CHANCE = 5
"""A curve that can move along x has a chance to fit noise for every so many values of x."""
PLAIN_SHARE = 0.95
"""A fit that explains more than this share is not flat, however few rows there are to test it."""
SHAPE_SIGNIFICANCE = 0.001
"""The data have a shape if their means along x differ with a lower p-value than this."""
MOST_BINS = 10


def is_nonlinear(frame: ModelFrame) -> bool:
    """Say whether a model has parameters that flat data leave without any meaning."""
    return frame.equation is not None and not frame.equation.compiled.is_linear


def flat_groups(
    fit: Fit, frame: ModelFrame, groups: Sequence[GroupResult], members: list[Indices], rank: int
) -> tuple[Mask, Mask]:
    """Say which groups fit no better than a flat line, and which of those have a shape even so.

    `frame` has the rows of all groups, and `rank` counts the coefficients that each estimates.
    """
    is_flat = np.zeros(len(groups), bool)
    has_shape = np.zeros(len(groups), bool)
    if not (fit.family.has_mean and frame.statement.predictors):
        return is_flat, has_shape
    # A curve that moves to where the noise suits it gains more than its parameters would say.
    extra = max(rank - 1, 2 if is_nonlinear(frame) else 1)
    p_values = _p_values(fit, groups, members, rank, extra)
    columns = [frame.table.by_name[name].values for name in continuous_columns(frame)]
    if len(columns) != 1 or len(frame.statement.predictors) != 1:
        return p_values > ACTIVE_SIGNIFICANCE, has_shape

    counts = np.array([len(places) for places in members])
    suspects = np.flatnonzero(
        (p_values > ACTIVE_SIGNIFICANCE / np.maximum(counts, 1)) & (counts > 0)
    )
    if not suspects.size:
        return is_flat, has_shape
    places = np.concatenate([members[code] for code in suspects])
    owners = np.repeat(np.arange(len(suspects)), counts[suspects])
    x = columns[0][frame.rows[places]]
    order = np.lexsort((x, owners))
    bins, distinct = _binned(x[order], owners)
    chances = np.maximum(distinct / VALUES_A_CHANCE, 1) if is_nonlinear(frame) else 1
    is_flat[suspects] = p_values[suspects] > ACTIVE_SIGNIFICANCE / chances
    if fit.family.has_residuals:
        places = places[order]
        has_shape[suspects] = _means_differ(frame.y[places], frame.weights[places], owners, bins)
    return is_flat, is_flat & has_shape


def _p_values(
    fit: Fit, groups: Sequence[GroupResult], members: list[Indices], rank: int, extra: int
) -> Floats:
    """Return the p-value of each group's fit against a constant, or NaN if it has no test."""
    statistic = partial(statistic_of_each, groups)
    known = next(group for group in groups if group.rows).statistics
    df = np.array([group.rows for group in groups], float) - rank
    if "r_squared" in known and fit.family.reduces_to_squares:
        share = statistic("r_squared")
        p_values = p_value_of_gain(np.maximum(share, 0), extra, 1 - share, df)
        is_constant = ~np.isfinite(share) & np.isfinite(statistic("rss"))
        return np.where(is_constant, 1.0, np.where(share > PLAIN_SHARE, 0.0, p_values))
    if "null_deviance" in known and "deviance" in known:
        gains = np.maximum(statistic("null_deviance") - statistic("deviance"), 0)
        if fit.family.noise:
            return p_value_of_gain(gains, extra, statistic("deviance"), df)
        dispersions = statistic("deviance") / df
        return np.asarray(special.chdtrc(extra, gains / np.fmax(dispersions, 1)))
    if np.isfinite(p_values := statistic("lr_p_value")).any():
        return p_values
    gains = np.full(len(groups), np.nan)
    for code, (group, places) in enumerate(zip(groups, members, strict=True)):
        if group.summary:
            gains[code] = _gain(group.fit, np.arange(len(group.fit.frame)))
        elif group.rows:
            gains[code] = _gain(fit, places)
    return np.asarray(special.chdtrc(extra, np.maximum(gains, 0)))


def _gain(fit: Fit, places: Indices) -> float:
    """Return twice the log-likelihood that some of a fit's rows gain over their own mean."""
    if not fit.model.by_likelihood:
        return math.nan
    data = fit.frame.take(places).data._replace(weights=fit.weights[places])
    fitted = fit.model.take(places).fitted(np.nan_to_num(fit.path[-1]))
    at = fit.family.log_likelihood_at
    return 2 * (at(fitted, data, fit.noise) - at(data.mean(), data, fit.noise))


def _binned(x: Floats, owners: Indices) -> tuple[Indices, Indices]:
    """Return each row's bin along x within its group, and each group's number of values of x.

    The rows are sorted by group and then by x. A bin has at least two rows, on average.
    """
    is_first = np.diff(owners, prepend=-1) > 0
    is_new = is_first | (np.diff(x, prepend=np.nan) != 0)
    ranks = np.cumsum(is_new)
    ranks -= ranks[is_first][owners]
    distinct = np.bincount(owners[is_new])
    sizes = np.clip(np.minimum(distinct, np.bincount(owners) // 2), 1, MOST_BINS)
    return ranks * sizes[owners] // distinct[owners], distinct


def _means_differ(y: Floats, weights: Floats, owners: Indices, bins: Indices) -> Mask:
    """Say for each group whether an analysis of variance tells its bins apart."""

    def squares_about_means(cells: Indices) -> Floats:
        means = np.bincount(cells, weights * y) / np.bincount(cells, weights)
        return np.bincount(owners, weights * (y - means[cells]) ** 2).astype(float)

    cells = owners * MOST_BINS + bins
    total = squares_about_means(owners)
    within = squares_about_means(cells)
    sizes = np.bincount(np.unique(cells) // MOST_BINS)
    df = np.bincount(owners) - sizes
    p_values = p_value_of_gain(total - within, sizes - 1, within, df)
    varies = np.bincount(owners[1:], (np.diff(y) != 0) & (np.diff(owners) == 0), len(total)) > 0
    return np.asarray(varies & (p_values < SHAPE_SIGNIFICANCE))
