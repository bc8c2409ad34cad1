"""The predictor of a neural network, with its derivatives by backpropagation.

Each unit takes z = bias + Σ weight·value over the layer before it. A hidden unit's value is the
activation of z, and an output's is z itself. θ has the layers in order, and within a layer each
unit's bias followed by its weights.

The weights apply to the inputs in the user's units. As with terms, it is the optimizer's
coordinates that are standardized.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import EVERY_ROW, Places, lazy
from regstudio.compute.quiet import quietly
from regstudio.expressions.evaluate import Scope
from regstudio.models.design_matrix import Design, DesignMatrix
from regstudio.models.factors import Category
from regstudio.models.network import ACTIVATIONS, Activation, Network
from regstudio.models.predictors.class_scores import ScoreDerivatives
from regstudio.models.predictors.row_function import Derivatives, RowFunction

BIAS = "bias"
OUTPUT = "out"
COMPLEX_STEP = 1e-30
"""The imaginary step that differentiates the gradient. With no subtraction, it loses no digits."""


@dataclass(frozen=True, eq=False)
class Architecture:
    """A network's layers, and where in θ each finds its weights."""

    network: Network
    design: Design
    """Its first column is the intercept, and the others are the inputs."""
    classes: tuple[str, ...] = ()
    """The classes, if each has an output of its own."""

    @property
    def activation(self) -> Activation:
        """The function of every hidden unit."""
        return ACTIVATIONS[self.network.activation]

    @lazy
    def units(self) -> list[list[str]]:
        """The names of the inputs, of each hidden layer's units, and of the outputs."""
        size = self.network.hidden
        hidden = [
            [f"h{layer * size + unit + 1}" for unit in range(size)]
            for layer in range(self.network.layers)
        ]
        outputs = [f"{OUTPUT}[{label}]" for label in self.classes] or [OUTPUT]
        return [self.design.names[1:], *hidden, outputs]

    @lazy
    def places(self) -> list[Indices]:
        """For each layer after the inputs, places in θ as `[unit, bias and then source]`."""
        places = []
        first = 0
        for sources, units in pairwise(self.units):
            count = len(units) * (1 + len(sources))
            places.append(np.arange(first, first + count).reshape(len(units), -1))
            first += count
        return places

    @lazy
    def names(self) -> list[str]:
        """The name of each parameter: its unit and its source, as in `h1:x` and `out:bias`."""
        names = []
        for sources, units in pairwise(self.units):
            bias = BIAS
            while bias in sources:
                bias += "'"
            names += [f"{unit}:{source}" for unit in units for source in (bias, *sources)]
        return names

    def each_unit(self) -> Iterator[tuple[str, list[str], list[str]]]:
        """Yield each unit in order, with its sources and the names of its bias and its weights."""
        for (sources, units), places in zip(pairwise(self.units), self.places, strict=True):
            for unit, own in zip(units, places.tolist(), strict=True):
                yield unit, sources, [self.names[place] for place in own]

    @lazy
    def is_bias(self) -> Mask:
        """The parameters that multiply nothing."""
        biases = np.concatenate([places[:, 0] for places in self.places])
        return np.isin(np.arange(len(self.names)), biases)


@dataclass(frozen=True, eq=False)
class NetworkPredictor(RowFunction):
    """The output of a network at some rows, or one output for each class."""

    architecture: Architecture
    matrix: DesignMatrix
    scored_classes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return self.architecture.names

    @property
    def categories(self) -> dict[Category, Floats]:
        return self.matrix.codes

    @property
    def network(self) -> Self:
        return self

    @lazy
    @quietly
    def inputs(self) -> Floats:
        """The inputs, as `[input, row]`."""
        return self.matrix.floats(EVERY_ROW)[1:]

    def for_classes(self, classes: tuple[str, ...]) -> Self:
        architecture = replace(self.architecture, classes=classes)
        return replace(self, architecture=architecture, scored_classes=classes)

    def take(self, places: Places) -> Self:
        if isinstance(places, slice) and places == EVERY_ROW:
            return self
        return replace(self, matrix=self.matrix.take(places))

    def over(self, scope: Scope) -> Self:
        return replace(self, matrix=self.matrix.design.matrix(scope))

    def derivatives(self, theta: Floats) -> Derivatives:
        outputs = self.forward(theta)
        return outputs if self.scored_classes else _OnlyOutput(outputs)

    def forward(self, theta: Floats) -> "Backpropagation":
        """Return the pass forward, which holds the value of every unit."""
        return Backpropagation(self.architecture, self.inputs, theta)


class Backpropagation(ScoreDerivatives):
    """A pass forward through a network, from which passes backward give the derivatives."""

    def __init__(self, architecture: Architecture, inputs: Floats, theta: Floats) -> None:
        self._architecture = architecture
        self._theta = theta
        self._weights = [theta[..., places] for places in architecture.places]
        self.layers = [inputs]
        """The values of the inputs and of each hidden layer, as `[..., unit, row]`."""
        for weights in self._weights[:-1]:
            self.layers.append(architecture.activation.apply(_sums(weights, self.layers[-1])))

    def gradient(self, weights: Floats) -> Floats:
        parts = []
        for sources, by_sum in zip(self.layers, self._backward(weights), strict=True):
            by_bias = by_sum.sum(axis=-1, keepdims=True)
            by_weight = by_sum @ np.swapaxes(sources, -1, -2)
            part = np.concatenate([by_bias, by_weight], axis=-1)
            parts.append(part.reshape(*part.shape[:-2], -1))
        return np.concatenate(parts, axis=-1)

    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        """Differentiate the gradient by a complex step along each direction."""
        directions = np.eye(self._theta.shape[-1]) if basis is None else basis
        columns = []
        for direction in directions.T:
            step = COMPLEX_STEP / (np.abs(direction).max() or 1)
            moved = self._theta + 1j * step * direction
            gradient = Backpropagation(self._architecture, self.layers[0], moved).gradient(weights)
            columns.append(gradient.imag / step)
        return np.asarray(np.stack(columns, axis=-2) @ directions)

    def _values(self) -> Floats:
        return _sums(self._weights[-1], self.layers[-1])

    def _jacobian(self) -> Floats:
        units = np.eye(self._weights[-1].shape[-2])[:, :, None]
        return np.stack([self.weighted_jacobian(unit) for unit in units], axis=-3)

    def weighted_jacobian(self, weights: Floats) -> Floats:
        jacobian = np.empty((*self._theta.shape, self.layers[0].shape[-1]))
        by_sums = self._backward(weights)
        for places, sources, by_sum in zip(
            self._architecture.places, self.layers, by_sums, strict=True
        ):
            jacobian[..., places[:, 0], :] = by_sum
            jacobian[..., places[:, 1:], :] = by_sum[..., None, :] * sources[..., None, :, :]
        return jacobian

    def _backward(self, by_output: Floats) -> list[Floats]:
        """Return the derivative in each layer's sums z, given that in the outputs."""
        shape = (*self._weights[-1].shape[:-1], self.layers[0].shape[-1])
        by_sums = [np.broadcast_to(by_output, shape)]
        for weights, values in zip(self._weights[:0:-1], self.layers[:0:-1], strict=True):
            by_value = np.swapaxes(weights[..., 1:], -1, -2) @ by_sums[0]
            by_sums.insert(0, by_value * self._architecture.activation.slope(values))
        return by_sums


class _OnlyOutput(Derivatives):
    """The derivatives of a network that has one output, without the axis of the outputs."""

    def __init__(self, outputs: Backpropagation) -> None:
        self._outputs = outputs

    def gradient(self, weights: Floats) -> Floats:
        return self._outputs.gradient(weights[..., None, :])

    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        return self._outputs.hessian(weights[..., None, :], basis)

    def _values(self) -> Floats:
        return self._outputs.values[..., 0, :]

    def _jacobian(self) -> Floats:
        return self._outputs.weighted_jacobian(np.ones((1, 1)))


def _sums(weights: Floats, sources: Floats) -> Floats:
    """Return z for each unit of a layer, as `[..., unit, row]`."""
    return np.asarray(weights[..., 1:] @ sources + weights[..., :1])
