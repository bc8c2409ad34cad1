"""What an optimizer may ask of the function that it minimizes."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]


class Objective(Protocol):
    def loss(self, point: Vector) -> float:
        """Infinite or NaN where the model is undefined."""

    def gradient(self, point: Vector) -> Vector: ...

    def hessian(self, point: Vector) -> Matrix: ...

    def modest_rate(self, point: Vector) -> Vector | float:
        """A learning rate that suits the curvature here, for all coordinates or for each."""

    def solution(self) -> Vector:
        """The minimum in closed form."""
