"""A function of a model's right side, row by row: a link, or a family's log-likelihood."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import Places, lazy
from regstudio.compute.products import are_ones, gram_of, total_of, totals, weighted
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.functions import CONSTANTS
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Leaves
from regstudio.expressions.tree import Node, Number, Parameter, substitute
from regstudio.models.expansion import EquationExpansion, Expansion, expansion_of, width_of
from regstudio.models.links import Link
from regstudio.models.mean import Compiled, EquationRows, Predictor, stacked_results

ETA = Parameter("eta")


@dataclass(frozen=True, eq=False)
class Composed:
    """The outer function's first parameter is eta; the rest follow the predictor's in θ."""

    predictor: Predictor
    outer: EquationRows
    names: list[str]

    @classmethod
    def of(
        cls,
        text: str,
        link: Link,
        predictor: Predictor,
        columns: Mapping[str, Floats],
        noise: Mapping[str, str],
    ) -> Self:
        """`noise` gives, for each further parameter of the text, the name that it goes by."""
        meanings: dict[str, Node] = {name: Parameter(name) for name in (ETA.name, *noise)}
        for name in ("mean", "log_mean", "log_complement"):
            meanings[name] = substitute(parse(getattr(link, name)), meanings)
        if "w" in columns and are_ones(columns["w"]):
            meanings["w"] = Number(1.0)
        tree = substitute(parse(text), meanings | {"pi": Number(CONSTANTS["pi"])})
        scope = Scope(columns.__getitem__, len(columns["y"]))
        outer = EquationRows.of(Compiled(tree, [ETA.name, *noise], scope), scope)
        return cls(predictor, outer, [*predictor.names, *noise.values()])

    @property
    def kinked(self) -> list[int]:
        return self.predictor.kinked

    def take(self, places: Places) -> Self:
        return type(self)(self.predictor.take(places), self.outer.take(places), self.names)

    def values(self, theta: Floats) -> Floats:
        return self.outer.compiled.value(self._leaves(theta))[0]

    def jacobian(self, theta: Floats) -> Floats:
        program, leaves = self.outer.compiled.jacobian, self._leaves(theta)
        shape = (*theta.shape[:-1], self.outer.length)
        slopes = np.swapaxes(stacked_results(program(leaves), shape, program, leaves), -1, -2)
        inner = self.predictor.jacobian(theta[..., : len(self.predictor.names)])
        return np.concatenate([slopes[..., :1] * inner, slopes[..., 1:]], axis=-1)

    def curvature(self, theta: Floats, weights: Floats, basis: Floats) -> Floats:
        return ComposedExpansion(self, theta).curvature(weights, basis)

    def leaves_given(self, theta: Floats, eta: Floats) -> Leaves:
        return {**self.outer.leaves(theta[..., len(self.predictor.names) - 1 :]), ETA: eta}

    def _leaves(self, theta: Floats) -> Leaves:
        eta = self.predictor.values(theta[..., : len(self.predictor.names)])
        return self.leaves_given(theta, eta)


class ComposedExpansion(Expansion):
    """By the chain rule."""

    def __init__(self, mean: Composed, theta: Floats) -> None:
        self._count = len(mean.predictor.names)
        self.inner = expansion_of(mean.predictor, theta[: self._count])
        self.outer = EquationExpansion(mean.outer, mean.leaves_given(theta, self.inner.values))

    @lazy
    def values(self) -> Floats:
        return self.outer.values

    @lazy
    def slopes(self) -> Floats:
        by_eta, *by_noise = self._outer_slopes
        inner = weighted(self.inner.slopes, by_eta)
        return np.vstack([inner, *by_noise]) if by_noise else inner

    def total_slopes(self, weights: Floats) -> Floats:
        by_eta, *by_noise = self._outer_slopes
        own = self.inner.total_slopes(weighted(by_eta, weights))
        return np.append(own, [total_of(slopes, weights) for slopes in by_noise])

    def curvature(self, weights: Floats, basis: Floats | None) -> Floats:
        """Only eta's move differs from row to row."""
        count, by_eta = self._count, weighted(self._outer_slopes[0], weights)
        own = None if basis is None else basis[:count]
        axes = np.eye(count + len(self._outer_slopes) - 1) if basis is None else basis
        total, noise = np.zeros((axes.shape[1],) * 2), axes[count:]
        inner = slice(count if basis is None else None)
        total[inner, inner] = self.inner.curvature(by_eta, own)
        bends = self.outer.bends()
        moves = self.inner.slopes_in(own) if any(i == 0 for i, _ in bends) else np.empty(0)
        for (i, j), values in bends.items():
            part, shares = np.zeros_like(total), weighted(values, weights)
            if j == 0:
                part[inner, inner] = gram_of(moves, shares)
            elif i == 0:
                part[inner] = np.outer(totals(moves, shares), noise[j - 1])
            else:
                part = shares.sum() * np.outer(noise[i - 1], noise[j - 1])
            total += part if i == j else part + part.T
        return total

    @lazy
    def _outer_slopes(self) -> list[Floats]:
        return self.outer.each_slope()


expansion_of.register(Composed, ComposedExpansion)


@width_of.register
def _(mean: Composed) -> int:
    return max(width_of(mean.predictor), width_of(mean.outer))
