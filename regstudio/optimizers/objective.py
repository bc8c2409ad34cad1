"""What an optimizer may ask of the function that it minimizes."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]


class Objective(Protocol):
    @property
    def count(self) -> int:
        """Of rows."""

    def loss(self, point: Vector) -> float:
        """Infinite or NaN where the model is undefined."""

    def confined(self, point: Vector) -> Vector:
        """The nearest point within the bounds."""

    def gradient(self, point: Vector) -> Vector:
        """Zero along a coordinate that cannot move downhill, as at a bound. The second-order
        methods leave such a coordinate out likewise, so that no optimizer need know of bounds."""

    def batch_gradient(self, point: Vector, rows: NDArray[np.intp]) -> Vector:
        """An estimate of the gradient from some of the rows."""

    def hessian(self, point: Vector) -> Matrix: ...

    def linearized(self, point: Vector) -> tuple[Matrix, Vector]:
        """A and b, such that a move δ changes the loss by about |Aδ + b|² − |b|²."""

    def modest_rate(self, point: Vector) -> Vector | float:
        """A learning rate that suits the curvature here, for all coordinates or for each."""

    def solution(self) -> Vector:
        """The minimum in closed form."""
