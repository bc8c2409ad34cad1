"""The rows that are fitted, with what the model makes of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.order import Extent
from regstudio.compute.passes import summed, taken
from regstudio.compute.products import are_ones, totals
from regstudio.data.scope import scope_of
from regstudio.data.table import Column, Table
from regstudio.data.timescale import Timescale
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.tree import Call, Name, names, walk
from regstudio.feedback.notes import Note
from regstudio.models.density import Density, NamedDensity
from regstudio.models.design_matrix import DesignMatrix
from regstudio.models.distributions.distribution import Distribution
from regstudio.models.equation import Equation
from regstudio.models.factors import Category, Quantity
from regstudio.models.families import Family
from regstudio.models.grouped import JointEquation, JointFormula, JointRows, Sharing
from regstudio.models.links import IDENTITY, Link
from regstudio.models.mean import EquationRows, Predictor, TermRows
from regstudio.models.terms import Formula

LARGEST = 1e100  # so that no square, sum or ratio of the data overflows
MANY_ROWS = 8192
"""Past this, a well-conditioned fit gives up a few of its 16 digits for speed."""


@dataclass(frozen=True)
class Weighting:
    """Relative weights, or standard deviations that are known."""

    quantity: Quantity
    known: bool

    @property
    def follows_the_fit(self) -> bool:
        return Call("fitted", ()) in walk(self.quantity.node)

    def weights(self, values: Floats) -> Floats:
        return values**-2.0 if self.known else values


class Level(NamedTuple):
    groups: Category
    code: int

    @property
    def label(self) -> str:
        return self.groups.levels[self.code]


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that are fitted, as X, y and weights."""

    table: Table
    model: Formula | Equation
    rows: Indices
    excluded: Mask
    """For each row of the table, whether the user left it out, by hand or by a condition."""
    right_side: DesignMatrix | EquationRows | JointRows
    response: Quantity
    y: Floats
    weighting: Weighting | None
    weights: Floats
    notes: tuple[Note, ...]
    family: Family
    link: Link
    classes: tuple[str, str] | None
    """What 0 and 1 stand for in a binary response."""
    within: "Level | None" = None
    """The one group that these rows belong to."""
    single: "Sample | None" = None
    """Of a joint fit of groups: the same rows, under the model for one group."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def formula(self) -> Formula:
        assert isinstance(self.model, Formula)
        return self.model

    @property
    def equation(self) -> Equation:
        assert isinstance(self.model, Equation)
        return self.model

    @property
    def matrix(self) -> DesignMatrix:
        assert isinstance(self.right_side, DesignMatrix)
        return self.right_side

    @property
    def parameters(self) -> list[str]:
        return (
            self.model.parameters if isinstance(self.model, Equation) else self.matrix.design.names
        )

    @property
    def distribution(self) -> Distribution | None:
        return self.model.distribution if isinstance(self.model, NamedDensity) else None

    @property
    def sharing(self) -> Sharing | None:
        return self.model.sharing if isinstance(self.model, JointEquation | JointFormula) else None

    @property
    def outcome(self) -> str:
        """What the fitted values are of."""
        label = self.response.label
        if self.classes is None:
            return label
        is_true = self.classes[1] == "1" and not isinstance(self.response.shown, Name)
        return f"P({label})" if is_true else f"P({label} = {self.classes[1]})"

    @property
    def linked_outcome(self) -> str:
        """What the right side gives."""
        if self.link is IDENTITY:
            return self.outcome
        return f"{self.link.name} {self.outcome if self.classes else f'E({self.outcome})'}"

    def as_predictor(self) -> Predictor:
        """The right side as a function of θ."""
        right = self.right_side
        return TermRows(right) if isinstance(right, DesignMatrix) else right

    def take(self, places: Indices) -> "Sample":
        """Some of the rows, for a trial fit. The design matrix of terms is not cut down."""
        right = self.right_side
        return replace(
            self,
            rows=taken(self.rows, places),
            y=taken(self.y, places),
            weights=taken(self.weights, places),
            right_side=right if isinstance(right, DesignMatrix) else right.take(places),
        )

    def part(self, places: Indices) -> "Sample":
        """Some of the rows, as a whole sample."""
        taken = self.take(places)
        if isinstance(self.right_side, DesignMatrix):
            return replace(taken, right_side=self.right_side.take(places))
        return taken

    @property
    def categories(self) -> dict[Category, Floats]:
        """With the level of each row."""
        if isinstance(self.right_side, JointRows):
            return {self.right_side.sharing.groups: self.right_side.codes}
        return self.right_side.codes if isinstance(self.right_side, DesignMatrix) else {}

    def category_of(self, column: str) -> Category | None:
        """The category whose levels are the values of that column, if any."""
        return next((found for found in self.categories if found.label == column), None)

    @property
    def is_tallied(self) -> bool:
        """Whether each weight says how many observations its row stands for."""
        is_density = isinstance(self.ungrouped.model, Density)
        return bool(self.weighting and (self.family.variance or is_density))

    @property
    def frequencies(self) -> Floats:
        return self.weights if self.is_tallied else np.broadcast_to(1.0, len(self))

    @cached_property
    def observations(self) -> float:
        """The N of every formula."""
        total = float(self.weights.sum()) if self.is_tallied else float(len(self))
        return int(total) if total.is_integer() and total < 2**53 else total

    def sum_of(self, values: Callable[[slice], Floats], width: int = 1) -> float:
        """Σ w·v, where `values` gives v for a block of rows."""
        return float(
            summed(lambda rows: totals(values(rows), self.weights[rows]), len(self), width)
        )

    @cached_property
    def total_weight(self) -> float:
        return float(len(self) if are_ones(self.weights) else self.weights.sum())

    @cached_property
    def y_extent(self) -> Extent:
        return self.table.extent_of(self.y)

    @cached_property
    def y_mean(self) -> float:
        """Weighted."""
        return self.sum_of(self.y.__getitem__) / self.total_weight

    @property
    def start_level(self) -> float:
        """Where a flat start lies: one standard deviation below the mean."""
        return self.y_mean - float(np.sqrt(self.total / self.total_weight))

    @property
    def ungrouped(self) -> "Sample":
        """Under the model of one group."""
        return self.single or self

    @cached_property
    def size(self) -> float:
        """Σ w y²."""
        return self.sum_of(lambda rows: self.y[rows] ** 2)

    @cached_property
    def total(self) -> float:
        """The RSS of a model with no predictors, which R² compares with."""
        if not self.model.centered:
            return self.size
        y, first = self.y, self.y[0]
        rest = self.sum_of(lambda rows: y[rows] - first) / self.total_weight
        return self.sum_of(lambda rows: (y[rows] - first - rest) ** 2)

    @property
    def known_sigmas(self) -> bool:
        return self.weighting is not None and self.weighting.known

    @property
    def weighting_columns(self) -> list[str]:
        return names(self.weighting.quantity.shown) if self.weighting else []

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.model.columns, *self.weighting_columns]))

    @cached_property
    def timescales(self) -> dict[str, Timescale]:
        return timescales_of([self.table.by_name[name] for name in self.columns])

    @property
    def excluded_rows(self) -> Indices:
        """Those that would otherwise be among the fitted ones."""
        return self.in_its_group(np.flatnonzero(self.excluded))

    @cached_property
    def absent_levels(self) -> dict[Category, Floats]:
        """The codes of the levels that other groups have and this one lacks."""
        categories = self.categories.items() if self.within else ()
        absent = {
            one: np.setdiff1d(np.arange(len(one.levels), dtype=float), codes)
            for one, codes in categories
        }
        return {one: codes for one, codes in absent.items() if codes.size}

    def in_its_group(self, rows: Indices) -> Indices:
        """Of some rows of the table."""
        if self.within is None or not rows.size:
            return rows
        column = self.table.by_name[self.within.groups.label].take(rows)
        codes = self.within.groups.codes(scope_of(Table((column,))))
        return rows[np.flatnonzero(codes == self.within.code)]

    def scope_for(self, table: Table) -> Scope:
        """Other rows, seen as the fitted ones were."""
        return scope_of(table, timescales=self.timescales)


def timescales_of(columns: list[Column]) -> dict[str, Timescale]:
    return {column.name: column.timescale for column in columns if column.timescale}
