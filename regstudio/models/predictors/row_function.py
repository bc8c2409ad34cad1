"""What every function of the parameters offers."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import Places, lazy
from regstudio.compute.products import combined, totals
from regstudio.expressions.evaluate import Scope
from regstudio.models.design_matrix import DesignMatrix
from regstudio.models.factors import Category

if TYPE_CHECKING:
    from regstudio.models.predictors.equation import EquationPredictor
    from regstudio.models.predictors.network import NetworkPredictor


class Derivatives(ABC):
    """A function and its derivatives at θ. Each is computed when it is first asked for."""

    @lazy
    def values(self) -> Floats:
        """The function's values, as `[..., row]`."""
        return self._values()

    @lazy
    def jacobian(self) -> Floats:
        """∂f/∂θ, as `[..., parameter, row]`. Stack axes that it is the same along may be absent."""
        return self._jacobian()

    def jacobian_along(self, basis: Floats | None) -> Floats:
        """Return the derivative along each column of the basis, as `[..., direction, row]`.

        Here and below, a basis of None stands for the parameters themselves.
        """
        if basis is None:
            return self.jacobian
        return combined(basis.T, self.jacobian)

    def gradient(self, weights: Floats) -> Floats:
        """Return Σ w·∂f/∂θ over the rows, as `[..., parameter]`."""
        return totals(self.jacobian, weights)

    def gradient_along(self, weights: Floats, basis: Floats) -> Floats:
        """Return the gradient along each column of the basis, as `[..., direction]`."""
        return totals(self.jacobian_along(basis), weights)

    def working_jacobian(self, basis: Floats) -> Floats:
        """Return the Jacobian of a log-likelihood's first score, under IRLS's working weights."""
        raise NotImplementedError

    @abstractmethod
    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        """Return Σ w·Bᵀ(∂²f/∂θ∂θᵀ)B over the rows, where B is the basis.

        A well-chosen basis saves digits, because it can be applied before the sum.
        """

    @abstractmethod
    def _values(self) -> Floats: ...

    @abstractmethod
    def _jacobian(self) -> Floats: ...


class RowFunction(ABC):
    """A function of the parameters that has a value for each of some rows."""

    is_constant = False
    """Whether it is a single parameter, which every row takes as it is."""
    scored_classes: tuple[str, ...] = ()
    """The classes, if it gives a score for each of several. See `class_scores.py`."""

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The names of its parameters, in the order of θ."""

    @property
    def kinked(self) -> list[int]:
        """The places in θ of the parameters in which the derivative can jump."""
        return []

    @property
    def width(self) -> int:
        """About how many numbers its derivatives keep for each row, which sizes a pass's blocks."""
        return len(self.names)

    @property
    def categories(self) -> dict[Category, Floats]:
        """Each category whose levels have parameters of their own, with the level of each row."""
        return {}

    @property
    def design_matrix(self) -> DesignMatrix | None:
        """X, if the function is X·θ."""
        return None

    @property
    def equation(self) -> "EquationPredictor | None":
        """The function as an expression, if a search for a start can read one from it."""
        return None

    @property
    def network(self) -> "NetworkPredictor | None":
        """The function as a neural network, if it is one."""
        return None

    @property
    def one_score(self) -> "RowFunction":
        """The function that each class has a copy of, if it is made so, and otherwise itself."""
        return self

    def for_classes(self, classes: tuple[str, ...]) -> "RowFunction":
        """Return the predictor of this kind that gives a score for each of these classes."""
        raise NotImplementedError(f"{type(self).__name__} gives only one score.")

    def penalty_scales(self, weights: Floats) -> Floats:
        """Return what a penalty multiplies each parameter by, given the rows' weights.

        That is 0 for a parameter that it leaves alone.
        """
        return np.zeros(len(self.names))

    @abstractmethod
    def take(self, places: Places) -> Self:
        """Return the same function for some of its rows. A slice copies nothing.

        Indices of the shape `[member, row]` give each member of a stack of θ its own rows.
        """

    @abstractmethod
    def over(self, scope: Scope) -> Self:
        """Return the same function for the rows of another table."""

    def values(self, theta: Floats) -> Floats:
        """Return the values at θ, as `[..., row]`, where no derivative will be needed."""
        return self.derivatives(theta).values

    @abstractmethod
    def derivatives(self, theta: Floats) -> Derivatives:
        """Return the function at θ, ready to give its values and derivatives."""


def no_curvature(count: int, basis: Floats | None) -> Floats:
    """Return the Hessian of a function that is linear in its `count` parameters."""
    size = count if basis is None else basis.shape[1]
    return np.zeros((size, size))
