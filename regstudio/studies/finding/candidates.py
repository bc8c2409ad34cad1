"""A fitted model that is offered to the user, whatever found it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import blocks
from regstudio.compute.quiet import quietly
from regstudio.expressions.tokens import quote_name
from regstudio.expressions.tree import Node, Number, children, text_of
from regstudio.models.equation import parse_equation
from regstudio.studies.finding.behavior import has_pole, values_of, wild_ends
from regstudio.studies.finding.evidence import NAMED_CHARGE, bic_of, no_relation_charge, score_of
from regstudio.studies.finding.problem import SearchProblem

SEARCH = "search"
"""The source of the equations that were built up for the data."""
NO_RELATION = "no relation"
"""The source, and the name, of the constant."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model with its best parameters for all the rows of a problem."""

    problem: SearchProblem = field(repr=False)
    model: str
    """The text that a fit takes, such as `y = a*x^2` or `v = michaelis_menten(S)`."""
    tree: Node = field(repr=False)
    """The right side, with any library curves written out."""
    start: Mapping[str, float]
    rss: float
    source: str
    name: str
    """What it is called, if it has a name."""
    charge: float
    """The charge for its form; see `evidence`."""

    @property
    def parameters(self) -> int:
        """The number of its parameters."""
        return len(self.start)

    @cached_property
    def complexity(self) -> int:
        """The number of symbols in its right side. A parameter counts twice, and 3/2 once."""
        return _symbols_in(self.tree) + self.parameters

    @property
    def is_exact(self) -> bool:
        """Whether it leaves no more than rounding."""
        return self.rss <= 100 * self.problem.rounding

    @property
    def bic(self) -> float:
        """The BIC that its fit reports."""
        return bic_of(self.problem, self.rss, self.parameters)

    @property
    def score(self) -> float:
        """What it is ranked by. Lower is better."""
        return score_of(self.problem, self.rss, self.parameters, self.charge)

    @cached_property
    def has_pole(self) -> bool:
        """Whether it is infinite or undefined somewhere between the rows."""
        return has_pole(self.problem, self.tree, self.start)

    @cached_property
    def wild(self) -> tuple[str, ...]:
        """Where it is wild or undefined just beyond the rows, as in "above x = 30"."""
        return wild_ends(self.problem, self.tree, self.start)

    @cached_property
    def fitted(self) -> Floats:
        """Its values at the problem's `probes`."""
        return self.values_at(*self.problem.probes[0])

    def values_at(self, *inputs: Floats) -> Floats:
        """Return its values, given those of each of the problem's predictors."""
        columns = dict(zip(self.problem.predictors, inputs, strict=True))
        return values_of([self.tree], self.start, columns)[0]


def _symbols_in(node: Node) -> int:
    parts = children(node)
    return 1 if all(isinstance(one, Number) for one in parts) else 1 + sum(map(_symbols_in, parts))


@quietly
def candidate_of(
    problem: SearchProblem,
    right_side: str,
    start: Mapping[str, float],
    source: str,
    name: str = "",
    charge: float = NAMED_CHARGE,
) -> Candidate | None:
    """Make a candidate of a model that has been fitted to all the rows. Nothing is refitted.

    Return None if it is undefined at some row.
    """
    model = f"{text_of(problem.response)} = {right_side}"
    equation = parse_equation(model, problem.table)
    values = {parameter: float(start[parameter]) for parameter in equation.parameters}
    rss = 0.0
    for rows in blocks(len(problem)):
        columns = {n: x[rows] for n, x in zip(problem.predictors, problem.inputs, strict=True)}
        residuals = problem.y[rows] - values_of([equation.tree], values, columns)[0]
        rss += float(problem.weights[rows] @ residuals**2)
    if not all(map(math.isfinite, (rss, *values.values()))):
        return None
    return Candidate(problem, model, equation.tree, values, rss, source, name, charge)


def no_relation(problem: SearchProblem) -> Candidate:
    """Return the constant, which every other candidate has to beat."""
    text = f"constant({quote_name(problem.predictors[0])})"
    start = {"level": problem.mean}
    found = candidate_of(
        problem, text, start, NO_RELATION, "No relation", no_relation_charge(problem)
    )
    assert found
    return found
