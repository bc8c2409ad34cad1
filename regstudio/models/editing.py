"""Changes to a model's text that can be made by clicking."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from regstudio.data.table import Column, Kind, Table
from regstudio.expressions.tokens import quote_name, tokenize
from regstudio.expressions.tree import Call, Name, Node, Number, Operation, String, names
from regstudio.models.factors import MAX_DEGREE
from regstudio.models.terms import Formula, Term, in_order

FIRST_ROWS = 100_000
MOST_SUGGESTED_LEVELS = 12

TRANSFORMS: dict[str, Callable[[Node], Node]] = {
    "log": lambda x: Call("log", (x,)),
    "log10": lambda x: Call("log10", (x,)),
    "sqrt": lambda x: Call("sqrt", (x,)),
    "exp": lambda x: Call("exp", (x,)),
    "1/x": lambda x: Call("I", (Operation("/", (Number(1.0), x)),)),
}


def polynomial(column: str, degree: int) -> Node:
    return Call("poly", (Name(column), Number(float(degree)))) if degree > 1 else Name(column)


def category(column: str, reference: str | None = None) -> Node:
    return Call("C", (Name(column),), () if reference is None else (("ref", String(reference)),))


def form_of(formula: Formula, column: str) -> Node | None:
    """The first factor that is made of this column alone."""
    return next((factor for factor in formula.factors if names(factor) == [column]), None)


def unwrapped(form: Node) -> Node:
    """As it is written on the left side, where arithmetic needs no I()."""
    return form.operands[0] if isinstance(form, Call) and form.function == "I" else form


def is_category(form: Node | None, column: Column) -> bool:
    return column.kind is Kind.TEXT or (isinstance(form, Call) and form.function == "C")


def levels_of(column: Column) -> list[str]:
    return [column.show(value) for value in column.distinct[:1000]]


def describe(form: Node | None, column: Column) -> str:
    """A word or two for how a column enters the model."""
    if is_category(form, column):
        return "category"
    known = {polynomial(column.name, n): f"degree {n}" for n in range(2, MAX_DEGREE + 1)}
    known |= {transform(Name(column.name)): text for text, transform in TRANSFORMS.items()}
    return (known | {Name(column.name): "linear"}).get(form or Node(), "typed")


def within(formula: Formula, table: Table) -> Formula:
    """What is left of a formula in a table that lacks some of its columns."""
    if not set(names(formula.response)) <= set(table.by_name):
        return Formula(Name(table.columns[-1].name))
    terms = tuple(term for term in formula.terms if set(names(*term)) <= set(table.by_name))
    return replace(formula, terms=terms)


def with_response(formula: Formula, response: Node) -> Formula:
    """Choosing the only predictor as the response swaps the two."""
    changed = replace(formula, response=response)
    for column in names(response):
        changed = without_column(changed, column)
    if formula.terms and not changed.terms:
        return with_form(changed, names(formula.response)[0], Name(names(formula.response)[0]))
    return changed


def with_left_side(text: str, column: str) -> str:
    """Return a model's text with another response, whichever form it has."""
    # The sign is the first outside brackets, since `where=` has one too.
    depth = 0
    for token in tokenize(text):
        depth += (token.text == "(") - (token.text == ")")
        if depth <= 0 and token.text in ("~", "="):
            return f"{quote_name(column)} {text[token.start :]}"
    return text


def without_column(formula: Formula, column: str) -> Formula:
    return replace(formula, terms=tuple(t for t in formula.terms if column not in names(*t)))


def with_form(formula: Formula, column: str, form: Node) -> Formula:
    """The column enters as `form`, in its main effect and its interactions."""
    terms = [
        tuple(dict.fromkeys(form if names(factor) == [column] else factor for factor in term))
        for term in formula.terms
    ]
    return replace(formula, terms=in_order([*terms, (form,)]))


def has_term(formula: Formula, term: Term) -> bool:
    return any(set(term) == set(other) for other in formula.terms)


def with_term_toggled(formula: Formula, term: Term) -> Formula:
    others = [other for other in formula.terms if set(other) != set(term)]
    return replace(formula, terms=in_order(others if has_term(formula, term) else [*others, term]))


def with_higher_degree(formula: Formula, column: str) -> Formula | None:
    """None unless the column enters in one way only, as it is or as a polynomial."""
    forms = [factor for factor in formula.factors if column in names(factor)]
    for degree in range(1, MAX_DEGREE):
        if forms == [polynomial(column, degree)]:
            return with_form(formula, column, polynomial(column, degree + 1))
    return None


def first_guess(table: Table) -> Formula | None:
    """A line through the first two columns that look like measurements, the first as X."""
    varying = [column for column in table.columns[:100] if _varies(column)]
    quantities = [column for column in varying if column.kind is not Kind.TEXT]
    measured = [column for column in quantities if not _counts_rows(column)]
    for pool in (measured, quantities):
        responses = [column for column in pool if column.kind is Kind.NUMBER]
        named = [column for column in responses if column.name.casefold() in ("y", "response")]
        for response in named or [column for column in responses if column is not pool[0]]:
            others = [column for column in quantities if column.name.casefold() == "x"] + pool
            if predictor := next((other for other in others if other is not response), None):
                return Formula(Name(response.name), ((Name(predictor.name),),))
    numbers = [column for column in quantities if column.kind is Kind.NUMBER]
    groups = [c for c in varying if 0 < len(c.levels) <= min(MOST_SUGGESTED_LEVELS, len(table) - 1)]
    terms = tuple((Name(column.name),) for column in groups[:1])
    return Formula(Name(numbers[-1].name), terms) if numbers else None


def _varies(column: Column) -> bool:
    parts = (column.values[:FIRST_ROWS], column.values)
    return any(part.size and np.fmin.reduce(part) < np.fmax.reduce(part) for part in parts)


def _counts_rows(column: Column) -> bool:
    """An ID: 1, 2, 3 and so on, under a name that does not suggest a measurement."""
    name = column.name.casefold().strip(".# ")
    unnamed = name in ("", "id", "no", "nr", "row", "index", "obs", "sample", "subject", "col1")
    return (unnamed or name.endswith("_id")) and bool(
        (np.diff(column.values[:FIRST_ROWS]) == 1).all()
    )
