"""The kinds of model that the picker offers, and how a request becomes one of them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from regstudio.data.table import Column, Kind
from regstudio.expressions.tokens import quote_name
from regstudio.expressions.tree import Name, names, text_of
from regstudio.feedback.errors import InputError
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import statement_of
from regstudio.models.density import LOG_LIKELIHOOD
from regstudio.models.editing import FIRST_ROWS, first_guess, with_form, with_response
from regstudio.models.families.binomial import BINOMIAL
from regstudio.models.families.gaussian import GAUSSIAN
from regstudio.models.forms import Form, form_of, names_parameters
from regstudio.models.terms import Formula
from regstudio.project.column_edits import unused_name
from regstudio.project.curve_edits import axes_of, with_curve
from regstudio.project.fit_edits import with_options
from regstudio.project.project import Project

MAX_COLUMNS_TRIED = 100
"""The most columns, counted from the last, that are searched for one with two values."""


@dataclass(frozen=True)
class ModelKind:
    """A kind of model in the picker, with the edit that converts the current fit to it."""

    label: str
    description: str
    convert: Callable[[Project], Project]


def _without_classes(project: Project) -> Project:
    is_binary = project.spec.family == BINOMIAL.name
    return with_options(project, family=GAUSSIAN.name) if is_binary else project


def _as_terms(project: Project) -> Project:
    project = _without_classes(project)
    try:
        response, x = axes_of(project)
    except InputError:
        return with_options(project, model=str(first_guess(project.table) or ""))
    return with_options(project, model=str(Formula(response, ((Name(x),),))))


def _as_logistic(project: Project) -> Project:
    """Convert the current fit to a logistic model.

    The response stays if it has two classes. Otherwise the last column that does takes over.
    """
    table = project.table
    formula = first_guess(project.table)
    with suppress(InputError):
        current = statement_of(table, project.spec)
        if isinstance(current, Formula):
            formula = current
    used = [table.by_name[name] for name in names(formula.response)] if formula else []
    candidates = [*used, *table.columns[::-1][:MAX_COLUMNS_TRIED]]
    binary = next(filter(_has_two_values, candidates), None)
    if binary is None:
        raise InputError("A logistic model needs a column with two values, such as yes and no.")
    formula = with_response(formula or Formula(Name(binary.name)), Name(binary.name))
    if not formula.terms and binary not in used:
        # A model that is left with no terms takes the former response as its predictor.
        for column in used:
            formula = with_form(formula, column.name, Name(column.name))
    return with_options(project, model=str(formula), family=BINOMIAL.name)


def _has_two_values(column: Column) -> bool:
    # The first rows rule out most columns, without a pass over all their values.
    first = column.values[:FIRST_ROWS]
    is_possible = not column.timescale and len(np.unique(first[~np.isnan(first)])) <= 2
    return is_possible and len(column.distinct) == 2


def described_column(project: Project) -> str:
    """Return the name of the column that a distribution would be fitted to."""
    table = project.table
    used = []
    with suppress(InputError):
        used = statement_of(table, project.spec).columns
    for name in [*used, *reversed(table.by_name)]:
        if table.by_name[name].kind is not Kind.TEXT:
            return name
    raise InputError("A distribution needs a column of numbers.")


def with_distribution(project: Project, call: str, column: str | None = None) -> Project:
    """Make the model a distribution, such as `normal()`, of one column.

    A left side that was typed stays. The call `log_likelihood` writes out a normal one, to edit.
    """
    x = quote_name(column or described_column(project))
    if column is None and form_of(project.spec.model) is Form.DISTRIBUTION:
        with suppress(InputError):
            x = text_of(statement_of(project.table, project.spec).response)
    if call != LOG_LIKELIHOOD:
        return with_options(project, model=f"{x} ~ {call}")
    mean, sd = (quote_name(unused_name(project.table, name)) for name in ("mu", "sd"))
    text = f"{call} = -log({sd}*sqrt(2*pi)) - (({x} - {mean})/{sd})^2/2"
    return with_options(project, model=text)


LINEAR = ModelKind("Linear", "Lines, polynomials, categories and interactions.", _as_terms)
CURVE = ModelKind(
    "Curve",
    "A curve from the library, or any equation that you type.",
    lambda project: with_curve(_without_classes(project), "line"),
)
LOGISTIC = ModelKind("Logistic", "The probability of one of two classes.", _as_logistic)
DISTRIBUTION = ModelKind(
    "Distribution",
    "How one column is spread, or a log-likelihood that you type.",
    lambda project: with_distribution(project, "normal()"),
)
KINDS = (LINEAR, CURVE, LOGISTIC, DISTRIBUTION)


def kind_of(spec: FitSpec) -> ModelKind:
    """Return the kind of model that a request is."""
    if not spec.estimator.family.has_mean:
        return DISTRIBUTION
    if names_parameters(spec.model):
        return CURVE
    return LOGISTIC if spec.family == BINOMIAL.name else LINEAR
