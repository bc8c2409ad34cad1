"""What an optimizer may ask of the function that it minimizes."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from regstudio.optimizers.l1 import L1Part

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]


class Differentiable(Protocol):
    """A sum over rows, as a function of a point, with its derivatives and its bounds."""

    @property
    def count(self) -> int:
        """The number of rows in the sum."""

    def value(self, point: Vector) -> float:
        """Return the function's value, which is infinite or NaN where the model is undefined."""

    def confined(self, point: Vector) -> Vector:
        """Return the nearest point within the bounds."""

    def allowed(self, point: Vector, move: Vector) -> Vector:
        """Return a move, or one in its place that keeps to any constraints besides the bounds."""

    def gradient(self, point: Vector) -> Vector:
        """Return the gradient, with 0 for a coordinate that cannot move downhill, as at a bound.

        The second-order methods leave such a coordinate out too, so no optimizer knows of bounds.
        """

    def batch_gradient(self, point: Vector, rows: NDArray[np.intp]) -> Vector:
        """Return an estimate of the gradient from some of the rows."""

    def l1_part(self, point: Vector) -> L1Part | None:
        """Return a lasso's part of the value, which the gradient and the Hessian leave out."""

    def hessian(self, point: Vector) -> Matrix:
        """Return the exact second derivatives."""

    def linearized(self, point: Vector) -> tuple[Matrix, Vector]:
        """Return A and b, such that a move δ changes the value by about |Aδ + b|² − |b|²."""

    def modest_rate(self, point: Vector) -> Vector | float:
        """Return a learning rate that suits the curvature here, for all coordinates or for each."""

    def solution(self) -> Vector:
        """Return the minimum, of a function that has a closed form."""
