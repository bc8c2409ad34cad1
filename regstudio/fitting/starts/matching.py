"""Finds the parameters that give the same curve once a column is counted from another origin."""

import numpy as np

from regstudio.compute.arrays import Floats, all_finite
from regstudio.compute.quiet import quietly
from regstudio.expressions.derivative import derivative, linear_parameters
from regstudio.expressions.functions import COMPARISON
from regstudio.expressions.program import Program
from regstudio.expressions.tree import (
    Call,
    Node,
    Operation,
    children,
    names,
    parameters_in,
)
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.objective import Objective
from regstudio.models.predictors.compiled import is_periodic
from regstudio.models.predictors.equation import EquationPredictor

ROWS = 64
"""The number of rows on which two curves are compared."""
SAME = 1e-5
"""Two curves are the same if they differ by less than this share of their range."""
SMALLEST = 1e-295
"""A parameter must lie between this and its reciprocal, to leave room for its standard error."""


@quietly
def carried(source: Objective, theta: Floats, target: Objective) -> Floats | None:
    """Return the θ that gives, at the target's rows, the curve that θ gives at the source's."""
    parameters = target.parameters
    old = source.model.frame.equation
    new = target.model.frame.equation
    assert old and new
    rows = np.linspace(0, old.length - 1, min(ROWS, old.length)).astype(np.intp)
    matcher = _Matcher(old.take(rows), new.take(rows), theta[parameters.is_coefficient], parameters)
    if not matcher.match(old.compiled.tree):
        return None
    moved = theta.copy()
    moved[parameters.is_coefficient] = matcher.coefficients
    return moved


class _Matcher:
    """Changes parameters until an expression has the same values on new inputs as on the old.

    It works from the leaves up. A part whose values differ is mended by a parameter in which it is
    linear, if there is one: m mends `x - m`, p mends `w*x + p`, and a mends `a*exp(b*x)`.
    """

    def __init__(
        self,
        old: EquationPredictor,
        new: EquationPredictor,
        theta: Floats,
        parameters: ParameterSet,
    ) -> None:
        self._old = old
        self._new = new
        self._theta = theta
        self._parameters = parameters
        self._movable = parameters.named(~parameters.has_start)
        self.coefficients = theta.copy()

    def match(self, node: Node, is_angle: bool = False) -> bool:
        """Mend a node and all below it, and say whether it now has its old values."""
        own = [name for name in parameters_in(node) if name in self._movable]
        if own and names(node):
            for child in children(node):
                self.match(child, is_periodic(node))
            match node:
                case Call(kind, (left, right)) | Operation(kind, (left, right)) if (
                    kind in COMPARISON or kind in ("min", "max")
                ):
                    self._mend(Operation("-", (left, right)), own, is_angle=False)
        return self._mend(node, own, is_angle)

    def _mend(self, node: Node, own: list[str], is_angle: bool) -> bool:
        program = Program([node])
        (wanted,) = self._old.results(program, self._theta)
        tolerance = SAME * np.ptp(wanted) + 1e-13 * np.abs(wanted).max()

        def is_right(coefficients: Floats) -> bool:
            (values,) = program(self._new.leaves(coefficients))
            return bool(np.abs(values - wanted).max() <= tolerance)

        if is_right(self.coefficients):
            return True
        singles = [[name] for name in own if linear_parameters(node, [name])]
        for chosen in [*singles, linear_parameters(node, own)] if singles else []:
            places = [self._new.names.index(name) for name in chosen]
            columns = Program([derivative(node, name) for name in chosen])
            trial = self._solved(program, columns, places, wanted)
            sizes = np.abs(trial[places])
            if is_right(trial) and ((sizes > SMALLEST) & (sizes < 1 / SMALLEST)).all():
                if is_angle and len(places) == 1:
                    self._turn_back(trial, places[0], columns)
                self.coefficients = trial
                return True
        return False

    def _solved(self, node: Program, columns: Program, places: list[int], wanted: Floats) -> Floats:
        """Return the coefficients with some of them solved for by linear least squares."""
        trial = self.coefficients.copy()
        trial[places] = 0
        matrix = self._new.results(columns, trial).T
        sizes = np.abs(matrix).max(axis=0)
        for _ in range(2):  # the second round wins back what rounding lost in the first
            rest = wanted - self._new.results(node, trial)[0]
            if all_finite(matrix / sizes) and all_finite(rest):
                trial[places] += np.linalg.lstsq(matrix / sizes, rest, rcond=1e-15)[0] / sizes
        return trial

    def _turn_back(self, coefficients: Floats, phase: int, column: Program) -> None:
        """Take whole turns off a phase, to bring it as near to 0 as its bounds allow."""
        (slope,) = self._new.results(column, coefficients)
        if not np.ptp(slope):
            turn = 2 * np.pi / abs(slope[0])
            middle = max(self._parameters.lower[phase] + turn / 2, 0)
            middle = min(self._parameters.upper[phase] - turn / 2, middle)
            coefficients[phase] -= turn * np.rint((coefficients[phase] - middle) / turn)
