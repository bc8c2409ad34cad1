"""Named steps before an equation, as in `u = x/K; y = V*u/(1 + u)`."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from regstudio.expressions.parser import Parser, shallow
from regstudio.expressions.tokens import normalized, statement_breaks, tokenize
from regstudio.expressions.tree import Name, Node, substitute, text_of, walk
from regstudio.feedback.errors import InputError

MAX_STEPS = 50
MAX_SIZE = 1000
"""The most names, numbers and operations in an expression once its steps are written out.

Each step that uses the last one twice doubles the size, so a short text could fill the memory.
"""


class NamedStep(NamedTuple):
    """A name, and the expression that it stands for in what follows."""

    name: Name
    tree: Node


def read_steps(text: str) -> tuple[tuple[NamedStep, ...], Parser]:
    """Return a model's steps, with a parser that stands at the start of the equation after them."""
    parser = Parser(text)
    steps: list[NamedStep] = []
    for _ in statement_breaks(tokenize(parser.text)):
        name = parser.expression()
        if not isinstance(name, Name) or not parser.accept("="):
            raise name.place.error("A step is a name, = and an expression, as in u = x/K.")
        if len(steps) == MAX_STEPS:
            raise name.place.error(f"An equation has at most {MAX_STEPS} steps.")
        steps.append(NamedStep(name, parser.expression()))
        if not parser.accept(";"):
            parser.finish()
    return tuple(steps), parser


def check_steps(steps: tuple[NamedStep, ...], right: Node) -> None:
    """Refuse a step that is defined twice, is used too early, or is never used."""
    trees = [*(step.tree for step in steps), right]
    uses = [{node: node for node in walk(tree) if isinstance(node, Name)} for tree in trees]
    for index, (name, _) in enumerate(steps):
        if any(name == earlier.name for earlier in steps[:index]):
            raise name.place.error(f"There is already a step named {name.name}.")
        for used in uses[: index + 1]:
            if name in used:
                raise used[name].place.error(f"{name.name} is used before its step defines it.")
    for name, _ in steps:
        if not any(name in used for used in uses):
            raise name.place.error(
                f"The step {name.name} is never used. To report a quantity of the parameters, "
                "put it under Also report (derive)."
            )


def meanings_of(steps: Iterable[NamedStep]) -> dict[str, Node]:
    """Return each step with the earlier ones written out in it, by its name."""
    meanings: dict[str, Node] = {}
    for name, tree in steps:
        meanings[name.name] = written_out(tree, meanings)
    return meanings


def written_out(tree: Node, meanings: Mapping[str, Node]) -> Node:
    """Replace each step in a tree by its meaning. Refuse a result that is too large."""
    if not meanings:
        return tree
    whole = substitute(tree, meanings)
    if any(islice(walk(whole), MAX_SIZE, MAX_SIZE + 1)):
        raise tree.place.error(
            f"With its steps written out, this has more than {MAX_SIZE:,} names, numbers and "
            "operations, which is the limit."
        )
    return shallow(whole)


def with_right_sides(text: str, change: Callable[[Node], Node]) -> str:
    """Return an equation's text with a change made to each step and to the right side."""
    steps, parser = read_steps(text)
    left = parser.expression()
    parser.advance()
    pairs = [*steps, (left, parser.expression())]
    separator = "\n" if "\n" in text.strip() else "; "
    return separator.join(f"{text_of(name)} = {text_of(change(tree))}" for name, tree in pairs)


def split_off_steps(text: str) -> tuple[str, str]:
    """Split a model's text where its steps end. Text that cannot be read has none."""
    text = normalized(text)
    try:
        tokens = tokenize(text)
    except InputError:
        return "", text
    start = max((tokens[place + 1].start for place in statement_breaks(tokens)), default=0)
    return text[:start], text[start:]


def on_one_line(text: str) -> str:
    """Return a model's text with no line break, and so with a `;` after each step."""
    steps, equation = split_off_steps(text)
    if steps:
        tokens = tokenize(steps + equation)
        for place in reversed(statement_breaks(tokens)):
            steps = f"{steps[: tokens[place - 1].end]}; {steps[tokens[place + 1].start :]}"
    return " ".join(line.strip() for line in (steps + equation).strip().splitlines())
