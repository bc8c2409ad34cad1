"""A predictor in which each row takes the parameters of its own group."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import EVERY_ROW, Places, lazy
from regstudio.expressions.evaluate import Scope
from regstudio.models.factors import Category
from regstudio.models.grouped import Sharing, joint_matrix
from regstudio.models.predictors.linear import LinearPredictor
from regstudio.models.predictors.row_function import Derivatives, RowFunction
from regstudio.models.terms import MAX_PARAMETERS


@dataclass(frozen=True, eq=False)
class GroupedPredictor(RowFunction):
    """The predictor of one group, repeated for each with some parameters in common."""

    single: RowFunction
    sharing: Sharing
    codes: Floats
    """The group of each row."""

    @property
    def names(self) -> list[str]:
        return self.sharing.names

    @property
    def kinked(self) -> list[int]:
        return sorted(set(self.sharing.places[:, self.single.kinked].ravel().tolist()))

    @property
    def categories(self) -> dict[Category, Floats]:
        return {self.sharing.groups: self.codes}

    def take(self, places: Places) -> Self:
        if isinstance(places, slice) and places == EVERY_ROW:
            return self
        return replace(self, single=self.single.take(places), codes=self.codes[places])

    def over(self, scope: Scope) -> Self:
        return replace(self, single=self.single.over(scope), codes=self.sharing.groups.codes(scope))

    def derivatives(self, theta: Floats) -> Derivatives:
        return _GroupedDerivatives(self._by_row, self._places, self.codes >= 0, theta)

    @lazy
    def _by_row(self) -> RowFunction:
        """The predictor as a stack in which each row is a member, and so has a θ of its own."""
        return self.single.take(np.arange(len(self.codes))[:, None])

    @lazy
    def _places(self) -> Indices:
        """Where in θ each row finds its parameters. A row of no group borrows the first one's."""
        return self.sharing.places[np.where(self.codes >= 0, self.codes, 0).astype(np.intp)]


def for_each_group(predictor: RowFunction, sharing: Sharing, codes: Floats) -> RowFunction:
    """Return the predictor with a copy for each group of each parameter that is not shared.

    Terms stay terms, with a column for each copy, unless that makes too many.
    """
    own = replace(sharing, parameters=tuple(predictor.names))
    matrix = predictor.design_matrix
    if matrix is not None and len(own.names) <= MAX_PARAMETERS:
        return LinearPredictor(joint_matrix(matrix, own, codes))
    return GroupedPredictor(predictor, own, codes)


class _GroupedDerivatives(Derivatives):
    def __init__(self, by_row: RowFunction, places: Indices, is_known: Mask, theta: Floats) -> None:
        self._own = by_row.derivatives(theta[..., places])
        self._places = places
        self._is_known = is_known
        self._shape = theta.shape

    def jacobian_along(self, basis: Floats | None) -> Floats:
        if basis is None or len(self._shape) > 1:
            return super().jacobian_along(basis)
        from scipy import sparse  # it takes 0.1 s to import

        # Each row has only a few parameters, however many there are in all.
        length, width = self._places.shape
        firsts = np.arange(length + 1) * width
        entries = (self._own_jacobian.ravel(), self._places.ravel(), firsts)
        along: Floats = (sparse.csr_array(entries, shape=(length, self._shape[-1])) @ basis).T
        return along

    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        places = self._places
        by_row = self._own.hessian(np.ascontiguousarray(weights)[..., None], None)
        total = np.zeros((*self._shape, self._shape[-1]))
        cells: Any = (..., places[:, :, None], places[:, None, :])
        np.add.at(total, cells, by_row)
        return total if basis is None else basis.T @ total @ basis

    def _values(self) -> Floats:
        return np.where(self._is_known, self._own.values[..., 0], np.nan)

    def _jacobian(self) -> Floats:
        jacobian = np.zeros((*self._shape, len(self._places)))
        jacobian[..., self._places, np.arange(len(self._places))[:, None]] = self._own_jacobian
        return jacobian

    @lazy
    def _own_jacobian(self) -> Floats:
        """Each row's derivatives in its own parameters, as `[..., row, parameter]`."""
        return np.asarray(self._own.jacobian[..., 0] * self._is_known[:, None])
