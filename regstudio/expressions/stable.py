"""Textbook formulas, replaced by equal ones that neither overflow nor lose a tail to rounding."""

from regstudio.expressions.parser import parse
from regstudio.expressions.tree import Call, Name, Node, Operation, rewrite, substitute

_EQUALS = {
    "ln(u)": "log(u)",
    "log1p(exp(u))": "-log_expit(-u)",
    "log(1 + exp(u))": "-log_expit(-u)",
    "log(exp(u) + exp(v))": "logaddexp(u, v)",
    "1/(1 + exp(u))": "expit(-u)",
    "exp(u)/(1 + exp(u))": "expit(u)",
    "1 - expit(u)": "expit(-u)",
    "1 - pnorm(u)": "pnorm(-u)",
    "log(expit(u))": "log_expit(u)",
    "log(pnorm(u))": "log_pnorm(u)",
}
_RULES = [(parse(pattern), parse(equal)) for pattern, equal in _EQUALS.items()]


def stabilized(tree: Node) -> Node:
    """Replace the formulas in a tree by stable equals.

    It works from the leaves up, so that one replacement opens the way for the next.
    """
    return rewrite(tree, _replaced)


def _replaced(node: Node) -> Node:
    for pattern, equal in _RULES:
        meanings = _matched(pattern, node, {})
        if meanings is not None:
            node = substitute(equal, meanings)
    return node


def _matched(pattern: Node, node: Node, known: dict[str, Node]) -> dict[str, Node] | None:
    """What the pattern's names must stand for, beside those `known`, for it to be `node`."""
    match pattern, node:
        case Name(name), _:
            return {**known, name: node} if known.get(name, node) == node else None
        case (Call(kind, parts), Call(other, operands)) | (
            Operation(kind, parts),
            Operation(other, operands),
        ) if kind == other and len(parts) == len(operands):
            found = _all_matched(parts, operands, known)
            if found is None and kind == "+":
                return _all_matched(parts, operands[::-1], known)
            return found
    return known if pattern == node else None


def _all_matched(
    patterns: tuple[Node, ...], nodes: tuple[Node, ...], known: dict[str, Node]
) -> dict[str, Node] | None:
    for pattern, node in zip(patterns, nodes, strict=True):
        found = _matched(pattern, node, known)
        if found is None:
            return None
        known = found
    return known
