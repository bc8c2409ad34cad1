"""Rows that lie so far from the rest that they move a fit, or widen its intervals.

Outliers can hide each other, so the worst rows are left out one after another, as in Rosner's test.
Leaving one out is an update of the residuals and the leverages, and takes no refit.
Counts and gamma noise are judged by their deviance residuals, which are nearly Gaussian.
"""

from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask, any_of
from regstudio.compute.order import extent_of
from regstudio.compute.passes import EVERY_ROW
from regstudio.compute.products import root_weighted
from regstudio.compute.quiet import quietly
from regstudio.data.wells import named_places
from regstudio.feedback.notes import Note, Remedy
from regstudio.fitting.diagnosis.sample import (
    SIGNIFICANCE,
    Residuals,
    dots,
    p_value_of,
    spread_out,
    unexplained,
)
from regstudio.fitting.fit import Fit
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.stack_minimum import StackMinimum
from regstudio.fitting.request.outliers import USUAL_RATE, obstacle_to_rout
from regstudio.models.distributions.distribution import Observations
from regstudio.models.families.family import Family, Scores

MIN_COOK = 0.5
MIN_SHARE = 0.05
"""An outlier matters if it has such a Cook's distance, or holds this share of the RSS."""
MAX_OUTLIERS = 5
HIDING_SHARE = 0.2
"""A row that is no outlier by itself may be one of several, if it holds this share of the RSS."""
LATER_SIGNIFICANCE = SIGNIFICANCE / 20
"""Each row after the first is another chance of a false alarm, so it needs more evidence."""
MIN_FREEDOM = 1e-6
"""A row whose leverage is this close to 1 has no residual to judge."""


class Outliers(NamedTuple):
    """Each member's outliers, the worst first."""

    counts: Indices
    places: Indices
    """The rows that were tried, as `[try, member]`. The first `counts` are the outliers."""
    shares: Floats
    """The share of the RSS that leaving out the outliers would remove."""
    distances: Floats
    """Cook's distance of the first row."""

    def of_member(self, member: int) -> "Outliers":
        """Return the outliers of one member."""
        one = slice(member, member + 1)
        return Outliers(
            self.counts[one], self.places[:, one], self.shares[one], self.distances[one]
        )


def outliers_in(residuals: Residuals) -> Outliers:
    """Find the outliers of each member."""
    return _by_deletion(
        residuals.errors,
        1 - residuals.leverages,
        residuals.orthonormal,
        residuals.df,
        residuals.counts,
    )


def outliers_of_stack(minimum: StackMinimum, residuals: Residuals) -> Outliers | None:
    """Find the outliers of each member, if its family can have any."""
    stack = minimum.stack
    model = stack.model
    if model.frame.is_summarized:
        return None
    if model.by_squares:
        return outliers_in(residuals)
    if not _are_single_measurements(model.frame):
        return None
    if not model.family.has_residuals:
        return outliers_in(residuals)
    shape = stack.y.shape
    data = Observations(stack.y.ravel(), np.where(residuals.present, stack.weights, 1.0).ravel())
    noise = {name: np.broadcast_to(one, shape).ravel() for name, one in minimum.noise.items()}
    errors = _deviance_residuals(model.family, data, minimum.means.ravel(), noise).reshape(shape)
    return _by_deviance(
        errors, _floors(model.family, stack.y, errors, residuals.present), residuals
    )


def outliers_of(fit: Fit, sample: Residuals) -> Outliers | None:
    """Find the outliers among all of a fit's rows, which a sample of them could miss."""
    if fit.frame.is_summarized:
        return None
    if not fit.family.has_residuals:
        return _of_quantile_residuals(fit, sample)
    if not fit.family.is_gaussian:
        is_glm = fit.family.mean_sets_spread  # heavy tails allow for outliers
        return _of_a_glm(fit, sample) if is_glm and _are_single_measurements(fit.frame) else None
    if spread_out(fit) == EVERY_ROW and not fit.linearization.is_sparse:
        return outliers_in(sample)
    errors = root_weighted(fit.best_residuals, fit.weights)
    if fit.model.by_squares and not _may_have_one(fit, errors):
        return None
    count = len(errors)
    no_directions = np.empty((1, 0, count))  # among so many, one row hardly moves another
    df = np.array([fit.residual_df])
    return _by_deletion(errors[None], 1 - fit.leverages[None], no_directions, df, np.array([count]))


def outlier_note(model: Model, outliers: Outliers) -> Note:
    """Name the outliers of one fit, and offer to exclude them."""
    count = int(outliers.counts[0])
    rows = np.sort(model.frame.rows[outliers.places[:count, 0]])
    named = named_places(model.frame.table, rows, count)
    subject = named[0].upper() + named[1:]
    remedy = Remedy(f"Exclude {named}", exclude=tuple(rows.tolist()))
    rout = None
    if not (model.spec.outliers or obstacle_to_rout(model.spec)):
        rout = Remedy("Remove outliers by ROUT", {"outliers": USUAL_RATE})
    if count == 1 and outliers.distances[0] >= MIN_COOK:
        return Note(
            "influential-row",
            f"{subject} lies far from the others and pulls the fit toward itself "
            f"(Cook's distance {outliers.distances[0]:.2g}). Check it for a mistake, and see how "
            "the fit changes without it.",
            remedy,
            rout,
        )
    lies, makes, it = ("lies", "makes", "it") if count == 1 else ("lie", "make", "them")
    return Note(
        "outlier",
        f"{subject} {lies} far from the others, and {makes} up "
        f"{min(outliers.shares[0], 0.99):.0%} of the squared residuals. Check {it} for a mistake, "
        f"and see how the fit changes without {it}.",
        remedy,
        rout,
    )


def _are_single_measurements(frame: ModelFrame) -> bool:
    """Say whether a row is one measurement, and not a class or a tally of many."""
    return not (frame.classes or frame.has_frequencies)


def _of_quantile_residuals(fit: Fit, sample: Residuals) -> Outliers | None:
    """Search only the sample, since the tails of every row could cost as much as the fit."""
    if not _are_single_measurements(fit.frame):
        return None
    outliers = outliers_in(sample)
    return outliers._replace(places=outliers.places * (spread_out(fit).step or 1))


def _of_a_glm(fit: Fit, sample: Residuals) -> Outliers | None:
    is_whole = spread_out(fit) == EVERY_ROW
    if not is_whole:  # Pearson's residuals are far quicker, and overstate a large response
        squares = fit.best_residuals**2 * fit.frame.weights / fit.variance_at(fit.fitted)
        if not np.nanmax(squares) >= MIN_SHARE * np.nansum(squares):
            return None
    y = fit.frame.y[None]
    errors = _deviance_residuals(fit.family, fit.frame.data, fit.fitted, fit.noise)[None]
    floors = _floors(fit.family, y, errors, True)
    if is_whole:
        return _by_deviance(errors, floors, sample)
    no_directions = np.empty((1, 0, y.size))
    df = np.array([fit.residual_df])
    return _by_deletion(errors, np.ones(y.shape), no_directions, df, np.array([y.size]), floors)


def _deviance_residuals(family: Family, data: Observations, mean: Floats, noise: Scores) -> Floats:
    saturated = family.row_log_likelihoods(data.x, data, noise)
    lost = saturated - family.row_log_likelihoods(mean, data, noise)
    return np.asarray(np.sign(data.x - mean) * np.sqrt(2 * np.maximum(lost, 0)))


def _floors(family: Family, y: Floats, errors: Floats, present: Mask | bool) -> Floats:
    """Return what each member's deviance lacks, if every count of 0 or of n is to add at least 1.

    Zeros lie close to a small mean, and would make any other count look like an outlier.
    """
    is_zero = np.isin(y, family.mean_range) & present & family.support.discrete
    return np.asarray(np.where(is_zero, np.maximum(1 - errors**2, 0), 0).sum(axis=1))


def _by_deviance(errors: Floats, floors: Floats, residuals: Residuals) -> Outliers:
    """Find the outliers in what the model's directions leave of some deviance residuals."""
    orthonormal = residuals.orthonormal
    errors = unexplained(np.where(residuals.present, errors, 0.0), orthonormal)
    freedoms = 1 - residuals.leverages
    return _by_deletion(errors, freedoms, orthonormal, residuals.df, residuals.counts, floors)


def _may_have_one(fit: Fit, errors: Floats) -> bool:
    """Say whether the largest residual would matter, were it to have the greatest leverage."""
    leverage = min(fit.linearization.max_leverage, 1 - MIN_FREEDOM)
    share = extent_of(errors.__getitem__, len(errors)).largest ** 2 / (1 - leverage) / fit.least_rss
    distance = share * fit.residual_df * leverage / (1 - leverage) / max(fit.linearization.rank, 1)
    return bool(share >= MIN_SHARE or distance >= MIN_COOK)


@quietly
def _by_deletion(
    errors: Floats,
    freedoms: Floats,
    orthonormal: Floats,
    df: Floats,
    sizes: Indices,
    floors: Floats | float = 0.0,
) -> Outliers:
    """Leave out each member's worst row, again and again. A freedom is 1 less the leverage.

    `floors` is added to each member's sum of squares.
    """
    count = len(errors)
    outliers = Outliers(
        counts=np.zeros(count, np.intp),
        places=np.zeros((MAX_OUTLIERS, count), np.intp),
        shares=np.zeros(count),
        distances=np.zeros(count),
    )
    members: Indices = np.arange(count)  # those whose search goes on
    df_per_rank = df / np.maximum(sizes - df, 1)
    floors = np.zeros(count) + floors
    left: Floats = np.ones(count)
    for tried in range(MAX_OUTLIERS):
        worst, gain = _worst_rows(errors, freedoms, floors, df_per_rank)
        outliers.places[tried][members] = worst
        if not tried:
            outliers.distances[:] = _cooks_distances(gain, freedoms[members, worst], df_per_rank)

        left = left * (1 - gain)
        needed = LATER_SIGNIFICANCE if tried else SIGNIFICANCE
        is_outlier = sizes * p_value_of(gain, df - tried) < needed
        goes_on = gain > HIDING_SHARE
        if any_of(is_outlier):
            outliers.counts[members[is_outlier]] = tried + 1
            outliers.shares[members[is_outlier]] = 1 - left[is_outlier]
            goes_on |= is_outlier
        # The rows that remain must be the great majority, and must have some noise left.
        goes_on &= (df > 3 * tried + 5) & (left > 1e-12)
        if not any_of(goes_on):
            break
        if any_of(~goes_on):
            members, worst, sizes = (one[goes_on] for one in (members, worst, sizes))
            left, df, df_per_rank, floors, errors, freedoms, orthonormal = (
                one[goes_on]
                for one in (left, df, df_per_rank, floors, errors, freedoms, orthonormal)
            )
        errors, freedoms, orthonormal = _without(worst, errors, freedoms, orthonormal)
    return outliers


def _worst_rows(
    errors: Floats, freedoms: Floats, floors: Floats, df_per_rank: Floats
) -> tuple[Indices, Floats]:
    """Return each member's row whose absence would remove most of the RSS, and that share.

    Only the rows that matter are considered. If there is none, the share is 0.
    """
    gains = errors * errors / freedoms
    gains[~(freedoms > MIN_FREEDOM)] = 0.0
    totals = dots(errors, errors) + floors
    greatest = np.maximum.reduce(gains, axis=1) / totals
    if any_of(greatest < MIN_SHARE):
        gains /= totals[:, None]
        distances = _cooks_distances(gains, freedoms, df_per_rank[:, None])
        gains *= (gains >= MIN_SHARE) | (distances >= MIN_COOK)
        greatest = gains.max(axis=1)
    return gains.argmax(axis=1), greatest


def _cooks_distances(gains: Floats, freedoms: Floats, df_per_rank: Floats) -> Floats:
    """Return Cook's distance of rows whose absence would remove these shares of the RSS."""
    return gains * (1 / freedoms - 1) * df_per_rank


def _without(
    rows: Indices, errors: Floats, freedoms: Floats, orthonormal: Floats
) -> tuple[Floats, Floats, Floats]:
    """Give one row of each member a parameter of its own, which is the same as leaving it out."""
    members = np.arange(len(rows))
    freedom = freedoms[members, rows]
    direction = np.vecmat(orthonormal[members, :, rows], orthonormal)
    direction[members, rows] = -freedom
    root = np.sqrt(freedom)[:, None]
    direction /= root
    return (
        errors + errors[members, rows, None] / root * direction,
        freedoms - direction * direction,
        np.concatenate([orthonormal, direction[:, None]], axis=1),
    )
