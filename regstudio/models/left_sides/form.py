"""What every form of left side says."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from regstudio.compute.arrays import Floats, Indices
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.tree import Call, Node


class LeftSideForm(ABC):
    """A call that may be the whole left side of a model. Its arguments are expressions."""

    name: str
    """The word before the bracket."""
    arguments: tuple[str, ...]
    """What each argument is, in a word."""
    may_be_empty = False
    """Whether a row needs a value in only one of the left side's columns, and not in all."""
    family = ""
    """The name of the one family that it suits, if it suits no other."""
    is_censored = False
    """Whether its details are the limits `low` and `high`."""

    @property
    def usage(self) -> str:
        """How it is typed, such as `Surv(time, event)`."""
        return f"{self.name}({', '.join(self.arguments)})"

    def of(self, *arguments: Node) -> Call:
        """Return the left side that has these arguments."""
        return Call(self.name, arguments)

    @abstractmethod
    def value(self, arguments: Sequence[Node]) -> Node:
        """Return the one number that stands for a row, as an expression. It is the frame's y."""

    def shown(self, arguments: Sequence[Node]) -> Node:
        """Return what that number is called, on an axis or in a note."""
        return self.value(arguments)

    def weight(self, arguments: Sequence[Node]) -> Node | None:
        """Return each row's weight as an expression, if the left side settles that."""
        return None

    def optional_columns(self, arguments: Sequence[Node]) -> set[str]:
        """Return the columns in which a row may be empty, and still be fitted."""
        return set()

    def details(self, arguments: Sequence[Node], scope: Scope, rows: Indices) -> dict[str, Floats]:
        """Return what else is known of some rows of the scope. Refuse values that make no sense."""
        return {}
