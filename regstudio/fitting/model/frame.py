"""The rows that are fitted, with what the model's text makes of them."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.order import Extent
from regstudio.compute.passes import lazy, taken
from regstudio.data.scope import scope_of
from regstudio.data.selection import NO_ROWS
from regstudio.data.table import Column, Table
from regstudio.data.timescale import Timescale
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.tree import Name, names
from regstudio.feedback.notes import Note
from regstudio.fitting.model.response import ResponseRows
from regstudio.models.design_matrix import DesignColumn, DesignMatrix
from regstudio.models.factors import Category
from regstudio.models.grouped import Sharing
from regstudio.models.left_sides.registry import left_side_of
from regstudio.models.left_sides.tallies import REPLICATES
from regstudio.models.predictors.equation import EquationPredictor
from regstudio.models.predictors.linear import LinearPredictor
from regstudio.models.predictors.network import NetworkPredictor
from regstudio.models.predictors.row_function import RowFunction
from regstudio.models.spread import Spread
from regstudio.models.statement import Statement
from regstudio.models.x_errors import XErrors

LARGEST = 1e100
"""The limit on the size of the data, so that no square, sum or ratio of them overflows."""
MANY_ROWS = 8192
"""Past this many rows, a well-conditioned fit gives up a few of its 16 digits for speed."""


class Level(NamedTuple):
    """One of the groups that a column divides the rows into."""

    groups: Category
    code: int

    @property
    def label(self) -> str:
        """The group's name."""
        return self.groups.levels[self.code]


@dataclass(frozen=True, eq=False)
class Joint:
    """What a frame knows if it fits all the groups at once, with some parameters in common."""

    sharing: Sharing
    single: "ModelFrame"
    """The same rows, under the model of one group."""
    guesses: Floats
    """Starts for the coefficients, from fits of the groups apart and together."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelFrame(ResponseRows):
    """The rows of a table that a fit uses, as a response, weights and predictors."""

    table: Table
    statement: Statement
    excluded: Mask
    """For each row of the table, whether the user left it out, by hand or by a condition."""
    predictors: tuple[RowFunction, ...]
    """The function that gives each of the family's scores."""
    notes: tuple[Note, ...]
    within: Level | None = None
    """The one group that these rows belong to, where groups are fitted apart."""
    joint: Joint | None = None
    outliers: Indices = field(default_factory=lambda: NO_ROWS)
    """The numbers in the table of the rows that were removed as outliers, from any group."""
    is_linked: bool = False
    """Whether the right side passes through a link, and so is not in the units of y."""
    by_hand: Mask | None = None
    """The rows of the table that the user excluded one by one, whatever the condition says."""
    spread: Spread | None = None
    """How the noise's SD differs from row to row, if that is estimated."""
    x_errors: XErrors | None = None
    """The predictors that are measured with errors. Between groups, the curve is that of one."""

    def take(self, places: Indices) -> "ModelFrame":
        """Return the frame of some of the rows."""
        return replace(
            self,
            rows=taken(self.rows, places),
            y=taken(self.y, places),
            weights=taken(self.weights, places),
            details={name: taken(values, places) for name, values in self.details.items()},
            predictors=tuple(predictor.take(places) for predictor in self.predictors),
            spread=self.spread and self.spread.take(places),
            x_errors=self.x_errors and self.x_errors.take(places),
        )

    def at_rows_of(self, scope: Scope) -> "ModelFrame":
        """Return the frame with its predictors, and any spread or errors in X, at other rows."""
        return replace(
            self,
            predictors=tuple(predictor.over(scope) for predictor in self.predictors),
            spread=self.spread and self.spread.over(scope),
            x_errors=self.x_errors and self.x_errors.over(scope),
        )

    # The right side

    @property
    def coefficient_names(self) -> list[str]:
        """The parameters of the right side, which leaves out those of the noise."""
        return [name for predictor in self.predictors for name in predictor.names]

    @lazy
    def has_terms(self) -> bool:
        """Whether the right side is X·θ."""
        return self.predictors[0].design_matrix is not None

    @property
    def matrix(self) -> DesignMatrix:
        """X, of a frame that has terms."""
        matrix = self.predictors[0].design_matrix
        assert matrix is not None
        return matrix

    @property
    def scored_classes(self) -> tuple[str, ...]:
        """The classes that each have a score of their own, if the family is of that kind."""
        return self.predictors[0].scored_classes

    @property
    def with_one_score(self) -> "ModelFrame":
        """The frame that has one coefficient for each column of X, even if each class has one."""
        if not self.scored_classes:
            return self
        return replace(self, predictors=(self.predictors[0].one_score,))

    @property
    def column_places(self) -> Indices:
        """Where in θ the coefficients of the columns of X are, as `[score, column]`."""
        return np.arange(len(self.coefficient_names)).reshape(-1, len(self.matrix.design.columns))

    @property
    def coefficient_columns(self) -> tuple[DesignColumn, ...]:
        """The column of X that each coefficient multiplies."""
        return self.matrix.design.columns * len(self.column_places)

    @property
    def has_intercept(self) -> bool:
        """Whether the first coefficient is an intercept that every row has."""
        return self.has_terms and self.matrix.design.has_intercept

    @property
    def offset(self) -> Floats | None:
        """What is added to X·θ in each row, if the terms have an offset."""
        return self.matrix.offset if self.has_terms else None

    @property
    def less_offset(self) -> "ModelFrame":
        """The frame with any offset taken from both sides, which leaves X·θ to fit y − offset."""
        return self if self.offset is None else self._less_offset

    @lazy
    def _less_offset(self) -> "ModelFrame":
        assert self.offset is not None
        predictor = LinearPredictor(replace(self.matrix, offset=None))
        return replace(self, y=self.y - self.offset, predictors=(predictor,))

    @property
    def equation(self) -> EquationPredictor | None:
        """The right side, if it is one equation for all the rows."""
        return self.predictors[0].equation

    @lazy
    def network(self) -> NetworkPredictor | None:
        """The right side, if it is a neural network."""
        return self.predictors[0].network

    @property
    def categories(self) -> dict[Category, Floats]:
        """Each category that the right side uses, with the level of each row."""
        return self.predictors[0].categories

    def category_of(self, column: str) -> Category | None:
        """Return the category whose levels are the values of that column, if there is one."""
        return next((found for found in self.categories if found.label == column), None)

    # The response, under this right side

    @property
    def event(self) -> str | None:
        """The class whose probability is the mean, if the response is binary."""
        return self.classes[1] if self.classes and not self.scored_classes else None

    @property
    def outcome(self) -> str:
        """What the fitted values are of, such as `y` or `P(result = pass)`."""
        label = self.response.label
        if self.event is None:
            return label
        is_condition = self.event == "1" and not isinstance(self.response.shown, Name)
        return f"P({label})" if is_condition else f"P({label} = {self.event})"

    @lazy
    def is_summarized(self) -> bool:
        """Whether the table has a mean, an SD and n, and y only stands in for the raw values."""
        return left_side_of(self.statement.response).form is REPLICATES

    @lazy
    def y_extent(self) -> Extent:
        """The least, the greatest and the total of y."""
        return self.table.extent_of(self.y)

    @lazy
    def total_squares(self) -> float:
        """The RSS of a model with no predictors, which R² compares with. An offset stays."""
        if self.offset is not None and not self.is_linked:
            return self.less_offset.total_squares
        if not self.statement.centered:
            return self.raw_squares
        # The first value is taken off before the mean, since y may be far from 0.
        first = self.y[0]
        rest = self.sum_of(lambda rows: self.y[rows] - first) / self.total_weight
        return self.sum_of(lambda rows: (self.y[rows] - first - rest) ** 2)

    @property
    def start_level(self) -> float:
        """Where a flat start of least squares lies: one standard deviation below the mean."""
        return self.y_mean - math.sqrt(self.total_squares / self.total_weight)

    # The table

    @property
    def weighting_columns(self) -> list[str]:
        """The columns that the weights and the spread are made from."""
        columns = names(self.weighting.quantity.shown) if self.weighting else []
        return columns + self.spread.columns if self.spread else columns

    @property
    def columns(self) -> list[str]:
        """Every column that the model, its weights or its errors use."""
        of_x = self.x_errors.sd_columns if self.x_errors else []
        return list(dict.fromkeys([*self.statement.columns, *self.weighting_columns, *of_x]))

    @lazy
    def timescales(self) -> dict[str, Timescale]:
        """How each column of dates or times is counted."""
        return timescales_of([self.table.by_name[name] for name in self.columns])

    def scope_for(self, table: Table) -> Scope:
        """Return other rows, seen as the fitted ones were."""
        return scope_of(table, timescales=self.timescales)

    def codes_of(self, groups: Category) -> Floats:
        """Return the code of the level of every row of the table, fitted or not."""
        return groups.codes(self.scope_for(self.table))

    # Groups

    @property
    def groups(self) -> Category | None:
        """The groups that these rows are fitted with, or that they are one of."""
        if self.within:
            return self.within.groups
        return self.sharing.groups if self.sharing else None

    @property
    def sharing(self) -> Sharing | None:
        """Which parameters the groups have in common, if they are fitted all at once."""
        return self.joint.sharing if self.joint else None

    @property
    def ungrouped(self) -> "ModelFrame":
        """The frame under the model of one group."""
        return self.joint.single if self.joint else self

    @property
    def excluded_rows(self) -> Indices:
        """The rows that the user left out, which would otherwise be among the fitted ones."""
        return self.in_its_group(np.flatnonzero(self.excluded))

    @lazy
    def absent_levels(self) -> dict[Category, Floats]:
        """The codes of the levels that other groups have and this one lacks, by category."""
        if self.within is None:
            return {}
        absent = {
            category: np.setdiff1d(np.arange(len(category.levels), dtype=float), codes)
            for category, codes in self.categories.items()
        }
        return {category: codes for category, codes in absent.items() if codes.size}

    def in_its_group(self, rows: Indices) -> Indices:
        """Return those of some rows of the table that belong to this frame's group."""
        if self.within is None or not rows.size:
            return rows
        column = self.table.by_name[self.within.groups.label].take(rows)
        codes = self.within.groups.codes(scope_of(Table((column,))))
        return rows[np.flatnonzero(codes == self.within.code)]


def timescales_of(columns: list[Column]) -> dict[str, Timescale]:
    """Return how each of these columns is counted, for those that hold dates or times."""
    return {column.name: column.timescale for column in columns if column.timescale}
