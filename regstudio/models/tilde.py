"""Recognizes an equation that was typed with a ~, as it is for R's `nls`."""

from regstudio.data.table import Table
from regstudio.expressions.advice import FOR_NAMES
from regstudio.expressions.steps import on_one_line, split_off_steps
from regstudio.expressions.tokens import tokenize
from regstudio.expressions.tree import Node, Operation, names, parameters_in
from regstudio.feedback.errors import InputError, TextError
from regstudio.feedback.notes import Remedy
from regstudio.feedback.wording import listed
from regstudio.models.equation import parse_equation


def offer_of_equation(text: str, table: Table, error: InputError) -> TextError | None:
    """Return an error that offers the text with = for its ~, if that makes a likely equation.

    `error` is what is wrong with the text as it is.
    """
    steps, last = split_off_steps(text)
    try:
        tilde = next(one for one in tokenize(last) if (one.kind, one.text) == ("symbol", "~"))
        mended = f"{steps}{last[: tilde.start]}={last[tilde.end :]}"
        equation = parse_equation(mended, table)
    except (InputError, StopIteration):
        return None

    if not FOR_NAMES.keys().isdisjoint(equation.typed):
        return None
    advice = f"write = in place of ~, as in {on_one_line(mended)}"
    if steps or equation.components:
        reason = f"This is an equation, so {advice}"
    elif not _mixes(equation.tree) or len(equation.near_misses(table)) == len(equation.typed):
        return None  # terms, with a slip in the name of a column
    elif len(equation.typed) > 1:
        reason = f"{listed(equation.typed)} are not columns. To fit them as parameters, {advice}"
    else:
        fault = error.reason if isinstance(error, TextError) else str(error)
        reason = f"{fault} If {equation.typed[0]} is a parameter, {advice}"
    remedy = Remedy("Write it with =", {"model": mended})
    return TextError(reason, steps + last, len(steps) + tilde.start, len(steps) + tilde.end, remedy)


def _mixes(tree: Node) -> bool:
    """Say whether some summand has both a parameter and a column."""
    if isinstance(tree, Operation) and tree.operator in ("+", "-"):
        return any(map(_mixes, tree.operands))
    return bool(names(tree) and parameters_in(tree))
