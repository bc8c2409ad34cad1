"""The term language, `y ~ x1 + x2`, which follows R."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from regstudio.data.scope import resolve
from regstudio.data.table import Table
from regstudio.expressions.advice import FOR_FUNCTIONS, GROUPS, RANDOM_EFFECTS
from regstudio.expressions.evaluate import check_call
from regstudio.expressions.parser import Parser
from regstudio.expressions.tree import Call, Name, Node, names, text_of
from regstudio.feedback.errors import InputError
from regstudio.models.curves.registry import CURVES
from regstudio.models.left_sides.registry import check_left_side
from regstudio.models.statement import Statement

MAX_PARAMETERS = 1000
_TERM_FUNCTIONS = ("C", "I", "ns", "offset")
_RAW = (("raw", Name("TRUE")), ("raw", Name("T")))
Term = tuple[Node, ...]
"""The factors that an interaction multiplies. A main effect has one."""


@dataclass(frozen=True)
class Formula(Statement):
    """A response and the terms that explain it."""

    response: Node
    terms: tuple[Term, ...] = ()
    intercept: bool = True
    offsets: tuple[Node, ...] = ()

    @property
    def centered(self) -> bool:
        return self.intercept

    @property
    def factors(self) -> list[Node]:
        """The distinct factors of all the terms, in order of appearance."""
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def right_side(self) -> list[Node]:
        return [*self.factors, *self.offsets]

    @property
    def predictors(self) -> list[str]:
        return names(*self.right_side)

    @property
    def columns(self) -> list[str]:
        return names(self.response, *self.right_side)

    def __str__(self) -> str:
        parts = [":".join(map(text_of, term)) for term in self.terms]
        parts += [f"offset({text_of(offset)})" for offset in self.offsets]
        terms = " + ".join(parts)
        right = (terms or "1") if self.intercept else f"{terms} - 1".lstrip()
        return f"{text_of(self.response)} ~ {right}"


_LAST_PARSED: WeakKeyDictionary[Table, tuple[object, Formula]] = WeakKeyDictionary()
"""The formula that was last parsed against each table, with the text and names that gave it."""


def parse_formula(text: str, table: Table, reserved: Collection[str] = ()) -> Formula:
    """Parse a model such as `y ~ x1 + x2`.

    `reserved` names the columns with another role, which `.` leaves out.
    """
    if not text.strip():
        raise InputError("The model is empty. Write it like y ~ x.")
    # Each part of the window asks after an edit, and a formula can have a thousand terms.
    key = (text, frozenset(reserved))
    last = _LAST_PARSED.get(table)
    if last is None or last[0] != key:
        last = key, FormulaParser(text, table, reserved).formula()
        _LAST_PARSED[table] = last
    return last[1]


def response_of(left: Node, table: Table) -> Node:
    """Resolve the left side of a model against a table. It must use a column."""
    response = resolve(left, table)
    if not names(response):
        raise left.place.error("The left side needs a column.")
    check_left_side(response)
    return response


def in_order(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Return the terms without repeats: main effects first, then pairs, and so on."""
    distinct: dict[frozenset[Node], Term] = {}
    for term in terms:
        distinct.setdefault(frozenset(term), term)
    return tuple(sorted(distinct.values(), key=len))


def _as_factor(node: Node) -> Node:
    """Return a factor that is written as in R in our own words, or refuse it with advice."""
    match node:
        case Call("factor" | "as.factor"):
            return replace(node, function="C")
        case Call("poly", _, keywords):
            # Our powers are always raw.
            return replace(node, keywords=tuple(one for one in keywords if one not in _RAW))
        case Call(function) if function in CURVES:
            raise node.place.error(f"A library curve goes in an equation: y = {function}(...).")
        case Call(function) if function in FOR_FUNCTIONS and function not in _TERM_FUNCTIONS:
            check_call(node)
    return node


def _offset_in(term: Term) -> Node | None:
    """Return what a term `offset(...)` holds, or None for any other term."""
    for factor in term:
        match factor:
            case Call("offset", (inner,), ()) if len(term) == 1:
                return inner
            case Call("offset", (_,), ()):
                raise factor.place.error("An offset has no coefficient, so it cannot interact.")
            case Call("offset"):
                raise factor.place.error("offset() takes one expression, as in offset(log(t)).")
    return None


class FormulaParser(Parser):
    """A recursive-descent parser of terms, in which `^` binds first, then `:`, `*` and `+`."""

    def __init__(self, text: str, table: Table, reserved: Collection[str]) -> None:
        super().__init__(text)
        self._table = table
        self._reserved = set(reserved)
        self._intercept = True
        self._constants = 0
        """How many times a 0 or a 1 has stood in the place of a term."""
        self._appearance: dict[Node, int] = {}

    def formula(self) -> Formula:
        left = self.expression()
        if not self.accept("~"):
            self.finish()
            raise self.error("A model needs a ~ or an =, as in y ~ x or y = a*x^b.")
        response = response_of(left, self._table)
        self._reserved.update(names(response))
        terms = self._right_side()
        if self.at("or"):
            raise self.error(GROUPS)
        self.finish()
        for factor in self._appearance:
            if factor == response and (factor,) in terms:
                raise factor.place.error(f"{text_of(factor)} is on both sides of the model.")
        offsets = tuple(filter(None, map(_offset_in, terms)))
        terms = [term for term in terms if not _offset_in(term)]
        if not terms and not self._intercept:
            raise self.error("The model has neither a term nor an intercept.")
        ordered = (tuple(sorted(term, key=self._appearance.__getitem__)) for term in terms)
        return Formula(response, in_order(ordered), self._intercept, offsets)

    def _right_side(self) -> list[Term]:
        return self._sum()

    def _sum(self) -> list[Term]:
        terms: dict[frozenset[Node], Term] = {}
        adding = not self.accept("-")
        while True:
            if self.next.kind == "number":
                # "+ 1" and "- 0" keep the intercept; "- 1" and "+ 0" remove it.
                self._intercept = self._constant() == adding
            elif adding:
                terms |= {frozenset(term): term for term in self._product()}
            else:
                for term in self._product():
                    if _offset_in(term):
                        raise term[0].place.error("To subtract an offset, write + offset(-x).")
                    terms.pop(frozenset(term), None)
            if not self.at("+", "-"):
                return list(terms.values())
            adding = self.advance().text == "+" and not self.accept("-")

    def _constant(self) -> bool:
        token = self.advance()
        if float(token.text) not in (0, 1) or self.at("*", ":", "/", "^"):
            raise self.error("Arithmetic in a term goes inside I(), as in I(2*x).", token)
        self._constants += 1
        return float(token.text) == 1

    def _product(self) -> list[Term]:
        terms = self._interaction()
        while self.accept("*"):
            right = self._interaction()
            terms = [*terms, *right, *self._crossed(terms, right)]
        return terms

    def _interaction(self) -> list[Term]:
        terms = self._group()
        while self.accept(":"):
            terms = self._crossed(terms, self._group())
        return terms

    def _crossed(self, left: list[Term], right: list[Term]) -> list[Term]:
        self._check_count(len(left) * len(right))
        return [tuple(dict.fromkeys(one + other)) for one in left for other in right]

    def _check_count(self, count: int) -> None:
        if count > MAX_PARAMETERS:
            raise self.error(f"This makes more than {MAX_PARAMETERS:,} terms, which is the limit.")

    def _power(self, terms: list[Term]) -> list[Term]:
        """Read the n of `(a + b + c)^n`, and return the terms with their interactions up to n."""
        token = self.advance()
        if token.kind != "number" or not float(token.text).is_integer() or float(token.text) < 1:
            raise self.error(
                "(a + b + c)^2 gives terms and their pairs, so it takes a whole number. "
                "Arithmetic goes inside I().",
                token,
            )
        crossed = terms
        for _ in range(1, min(int(float(token.text)), len(terms))):
            distinct: dict[frozenset[Node], Term] = {}
            for term in terms:
                distinct |= {frozenset(one): one for one in self._crossed([term], crossed)}
                self._check_count(len(distinct))
            crossed = list(distinct.values())
        return crossed

    def _group(self) -> list[Term]:
        token = self.next
        if token.kind in ("number", "string"):
            raise self.error(
                "A term is a column. Arithmetic goes inside I(), as in I(2*x), "
                "and an unusual name in `backticks`."
            )
        constants = self._constants
        if self.accept("("):
            with self.nested():
                terms = self._sum()
            if self.at("or"):
                raise self.error(RANDOM_EFFECTS)
            self.close(token)
        elif self.accept("."):
            unused = (name for name in self._table.by_name if name not in self._reserved)
            terms = [self._main_effect(Name(name)) for name in unused]
        else:
            terms = [self._main_effect(resolve(_as_factor(self.atom()), self._table))]
        # R would take x^2 and (x - 1)^2 for x, which nobody means.
        if len(terms) > 1 and self._constants == constants and self.accept("^"):
            terms = self._power(terms)
        if self.at("^"):
            raise self.error("Arithmetic in a term goes inside I(): write I(x^2), or poly(x, 2).")
        if self.at("/"):
            raise self.error(
                "Arithmetic in a term goes inside I(): write I(x/z). "
                "To nest z within x, as R's x/z does, write x + x:z."
            )
        return terms

    def _main_effect(self, factor: Node) -> Term:
        self._appearance.setdefault(factor, len(self._appearance))
        return (factor,)
