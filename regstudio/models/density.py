"""Models that are the log-likelihood of a row: `x ~ gamma()` and `log_likelihood = …`."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from regstudio.data.table import Table
from regstudio.expressions.functions import CONSTANTS
from regstudio.expressions.parser import Parser, parse
from regstudio.expressions.steps import read_steps
from regstudio.expressions.tree import Node, Number, Parameter, substitute, text_of
from regstudio.feedback.wording import suggestion
from regstudio.models.distributions.distribution import Distribution
from regstudio.models.distributions.registry import DISTRIBUTIONS
from regstudio.models.equation import Equation, equation_from
from regstudio.models.left_sides.registry import left_side_of
from regstudio.models.terms import response_of

LOG_LIKELIHOOD = "log_likelihood"
"""The left side that marks a model as a typed likelihood."""


@dataclass(frozen=True, kw_only=True)
class NamedDensity(Equation):
    """A column and its distribution. The tree is the log-density."""

    distribution: Distribution

    @cached_property
    def parameters(self) -> list[str]:
        return list(self.distribution.parameters)

    @cached_property
    def predictors(self) -> list[str]:
        return []

    @property
    def derived(self) -> dict[str, Node]:
        pairs = self.distribution.derived.items()
        return {name: _bound(text, self.distribution, self.response) for name, text in pairs}


def parse_likelihood(text: str, table: Table, columns: Collection[str] | None = None) -> Equation:
    """Parse a typed likelihood. It has no response, so 0 stands in for one."""
    steps, parser = read_steps(text)
    left = parser.expression()
    if LOG_LIKELIHOOD in table.by_name:
        raise left.place.error(
            f"{LOG_LIKELIHOOD} is both a column and the word for a typed likelihood. "
            "Rename the column."
        )
    return equation_from(Number(0.0), parser, table, columns, steps)


def parse_distribution(text: str, table: Table) -> NamedDensity:
    """Parse a model such as `x ~ gamma()`."""
    parser = Parser(text)
    response = response_of(parser.expression(), table)
    parser.advance()
    right = parser.expression()
    parser.finish()
    call = text_of(right)
    distribution = DISTRIBUTIONS.get(call)
    if distribution is None:
        hint = suggestion(call, DISTRIBUTIONS, "distributions")
        raise right.place.error(f"There is no distribution {call}. {hint}")
    tree = _bound(distribution.log_density, distribution, response)
    return NamedDensity(response, tree, distribution=distribution)


def _bound(text: str, distribution: Distribution, response: Node) -> Node:
    """Parse one of a distribution's expressions, with the response in place of x."""
    meanings: dict[str, Node] = {name: Parameter(name) for name in distribution.parameters}
    x = left_side_of(response).arguments[0]  # of an exact row, that is its value in any form
    return substitute(parse(text), meanings | {"x": x, "pi": Number(CONSTANTS["pi"])})
