"""The tree of an expression, and its text."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from regstudio.expressions.tokens import quote_name, quote_string
from regstudio.feedback.errors import TextError

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
PRECEDENCE = {
    "or": 1,
    "and": 2,
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "^": 8,
    **dict.fromkeys(COMPARISONS, 4),
}
"""How tightly each binary operator binds. A higher one binds first."""
PREFIX_PRECEDENCE = {"not": 3, "-": 7}
ATOM = 9
"""The precedence of what never needs parentheses, such as a name or a call."""


@dataclass(frozen=True)
class Place:
    """Where in which text a node was typed."""

    text: str = ""
    start: int = 0
    end: int = 0

    def error(self, reason: str) -> TextError:
        """Make an error that points at this place."""
        return TextError(reason, self.text, self.start, self.end)


@dataclass(frozen=True)
class Node:
    """A node of an expression's tree. Nodes are equal whatever place they were typed in."""

    place: Place = field(default=Place(), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Number(Node):
    """A numeric constant."""

    value: float


@dataclass(frozen=True)
class String(Node):
    """A text in quotes."""

    value: str


@dataclass(frozen=True)
class Name(Node):
    """A name that stands for a value, usually a column."""

    name: str


@dataclass(frozen=True)
class Parameter(Node):
    """A name that is fitted. The parser makes none: a model turns some `Name`s into these."""

    name: str


@dataclass(frozen=True)
class Operation(Node):
    """An operator with one operand or two."""

    operator: str
    operands: tuple[Node, ...]


@dataclass(frozen=True)
class Call(Node):
    """A call of a function, with its positional and keyword arguments."""

    function: str
    operands: tuple[Node, ...]
    keywords: tuple[tuple[str, Node], ...] = ()


_BRANCHES = (Operation, Call)


def children(node: Node) -> tuple[Node, ...]:
    """The operands of a node, followed by the values of its keyword arguments."""
    if isinstance(node, Call) and node.keywords:
        return (*node.operands, *(value for _, value in node.keywords))
    return node.operands if isinstance(node, _BRANCHES) else ()


def with_operands(node: Operation | Call, operands: tuple[Node, ...]) -> Node:
    """Return the same operation or call of other operands."""
    if isinstance(node, Operation):
        return Operation(node.operator, operands, place=node.place)
    return Call(node.function, operands, node.keywords, place=node.place)


def walk(node: Node) -> Iterator[Node]:
    """Yield every node of a tree, each before its children and from left to right."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(children(current)))


def names(*nodes: Node) -> list[str]:
    """The distinct names in some trees, in order of first appearance."""
    found = (part.name for node in nodes for part in walk(node) if isinstance(part, Name))
    return list(dict.fromkeys(found))


def parameters_in(node: Node) -> list[str]:
    """The distinct parameters in a tree, in order of first appearance."""
    return list(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Parameter)))


def has_parameters(node: Node) -> bool:
    """Whether any parameter appears in a tree."""
    return isinstance(node, Parameter) or any(map(has_parameters, children(node)))


def substitute(node: Node, meanings: Mapping[str, Node]) -> Node:
    """Replace each name in a tree that has a meaning by that meaning."""
    return rewrite(node, lambda n: meanings.get(n.name, n) if isinstance(n, Name) else n)


def rewrite(node: Node, rule: Callable[[Node], Node]) -> Node:
    """Apply `rule` to every node, from the leaves up."""
    if isinstance(node, _BRANCHES):
        node = with_operands(node, tuple([rewrite(part, rule) for part in node.operands]))
    if isinstance(node, Call) and node.keywords:
        keywords = tuple((key, rewrite(value, rule)) for key, value in node.keywords)
        node = replace(node, keywords=keywords)
    return rule(node)


def precedence(node: Node) -> int:
    """How tightly a node binds, which decides whether it needs parentheses as an operand."""
    if isinstance(node, Number) and node.value < 0:
        return PREFIX_PRECEDENCE["-"]
    if not isinstance(node, Operation):
        return ATOM
    return (PREFIX_PRECEDENCE if len(node.operands) == 1 else PRECEDENCE)[node.operator]


def text_of(node: Node, quote: Callable[[str], str] = quote_name) -> str:
    """Write a tree as text that parses back to it."""

    def operand(part: Node, at_least: int) -> str:
        text = text_of(part, quote)
        return text if precedence(part) >= at_least else f"({text})"

    level = precedence(node)
    match node:
        case Number(value):
            return repr(value).removesuffix(".0")
        case String(value):
            return quote_string(value)
        case Name(name) | Parameter(name):
            return quote(name)
        case Operation(operator, (only,)):
            return {"not": "not "}.get(operator, operator) + operand(only, level)
        case Operation(operator, (left, right)):
            sign = operator if level >= PRECEDENCE["*"] else f" {operator} "
            # An operand of the same precedence needs parentheses, except on the side to which
            # the operator groups. Comparisons group to neither.
            left_level = level + 1 if operator == "^" or operator in COMPARISONS else level
            right_level = level if operator == "^" else level + 1
            return operand(left, left_level) + sign + operand(right, right_level)
    assert isinstance(node, Call)
    arguments = [text_of(part, quote) for part in node.operands]
    arguments += [f"{quote(key)}={text_of(value, quote)}" for key, value in node.keywords]
    return f"{quote(node.function)}({', '.join(arguments)})"


def label_of(node: Node) -> str:
    """Write a tree as text for reading, with no backticks."""
    return text_of(node, str)
