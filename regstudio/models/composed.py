"""A function of a model's right side, row by row: a link, or a family's log-likelihood."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from regstudio.data.table import Floats, Indices
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.functions import CONSTANTS
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Leaves, Program
from regstudio.expressions.tree import Node, Number, Parameter, substitute
from regstudio.models.links import Link
from regstudio.models.mean import Compiled, EquationRows, Predictor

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
        tree = substitute(parse(text), meanings | {"pi": Number(CONSTANTS["pi"])})
        scope = Scope(columns.__getitem__, len(columns["y"]))
        outer = EquationRows.of(Compiled(tree, [ETA.name, *noise], scope), scope)
        return cls(predictor, outer, [*predictor.names, *noise.values()])

    @property
    def kinked(self) -> list[int]:
        return self.predictor.kinked

    def take(self, places: Indices) -> Self:
        return replace(self, predictor=self.predictor.take(places), outer=self.outer.take(places))

    def values(self, theta: Floats) -> Floats:
        return self.outer.compiled.value(self._leaves(theta))[0]

    def jacobian(self, theta: Floats) -> Floats:
        slopes = self._columns(self.outer.compiled.jacobian, theta)
        inner = self.predictor.jacobian(theta[..., : self._count])
        return np.concatenate([slopes[..., :1] * inner, slopes[..., 1:]], axis=-1)

    def curvature(self, theta: Floats, weights: Floats, basis: Floats) -> Floats:
        count, (pairs, program) = self._count, self.outer.compiled.second
        by_eta = self._columns(self.outer.compiled.jacobian, theta)[:, 0]
        total = self.predictor.curvature(theta[:count], weights * by_eta, basis[:count])
        moves = [self.predictor.jacobian(theta[:count]) @ basis[:count]]
        moves += [np.broadcast_to(row, moves[0].shape) for row in basis[count:]]
        for (i, j), bends in zip(pairs, self._columns(program, theta).T, strict=True):
            part = moves[i].T @ (moves[j] * (weights * bends)[:, None])
            total = total + (part if i == j else part + part.T)
        return total

    def bends(self, theta: Floats) -> Floats:
        """∂²/∂eta² at each row."""
        pairs, program = self.outer.compiled.second
        return np.asarray(self._columns(program, theta) @ [pair == (0, 0) for pair in pairs])

    @property
    def _count(self) -> int:
        return len(self.predictor.names)

    def _leaves(self, theta: Floats) -> Leaves:
        eta = self.predictor.values(theta[..., : self._count])
        return {**self.outer.leaves(theta[..., self._count - 1 :]), ETA: eta}

    def _columns(self, program: Program, theta: Floats) -> Floats:
        return self.outer.columns(program, theta, self._leaves(theta))
