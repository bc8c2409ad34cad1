"""A fit's model over rows that it has not seen, with everything that it learned left as it is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.quiet import quietly
from regstudio.data.table import Table
from regstudio.expressions.evaluate import Scope, numbers
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimability import UNDETERMINED, undetermined_rows
from regstudio.fitting.inference.new_rows import (
    Fault,
    empty_cells,
    first_reasons,
    matched,
    unseen_levels,
    without_a_reason,
)
from regstudio.fitting.inference.scores import ScoredRows
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.resolve.left_side import needed_columns
from regstudio.fitting.resolve.limits import limits_at, with_limits_filled
from regstudio.fitting.resolve.replicates import with_measurements
from regstudio.models.factors import Category
from regstudio.models.families.classes import labels_in


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The rows of a table that a fit can be scored on. It may be the fit's own table."""

    fit: Fit
    model: Model
    """The fit's model, whose frame is of those rows."""
    unscored: dict[str, Mask]
    """The other rows of the table, by the reason why they cannot be scored."""
    has_weights: bool = True
    """Whether the rows have the columns that the fit's weights are made from."""

    @classmethod
    @quietly
    def of(cls, fit: Fit, table: Table) -> "HeldOut":
        """Apply a fit to a table that `scorable` has returned, or to rows of its own table."""
        frame = fit.frame
        table = with_limits_filled(table, frame.statement, fit.spec)
        scope = frame.scope_for(table)
        if frame.x_errors and not set(frame.x_errors.sd_columns) <= set(table.by_name):
            frame = replace(frame, x_errors=None)
        everywhere = replace(
            frame.at_rows_of(scope),
            table=table,
            rows=np.arange(len(table)),
            excluded=np.zeros(len(table), bool),
            y=numbers(frame.response.node, scope),
            weights=scope.repeat(1),
        )
        if fit.family.is_censored:
            limits = limits_at(frame, fit.spec, table, everywhere.rows)
            everywhere = replace(everywhere, details=limits)
        theta = fit.objective.coordinates.theta_at(fit.point)
        fitted = replace(fit.model, frame=everywhere).fitted(theta)
        has_weights = set(frame.weighting_columns) <= set(table.by_name)
        if frame.weighting and has_weights:
            everywhere = replace(everywhere, weights=frame.weighting.weights_at(scope, fitted))

        unscored = first_reasons(_faults(fit, everywhere, scope, fitted), len(table))
        is_scored = without_a_reason(unscored, len(table))
        scored = everywhere.take(np.flatnonzero(is_scored))
        if scored.is_summarized and len(scored):
            scored = with_measurements(scored, scope)
        return cls(fit, replace(fit.model, frame=scored), unscored, has_weights)

    @classmethod
    def training(cls, fit: Fit) -> "HeldOut":
        """Return the fit's own rows, to be scored in the same way."""
        return cls(fit, fit.model, {})

    @property
    def frame(self) -> ModelFrame:
        """The rows that are scored."""
        return self.model.frame

    @property
    def observed(self) -> Floats:
        """The response as the table has it: a row of replicates has its mean."""
        frame = self.frame
        return frame.response.numbers(self.fit.frame.scope_for(frame.table))[frame.rows]

    def thinned(self, most: int) -> "HeldOut":
        """Return a seeded choice of the rows, if there are more than `most`."""
        if len(self.frame) <= most:
            return self
        places: Indices = np.sort(np.random.default_rng(0).choice(len(self.frame), most, False))
        return replace(self, model=self.model.take(places))

    def theta_at(self, position: float) -> Floats:
        """Return θ at a position along the fit's run, with 0 for a redundant parameter."""
        return self.fit.objective.coordinates.theta_at(self.fit.point_at(position))

    @quietly
    def outcomes(self, position: float | None = None) -> ScoredRows:
        """Return what the fit makes of each row, at a position along its run or else at the end."""
        model = self.model
        frame = model.frame
        theta = self.theta_at(self.fit.trace.last if position is None else position)
        mean = model.fitted(theta) if model.family.has_residuals else None
        is_by_likelihood = model.by_likelihood and not model.by_squares
        has_precisions = frame.weighting and self.has_weights and not frame.has_frequencies
        return ScoredRows(
            frame.y,
            frame.frequencies,
            precisions=model.weights_at(theta) if has_precisions and not is_by_likelihood else None,
            mean=None if frame.classes and is_by_likelihood else mean,
            log_likelihoods=(
                model.log_likelihood.values(theta) if frame.classes or is_by_likelihood else None
            ),
            probabilities=model.probabilities(theta) if frame.classes else None,
            is_by_likelihood=is_by_likelihood,
        )

    @quietly
    def loss_at(self, position: float) -> float:
        """Return the fit's own loss on these rows, on the scale of its run and with no penalty."""
        outcomes = self.outcomes(position)
        per_row = outcomes.error * (2 if outcomes.is_by_likelihood else 1)
        objective = np.array(per_row * self.fit.frame.observations)
        return float(self.fit.loss.given(objective, self.theta_at(position)))


def grouping_of(fit: Fit) -> list[Category]:
    """Return the groups that a fit is of, or is one of. There are none without `by`."""
    return [fit.frame.groups] if fit.frame.groups else []


def scorable(fit: Fit, table: Table) -> Table:
    """Return a user's table with the columns that scoring needs, named as the fitted ones are."""
    frame = fit.frame
    needed = [*frame.statement.columns, *(one.label for one in grouping_of(fit))]
    # Without them, a row of 100 cases would count as one.
    if frame.has_frequencies or frame.has_trials:
        needed += frame.weighting_columns
    if frame.spread:
        needed += frame.spread.columns
    of_x = frame.x_errors.sd_columns if frame.x_errors else []
    return matched(frame, table, needed, frame.weighting_columns + of_x)


def own_rows(fit: Fit, table: Table) -> Table:
    """Return those rows of a table that are of a fit's group, or all if it is not one group's."""
    within = fit.frame.within
    if within is None:
        return table
    codes = within.groups.codes(fit.frame.scope_for(table))
    return table.take(np.flatnonzero(codes == within.code))


def predictor_faults(fit: Fit, table: Table) -> Iterator[Fault]:
    """Yield the rows whose predictors or group the fit has no value for, with the reasons."""
    frame = fit.frame
    scope = frame.scope_for(table)
    groups = grouping_of(fit)
    needed = [*frame.statement.predictors, *(one.label for one in groups)]
    yield from empty_cells(table.by_name[name] for name in needed)
    yield from unseen_levels([*groups, *frame.categories], scope)
    for category, codes in frame.absent_levels.items():
        reason = f"its group has no row with that {category.label}"
        yield reason, np.isin(category.codes(scope), codes)


def _faults(fit: Fit, frame: ModelFrame, scope: Scope, fitted: Floats) -> Iterator[Fault]:
    label = frame.response.label
    yield from predictor_faults(fit, frame.table)
    columns = [frame.table.by_name[name] for name in frame.statement.columns]
    yield from empty_cells(needed_columns(frame.statement, columns, []))
    if frame.classes:
        yield from unseen_levels([Category(labels_in(frame.response), frame.classes)], scope)
    low, high = frame.limits
    yield f"{label} is undefined", ~(np.isfinite(frame.y) & (low <= high))
    yield f"{label} is outside the distribution's range", ~fit.family.support.contains(frame.y)
    if frame.weighting:
        yield f"{frame.weighting.quantity.label} gives no weight", ~np.isfinite(frame.weights)
    if frame.spread or frame.x_errors:
        theta = fit.objective.coordinates.theta_at(fit.point)
        weights = replace(fit.model, frame=frame).weights_at(theta)
        yield "its SD is missing, or not above 0", np.isfinite(fitted) & ~np.isfinite(weights)
    # A density of 0 is a fault of the fit, which its score has to show.
    is_undefined = ~np.isfinite(fitted) if fit.family.has_mean else np.isnan(fitted)
    # A link or a hidden unit gives a finite value for an infinite term, which no fit would accept.
    if frame.network or frame.has_terms:
        design = (frame.network or frame).matrix.design
        for quantity in design.quantities:
            is_undefined |= ~np.isfinite(quantity.numbers(scope))
    yield "the model is undefined there", is_undefined
    yield UNDETERMINED, undetermined_rows(fit, frame.table)
