"""The left sides whose rows each sum up several observations: counts of n, and replicates."""

from collections.abc import Sequence

from regstudio.expressions.tree import Node, Operation, label_of, names
from regstudio.models.left_sides.form import LeftSideForm


class Counts(LeftSideForm):
    """How many trials had the event, and how many did not. The response is the proportion."""

    name = "cbind"
    arguments = ("events", "others")
    family = "binomial"

    def value(self, arguments: Sequence[Node]) -> Node:
        return Operation("/", (arguments[0], self.weight(arguments)))

    def weight(self, arguments: Sequence[Node]) -> Node:
        events, others = arguments
        match others:
            case Operation("-", (total, taken)) if label_of(taken) == label_of(events):
                return total
        return Operation("+", (events, others))


class Replicates(LeftSideForm):
    """The mean of n measurements, and their standard deviation with the divisor n − 1."""

    name = "replicates"
    arguments = ("mean", "sd", "n")
    family = "gaussian"

    def value(self, arguments: Sequence[Node]) -> Node:
        return arguments[0]

    def optional_columns(self, arguments: Sequence[Node]) -> set[str]:
        mean, sd, count = arguments
        return set(names(sd)) - set(names(mean, count))  # a single measurement has no SD


COUNTS = Counts()
REPLICATES = Replicates()
