"""A predictor in which each row takes the parameters of its own group."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import EVERY_ROW, Places, lazy
from regstudio.expressions.evaluate import Scope
from regstudio.models.factors import Category
from regstudio.models.grouped import Sharing, joint_matrix, members_of
from regstudio.models.predictors.linear import LinearPredictor
from regstudio.models.predictors.row_function import Derivatives, RowFunction


class _Member(NamedTuple):
    """One group's rows, the places of its parameters in θ, and the predictor at those rows."""

    rows: Indices
    places: Indices
    predictor: RowFunction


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
        return _GroupedDerivatives(self._members, theta, len(self.codes))

    @lazy
    def _members(self) -> list[_Member]:
        places = self.sharing.places
        pairs = zip(members_of(self.codes, len(places)), places, strict=True)
        return [_Member(rows, own, self.single.take(rows)) for rows, own in pairs if rows.size]


def for_each_group(predictor: RowFunction, sharing: Sharing, codes: Floats) -> RowFunction:
    """Return the predictor with a copy for each group of each parameter that is not shared."""
    own = replace(sharing, parameters=tuple(predictor.names))
    if (matrix := predictor.design_matrix) is not None:
        return LinearPredictor(joint_matrix(matrix, own, codes))
    return GroupedPredictor(predictor, own, codes)


class _GroupedDerivatives(Derivatives):
    def __init__(self, members: list[_Member], theta: Floats, length: int) -> None:
        self._members = members
        self._theta = theta
        self._length = length

    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        total = np.zeros((*self._theta.shape, self._theta.shape[-1]))
        for member in self._members:
            own = self._of(member).hessian(weights[..., member.rows], None)
            total[..., member.places[:, None], member.places] += own
        return total if basis is None else basis.T @ total @ basis

    def _values(self) -> Floats:
        values = np.full((*self._theta.shape[:-1], self._length), np.nan)
        for rows, places, predictor in self._members:
            values[..., rows] = predictor.values(self._theta[..., places])
        return values

    def _jacobian(self) -> Floats:
        jacobian = np.zeros((*self._theta.shape, self._length))
        for member in self._members:
            jacobian[..., member.places[:, None], member.rows] = self._of(member).jacobian
        return jacobian

    def _of(self, member: _Member) -> Derivatives:
        return member.predictor.derivatives(self._theta[..., member.places])
