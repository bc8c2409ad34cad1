"""The predictor of a score that is the same in every row, such as a gamma's shape."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import Places, count_of
from regstudio.expressions.evaluate import Scope
from regstudio.models.predictors.row_function import Derivatives, RowFunction, no_curvature


@dataclass(frozen=True, eq=False)
class ConstantPredictor(RowFunction):
    """One parameter. Its value is not repeated for each row, but it broadcasts against them."""

    name: str
    length: int

    is_constant = True

    @property
    def names(self) -> list[str]:
        return [self.name]

    def take(self, places: Places) -> Self:
        return type(self)(self.name, count_of(places, self.length))

    def over(self, scope: Scope) -> Self:
        return type(self)(self.name, scope.length)

    def derivatives(self, theta: Floats) -> Derivatives:
        return _ConstantDerivatives(theta, self.length)


class _ConstantDerivatives(Derivatives):
    def __init__(self, theta: Floats, length: int) -> None:
        self._theta = theta
        self._length = length

    def gradient(self, weights: Floats) -> Floats:
        return np.asarray(weights.sum(axis=-1, keepdims=True))

    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        return no_curvature(1, basis)

    def _values(self) -> Floats:
        is_stack = self._theta.ndim > 1
        return self._theta if is_stack else self._theta[0]

    def _jacobian(self) -> Floats:
        return np.broadcast_to(1.0, (1, self._length))
