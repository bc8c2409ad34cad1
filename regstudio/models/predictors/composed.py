"""A function of the predictors' scores, row by row: a link's mean, or a log-likelihood.

Its derivatives follow by the chain rule. With scores ηₛ whose Jacobians are Jₛ:

    gradient = Σₛ Jₛᵀ ∂f/∂ηₛ
    Hessian  = Σₛ Σₜ Jₛᵀ diag(∂²f/∂ηₛ∂ηₜ) Jₜ + Σₛ ∂f/∂ηₛ · ∂²ηₛ/∂θ∂θᵀ
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import EVERY_ROW, Places, lazy
from regstudio.compute.products import gram_of, totals, weighted
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.tree import Node, Number, Parameter, substitute
from regstudio.models.distributions.distribution import Observations
from regstudio.models.factors import Quantity
from regstudio.models.predictors.compiled import CompiledExpression
from regstudio.models.predictors.equation import EquationPredictor
from regstudio.models.predictors.row_function import Derivatives, RowFunction


@dataclass(frozen=True, eq=False)
class FunctionOfScores(RowFunction):
    """An expression of scores, each of which a predictor gives. θ is theirs, end to end."""

    predictors: tuple[RowFunction, ...]
    outer: EquationPredictor
    """The expression. It has a parameter for each score, and its inputs are made of y and w."""
    response: Quantity
    """What y is, so that it can be found in other rows."""

    @classmethod
    def of(
        cls,
        compiled: CompiledExpression,
        predictors: Sequence[RowFunction],
        response: Quantity,
        data: Observations,
    ) -> Self:
        """Join an expression from `compiled_over_scores` to its predictors and its rows."""
        outer = EquationPredictor.of(compiled, response_scope(data))
        return cls(tuple(predictors), outer, response)

    @lazy
    def slices(self) -> list[slice]:
        """Where in θ each predictor finds its parameters."""
        return _end_to_end([len(predictor.names) for predictor in self.predictors])

    @property
    def names(self) -> list[str]:
        return [name for predictor in self.predictors for name in predictor.names]

    @lazy
    def kinked(self) -> list[int]:
        pairs = zip(self.predictors, self.slices, strict=True)
        return [own.start + place for predictor, own in pairs for place in predictor.kinked]

    @lazy
    def width(self) -> int:
        return max(function.width for function in (self.outer, *self.predictors))

    def take(self, places: Places) -> Self:
        if isinstance(places, slice) and places == EVERY_ROW:
            return self
        predictors = tuple(predictor.take(places) for predictor in self.predictors)
        return type(self)(predictors, self.outer.take(places), self.response)

    def over(self, scope: Scope) -> Self:
        """Return the same function for the rows of another table, each with a weight of 1."""
        predictors = [predictor.over(scope) for predictor in self.predictors]
        data = Observations(self.response.numbers(scope), scope.repeat(1))
        return self.of(self.outer.compiled, predictors, self.response, data)

    def values(self, theta: Floats) -> Floats:
        pairs = zip(self.predictors, self.slices, strict=True)
        scores = [predictor.values(theta[..., own]) for predictor, own in pairs]
        (values,) = self.outer.compiled.value(self.outer.leaves_given(scores))
        return np.broadcast_to(values, (*theta.shape[:-1], self.outer.length))

    def derivatives(self, theta: Floats) -> "ChainRule":
        return ChainRule(self, theta)


class ChainRule(Derivatives):
    """The derivatives of a `FunctionOfScores`."""

    def __init__(self, function: FunctionOfScores, theta: Floats) -> None:
        self._function = function
        self._stack_shape = theta.shape[:-1]
        pairs = zip(function.predictors, function.slices, strict=True)
        self.scores = [predictor.derivatives(theta[..., own]) for predictor, own in pairs]
        shape = (*self._stack_shape, function.outer.length)
        self.outer = function.outer.derivatives_given([one.values for one in self.scores], shape)

    def gradient(self, weights: Floats) -> Floats:
        pairs = zip(self.scores, self.outer.first_derivatives, strict=True)
        parts = [score.gradient(weighted(by_score, weights)) for score, by_score in pairs]
        return np.concatenate(parts, axis=-1)

    def working_jacobian(self, basis: Floats) -> Floats:
        by_score = self.outer.second_derivatives().get((0, 0), np.zeros(1))
        jacobian = self.scores[0].jacobian_along(basis[self._function.slices[0]])
        return np.asarray(jacobian * np.sqrt(np.maximum(-by_score, 0)))

    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        """Sum a block for each pair of scores.

        A score that varies is turned into the basis before the sum, which saves digits.
        A constant one has no digits to lose, and is turned after it.
        """
        predictors = self._function.predictors
        before = [
            None if basis is None or predictor.is_constant else basis[own]
            for predictor, own in zip(predictors, self._function.slices, strict=True)
        ]
        sizes = [
            len(predictor.names) if turn is None else turn.shape[1]
            for predictor, turn in zip(predictors, before, strict=True)
        ]
        total = self._blocks(weights, before, _end_to_end(sizes))
        if basis is None or (len(predictors) == 1 and before[0] is not None):
            return total
        after = np.vstack(
            [
                basis[own] if turn is None else np.eye(turn.shape[1])
                for own, turn in zip(self._function.slices, before, strict=True)
            ]
        )
        return after.T @ total @ after

    def _blocks(self, weights: Floats, bases: list[Floats | None], places: list[slice]) -> Floats:
        size = places[-1].stop
        total = np.zeros((*self._stack_shape, size, size))
        for s, score in enumerate(self.scores):
            by_score = weighted(self.outer.first_derivatives[s], weights)
            total[..., places[s], places[s]] = score.hessian(by_score, bases[s])

        second = self.outer.second_derivatives()
        involved = {s for pair in second for s in pair}
        jacobians = {s: self.scores[s].jacobian_along(bases[s]) for s in involved}
        for (s, t), values in second.items():
            block = self._block(jacobians, s, t, weighted(values, weights))
            total[..., places[s], places[t]] += block
            if s != t:
                total[..., places[t], places[s]] += np.swapaxes(block, -1, -2)
        return total

    def _block(self, jacobians: dict[int, Floats], s: int, t: int, weights: Floats) -> Floats:
        """Return Jₛᵀ diag(weights) Jₜ. The Jacobian of a constant is all ones."""
        predictors = self._function.predictors
        if predictors[s].is_constant and predictors[t].is_constant:
            return np.asarray(weights.sum(axis=-1))[..., None, None]
        if predictors[t].is_constant:
            return totals(jacobians[s], weights)[..., None]
        if s == t:
            return gram_of(jacobians[s], weights)
        return (jacobians[s] * weights[..., None, :]) @ np.swapaxes(jacobians[t], -1, -2)

    def _values(self) -> Floats:
        return self.outer.values

    def _jacobian(self) -> Floats:
        pairs = zip(self.scores, self.outer.first_derivatives, strict=True)
        parts = [score.jacobian * by_score[..., None, :] for score, by_score in pairs]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-2)


@lru_cache(maxsize=128)
def compiled_over_scores(
    tree: Node, scores: tuple[str, ...], is_weighted: bool
) -> CompiledExpression:
    """Compile an expression of the named scores, the response `y`, the weight `w` and details."""
    meanings: dict[str, Node] = {"pi": Number(math.pi)}
    meanings |= {name: Parameter(name) for name in scores}
    if not is_weighted:
        meanings["w"] = Number(1.0)
    any_row = Scope(lambda name: np.ones(1), 1)
    return CompiledExpression(substitute(tree, meanings), list(scores), any_row)


def response_scope(data: Observations) -> Scope:
    """Return the columns that an expression of scores may use."""
    return Scope({"y": data.x, "w": data.weights, **data.details}.__getitem__, len(data.x))


def _end_to_end(sizes: list[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
