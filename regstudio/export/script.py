"""A script that holds the fitted rows and repeats the fit with numpy, pandas and scipy."""

import io
import math
import textwrap

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.data.scope import counts_of
from regstudio.data.table import number_text
from regstudio.export.fitted_expression import RIGHT_SIDE, FittedExpression, input_label
from regstudio.export.penalty_script import anchors, shrunken_entries, typical_changes
from regstudio.export.phrasing import outliers_text, penalty_text, undetermined_text
from regstudio.export.python_code import PythonWriter, number
from regstudio.export.source import ExportSource
from regstudio.export.templates import filled
from regstudio.expressions.parser import parse
from regstudio.expressions.tree import Name, Node, Number, Parameter, names, parameters_in
from regstudio.feedback.digits import rounded
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.result import FitResult, names_in_result
from regstudio.models.families.family import Family
from regstudio.models.spread import FITTED

MAX_CELLS = 10_000_000
"""The most cells of data that a script may hold."""
OWN_NAMES = """stats optimize data model p y w mean total start scale lower upper free bounds design
parameters loss change solution options residuals variance list dict zip range len sum enumerate
PARAMETERS low high with_limits spread distances sds first with_penalty impossible"""
"""The names that the script's template uses where the columns are in scope."""


def as_script(source: ExportSource) -> str:
    """Write a Python script that holds the data and repeats a converged fit."""
    result = source.result_for_code()
    expression = FittedExpression(result)
    python = PythonWriter(OWN_NAMES.split())
    if not all(fit.converged for fit in result.fits):
        raise InputError("This fit has not converged, so a script could not repeat it.")
    frame = expression.frame
    spec = result.spec
    model = result.fit.model
    # A censored response is written as its limits, and as y only where those are equal.
    response = Number(0.0) if model.family.is_censored else frame.response.node
    response = expression.checked(response)
    grouping = [result.by.node] if result.by else []
    spread = [expression.checked(frame.spread.quantity.node)] if frame.spread else []
    x_sds = frame.x_errors.quantities if frame.x_errors else {}
    sds = {name: expression.checked(quantity.node) for name, quantity in x_sds.items()}
    of_the_model = (Name(column.name) for column in expression.inputs)
    used = names(response, *of_the_model, *grouping, *spread, *sds.values())
    columns = [frame.table.by_name[name] for name in used]
    inputs = [f"{python.identifier(Name(name))} = data[{name!r}].to_numpy()" for name in used]
    noise = model.noise_names
    noise_values = {key: _lookup(python, expression, name) for key, name in noise.items()}
    values = [
        f"{python.identifier(Parameter(n))} = {_lookup(python, expression, n)}"
        for n in frame.coefficient_names
    ]
    if frame.network:
        solver = "none"
    elif not model.by_squares:
        solver = "likelihood"
    elif sds:
        solver = "orthogonal"
    elif frame.has_terms and model.link.is_identity and not spec.bounds:
        solver = "linear"
    else:
        solver = "curve"
    outcome = expression.outcome if model.family.has_mean else RIGHT_SIDE
    sigma = result.fit.loss.sigma_name
    remarks = (outliers_text(result), undetermined_text(result))
    return filled(
        "script.py.jinja",
        source=source.dataset.origin.title,
        model_text=spec.model,
        remarks=[line for remark in remarks for line in textwrap.wrap(remark, 96)],
        gives=_what_is_given(model.family),
        columns=columns,
        labels=[input_label(column) for column in columns],
        rows=_rows(result, [counts_of(column) for column in columns], source.progress),
        is_summarized=frame.is_summarized,
        parameters=_parameters(result),
        inputs=inputs,
        body=values + python.returning(expression, outcome),
        response=python.text(response),
        solver=solver,
        spread=_spread(python, spread[0], noise_values) if spread else [],
        x_sds={name: python.text(sd) for name, sd in sds.items()},
        log_likelihood="" if model.by_squares else model.family.python.format(**noise_values),
        tails=_tails(python, expression, noise_values) if model.family.is_censored else None,
        ends=[number(end) for end in model.family.support.ends],
        has_frequencies=model.family.weights_are_frequencies,
        penalty=penalty_text(result) if model.is_penalized else "",
        l1_ratio=model.l1_ratio,
        shrunken=shrunken_entries(result) if solver != "none" else {},
        sigmas=_sigmas(python, expression, sigma) if sigma else {},
    )


def _what_is_given(family: Family) -> str:
    if family.has_class_scores:
        return "The probability of each class in"
    return "The fitted value of" if family.has_mean else "The log-likelihood of"


def _lookup(python: PythonWriter, expression: FittedExpression, name: str) -> str:
    """Write the code that takes a parameter from `p`, by each row's group if groups differ."""
    by_level = {level: f"p[{expression.name_in(level, name)!r}]" for level in expression.levels}
    first, *others = dict.fromkeys(by_level.values())
    by = expression.result.by
    return python.selection(expression, by, by_level) if by and others else first


def _spread(python: PythonWriter, tree: Node, noise_values: dict[str, str]) -> list[str]:
    """Write the statements that give each row's SD from the parameters and the `mean`."""
    values = {FITTED.name: "mean", **noise_values}
    lines = [
        f"{python.identifier(Parameter(name))} = {values[name]}" for name in parameters_in(tree)
    ]
    return [*lines, f"return {python.text(tree)}"]


def _tails(python: PythonWriter, expression: FittedExpression, noise: dict[str, str]) -> list[str]:
    """Write the logarithms of the probabilities below and above y."""
    family = expression.family
    assert family.tails
    if family.distribution:
        known = {name: _lookup(python, expression, name) for name in family.scores}
    else:
        known = {**noise, "log_mean": "np.log(mean)"}
    return [PythonWriter.knowing(known).text(parse(tail)) for tail in family.tails]


def _sigmas(python: PythonWriter, expression: FittedExpression, name: str) -> dict[str, str]:
    """Write the code that selects the rows of each σ of a Gaussian likelihood."""
    by = expression.result.by
    if expression.result.whole is None or by is None:
        return {name: "None"}
    return {
        expression.name_in(one, name): python.text(expression.is_level(by, one))
        for one in expression.levels
    }


def _parameters(result: FitResult) -> dict[str, str]:
    """Write each parameter's start, typical change and bounds.

    The bounds are equal if the data do not determine the parameter.
    """
    found = {one.name: one for one in result.parameters}
    entries = {}
    for fit in result.fits:
        ends = zip(fit.parameters.lower.tolist(), fit.parameters.upper.tolist(), strict=True)
        has_penalized_terms = fit.model.is_penalized and fit.frame.has_terms
        changes = typical_changes(fit).tolist() if has_penalized_terms else []
        is_held = len(result.fits) > 1 and _has_no_noise(fit)
        for place, (name, (low, high)) in enumerate(zip(names_in_result(fit), ends, strict=True)):
            value = found[name].estimate
            error = changes[place] if changes else found[name].std_error
            if math.isnan(value):
                value = low = high = 0.0
            if is_held or fit.linearization.aliased[place] or place in anchors(fit):
                low = high = value
            if error > 0:
                start = rounded(value, error)
                scale = max(error, 1e-8 * abs(value))
            else:
                start = value
                scale = abs(value) / 100 or 1.0
            start = min(max(start, low), high)
            entries[name] = ", ".join(map(number, (start, float(f"{scale:.1g}"), low, high)))
    return {name: entries[name] for name in found if name in entries}


def _has_no_noise(fit: Fit) -> bool:
    """Say whether a likelihood's fit passes through every row.

    Its likelihood is then so steep that scipy could not move the other groups' parameters.
    """
    if fit.model.by_squares or not fit.family.has_residuals:
        return False
    return bool(np.allclose(fit.fitted, fit.frame.y, rtol=1e-6, atol=0))


def _rows(result: FitResult, columns: list[Floats], progress: Progress) -> str:
    """Write the fitted rows as CSV of numbers only, with text as codes, then weights and limits."""
    if result.rows * len(columns) > MAX_CELLS:
        raise InputError(f"A script holds its data, and at most {MAX_CELLS:,} cells.")
    text = io.StringIO()
    for frame in (fit.frame for fit in result.fits):
        fitted_columns = [values[frame.rows] for values in columns]
        if frame.is_summarized:
            means = frame.response.numbers(frame.scope_for(frame.table))[frame.rows]
            fitted_columns.append(frame.y - means)
        limits = frame.limits if result.fit.family.is_censored else ()
        for line in np.column_stack([*fitted_columns, frame.weights, *limits]):
            progress.report("Writing the script")
            text.write(",".join(map(number_text, line.tolist())) + "\n")
    return text.getvalue()
