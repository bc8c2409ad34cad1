"""Edits that give a column a role in the current model, whatever kind of model that is."""

from dataclasses import replace

from regstudio.data.table import Kind
from regstudio.expressions.tree import Name, names
from regstudio.feedback.errors import InputError
from regstudio.models import editing
from regstudio.models.families.gaussian import GAUSSIAN
from regstudio.models.first_guess import first_guess, has_two_classes
from regstudio.models.forms import distribution_in
from regstudio.models.terms import Formula
from regstudio.project import curve_edits
from regstudio.project.dataset import Dataset
from regstudio.project.fit_edits import with_options
from regstudio.project.kinds import (
    CURVE,
    DISTRIBUTION,
    LOGISTIC,
    family_of_classes,
    kind_of,
    with_distribution,
)


def with_y(dataset: Dataset, name: str, formula: Formula | None = None) -> Dataset:
    """Make a column the response. Classes make the model logistic, and a measurement undoes that.

    `formula` stands in for a model of terms whose text has an error.
    """
    kind = kind_of(dataset.spec)
    column = dataset.table.by_name[name]
    if kind is CURVE:
        return curve_edits.with_response(dataset, name)
    if kind is DISTRIBUTION:
        distribution = distribution_in(dataset.spec.model)
        return with_distribution(dataset, distribution.call if distribution else "normal()", name)

    family = dataset.spec.family
    is_logistic = kind is LOGISTIC or column.kind is Kind.TEXT
    is_logistic |= family == GAUSSIAN.name and has_two_classes(column)
    if is_logistic and (of_classes := family_of_classes(dataset, column)):
        family = of_classes
    elif kind is LOGISTIC:
        family = GAUSSIAN.name
    changed = editing.with_response(formula or _formula_of(dataset), Name(name))
    return with_options(dataset, model=str(changed), family=family)


def with_x(dataset: Dataset, name: str) -> Dataset:
    """Make a column the only predictor. Choosing the response swaps it with the first predictor."""
    if kind_of(dataset.spec) is CURVE:
        response, x = curve_edits.axes_of(dataset)
        if name in names(response):
            return curve_edits.with_response(dataset, x)
        return curve_edits.with_predictor(dataset, name)
    formula = _formula_of(dataset)
    if name in names(formula.response):
        if not formula.predictors:
            raise InputError(f"{name} is the response. Choose another column as Y first.")
        dataset = with_y(dataset, formula.predictors[0])
        formula = _formula_of(dataset)
    alone = replace(formula, terms=((Name(name),),))
    return with_options(dataset, model=str(alone))


def with_x_toggled(dataset: Dataset, name: str) -> Dataset:
    """Add a column to the predictors of a model of terms, or remove it if it is one."""
    formula = _formula_of(dataset)
    change = editing.without_columns if name in formula.predictors else editing.with_columns
    return with_options(dataset, model=str(change(formula, [name])))


def with_groups(dataset: Dataset, name: str | None) -> Dataset:
    """Fit each level of a column, or with None all the rows as one.

    The column stops being a predictor, since within a group it could explain nothing.
    """
    model = dataset.statement
    if name and isinstance(model, Formula) and name in model.predictors:
        terms = editing.without_columns(model, [name]).terms
        without = replace(model, terms=terms, intercept=model.intercept or not terms)
        return with_options(dataset, model=str(without), by=name)
    return with_options(dataset, by=name)


def _formula_of(dataset: Dataset) -> Formula:
    """Return the current model if it is a valid model of terms, and otherwise the first guess."""
    if isinstance(model := dataset.statement, Formula):
        return model
    return first_guess(dataset.table) or Formula(Name(dataset.table.columns[-1].name))
