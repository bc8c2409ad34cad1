"""What a penalty on the parameters has to give."""

from typing import Protocol

from regstudio.compute.arrays import Floats


class Penalty(Protocol):
    """A smooth function of θ that is added to MSE/2 under least squares, and otherwise to −l/N.

    θ is `[..., parameter]`, with every parameter of the model.
    """

    def value(self, theta: Floats) -> Floats:
        """Return the penalty, as `[...]`."""

    def gradient(self, theta: Floats) -> Floats:
        """Return its first derivatives, as `[..., parameter]`."""

    def hessian(self, theta: Floats) -> Floats:
        """Return its second derivatives, as `[..., parameter, parameter]`."""
