"""The rows that a plot shows as points."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regstudio.charts.chart import Axis
from regstudio.charts.density_source import MAX_POINTS, Values
from regstudio.charts.extremes import MAX_OUTLIERS, extreme_places
from regstudio.charts.far_rows import far_excluded
from regstudio.charts.grouping import Grouping, grouping_by_class, grouping_by_predictor
from regstudio.charts.limit_marks import Limits
from regstudio.charts.options import COLUMN, OFF, ON, Option
from regstudio.charts.paths import vertices_of
from regstudio.charts.placing import (
    Placer,
    along_categories,
    along_numbers,
    along_rows,
    extreme_values,
)
from regstudio.compute.arrays import Floats, Indices, Mask, scattered
from regstudio.compute.order import distinct
from regstudio.compute.passes import blocks, mapped
from regstudio.data.table import Kind, Table
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.tree import Call, Name, Node
from regstudio.feedback.digits import percent
from regstudio.feedback.errors import InputError
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.held_out import HeldOut, own_rows, scorable
from regstudio.fitting.inference.prediction import Prediction, continuous_predictors, predict
from regstudio.fitting.resolve.limits import limits_at
from regstudio.fitting.result import FitResult
from regstudio.fitting.screening import MOST_TOLD_APART
from regstudio.models.distributions.distribution import Details
from regstudio.studies.early_stopping import HeldOutLosses

MAX_GROUPS_DRAWN = MOST_TOLD_APART
MAX_MOVABLE_ROWS = 2000
"""The most rows in a table whose points can be dragged. In a denser plot every drag selects."""
FITTED = "fitted"
ROW_ORDER = "row"


@dataclass(frozen=True, eq=False)
class PlotData:
    """The rows that a fit's plots draw: fitted rows first, then excluded ones, drawn hollow."""

    fit: Fit
    places: Indices
    """The indices within the sample of the fitted rows that are drawn."""
    excluded: Indices
    """The row numbers in the table of the excluded rows and the outliers that are drawn."""
    test: Table | None = None
    """The test rows, of any group."""
    curve_grid: Floats | None = None
    """Further places on the X axis through which curves run, as they do to a figure's edges."""
    result: FitResult | None = None
    """The result of all the groups, once there is one, for the plots that compare them."""
    groups: tuple[str, ...] = ()
    """The levels whose rows are drawn, if those are only some of a fit with shared parameters."""

    @classmethod
    def drawable(cls, fit: Fit, most: int = MAX_POINTS) -> "PlotData":
        """Choose the rows to draw: all, or a random part with the outliers that it would miss."""
        count = len(fit.frame)
        left_out = fit.frame.excluded_rows, fit.frame.in_its_group(fit.frame.outliers)
        excluded = np.concatenate([rows[:: len(rows) // most + 1] for rows in left_out])
        if fit.frame.is_summarized:
            places = fit.frame.distinct_places
            return cls(fit, places[scattered(len(places), most)], excluded)
        if count <= most:
            return cls(fit, np.arange(count), excluded)
        chosen = np.random.default_rng(0).choice(count, most - 2 * MAX_OUTLIERS, replace=False)
        return cls(fit, np.union1d(chosen, extreme_places(fit)), excluded)

    def of_groups(self, groups: tuple[str, ...]) -> "PlotData":
        """Choose the rows to draw again, from only some groups of a fit with shared parameters."""
        narrowed = replace(self, groups=groups)
        frame = self.fit.frame
        places = frame.distinct_places if frame.is_summarized else np.arange(len(frame))
        places = places[narrowed.is_shown[frame.rows[places]]]
        left_out = np.concatenate([frame.excluded_rows, frame.outliers])
        left_out = left_out[narrowed.is_shown[left_out]]
        return replace(
            narrowed,
            places=places[scattered(len(places), MAX_POINTS)],
            excluded=left_out[scattered(len(left_out), MAX_POINTS)],
        )

    @cached_property
    def is_shown(self) -> Mask:
        """For each row of the table, whether it is of a group that the plot shows."""
        return self._in_groups(self.fit.frame.table)

    def _in_groups(self, table: Table) -> Mask:
        """Say which rows of a table are of `groups`. All are, if no groups were chosen."""
        frame = self.fit.frame
        if not (self.groups and frame.groups):
            return np.ones(len(table), bool)
        chosen = replace(frame.groups, levels=self.groups)
        return chosen.codes(frame.scope_for(table)) >= 0

    @cached_property
    def rows(self) -> Indices:
        """The row numbers in the table of all the drawn rows."""
        return np.concatenate([self.fit.frame.rows[self.places], self.excluded])

    @cached_property
    def table(self) -> Table:
        """The drawn rows, with the columns that the fit uses."""
        frame = self.fit.frame
        return Table(tuple(frame.table.by_name[name].take(self.rows) for name in frame.columns))

    @cached_property
    def observed(self) -> Floats:
        """The response at each drawn row."""
        return self.evaluated(self.fit.frame.response.node)

    def evaluated(self, expression: Node) -> Floats:
        """Return an expression of the model's columns at each drawn row."""
        return numbers(expression, self.fit.frame.scope_for(self.table))

    @cached_property
    def limits(self) -> Limits | None:
        """The limits of the response at each drawn row, if it may be censored."""
        if not self.fit.family.is_censored:
            return None
        low, high = (ends[self.places] for ends in self.fit.frame.limits)
        if not self.excluded.size:
            return low, high
        frame = self.fit.frame
        others: Details = dict.fromkeys(("low", "high"), np.full(len(self.excluded), np.nan))
        with suppress(InputError):  # a row may have been excluded for making no sense
            others = limits_at(frame, self.fit.spec, frame.table, self.excluded)
        return np.append(low, others["low"]), np.append(high, others["high"])

    @cached_property
    def prediction(self) -> Prediction:
        """The model's prediction at the drawn rows."""
        return predict(self.fit, self.table)

    @cached_property
    def held_out(self) -> HeldOut | None:
        """The test rows that are drawn, if the fit can be scored on any."""
        if self.test is None:
            return None
        try:
            table = own_rows(self.fit, scorable(self.fit, self.test))
            if self.groups:
                table = table.take(np.flatnonzero(self._in_groups(table)))
            held_out = HeldOut.of(self.fit, table).thinned(MAX_POINTS)
        except InputError:  # the result's notes say why
            return None
        return held_out if len(held_out.frame) else None

    @cached_property
    def held_out_losses(self) -> HeldOutLosses | None:
        """The loss on those rows along the run."""
        return HeldOutLosses(self.held_out, vertices_of(self.fit)) if self.held_out else None

    def held_out_values(self, name: str) -> Floats:
        """Return a column's values in the test rows that are drawn, which an axis has to span."""
        frame = self.held_out.frame if self.held_out else None
        if frame is None or name not in frame.table.by_name:
            return np.empty(0)
        return frame.table.by_name[name].values[frame.rows]

    @property
    def caption(self) -> str:
        """The remark on how many rows are drawn, which is empty when all of them are."""
        shown = len(self.places)
        frame = self.fit.frame
        rows = frame.rows[frame.distinct_places] if frame.is_summarized else frame.rows
        count = int(self.is_shown[rows].sum()) if self.groups else len(rows)
        return f"{shown:,} of {count:,} rows drawn; all are fitted" if shown < count else ""

    @property
    def response_label(self) -> str:
        """The axis label of the response, with its unit if it has one."""
        frame = self.fit.frame
        if frame.classes:
            return frame.outcome
        if isinstance(frame.response.shown, Name):
            column = frame.table.by_name[frame.response.shown.name]
            return f"{column.name} ({column.timescale})" if column.timescale else column.label
        return frame.response.label

    @property
    def response_column(self) -> str:
        """The column that holds the response as it is drawn, or "" if it is a class or computed."""
        frame = self.fit.frame
        if self.fit.family.is_censored:  # its column may hold a limit
            return ""
        shown = frame.response.shown
        return shown.name if isinstance(shown, Name) and not frame.classes else ""

    def movable(self, across: str, up: str) -> tuple[str, str] | None:
        """Return the names of those of a plot's two columns that dragging a point can change.

        The name of one that cannot be changed is left empty. With neither, this returns None.
        """
        table = self.fit.frame.table

        def if_editable(name: str) -> str:
            column = table.by_name.get(name)
            is_plain = column and column.kind is Kind.NUMBER and not column.formula
            return name if is_plain and not self.is_categorical(name) else ""

        names = (if_editable(across), if_editable(up))
        return names if any(names) and len(table) <= MAX_MOVABLE_ROWS else None

    @cached_property
    def by_class(self) -> Grouping:
        """The drawn rows, grouped by their class."""
        return grouping_by_class(self)

    def of_fitted(self, values: Values) -> Floats:
        """Evaluate, at the drawn rows, values that only fitted rows have. Excluded rows get NaN."""

        def of(block: slice) -> Floats:
            first, end, _ = block.indices(len(self.fit.frame))
            start, stop = self.places.searchsorted([first, end])
            return values(block)[self.places[start:stop] - first]

        parts = mapped(of, blocks(len(self.fit.frame), self.fit.linearization.width))
        return np.concatenate([*parts, np.full(len(self.excluded), np.nan)])

    def is_categorical(self, name: str) -> bool:
        """Tell whether a column is text, or a predictor that the model treats as a category."""
        is_text = self.fit.frame.table.by_name[name].kind is Kind.TEXT
        return is_text or name in self._categorical_predictors

    @cached_property
    def _categorical_predictors(self) -> set[str]:
        return {*self.fit.frame.statement.predictors} - {*continuous_predictors(self.fit)}

    def levels(self, name: str, fitted_only: bool = True) -> Floats:
        """Return the distinct stored values of a column, by default in the fitted rows only."""
        frame = self.fit.frame
        stored = frame.table.by_name[name].values
        if frame.within and not fitted_only:  # all groups stand along the same axis
            return frame.table.by_name[name].distinct
        rows = self._fitted_rows
        values = distinct(lambda block: stored[rows[block]], len(rows))
        others = stored[self.excluded[: 0 if fitted_only else None]]
        return np.union1d(values, others[~np.isnan(others)])

    @cached_property
    def _fitted_rows(self) -> Indices:
        """The row numbers in the table of all the fitted rows of the groups that are shown."""
        rows = self.fit.frame.rows
        return rows[self.is_shown[rows]] if self.groups else rows

    def is_far(self, values: Floats, log: bool = False) -> Mask:
        """Mark the drawn rows that are excluded, and whose values are too far off for an axis."""
        return far_excluded(values, len(self.places), log)

    def is_far_along(self, choice: str, log: bool = False) -> Mask:
        """Mark the drawn rows that the axis of a column leaves out."""
        name = choice.removeprefix(COLUMN)
        if choice in (ROW_ORDER, FITTED) or self.is_categorical(name):
            return np.zeros(len(self.rows), bool)
        return self.is_far(self.fit.frame.table.by_name[name].values[self.rows], log)

    def along(self, choice: str, log: bool = False) -> tuple[Placer, Axis]:
        """Return a function that places rows along a column or the row order, and its axis.

        Categories are jittered.
        """
        if choice == ROW_ORDER:
            return along_rows(np.append(self.rows, self._fitted_rows[[0, -1]]), log)
        column = self.fit.frame.table.by_name[choice.removeprefix(COLUMN)]
        if self.is_categorical(column.name):
            return along_categories(column, self.levels(column.name, fitted_only=False))
        log = log and column.kind is Kind.NUMBER
        near = self.rows[~self.is_far_along(choice, log)]
        spanned = [
            column.values[near],
            *extreme_values(column, self._fitted_rows),
            self.held_out_values(column.name),
        ]
        return along_numbers(column, np.concatenate(spanned), log)

    @cached_property
    def natural_x(self) -> str:
        """The default choice of X axis.

        It is the one predictor that shows the whole model, with a curve for each group, if there is
        one. Otherwise it is the fitted value, or the row order for a model with no predictors.
        """
        predictors = self.fit.frame.statement.predictors
        if not predictors:
            return ROW_ORDER
        for name in (continuous_predictors(self.fit) or predictors[:1])[:2]:
            shown = 1 if self.grouping(name).column is None else 2
            if len(predictors) == shown:
                return COLUMN + name
        return FITTED

    def band_options(self, *kinds: str) -> list[Option]:
        """Return the switches of these bands. A penalized fit or a network never has any."""
        if not self.fit.model.has_standard_errors:
            return []
        level = percent(self.fit.spec.level)
        return [
            Option(kind, f"{level} {kind} band", ON if kind == "confidence" else OFF)
            for kind in kinds
        ]

    @property
    def log_x(self) -> Option:
        """The option of a log X axis, on by default for library curves usually drawn so."""
        model = self.fit.frame.statement
        usual = any(part.curve.log_x for part in model.components)
        if self.fit.frame.has_trials and self.fit.frame.has_terms:  # a log dose
            factors = self.fit.frame.matrix.design.formula.factors
            functions = [one.function for one in factors if isinstance(one, Call)]
            usual = any(name in ("log", "log2", "log10") for name in functions)
        return Option("log_x", "Log X axis", ON if usual and self.natural_x != FITTED else OFF)

    @cached_property
    def usual_grouping(self) -> Grouping:
        """The grouping of the default fit plot, shared so that a color means one thing in all."""
        return self.grouping(self.natural_x.partition(COLUMN)[2])

    def grouping(self, other_than: str, most_groups: int = MAX_GROUPS_DRAWN) -> Grouping:
        """Group the rows by color, for a plot along the predictor `other_than`."""
        return grouping_by_predictor(self, other_than, most_groups)
