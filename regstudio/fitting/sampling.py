"""Chooses the rows of a fit, checks their values, and says what was left out."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from operator import attrgetter

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.order import distinct
from regstudio.compute.passes import EVERY_ROW, Places, filled, found, mapped, taken
from regstudio.data.remarks import cell_notes
from regstudio.data.scope import parse_over, scope_of
from regstudio.data.table import Column, Table
from regstudio.expressions.evaluate import Scope, condition
from regstudio.expressions.tree import Name, Node, label_of, names
from regstudio.expressions.values import Labels
from regstudio.feedback.errors import InputError, MendableError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import counted, listed, named_rows
from regstudio.fitting.response import binary, check_is_not_binary, check_support
from regstudio.fitting.sample import LARGEST, Sample, Weighting, timescales_of
from regstudio.fitting.spec import FitSpec
from regstudio.models.density import NamedDensity, parse_distribution, parse_likelihood
from regstudio.models.design_matrix import DesignMatrix, check_size, learn_design
from regstudio.models.equation import Equation, parse_equation
from regstudio.models.factors import Category, Quantity
from regstudio.models.families import BINOMIAL, FAMILIES, POISSON
from regstudio.models.forms import Form
from regstudio.models.links import LINKS
from regstudio.models.mean import Compiled, EquationRows
from regstudio.models.terms import Formula, parse_formula

MOST_GROUPS = 1000


def model_of(table: Table, spec: FitSpec) -> Formula | Equation:
    match spec.form:
        case Form.EQUATION:
            return parse_equation(spec.model, table, spec.columns)
        case Form.LIKELIHOOD:
            return parse_likelihood(spec.model, table, spec.columns)
        case Form.DISTRIBUTION:
            return parse_distribution(spec.model, table)
    noise = spec.sigma or spec.weights
    reserved = names(parse_over(noise, table)) if noise else []
    return parse_formula(spec.model, table, reserved + _grouping_columns(table, spec))


def _grouping_columns(table: Table, spec: FitSpec) -> list[str]:
    if spec.by is None:
        return []
    is_quoted = spec.by.startswith("`") and spec.by not in table.by_name
    return names(parse_over(spec.by, table))[:1] if is_quoted else [table.find(spec.by).name]


def groups_of(sample: Sample, spec: FitSpec) -> Category:
    """Also those whose rows are all incomplete, so that no group goes missing in silence."""
    (name,) = _grouping_columns(sample.table, spec)
    if name in names(sample.model.response):
        raise InputError(f"{name} is the response, so it cannot also give the groups.")
    column = sample.table.by_name[name]
    values = distinct(lambda rows: column.values[rows][~sample.excluded[rows]], len(sample.table))
    if len(values) > MOST_GROUPS:
        raise InputError(
            f"{name} has {len(values):,} different values; the limit is {MOST_GROUPS:,} groups."
        )
    return Category(Name(name), tuple(map(column.show, values)))


def excluded_rows(table: Table, where: str | None, by_hand: Mask | None = None) -> Mask:
    excluded = np.zeros(len(table), bool) if by_hand is None else by_hand
    if not where:
        return excluded
    unmet: Mask = condition(parse_over(where, table), scope_of(table, ~excluded)) != 1
    return excluded | unmet


def draw_sample(table: Table, spec: FitSpec, by_hand: Mask | None = None) -> Sample:
    """Weights that follow the fit start out even. Groups are not yet told apart."""
    model = model_of(table, spec)
    noise_text = spec.sigma or spec.weights
    noise = [parse_over(noise_text, table)] if noise_text else []
    used = dict.fromkeys(model.columns + names(*noise) + _grouping_columns(table, spec))
    columns = [table.by_name[name] for name in used]
    excluded = excluded_rows(table, spec.where, by_hand)
    incomplete = _incomplete(columns, excluded)
    is_whole = not (excluded.any() or incomplete.any())
    rows = found(lambda part: ~(excluded[part] | incomplete[part]), len(table))
    _check_rows(rows, columns, excluded)
    notes = [
        *cell_notes(columns),
        *_exclusion_notes(excluded, spec.where, by_hand),
        *_missing_notes(incomplete, columns),
        *(
            Note("time-origin", f"{n} counts {scale}.")
            for n, scale in timescales_of(columns).items()
        ),
    ]
    scope = scope_of(table, None if is_whole else ~excluded)
    weighting, weights = None, scope.repeat(1)[: len(rows)]
    if noise:
        weighting = Weighting(Quantity.learned(noise[0], scope), known=bool(spec.sigma))
        if weighting.follows_the_fit and not spec.is_gaussian:
            raise InputError("Weights can follow the fit only with Gaussian noise.")
        if not weighting.follows_the_fit:
            weights = _weights(weighting, table, scope, rows)
        if (weightless := rows[weights == 0]).size:
            notes.append(_left_out(weightless, f"{weighting.quantity.label} gives no weight"))
            rows, weights = rows[weights > 0], weights[weights > 0]
    response, classes = Quantity.learned(model.response, scope), None
    family, link = FAMILIES[spec.family], LINKS[spec.link_name]
    if family is BINOMIAL:
        response, classes = binary(response, scope, rows, spec.event)
    elif not spec.is_density:
        check_is_not_binary(response, scope)
    y = _values(response, table, scope, rows)
    if isinstance(model, Equation):
        check_size(len(model.parameters) - len(spec.fix), len(rows))
        right_side: DesignMatrix | EquationRows = _equation_rows(model, table, scope, rows)
    else:
        right_side = _design_matrix(model, table, scope, rows)
    parts = (right_side, response, y, weighting, weights, tuple(notes))
    sample = Sample(table, model, rows, excluded, *parts, family, link, classes)
    _check_response(sample, spec)
    return sample


def _incomplete(columns: list[Column], excluded: Mask) -> Mask:
    incomplete = np.zeros(len(excluded), bool)
    for column in compress(columns, mapped(attrgetter("has_missing"), columns)):
        incomplete |= column.missing & ~excluded
    return incomplete


def reweighted(sample: Sample, fitted: Floats) -> Sample:
    """`fitted` is what `fitted()` stands for at each of the sample's rows."""
    assert sample.weighting
    known = np.full(len(sample.table), np.nan)
    known[sample.rows] = fitted
    scope = replace(sample.scope_for(sample.table), fitted=known)
    weights = _weights(sample.weighting, sample.table, scope, sample.rows)
    if not (weightless := sample.rows[weights == 0]).size:
        return replace(sample, weights=weights)
    note = _left_out(weightless, f"{sample.weighting.quantity.label} gives no weight")
    return replace(sample, weights=weights, notes=(*sample.notes, note)).part(
        np.flatnonzero(weights)
    )


def check_part(sample: Sample, spec: FitSpec) -> None:
    """What held for all the rows need not hold for some of them."""
    if not len(sample):
        raise InputError("None of its rows is complete.")
    if sample.classes and sample.y.min() == sample.y.max():
        only = sample.classes[int(sample.y[0])]
        raise InputError(
            f"{sample.response.label} is {only} in every row, but two classes are needed."
        )
    check_size(len(set(sample.parameters) - set(spec.fix)), len(sample))
    _check_response(sample, spec)


def _check_response(sample: Sample, spec: FitSpec) -> None:
    label, y, model, extent = sample.response.label, sample.y, sample.model, sample.y_extent
    noise = model.distribution if isinstance(model, NamedDensity) else FAMILIES[spec.family]
    check_support(label, y, sample.rows, noise.support, noise.title)
    if isinstance(model, NamedDensity):
        needs_spread = len(model.parameters) - len(spec.fix) > 1 or not (extent.largest or spec.fix)
    elif spec.family == POISSON.name:
        needs_spread = not extent.largest
    else:
        needs_spread = bool(model.predictors and model.centered and not spec.sigma)
    if needs_spread and spec.form is not Form.LIKELIHOOD and extent.span == 0:
        raise InputError(
            f"{label} is constant: it is {y[0]:g} in every row used, "
            "so there is nothing to explain."
        )


def _design_matrix(formula: Formula, table: Table, scope: Scope, rows: Indices) -> DesignMatrix:
    matrix = learn_design(formula, scope, rows).matrix(scope, _places(rows, scope))
    for quantity, values in matrix.quantities.items():
        _check_values(quantity.shown, values.high, table, rows)
    for category, codes in matrix.codes.items():
        _check_values(category.node, codes, table, rows)
    return matrix


def _equation_rows(equation: Equation, table: Table, scope: Scope, rows: Indices) -> EquationRows:
    """Only the columns need be finite: log(0) is no fault in a curve that levels off there."""
    for name in equation.predictors:
        if not isinstance(scope.lookup(name), Labels):
            _values(Quantity(Name(name), Name(name)), table, scope, rows)
    compiled = Compiled(equation.tree, equation.parameters, scope)
    return EquationRows.of(compiled, scope).take(_places(rows, scope))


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


def _weights(weighting: Weighting, table: Table, scope: Scope, rows: Indices) -> Floats:
    quantity = weighting.quantity
    values = _values(quantity, table, scope, rows)
    bad = np.flatnonzero(values < 1 / LARGEST if weighting.known else values < 0)
    if bad.size:
        rule = "A sigma must be positive" if weighting.known else "A weight cannot be negative"
        raise InputError(
            f"{rule}, but {quantity.label} is {values[bad[0]]:g} in row {rows[bad[0]] + 1}"
            + (f", and likewise in {counted(bad.size - 1, 'other row')}." if bad.size > 1 else ".")
        )
    if not values.any():
        raise InputError(f"The weight {quantity.label} is 0 in every row.")
    return filled(lambda part: weighting.weights(values[part]), len(values))


def _places(rows: Indices, scope: Scope) -> Places:
    return EVERY_ROW if len(rows) == scope.length else rows


def _values(quantity: Quantity, table: Table, scope: Scope, rows: Indices) -> Floats:
    values = taken(quantity.numbers(scope), _places(rows, scope))
    _check_values(quantity.shown, values, table, rows)
    return values


def _check_values(node: Node, values: Floats, table: Table, rows: Indices) -> None:
    largest = table.extent_of(values).largest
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


def _left_out(rows: Indices, reason: str, code: str = "rows-dropped") -> Note:
    subject = f"{counted(len(rows), 'row')} {'was' if len(rows) == 1 else 'were'}"
    return Note(code, f"{subject} left out because {reason}: {named_rows(rows, len(rows))}.")


def _missing_notes(incomplete: Mask, columns: list[Column]) -> Iterator[Note]:
    if incomplete.any():
        causes = [column.name for column in columns if (column.missing & incomplete).any()]
        yield _left_out(np.flatnonzero(incomplete), f"{listed(causes, 'or')} is empty")


def _exclusion_notes(excluded: Mask, where: str | None, by_hand: Mask | None) -> Iterator[Note]:
    if by_hand is not None and by_hand.any():
        yield _left_out(np.flatnonzero(by_hand), "of your exclusion", "rows-excluded")
        excluded = excluded & ~by_hand
    if excluded.any():
        yield _left_out(np.flatnonzero(excluded), f"{where} does not hold", "rows-excluded")
