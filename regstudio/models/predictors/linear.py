"""The predictor of terms: X·θ, plus any offset."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import EVERY_ROW, Places, lazy
from regstudio.compute.products import combined
from regstudio.compute.quiet import quietly
from regstudio.expressions.evaluate import Scope
from regstudio.feedback.errors import InputError
from regstudio.models.design_matrix import DesignMatrix
from regstudio.models.factors import Category
from regstudio.models.predictors.class_scores import ClassTerms
from regstudio.models.predictors.row_function import Derivatives, RowFunction, no_curvature

CACHED_VALUES = 750_000
"""X is kept between evaluations if it has no more entries than one block of a pass."""


@dataclass(frozen=True, eq=False)
class LinearPredictor(RowFunction):
    """X·θ. Only the rows that are evaluated are built, so a pass never holds the whole of X."""

    matrix: DesignMatrix
    rows: slice = field(default_factory=lambda: EVERY_ROW)
    members: int | None = None
    """For a stack, the number of equal parts that the rows fall into. Each has a θ of its own."""

    @property
    def names(self) -> list[str]:
        return self.matrix.design.names

    @property
    def categories(self) -> dict[Category, Floats]:
        return self.design_matrix.codes

    @property
    def design_matrix(self) -> DesignMatrix:
        if self.rows == EVERY_ROW:
            return self.matrix
        return self.matrix.take(self.rows)

    def for_classes(self, classes: tuple[str, ...]) -> RowFunction:
        if self.matrix.offset is not None:
            raise InputError(
                "An offset would add the same to the score of every class, which changes no "
                "probability. Leave it out, or make it a term."
            )
        return ClassTerms(self, classes)

    def penalty_scales(self, weights: Floats) -> Floats:
        matrix = self.design_matrix
        is_slope = [bool(column.term) for column in matrix.design.columns]
        return matrix.spreads(weights, matrix.means(weights)) * is_slope

    def take(self, places: Places) -> Self:
        if not isinstance(places, slice):
            matrix = self.design_matrix.take(places.ravel())
            return type(self)(matrix, members=len(places) if places.ndim > 1 else None)
        if places == EVERY_ROW:
            return self
        return type(self)(self.design_matrix, places)

    def over(self, scope: Scope) -> Self:
        return type(self)(self.matrix.design.matrix(scope))

    def derivatives(self, theta: Floats) -> Derivatives:
        is_small = self.matrix.length * len(self.names) <= CACHED_VALUES
        columns = self._cached_columns if is_small else self._columns()
        return _LinearDerivatives(columns, theta, self._offset())

    def _offset(self) -> Floats | None:
        if self.matrix.offset is None:
            return None
        offset = self.matrix.offset[self.rows]
        return offset if self.members is None else offset.reshape(self.members, -1)

    @lazy
    def _cached_columns(self) -> Floats:
        return self._columns()

    @quietly
    def _columns(self) -> Floats:
        columns = self.matrix.floats(self.rows)
        if self.members is None:
            return columns
        return columns.reshape(len(columns), self.members, -1).swapaxes(0, 1)


class _LinearDerivatives(Derivatives):
    def __init__(self, columns: Floats, theta: Floats, offset: Floats | None) -> None:
        self._offset = offset
        self._columns = columns
        self._theta = theta

    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        return no_curvature(self._theta.shape[-1], basis)

    def _values(self) -> Floats:
        if self._columns.ndim > 2:
            values = np.asarray(np.einsum("...p,...pr->...r", self._theta, self._columns))
        else:
            values = combined(self._theta, self._columns)
        return values if self._offset is None else values + self._offset

    def _jacobian(self) -> Floats:
        return self._columns
