"""Chooses the rows of a fit, checks their values, and says what was left out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regstudio.data.remarks import cell_notes
from regstudio.data.scope import parse_over, scope_of
from regstudio.data.table import Column, Floats, Indices, Mask, Table
from regstudio.data.timescale import Timescale
from regstudio.expressions.evaluate import Scope, condition, numbers
from regstudio.expressions.tree import Call, Name, Node, label_of, names, walk
from regstudio.expressions.values import Labels
from regstudio.feedback.errors import InputError, MendableError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import counted, listed, named_rows
from regstudio.fitting.spec import FitSpec
from regstudio.models.design_matrix import DesignMatrix, check_size, learn_design
from regstudio.models.equation import Equation, parse_equation
from regstudio.models.factors import Category, Quantity
from regstudio.models.mean import Compiled, EquationRows
from regstudio.models.terms import Formula, parse_formula

LARGEST = 1e100  # so that no square, sum or ratio of the data overflows


@dataclass(frozen=True)
class Weighting:
    """Relative weights, or standard deviations that are known."""

    quantity: Quantity
    known: bool

    @property
    def follows_the_fit(self) -> bool:
        return Call("fitted", ()) in walk(self.quantity.node)

    def weights(self, values: Floats) -> Floats:
        return values**-2.0 if self.known else values


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that are fitted, as X, y and weights."""

    table: Table
    model: Formula | Equation
    rows: Indices
    excluded: Mask
    """For each row of the table, whether the user left it out, by hand or by a condition."""
    right_side: DesignMatrix | EquationRows
    response: Quantity
    y: Floats
    weighting: Weighting | None
    weights: Floats
    notes: tuple[Note, ...]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def formula(self) -> Formula:
        assert isinstance(self.model, Formula)
        return self.model

    @property
    def equation(self) -> Equation:
        assert isinstance(self.model, Equation)
        return self.model

    @property
    def matrix(self) -> DesignMatrix:
        assert isinstance(self.right_side, DesignMatrix)
        return self.right_side

    @property
    def parameters(self) -> list[str]:
        return (
            self.model.parameters if isinstance(self.model, Equation) else self.matrix.design.names
        )

    @property
    def categories(self) -> dict[Category, Floats]:
        """With the level of each row."""
        return self.right_side.codes if isinstance(self.right_side, DesignMatrix) else {}

    def category_of(self, column: str) -> Category | None:
        """The category whose levels are the values of that column, if any."""
        return next((found for found in self.categories if found.label == column), None)

    @cached_property
    def size(self) -> float:
        """Σ w y²."""
        return float(self.weights @ self.y**2)

    @cached_property
    def total(self) -> float:
        """The RSS of a model with no predictors, which R² compares with."""
        if not self.model.centered:
            return self.size
        deviations = self.y - self.y[0]
        deviations -= np.average(deviations, weights=self.weights)
        return float(self.weights @ deviations**2)

    @property
    def known_sigmas(self) -> bool:
        return self.weighting is not None and self.weighting.known

    @property
    def weighting_columns(self) -> list[str]:
        return names(self.weighting.quantity.shown) if self.weighting else []

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.model.columns, *self.weighting_columns]))

    @cached_property
    def timescales(self) -> dict[str, Timescale]:
        return _timescales([self.table.by_name[name] for name in self.columns])

    def scope_for(self, table: Table) -> Scope:
        """Other rows, seen as the fitted ones were."""
        return scope_of(table, timescales=self.timescales)


def model_of(table: Table, spec: FitSpec) -> Formula | Equation:
    if spec.is_equation:
        return parse_equation(spec.model, table, spec.columns)
    noise = spec.sigma or spec.weights
    return parse_formula(spec.model, table, names(parse_over(noise, table)) if noise else ())


def excluded_rows(table: Table, where: str | None, by_hand: Mask | None = None) -> Mask:
    excluded = np.zeros(len(table), bool) if by_hand is None else by_hand
    if not where:
        return excluded
    unmet: Mask = condition(parse_over(where, table), scope_of(table, ~excluded)) != 1
    return excluded | unmet


def draw_sample(
    table: Table, spec: FitSpec, by_hand: Mask | None = None, fitted: Floats | None = None
) -> Sample:
    """`fitted` is what `fitted()` stands for in the weights. Without it, they start out even."""
    model = model_of(table, spec)
    noise_text = spec.sigma or spec.weights
    noise = [parse_over(noise_text, table)] if noise_text else []
    columns = [table.by_name[name] for name in dict.fromkeys(model.columns + names(*noise))]
    excluded = excluded_rows(table, spec.where, by_hand)
    incomplete = np.logical_or.reduce([column.missing for column in columns]) & ~excluded
    rows = np.flatnonzero(~excluded & ~incomplete)
    _check_rows(rows, columns, excluded)
    notes = [
        *cell_notes(columns),
        *_exclusion_notes(excluded, spec.where, by_hand),
        *_missing_notes(incomplete, columns),
        *(Note("time-origin", f"{n} counts {scale}.") for n, scale in _timescales(columns).items()),
    ]
    scope = scope_of(table, ~excluded)
    weighting, weights = None, scope.repeat(1)[: len(rows)]
    if noise:
        weighting = Weighting(Quantity.learned(noise[0], scope), known=bool(spec.sigma))
        if fitted is not None or not weighting.follows_the_fit:
            weights = _weights(weighting, replace(scope, fitted=fitted), rows)
        if (weightless := rows[weights == 0]).size:
            notes.append(_left_out(weightless, f"{weighting.quantity.label} gives no weight"))
            rows, weights = rows[weights > 0], weights[weights > 0]
    response = Quantity.learned(model.response, scope)
    y = _checked(response.shown, numbers(response.node, scope)[rows], rows)
    if isinstance(model, Equation):
        right_side: DesignMatrix | EquationRows = _equation_rows(model, scope, rows, len(spec.fix))
    else:
        right_side = _design_matrix(model, scope, rows)
    if model.predictors and model.centered and not spec.sigma and np.ptp(y) == 0:
        raise InputError(
            f"{response.label} is constant: it is {y[0]:g} in every row used, "
            "so there is nothing to explain."
        )
    return Sample(
        table, model, rows, excluded, right_side, response, y, weighting, weights, tuple(notes)
    )


def _design_matrix(formula: Formula, scope: Scope, rows: Indices) -> DesignMatrix:
    design = learn_design(formula, scope, rows)
    matrix = design.matrix(scope, slice(None) if len(rows) == scope.length else rows)
    for quantity, values in matrix.quantities.items():
        _checked(quantity.shown, values.high, rows)
    for category, codes in matrix.codes.items():
        _checked(category.node, codes, rows)
    return matrix


def _equation_rows(equation: Equation, scope: Scope, rows: Indices, fixed: int) -> EquationRows:
    """Only the columns need be finite: log(0) is no fault in a curve that levels off there."""
    check_size(len(equation.parameters) - fixed, len(rows))
    for name in equation.predictors:
        if not isinstance(scope.lookup(name), Labels):
            _checked(Name(name), numbers(Name(name), scope)[rows], rows)
    return EquationRows.of(Compiled(equation.tree, equation.parameters, scope), scope).take(rows)


def _timescales(columns: list[Column]) -> dict[str, Timescale]:
    return {column.name: column.timescale for column in columns if column.timescale}


def _check_rows(rows: Indices, columns: list[Column], excluded: Mask) -> None:
    if rows.size:
        return
    if not excluded.size:
        raise InputError("The table has no rows.")
    if excluded.all():
        raise InputError("Every row is excluded, so there is nothing to fit.")
    for column in columns:
        if column.missing[~excluded].all():
            raise InputError(f"{column.name} is empty in every row, so there is nothing to fit.")
    raise InputError(f"No row has a value for each of {listed([c.name for c in columns])}.")


def _weights(weighting: Weighting, scope: Scope, rows: Indices) -> Floats:
    quantity = weighting.quantity
    values = _checked(quantity.shown, numbers(quantity.node, scope)[rows], rows)
    bad = np.flatnonzero(values < 1 / LARGEST if weighting.known else values < 0)
    if bad.size:
        rule = "A sigma must be positive" if weighting.known else "A weight cannot be negative"
        raise InputError(
            f"{rule}, but {quantity.label} is {values[bad[0]]:g} in row {rows[bad[0]] + 1}"
            + (f", and likewise in {counted(bad.size - 1, 'other row')}." if bad.size > 1 else ".")
        )
    if not values.any():
        raise InputError(f"The weight {quantity.label} is 0 in every row.")
    return weighting.weights(values)


def _checked(node: Node, values: Floats, rows: Indices) -> Floats:
    largest = np.abs(values).max()
    if not np.isfinite(largest):
        bad = np.flatnonzero(~np.isfinite(values))
        state = "infinite" if np.isinf(values[bad]).all() else "undefined or infinite"
        raise MendableError(
            f"{label_of(node)} is {state} in {named_rows(rows[bad], bad.size)}. "
            f"Correct or exclude {'that row' if bad.size == 1 else 'those rows'}.",
            Remedy(f"Exclude {counted(bad.size, 'row')}", exclude=tuple(rows[bad].tolist())),
        )
    if largest > LARGEST or 0 < largest < 1 / LARGEST:
        raise InputError(
            f"{label_of(node)} reaches {largest:.3g} in size, outside the limits of "
            f"{1 / LARGEST:g} to {LARGEST:g}. Use other units."
        )
    return values


def _left_out(rows: Indices, reason: str, code: str = "rows-dropped") -> Note:
    subject = f"{counted(len(rows), 'row')} {'was' if len(rows) == 1 else 'were'}"
    return Note(code, f"{subject} left out because {reason}: {named_rows(rows, len(rows))}.")


def _missing_notes(incomplete: Mask, columns: list[Column]) -> Iterator[Note]:
    if incomplete.any():
        causes = [column.name for column in columns if column.missing[incomplete].any()]
        yield _left_out(np.flatnonzero(incomplete), f"{listed(causes, 'or')} is empty")


def _exclusion_notes(excluded: Mask, where: str | None, by_hand: Mask | None) -> Iterator[Note]:
    if by_hand is not None and by_hand.any():
        yield _left_out(np.flatnonzero(by_hand), "of your exclusion", "rows-excluded")
        excluded = excluded & ~by_hand
    if excluded.any():
        yield _left_out(np.flatnonzero(excluded), f"{where} does not hold", "rows-excluded")
