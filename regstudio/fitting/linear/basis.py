"""What the two ways of solving least squares have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import summed
from regstudio.compute.products import gram_of
from regstudio.compute.twofloat import TwoFloat
from regstudio.fitting.linear.centering import Centering
from regstudio.fitting.model.frame import ModelFrame
from regstudio.models.design_matrix import DesignMatrix

EPSILON = float(np.finfo(np.float64).eps)


class Solution(NamedTuple):
    coefficients: TwoFloat
    """Of C, as one column."""
    residuals: Floats
    rss: float


@dataclass(frozen=True, eq=False)
class Basis(ABC):
    """Z = C · rough · polish, where the first product is where digits could be lost."""

    centering: Centering
    estimable: Indices
    rough: Floats
    polish: Floats

    @property
    def width(self) -> int:
        return len(self.centering.unit)

    @abstractmethod
    def orthonormal(self, matrix: DesignMatrix, rows: slice) -> Floats:
        """Some rows of Z, as [column, row]."""

    @abstractmethod
    def fitted(self, matrix: DesignMatrix, rows: slice, coefficients: TwoFloat) -> Floats: ...

    @abstractmethod
    def solution(self, frame: ModelFrame) -> Solution: ...

    def polished(self, frame: ModelFrame) -> Self:
        """With the polish that makes Z orthonormal, of one that has none yet."""

        def products(rows: slice) -> Floats:
            return gram_of(self.orthonormal(frame.matrix, rows), frame.weights[rows])

        return replace(self, polish=whitening(summed(products, len(frame), self.width)))

    def flat(self, frame: ModelFrame) -> TwoFloat:
        """The coefficients of a fit that is `level_of` the frame everywhere."""
        coefficients = np.zeros((len(self.estimable), 1))
        coefficients[0] = level_of(frame) * self.centering.unit[0]
        return TwoFloat.of(coefficients)


def level_of(frame: ModelFrame) -> float:
    """It is taken off y first, since y may be far from 0."""
    return frame.y_mean * frame.has_intercept


def whitening(gram: Floats) -> Floats:
    """The triangular T with TᵀGT = I."""
    return np.asarray(np.linalg.inv(np.linalg.cholesky(gram).T))
